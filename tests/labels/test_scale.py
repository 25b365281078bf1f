import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from ordmap_polars._labels.scale import Scale, is_blank, parse_labels
from ordmap_polars._labels.value_labels import fill_value_labels
from ordmap_polars.exceptions import ArgumentError, LimitError, ScaleError

VALUE_LABELS = {1: "Not at all", 2: "Somewhat", 9: "Don't know"}


def test_scales_that_give_different_results_are_unequal():
    scales = [
        Scale((1,)),
        Scale((1.0,)),
        Scale(("1",)),
        Scale((1,), (2,)),
        Scale((1,), None, False),
    ]
    assert len({*scales, Scale((1,))}) == len(scales)


def test_scale_survives_pickling():
    scale = Scale(("a", "b"), (1, 2), has_direction=False)
    assert pickle.loads(pickle.dumps(scale)) == scale


@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("very low", " Very_Low\u00a0"),
        ("élevé", "e\u0301leve\u0301"),
        ("Don't know", "don\u2019t know"),
        ("Don't know", "dont_know"),
        (4, "\u25814"),
        (4, "\u01204"),
        (4, Decimal("4.00")),
        ("4.0", 4),
        (0, "-0.0"),
        (0.5, ".5"),
        (2**53 + 1, f"{2**53 + 1}.0"),
    ],
)
def test_find_accepts_other_spellings(label, value):
    assert Scale((label,)).find(value) == 0


@pytest.mark.parametrize(
    ("labels", "value"),
    [
        ((2**53,), 2**53 + 1),
        ((1,), -1),
        ((5,), ".5"),
        (("None",), None),
        (("a b", "a_b"), "A B"),
        ((".",), " "),
    ],
)
def test_find_rejects_other_values(labels, value):
    assert Scale(labels).find(value) is None


@pytest.mark.parametrize("value", [2, "2.0", "somewhat"])
def test_value_labels_match_by_code_or_name(value):
    assert parse_labels(VALUE_LABELS, "labels").find(value) == 1


def test_code_that_is_another_label_name_is_refused():
    with pytest.raises(ArgumentError, match="both as a code"):
        parse_labels({0: "1", 1: "2"}, "labels")


def test_require_names_the_closest_label():
    with pytest.raises(ArgumentError, match=r"`label` names 'medum'.*closest label is 'medium'"):
        Scale(("low", "medium")).require("medum", "label")


@pytest.mark.parametrize("value", ["banana", 101, None])
def test_distant_value_has_no_closest_label(value):
    assert Scale(("none", "10", "100")).find_closest(value) is None


@pytest.mark.parametrize("missing", [[9], ["don't know", 99]])
def test_remove_drops_labels_by_code_or_name(missing):
    scale = parse_labels(VALUE_LABELS, "labels").remove(parse_labels(missing, "missing"))
    assert scale == Scale(("Not at all", "Somewhat"), (1, 2))


def test_remove_must_leave_a_label():
    with pytest.raises(ScaleError, match="every label"):
        Scale((1,)).remove(Scale((1,)))


def test_missing_may_be_empty():
    assert len(parse_labels([], "missing")) == 0


def test_labels_become_plain_python_values():
    labels = [np.float32(0.1), Fraction(1, 2), np.int8(1), Decimal("1.5")]
    assert parse_labels(labels, "labels") == Scale((0.1, 0.5, 1, 1.5))


@pytest.mark.parametrize(
    ("value", "argument", "message"),
    [
        ("ab", "missing", "must be an ordered list"),
        ({1, 2}, "labels", "a set has no order"),
        ({1: "a"}, "classes", "must be an ordered list"),
        ([], "labels", "from 1 to 10,000"),
        ([1, "a"], "classes", "mixes strings and numbers"),
        ([1, 1.0], "labels", "must be distinct"),
        ({1: "a", "1": "b"}, "labels", "must be distinct"),
        ([float("nan")], "labels", "finite numbers"),
        ([True], "labels", "strings or"),
    ],
)
def test_invalid_argument_is_refused(value, argument, message):
    with pytest.raises(ArgumentError, match=message):
        parse_labels(value, argument)


def test_label_count_is_limited():
    with pytest.raises(LimitError):
        parse_labels(range(10**12), "labels")


@pytest.mark.parametrize("value", [None, "", " \t\u00a0", float("nan"), np.float32("nan")])
def test_blank_values(value):
    assert is_blank(value)


@pytest.mark.parametrize("value", [0, "0", "nan", float("inf")])
def test_values_that_are_not_blank(value):
    assert not is_blank(value)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({0: "Bad", 1: "1", 2: "Good"}, (0, 1, 2)),
        ({"-1": "Bad", "0": "Fair", "1": "Good"}, (-1, 0, 1)),
        ({1: "0", 2: "50", 3: "100"}, (0, 50, 100)),
        ({2: "Bad", 1: "Fair", 0: "Good"}, (1, 2, 3)),
        ({0: "Bad", 5: "Fair", 10: "Good"}, (1, 2, 3)),
        ({0: "Bad", 1: "Good", 2: "Good"}, (1, 2)),
        (["Bad", "Good"], (1, 2)),
    ],
)
def test_default_scores(labels, expected):
    assert parse_labels(labels, "labels").default_scores == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({1: "Yes", 2: "No"}, [1, 0]),
        ({0: "Yes", 1: "No"}, [1, 0]),
        ({0: "Failed", 1: "Passed"}, [0, 1]),
        (["No", "Maybe", "Yes"], [0, 2]),
        ([1, 2], [None, None]),
    ],
)
def test_boolean_values_match_only_a_whole_pair(labels, expected):
    assert [*map(parse_labels(labels, "labels").find, (False, True))] == expected


@pytest.mark.parametrize(
    ("labels", "value", "expected"),
    [
        ({3: "Bad", 0: "Good"}, "2.0", {3: "Bad", 2: "2", 1: "1", 0: "Good"}),
        ({0: "Bad", 3: "Good"}, 4, None),
        ({0: "Bad", 3: "Good"}, 1.5, None),
        ({0: "Bad", 10**9: "Good"}, 1, None),
        (["0", "3"], 1, None),
    ],
)
def test_value_labels_are_filled_only_for_a_code_between_them(labels, value, expected):
    assert fill_value_labels(parse_labels(labels, "labels"), value) == expected
