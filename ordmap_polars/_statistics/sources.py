"""Presents each kind of `data` as a LazyFrame."""

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import polars as pl
import pyarrow as pa

from ordmap_polars._labels.scale import is_blank
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError
lazy from ordmap_polars._statistics.relations import RelationScanner

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

type Data = pl.DataFrame | pl.LazyFrame | pd.DataFrame | pa.Table | duckdb.DuckDBPyRelation

_UNSUPPORTED_TYPE_TESTS = (pa.types.is_interval, pa.types.is_union, pa.types.is_decimal256)


@dataclass(frozen=True)
class Source:
    frame: pl.LazyFrame
    #: The names of all the data's columns, where `frame` has only those that are used.
    column_names: Sequence[str] = ()
    is_pandas: bool = False
    #: Releases what a query that was not read to its end still holds.
    close: Callable[[], None] = lambda: None

    def list_column_names(self) -> list[str]:
        return list(self.column_names or self.frame.collect_schema())


def open_source(data: Data, expressions: Collection[pl.Expr]) -> Source:
    """Columns that `expressions` do not use may have any type."""
    if isinstance(data, pl.DataFrame) and any(dtype.is_object() for dtype in data.dtypes):
        return Source(_convert_columns(data.to_dict().items(), expressions).lazy(), data.columns)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return Source(data.lazy())
    if _is_instance(data, "duckdb", "DuckDBPyRelation"):
        scanner = RelationScanner(data)
        schema = _convert_columns(scanner.list_empty_columns(), expressions).schema
        return Source(scanner.scan(schema), cast(Any, data).columns, close=scanner.close)
    if isinstance(data, pa.Table):
        columns = zip(data.column_names, data.columns, strict=True)
        return Source(_convert_columns(columns, expressions).lazy(), data.column_names)
    if _is_instance(data, "pandas", "DataFrame"):
        frame = _convert_columns(cast(Any, data).items(), expressions)
        return Source(frame.lazy(), list(map(str, data.columns)), is_pandas=True)
    raise ArgumentError(
        t"`data` must be a Polars DataFrame or LazyFrame, a pandas DataFrame, a pyarrow Table "
        t"or a DuckDB relation; got {type(data).__name__}"
    )


def _is_instance(value: object, module_name: str, class_name: str) -> bool:
    """Test for a class without importing its module."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))


def _convert_columns(
    columns: Iterable[tuple[object, Any]], expressions: Collection[pl.Expr]
) -> pl.DataFrame:
    """Convert the columns that are named and, for a selector, all that Polars can hold."""
    names = {name for expression in expressions for name in expression.meta.root_names()}
    has_selector = any(expression.meta.has_multiple_outputs() for expression in expressions)
    converted: dict[str, pl.Series] = {}
    for key, column in columns:
        name = str(key)
        if name not in names and not has_selector:
            continue
        if name in converted:
            raise ArgumentError(t"`data` has two columns named {name!r}. Rename or drop one")
        with suppress(*() if name in names else (ColumnTypeError,)):
            converted[name] = _convert_column(name, column)
    return pl.DataFrame(converted)


def _convert_column(name: str, column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        texts = _convert_codes(column.to_list()) if column.dtype.is_object() else None
        return column if texts is None else texts
    try:
        is_arrow = isinstance(column, pa.ChunkedArray)
        array = pa.chunked_array(column if is_arrow else _convert_from_pandas(column))
        if not _has_polars_type(array.type):
            raise TypeError(f"it has the type {array.type}")
        if pa.types.is_dictionary(array.type):
            return _convert_dictionary(array)
        return pl.Series(array)
    except (pa.ArrowException, pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise ColumnTypeError(
            t"the column {name!r} cannot be read: {error}. Cast it to numbers or text"
        ) from None


def _convert_from_pandas(column: Any) -> Any:
    try:
        array = pa.array(column, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError:
        if (texts := _convert_codes(column.where(column.notna(), None).tolist())) is None:
            raise
        array = texts.to_arrow()
    return array if isinstance(array, pa.ChunkedArray) else [array]


def _convert_codes(values: list[object]) -> pl.Series | None:
    """Numbers mixed with text, as Stata's `.a` gives, become text, which labels match alike."""
    if not set(map(type, values)) <= {str, int, float, type(None)}:
        return None
    return pl.Series([None if is_blank(x) else str(x) for x in values], dtype=pl.String)


def _has_polars_type(arrow_type: Any) -> bool:
    """Polars panics on these types, and prints that even if the panic is caught."""
    if any(test(arrow_type) for test in _UNSUPPORTED_TYPE_TESTS):
        return False
    if pa.types.is_dictionary(arrow_type):
        return _has_polars_type(arrow_type.value_type)
    if isinstance(arrow_type, pa.BaseExtensionType):
        return _has_polars_type(arrow_type.storage_type)
    children = (arrow_type.field(index).type for index in range(arrow_type.num_fields))
    return all(map(_has_polars_type, children))


def _convert_dictionary(array: Any) -> pl.Series:
    """An ordered dictionary becomes an Enum. An unordered one declares no scale."""
    array = array.combine_chunks()
    categories = array.dictionary
    if isinstance(categories, pa.ExtensionArray):  # such as the intervals of pandas.cut
        categories = pa.array(categories.to_pandas().astype(str))
    values, indices = pl.Series(categories), pl.Series(array.indices).cast(pl.UInt32)
    if array.type.ordered:
        texts = [None if value is None else str(value) for value in categories.to_pylist()]
        values = pl.Series(
            texts, dtype=pl.Enum([text for text in dict.fromkeys(texts) if text is not None])
        )
    elif values.dtype == pl.String:
        values = values.cast(pl.Categorical)
    return values.gather(indices)
