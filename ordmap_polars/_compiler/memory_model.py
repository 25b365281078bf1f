"""The Numba types of records, states and spans, and where a span's elements lie."""

import ctypes
from typing import Any, TypeAliasType, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ordmap_polars._compiler.language import Record, Span
from ordmap_polars._compiler.states import State, is_state

BYTE, WORD, POINTER = ir.IntType(8), ir.IntType(64), ir.IntType(8).as_pointer()
_SCALAR_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}


class RecordType(types.Type):
    def __init__(self, cls: type[Record]) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__name__}")


class StateType(types.Type):
    def __init__(self, cls: type[State]) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__name__}")


class SpanType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Span[{element.__module__}.{element.__name__}]")


register_model(RecordType)(models.OpaqueModel)


@register_model(SpanType)
@register_model(StateType)
class _SpanModel(models.StructModel):
    """A state's size is its entry count."""

    def __init__(self, manager: Any, span_type: SpanType | StateType) -> None:
        super().__init__(manager, span_type, [("data", types.voidptr), ("size", types.int64)])


def convert_annotation(hint: Any) -> Any:
    """Return the Numba type of a value with this annotation."""
    if hint in _SCALAR_TYPES:
        return _SCALAR_TYPES[hint]
    if get_origin(hint) is Span:
        return SpanType(get_args(hint)[0])
    if get_origin(hint) is tuple:
        return types.Tuple([convert_annotation(member) for member in get_args(hint)])
    if isinstance(hint, TypeAliasType):
        return convert_annotation(hint.__value__)
    if is_state(hint):
        return StateType(hint)
    if issubclass(hint, Record):
        return RecordType(hint)
    members = [convert_annotation(member) for member in hint.__annotations__.values()]
    return types.BaseTuple.from_types(members, hint)


def get_storage_type(hint: Any) -> Any:
    """Return the Numba type that a scalar has in memory. Loads widen it to 64 bits."""
    is_sized = isinstance(hint, TypeAliasType)
    return getattr(types, hint.__name__.lower()) if is_sized else convert_annotation(hint)


def create_span(context: Any, builder: Any, span_type: Any, data: Any, size: Any) -> Any:
    span = cgutils.create_struct_proxy(span_type)(context, builder)
    span.data, span.size = data, size
    return span._getvalue()


def locate_elements(
    context: Any, builder: Any, span_type: SpanType, span: Any, index: Any, count: Any = None
) -> Any:
    """Return a pointer to the first of `count` elements, or of one."""
    data, size = builder.extract_value(span, 0), builder.extract_value(span, 1)
    if context.enable_boundscheck:
        stop = builder.add(index, WORD(1) if count is None else count)
        is_outside = builder.or_(
            builder.icmp_unsigned(">", index, stop), builder.icmp_unsigned(">", stop, size)
        )
        with builder.if_then(is_outside, likely=False):
            trap_type = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, trap_type, "llvm.trap"), [])
    stored = get_storage_type(span_type.element)
    if isinstance(stored, StateType):
        width = 8 * stored.cls.measure_size()
    elif isinstance(stored, RecordType):
        width = ctypes.sizeof(stored.cls)
    else:
        width = stored.bitwidth // 8
    elements = builder.bitcast(data, ir.ArrayType(BYTE, width).as_pointer())
    return builder.bitcast(builder.gep(elements, [index], inbounds=True), POINTER)
