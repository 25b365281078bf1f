"""Computed `labels` are refused where they would give a wrong result, with a remedy to paste."""

import ast
import re

import polars as pl
import pytest
from support.engines import Column, DuckDBEngine, fetch_column
from support.remedies import evaluate_call, get_message

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
DESCENDING_CODES = dict(enumerate(AGREEMENT[::-1], 1))


def apply_suggestions(engine, call, *names):
    """Return the call's result with the arguments `names` as its error message spells them."""
    message, changes = get_message(engine, call), {}
    for name in names:
        literal = re.search(rf"{name} ?:?= ?((?:MAP )?\{{.*?\}}|\[.*?\])", message)[1]
        if isinstance(engine, DuckDBEngine):
            (changes[name],) = fetch_column(engine.connection, f"SELECT {literal}")
        else:
            changes[name] = ast.literal_eval(literal)
    return evaluate_call(engine, call | changes)


@pytest.mark.parametrize(
    ("row", "labels", "expected"),
    [
        ([0.45, 0.3, 0.25], ["high", "low", "medium"], "medium"),
        ([0.45, 0.3, 0.25], ["it's high", "it's low", "it's medium"], "it's medium"),
        ([0.1, 0.3, 0.25, 0.35], ["Agree", "Disagree", "Neutral", "Strongly agree"], "Neutral"),
    ],
)
def test_alphabetical_labels_are_refused_with_their_order(engine, row, labels, expected):
    call = {"row": row, "labels": labels, "strict": False}
    assert apply_suggestions(engine, call, "labels", "classes") == expected


@pytest.mark.parametrize(
    ("labels", "listed"),
    [
        (["Disagree", "Agree", "Don't know"], "t know"),
        (["Weiß nicht", "Nein", "Ja", "Keine Angabe"], "Weiß nicht.*Keine Angabe"),
        ([-9, 1, 2, 3, 99], "-9.*99"),
        (["1", "2", "8"], "8"),
    ],
)
def test_non_responses_and_missing_value_codes_are_all_listed(engine, labels, listed):
    with engine.raises(f"non-response labels or codes .*{listed}.*, which have no rank"):
        engine.evaluate_row("decide", [1] * len(labels), labels, kind="counts", strict=False)


def test_an_inferred_scale_with_a_missing_value_code_is_refused(engine):
    with engine.raises("non-response labels or codes .*99"):
        engine.evaluate_row("mean", {"1": 0.3, "2": 0.3, "99": 0.4}, [1, 2, 99])


@pytest.mark.parametrize("labels", [[1, 2, 3, 5, 8], [0, 1, 3, 9], [-1, 1], [-2, -1, 1, 2]])
def test_numbers_with_other_gaps_are_a_scale(engine, labels):
    assert engine("decide", labels, labels, kind="answers") == labels


def test_inferred_modifiers_must_be_in_order(engine):
    names = ["Very easy", "Somewhat easy", "Neither easy nor difficult"]
    with engine.raises("not in scale order"):
        row = dict.fromkeys([*names, "Very difficult", "Somewhat difficult"], 0.2)
        engine.evaluate_row("decide", row)
    row = dict.fromkeys([*names, "Somewhat difficult", "Very difficult"], 0.2)
    assert engine.evaluate_row("decide", row) == names[2]


@pytest.mark.parametrize(
    ("function", "argument", "expected"),
    [("at_least", "Agree", 0.8), ("quantile", 0.08, "Disagree")],
)
def test_a_descending_scale_is_refused_where_the_high_end_matters(
    engine, function, argument, expected
):
    call = {"row": [0.5, 0.3, 0.1, 0.05, 0.05], "labels": AGREEMENT[::-1]}
    assert evaluate_call(engine, call | {"function": "mode"}) == "Strongly agree"
    call |= {"function": function, "argument": argument}
    assert apply_suggestions(engine, call, "labels", "classes") == pytest.approx(expected)


@pytest.mark.parametrize(("answer", "expected"), [(1, 1), (4, 0), (9, None)])
def test_the_ascending_mapping_keeps_its_non_responses(core_engine, answer, expected):
    labels = DESCENDING_CODES | {9: "Don't know"}
    call = {"function": "at_least", "argument": "Agree", "row": answer, "kind": "answers"}
    call |= {"labels": labels, "missing": ["Don't know"]}
    assert apply_suggestions(core_engine, call, "labels") == expected


@pytest.mark.parametrize("missing", [None, [], [-9]])
def test_the_suggested_missing_codes_are_complete(core_engine, missing):
    labels = {-9: "Refused", -6: "No post data", 1: "low", 2: "medium", 3: "high"}
    call = {"row": [-9, -9, -6, -6, 1, 3, 3], "kind": "answers", "labels": labels}
    assert apply_suggestions(core_engine, call | {"missing": missing}, "missing") == "high"


def test_missing_false_ranks_every_label(core_engine):
    assert core_engine.evaluate_row("decide", [0.1, 0.1, 0.8], [1, 2, 99], missing=False) == 99
    assert (
        core_engine.evaluate_row("decide", {"1": 0.1, "2": 0.1, "99": 0.8}, missing=False) == "99"
    )


def test_adjacent_codes_with_one_name_are_one_label(core_engine):
    labels = {1: "Disagree", 2: "Disagree", 3: "Agree"}
    assert core_engine("decide", [1, 2, 3], labels, kind="answers") == [*labels.values()]
    row = '{"1": 0.25, "2": 0.5, "3": 0.25}'
    assert core_engine.evaluate_row("probs", row, labels) == [0.75, 0.25]


def test_stata_s_missing_codes_are_letters(core_engine):
    number = str if isinstance(core_engine, DuckDBEngine) else int  # a MAP's keys have one type
    labels = {number(1): "Never", number(2): "Often", "a": "Don't know"}
    actual = core_engine("decide", ["2", "a"], labels, kind="answers", missing=["a"])
    assert actual == ["Often", None]


@pytest.mark.parametrize("labels", [["No", "Yes"], ["false", "true"], [0, 1]])
def test_boolean_values_match_labels(core_engine, labels):
    assert core_engine("decide", [False, True], labels, kind="answers") == labels
    truth = Column([False, True], pl.Boolean)
    assert core_engine("abs_error", [[0.0, 1.0]] * 2, truth, labels) == [1, 0]


def test_an_answer_between_labelled_ends_shows_the_filled_mapping(core_engine):
    labels = {0: "Extremely bad", 40: "Extremely good", 88: "Don't know"}
    call = {"row": 37, "kind": "answers", "labels": labels, "missing": [88]}
    assert "strict" not in get_message(core_engine, call)
    assert apply_suggestions(core_engine, call, "labels") == "37"
