"""Maps Polars dtypes to the core's column types, and results back to dtypes."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._kernels import codes
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ArgumentError

type DataType = pl.DataType | DataTypeClass
#: Gives an expression, or a flat Series, the dtype that kernels read. None where it has that dtype.
type Conversion = Callable[[Any], Any] | None

_STORAGES: dict[DataType, int] = {
    pl.Float64: codes.FLOAT64,
    pl.Float32: codes.FLOAT32,
    pl.Int64: codes.INT64,
    pl.Int32: codes.INT32,
    pl.Int16: codes.INT16,
    pl.Int8: codes.INT8,
    pl.UInt64: codes.UINT64,
    pl.UInt32: codes.UINT32,
    pl.UInt16: codes.UINT16,
    pl.UInt8: codes.UINT8,
    pl.Decimal: codes.INT128,
    pl.String: codes.STRING_VIEW,
}
#: The types that PyArrow or the kernels cannot read, and what they are cast to.
_REPLACEMENTS: dict[DataType, pl.DataType] = {
    pl.Null: pl.Float64(),
    pl.Boolean: pl.UInt8(),  # Arrow packs booleans into bits
    pl.Float16: pl.Float32(),
    pl.Int128: pl.Decimal(38, 0),
    pl.UInt128: pl.Decimal(38, 0),
    pl.Categorical: pl.String(),
}


def describe_dtype(dtype: DataType) -> ColumnType:
    """Describe a column as it is after its conversion."""
    return plan_conversion(dtype)[0]


@lru_cache(maxsize=64)
def plan_conversion(dtype: DataType) -> tuple[ColumnType, Conversion]:
    """Return a column's description, and the conversion after which its buffers match it.

    Kernels trust the description, so each case decides both together. Polars cannot cast an
    extension type, so a nested column is converted level by level.
    """
    name = str(dtype)
    match dtype:
        case pl.BaseExtension():
            storage, convert = plan_conversion(dtype.ext_storage())
            return replace(storage, name=name), lambda x: _apply(convert, x.ext.storage())
        case pl.Map():
            entry = pl.Struct({"key": dtype.key, "value": dtype.value})
            entries, convert = plan_conversion(pl.List(entry))
            map_type = replace(entries, category="map", name=name)
            return map_type, lambda x: _apply(convert, x.map.entries())
        case pl.List():
            element, convert = plan_conversion(dtype.inner)
            list_type = ColumnType("list", name, codes.OFFSETS, (element,))
            return list_type, convert and (lambda x: x.list.eval(_apply(convert, pl.element())))
        case pl.Array():
            element, convert = plan_conversion(dtype.inner)
            array = ColumnType("list", name, codes.FIXED_SIZE, (element,), array_size=dtype.size)
            return array, convert and (lambda x: x.arr.eval(_apply(convert, pl.element())))
        case pl.Struct():
            return _plan_struct_conversion(dtype)
        case pl.Enum():
            index_storage = _STORAGES[pl.Series(dtype=dtype).to_physical().dtype.base_type()]
            return ColumnType("enum", name, index_storage, names=tuple(dtype.categories)), None
    if replacement := _REPLACEMENTS.get(dtype.base_type()):
        return _describe_scalar(dtype, replacement), lambda x: x.cast(replacement)
    return _describe_scalar(dtype, dtype), None


def _apply(convert: Conversion, column: Any) -> Any:
    return convert(column) if convert else column


def _plan_struct_conversion(dtype: pl.Struct) -> tuple[ColumnType, Conversion]:
    plans = [plan_conversion(field.dtype) for field in dtype.fields]
    children, names = tuple(child for child, _ in plans), tuple(name for name, _ in dtype)
    struct = ColumnType("struct", str(dtype), children=children, names=names)
    if not any(convert for _, convert in plans):
        return struct, None
    # Polars reads a name such as "*" as a pattern, so the fields are renamed to their indices.
    indices = [str(index) for index in range(len(plans))]
    return struct, lambda x: x.struct.rename_fields(indices).struct.with_fields(
        convert(pl.field(index))
        for index, (_, convert) in zip(indices, plans, strict=True)
        if convert
    )


def _describe_scalar(dtype: DataType, readable: DataType) -> ColumnType:
    name, storage = str(dtype), _STORAGES.get(readable.base_type(), codes.ANY_STORAGE)
    if storage == codes.ANY_STORAGE:
        return ColumnType("other", name)
    if readable == pl.String:
        return ColumnType("text", name, storage)
    if dtype == pl.Null:
        return ColumnType("null", name, storage)
    if dtype == pl.Boolean:
        return ColumnType("boolean", name, storage)
    scale = readable.scale if isinstance(readable, pl.Decimal) else 0
    is_integer = dtype.is_integer() or (dtype.is_decimal() and not scale)
    return ColumnType("integer" if is_integer else "float", name, storage, decimal_scale=scale)


@lru_cache(maxsize=64)
def create_label_series(scale: Scale) -> pl.Series:
    """Return the labels, in the dtype in which they come back."""
    labels = scale.labels
    if isinstance(labels[0], str):
        return pl.Series(labels, dtype=pl.Enum(scale.texts))
    is_integer = all(isinstance(label, int) for label in labels)
    if any(isinstance(label, int) and not -(2**63) <= label < 2**63 for label in labels):
        raise ArgumentError(t"`labels` must fit 64 bits; pass larger numbers as strings: {scale}")
    return pl.Series(labels, dtype=pl.Int64 if is_integer else pl.Float64)
