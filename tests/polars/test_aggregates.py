import numpy as np
import polars as pl
import pytest

import ordmap_polars as om
from ordmap_polars._polars.executor import Executor

LEVELS = ["low", "medium", "high"]
FRAME = pl.LazyFrame(
    {"g": [1, 1, 2], "p": [[0.6, 0.3, 0.1], [0.1, 0.1, 0.8], [0.4, 0.25, 0.35]], "y": [1, 1, 3]}
)
CONTEXTS = {
    "group_by": lambda frame, pool: frame.group_by("g", maintain_order=True).agg(pool),
    "over": lambda frame, pool: frame.select(pool.over("g")).head(2),
}


@pytest.fixture
def row_counts(monkeypatch):
    """The length of each batch that an aggregate's first kernel reads."""
    counts = []

    def wrap_method(method):
        def count_rows(executor, inputs, *arguments):
            counts.append(len(inputs["p"]))
            return method(executor, inputs, *arguments)

        return count_rows

    for name in ("evaluate", "accumulate"):
        monkeypatch.setattr(Executor, name, wrap_method(getattr(Executor, name)))
    return counts


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("label_count", [3, 30, 200])
def test_pool_reads_each_row_once(collect, row_counts, context, label_count):
    counts = np.random.default_rng(0).integers(0, 4, (6000, label_count))
    frame = pl.LazyFrame({"p": pl.Series(counts).arr.to_list(), "g": [None, 1] * 3000})
    pool = om.Ordmap("p").pool(range(label_count), kind="counts")
    actual = collect(CONTEXTS[context](frame, pool))["p"]
    groups = [counts[::2], counts[1::2]]
    assert np.array(actual) == pytest.approx(np.array([g.sum(0) / g.sum() for g in groups]))
    assert sum(row_counts) == len(counts)


def test_an_eager_select_reads_each_row_once(row_counts):
    assert FRAME.collect().select(om.Ordmap("p").median(LEVELS)).item() == "medium"
    assert row_counts == [3]


def test_a_window_keeps_a_chain_s_scale(collect):
    medians = om.Ordmap("p").pool(LEVELS, weights="y").ordmap.decide().over("g")
    assert collect(FRAME.select(medians))["p"] == ["medium"] * 3


def test_a_wide_pool_takes_weights_and_empty_groups(collect):
    frame = pl.LazyFrame({"p": [0, 299, None, 5], "w": [1, 3, 1, None], "g": [1, 1, 2, 2]})
    mean = om.Ordmap("p").pool(range(300), weights="w", kind="answers").ordmap.at_least(299)
    assert collect(frame.group_by("g").agg(mean).sort("g"))["p"] == [0.75, None]


def test_pool_takes_list_elements(collect):
    median = pl.element().ordmap.pool(LEVELS).ordmap.decide(LEVELS)
    lists = FRAME.group_by("g").agg("p").sort("g")
    assert collect(lists.select(pl.col("p").list.agg(median)))["p"] == ["medium", "medium"]


def test_median_aggregates_a_pivot():
    median, frame = pl.element().ordmap.median(LEVELS), FRAME.with_columns(all=0).collect()
    wide = frame.pivot("y", index="all", values="p", aggregate_function=median)
    assert wide.row(0) == (0, "medium", "medium")


def test_a_selector_pools_each_column(collect):
    frame = FRAME.with_columns(q=pl.col("p").list.reverse()).filter(pl.col("g") == 2)
    modes = pl.col("p", "q").ordmap.pool(LEVELS).ordmap.mode()
    assert collect(frame.select(modes)) == {"p": ["low"], "q": ["high"]}


def test_a_struct_result_in_each_context(collect):
    mae = om.Ordmap("p").metrics("y", [1, 2, 3]).struct.field("mae")
    dynamic = FRAME.with_columns(day=pl.Series([0, 1, 2])).sort("day")
    assert collect(FRAME.select(mae))["mae"] == [1]
    assert collect(FRAME.select(mae.over("g")))["mae"] == [1, 1, 1]
    assert collect(dynamic.group_by_dynamic("day", every="1i", period="2i").agg(mae))["mae"] == [
        1,
        1.5,
        1,
    ]
    assert collect(dynamic.rolling("day", period="2i").agg(mae))["mae"] == [0, 1, 1.5]


def test_a_constant_truth_or_weight_is_broadcast_in_each_group(collect):
    call = om.Ordmap("p").metrics(pl.lit(3), [1, 2, 3], weights=pl.lit(2)).struct.field("n")
    assert collect(FRAME.group_by("g").agg(call).sort("g"))["n"] == [2, 1]


@pytest.mark.parametrize("label_count", [3, 60])
def test_metrics_of_filtered_rows_in_each_group(collect, label_count):
    frame = pl.LazyFrame({"g": [1, 1, 1, 2], "p": [0, 1, 2, 0], "y": [2, 2, 2, 9]})
    is_kept = (pl.col("p") < 2) & (pl.col("y") < 9)
    rows, truth = pl.col("p").filter(is_kept), pl.col("y").filter(is_kept)
    metrics = om.Ordmap(rows).metrics(truth, range(label_count), kind="answers")
    assert collect(frame.group_by("g").agg(metrics).unnest().sort("g"))["mae"] == [1.5, None]


def test_a_window_over_a_field_reads_each_row_once(collect, row_counts):
    frame = pl.LazyFrame({"answer": [1, 2, 2] * 100, "g": 0})
    median = om.Ordmap("answer").summarize([1, 2]).struct.field("median")
    assert collect(frame.select(median.over("g")))["median"] == [2] * 300
    assert row_counts == [300]
