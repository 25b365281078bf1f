"""Outputs of LLM servers that are not pairs get a message that names the cause."""

import json

import polars as pl
import pytest

RATINGS = [1, 2, 3, 4, 5]
POSITIONS = [{"5": -0.1, "4": -2.4}, {"5": -3.0, "4": -0.1}]
WIDE_POSITIONS = [{"5": -0.1, "4": -2.4, "3": -9.0}]
TRIPLES = [[-0.1, 20, "5"], [-2.4, 19, "4"]]
TEXT_SCORES = [{"label": "5", "score": "0.8"}, {"label": "4", "score": "0.2"}]

#: A column, and the cause that its message names.
MALFORMED_COLUMNS = {
    "maps": (pl.Series([POSITIONS], dtype=pl.List(pl.Map(pl.String, pl.Float64))), "per position"),
    "maps as structs": ([POSITIONS], "one map per position"),
    "wide maps as structs": ([WIDE_POSITIONS], "one map per position"),
    "maps in text": ([json.dumps(POSITIONS)], "one map per position"),
    "wide maps in text": ([json.dumps(WIDE_POSITIONS)], "one map per position"),
    "one-token maps in text": (['[{"5": -0.1}, {".": -0.2}]'], "one map per position"),
    "triples": ([[list(map(str, triple)) for triple in TRIPLES]], r"\[logprob, id, token\]"),
    "triples as structs": ([[dict(zip("abc", t, strict=True)) for t in TRIPLES]], "triples"),
    "triples in text": ([json.dumps(TRIPLES)], r"\[logprob, id, token\] triples"),
    "tuples in text": ([str([(-0.1, 20, None)])], "triples"),
    "text scores": ([TEXT_SCORES], "'score' is stored as text"),
    "text scores in text": ([json.dumps(TEXT_SCORES)], "'score' is stored as text"),
    "map of text": (pl.Series([{"5": "1.0"}], dtype=pl.Map(pl.String, pl.String)), "as text"),
    "map of text in text": (['{"4": 0.5, "5": "0.5"}'], "stored as text"),
    "list of text": ([["0.5", "0.5"]], "stored as text"),
    "list of text in text": (['["0.5", "0.5"]'], "stored as text"),
}


@pytest.mark.parametrize("name", MALFORMED_COLUMNS)
def test_the_message_names_the_cause(core_engine, name):
    column, cause = MALFORMED_COLUMNS[name]
    with core_engine.raises(cause):
        core_engine("decide", column, RATINGS, kind="logits")


@pytest.mark.parametrize(
    "row",
    [
        {"error": {"message": "rate limit"}},
        {"error": {"message": "rate limit", "type": "requests"}},
        {"error": {"message": "rate limit", "type": "requests", "param": None, "code": 429}},
        [{"label": "5", "score": [1]}],
        TEXT_SCORES,
        POSITIONS,
        WIDE_POSITIONS,
        TRIPLES,
    ],
    ids=json.dumps,
)
def test_a_malformed_row_of_text_is_null_unless_strict(core_engine, row):
    valid = '[{"label": "2", "score": 1}]'
    column = [valid, json.dumps(row), json.dumps(row), valid]
    assert core_engine("decide", column, RATINGS, strict=False) == [2, None, None, 2]
    with core_engine.raises("the row .* strict"):
        core_engine("decide", column, RATINGS)


def test_fields_that_are_named_by_their_index_are_a_pair(core_engine):
    assert core_engine.evaluate_row("decide", [{"0": 2, "1": 1.0}], RATINGS) == 2


@pytest.mark.parametrize("byte", "\0\1\2\3")
def test_control_characters_in_a_field_name_are_part_of_it(core_engine, byte):
    """Each row would have more fields, if the byte ended a name."""
    name = f"x{byte}y{byte}z{byte}score\2w"
    rows = [f'[{{"label": "2", {name}: [1], "score": 1}}]']
    rows += [f'[{{"label": "2", {name}: [{" " * offset}1]}}]' for offset in range(16)]
    assert core_engine("decide", rows, RATINGS, strict=False) == [2] + 16 * [None]
