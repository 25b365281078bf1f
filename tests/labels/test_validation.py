"""The rule for scales, on explicit labels and on real codebooks."""

import ast
import re

import pytest
from support.public_scales import read_public_scales

from ordmap_polars._core.options import parse_options, validate_labels
from ordmap_polars._labels.inference import infer_scale, require_ascending
from ordmap_polars._labels.scale import NO_MISSING, Scale
from ordmap_polars.exceptions import ArgumentError, ScaleError

PUBLIC_SCALES = read_public_scales()
NON_RESPONSES = [
    *["Don't know", "Valid skip", "Missing: Other", "IAP", "Unfamiliar (N/A)", "NaN", "DK (web)"],
    *["Weiß nicht", "WEISS NICHT", "Keine Angabe", "Ne sait pas", "Sans réponse", "NS/NC", "N.S."],
    *["No contesta", "No ho sap", "Non so", "Non risponde", "Não sabe", "Weet niet", "Geen mening"],
]


def validate(labels, missing=None):
    options = parse_options(labels, missing=missing)
    validate_labels(options)
    return options.scale.remove(options.missing)


def get_suggested_missing(function, *args):
    with pytest.raises(ScaleError, match="non-response") as error:
        function(*args)
    return ast.literal_eval(re.search(r"missing=(\[.*\])", str(error.value))[1])


def name_codes(codes):
    return {code: f"answer {chr(ord('z') - index) * 2}" for index, code in enumerate(codes)}


def is_refused(function, *args):
    try:
        function(*args)
    except ScaleError:
        return True
    return False


@pytest.mark.parametrize("name", NON_RESPONSES)
def test_a_non_response_is_refused_at_either_end(name):
    assert get_suggested_missing(validate, ["Disagree", "Agree", name]) == [name]
    assert get_suggested_missing(validate, {0: name, 1: "Disagree", 2: "Agree"}, []) == [0]
    assert get_suggested_missing(infer_scale, ["Disagree", name, "Agree"], "fields", None) == [name]


@pytest.mark.parametrize(
    "labels",
    [
        ["Not sure at all", "Very sure", "Don't know/Not sure"],
        ["Does not apply", "Applies fully", "Not applicable"],
    ],
)
def test_a_graded_phrase_does_not_exempt_another_non_response(labels):
    assert get_suggested_missing(validate, labels) == labels[-1:]


def test_only_one_non_response_can_be_a_midpoint():
    assert len(validate(["No", "Not sure", "Yes"])) == 3
    labels = ["Worse", "Better", "Refused", "Not sure", "Never attended"]
    assert get_suggested_missing(validate, labels) == ["Refused", "Not sure"]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ([1, 2, 3, 99], [99]),
        ([-9, -6, 1, 2, 3], [-9, -6]),
        ([-1, 1, 2, 3, 8, 9], [-1, 8, 9]),
        ([0, 1, 2, 3, 7, 9], [7, 9]),
        ([1, 2, 3, 4, 6, 7, 8, 9], [6, 7, 8, 9]),
        ([*range(11), 66, 77, 88, 97, 999], [66, 77, 88, 97, 999]),
        ([-9, -1, 0, 1], [-9]),
        ([-9, -2, -1, 1, 2, 99], [-9, 99]),
    ],
)
def test_missing_value_codes_are_refused(codes, expected):
    assert get_suggested_missing(validate, codes) == expected
    assert get_suggested_missing(validate, [*map(float, codes)]) == expected
    fields = [f"p_{code}" for code in codes]
    suggested = get_suggested_missing(infer_scale, fields, "fields", None)
    assert suggested == [f"p_{code}" for code in expected]
    assert get_suggested_missing(validate, name_codes(codes)) == expected
    assert len(validate(codes, False)) == len(infer_scale(fields, "", NO_MISSING)) == len(codes)


@pytest.mark.parametrize(
    ("codes", "expected"),
    [([-7, -6, 1, 2, 4, 5], [-7, -6]), ([1, 7, 99], [99]), ([1, 2, "a"], ["a"])],
)
def test_a_mapping_has_missing_value_codes_beside_codes_with_gaps(codes, expected):
    assert get_suggested_missing(validate, name_codes(codes)) == expected


@pytest.mark.parametrize(
    "codes",
    [
        *[[1, 2, 3, 5, 8], [0, 1, 3, 9], [-1, 1], [-2, -1, 1, 2], [-5, 0, 5], [1, 9], [1, 99]],
        *[[4, 5, 6, 8], [1, 2, 3, 4, 5, 7], [*range(-3, 100)], [-1, -2, -3], [1, 3, 2]],
    ],
)
def test_other_codes_are_scales(codes):
    assert validate(codes).labels == validate(name_codes(codes)).codes == tuple(codes)


@pytest.mark.parametrize(
    "text",
    [
        "high,low",
        "negative,neutral,positive",
        "medium,low,high",
        "bronze,gold,silver",
        "10 minutes,2 hours,3 days",
        "1 mg,2 mg,8 mg",
        "N0,N1,N1a",
        "No response,Partial response,Complete response",
        "Not sure at all,Somewhat sure,Very sure",
        "Does not apply at all,Applies partly,Applies fully",
        "trifft nicht zu,teils teils,trifft zu",
        "1. Approve strongly,2. Approve not strongly,3. Disapprove not strongly",
    ],
)
def test_other_explicit_labels_are_accepted(text):
    assert validate(text.split(",")).labels == tuple(text.split(","))


@pytest.mark.parametrize(
    "labels",
    [
        [1, 10, 2],
        ["1 star", "10 stars", "2 stars"],
        ["level-1", "level-10", "level-2"],
        ["1-5", "11-20", "21 or more", "6-10"],
        ["$10,000", "$20,000", "$5,000"],
        ["1 worst", "10 best", *"23456789"],
        {"1": "a", "10": "b", "2": "c"},
        ["Adequate", "Excellent", "Good", "Poor", "Very good"],
        ["Somewhat difficult", "Somewhat easy", "Very difficult", "Very easy"],
        {1: "high", 2: "low", 3: "medium"},
    ],
)
def test_labels_sorted_as_text_are_refused(labels):
    with pytest.raises(ScaleError, match=r"sorted as text.*`classes`"):
        validate(labels, False)


def test_the_order_is_checked_without_missing_labels():
    with pytest.raises(ScaleError, match=r"labels=\['low', 'medium', 'high', 'N/A'\]"):
        validate(["high", "low", "medium", "N/A"], ["N/A"])


@pytest.mark.parametrize(
    "text",
    [
        "No,Yes",
        "Poor,Adequate,Good",
        "Strongly oppose,Oppose,Favor,Strongly favor",
        "Not at all,A little,A moderate amount,A lot,A great deal",
        "Not well at all,Slightly well,Very well",
        "Not too happy,Pretty happy,Very happy",
    ],
)
def test_only_descending_words_are_refused_where_the_high_end_matters(text):
    names = text.split(",")
    require_ascending(validate(names), "`top`")
    with pytest.raises(ScaleError, match=r"`top` takes the last label.*classes=.*`reverse`"):
        require_ascending(validate(names[::-1]), "`top`")


@pytest.mark.parametrize("labels", [(3, 2, 1), ("Very easy", "Easy", "Hard", "Very hard")])
def test_a_scale_without_a_known_high_end_may_run_either_way(labels):
    assert not any(is_refused(require_ascending, Scale(x), "") for x in (labels, labels[::-1]))


@pytest.mark.parametrize(
    ("labels", "missing", "message"),
    [
        ({1: "a", 2: "b", 3: "a"}, None, "repeats the name 'a' at the code 3"),
        ({1: "a", 2: "a", 3: "b"}, [2], "not its code 1"),
        (
            {0: "Left", 1: "..", 2: "..", 3: "Right"},
            None,
            "{0: 'Left', 1: '1', 2: '2', 3: 'Right'}",
        ),
    ],
)
def test_codes_that_share_a_name_must_be_one_point(labels, missing, message):
    with pytest.raises(ArgumentError, match=re.escape(message)):
        validate(labels, missing)


def test_missing_codes_may_share_a_name_anywhere():
    labels = {-9: "Missing", 1: "a", 2: "b", 9: "Missing"}
    assert get_suggested_missing(validate, {1: "a", 2: "b", 8: "N/A", 9: "N/A"}) == [8, 9]
    assert validate(labels, get_suggested_missing(validate, labels)).labels == ("a", "b")


def test_public_scales_are_accepted_as_explicit_labels():
    refused = [
        scale.answers[0]
        for scale in PUBLIC_SCALES
        if is_refused(validate, scale.labels, scale.missing) or is_refused(validate, scale.answers)
    ]
    assert (len(PUBLIC_SCALES), refused) == (428, ["1: NOT APPLICABLE/NEVER"])


def test_few_public_scales_need_explicit_labels():
    assert sum(is_refused(infer_scale, scale.answers, "", None) for scale in PUBLIC_SCALES) <= 19


def test_the_error_lists_every_undeclared_non_response_of_a_public_scale():
    scales = [scale for scale in PUBLIC_SCALES if scale.missing]
    unlisted = [
        scale
        for scale in scales
        if not {*scale.missing} <= {*get_suggested_missing(validate, scale.labels)}
    ]
    assert (len(scales), unlisted) == (380, [])
