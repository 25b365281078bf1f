"""Registers records, states and spans with Numba: their types, fields and elements."""

import ctypes
import operator
from typing import Any, TypeAliasType, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils, errors, imputils
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

from ordmap_polars._compiler.language import Record, Span, UInt8
from ordmap_polars._compiler.states import State, is_state, list_fields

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
    else:
        width = (
            ctypes.sizeof(stored.cls) if isinstance(stored, RecordType) else stored.bitwidth // 8
        )
    elements = builder.bitcast(data, ir.ArrayType(BYTE, width).as_pointer())
    return builder.bitcast(builder.gep(elements, [index], inbounds=True), POINTER)


def _access_memory(builder: Any, pointer: Any, value_type: Any, tag: str, value: Any = None) -> Any:
    """Load, or store `value`. LLVM assumes that accesses with different tags do not overlap."""
    pointer = builder.bitcast(pointer, value_type.as_pointer())
    access = builder.load(pointer, align=1) if value is None else builder.store(value, pointer, 1)
    if tag != UInt8.__name__:
        module = builder.module
        node = module.add_metadata([tag, module.add_metadata(["ordmap"]), WORD(0)])
        access.set_metadata("tbaa", module.add_metadata([node, node, WORD(0)]))
    return access


@templates.infer_getattr
class _RecordFields(templates.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record_type: RecordType, name: str) -> Any:
        hint = record_type.cls.field_types.get(name)
        return hint and convert_annotation(hint)


def _access_field(
    context: Any, builder: Any, record_type: RecordType, record: Any, name: str, value: Any = None
) -> Any:
    field_type = convert_annotation(record_type.cls.field_types[name])
    pointer = builder.gep(record, [WORD(getattr(record_type.cls, name).offset)], inbounds=True)
    tag = f"{record_type.name}.{name}"
    return _access_memory(builder, pointer, context.get_value_type(field_type), tag, value)


@imputils.lower_getattr_generic(RecordType)
def _load_field(context: Any, builder: Any, record_type: Any, record: Any, name: str) -> Any:
    return _access_field(context, builder, record_type, record, name)


@imputils.lower_setattr_generic(RecordType)
def _store_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    record_type, value_type = signature.args
    field_type = convert_annotation(record_type.cls.field_types[name])
    value = context.cast(builder, arguments[1], value_type, field_type)
    _access_field(context, builder, record_type, arguments[0], name, value)


@imputils.lower_cast(RecordType, RecordType)
def _cast_record(context: Any, builder: Any, source: Any, target: Any, record: Any) -> Any:
    if not issubclass(source.cls, target.cls):
        raise errors.TypingError(f"expected a {target.cls.__name__}; got a {source.cls.__name__}")
    return record


@templates.infer_getattr
class _StateFields(templates.AttributeTemplate):
    key = StateType

    def generic_resolve(self, state_type: StateType, name: str) -> Any:
        field = list_fields(state_type.cls).get(name)
        return field and convert_annotation(field.hint)


def _locate_state_field(builder: Any, state_type: StateType, state: Any, name: str) -> Any:
    fixed, per_entry = list_fields(state_type.cls)[name].offset
    entries_size = builder.mul(builder.extract_value(state, 1), WORD(8 * per_entry))
    offset = builder.add(WORD(8 * fixed), entries_size)
    return builder.gep(builder.extract_value(state, 0), [offset], inbounds=True)


@imputils.lower_getattr_generic(StateType)
def _load_state_field(context: Any, builder: Any, state_type: Any, state: Any, name: str) -> Any:
    field = list_fields(state_type.cls)[name]
    pointer = _locate_state_field(builder, state_type, state, name)
    if (field_type := convert_annotation(field.hint)) == types.float64:
        return _access_memory(builder, pointer, ir.DoubleType(), float.__name__)
    size = builder.mul(builder.extract_value(state, 1), WORD(field.elements_per_entry or 1))
    return create_span(context, builder, field_type, pointer, size)


@imputils.lower_setattr_generic(StateType)
def _store_state_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    state_type, value_type = signature.args
    pointer = _locate_state_field(builder, state_type, values[0], name)
    value = context.cast(builder, values[1], value_type, types.float64)
    _access_memory(builder, pointer, value.type, float.__name__, value)


@templates.infer_global(len)
class _SpanLength(templates.AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        return types.int64(*arguments) if isinstance(arguments[0], SpanType) else None


def _is_element_access(span_type: Any, index_type: Any) -> bool:
    """Numba would truncate an index that is a float."""
    return isinstance(span_type, SpanType) and not isinstance(index_type, types.Float)


@templates.infer_global(operator.getitem)
class _SpanLoad(templates.AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        if not _is_element_access(span_type := arguments[0], arguments[1]):
            return None
        return templates.signature(convert_annotation(span_type.element), span_type, types.int64)


@templates.infer_global(operator.setitem)
class _SpanStore(templates.AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        if not _is_element_access(span_type := arguments[0], arguments[1]):
            return None
        return types.none(span_type, types.int64, convert_annotation(span_type.element))


@lower_builtin(len, SpanType)
def _load_length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _load_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    span_type = signature.args[0]
    pointer = locate_elements(context, builder, span_type, *arguments)
    stored = get_storage_type(span_type.element)
    if isinstance(stored, RecordType):
        return pointer
    if isinstance(stored, StateType):
        return create_span(context, builder, stored, pointer, WORD(0))
    tag = span_type.element.__name__
    value = _access_memory(builder, pointer, context.get_value_type(stored), tag)
    return context.cast(builder, value, stored, signature.return_type)


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _store_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    span_type = signature.args[0]
    pointer = locate_elements(context, builder, span_type, *arguments[:2])
    stored = get_storage_type(span_type.element)
    value = context.cast(builder, arguments[2], signature.args[2], stored)
    _access_memory(builder, pointer, value.type, span_type.element.__name__, value)
    return context.get_dummy_value()
