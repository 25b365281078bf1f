import numpy as np
import polars as pl
import pytest
from support import oracles
from support.engines import Column

STARS = [1, 2, 3, 4, 5]


@pytest.mark.parametrize("label_count", [1, 2, 5, 11])
def test_pool_is_the_weighted_mean_by_group(engine, label_count):
    rng, counts = np.random.default_rng(0), oracles.generate_counts(5000, label_count)
    p = counts / counts.sum(1, keepdims=True)
    weights, groups = rng.random(len(p)), rng.integers(0, 4, len(p))
    expected = [np.average(p[groups == g], 0, weights[groups == g]) for g in range(4)]
    pooled = engine(
        "pool", pl.Series(p), list(range(label_count)), weights=Column(weights), by=Column(groups)
    )
    assert np.array(pooled) == pytest.approx(np.array(expected))


def test_counts_add_up(engine):
    (pooled,) = engine("pool", [[0, 0, 0, 0, 1], [900, 50, 30, 10, 10]], STARS, kind="counts")
    assert pooled == pytest.approx(np.array([900, 50, 30, 10, 11]) / 1001)
    assert engine.evaluate_row("decide", pooled, STARS) == 1


def test_weighted_enum_answers_pool_to_shares(engine):
    column = pl.Series(["no", "yes", None, "yes"], dtype=pl.Enum(["no", "maybe", "yes"]))
    assert engine("pool", column, weights=Column([2, 1, 9, 1])) == [[0.5, 0, 0.5]]


@pytest.mark.parametrize(
    ("column", "labels", "kind", "expected"),
    [
        ([2, 1, 2, 2], [1, 2], "answers", [0.25, 0.75]),
        (
            [{"yes": 1.0, "no": 0.0}, {"yes": 0.5, "no": 0.5}],
            ["no", "yes"],
            "probabilities",
            [0.25, 0.75],
        ),
        ([[0.0, 0], [5, 5]], [1, 2], "logits", [0.5, 0.5]),
    ],
)
def test_pool_reads_other_shapes_and_kinds(engine, column, labels, kind, expected):
    assert engine("pool", column, labels, kind=kind) == [expected]


def test_rows_without_a_value_or_a_weight_are_left_out(engine):
    rows = [[1.0, 0], None, [0, 1], [9, 9], [0, 1], None, [0.5, 0.5]]
    weights, groups = Column([1, 1, None, 1, 0, 1, None]), Column([0, 0, 0, 0, 1, 2, 3])
    pooled = engine("pool", rows, [1, 2], weights=weights, by=groups, strict=False)
    assert pooled == [[1, 0], None, None, None]


def test_an_empty_column_pools_to_null(engine):
    assert engine("pool", pl.Series(dtype=pl.List(float)), [1, 2]) == [None]


def test_an_invalid_row_is_an_error(engine):
    with engine.raises("sums to 18"):
        engine("pool", [[1.0, 0], None, [9, 9]], [1, 2])


@pytest.mark.parametrize("weight", [-1.0, float("nan"), float("inf")])
def test_an_invalid_weight_is_always_an_error(engine, weight):
    with engine.raises("negative or not finite"):
        engine("pool", [[0.5, 0.5]], [1, 2], weights=Column([weight]), strict=False)


def test_weights_whose_total_overflows_are_an_error(engine):
    with engine.raises("overflows"):
        engine("pool", [[1.0, 0], [0, 1]], [1, 2], weights=Column([1e308, 1e308]), strict=False)


def test_pool_needs_labels(engine):
    with engine.raises("needs `labels`"):
        engine("pool", [[0.5, 0.5]])


def test_weights_must_be_numbers(engine):
    with engine.raises("`weights` must be a column of numbers"):
        engine("pool", [[0.5, 0.5]], [1, 2], weights=Column(["heavy"]))
