"""`missing`, and `labels` as a mapping from codes to names."""

import polars as pl
import pytest
from support.engines import Column, create_engine

import ordmap_polars as om

LEVELS = ["low", "medium", "high"]
UNKNOWN = "Don't know"
VALUE_LABELS = {1: "low", 2: "medium", 3: "high", 9: UNKNOWN}
SHARES = pytest.approx([0.5, 0.25, 0.25])


def test_a_missing_answer_is_null(core_engine):
    answers = ["high", "don\u2019t know", "9"]
    actual = core_engine("decide", answers, LEVELS, kind="answers", missing=[UNKNOWN, "9"])
    assert actual == ["high", None, None]


def test_another_answer_outside_the_scale_stays_an_error(core_engine):
    with core_engine.raises("answer 8 is outside the scale"):
        core_engine("decide", [1, 9, 8], [1, 2], kind="answers", missing=[9])


def test_an_inferred_scale_drops_its_missing_labels(core_engine):
    answers = pl.Series(["high", UNKNOWN, "low"], dtype=pl.Enum(["low", UNKNOWN, "medium", "high"]))
    assert core_engine("probs", answers, missing=[UNKNOWN]) == [[0, 0, 1], None, [1, 0, 0]]
    assert core_engine("decide", answers, missing=[UNKNOWN]) == ["high", None, "low"]


def test_distances_skip_a_missing_label_within_the_scale(core_engine):
    truth = Column(["high", UNKNOWN], pl.Enum(["low", UNKNOWN, "medium", "high"]))
    assert core_engine("abs_error", [[1.0, 0, 0]] * 2, truth, missing=[UNKNOWN]) == [2, None]


@pytest.mark.parametrize(
    ("row", "labels", "options"),
    [
        ([0.4, 0.2, 0.2, 0.2], [*LEVELS, UNKNOWN], {}),
        ([0.2, 0.4, 0.2, 0.2], [UNKNOWN, *LEVELS], {}),
        ([0.5, 0.25, 0.25], [UNKNOWN, *LEVELS], {}),
        ("[0.4, 0.2, 0.2, 0.2]", VALUE_LABELS, {}),
        ([0.2, 0.2, 0.4, 0.2], LEVELS, {"classes": [UNKNOWN, "high", "low", "medium"]}),
        ([0.4, 0.6, 0.8], ["low", UNKNOWN, "medium", "high"], {"kind": "cumulative"}),
        ({"p_dont_know": 0.2, "p_high": 0.2, "p_low": 0.4, "p_medium": 0.2}, LEVELS, {}),
        ({"high": 0.25, "low": 0.5, "medium": 0.25}, VALUE_LABELS, {}),
        ({"p9": 0.2, "p1": 0.4, "p2": 0.2, "p3": 0.2}, VALUE_LABELS, {}),
        ('{"low": 0.4, "medium": 0.2, "high": 0.2, "Don\'t know": 0.2}', LEVELS, {}),
        (
            [{"label": k, "p": p} for k, p in [(1, 0.4), (2, 0.2), (3, 0.2), (9, 0.2)]],
            VALUE_LABELS,
            {},
        ),
    ],
)
def test_missing_mass_is_dropped_and_the_rest_renormalised(core_engine, row, labels, options):
    assert core_engine.evaluate_row("probs", row, labels, missing=[UNKNOWN], **options) == SHARES


def test_a_struct_s_missing_field_leaves_its_inferred_scale(core_engine):
    row = {"p_low": 0.1, "p_dont_know": 0.6, "p_medium": 0.1, "p_high": 0.2}
    assert core_engine.evaluate_row("decide", row, missing=[UNKNOWN]) == "p_high"


def test_the_sum_is_checked_before_missing_mass_is_dropped(core_engine):
    with core_engine.raises("sums to 1.5"):
        core_engine.evaluate_row("decide", [0.5, 0.5, 0.5], [1, 2, 9], missing=[9])


def test_a_row_with_only_missing_mass_is_null(core_engine):
    assert core_engine.evaluate_row("decide", [0.0, 0, 1], [1, 2, 9], missing=[9]) is None


def test_pooled_counts_leave_out_missing_counts(core_engine):
    pooled = core_engine("pool", [[1, 0, 90], [0, 3, 0]], [1, 2, 9], kind="counts", missing=[9])
    assert pooled == [[0.25, 0.75]]


def test_scores_cover_the_kept_labels(core_engine):
    assert core_engine.evaluate_row("mean", [0.25, 0.25, 0.5], [0, 10], [1, 2, 9], missing=[9]) == 5


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ([0.5, 0.5], {}, "`missing` needs `labels`"),
        ([0.5, 0.5], {"labels": [9]}, "lists every label"),
        ([0.5, 1.0], {"labels": [1], "classes": [1, 9], "kind": "cumulative"}, "in `labels` too"),
    ],
)
def test_missing_needs_a_scale_that_places_it(core_engine, row, options, message):
    with core_engine.raises(message):
        core_engine.evaluate_row("decide", row, missing=[9], **options)


@pytest.mark.parametrize("answers", [[3, 9, 1], [3.0, 9.0, 1.0], ["HIGH", UNKNOWN, "1"]])
def test_value_labels_match_by_code_or_name_and_give_names(core_engine, answers):
    actual = core_engine("decide", answers, VALUE_LABELS, kind="answers", missing=[9])
    assert actual == ["high", None, "low"]


@pytest.mark.parametrize("missing", [["Refused"], [0]])
@pytest.mark.parametrize(
    "labels",
    [{0: "Refused", 1: "a", 2: "b", 3: "c", 4: "d"}, {1: "a", 2: "b", 4: "d", 0: "Refused"}],
)
def test_a_missing_label_s_code_is_not_a_position(core_engine, labels, missing):
    row = {"0": 1, "1": 2, "2": 1, "3": 9}
    with core_engine.raises("do not match `labels`"):
        core_engine.evaluate_row("decide", row, labels, kind="counts", missing=missing)


@pytest.mark.parametrize("missing", [[UNKNOWN, "Refused"], [8, 9], [8.0, 9.0]])
@pytest.mark.parametrize("field", ["9", "Refused"])
def test_a_field_names_a_missing_label_by_code_or_name(core_engine, field, missing):
    labels = {1: "low", 2: "high", 8: UNKNOWN, 9: "Refused"}
    row = {field: 9, "2": 3, "1": 1}
    actual = core_engine.evaluate_row("probs", row, labels, kind="counts", missing=missing)
    assert actual == [0.25, 0.75]


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (VALUE_LABELS, {}),
        (VALUE_LABELS, {"missing": []}),
        ([*LEVELS, UNKNOWN], {}),
        ({-1: "Refused", 1: "low", 2: "high"}, {}),
        (VALUE_LABELS | {99: "Refused"}, {"missing": [99]}),
    ],
)
def test_an_unlisted_non_response_cannot_end_labels(core_engine, labels, options):
    with core_engine.raises("include the non-response labels"):
        core_engine("decide", [1], labels, kind="answers", strict=False, **options)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (VALUE_LABELS, {"missing": False}),
        ({1: "No", 2: UNKNOWN, 3: "Yes"}, {}),
        ([*LEVELS, UNKNOWN], {"missing": False}),
    ],
    ids=["mapping", "midpoint", "list"],
)
def test_a_non_response_may_be_a_point_on_the_scale(core_engine, labels, options):
    assert core_engine("decide", [UNKNOWN], labels, kind="answers", **options) == [UNKNOWN]


def test_a_table_refuses_an_unlisted_non_response_in_value_labels():
    with pytest.raises(om.exceptions.ScaleError, match="include the non-response labels"):
        om.shares(pl.DataFrame({"q": [1, 9]}), "q", labels=VALUE_LABELS)


def test_value_labels_accept_a_missing_that_varies_in_sql():
    options = {"kind": "answers", "missing": Column([[9], [9]])}
    assert create_engine("native")("decide", [3, 9], VALUE_LABELS, **options) == ["high", None]


def test_a_chained_function_inherits_a_non_response_that_is_a_point():
    probs = om.Ordmap("q").probs(VALUE_LABELS, kind="answers", missing=False)
    assert pl.DataFrame({"q": [9]}).select(probs.ordmap.decide()).item() == UNKNOWN


def test_a_label_argument_may_be_a_code(core_engine):
    assert (
        core_engine.evaluate_row("at_least", [0.5, 0.25, 0.25], 2, VALUE_LABELS, missing=[9]) == 0.5
    )


@pytest.mark.parametrize(("tolerance", "expected"), [(0.2, [0.5, 0.5]), (0.19, None), (0, None)])
def test_unmatched_tolerance_bounds_the_dropped_mass(core_engine, tolerance, expected):
    row = [{"label": k, "score": p} for k, p in [("1", 0.4), ("2", 0.4), ("The", 0.2)]]
    options = {"unmatched_tolerance": tolerance, "strict": False}
    assert core_engine.evaluate_row("probs", row, [1, 2], **options) == expected


def test_a_row_with_only_unmatched_mass_has_no_label(core_engine):
    row = [{"label": "The", "score": 1.0}]
    assert core_engine.evaluate_row("decide", row, [1, 2], unmatched_tolerance=1) is None
