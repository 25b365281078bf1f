"""One interface to the engines, so that each test is written once."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import ordmap_polars  # noqa: F401  (registers the Polars namespace and the native functions)

PORTABLE_SQL_PATH = Path(__file__).parents[2] / "sql" / "ordmap.sql"

#: For each function that returns labels, how many arguments precede `labels`.
LABELS_ARGUMENT_INDEX = frozendict(
    decide=0, mode=0, median=0, quantile=1, decide_by_loss=1, interval=1, conformal_interval=1
)


@dataclass
class Column:
    """An argument that is a column."""

    values: object
    dtype: object = None


class Engine:
    def __call__(self, function, column, *args, **options):
        """Return the function's value for each row, or for each group of `by`.

        Positions count from 0 in every engine.
        """
        columns = {"p": to_series(column)}
        for name, value in [*enumerate(args), *options.items()]:
            if isinstance(value, Column):
                columns[f"c{name}"] = to_series(value.values, value.dtype)
        is_grouped = options.pop("by", None) is not None
        return self.execute(pl.DataFrame(columns), function, args, options, is_grouped)

    def evaluate_row(self, function, row, *args, **options):
        (result,) = self(function, [row], *args, **options)
        return result

    def raises(self, match):
        return pytest.raises(self.error_type, match=match)


class PolarsEngine(Engine):
    error_type = ValueError

    def __init__(self, is_streaming):
        self.is_streaming = is_streaming

    def execute(self, frame, function, args, options, is_grouped):
        def convert_argument(name, value):
            return f"c{name}" if isinstance(value, Column) else value

        expression = getattr(pl.col("p").ordmap, function)(
            *(convert_argument(index, value) for index, value in enumerate(args)),
            **{name: convert_argument(name, value) for name, value in options.items()},
        )
        source = frame.lazy() if self.is_streaming else frame
        if is_grouped:
            result = source.group_by("cby").agg(expression).sort("cby")
        else:
            result = source.select(expression)
        if self.is_streaming:
            schema, result = result.collect_schema(), result.collect(engine="streaming")
            assert result.schema == schema
        return result["p"].to_list()


class DuckDBEngine(Engine):
    error_type = duckdb.Error

    def __init__(self, connection):
        self.connection = connection

    def execute(self, frame, function, args, options, is_grouped):
        arguments, parameters = ["p"], {}
        for name, value in [*enumerate(args), *options.items()]:
            if isinstance(value, Column):
                argument = f"c{name}"
            elif isinstance(value, dict) and name != "calibrator":
                parameters |= {f"k{name}": list(value), f"v{name}": list(value.values())}
                argument = f"map($k{name}, $v{name})"
            else:
                parameters[f"a{name}"] = value.tolist() if isinstance(value, np.ndarray) else value
                argument = f"$a{name}"
            arguments.append(argument if isinstance(name, int) else f"{name} := {argument}")
        grouping = "GROUP BY cby ORDER BY cby" if is_grouped else ""
        query = f"SELECT ordmap_{function}({', '.join(arguments)}) FROM source {grouping}"
        self.connection.register("source", to_relation(self.connection, frame))
        results = fetch_column(self.connection, query, parameters)
        if "labels" in options or len(args) > LABELS_ARGUMENT_INDEX.get(function, -1):
            return results
        return [to_zero_based(result) for result in results]


@cache
def create_engine(name):
    if name in ("eager", "streaming"):
        return PolarsEngine(is_streaming=name == "streaming")
    return DuckDBEngine(connect_portable() if name == "portable" else duckdb.connect())


def connect_portable(*args):
    """Return a connection on which the portable macros hide the native functions."""
    connection = duckdb.connect(*args)
    connection.execute(PORTABLE_SQL_PATH.read_text(encoding="utf-8")).fetchall()
    return connection


def fetch_column(connection, query, parameters=None):
    return [row[0] for row in connection.execute(query, parameters).fetchall()]


def to_series(values, dtype=None):
    return values if isinstance(values, pl.Series) else pl.Series(values, dtype=dtype, strict=False)


def to_zero_based(result):
    if isinstance(result, dict):
        return {bound: to_zero_based(position) for bound, position in result.items()}
    return result - 1 if isinstance(result, int) else result


def to_relation(connection, frame):
    """Return the frame in DuckDB, with each Enum as an ENUM."""
    columns = [
        duckdb.ColumnExpression(name)
        .cast(connection.sqltype(f"ENUM({', '.join(map(quote_string, dtype.categories))})"))
        .alias(name)
        if isinstance(dtype, pl.Enum)
        else duckdb.ColumnExpression(name)
        for name, dtype in frame.schema.items()
    ]
    return connection.from_arrow(frame.to_arrow()).select(*columns)


def quote_string(text):
    return "'" + text.replace("'", "''") + "'"
