"""Structs, maps, pairs and `classes`: how values are matched to labels."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracles

LEVELS = ["low", "medium", "high"]
STARS = [1, 2, 3, 4, 5]


def build_struct(fields, values=(0.45, 0.3, 0.25)):
    return dict(zip(fields, values, strict=True))


def build_pairs(*entries):
    return [{"label": label, "score": score} for label, score in entries]


def to_map_column(rows):
    entries = pl.Series(rows).list.eval(pl.element().struct.rename_fields(["key", "value"]))
    key, value = (field.dtype for field in entries.dtype.inner.fields)
    return entries.cast(pl.Map(key, value))


@pytest.mark.parametrize(
    "fields",
    [
        ["high", "low", "medium"],
        ["p_high", "p_low", "p_medium"],
        [".pred_high", ".pred_low", ".pred_medium"],
        ["high_p", "low_p", "medium_p"],
        ["P(high)", "P(low)", "P(medium)"],
        ["HIGH", " Low ", "Medium\u00a0"],
        ["p_high", " P low", "p.medium "],
    ],
)
def test_fields_match_by_name(engine, fields):
    assert engine.evaluate_row("decide", build_struct(fields), LEVELS) == "medium"
    assert engine.evaluate_row("probs", build_struct(fields), LEVELS) == pytest.approx(
        [0.3, 0.25, 0.45]
    )


@pytest.mark.parametrize(
    ("fields", "labels", "expected"),
    [
        (["1", "10", "2"], [1, 2, 10], [0.45, 0.25, 0.3]),
        (["p1", "p10", "p2"], [1, 2, 10], [0.45, 0.25, 0.3]),
        (["p3", "p2", "p1"], [1, 2, 3], [0.25, 0.3, 0.45]),
        (["p_3.0", "p_1.0", "p_2.0"], [1, 2, 3], [0.3, 0.25, 0.45]),
        (["p0", "p-1", "p1"], [-1, 0, 1], [0.3, 0.45, 0.25]),
        (
            ["p_very_high", "p_very_low", "p_very_mid"],
            ["very low", "very mid", "very high"],
            [0.3, 0.25, 0.45],
        ),
        (["e\u0301leve\u0301", "bas", "moyen"], ["bas", "moyen", "élevé"], [0.3, 0.25, 0.45]),
        (["column_0", "column_1", "column_2"], LEVELS, [0.45, 0.3, 0.25]),
        (["column_0", "column_1", "column_2"], [1, 2, 3], [0.45, 0.3, 0.25]),
        (["a", "b", "c"], LEVELS, [0.45, 0.3, 0.25]),
        (["a", "b", "c"], ["C", "B", "A"], [0.25, 0.3, 0.45]),
    ],
)
def test_fields_match_by_name_or_position(engine, fields, labels, expected):
    assert engine.evaluate_row("probs", build_struct(fields), labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fields", "labels", "message"),
    [
        (["high", "low", "mid"], LEVELS, "no label for .*mid.*no field for .*medium"),
        (["x", "z", "y"], LEVELS, "do not match"),
        (["p1", "p3", "p2"], LEVELS, "do not match"),
        (["p1", "p2", "p4"], LEVELS, "do not match"),
        (["1_high", "2_mid", "3_low"], LEVELS, "do not match"),
        (["a", "b", "c"], ["F", "B", "A"], "do not match"),
        (["p1", "p2", "p3"], [1, 2], "no label for .*p3"),
        (["low", "medium", "high"], [*LEVELS, "top"], "no field for .*top"),
    ],
)
def test_unmatched_fields_are_an_error(engine, fields, labels, message):
    with engine.raises(message + ".*`classes`"):
        engine.evaluate_row("decide", build_struct(fields), labels, strict=False)


@pytest.mark.parametrize(
    "fields", [LEVELS, ["p1", "p2", "p10"], ["a", "b", "c"], ["-2", "-1", "0"]]
)
def test_without_labels_the_field_order_is_the_scale(engine, fields):
    assert engine.evaluate_row("decide", build_struct(fields)) == fields[1]


@pytest.mark.parametrize(
    "fields",
    [
        ["high", "low", "medium"],
        ["p1", "p10", "p2"],
        ["p_High", "p_low", "p_Medium"],
        ["-1", "-2", "0"],
    ],
)
def test_fields_that_look_sorted_need_labels(engine, fields):
    with engine.raises("look sorted.*`labels`"):
        engine.evaluate_row("decide", build_struct(fields))


def test_probs_of_a_struct_needs_labels(engine):
    with engine.raises("pass `labels`"):
        engine.evaluate_row("probs", build_struct(LEVELS))


@pytest.mark.parametrize("value", ["0.5", True, [0.5]])
def test_fields_must_be_numbers(engine, value):
    with engine.raises("not numbers"):
        engine.evaluate_row("decide", {"no": 0.5, "yes": value}, strict=False)


def test_struct_fields_may_be_null_and_of_mixed_types(engine):
    dtype = pl.Struct({"no": pl.Int64, "maybe": pl.Float32, "yes": pl.Float64})
    rows = [(0, 0.25, 0.75), (None, None, None), (1, None, 0.0)]
    column = pl.Series(
        [None, *(build_struct(["no", "maybe", "yes"], row) for row in rows)], dtype=dtype
    )
    assert engine("decide", column, strict=False) == [None, "yes", None, None]
    assert engine("decide", column, kind="counts") == [None, "yes", None, "no"]
    with engine.raises("null among"):
        engine("decide", column)


@given(rows=oracles.count_tables(), random=st.randoms(use_true_random=False))
def test_results_do_not_depend_on_value_order(engine, rows, random):
    labels = [f"level {i}" for i in range(len(rows[0]))]
    order = random.sample(range(len(labels)), len(labels))
    classes, values = [labels[i] for i in order], np.array(oracles.normalize_rows(rows))[:, order]
    expected = [labels[oracles.compute_median(row)] for row in rows]
    assert engine("decide", pl.Series(values), labels, classes=classes) == expected
    assert (
        engine("decide", pl.DataFrame(values, classes, orient="row").to_struct(), labels)
        == expected
    )
    entries = [build_pairs(*zip(classes, row, strict=True)) for row in values.tolist()]
    assert engine("decide", [random.sample(row, len(row)) for row in entries], labels) == expected


@pytest.mark.parametrize("row", [[0.6, 0.4], {"x": 0.6, "q": 0.4}])
def test_a_label_that_classes_omits_has_no_mass(engine, row):
    assert engine.evaluate_row("probs", row, STARS, classes=["4", "2.0"]) == [0, 0.4, 0, 0.6, 0]
    assert engine.evaluate_row("probs", row, [1, 2, 3], classes=[1, 2]) == [0.6, 0.4, 0]


@pytest.mark.parametrize("row", [[0.6, 0.4], {"x": 0.6, "q": 0.4}])
def test_each_class_needs_a_value(engine, row):
    with engine.raises("has 2 values, not 3"):
        engine.evaluate_row("decide", row, STARS, classes=[4, 2, 1])


def test_classes_sets_the_length_of_a_list(engine):
    with engine.raises("has 3 values, not 2"):
        engine.evaluate_row("decide", [0.5, 0.5, 0.0], [1, 2, 3], classes=[1, 2])


@pytest.mark.parametrize("shape", [pl.Series, to_map_column])
def test_keys_name_their_labels(engine, shape):
    rows = [
        build_pairs(("HIGH", 0.45), (" low", 0.3), ("medium", 0.25)),
        build_pairs(("high", 1.0)),
        None,
        [],
    ]
    assert engine("decide", shape(rows), LEVELS) == ["medium", "high", None, None]


@pytest.mark.parametrize("shape", [pl.Series, to_map_column])
def test_number_keys_match_text_labels(engine, shape):
    assert engine("decide", shape([build_pairs((5, 0.4), (1, 0.6))]), list("12345")) == ["1"]


@pytest.mark.parametrize("shape", [pl.Series, to_map_column])
@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "pass `labels`"), ({"labels": LEVELS, "classes": LEVELS}, "drop `classes`")],
)
def test_keys_need_labels_and_refuse_classes(engine, shape, options, message):
    with engine.raises(message):
        engine("decide", shape([build_pairs(("high", 1.0))]), **options)


def test_repeated_keys_add_up(engine):
    assert engine.evaluate_row("decide", build_pairs((4, 0.3), (5, 0.4), (4, 0.3)), STARS) == 4


def test_repeated_logits_add_up_as_probabilities(engine):
    tokens = build_pairs(*zip(["4", " 4", "5", "4.0"], np.log([0.2, 0.2, 0.4, 0.2]), strict=True))
    assert engine.evaluate_row("probs", tokens, STARS, kind="logits") == pytest.approx(
        [0, 0, 0, 0.6, 0.4]
    )


def test_unmatched_mass_below_tolerance_is_dropped(engine):
    row = build_pairs(("1", 0.49), ("The", 0.01), ("2", 0.49), (None, 0.01))
    assert engine.evaluate_row("probs", row, STARS) == pytest.approx([0.5, 0.5, 0, 0, 0])


def test_other_fields_of_a_pair_are_ignored(engine):
    row = [
        {"token": "2", "logprob": -0.1, "bytes": [50]},
        {"token": "1", "logprob": -2.4, "bytes": [49]},
    ]
    assert engine.evaluate_row("decide", row, STARS, kind="logits") == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (build_pairs(("1", 0.9), ("six", 0.1)), "six.*outside the scale"),
        (build_pairs(("six", 1.0)), "six.*outside the scale"),
        (build_pairs(("1", 0.5), ("2", 0.2)), "sums to 0.7.*top-k"),
        (build_pairs(("1", 1.5), ("1", -0.5)), "negative"),
        (build_pairs(("1", 1.0), ("2", None)), "null among"),
        (build_pairs(("1", 1.0), ("x", float("nan"))), "NaN"),
    ],
)
def test_invalid_pairs_are_an_error_or_null(engine, row, message):
    rows = [build_pairs(("3", 1.0)), row]
    with engine.raises(message):
        engine("decide", rows, STARS)
    assert engine("decide", rows, STARS, strict=False) == [3, None]


def test_labels_with_equal_normal_forms_must_match_exactly(engine):
    labels = ["a b", "a_b", "c"]
    rows = [build_pairs((key, 1.0)) for key in ["a_b", "a b", "C", "A B"]]
    assert engine("decide", rows, labels, strict=False) == ["a_b", "a b", "c", None]
