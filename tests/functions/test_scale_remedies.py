"""The advice in each error about a scale gives the right result."""

import pytest
from support.remedies import (
    AGREEMENT,
    ANSWERS,
    CALIBRATOR,
    COUNTS,
    CUMULATIVE,
    DROP,
    EXCEEDANCE,
    FIELDS,
    LEVELS,
    ROW,
    WITH_LEVELS,
    Remedy,
    check_remedy,
    create_enum,
    create_level_call,
    create_pairs,
    create_star_call,
    evaluate_call,
    for_each_spelling,
    get_message,
    parse_final_list,
)

REMEDIES = {
    "pairs without labels": Remedy("pass `labels`", {"row": create_pairs(**FIELDS)}, WITH_LEVELS),
    "pairs with classes": Remedy(
        "drop `classes`",
        create_level_call(create_pairs(**FIELDS), classes=LEVELS),
        {"classes": DROP},
    ),
    "classes without labels": Remedy(
        "`classes` needs `labels`",
        {"row": [0.45, 0.3, 0.25], "classes": ["high", "low", "medium"]},
        WITH_LEVELS,
    ),
    "missing without labels": Remedy("`missing` needs `labels`", {"missing": ["N/A"]}, WITH_LEVELS),
    "label without labels": Remedy(
        "pass `labels`", {"function": "at_least", "argument": "high"}, WITH_LEVELS, 0.45
    ),
    "aggregate without labels": Remedy("needs `labels`", {"function": "median"}, WITH_LEVELS),
    "list from fields": Remedy(
        "pass `labels`", {"function": "probs", "row": FIELDS}, WITH_LEVELS, ROW
    ),
    "exceedance fields": Remedy(
        "pass `labels`", {"row": {"low": 0.7, "medium": 0.45}} | EXCEEDANCE, WITH_LEVELS
    ),
    "only non-responses": Remedy(
        "pass `labels`",
        {"row": {"N/A": 1.0}, "missing": ["N/A"]},
        {"labels": LEVELS, "classes": ["N/A"]},
        None,
    ),
    "absent field": Remedy(
        "pass `classes`", create_star_call({"5": 1, "2": 3}, **COUNTS), {"classes": [5, 2]}, 2
    ),
    "non-response field": Remedy(
        "list non-response fields in `missing`",
        create_level_call(FIELDS | {"Not sure": 9.0}, **COUNTS),
        {"missing": ["Not sure"]},
    ),
    "contradicting classes": Remedy(
        "Drop or correct `classes`",
        create_level_call(FIELDS, classes=["high", "low", "medium"]),
        {"classes": DROP},
    ),
    "numbers out of order": Remedy(
        "Pass `labels`", {"row": {"1": 0.3, "10": 0.45, "2": 0.25}}, {"labels": [1, 2, 10]}, 2
    ),
    "partly known mixed order": Remedy(
        "Pass `labels`",
        {"row": {"Good": 3, "Poor": 1, "Excellent": 1, "Adequate": 1}} | COUNTS,
        {"labels": ["Poor", "Adequate", "Good", "Excellent"]},
        "Good",
    ),
    "descending": Remedy(
        "Pass `labels`",
        {"function": "at_least", "argument": "high", "row": {"high": 0.8, "low": 0.2}},
        {"labels": ["low", "high"]},
        0.8,
    ),
    "partly known descending": Remedy(
        "Pass `labels`",
        {
            "function": "at_least",
            "argument": "Good",
            "row": {"Good": 0.5, "Adequate": 0.3, "Poor": 0.2},
        },
        {"labels": ["Poor", "Adequate", "Good"]},
        0.5,
    ),
    "identifier field": Remedy("Drop them", {"row": {"id": 17} | FIELDS} | COUNTS, {"row": FIELDS}),
    "total field": Remedy("Drop them", {"row": FIELDS | {"All": 1.0}} | COUNTS, {"row": FIELDS}),
    "labels sorted as text": Remedy(
        "pass a list's own order as `classes`",
        {"row": [0.3, 0.45, 0.25], "labels": ["1", "10", "2"]},
        {"labels": ["1", "2", "10"], "classes": ["1", "10", "2"]},
        "2",
    ),
    "code that is a name": Remedy(
        "Pass a list of the labels",
        {"row": 2, "labels": {1: "0", 2: "1"}} | ANSWERS,
        {"labels": [1, 2]},
        2,
    ),
    "everything missing": Remedy(
        "List only the non-response labels", create_level_call(missing=LEVELS), {"missing": ["N/A"]}
    ),
    "repeated label": Remedy("must be distinct", {"labels": ["low", "low", "high"]}, WITH_LEVELS),
    "total without a position": Remedy(
        "list those in `labels` too",
        create_level_call(
            {"low": 0.1, "medium": 0.4, "high": 0.5, "N/A": 1.0}, missing=["N/A"], **CUMULATIVE
        ),
        {"labels": [*LEVELS, "N/A"]},
    ),
    "calibrator in another order": Remedy(
        "pass that as `classes`",
        {
            "function": "recalibrate",
            "calibrator": CALIBRATOR,
            "row": ROW[::-1],
            "labels": LEVELS[::-1],
        },
        {"labels": DROP, "classes": LEVELS[::-1]},
        ROW,
    ),
}


@for_each_spelling
@pytest.mark.parametrize("name", REMEDIES)
def test_the_advice_gives_the_right_result(engine, name):
    check_remedy(engine, REMEDIES[name])


@for_each_spelling
def test_the_suggested_missing_list_can_be_pasted(engine):
    call = {"column": create_enum("Don't know", [*AGREEMENT, "Don't know", 'No "idea"'])}
    missing = parse_final_list(engine, get_message(engine, call))
    assert evaluate_call(engine, call | {"missing": missing}) is None


@for_each_spelling
def test_the_suggested_labels_can_be_pasted(engine):
    call = {"row": {"it's high": 0.45, "it's low": 0.3, "it's medium": 0.25}}
    labels = parse_final_list(engine, get_message(engine, call))
    assert evaluate_call(engine, call | {"labels": labels}) == "it's medium"


@for_each_spelling
@pytest.mark.parametrize(
    "call",
    [
        {"row": {"0": 9, "1": 2, "2": 1}, "labels": [1, 2, 3], "missing": [0]},
        {"row": {"0": 1, "1": 2, "2": 1, "3": 9}, "labels": [0, 1, 2, 3, 4], "missing": [0]},
        create_level_call({"1": 1, "2": 2, "3": 9}, missing=[3]),
    ],
)
def test_a_field_that_missing_lists_is_not_matched_by_position(engine, call):
    assert "pass `classes`" in get_message(engine, call | COUNTS)


@for_each_spelling
def test_a_scale_from_none_to_all_has_no_total_field(engine):
    assert evaluate_call(engine, {"row": {"None": 0.3, "Some": 0.25, "All": 0.45}}) == "Some"
