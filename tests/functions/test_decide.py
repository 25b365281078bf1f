import numpy as np
import polars as pl
import pytest
from hypothesis import given
from support import oracles

ROW = [0.35, 0.05, 0.05, 0.30, 0.25]
SCALE = ["very dissatisfied", "dissatisfied", "neutral", "satisfied", "very satisfied"]
LONGEST_ROW = [1e-4] * 10_000
NAN, INF = float("nan"), float("inf")


def test_the_median_differs_from_the_most_probable_label(engine):
    assert engine.evaluate_row("decide", ROW, SCALE) == "satisfied"
    assert engine.evaluate_row("mode", ROW, SCALE) == "very dissatisfied"


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
@pytest.mark.parametrize(
    ("row", "upper", "lower"),
    [
        (ROW, 4, 4),
        ([0.5, 0.5], 2, 1),
        ([0.5, 0, 0, 0.5], 4, 1),
        ([0.03, 0.29, 0.18, 0.5], 4, 3),
        ([0.17, 0.28, 0.05, 0.5], 4, 3),
        ([0.499, 0.3, 0.19], 1, 1),
        ([0.51, 0.50], 1, 1),
        ([1], 1, 1),
        ([0.5 + 2e-7, 0.5 - 2e-7], 1, 1),
        ([0.5 - 2e-7, 0.5 + 2e-7], 2, 2),
        ([0.5, -9e-7, 0, 0.5], 4, 1),
    ],
)
def test_ties_selects_the_upper_or_lower_label(engine, row, upper, lower, dtype):
    column, labels = pl.Series([row], dtype=pl.List(dtype)), list(range(1, len(row) + 1))
    assert engine("decide", column, labels) == [upper]
    assert engine("decide", column, labels, ties="lower") == [lower]


@pytest.mark.parametrize("ties", ["upper", "lower"])
@given(rows=oracles.count_tables())
def test_decide_minimizes_the_expected_distance(engine, ties, rows):
    column = pl.Series(oracles.normalize_rows(rows), dtype=pl.List(pl.Float32))
    assert engine("decide", column, ties=ties) == [
        oracles.compute_median(row, ties) for row in rows
    ]


@given(rows=oracles.count_tables())
def test_mode_is_the_first_of_the_most_probable(engine, rows):
    assert engine("mode", oracles.normalize_rows(rows)) == [row.index(max(row)) for row in rows]


def test_mode_ties_within_rounding_of_the_maximum(engine):
    third = 1 / 3
    rows = [[third - 1e-8, third, third + 1e-8], [third - 4e-8, third, third + 4e-8]]
    assert engine("mode", rows) == [0, 1]


@pytest.mark.parametrize("label_count", [*range(1, 14), 50, 101, 1000])
def test_decide_matches_numpy_for_any_label_count(engine, label_count):
    counts = oracles.generate_counts(300, label_count)
    rows = counts / counts.sum(1, keepdims=True)
    assert engine("decide", pl.Series(rows)) == oracles.compute_medians_with_numpy(counts).tolist()


def test_rows_may_differ_in_length_without_labels(engine):
    label_counts = np.random.default_rng(0).choice([1, 2, 3, 5, 7, 11, 12, 40, 900], 500)
    rows = [
        oracles.generate_counts(1, label_count, seed)
        for seed, label_count in enumerate(label_counts)
    ]
    column = [(row[0] / row.sum()).tolist() for row in rows]
    assert engine("decide", column) == [oracles.compute_medians_with_numpy(row)[0] for row in rows]


@pytest.mark.parametrize(
    ("function", "args", "label"), [("decide", [], 1), ("mode", [["a", "b"]], "b")]
)
def test_rows_without_values_give_null(engine, function, args, label):
    rows = [None, [], [None, None], [0.2, 0.8]]
    assert engine(function, rows, *args) == [None, None, None, label]


def test_a_column_of_the_null_type_gives_null(engine):
    assert engine("decide", [None, None]) == [None, None]


def test_an_empty_column_gives_no_rows(engine):
    assert engine("decide", pl.Series(dtype=pl.List(pl.Float64))) == []


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0.9, 0.8, 0.3], r"\[0.9, 0.8, 0.3\] sums to 2, not 1.*exceedance"),
        ([20.0, 29, 1, 51], "sums to 101.*counts"),
        ([5.0, 5, 5, 4, 5], "sums to 24.*counts.*answers"),
        ([0.5, 0.489], "sums to 0.989"),
        ([0.992], "sums to 0.992"),
        ([0.0, 0.0], "sums to 0,"),
        ([0.047] * 20, "sums to 0.94"),
        ([NAN, 0.5, 0.5], "NaN"),
        ([INF, 0.5, 0.5], "infinity"),
        ([-INF, 0.5, 0.5], "infinity"),
        ([0.5, None, 0.5], "null among"),
        ([0.5, 0.5, None], "null among"),
        ([0.1] * 10 + [None] * 5, "null among"),
        ([-0.1, 0.6, 0.5], "negative.*logits"),
        ([0.2] * 6 + [-0.2], "negative"),
        ([0.1] * 12 + [-0.2], "negative"),
        ([0.5, 0.5, -2e-6], "negative"),
    ],
)
def test_invalid_row_is_an_error_or_null(engine, row, message):
    rows = [[0.2, 0.8], row, [0.7, 0.3]]
    with engine.raises(message + ".*strict"):
        engine("decide", rows)
    assert engine("decide", rows, strict=False) == [1, None, 0]


@pytest.mark.parametrize("row", [[0.5, 0.5], [0.25] * 4, [0.5, 0.25, 0.25, 0.0]])
def test_lengths_must_agree_with_the_labels(engine, row):
    with engine.raises(f"has {len(row)} values, not 3"):
        engine.evaluate_row("decide", row, [1, 2, 3])
    assert engine.evaluate_row("decide", row, [1, 2, 3], strict=False) is None


def test_an_array_of_the_wrong_width_is_always_an_error(engine):
    with engine.raises("has 2 values, not 3"):
        engine("decide", pl.Series(np.eye(2)), [1, 2, 3], strict=False)


@pytest.mark.parametrize(
    "dtype",
    [
        *(pl.Float32, pl.Decimal(10, 2), pl.Int8, pl.Int16, pl.Int32, pl.Int64),
        *(pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
    ],
)
def test_every_numeric_type_is_read_from_every_container(engine, dtype):
    arrays = pl.Series([[0, 1, 0], None, [0, 0, 1]], dtype=pl.Array(pl.Int64, 3))
    arrays = arrays.cast(pl.Array(dtype, 3))
    for column in (arrays, arrays.arr.to_list(), arrays.arr.to_struct(["a", "b", "c"])):
        assert engine("decide", column, [1, 2, 3]) == [2, None, 3]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([10, -3, 7], -3),
        ([0.5, 1.5, 2], 1.5),
        (["it's", "'); DROP TABLE t; --", "\\"], "'); DROP TABLE t; --"),
    ],
)
def test_labels_are_returned_unchanged(engine, labels, expected):
    assert engine.evaluate_row("decide", [0.2, 0.5, 0.3], labels) == expected


def test_a_row_may_have_the_maximum_label_count(engine):
    assert engine.evaluate_row("decide", LONGEST_ROW) == 5000


def test_labels_may_have_the_maximum_count(engine):
    labels = [f"n{index}" for index in range(10_000)]
    assert engine.evaluate_row("decide", LONGEST_ROW, labels, ties="lower") == "n4999"


@pytest.mark.parametrize(
    ("row", "args"), [([*LONGEST_ROW, 0.0], []), (LONGEST_ROW, [list(range(10_001))])]
)
def test_exceeding_the_label_limit_is_always_an_error(engine, row, args):
    with engine.raises("10,000"):
        engine.evaluate_row("decide", row, *args, strict=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a", "a"]}, "distinct"),
        ({"labels": ["a", None]}, "`labels`"),
        ({"labels": ["1", "10", "2"]}, "numbers sorted as text.*`classes`"),
        ({"labels": [-1, -2, 0]}, "numbers sorted as text"),
        ({"labels": ["1 star", "10 stars", "2 stars"]}, "numbers sorted as text"),
        ({"labels": [1.0, NAN]}, "finite numbers"),
        ({"labels": []}, "from 1 to"),
        ({"labels": "ab"}, "`labels` must be"),
        ({"labels": True}, "`labels` must be"),
        ({"labels": [True, False]}, "strings or"),
        ({"ties": "middle"}, "`ties` must be one of"),
        ({"ties": None}, "`ties` must be one of"),
        ({"kind": "logit"}, "`kind` must be one of"),
        ({"kind": 1}, "`kind` must be one of"),
        ({"strict": None}, "`strict` must be one of"),
        ({"strict": "false"}, "`strict` must be one of"),
        ({"classes": ["a", "b"]}, "`classes` needs `labels`"),
        ({"labels": ["a", "b"], "classes": ["a", "c"]}, "`classes` names .?c"),
        ({"labels": ["a", "b"], "classes": ["a", "A"]}, "`classes` must be distinct"),
    ],
)
@pytest.mark.parametrize("row", [[0.2, 0.8], None])
def test_invalid_options_are_errors_for_any_row(engine, options, message, row):
    with engine.raises(message):
        engine("decide", pl.Series([row], dtype=pl.List(float)), **{"strict": False, **options})


def test_classes_may_be_numbers_sorted_as_text(engine):
    labels, classes = ["1", "2", "10"], ["1", "10", "2"]
    assert engine.evaluate_row("decide", [0.3, 0.3, 0.4], labels, classes=classes) == "2"


@pytest.mark.parametrize(
    "labels",
    [[-1, -2, -3], [1, 3, 2], ["10 minutes", "2 hours", "3 days"], ["p-1", "p0", "p1"]],
)
def test_other_orders_of_numbers_are_scales(engine, labels):
    assert engine.evaluate_row("decide", [0.3, 0.3, 0.4], labels) == labels[1]


@pytest.mark.parametrize("column", [[0.5], [True], [["a", "b"]], [[True]], [[[0.5, 0.5]]]])
def test_a_wrong_column_type_is_always_an_error(engine, column):
    with engine.raises("expected a list, array or struct of numbers"):
        engine("decide", column, strict=False)


@pytest.mark.parametrize("dataset", ["wvs", "ces11"])
def test_decisions_equal_those_of_r(engine, reference, dataset):
    frame = pl.read_csv(reference / f"{dataset}.csv")
    labels = frame.columns[4:-2]
    column = frame.select(sorted(labels)).to_struct()
    assert engine("decide", column, labels) == frame["ordmap"].to_list()
    assert engine("mode", column, labels) == frame["map"].to_list()
