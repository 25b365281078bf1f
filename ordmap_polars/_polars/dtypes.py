"""Maps Polars dtypes to the core's column types, and results back to dtypes."""

from dataclasses import replace
from functools import lru_cache

import polars as pl
from polars.datatypes import DataTypeClass

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._kernels import codes
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ArgumentError

type DataType = pl.DataType | DataTypeClass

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
    pl.Float16: pl.Float32(),
    pl.Int128: pl.Decimal(38, 0),
    pl.UInt128: pl.Decimal(38, 0),
    pl.Categorical: pl.String(),
}


@lru_cache(maxsize=64)
def describe_dtype(dtype: DataType) -> ColumnType:
    """Describe a column as it is after `convert_to_readable`."""
    name = str(dtype)
    match dtype:
        case pl.BaseExtension():
            return replace(describe_dtype(dtype.ext_storage()), name=name)
        case pl.Enum():
            categories = tuple(dtype.categories)
            storage = _STORAGES[pl.Series(dtype=dtype).to_physical().dtype.base_type()]
            return ColumnType("enum", name, storage, names=categories)
        case pl.List():
            return ColumnType("list", name, codes.OFFSETS, (describe_dtype(dtype.inner),))
        case pl.Array():
            element = describe_dtype(dtype.inner)
            return ColumnType("list", name, codes.FIXED_SIZE, (element,), array_size=dtype.size)
        case pl.Map():
            entry = describe_dtype(pl.Struct({"key": dtype.key, "value": dtype.value}))
            return ColumnType("map", name, codes.OFFSETS, (entry,))
        case pl.Struct():
            children = tuple(describe_dtype(field.dtype) for field in dtype.fields)
            names = tuple(field.name for field in dtype.fields)
            return ColumnType("struct", name, children=children, names=names)
    readable = _REPLACEMENTS.get(dtype.base_type(), dtype)
    if (storage := _STORAGES.get(readable.base_type(), codes.ANY_STORAGE)) == codes.ANY_STORAGE:
        return ColumnType("other", name)
    if readable == pl.String:
        return ColumnType("text", name, storage)
    if dtype == pl.Null:
        return ColumnType("null", name, storage)
    scale = readable.scale if isinstance(readable, pl.Decimal) else 0
    is_integer = dtype.is_integer() or (dtype.is_decimal() and not scale)
    return ColumnType("integer" if is_integer else "float", name, storage, decimal_scale=scale)


def convert_to_readable(column: pl.Series) -> pl.Series:
    """Return the column in a dtype whose Arrow buffers the kernels can read."""
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return convert_to_readable(column.ext.storage())
    if isinstance(dtype, pl.Map):
        return convert_to_readable(column.map.entries())
    readable = _replace_unreadable(dtype)
    return column if readable == dtype else column.cast(readable)


def is_readable(dtype: DataType) -> bool:
    return not isinstance(dtype, pl.BaseExtension | pl.Map) and _replace_unreadable(dtype) == dtype


def _replace_unreadable(dtype: DataType) -> DataType:
    match dtype:
        case pl.List():
            return pl.List(_replace_unreadable(dtype.inner))
        case pl.Array():
            return pl.Array(_replace_unreadable(dtype.inner), dtype.size)
        case pl.Struct():
            return pl.Struct({name: _replace_unreadable(inner) for name, inner in dtype})
    return _REPLACEMENTS.get(dtype.base_type(), dtype)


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
