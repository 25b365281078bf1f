"""Streams the used columns of a DuckDB relation to Polars."""

import threading
from collections.abc import Iterator
from typing import Any

import polars as pl

from ordmap_polars._polars.unstable import register_io_source

_BATCH_ROW_COUNT = 122_880  # a DuckDB row group


class RelationScanner:
    """Unlike `relation.pl(lazy=True)`, it keeps an ENUM's order, and can free the connection."""

    def __init__(self, relation: Any) -> None:
        self._relation = relation
        self._lock = threading.Lock()
        self._readers: list[Any] = []
        self._is_closed = False

    def list_empty_columns(self) -> Iterator[tuple[str, Any]]:
        """Yield each column's name, and an empty Series or Arrow array of its type."""
        relation = self._relation
        arrays = relation.limit(0).to_arrow_table().columns
        for name, sql_type, array in zip(relation.columns, relation.types, arrays, strict=True):
            dtype = _find_enum_dtype(sql_type)
            yield name, array if dtype is None else pl.Series(dtype=dtype)

    def scan(self, schema: pl.Schema) -> pl.LazyFrame:
        def read_batches(names: list[str] | None, *_: object) -> Iterator[pl.DataFrame]:
            # A table's query is one `select`, so there is no predicate or limit to apply.
            return self._read_batches({name: schema[name] for name in names or schema})

        return register_io_source(read_batches, schema=schema)

    def close(self) -> None:
        """An open reader blocks its connection, and Polars ends a query in the background."""
        with self._lock:
            self._is_closed = True
            while self._readers:
                self._readers.pop().close()

    def _read_batches(self, dtypes: dict[str, pl.DataType]) -> Iterator[pl.DataFrame]:
        projection = ", ".join('"' + name.replace('"', '""') + '"' for name in dtypes)
        with self._lock:
            if self._is_closed:
                return
            reader = self._relation.project(projection).to_arrow_reader(_BATCH_ROW_COUNT)
            self._readers.append(reader)
        while True:
            with self._lock:
                batch = None if self._is_closed else next(reader, None)
            if batch is None:
                return
            frame = pl.DataFrame(batch)
            yield pl.DataFrame([_cast(frame[name], dtype) for name, dtype in dtypes.items()])


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(column.dtype, pl.BaseExtension):  # such as a GEOMETRY
        column = column.ext.storage()
    return column.cast(dtype)


def _find_enum_dtype(sql_type: Any) -> pl.DataType | None:
    """Return the dtype of an ENUM or of a list of one, whose order Arrow does not declare."""
    if sql_type.id == "enum":
        return pl.Enum(sql_type.children[0][1])
    if sql_type.id in ("list", "array") and (inner := _find_enum_dtype(sql_type.children[0][1])):
        return pl.List(inner)
    return None
