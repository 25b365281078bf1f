"""Checks an installed package against NumPy, with only its own dependencies.

It covers what varies by platform: generated code, callbacks, C library calls and DuckDB's library.
With `--without-duckdb`, it checks that nothing else needs DuckDB.
"""

import pickle
import sys
import warnings

import numpy as np
import polars as pl
from numpy.testing import assert_allclose, assert_array_equal

import ordmap_polars as om
from ordmap_polars._compiler.machine import describe_processor

LABELS = ["none", "mild", "moderate", "severe"]
#: Enough for each engine to compile its specialised kernels.
ROW_COUNT = 240_000
GROUP_COUNT = 4

generator = np.random.default_rng(7)
# Sixteenths are exact, and give many ties at 0.5.
counts = 1 + generator.multinomial(12, [0.25] * 4, ROW_COUNT)
probabilities = counts / 16
medians = (counts.cumsum(axis=1) <= 8).sum(axis=1)
truths = generator.integers(len(LABELS), size=ROW_COUNT)
decisions = np.take(LABELS, medians)
frame = pl.DataFrame({"p": probabilities, "truth": np.take(LABELS, truths)}).with_columns(
    g=pl.int_range(ROW_COUNT) // (ROW_COUNT // GROUP_COUNT)
)
text = frame.head(1000).select(
    p=pl.Series([str([f"{x:.25e}" for x in row]).replace("'", "") for row in probabilities[:1000]])
)
p = om.Ordmap("p")


def average_groups(values):
    return values.reshape(GROUP_COUNT, -1, *values.shape[1:]).mean(axis=1)


AGGREGATES = {
    "pool": (p.pool(LABELS), "ordmap_pool(p, $labels)", average_groups(probabilities)),
    "mae": (
        p.metrics("truth", LABELS).struct["mae"],
        "ordmap_metrics(p, truth, $labels).mae",
        average_groups(abs(medians - truths)),
    ),
    "log_loss": (
        p.metrics("truth", LABELS).struct["log_loss"],
        "ordmap_metrics(p, truth, $labels).log_loss",
        average_groups(-np.log(probabilities[np.arange(ROW_COUNT), truths])),
    ),
    "top": (
        p.summarize(LABELS, top=1).struct["top"].struct["estimate"],
        "ordmap_summarize(p, $labels, top := 1).top.estimate",
        average_groups(probabilities[:, -1]),
    ),
}


def fetch_column(query):
    import duckdb

    with duckdb.connect() as connection:
        return [row[0] for row in connection.execute(query, {"labels": LABELS}).fetchall()]


def check_polars_rows():
    assert_array_equal(frame.select(p.decide(LABELS))["p"], decisions)
    assert_array_equal(text.select(p.decide(LABELS))["p"], decisions[: len(text)])


def check_polars_aggregates():
    for expression, _, expected in AGGREGATES.values():
        expression = expression.alias("result")
        for actual in (
            frame.group_by("g").agg(expression).sort("g"),
            frame.lazy().group_by("g").agg(expression).sort("g").collect(engine="streaming"),
            frame.group_by_dynamic("g", every="1i").agg(expression),
            frame.select(expression.over("g")).gather_every(ROW_COUNT // GROUP_COUNT),
            pl.concat(group.select(expression) for group in frame.partition_by("g")),
        ):
            assert_allclose(actual["result"].to_list(), expected, rtol=1e-10)


def check_pickling():
    expression = pickle.loads(pickle.dumps(p.decide(LABELS)))
    assert_array_equal(frame.select(expression)["p"], decisions)


def check_table():
    table = om.shares(frame, "p", labels=LABELS, by="g")
    assert_allclose(table["share"], average_groups(probabilities).ravel(), rtol=1e-10)


def check_duckdb_rows():
    assert_array_equal(fetch_column("SELECT ordmap_decide(p, $labels) FROM frame"), decisions)
    actual = fetch_column("SELECT ordmap_decide(p, $labels) FROM text")
    assert_array_equal(actual, decisions[: len(text)])


def check_duckdb_aggregates():
    for _, call, expected in AGGREGATES.values():
        actual = fetch_column(f"SELECT {call} FROM frame GROUP BY g ORDER BY g")
        assert_allclose(actual, expected, rtol=1e-10)


def check_duckdb_error():
    import duckdb

    with np.testing.assert_raises_regex(duckdb.InvalidInputException, "sum"):
        fetch_column("SELECT ordmap_decide([0.5, 0.5, 0.5, 0.5], $labels)")


def main():
    warnings.simplefilter("error", RuntimeWarning)
    print(sys.platform, *describe_processor()[:2], pl.get_index_type(), om.__file__)
    checks = [check_polars_rows, check_polars_aggregates, check_pickling, check_table]
    if "--without-duckdb" not in sys.argv:
        checks += [check_duckdb_rows, check_duckdb_aggregates, check_duckdb_error]
    for check in checks:
        print(check.__name__, end=" ", flush=True)
        check()
        print("passed", flush=True)


if __name__ == "__main__":
    main()
