"""Booleans as answers and as truth, and value labels that name only the ends of their scale."""

import polars as pl
import pytest
from support.engines import Column
from support.remedies import parse_mapping

SCALES = [["No", "Yes"], ["false", "true"], [0, 1]]
#: Longer than a byte, and sliced within one, as Arrow packs booleans into bits.
BOOLEANS = pl.Series(4 * [True, False, None, False, True])[3:]


@pytest.mark.parametrize("labels", SCALES, ids=str)
def test_answers(core_engine, labels):
    expected = [None if answer is None else labels[answer] for answer in BOOLEANS]
    assert core_engine("decide", BOOLEANS, labels, kind="answers") == expected


@pytest.mark.parametrize("labels", SCALES, ids=str)
def test_truth(core_engine, labels):
    errors = core_engine("abs_error", len(BOOLEANS) * [[0.9, 0.1]], Column(BOOLEANS), labels)
    assert errors == BOOLEANS.cast(pl.Int64).to_list()


def test_lists_of_raters(core_engine):
    column = [[True, True, None, True, False], [False]]
    assert core_engine("probs", column, ["No", "Yes"], kind="answers") == [[0.25, 0.75], [1, 0]]


def test_map_keys(core_engine):
    column = pl.Series([{True: 0.75, False: 0.25}], dtype=pl.Map(pl.Boolean, pl.Float64))
    assert core_engine("probs", column, ["No", "Yes"]) == [[0.25, 0.75]]


def test_other_labels_are_refused(core_engine):
    with core_engine.raises("the answer False is outside .* Booleans match the labels No and Yes"):
        core_engine("decide", BOOLEANS, [1, 2], kind="answers")


def test_an_answer_between_labelled_ends_gets_the_filled_mapping(core_engine):
    answers = [0, 7, 10]
    with core_engine.raises("the answer 7 lies between the codes") as error:
        core_engine("decide", answers, {0: "Bad", 10: "Good"}, kind="answers")
    assert "strict" not in str(error.value)
    labels = parse_mapping(core_engine, str(error.value))
    assert core_engine("decide", answers, labels, kind="answers") == ["Bad", "7", "Good"]


def test_a_truth_between_labelled_ends_gets_the_filled_mapping(core_engine):
    column, truth = ['{"0": 1}'], Column([3])
    with core_engine.raises("the truth 3 lies between the codes") as error:
        core_engine("abs_error", column, truth, {0: "Bad", 4: "Good"})
    labels = parse_mapping(core_engine, str(error.value))
    assert core_engine("abs_error", column, truth, labels) == [3]
