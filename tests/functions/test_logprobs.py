"""Log-probabilities are not renormalised: the mass that a row does not list is unmatched."""

import json
import math

import numpy as np
import polars as pl
import pytest
from support.remedies import parse_mapping

RATINGS = [1, 2, 3, 4, 5]
SENTIMENTS = ["negative", "neutral", "positive"]
FULL_ROW = {"1": 0.30, "2": 0.18, "3": 0.17, "4": 0.20, "5": 0.15}
TOP_THREE = {"1": 0.30, "4": 0.20, "2": 0.18}


def create_tokens(probabilities, label_name="token", number_name="logprob"):
    return [
        {label_name: token, number_name: math.log(probability)}
        for token, probability in probabilities.items()
    ]


def create_map(probabilities):
    return {token: math.log(probability) for token, probability in probabilities.items()}


#: Each way to pass a row of log-probabilities: its column, and its options.
FORMATS = {
    "pairs": lambda row: ([create_tokens(row)], {}),
    "pairs as probabilities": lambda row: ([create_tokens(row)], {"kind": "probabilities"}),
    "pairs as logits": lambda row: ([create_tokens(row)], {"kind": "logits"}),
    "scores": lambda row: ([create_tokens(row, "label", "score")], {"kind": "logprobs"}),
    "text pairs": lambda row: ([json.dumps(create_tokens(row, "token", "logProbability"))], {}),
    "text pairs as logits": lambda row: ([json.dumps(create_tokens(row))], {"kind": "logits"}),
    "map": lambda row: (
        pl.Series([create_map(row)], dtype=pl.Map(pl.String, pl.Float64)),
        {"kind": "logprobs"},
    ),
    "text map": lambda row: ([json.dumps(create_map(row))], {"kind": "logprobs"}),
}


@pytest.fixture(params=FORMATS)
def evaluate(request, core_engine):
    def evaluate_row(row, labels=RATINGS, function="decide", **options):
        column, kind_option = FORMATS[request.param](row)
        (result,) = core_engine(function, column, labels, **kind_option, **options)
        return result

    return evaluate_row


def test_a_complete_row_is_read(evaluate):
    assert evaluate(FULL_ROW, function="probs") == pytest.approx(list(FULL_ROW.values()))
    assert evaluate(FULL_ROW, unmatched_tolerance=0) == 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"1": 0.03, "2": 0.015, "3": 0.005}, "lists only 5% of"),
        (TOP_THREE, "68% .* Request more candidates, or raise `unmatched_tolerance`"),
        ({"1": 0.99, "2": 1.0}, "exponentials that sum to 1.99, not 1"),
        ({"1": 0.96, "The": 0.02}, "lists only 98% of"),
        ({"1": 0.5, "The": 0.3}, r"gives mass to \['The'\]"),
    ],
    ids=["generated token unlisted", "top three", "excess", "both parts", "other token"],
)
def test_an_incomplete_or_excessive_row_is_invalid(core_engine, evaluate, row, message):
    with core_engine.raises(message):
        evaluate(row)
    assert evaluate(row, strict=False) is None


def test_the_tolerance_covers_unlisted_and_unmatched_mass_together(evaluate):
    row = {"1": 0.2, "2": 0.6, "The": 0.05}
    assert evaluate(row, unmatched_tolerance=0.199, strict=False) is None
    actual = evaluate(row, function="probs", unmatched_tolerance=0.2)
    assert actual == pytest.approx([0.25, 0.75, 0, 0, 0])


def test_missing_labels_are_listed_mass(evaluate):
    assert evaluate({"1": 0.1, "2": 0.3, "N/A": 0.6}, missing=["N/A"]) == 2


@pytest.mark.parametrize("convert_row", [list, json.dumps])
@pytest.mark.parametrize("logprob", [-9999.0, 1000.0, math.nan, math.inf])
def test_extreme_values_alone_are_invalid(core_engine, convert_row, logprob):
    row = convert_row([{"token": token, "logprob": logprob} for token in "12"])
    with core_engine.raises("lists only 0%|sum to inf|has NaN"):
        core_engine.evaluate_row("decide", row, RATINGS)
    assert core_engine.evaluate_row("decide", row, RATINGS, strict=False) is None


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_logits_in_pairs_are_still_renormalized(core_engine, convert_row):
    row = convert_row(create_tokens(TOP_THREE, number_name="logit"))
    assert core_engine.evaluate_row("decide", row, RATINGS, kind="logits") == 2


def test_each_row_of_text_has_its_own_kind(core_engine):
    logprobs, scores = create_tokens({"2": 1.0}), [{"label": "4", "score": 1.0}]
    rows = [logprobs, [0, 0, 1, 0, 0], scores, {"5": 1}, logprobs + scores]
    actual = core_engine("decide", [*map(json.dumps, rows)], RATINGS, strict=False)
    assert actual == [2, 3, 4, 5, None]


@pytest.mark.parametrize(
    "convert_row", [list, str, lambda row: dict(zip("12345", row, strict=True))]
)
def test_positional_exponentials_must_sum_to_one(core_engine, convert_row):
    logprobs = np.log(list(FULL_ROW.values()))
    rows = [logprobs, logprobs - 1, logprobs + 800, [-math.inf, 0.0, -9999.0, -800.0, -math.inf]]
    column = [convert_row(list(map(float, row))) for row in rows]
    assert core_engine("decide", column, RATINGS, kind="logprobs", strict=False) == [
        3,
        None,
        None,
        2,
    ]
    with core_engine.raises("exponentials that sum to 0.367879, not 1"):
        core_engine("decide", column[:2], RATINGS, kind="logprobs")


def test_prefixes_of_labels_get_the_mapping_to_pass(core_engine, evaluate):
    row = {" Pos": 0.55, "neutral": 0.25, "neg": 0.19, "The": 0.01}
    with core_engine.raises("'pos' is a prefix of the label 'positive'") as error:
        evaluate(row, SENTIMENTS)
    assert "unmatched_tolerance" not in str(error.value)
    assert evaluate(row, parse_mapping(core_engine, str(error.value))) == "positive"


def test_a_prefix_of_several_labels_gets_no_mapping(core_engine, evaluate):
    with core_engine.raises("'ne' is a prefix of each of the labels") as error:
        evaluate({"ne": 0.7, "positive": 0.3}, SENTIMENTS)
    assert "unmatched_tolerance" not in str(error.value)


def test_a_negligible_prefix_is_another_word(core_engine, evaluate):
    with core_engine.raises("raise `unmatched_tolerance`"):
        evaluate({"neutral": 0.8, "The": 0.199, "p": 0.001}, SENTIMENTS)


@pytest.mark.parametrize("convert_row", [list, json.dumps])
@pytest.mark.parametrize("label_name", ["token", "decoded_token", "tok_str"])
@pytest.mark.parametrize(
    "labels", [list(range(1, 11)), [1.0, 1.5, 2.0], ["1", "Good", "good enough"]], ids=str
)
def test_tokens_are_refused_where_one_label_starts_another(
    core_engine, convert_row, label_name, labels
):
    row = convert_row(create_tokens({"1": 1.0}, label_name))
    with core_engine.raises("starts with the label .* many tokenizers split") as error:
        core_engine.evaluate_row("decide", row, labels, strict=False)
    mapping = parse_mapping(core_engine, str(error.value))
    assert core_engine.evaluate_row("decide", row, mapping) == labels[0]


def test_a_missing_code_can_be_split_too(core_engine):
    row = create_tokens({"9": 1.0})
    with core_engine.raises("'99' starts with the label '9'"):
        core_engine.evaluate_row("decide", row, list(range(10)), missing=[99])


@pytest.mark.parametrize("convert_row", [list, json.dumps])
def test_a_label_field_is_not_a_token(core_engine, convert_row):
    row = convert_row(create_tokens({"10": 0.7, "1": 0.3}, "label"))
    assert core_engine.evaluate_row("decide", row, list(range(1, 11))) == 10


@pytest.mark.parametrize("options", [{}, {"kind": "logits"}], ids=repr)
def test_no_backend_decides_from_a_truncated_row(engine, options):
    assert engine.evaluate_row("decide", create_tokens(FULL_ROW), RATINGS, kind="logits") == 3
    with engine.raises("the row"):
        engine.evaluate_row("decide", create_tokens(TOP_THREE), RATINGS, **options)


def test_no_backend_reads_the_token_1_beside_the_label_10(engine):
    with engine.raises("many tokenizers split"):
        engine.evaluate_row("decide", create_tokens({"1": 1.0}), [*range(1, 11)], kind="logits")
