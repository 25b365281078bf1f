"""Checks that an error's advice, followed literally, gives the right result."""

import ast
import re
from dataclasses import dataclass

import polars as pl
import pytest
from support.engines import Column, DuckDBEngine, create_engine, fetch_column

LEVELS = ["low", "medium", "high"]
STARS = [1, 2, 3, 4, 5]
AGREEMENT = ["Disagree", "Neutral", "Agree"]
ROW = [0.3, 0.25, 0.45]
FIELDS = dict(zip(LEVELS, ROW, strict=True))
CALIBRATOR = {"version": 1, "labels": LEVELS, "coefficients": [1.0, 0, 0, 0, 0, 0]}
TOKENS = [{"token": "2", "logprob": -0.1}, {"token": "The", "logprob": -2.5}]
DROP = object()


@dataclass
class Remedy:
    """A failing call, its advice, the changes to the call that follow it, and the result.

    A call is a dictionary of options, with `row` or `column`, and `function` and `argument`.
    """

    advice: str
    call: dict
    changes: dict
    expected: object = "medium"


def create_pairs(**scores):
    return [{"label": label, "score": score} for label, score in scores.items()]


def create_enum(answer, categories):
    return pl.Series([answer], dtype=pl.Enum(categories))


def evaluate_call(engine, call):
    options = {name: value for name, value in call.items() if value is not DROP}
    row, function, args = options.pop("row", ROW), options.pop("function", "decide"), ()
    if "argument" in options:
        args = (options.pop("argument"),)
    (result,) = engine(function, options.pop("column", [row]), *args, **options)
    return result


def get_message(engine, call):
    with pytest.raises(engine.error_type) as error:
        evaluate_call(engine, call)
    return str(error.value)


def respell_advice(engine, advice):
    if not isinstance(engine, DuckDBEngine):
        return advice
    return advice.replace("=False", "=false").replace("=", " := ").replace('"', "'")


def parse_final_list(engine, message):
    """Evaluate the list that ends a message, in the engine's language."""
    literal = re.search(r"(?:=|such as) ?(\[.*\])", message)[1]
    if isinstance(engine, DuckDBEngine):
        return fetch_column(engine.connection, f"SELECT {literal}")[0]
    return ast.literal_eval(literal)


def parse_mapping(engine, message):
    """Evaluate the `labels` that a message shows, in the engine's language."""
    literal = re.search(r"labels(?:=| := )((?:MAP )?\{.*?\})", message)[1]
    if isinstance(engine, DuckDBEngine):
        return fetch_column(engine.connection, f"SELECT {literal}")[0]
    return ast.literal_eval(literal)


def create_level_call(row=ROW, **options):
    return {"row": row, "labels": LEVELS} | options


def create_star_call(row, **options):
    return {"row": row, "labels": STARS} | options


def create_weighted_call(*weights):
    return create_level_call(
        function="median", column=[[1, 0, 0], ROW], weights=Column(list(weights))
    )


ANSWERS = {"kind": "answers"}
COUNTS = {"kind": "counts"}
LOGITS = {"kind": "logits"}
CUMULATIVE = {"kind": "cumulative"}
EXCEEDANCE = {"kind": "exceedance"}
WITH_LEVELS = {"labels": LEVELS}


#: One engine for each spelling of the messages.
MESSAGE_ENGINES = [create_engine("eager"), create_engine("native")]
for_each_spelling = pytest.mark.parametrize("engine", MESSAGE_ENGINES, ids=["eager", "native"])


def check_remedy(engine, remedy):
    assert respell_advice(engine, remedy.advice) in get_message(engine, remedy.call)
    actual = evaluate_call(engine, remedy.call | remedy.changes)
    assert actual == pytest.approx(remedy.expected, abs=1e-5)
