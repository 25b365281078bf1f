"""Turns a result's fields into a logical type, and into the record that kernels write by."""

import ctypes
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from ordmap_polars._compiler.language import Span, allocate_span, create_span
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.results import Field
from ordmap_polars._duckdb import logical_types
from ordmap_polars._duckdb.kernels.records import ResultField, ResultFormat
from ordmap_polars._duckdb.library import String, get_output, own_handle
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.value_types import ValueType

_TYPE_NAMES = {
    ValueType.NUMBER: "DOUBLE",
    ValueType.COUNT: "BIGINT",
    ValueType.STEPS: "INTEGER",
    ValueType.LABEL: "INTEGER",
    ValueType.LIST: "DOUBLE[]",
}
#: The name of an ENUM that no argument has as its type.
NEW_ENUM_NAME = "ENUM"


def create_enum_type(names: Sequence[str]) -> ColumnType:
    storage = codes.UINT8 if len(names) < 2**8 else codes.UINT16
    return ColumnType("enum", NEW_ENUM_NAME, storage, names=tuple(names))


def create_enum_handle(factory: int, names: Sequence[str]) -> int:
    """Return an owned handle. It is built from values, so that no label is parsed as SQL."""
    with ExitStack() as stack:
        values = [
            stack.enter_context(own_handle("value", get_output("value_create_varchar", factory, x)))
            for x in names
        ]
        return _create_type(factory, logical_types.ENUM, None, values)


def create_result_handle(factory: int, field: Field, label_handle: int | None) -> int:
    """Return an owned handle to the result's logical type."""
    if field.value_type is ValueType.LABEL and label_handle:
        return int(get_output("logical_type_copy", label_handle))
    if not field.children:
        name = _TYPE_NAMES[field.value_type]
        return int(get_output("factory_create_type_from_text", factory, name))
    with ExitStack() as stack:
        values = []
        for child in field.children:
            with own_handle(
                "logical_type", create_result_handle(factory, child, label_handle)
            ) as x:
                value = get_output("value_create_type", factory, x)
                values.append(stack.enter_context(own_handle("value", value)))
        names = [String.from_text(child.name) for child in field.children]
        return _create_type(factory, logical_types.STRUCT, (String * len(names))(*names), values)


def create_result_format(
    root: Field, label_count: int, label_values: bytes, long_labels: Span[Any] | None
) -> ResultFormat:
    fields, records = [root], []
    for field in fields:  # which grows as children are found
        offset = field.offset.resolve(label_count)
        records.append(ResultField(field.value_type, len(fields), len(field.children), offset))
        fields += field.children
    span = allocate_span(ResultField, len(records))
    span.owner[:] = records
    result = ResultFormat(label_width=len(label_values) // (label_count or 1))
    result.attach(fields=span, label_values=create_span("B", label_values))
    if long_labels is not None:
        result.attach(long_labels=long_labels)
    return result


def _create_type(factory: int, type_id: int, names: Any, values: list[int]) -> int:
    array = (ctypes.c_void_p * len(values))(*values)
    return int(
        get_output("factory_create_type_from_id", factory, type_id, names, array, len(values))
    )
