"""Times one call and its baselines over one input, in each engine.

A result maps each implementation to its time. "read" is the engine's cost of reading the bytes.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from baselines import Baseline, create_baselines
from inputs import Input, Matrix
from measure import assert_agreement, measure_timings

import ordmap_polars as om

type Timings = dict[str, float]

PORTABLE_SQL = (Path(__file__).parents[1] / "sql" / "ordmap.sql").read_text(encoding="utf-8")


def measure_in_polars(data: Input, name: str = "decide") -> Timings:
    baseline, frame = create_baselines(data)[name], data.frame
    ours = getattr(om.Ordmap("p"), name)(*baseline.arguments, **data.options)
    if name == "recalibrate":
        ours = ours.ordmap.decide()
    calls: dict[str, Callable[[], Any]] = {
        "eager": lambda: frame.select(ours),
        "lazy": lambda: frame.lazy().select(ours).collect(),
    }
    if to_matrix := data.to_matrix:
        truth = frame["y"].to_numpy() - 1
        calls["NumPy"] = lambda: baseline.numpy(to_matrix(frame["p"]), truth)
    if (native := baseline.polars) is not None:
        calls["eager expression"] = lambda: frame.select(native)
        calls["lazy expression"] = lambda: frame.lazy().select(native).collect()

    first_label = int(baseline.returns_labels and data.options.get("labels", [0])[0] == 1)
    results = {
        key: _select_non_null(frame, call()) - first_label * (key in ("eager", "lazy"))
        for key, call in calls.items()
    }
    assert_agreement(results)
    return measure_timings(calls | {"read": create_reader(frame["p"])})


def create_reader(column: pl.Series) -> Callable[[], Any]:
    """Return `P.sum()` for as many bytes as the column's values have."""
    values = column.explode() if column.dtype in (pl.List, pl.Array) else column
    return np.ones(int(values.estimated_size()) // 8).sum


def measure_in_duckdb(data: Input, name: str = "decide", has_portable: bool = False) -> Timings:
    baseline, labels = create_baselines(data)[name], data.options.get("labels")
    ours = format_call(name, "p", *baseline.arguments, **data.options)
    if name == "recalibrate":
        ours = format_call("decide", ours, labels)
    with connect(data.frame) as connection, connection.cursor() as portable:
        calls = {"native": ours}
        if data.to_matrix:
            calls["NumPy UDF"] = _register_udf(connection, data, baseline, data.to_matrix)
        if baseline.sql:
            calls["SQL"] = baseline.sql

        samples = {
            key: connection.sql(f"SELECT {call} FROM t LIMIT 100_000").pl()
            for key, call in calls.items()
        }
        has_names = baseline.returns_labels and labels is not None and isinstance(labels[0], str)
        if has_names:
            samples["native"] = samples["native"].cast(pl.Enum(labels))
            calls |= {key: f"{labels}[1 + {x}]" for key, x in calls.items() if key != "native"}
        results = {key: _select_non_null(data.frame, sample) for key, sample in samples.items()}
        results["native"] -= baseline.returns_labels and not has_names
        assert_agreement(results)

        aggregate = "count" if samples["native"].dtypes[0].is_nested() else "max"
        queries = {
            key: create_query(connection, f"SELECT {aggregate}({call}) FROM t")
            for key, call in calls.items()
        }
        queries["read"] = create_query(connection, f"SELECT max({data.sql_read}) FROM t")
        if has_portable:
            portable.execute(PORTABLE_SQL).fetchall()
            queries["portable"] = create_query(portable, f"SELECT {aggregate}({ours}) FROM t")
        return measure_timings(queries)


def connect(frame: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """Return a connection that holds the frame as the table t."""
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false").fetchall()
    connection.from_arrow(frame.to_arrow()).create("t")
    return connection


def create_query(connection: duckdb.DuckDBPyConnection, query: str) -> Callable[[], Any]:
    return lambda: connection.execute(query).fetchall()


def format_call(name: str, column: str, *arguments: Any, **options: Any) -> str:
    words = ["y" if isinstance(argument, pl.Expr) else repr(argument) for argument in arguments]
    words += [f"{option} := {value!r}" for option, value in options.items()]
    return f"ordmap_{name}({', '.join([column, *words])})"


def _register_udf(
    connection: duckdb.DuckDBPyConnection,
    data: Input,
    baseline: Baseline,
    to_matrix: Callable[[pl.Series], Matrix],
) -> str:
    """Register the NumPy baseline as an Arrow UDF. Plain lists do not pass through Polars."""
    dtype = data.frame.schema["p"]
    is_plain = isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_float()
    is_plain = is_plain and not data.options.keys() & {"kind", "classes"}
    is_plain = is_plain and not data.frame["p"].has_nulls()

    def compute_chunk(column: Any, truth: Any) -> Any:
        column = column.combine_chunks()
        if is_plain:
            p = column.flatten().to_numpy().reshape(len(column), -1)
        else:
            p = to_matrix(pl.Series(column))
        result = baseline.numpy(p, truth.to_numpy() - 1)
        if result.ndim == 1:
            return pa.array(result)
        return pa.FixedSizeListArray.from_arrays(result.ravel(), result.shape[1])

    probe = baseline.numpy(np.full((1, data.label_count), 1 / data.label_count), np.zeros(1, int))
    result_type = "DOUBLE" if probe.dtype == float else "BIGINT"
    result_type += f"[{probe.shape[1]}]" if probe.ndim > 1 else ""
    types = connection.table("t").types[:2]
    connection.create_function(
        "udf", compute_chunk, types, connection.sqltype(result_type), type="arrow"
    )
    return "udf(p, y)"


def _select_non_null(frame: pl.DataFrame, result: pl.DataFrame | Matrix) -> Matrix:
    """Return the numbers of the rows that are not null, to which NumPy gives a label too."""
    if isinstance(result, pl.DataFrame):
        column = result.to_series()
        if column.dtype == pl.List:
            column = column.list.to_array(len(column[0]))
        result = (
            column.struct.unnest() if column.dtype == pl.Struct else column.to_physical()
        ).to_numpy()
    return result[frame["p"].head(len(result)).is_not_null().to_numpy()] + 0.0
