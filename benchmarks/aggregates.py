"""Times `metrics` and `summarize` against the same statistics written by hand."""

from itertools import accumulate

import polars as pl
from baselines import unroll_polars_quantile, unroll_sql_quantile
from engines import Timings, connect, create_query
from inputs import Input
from measure import assert_agreement, measure_timings
from queries import add_groups

import ordmap_polars as om

METRIC_NAMES = ["mae", "accuracy", "within_one", "qwk", "rps", "log_loss", "brier"]


def measure_duckdb_metrics(data: Input, group_count: int) -> Timings:
    values = list(enumerate(data.sql_expressions, 1))
    totals = enumerate(accumulate(data.sql_expressions[:-1], "{} + {}".format), 1)
    rps = " + ".join(f"({x} - (y <= {k})::INT) * ({x} - (y <= {k})::INT)" for k, x in totals)
    squares = " + ".join(f"{x} * {x}" for _, x in values)
    queries = {
        "native": f"""SELECT g, {", ".join(f"m.{name}" for name in METRIC_NAMES)} FROM (
            SELECT g, ordmap_metrics(p, y, {data.options["labels"]}) AS m FROM t GROUP BY g)""",
        "SQL": f"""SELECT g, avg(abs(d - y)), avg((d = y)::INT), avg((abs(d - y) <= 1)::INT),
            1 - avg((d - y) * (d - y)) / (avg(d * d) + avg(y * y) - 2 * avg(d) * avg(y)),
            avg({rps}), -avg(ln(greatest(p[y], 1e-15))), avg({squares} - 2 * p[y] + 1)
            FROM (SELECT *, 1 + {unroll_sql_quantile(data, 0.5)} AS d FROM t) GROUP BY g""",
        "read": f"SELECT g, max({data.sql_read}), max(y) FROM t GROUP BY g",
    }
    return _measure_queries(add_groups(data, group_count), queries)


def measure_duckdb_summarize(data: Input, group_count: int) -> Timings:
    """The answers are the column y. A median of many rows is cheapest from cumulative shares."""
    count = data.label_count
    scores = {"top": f"(y > {count - 2})::INT", "bottom": "(y <= 2)::INT", "mean": "y"}
    scores["net"] = f"{scores['top']} - {scores['bottom']}"
    ours = ", ".join(f"s.{name}.estimate, s.{name}.se" for name in scores)
    moments = ", ".join(f"avg({x}), stddev({x}) / sqrt(count(y))" for x in scores.values())
    cumulative = " + ".join(f"(avg((y <= {k})::INT) <= 0.5)::INT" for k in range(1, count))
    queries = {
        "native": f"""SELECT g, {ours}, s.median FROM (
            SELECT g, ordmap_summarize(y, {data.options["labels"]}, kind := 'answers') AS s
            FROM t GROUP BY g)""",
        "SQL": f"SELECT g, {moments}, 1 + {cumulative} FROM t GROUP BY g",
        "SQL with a quantile": f"SELECT g, {moments}, quantile_disc(y, 0.5) FROM t GROUP BY g",
        "read": "SELECT g, max(y) FROM t GROUP BY g",
    }
    return _measure_queries(add_groups(data, group_count).drop("p"), queries)


def measure_polars_metrics(data: Input, group_count: int) -> Timings:
    frame, truth = add_groups(data, group_count), pl.col("y")
    ours = om.Ordmap("p").metrics("y", **data.options)
    decided, error = pl.col("d"), (pl.col("d") - truth).abs()
    totals = enumerate(accumulate(data.expressions[:-1]), 1)
    likelihood = pl.col("p").list.get(truth - 1)
    rows = {
        "d": 1 + unroll_polars_quantile(data, 0.5).cast(pl.Int64),
        "rps": pl.sum_horizontal((total - (truth <= k)) ** 2 for k, total in totals),
        "log_loss": -likelihood.clip(1e-15).log(),
        "brier": pl.sum_horizontal(value**2 for value in data.expressions) - 2 * likelihood + 1,
    }
    chance = (decided**2).mean() + (truth**2).mean() - 2 * decided.mean() * truth.mean()
    means = {
        "mae": error.mean(),
        "accuracy": (error == 0).mean(),
        "within_one": (error <= 1).mean(),
        "qwk": 1 - (error**2).mean() / chance,
        **{name: pl.mean(name) for name in METRIC_NAMES[4:]},
    }
    read = (data.expressions[0].sum(), truth.sum())
    calls = {
        "eager": lambda: frame.group_by("g").agg(ours).unnest("p"),
        "lazy": lambda: frame.lazy().group_by("g").agg(ours).unnest("p").collect(),
        "eager expression": lambda: frame.with_columns(**rows).group_by("g").agg(**means),
        "lazy expression": frame.lazy().with_columns(**rows).group_by("g").agg(**means).collect,
    }
    assert_agreement({key: call().sort("g").select(METRIC_NAMES) for key, call in calls.items()})
    return measure_timings(calls | {"read": frame.lazy().group_by("g").agg(read).collect})


def _measure_queries(frame: pl.DataFrame, queries: dict[str, str]) -> Timings:
    with connect(frame) as connection:
        calls = {key: create_query(connection, f"{x} ORDER BY g") for key, x in queries.items()}
        assert_agreement({key: call() for key, call in calls.items() if key != "read"})
        return measure_timings(calls)
