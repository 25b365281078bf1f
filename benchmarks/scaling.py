"""Times inputs whose cost could grow faster than the job, each against an ordinary one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl
from engines import connect, create_query
from inputs import generate_lists
from measure import measure_timings
from summary import Row

import ordmap_polars as om

ROW_COUNT = 1_000_000


def compare_calls(
    case: str, call: Callable[[], Any], against: str, other: Callable[[], Any]
) -> Row:
    timings = measure_timings({"case": call, "other": other})
    ratio = timings["case"] / timings["other"]
    return {"case": case, "ms": timings["case"], "against": against, "time ratio": ratio}


def measure_option_columns() -> Iterator[Row]:
    data = generate_lists(ROW_COUNT, 5)
    frame, labels = data.frame.with_columns(w=0.5 + pl.col("w") / 2), data.options["labels"]
    with connect(frame) as connection:
        for name in ("quantile", "interval", "conformal_interval"):
            method = getattr(om.Ordmap("p"), name)
            query = f"SELECT count(ordmap_{name}(p, {{}}, {labels})) FROM t"
            engines = {
                "Polars": [partial(frame.select, method(v, labels)) for v in ("w", 0.8)],
                "DuckDB": [create_query(connection, query.format(v)) for v in ("w", 0.8)],
            }
            for engine, (column, constant) in engines.items():
                case = f"{engine} `{name}`, 1M distinct values"
                yield compare_calls(case, column, "a constant", constant)


def measure_duckdb_intervals() -> Iterator[Row]:
    for label_count in (5, 11):
        data = generate_lists(4 * ROW_COUNT, label_count)
        labels = data.options["labels"]
        with connect(data.frame) as connection:
            decide = create_query(connection, f"SELECT count(ordmap_decide(p, {labels})) FROM t")
            for name in ("interval", "conformal_interval"):
                call = create_query(
                    connection, f"SELECT count(ordmap_{name}(p, 0.8, {labels})) FROM t"
                )
                yield compare_calls(
                    f"DuckDB `{name}`, {label_count} labels", call, "`decide`", decide
                )


def measure_distinct_scales() -> Iterator[Row]:
    with connect(generate_lists(200_000, 3).frame.with_row_index("i")) as connection:

        def create_call(count: int) -> Callable[[], Any]:
            scale = f"list_transform(range(3), lambda k: k + i % {count})"
            return create_query(connection, f"SELECT max(ordmap_decide(p, {scale})) FROM t")

        for count, other in [(300, 250), (10_000, 1_000)]:
            case = f"a `labels` column of {count:,} scales"
            yield compare_calls(case, create_call(count), f"{other:,}", create_call(other))


MEASUREMENTS = (measure_option_columns, measure_duckdb_intervals, measure_distinct_scales)
