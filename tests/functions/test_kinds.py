import numpy as np
import polars as pl
import pytest
from hypothesis import given
from support import oracles

LABELS = [1, 2, 3, 4]
LEVELS = ["low", "medium", "high"]
NAN, INF = float("nan"), float("inf")


def encode_counts(counts, kind):
    p = counts / counts.sum(1, keepdims=True)
    with np.errstate(divide="ignore"):
        return {
            "counts": counts * 7.0,
            "logits": np.log(p) + 1000,
            "cumulative": p.cumsum(1),
            "exceedance": 1 - p.cumsum(1)[:, :-1],
        }[kind]


@pytest.mark.parametrize("kind", ["counts", "logits", "cumulative", "exceedance"])
@given(rows=oracles.count_tables(label_counts=(2, 3, 5, 11, 12, 13)))
def test_each_kind_in_each_shape_gives_the_same_probabilities(engine, kind, rows):
    values = encode_counts(np.array(rows), kind)
    labels = list(range(1, len(rows[0]) + 1))
    names = [f"p{label}" for label in labels[: values.shape[1]]]
    structs = pl.DataFrame(values, names, orient="row").select(reversed(names)).to_struct()
    pairs = [[{"k": i + 1, "v": v} for i, v in enumerate(row)][::-1] for row in values.tolist()]
    expected = pytest.approx(np.array(oracles.normalize_rows(rows)), abs=1e-9)
    assert np.array(engine("probs", values.tolist(), kind=kind)) == expected
    for column in (values.tolist(), list(map(str, values.tolist())), structs, pairs):
        assert np.array(engine("probs", column, labels, kind=kind)) == expected


def test_counts_are_normalized(engine):
    rows = [[20, 29, 1, 51], [None, 3, None, 1], [0, 0, 0, 0], [None] * 4, [2**62] * 4]
    assert engine("decide", rows, LABELS, kind="counts") == [4, 2, None, None, 3]


def test_logits_do_not_overflow(engine):
    rows = [[1000.0, -1000, 0], [-1000, -1001, -999], [-INF, 0, -INF], [0, 5, INF]]
    assert engine("decide", rows, kind="logits") == [0, 2, 1, 2]


@pytest.mark.parametrize(
    ("kind", "rows", "expected"),
    [
        ("exceedance", [[0.9, 0.8, 0.3]], [3]),
        ("cumulative", [[0.1, 0.2, 0.7], [0.1, 0.2, 0.4, 1]], [3, 4]),
    ],
)
def test_running_totals_imply_the_last_label(engine, kind, rows, expected):
    assert engine("decide", rows, LABELS, kind=kind) == expected


def test_exceedance_rows_may_differ_in_length(engine):
    rows = [[0.9], [0.9, 0.8, 0.3], None, [], [None]]
    assert engine("decide", rows, kind="exceedance") == [1, 2, None, None, None]


@pytest.mark.parametrize(
    ("row", "classes", "kind", "expected"),
    [
        ([0.25, 1.0], [2, 4], "cumulative", [0, 0.25, 0, 0.75]),
        ([1.0, 0.25], [3, 1], "cumulative", [0.25, 0, 0.75, 0]),
        ([0.75], [1, 3], "exceedance", [0.25, 0, 0.75, 0]),
        ([0.25, 0.75, 0.5], [3, 1, 2], "exceedance", [0.25, 0.25, 0.25, 0.25]),
    ],
)
def test_classes_orders_running_totals(engine, row, classes, kind, expected):
    assert engine.evaluate_row("probs", row, LABELS, classes=classes, kind=kind) == expected


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("counts", [3.0, -1, 2, 2], "negative"),
        ("counts", [3.0, NAN, 2, 2], "NaN"),
        ("counts", [1e308] * 4, "infinity"),
        ("logits", [0.0, NAN, 1, 2], "NaN"),
        ("logits", [-INF] * 4, "infinity"),
        ("logits", [INF, 0, INF, 0], "infinity"),
        ("logits", [0.0, None, 1, 2], "null among"),
        ("cumulative", [0.3, 0.2, 0.6, 1], "turning back"),
        ("cumulative", [0.1, 0.2, 0.3, 0.4], "rise from 0 to 1"),
        ("cumulative", [0.1, 0.2, 1.2], "rise from 0 to 1"),
        ("cumulative", [0.5, 1.0], "has 2 values, not 3 or 4"),
        ("cumulative", [0.5, None, 1.0], "null among"),
        ("exceedance", [0.3, 0.8, 0.1], "fall from 1 to 0"),
        ("exceedance", [0.4, 0.3, 0.2, 0.1], "has 4 values, not 3"),
        ("exceedance", [{"k": 1, "v": 0.9}, {"k": 1, "v": 0.8}], "repeats a label"),
        ("exceedance", [{"k": 1, "v": 0.9}, {"k": 7, "v": 0.0}], "outside the scale"),
        ("exceedance", [{"k": 1, "v": 0.9}, {"k": 2, "v": 0.5}], "fall from 1 to 0"),
    ],
)
def test_invalid_row_is_an_error_or_null(engine, kind, row, message):
    with engine.raises(message):
        engine.evaluate_row("decide", row, LABELS, kind=kind)
    assert engine.evaluate_row("decide", row, LABELS, kind=kind, strict=False) is None


def test_an_exceedance_struct_needs_labels(engine):
    with engine.raises("pass `labels`"):
        engine.evaluate_row("decide", {"p1": 0.9, "p2": 0.2}, kind="exceedance")


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_an_answer_has_all_the_mass(engine, dtype):
    column = pl.Series(["high", " LOW", None], dtype=dtype)
    assert engine("probs", column, LEVELS, kind="answers") == [[0, 0, 1], [1, 0, 0], None]


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Float32, pl.Decimal(5, 2), pl.String])
def test_a_number_is_one_label_in_any_type(engine, dtype):
    column = pl.Series([4, None, 1]).cast(dtype)
    assert engine("decide", column, LABELS, kind="answers") == [4, None, 1]
    assert engine("decide", column, ["1.0", "4.0"], kind="answers") == ["4.0", None, "1.0"]


def test_a_float32_answer_finds_its_decimal_label(engine):
    column = pl.Series([0.1, 0.3], dtype=pl.Float32)
    assert engine("decide", column, [0.1, 0.2, 0.3], kind="answers") == [0.1, 0.3]


@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        ("decide", [], ["high", None, "low"]),
        ("at_least", ["medium"], [1, None, 0]),
        ("probs", [["high", "low"]], [[1, 0], None, [0, 1]]),
    ],
)
def test_an_enum_is_read_as_answers(engine, function, args, expected):
    column = pl.Series(["high", None, "low"], dtype=pl.Enum(LEVELS))
    assert engine(function, column, *args) == expected


def test_a_non_response_is_not_to_be_added_to_the_scale(engine):
    with engine.raises("Don't know.* is outside the scale.*(`missing`|nullif)") as error:
        engine("decide", ["low", "Don't know"], LEVELS, kind="answers")
    assert "`labels`" not in str(error.value)


def test_an_answer_outside_the_scale_is_null_unless_strict(engine):
    assert engine("decide", ["low", "?"], LEVELS, kind="answers", strict=False) == ["low", None]


@pytest.mark.parametrize("column", [["2", "", " \t"], [2.0, NAN, None]])
def test_blank_and_nan_answers_are_null(engine, column):
    assert engine("decide", column, LABELS, kind="answers") == [2, None, None]


def test_large_integer_answers_stay_distinct(engine):
    labels = [2**53, 2**53 + 1]
    answers = [2**53 + 1, 2**53 + 2, 2**53]
    assert engine("decide", answers, labels, kind="answers", strict=False) == [
        labels[1],
        None,
        labels[0],
    ]


def test_answers_need_labels(engine):
    with engine.raises("no order: pass `labels`"):
        engine("decide", ["low"], kind="answers")


def test_answers_must_be_labels(engine):
    with engine.raises("takes a column of labels"):
        engine("decide", [{"no": 0.5, "yes": 0.5}], [1, 2], kind="answers")
