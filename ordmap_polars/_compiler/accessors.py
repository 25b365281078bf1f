"""Registers with Numba how kernels read and write fields and elements."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import errors, imputils
from numba.core.typing import templates
from numba.extending import lower_builtin

from ordmap_polars._compiler.language import UInt8
from ordmap_polars._compiler.memory_model import (
    WORD,
    RecordType,
    SpanType,
    StateType,
    convert_annotation,
    create_span,
    get_storage_type,
    locate_elements,
)
from ordmap_polars._compiler.states import list_fields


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
