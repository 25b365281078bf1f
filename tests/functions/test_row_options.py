"""`q`, `coverage` and `threshold` as columns, and thresholds for each label."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from support import oracles
from support.engines import Column

LABELS = [0, 1, 2, 3, 4]
ROW = [0.35, 0.05, 0.05, 0.30, 0.25]
COUNTS = oracles.generate_counts(300, 5).tolist()
#: The rows are repeated to pass the threshold of specialisation.
REPEAT_COUNTS = [1, 400]


def draw_twentieths(low, high, *shape):
    return np.random.default_rng(0).integers(low, high + 1, (len(COUNTS), *shape))


def evaluate_repeated(engine, function, twentieths, repeat_count):
    indices = np.arange(len(COUNTS) * repeat_count) % len(COUNTS)
    rows, option = pl.Series(COUNTS)[indices], pl.Series((twentieths / 20).tolist())[indices]
    return engine(function, rows, Column(option), LABELS, kind="counts")[-len(COUNTS) :]


@pytest.mark.parametrize("repeat_count", REPEAT_COUNTS)
def test_q_as_a_column(core_engine, repeat_count):
    def compute_quantile(counts, q):
        return oracles.minimize_loss(
            counts, lambda y, k: max(q * (y - k), (q - 1) * (y - k)), "upper"
        )

    twentieths = draw_twentieths(1, 19)
    expected = [
        compute_quantile(x, Fraction(int(n), 20)) for x, n in zip(COUNTS, twentieths, strict=True)
    ]
    assert evaluate_repeated(core_engine, "quantile", twentieths, repeat_count) == expected


@pytest.mark.parametrize("repeat_count", REPEAT_COUNTS)
def test_coverage_as_a_column(core_engine, repeat_count):
    twentieths = draw_twentieths(1, 20)
    expected = [
        oracles.compute_interval(counts, Fraction(int(n), 20))
        for counts, n in zip(COUNTS, twentieths, strict=True)
    ]
    assert evaluate_repeated(core_engine, "interval", twentieths, repeat_count) == expected


@pytest.mark.parametrize("repeat_count", REPEAT_COUNTS)
@pytest.mark.parametrize("shape", [(), (5,)], ids=["numbers", "lists"])
def test_threshold_as_a_column(core_engine, shape, repeat_count):
    twentieths, expected = draw_twentieths(0, 30, *shape), []
    for counts, limits in zip(COUNTS, twentieths, strict=True):
        limits = np.broadcast_to(limits, 5).tolist()
        within = [k for k in LABELS if 20 * oracles.compute_rps(counts, k) <= limits[k]]
        within.append(oracles.compute_median(counts))
        expected.append({"lower": min(within), "upper": max(within)})
    actual = evaluate_repeated(core_engine, "conformal_interval", twentieths, repeat_count)
    assert actual == expected


@pytest.mark.parametrize("form", ["constant", "list", "array"])
def test_each_label_has_its_own_threshold(core_engine, form):
    thresholds = [0.0, np.inf, 0.0, 0.0, 0.0]
    dtype = {"list": pl.List(float), "array": pl.Array(float, 5)}.get(form)
    argument = Column([thresholds], dtype) if dtype else thresholds
    interval = core_engine.evaluate_row("conformal_interval", ROW, argument, LABELS)
    assert interval == {"lower": 1, "upper": 3}


@pytest.mark.parametrize("function", ["quantile", "interval", "conformal_interval"])
@pytest.mark.parametrize("dtype", [pl.Float32, pl.Int8, pl.Decimal(3, 2)])
def test_a_null_option_gives_null(core_engine, function, dtype):
    expected = core_engine.evaluate_row(function, ROW, 1, LABELS)
    option = Column(pl.Series([None, 1]).cast(dtype))
    assert core_engine(function, [ROW] * 2, option, LABELS) == [None, expected]
    assert core_engine(function, [ROW], None, LABELS) == [None]


def test_a_null_list_of_thresholds_gives_null(core_engine):
    actual = core_engine("conformal_interval", [ROW] * 2, Column([None, [9.0] * 5]), LABELS)
    assert actual == [None, {"lower": 0, "upper": 4}]


@pytest.mark.parametrize("row", [ROW, {"low": 0.5, "high": 0.5}, [{"label": "a", "score": 1.0}]])
def test_a_null_calibrator_gives_null(core_engine, row):
    assert core_engine("recalibrate", [row] * 70, None) == [None] * 70


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("function", "values", "message"),
    [
        ("quantile", [0.5, 1.5], "`q` must be a number from 0 to 1; got 1.5"),
        ("quantile", [0.5, np.nan], "`q` must be a number from 0 to 1; got nan"),
        ("quantile", [None, -1.0], "`q` must be a number from 0 to 1; got -1"),
        ("quantile", ["0.5", "0.5"], "`q` must be a column of numbers"),
        ("quantile", [[0.5] * 5] * 2, "`q` must be a column of numbers"),
        ("interval", [0.5, 0.0], "`coverage` must be above 0"),
        ("conformal_interval", [0.5, -0.5], "`threshold` must be a number from 0"),
        ("conformal_interval", [[1.0] * 5, [1.0] * 4], "is for 4 labels, but the scale has 5"),
        ("conformal_interval", [[1.0] * 5, [1.0] * 4 + [None]], "`threshold` must be a number"),
        ("conformal_interval", [[1.0] * 5, [-1.0] * 5], "`threshold` must be a number"),
    ],
)
def test_a_wrong_value_in_the_column_is_an_error(core_engine, function, values, message, strict):
    with core_engine.raises(message):
        core_engine(function, [ROW] * 2, Column(values), LABELS, strict=strict)


def test_thresholds_must_match_the_scale(core_engine):
    with core_engine.raises("is for 2 labels, but the scale has 5"):
        core_engine("conformal_interval", [ROW], [0.5, 0.5], LABELS)
    with core_engine.raises("needs `labels`"):
        core_engine("conformal_interval", [ROW], Column([[0.5] * 5]))
