"""Maps DuckDB's logical types to the core's column types, and results back to logical types."""

import ctypes
from typing import Any

from ordmap_polars._core.column_types import Category, ColumnType
from ordmap_polars._duckdb.library import (
    String,
    UnresolvedParameterError,
    call_api,
    get_output,
    own_handle,
    render_text,
)
from ordmap_polars._kernels import codes

# DUCKDB_V2_LOGICAL_TYPE_ID
SQLNULL, UNKNOWN, ANY, BOOLEAN, DECIMAL = 1, 2, 3, 10, 21
STRUCT, LIST, MAP, ENUM, ARRAY, TUPLE = 100, 101, 102, 104, 108, 110

_SCALAR_TYPES: dict[int, tuple[Category, int]] = {
    SQLNULL: ("null", codes.INT32),
    BOOLEAN: ("boolean", codes.UINT8),
    11: ("integer", codes.INT8),
    12: ("integer", codes.INT16),
    13: ("integer", codes.INT32),
    14: ("integer", codes.INT64),
    22: ("float", codes.FLOAT32),
    23: ("float", codes.FLOAT64),
    25: ("text", codes.STRING_POINTER),
    28: ("integer", codes.UINT8),
    29: ("integer", codes.UINT16),
    30: ("integer", codes.UINT32),
    31: ("integer", codes.UINT64),
    49: ("integer", codes.UINT128),
    50: ("integer", codes.INT128),
}
#: The most digits, and the most values, that each storage takes.
_DECIMAL_STORAGES = {4: codes.INT16, 9: codes.INT32, 18: codes.INT64, 38: codes.INT128}
_ENUM_STORAGES = {2**8 - 1: codes.UINT8, 2**16 - 1: codes.UINT16, 2**32 - 1: codes.UINT32}

NULL_TYPE = ColumnType("null", '"NULL"', codes.INT32)


def get_type_id(handle: int) -> int:
    return int(get_output("logical_type_get_id", handle, output_type=ctypes.c_int32))


def describe_type(handle: int) -> ColumnType:
    if (type_id := get_type_id(handle)) == SQLNULL:
        return NULL_TYPE
    if type_id == UNKNOWN:
        raise UnresolvedParameterError
    name = render_text("logical_type_to_text", handle)
    if type_id in _SCALAR_TYPES:
        category, storage = _SCALAR_TYPES[type_id]
        return ColumnType(category, name, storage)
    if type_id == DECIMAL:
        width, scale = (_read_parameter(handle, index, "bigint") for index in range(2))
        storage = next(storage for limit, storage in _DECIMAL_STORAGES.items() if width <= limit)
        return ColumnType("float" if scale else "integer", name, storage, decimal_scale=scale)
    if type_id == LIST:
        return ColumnType("list", name, codes.OFFSET_LENGTH_PAIRS, (_describe_child(handle, 0),))
    if type_id == ARRAY:
        element, size = _describe_child(handle, 0), _read_parameter(handle, 1, "bigint")
        return ColumnType("list", name, codes.FIXED_SIZE, (element,), array_size=size)
    if type_id == MAP:
        children = (_describe_child(handle, 0), _describe_child(handle, 1))
        entry = ColumnType("struct", name, children=children, names=("key", "value"))
        return ColumnType("map", name, codes.OFFSET_LENGTH_PAIRS, (entry,))
    indices = range(get_output("logical_type_get_param_count", handle))
    if type_id == ENUM:
        storage = next(
            storage for limit, storage in _ENUM_STORAGES.items() if len(indices) <= limit
        )
        values = tuple(_read_parameter(handle, index, "varchar") for index in indices)
        return ColumnType("enum", name, storage, names=values)
    if type_id in (STRUCT, TUPLE):
        fields = tuple(_describe_child(handle, index) for index in indices)
        names = tuple(_read_parameter_name(handle, index) for index in indices)
        return ColumnType("struct", name, children=fields, names=names)
    return ColumnType("other", name)


def copy_child_type(handle: int, index: int) -> int:
    """Return an owned handle to an element, key, value or field type."""
    with own_handle("value", _copy_parameter(handle, index, String())) as value:
        return int(get_output("value_get_type", value))


def _copy_parameter(handle: int, index: int, name: String) -> int:
    value = ctypes.c_void_p()
    call_api("logical_type_get_param", handle, index, ctypes.byref(name), ctypes.byref(value))
    return value.value or 0


def _read_parameter_name(handle: int, index: int) -> str:
    with own_handle("value", _copy_parameter(handle, index, name := String())):
        return name.decode()


def _read_parameter(handle: int, index: int, getter: str) -> Any:
    output_type = String if getter == "varchar" else ctypes.c_int64
    with own_handle("value", _copy_parameter(handle, index, String())) as value:
        return get_output(f"value_get_{getter}", value, output_type=output_type)


def _describe_child(handle: int, index: int) -> ColumnType:
    with own_handle("logical_type", copy_child_type(handle, index)) as child:
        return describe_type(child)
