"""What kernels are written with: decorators, records and spans. It imports no Numba.

A kernel is a Python function whose annotations are its signature. `int` is 64 bits wide.
`syntax.py` lists the statements and functions that it may use.
"""

import array
import ctypes
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast, get_origin
lazy from pkgutil import resolve_name

# The element types of engines' buffers. The compiler assumes that spans of different element
# types do not overlap, unless one is `UInt8`.
type Float64 = float
type Float32 = float
type Int64 = int
type Int32 = int
type Int16 = int
type Int8 = int
type UInt32 = int
type UInt16 = int
type UInt8 = int

#: The C type of an entry kernel, and of Python's callbacks.
Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)

#: The loop metadata of an `unrolled_kernel`.
UNROLL_REQUEST = "llvm.loop.unroll.full"

type Role = Literal["inline", "outline", "abstract", "external", "intrinsic", "reinterpret"]


@dataclass(frozen=True, eq=False)
class Kernel:
    """A function for compiled code. Calling it from Python runs it uncompiled."""

    function: Any
    role: Role
    should_unroll: bool = False

    @property
    def symbol(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

    def __call__(self, *arguments: Any) -> Any:
        # Resolved by name, as the interpreter imports this module.
        call_kernel = resolve_name("ordmap_polars._compiler.uncompiled.interpreter:call_kernel")
        return call_kernel(self, arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (self.symbol,)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Declare a kernel that is inlined into its callers."""
    return cast(F, Kernel(function, "inline"))


def outlined_kernel[F: Callable[..., Any]](function: F) -> F:
    """Declare a kernel that is never inlined, as it is large, rarely called or recursive."""
    return cast(F, Kernel(function, "outline"))


def unrolled_kernel[F: Callable[..., Any]](function: F) -> F:
    """Declare an inlined kernel whose loops are too large for LLVM to unroll unasked."""
    return cast(F, Kernel(function, "inline", should_unroll=True))


def abstract_kernel[F: Callable[..., Any]](function: F) -> F:
    """Declare a signature that `linker.link_kernel` binds to a kernel or a constant record."""
    return cast(F, Kernel(function, "abstract"))


def external[F: Callable[..., Any]](function: F) -> F:
    """Declare a C function of the same name."""
    return cast(F, Kernel(function, "external"))


def intrinsic[F: Callable[..., Any]](function: F) -> F:
    """Declare a function whose instructions `lowering` emits."""
    return cast(F, Kernel(function, "intrinsic"))


def reinterpret[F: Callable[..., Any]](function: F) -> F:
    """Declare a view of an address as a record, or of an address and a size as a span."""
    return cast(F, Kernel(function, "reinterpret"))


class Span[T](ctypes.Structure):
    """An address and an element count.

    A negative index does not count from the end: a constant one is a compile error. Other indexes
    are checked under NUMBA_BOUNDSCHECK=1, and when a kernel runs uncompiled.
    """

    _fields_ = (("address", ctypes.c_int64), ("size", ctypes.c_int64))
    address: int
    size: int
    owner: Any  #: the Python object that holds the memory

    if TYPE_CHECKING:

        def __len__(self) -> int: ...
        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...


class Record(ctypes.Structure):
    """A C struct of `int`, `float`, `Span` and record-pointer fields, declared by annotations.

    Fields of type `int` or `float` may be set directly. Set the others with `attach`.
    """

    field_types: ClassVar[dict[str, Any]]

    def attach(self, **fields: Any) -> None:
        """Point fields at spans, records or C callbacks, and keep those alive."""
        for name, value in fields.items():
            self.__dict__[f"owner of {name}"] = value
            if isinstance(value, Record):
                value = ctypes.addressof(value)
            elif not isinstance(value, Span):
                value = read_pointer(value)
            setattr(self, name, value)


def record[R: type[Record]](cls: R) -> R:
    """Lay out a `Record` subclass."""
    cls.field_types = cls.__annotations__
    cls._fields_ = [
        (name, Span if get_origin(hint) is Span else _SCALAR_TYPES.get(hint, ctypes.c_int64))
        for name, hint in cls.field_types.items()
    ]
    return cls


_SCALAR_TYPES: dict[Any, Any] = {float: ctypes.c_double}


def read_pointer(pointer: Any) -> int:
    """Return the address in a ctypes pointer. `ctypes.cast` would leave a reference cycle."""
    return ctypes.c_int64.from_address(ctypes.addressof(pointer)).value


def create_callback(method: Callable[[int, int], None]) -> Any:
    """Wrap a bound method for `call_address`, without keeping its object alive."""
    reference: Any = weakref.WeakMethod(method)
    return Callback(lambda first, second: reference()(first, second))


def create_span(type_code: Literal["B", "q", "d"], values: Iterable[Any]) -> Span[Any]:
    """Copy values to a new span of bytes, integers or floats."""
    owner = array.array(type_code, values)
    span: Span[Any] = Span(*owner.buffer_info())
    span.owner = owner
    return span


def allocate_span(element_type: Any, size: int) -> Span[Any]:
    """Allocate zeroed elements of a ctypes type or a record type."""
    owner = (element_type * size)()
    span: Span[Any] = Span(ctypes.addressof(owner), size)
    span.owner = owner
    return span


@dataclass(frozen=True)
class RecordValue:
    """The content of a record, in a form that can be hashed. A tuple fills a span of floats."""

    record_type: type[Record]
    fields: frozendict[str, Any]

    def create_record(self) -> Record:
        created = self.record_type()
        for name, value in self.fields.items():
            if isinstance(value, tuple):
                created.attach(**{name: create_span("d", value)})
            else:
                setattr(created, name, value)
        return created


def describe_record(record_type: type[Record], **fields: float | tuple[float, ...]) -> RecordValue:
    assert fields.keys() == record_type.field_types.keys()
    return RecordValue(record_type, frozendict(fields))
