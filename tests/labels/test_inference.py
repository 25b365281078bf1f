import pytest

from ordmap_polars._labels.inference import (
    find_missing_names,
    infer_scale,
    require_direction,
)
from ordmap_polars._labels.non_responses import is_non_response
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ScaleError

COMMON_SCALES = [
    "very low,low,medium,high,very high",
    "minimal,mild,moderate,moderately severe,severe",
    "negative,neutral,positive",
    "poor,fair,good,very good,excellent",
    "Strongly disagree,Disagree,Neither agree nor disagree,Agree,Agree strongly",
    "very dissatisfied,somewhat dissatisfied,somewhat satisfied,very satisfied",
    "never,almost never,sometimes,often,almost always,always",
    "not at all likely,not very likely,somewhat likely,extremely likely",
    "p_not_important,p_slightly_important,p_very_important",
    "no,maybe,yes",
    "probLow,probMedium,probHigh",
    "high_school_low,high_school_mid,high_school_high",
    "3 - low,2 - medium,1 - high",
]


def infer(names, missing=None):
    return infer_scale(names, "the struct's fields", missing and Scale(missing))


@pytest.mark.parametrize("text", COMMON_SCALES)
def test_ascending_common_scale_has_a_direction(text):
    names = tuple(text.split(","))
    assert infer(names) == Scale(names)


@pytest.mark.parametrize("text", COMMON_SCALES)
def test_descending_common_scale_has_no_direction(text):
    names = tuple(text.split(","))[::-1]
    assert infer(names) == Scale(names, has_direction=False)


@pytest.mark.parametrize("text", COMMON_SCALES)
def test_mixed_common_scale_is_refused(text):
    first, second, *rest = text.split(",")
    with pytest.raises(ScaleError, match="not in scale order"):
        infer([second, first, *rest])


def test_mixed_order_error_suggests_the_scale():
    with pytest.raises(ScaleError, match=r"such as \['low', 'medium', 'high'\]"):
        infer(["medium", "high", "low"])


@pytest.mark.parametrize(
    "text",
    [
        "bronze,gold,silver",
        "Bas,élevé,moyen",
        "Gold,Silver,bronze",
        "H,L,M",
        "grade_a,grade_c",
        "p1,p10,p2",
        "3,2,1",
        "-1,-2,0",
        "1-2,10+,3-9,None",
        "1 day,1 month,1 week",
    ],
)
def test_order_that_looks_sorted_is_refused(text):
    with pytest.raises(ScaleError, match="look sorted as text"):
        infer(text.split(","))


@pytest.mark.parametrize(
    "text",
    ["bronze,silver,gold", "L,M,H", "a,b,c", "p1,p2,p10", "p_-2,p_-1", "q-1,q-2", "warm,hot", "x"],
)
def test_other_orders_have_a_direction(text):
    assert infer(text.split(",")).has_direction


def test_two_alphabetical_words_have_no_direction():
    with pytest.raises(ScaleError, match=r"`at_least` depends on which end.*`labels`"):
        require_direction(infer(["cold", "hot"]), "`at_least`")


@pytest.mark.parametrize("name", ["p_dont_know", "p_na", "p_other", "p_9_refused"])
def test_non_response_behind_an_affix_is_refused(name):
    with pytest.raises(ScaleError, match=rf"missing=\['{name}'\]"):
        infer(["p_low", "p_high", name])


def test_missing_names_stay_but_are_not_checked():
    names = ("p_dont_know", "p_low", "p_high")
    assert infer(names, ("Don't know",)) == Scale(names)


def test_missing_must_leave_a_label():
    with pytest.raises(ScaleError, match="give no label"):
        infer(["N/A"], ("N/A",))


@pytest.mark.parametrize(
    ("names", "missing", "expected"),
    [
        (["p_not_at_all", "p_not_sure"], ("Not sure",), [1]),
        (["p1", "p2", "p9"], (9,), [2]),
        (["p_low", "p_high", "p_na"], ("p_na",), [2]),
        (["probLow", "probRefused", "probNA"], ("refused", "NA"), [1, 2]),
        (["91", "99"], (9,), []),
        (["-1", "-9"], (9,), []),
        (["tuna", "turn"], ("na",), []),
    ],
)
def test_find_missing_names(names, missing, expected):
    assert find_missing_names(names, Scale(missing)) == expected


@pytest.mark.parametrize(
    "value", ["Don\u2019t know", "N/A", "8. Refused", "Not sure", "Prefer not to say", "DK/NA", ""]
)
def test_non_response_labels(value):
    assert is_non_response(value)


@pytest.mark.parametrize("value", ["None", "No", "Neutral", "Some other time", 9])
def test_ordinary_labels_are_responses(value):
    assert not is_non_response(value)


@pytest.mark.parametrize(
    "text",
    [
        "Not too happy,Pretty happy,Very happy",
        "Never,Less than 6 months,6 months to 1 year,1 - 2 years,More than 2 years",
    ],
)
def test_modifiers_and_durations_confirm_an_order(text):
    first, second, third, *rest = text.split(",")
    assert infer([first, second, third, *rest]).has_direction
    with pytest.raises(ScaleError, match="Pass `labels`"):
        infer([first, *rest[::-1], third, second])
