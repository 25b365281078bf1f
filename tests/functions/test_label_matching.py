"""Inputs that could be matched to the wrong labels give the right label or an error."""

import polars as pl
import pytest
from support.engines import Column

STARS = [1, 2, 3, 4, 5]
LEVELS = ["low", "medium", "high"]
UNDIRECTED_ROWS = [{"high": 0.8, "low": 0.2}, {"cold": 0.8, "hot": 0.2}]


def build_pairs(fields, *rows):
    return [dict(zip(fields.split(), row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (build_pairs("token tokenId logProbability", ("1", 16, -0.01), ("5", 20, -9.0)), 1),
        (build_pairs("log_probability token token_id", (-0.01, "1", 16), (-9.0, "5", 20)), 1),
        (build_pairs("token bytes logprob", ("4", [52], -0.1), ("2", [50], -2.4)), 4),
        (build_pairs("logprob rank decoded_token", (-0.1, 1, "4"), (-2.4, 2, "2")), 4),
        (build_pairs("id token bytes logprob", (5, "4", [52], -0.1), (1, "2", [50], -2.4)), 4),
        (build_pairs("score token token_str sequence", (9.0, 1, "4", "a"), (0.0, 5, "2", "b")), 4),
        (build_pairs("key value", (4, 9), (2, 1)), 4),
        (build_pairs("stars amount", (4, 9), (2, 1)), 4),
        (build_pairs("amount grade", (9, "4"), (1, "2")), 4),
        (build_pairs("token logprob", ("\u25814", -1.2), ("\u01204", -1.2), ("2", -0.9)), 4),
    ],
)
def test_pair_fields_are_found_by_name_or_type(engine, row, expected):
    assert engine.evaluate_row("decide", row, STARS, kind="logits") == expected


def test_ambiguous_pair_fields_are_listed_in_the_error(engine):
    row = build_pairs("grade first second", ("4", 1.0, 1.0))
    with engine.raises("grade.*first.*second"):
        engine.evaluate_row("decide", row, STARS, strict=False)


@pytest.mark.parametrize("name", ["top_logprobs", "topCandidates"])
def test_generated_tokens_are_refused(engine, name):
    row = build_pairs(f"token logprob {name}", ("4", -0.1, [{"token": "2", "logprob": -2.4}]))
    with engine.raises("generated tokens"):
        engine.evaluate_row("decide", row, STARS, kind="logits", strict=False)


@pytest.mark.parametrize("name", ["prob", "Probability"])
def test_a_probability_field_is_refused_as_logits(engine, name):
    row = build_pairs(f"token {name}", ("4", 0.9), ("2", 0.1))
    with engine.raises("does not fit the pair's field"):
        engine.evaluate_row("decide", row, STARS, kind="logits", strict=False)


@pytest.mark.parametrize("fields", ["n stars", "len stars", "votes score"])
def test_a_leading_count_is_not_the_label(engine, fields):
    with engine.raises("cannot tell the label and the number"):
        engine.evaluate_row("decide", build_pairs(fields, (2, 5)), STARS, kind="counts")


@pytest.mark.parametrize("fields", ["stars n", "n count"])
def test_a_count_name_is_accepted_where_the_number_is_clear(engine, fields):
    assert engine.evaluate_row("decide", build_pairs(fields, (5, 2)), STARS, kind="counts") == 5


def test_typographic_apostrophes_match_plain_ones(engine):
    labels = ["Don't like", "Like"]
    assert engine("decide", ["Don\u2019t like"], labels, kind="answers") == ["Don't like"]


@pytest.mark.parametrize(
    ("row", "labels", "kind"),
    [
        ({"2": 0.1, "3": 0.6, "4": 0.8, "5": 1.0}, STARS, "cumulative"),
        ({"p1": 8, "p2": 1, "p3": 1}, ["Priority 3", "Priority 2", "Priority 1"], "counts"),
        (dict.fromkeys("12345", 0.2), [1, 2, 3, 4, 50], "probabilities"),
        ({"a": 8, "b": 1, "c": 1}, ["Grade C", "Grade B", "Grade A"], "counts"),
    ],
)
def test_field_numbers_that_contradict_the_labels_are_refused(engine, row, labels, kind):
    with engine.raises("do not match `labels`.*`classes`"):
        engine.evaluate_row("decide", row, labels, kind=kind, strict=False)


@pytest.mark.parametrize(
    ("row", "labels"),
    [
        ({"LABEL_0": 0.8, "LABEL_1": 0.2}, ["1 star", "2 stars"]),
        ({"p1": 0.8, "p2": 0.2}, ["1 star", "2 stars"]),
        ({"p1": 0.8, "p2": 0.2}, ["no", "yes"]),
        ({"-2": 0.8, "-1": 0.2}, [1, 2]),
    ],
)
def test_other_numbered_fields_match_by_position(engine, row, labels):
    assert engine.evaluate_row("decide", row, labels) == labels[0]


def test_classes_that_contradict_the_fields_are_refused(engine):
    row = {"low": 0.8, "medium": 0.1, "high": 0.1}
    with engine.raises("`classes` contradicts"):
        engine.evaluate_row("decide", row, LEVELS, classes=["high", "low", "medium"])


def test_classes_resolves_contradicting_field_numbers(engine):
    row = {"p1": 0.1, "p2": 0.1, "p3": 0.8}
    assert engine.evaluate_row("decide", row, [1, 2, 50], classes=[1, 2, 50]) == 50


def test_an_enum_with_a_non_response_is_refused(engine):
    column = pl.Series(
        ["Don't know"], dtype=pl.Enum(["Disagree", "Neutral", "Agree", "Don't know"])
    )
    with engine.raises("non-response"):
        engine("at_least", column, "Agree", strict=False)


@pytest.mark.parametrize("function", ["abs_error", "rps"])
@pytest.mark.parametrize("names", [["high", "low", "medium"], ["1 star", "10 stars", "2 stars"]])
def test_an_enum_of_truths_that_is_sorted_as_text_is_refused(engine, function, names):
    with engine.raises("look sorted as text.*`labels`"):
        engine.evaluate_row(function, [1.0, 0, 0], Column(names[:1], pl.Enum(names)), strict=False)


@pytest.mark.parametrize(
    "row", [{"medium": 0.25, "high": 0.45, "low": 0.3}, {"H": 0.45, "L": 0.3, "M": 0.25}]
)
def test_fields_out_of_scale_order_are_refused(engine, row):
    with engine.raises("Pass `labels`"):
        engine.evaluate_row("decide", row, strict=False)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["id", *LEVELS], "identifier or a total"),
        (["Unnamed: 0", *LEVELS], "identifier or a total"),
        ([*LEVELS, "total"], "identifier or a total"),
        (["Good", "Poor", "Excellent", "Adequate"], "not in scale order"),
        (["p_good", "p_poor", "p_excellent", "p_adequate"], "not in scale order"),
        ([*LEVELS, "No idea"], "non-response"),
    ],
)
@pytest.mark.parametrize("is_enum", [False, True])
def test_an_ambiguous_scale_with_an_extra_name_is_refused(engine, names, message, is_enum):
    row = dict.fromkeys(names, 1 / len(names))
    with engine.raises(message):
        engine("decide", pl.Series(names, dtype=pl.Enum(names)) if is_enum else [row], strict=False)


@pytest.mark.parametrize("names", [["None", "Some", "All"], ["Poor", "Adequate", "Good"]])
def test_an_ascending_scale_with_an_unknown_name_is_accepted(engine, names):
    row = dict(zip(names, [0.5, 0.25, 0.25], strict=True))
    assert engine.evaluate_row("at_least", row, names[1]) == 0.5


def test_descending_known_names_have_no_direction(engine):
    with engine.raises("no sure direction"):
        engine.evaluate_row("at_least", {"Good": 0.5, "Adequate": 0.25, "Poor": 0.25}, "Good")


def test_an_alphabetical_common_scale_is_accepted(engine):
    row = {"negative": 0.4, "neutral": 0.25, "positive": 0.35}
    assert engine.evaluate_row("decide", row) == "neutral"


@pytest.mark.parametrize("row", UNDIRECTED_ROWS)
@pytest.mark.parametrize("is_enum", [False, True])
@pytest.mark.parametrize(
    "function", ["at_least", "quantile", "interval", "conformal_interval", "mean", "decide_by_loss"]
)
def test_directed_functions_refuse_an_undirected_scale(engine, row, is_enum, function):
    names = list(row)
    column = pl.Series(names, dtype=pl.Enum(names)) if is_enum else [row]
    ones = [1] * len(names)
    arguments = {"at_least": names[0], "mean": ones, "decide_by_loss": [ones] * len(names)}
    with engine.raises("no sure direction.*`labels`"):
        engine(function, column, arguments.get(function, 0.25), strict=False)


@pytest.mark.parametrize("row", UNDIRECTED_ROWS)
@pytest.mark.parametrize("function", ["decide", "mode"])
def test_other_functions_accept_an_undirected_scale(engine, row, function):
    assert engine.evaluate_row(function, row) == next(iter(row))


def test_labels_give_the_direction(engine):
    assert engine.evaluate_row("at_least", UNDIRECTED_ROWS[0], "high", ["low", "high"]) == 0.8
