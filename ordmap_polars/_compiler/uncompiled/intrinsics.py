"""The intrinsics as Python. Each has the name of its declaration in `_compiler/intrinsics.py`."""

import ctypes
import struct
import threading
from contextvars import ContextVar
from typing import Any

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import Callback
from ordmap_polars._compiler.uncompiled.views import SpanView

#: The memory that lives until the running kernel returns.
stack_frame: ContextVar[list[Any]] = ContextVar("stack_frame")
_atomic_lock = threading.Lock()


def allocate_stack() -> int:
    # All bits are set, so that a read before the first write gives NaN or -1.
    memory = (ctypes.c_int64 * STACK_WORD_COUNT)(*[-1] * STACK_WORD_COUNT)
    stack_frame.get().append(memory)
    return ctypes.addressof(memory)


def reserve_floats(fallback: SpanView, size: int) -> SpanView:
    if size <= STACK_WORD_COUNT:
        return SpanView(float, allocate_stack(), size)
    return slice_span(fallback, 0, size)


def slice_span(span: SpanView, start: int, size: int) -> SpanView:
    return SpanView(span.element, span.locate_elements(start, size), size, span.owner)


def get_address(value: Any) -> Any:
    return value.address if isinstance(value, SpanView) else value._address


def load_word(data: SpanView, index: int) -> int:
    return ctypes.c_int64.from_address(data.locate_elements(index, 8)).value


def exchange_atomically(span: SpanView, index: int, value: int) -> Any:
    with _atomic_lock:
        previous, span[index] = span[index], value
    return previous


def call_address(address: int, first: int, second: int) -> None:
    Callback(address)(first, second)


def prefetch(address: int) -> None:
    pass


def select(condition: bool, if_true: Any, if_false: Any) -> Any:
    return if_true if condition else if_false


def find_lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1 if bits else 64


def get_float_bits(value: float) -> Any:
    return struct.unpack("q", struct.pack("d", value))[0]


def create_float(bits: int) -> Any:
    return struct.unpack("d", struct.pack("q", bits))[0]


def convert_unsigned(bits: int) -> float:
    return float(bits % (1 << 64))
