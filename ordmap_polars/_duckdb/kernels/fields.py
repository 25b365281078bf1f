"""Writes the floats of an aggregate's result to a row of its vector."""

import math

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.chaining import append_mark
from ordmap_polars._duckdb.kernels.records import ResultFormat
from ordmap_polars._duckdb.kernels.rows import copy_long_labels
from ordmap_polars._duckdb.kernels.vectors import get_child, get_size, get_writable_data
from ordmap_polars._kernels.value_types import ValueType

_COUNT, _LABEL, _LIST = int(ValueType.COUNT), int(ValueType.LABEL), int(ValueType.LIST)


@kernel
def write_list(values: Span[float], vector: int, data: int, row: int, error: int) -> bool:
    child = get_child(vector, 0)
    start = get_size(child)
    if api.duckdb_v2_vector_set_size(child, start + len(values), error):
        return False
    child_data = get_writable_data(child, error)
    if not child_data:
        return False
    memory.memcpy(child_data + 8 * start, memory.get_address(values), 8 * len(values))
    extents = memory.view_int64(data, 2 * row + 2)
    extents[2 * row], extents[2 * row + 1] = start, len(values)
    return append_mark(child, error)


@outlined_kernel
def write_field(
    result: ResultFormat,
    field_index: int,
    floats: Span[float],
    label_count: int,
    vector: int,
    row: int,
    error: int,
) -> bool:
    """Return False after an error."""
    field = result.fields[field_index]
    if field.child_count:
        for index in range(field.child_count):
            child, child_index = get_child(vector, index), field.first_child + index
            if not write_field(result, child_index, floats, label_count, child, row, error):
                return False
        return True
    value = floats[field.offset]
    if math.isnan(value):
        return not api.duckdb_v2_vector_set_null(vector, row, error)
    data = get_writable_data(vector, error)
    if not data:
        return False
    if field.value_type == _LIST:
        values = memory.slice_span(floats, field.offset, label_count)
        return write_list(values, vector, data, row, error)
    if field.value_type == _LABEL:
        width = result.label_width
        label = memory.slice_span(result.label_values, math.trunc(value) * width, width)
        memory.memcpy(data + row * width, memory.get_address(label), width)
        return copy_long_labels(result, vector, row, row + 1, error)
    if field.value_type == _COUNT:
        memory.view_int64(data, row + 1)[row] = math.trunc(value)
    else:
        memory.view_float64(data, row + 1)[row] = value
    return True
