import time

import pytest

from ordmap_polars._labels.fields import match_fields, validate_field_classes
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ScaleError

LEVELS = ("low", "medium", "high")


def match(fields, labels, missing=None, codes=None):
    allowed_counts = range(len(labels) - 1, len(labels) + 1)
    return match_fields(fields, Scale(labels, codes), allowed_counts, missing and Scale(missing))


@pytest.mark.parametrize(
    ("fields", "labels", "expected"),
    [
        (["phigh", "plow", "pmedium"], LEVELS, [2, 0, 1]),
        (["p_low"], ("low", "high"), [0]),
        (["p1", "p2", "p3"], ("1 star", "2 stars", "3 stars"), [0, 1, 2]),
        (["LABEL_0", "LABEL_1"], ("1 star", "2 stars"), [0, 1]),
        (["column_0", "column_1"], (-1, 0, 1), [0, 1]),
        (["q11", "q12", "q13"], (3, 2, 1), [0, 1, 2]),
        (["-3", "-2", "-1"], (1, 2, 3), [0, 1, 2]),
        (["a", "b", "c"], ("not at all", "a little", "a lot"), [0, 1, 2]),
    ],
)
def test_fields_match(fields, labels, expected):
    assert match(fields, labels) == expected


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        (["2", "3"], (1, 2, 3)),
        (["p1", "p2", "p3"], (0, 1, 2)),
        (["p1", "p2", "p3"], ("Priority 3", "Priority 2", "Priority 1")),
        (["a", "b", "c"], ("Grade C", "Grade B", "Grade A")),
        (["a", "b", "c"], ("A", "B", "F")),
        (["p_dissatisfied"], ("satisfied", "dissatisfied")),
        (["low"], LEVELS),
    ],
)
def test_contradicting_fields_are_refused(fields, labels):
    with pytest.raises(ScaleError, match="do not match `labels`"):
        match(fields, labels)


def test_fields_match_codes():
    assert match(["p3", "p2", "p1"], LEVELS, codes=(1, 2, 3)) == [2, 1, 0]


@pytest.mark.parametrize(
    ("fields", "labels", "missing", "expected"),
    [
        (["p_high", "p_dont_know", "p_low"], ("low", "high"), ("Don't know",), [1, None, 0]),
        (["p_high", "N/A", "p_low"], ("low", "high"), ("N/A",), [1, None, 0]),
        (["p1", "p2", "p9"], ("no", "yes"), (9,), [0, 1, None]),
        (["p9", "p1", "p2"], (1, 2, 9), (9,), [2, 0, 1]),
        (["column_0", "column_1", "column_2"], (1, 2, 3), (0,), [0, 1, 2]),
    ],
)
def test_missing_fields_outside_the_scale_have_no_index(fields, labels, missing, expected):
    assert match(fields, labels, missing) == expected


@pytest.mark.parametrize(("affix", "label_count"), [("ab " * 267, 5), ("p_", 10_000)])
def test_large_inputs_are_refused_quickly(affix, label_count):
    fields = [f"{affix}{2 * index}{affix}" for index in range(label_count)]
    start = time.process_time()
    with pytest.raises(ScaleError):
        match(fields, tuple(range(label_count)))
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("fields", "labels", "class_indices"),
    [
        (["low", "medium", "high"], LEVELS, [2, 0, 1]),
        (["p_high", "p_low", "p_mid"], LEVELS, [0, 2, 1]),
        (["p1", "p2", "p3"], (1, 2, 3), [2, 1, 0]),
        (["low", "x"], LEVELS, [None, 1]),
    ],
)
def test_contradicting_classes_are_refused(fields, labels, class_indices):
    with pytest.raises(ScaleError, match="`classes` contradicts"):
        validate_field_classes(fields, Scale(labels), class_indices)


@pytest.mark.parametrize(
    ("fields", "labels", "class_indices"),
    [
        (["high", "low", "mid"], LEVELS, [2, 0, 1]),
        (["column_0", "column_1", "column_2"], (0, 1, 2), [2, 1, 0]),
        (["p1", "p2", "p3"], (0, 1, 2), [0, 1, 2]),
    ],
)
def test_consistent_classes_are_accepted(fields, labels, class_indices):
    validate_field_classes(fields, Scale(labels), class_indices)
