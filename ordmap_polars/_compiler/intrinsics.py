"""Operations on memory that Python has no syntax for."""

from ordmap_polars._compiler.language import (
    Float32,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    Span,
    UInt8,
    UInt16,
    UInt32,
    external,
    intrinsic,
    kernel,
    reinterpret,
)

#: The size of the memory that `allocate_stack` returns, in 8-byte words.
STACK_WORD_COUNT = 40


@intrinsic
def allocate_stack() -> int:
    """Return the address of uninitialised words that live until the kernel returns."""


@intrinsic
def reserve_floats(fallback: Span[float], size: int) -> Span[float]:
    """Return floats that live until the kernel returns: the first of `fallback` if they are many.

    Up to `STACK_WORD_COUNT` lie on the stack, and become registers where `size` is constant.
    """


@intrinsic
def slice_span[T](span: Span[T], start: int, size: int) -> Span[T]:
    """Return `size` elements from `start` on."""


@intrinsic
def get_address(value: object) -> int:
    """Return the address of a record, or of a span's first element."""


@intrinsic
def load_word(data: Span[UInt8], index: int) -> int:
    """Load the 8 bytes from `index` on, which need not be aligned."""


@intrinsic
def exchange_atomically(span: Span[int], index: int, value: int) -> int:
    """Store `value`, and return the element that it replaced."""


@intrinsic
def call_address(address: int, first: int, second: int) -> None:
    """Call a C function of two integers."""


@intrinsic
def prefetch(address: int) -> None:
    """Hint that memory is read soon. No address can fault."""


@intrinsic
def select[T](condition: bool, if_true: T, if_false: T) -> T:
    """Choose between two numbers without a branch."""


@intrinsic
def find_lowest_bit(bits: int) -> int:
    """Return the index of the lowest set bit."""


@intrinsic
def get_float_bits(value: float) -> int:
    """Return the IEEE 754 encoding of `value`."""


@intrinsic
def create_float(bits: int) -> float:
    """Return the float whose IEEE 754 encoding is `bits`."""


@intrinsic
def convert_unsigned(bits: int) -> float:
    """Convert 64 bits to a float, as an unsigned integer."""


@kernel
def compute_integer_power(base: int, exponent: int) -> int:
    """Implement `**` for integers. The exponent must not be negative."""
    result = 1
    while exponent > 0:
        result *= select(exponent & 1 != 0, base, 1)
        base *= base
        exponent >>= 1
    return result


@external
def memcpy(target: int, source: int, size: int) -> int: ...
@external
def memcmp(first: int, second: int, size: int) -> Int32: ...
@external
def calloc(count: int, size: int) -> int: ...
@external
def free(address: int) -> None: ...


@reinterpret
def view_floats(address: int, size: int) -> Span[float]: ...
@reinterpret
def view_integers(address: int, size: int) -> Span[int]: ...
@reinterpret
def view_float64(address: int, size: int) -> Span[Float64]: ...
@reinterpret
def view_float32(address: int, size: int) -> Span[Float32]: ...
@reinterpret
def view_int64(address: int, size: int) -> Span[Int64]: ...
@reinterpret
def view_int32(address: int, size: int) -> Span[Int32]: ...
@reinterpret
def view_int16(address: int, size: int) -> Span[Int16]: ...
@reinterpret
def view_int8(address: int, size: int) -> Span[Int8]: ...
@reinterpret
def view_uint32(address: int, size: int) -> Span[UInt32]: ...
@reinterpret
def view_uint16(address: int, size: int) -> Span[UInt16]: ...
@reinterpret
def view_uint8(address: int, size: int) -> Span[UInt8]: ...
