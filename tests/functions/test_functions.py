from fractions import Fraction
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles
from support.engines import Column

ROW = [0.35, 0.05, 0.05, 0.30, 0.25]
STARS = [1, 2, 3, 4, 5]
LEVELS = ["low", "mid", "high"]
RAGGED_ROWS = [[0.5, 0.5], [0.25] * 4, [1.0], [1 / 16] * 16]
NAN = float("nan")
TIES = st.sampled_from(["upper", "lower"])

EXAMPLES = [
    ("decide", (), 4),
    ("mode", (), 1),
    ("quantile", (0.25,), 1),
    ("decide_by_loss", ([[abs(i - j) for j in STARS] for i in STARS],), 4),
    ("risk", (), 1.45),
    ("mean", (STARS,), 3.05),
    ("at_least", (4,), 0.55),
    ("interval", (0.4,), {"lower": 1, "upper": 4}),
    ("conformal_interval", (0.7,), {"lower": 3, "upper": 4}),
    ("abs_error", (Column([2] * 3),), 2),
    ("rps", (Column([4] * 3),), 0.5475),
    ("probs", (), ROW),
]
SHAPES = {
    "list": (lambda row: row, {}),
    "classes": (lambda row: row[::-1], {"classes": STARS[::-1]}),
    "struct": (lambda row: {f"p{k}": row[k - 1] for k in [3, 1, 2, 5, 4]}, {}),
    "pairs": (lambda row: [{"label": k, "p": row[k - 1]} for k in STARS[::-1]], {}),
    "text": (str, {}),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("function", "args", "expected"), EXAMPLES, ids=[e[0] for e in EXAMPLES])
def test_each_function_reads_valid_null_and_invalid_rows(engine, function, args, expected, shape):
    encode_row, options = SHAPES[shape]
    column = [encode_row(ROW), None, encode_row([0.9] * 5)]
    results = engine(function, column, *args, STARS, strict=False, **options)
    assert results == [pytest.approx(expected), None, None]
    with engine.raises("sums to 4.5"):
        engine(function, column, *args, STARS, **options)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [([0.9] * 5, {}, "sums to 4.5"), (None, {"kind": "logit"}, "`kind` must be one of")],
)
@pytest.mark.parametrize(("function", "args"), [example[:2] for example in EXAMPLES])
def test_each_function_raises_without_any_valid_row(engine, function, args, row, options, message):
    with engine.raises(message):
        engine(function, pl.Series([row] * 3, dtype=pl.List(float)), *args, STARS, **options)


def approximate(values):
    return pytest.approx([float(value) for value in values], abs=1e-12)


def to_float32_column(rows):
    return pl.Series(oracles.normalize_rows(rows), dtype=pl.List(pl.Float32))


def build_loss_matrix(loss, label_count):
    return [[float(loss(t, k)) for k in range(label_count)] for t in range(label_count)]


@given(oracles.count_tables(), st.sampled_from([1, 2, 3, 4, 6, 9]), TIES)
def test_quantile_minimizes_the_pinball_loss(engine, rows, twelfths, ties):
    q = Fraction(twelfths, 12)

    def compute_pinball_loss(truth, predicted):
        return (truth - predicted) * (q - (truth < predicted))

    expected = [oracles.minimize_loss(row, compute_pinball_loss, ties) for row in rows]
    assert engine("quantile", to_float32_column(rows), float(q), ties=ties) == expected
    loss = build_loss_matrix(compute_pinball_loss, len(rows[0]))
    assert engine("decide_by_loss", to_float32_column(rows), loss, ties=ties) == expected


@pytest.mark.parametrize("ties", ["upper", "lower"])
def test_the_extreme_quantiles_have_positive_probability(engine, ties):
    rows = [[0, 1e-30, 1, 1e-30, 0], [1, 0, 0, 0, 0], [0] * 12 + [0.5, 0.5, 0], None]
    assert engine("quantile", rows, 0, ties=ties) == [1, 0, 12, None]
    assert engine("quantile", rows, 1, ties=ties) == [3, 0, 13, None]
    assert engine("quantile", rows[1:], 1 - 1e-12, ties=ties) == [0, 13, None]
    assert engine("quantile", rows[1:], 1e-12, ties=ties) == [0, 12, None]


@given(oracles.count_tables(), TIES, st.sampled_from([1e-9, 1, 1e9]))
def test_absolute_loss_equals_decide(engine, rows, ties, unit):
    loss = build_loss_matrix(lambda t, k: unit * (abs(t - k) + 1000 * t), len(rows[0]))
    expected = [oracles.compute_median(row, ties) for row in rows]
    assert engine("decide_by_loss", to_float32_column(rows), loss, ties=ties) == expected


@given(oracles.count_tables(), TIES, st.integers(0, 99))
def test_any_loss_is_minimized(engine, rows, ties, seed):
    loss = np.random.default_rng(seed).integers(-3, 4, (len(rows[0]),) * 2).tolist()
    expected = [oracles.minimize_loss(row, lambda t, k: loss[t][k], ties) for row in rows]
    assert engine("decide_by_loss", oracles.normalize_rows(rows), loss, ties=ties) == expected


def test_the_minimum_loss_is_global(engine):
    bands = list(pairwise([0, 2, 10, 15, 35, 60, 80]))
    loss = [[max(abs(a[0] - b[0]), abs(a[1] - b[1])) for b in bands] for a in bands]
    assert (
        engine.evaluate_row("decide_by_loss", [2, 9, 1, 4, 1, 7], loss, [*STARS, 6], kind="counts")
        == 4
    )


@given(oracles.count_tables())
def test_risk_equals_its_definition(engine, rows):
    expected = [oracles.compute_risk(row) for row in rows]
    assert engine("risk", oracles.normalize_rows(rows)) == approximate(expected)


@given(oracles.count_tables(), st.integers(0, 99))
def test_mean_equals_its_definition(engine, rows, seed):
    column = oracles.normalize_rows(rows)
    scores = np.random.default_rng(seed).normal(size=len(rows[0]))
    assert engine("mean", column, scores) == approximate(np.array(column) @ scores)


@given(oracles.count_tables(), st.integers(0, 99))
def test_at_least_equals_its_definition(engine, rows, seed):
    column, labels = oracles.normalize_rows(rows), list(range(len(rows[0])))
    label = seed % len(labels)
    assert engine("at_least", column, label, labels) == approximate(sum(p[label:]) for p in column)


@pytest.mark.parametrize(
    ("function", "options", "compute_expected"),
    [
        ("rps", {}, oracles.compute_rps),
        (
            "abs_error",
            {"ties": "lower"},
            lambda row, y: abs(oracles.compute_median(row, "lower") - y),
        ),
    ],
)
@given(rows=oracles.count_tables(), seed=st.integers(0, 99))
def test_scores_equal_their_definitions(engine, function, options, compute_expected, rows, seed):
    labels = list(range(len(rows[0])))
    truths = np.random.default_rng(seed).integers(0, len(labels), len(rows)).tolist()
    actual = engine(function, oracles.normalize_rows(rows), Column(truths), labels, **options)
    assert actual == approximate(map(compute_expected, rows, truths, strict=True))


@given(oracles.count_tables(), st.sampled_from([1, 4, 6, 9, 12]))
def test_interval_is_the_narrowest_with_small_tails(engine, rows, twelfths):
    expected = [oracles.compute_interval(row, Fraction(twelfths, 12)) for row in rows]
    assert engine("interval", to_float32_column(rows), twelfths / 12) == expected


@given(oracles.count_tables(), TIES)
def test_conformal_intervals_have_no_gaps_and_are_nested(engine, rows, ties):
    previous = [set() for _ in rows]
    for threshold in [0, 0.25, 1, 2.5, float("inf")]:
        intervals = engine("conformal_interval", to_float32_column(rows), threshold, ties=ties)
        covered = [set(range(bounds["lower"], bounds["upper"] + 1)) for bounds in intervals]
        assert covered == [oracles.compute_conformal_labels(row, threshold, ties) for row in rows]
        assert all(map(set.issubset, previous, covered, strict=True))
        previous = covered


@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        ("probs", [], RAGGED_ROWS),
        ("risk", [], [0.5, 1, 0, 4]),
        ("conformal_interval", [99], [{"lower": 0, "upper": upper} for upper in [1, 3, 0, 15]]),
        ("mean", [[0, 10]], [5, None, None, None]),
    ],
)
def test_ragged_rows_keep_their_own_length(engine, function, args, expected):
    assert engine(function, RAGGED_ROWS, *args, strict=function != "mean") == expected


@pytest.mark.parametrize("function", ["abs_error", "rps"])
@pytest.mark.parametrize(
    ("row", "truths", "options"),
    [
        ([0.0, 0, 1], Column([" LOW", None, "high"]), {"labels": LEVELS}),
        ([0.0, 0, 1], Column(["low", None, "high"], pl.Enum(LEVELS)), {}),
        ([0.0, 0, 1], Column([1.0, None, 3.0]), {"labels": [1, 2, 3]}),
        ([0.0, 0, 1], Column([1.0, NAN, 3.0]), {"labels": [1, 2, 3]}),
        ([0.0, 0, 1], Column(["low", " ", "high"]), {"labels": LEVELS}),
        ([0.0, 0, 1], Column(["low", "?", "high"]), {"labels": LEVELS, "strict": False}),
        ({"low": 0.0, "mid": 0.0, "high": 1.0}, Column(["low", None, "high"]), {}),
    ],
)
def test_truths_find_their_labels(engine, function, row, truths, options):
    assert engine(function, [row] * 3, truths, **options) == [2, None, 0]


@pytest.mark.parametrize("function", ["abs_error", "rps"])
@pytest.mark.parametrize(
    ("truth", "args", "message"),
    [
        (0, [[1, 2, 3]], "truth .?0.? is outside the scale"),
        (0, [], "pass `labels`"),
        ([1], [LEVELS], "`truth` must be a column of labels"),
    ],
)
def test_invalid_truths_are_errors(engine, function, truth, args, message):
    with engine.raises(message):
        engine.evaluate_row(function, [0.0, 0, 1], Column([truth]), *args)


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        ("quantile", [1.5], "`q` must be a number from 0 to 1"),
        ("quantile", [-0.1], "`q` must be"),
        ("quantile", [NAN], "`q` must be"),
        ("quantile", [[0.5]], "`q` must be"),
        ("quantile", [True], "`q` must be"),
        ("interval", [True], "`coverage` must be"),
        ("mean", [["1", "2"]], "finite"),
        ("mean", [{0: 10, 1: 20}], "`scores` must be a list"),
        ("decide_by_loss", [{0: [0, 1], 1: [1, 0]}], "`loss` must be a list"),
        ("interval", [0], "`coverage` must be above 0"),
        ("interval", [90], "`coverage` must be"),
        ("conformal_interval", [-1], "`threshold` must be"),
        ("conformal_interval", [NAN], "`threshold` must be"),
        ("decide_by_loss", [[[0, 1], [1]]], "K x K"),
        ("decide_by_loss", [[[0, 1, 2], [1, 0, 1]]], "K x K"),
        ("decide_by_loss", [[[0, NAN], [1, 0]]], "finite"),
        ("decide_by_loss", [[[0, None], [1, 0]]], "finite"),
        ("decide_by_loss", [[[0]], [1, 2]], "is for 1 labels, but the scale has 2"),
        ("mean", [[1, float("inf")]], "finite"),
        ("mean", [[1, 2, 3], [1, 2]], "is for 3 labels, but the scale has 2"),
        ("at_least", [1], "pass `labels`"),
        ("at_least", [0, [1, 2]], "not one of the labels"),
    ],
)
def test_invalid_arguments_are_errors(engine, function, args, message):
    with engine.raises(message):
        engine.evaluate_row(function, [0.5, 0.5], *args, strict=False)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 5, 10], 7.5),
        (["low", "medium", "high"], 2.5),
        ({0: "Bad", 1: "Fair", 2: "Good"}, 1.5),
        ({10: "Bad", 20: "Fair", 40: "Good"}, 2.5),
    ],
)
def test_the_mean_has_default_scores(core_engine, labels, expected):
    assert core_engine.evaluate_row("mean", [0, 0.5, 0.5], labels=labels) == expected


def test_the_mean_of_a_list_needs_labels_or_scores(core_engine):
    with core_engine.raises("pass `labels`, lowest first, or `scores`"):
        core_engine("mean", [[0.5, 0.5]])
