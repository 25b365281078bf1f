"""Times whole queries: grouped aggregates, and decisions straight from Parquet."""

import tempfile
from pathlib import Path

import polars as pl
from baselines import unroll_polars_quantile, unroll_sql_quantile
from engines import Timings, connect, create_query, format_call
from inputs import Input
from measure import assert_agreement, measure_timings

import ordmap_polars as om


def add_groups(data: Input, group_count: int) -> pl.DataFrame:
    return data.frame.with_columns(g=(pl.row_index().hash() % group_count).cast(pl.Int32))


def measure_polars_pool(data: Input, group_count: int, context: str) -> Timings:
    frame, weight = add_groups(data, group_count), pl.col("w")
    ours = om.Ordmap("p").pool(**data.options, weights="w")
    native = pl.concat_list((value * weight).sum() / weight.sum() for value in data.expressions)
    read = pl.sum_horizontal(data.expressions[0].sum(), weight.sum())

    def run_query(source: pl.DataFrame | pl.LazyFrame, expression: pl.Expr) -> pl.DataFrame:
        if context == "group_by":
            return source.group_by("g").agg(expression).lazy().collect()
        return (
            source.select(expression.over("g") if context == "over" else expression)
            .lazy()
            .collect()
        )

    results = [run_query(frame, expression) for expression in (ours, native)]
    results = [result.sort("g") if context == "group_by" else result for result in results]
    assert_agreement({str(i): result["p"].head(1000).to_list() for i, result in enumerate(results)})
    return measure_timings(
        {
            "eager": lambda: run_query(frame, ours),
            "lazy": lambda: run_query(frame.lazy(), ours),
            "eager expression": lambda: run_query(frame, native),
            "lazy expression": lambda: run_query(frame.lazy(), native),
            "read": lambda: run_query(frame.lazy(), read),
        }
    )


def measure_duckdb_pool(data: Input, group_count: int) -> Timings:
    averages = ", ".join(f"weighted_avg({value}, w)" for value in data.sql_expressions)
    aggregates = {
        "native": f"ordmap_pool(p, {data.options['labels']}, w)",
        "SQL": f"[{averages}]",
        "read": f"[max({data.sql_read}), max(w)]",
    }
    queries = {key: f"SELECT g, {x} AS p FROM t GROUP BY g" for key, x in aggregates.items()}
    with connect(add_groups(data, group_count)) as connection:
        results = {key: connection.sql(queries[key]).pl().sort("g") for key in ("native", "SQL")}
        assert_agreement({key: result["p"].to_list() for key, result in results.items()})
        return measure_timings(
            {
                key: create_query(connection, f"SELECT max(p[1]), count(p) FROM ({x})")
                for key, x in queries.items()
            }
        )


def measure_parquet(data: Input, engine: str) -> Timings:
    with tempfile.TemporaryDirectory() as directory, connect(data.frame.head(0)) as connection:
        path = Path(directory, "scores.parquet")
        data.frame.select("p").write_parquet(path)
        if engine == "Polars":
            expressions = {
                "lazy": om.Ordmap("p").decide(**data.options) - 1,
                "lazy expression": unroll_polars_quantile(data, 0.5),
                "read": pl.sum_horizontal(
                    data.expressions if "+" in data.sql_read else data.expressions[:1]
                ),
            }
            calls = {
                key: pl.scan_parquet(path).select(x.mean()).collect
                for key, x in expressions.items()
            }
        else:
            sql = {
                "native": f"{format_call('decide', 'p', **data.options)} - 1",
                "SQL": unroll_sql_quantile(data, 0.5),
                "read": data.sql_read,
            }
            calls = {
                key: create_query(connection, f"SELECT avg({x}) FROM '{path}'")
                for key, x in sql.items()
            }
        assert_agreement({key: call() for key, call in calls.items() if key != "read"})
        return measure_timings(calls)
