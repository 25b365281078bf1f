"""The advice in each error about a row or a column's type gives the right result."""

import math
from datetime import date

import duckdb
import polars as pl
import pytest
from support.engines import Column, fetch_column
from support.remedies import (
    AGREEMENT,
    ANSWERS,
    COUNTS,
    CUMULATIVE,
    DROP,
    EXCEEDANCE,
    FIELDS,
    LEVELS,
    LOGITS,
    ROW,
    STARS,
    TOKENS,
    WITH_LEVELS,
    Remedy,
    check_remedy,
    create_enum,
    create_level_call,
    create_pairs,
    create_star_call,
    for_each_spelling,
    get_message,
)

from ordmap_polars._constants import MAX_LABELS

ROW_REMEDIES = {
    "counts": Remedy('pass kind="counts"', create_level_call([30, 25, 45]), COUNTS),
    "positive logits": Remedy(
        'for logits, "logits"', create_level_call([0.1, 2.5, 3.0]), LOGITS, "high"
    ),
    "negative logits": Remedy('pass kind="logits"', create_level_call([-1.2, -1.4, -0.8]), LOGITS),
    "cumulative": Remedy('totals, "cumulative"', create_level_call([0.3, 0.55, 1.0]), CUMULATIVE),
    "exceedance": Remedy('kind="exceedance"', create_level_call([0.7, 0.45]), EXCEEDANCE),
    "absent class": Remedy(
        "pass `classes`", create_level_call([0.6, 0.4]), {"classes": ["medium", "high"]}
    ),
    "five raters": Remedy(
        'raters gave, pass kind="answers"', create_star_call([5, 5, 5, 4, 5]), ANSWERS, 5
    ),
    "three raters": Remedy('kind="answers" for a list', create_star_call([5, 4, 5]), ANSWERS, 5),
    "raters below zero": Remedy(
        'raters gave, pass kind="answers"', {"row": [-1, 1, 1], "labels": [-1, 0, 1]}, ANSWERS, 1
    ),
    "raters in fields": Remedy(
        'gather them in a list and pass kind="answers"',
        create_star_call({"r1": 5, "r2": 5, "r3": 5, "r4": 4, "r5": 5}),
        {"row": [5, 5, 5, 4, 5]} | ANSWERS,
        5,
    ),
    "raters in text": Remedy(
        "parse the text into a list",
        create_star_call("[5, 5, 5, 4, 5]"),
        {"row": [5, 5, 5, 4, 5]} | ANSWERS,
        5,
    ),
    "raters in text, as answers": Remedy(
        "parse it into a list", create_star_call("[5, 5, 4]", **ANSWERS), {"row": [5, 5, 4]}, 5
    ),
    "top-k pairs": Remedy(
        'or pass kind="counts"', create_level_call(create_pairs(medium=0.6, high=0.3)), COUNTS
    ),
    "top-k text": Remedy(
        'or pass kind="counts"', create_level_call('{"medium": 0.6, "high": 0.3}'), COUNTS
    ),
    "top-1 pair": Remedy(
        "set `top_k` to None",
        create_level_call(create_pairs(high=0.45)),
        {"row": create_pairs(**FIELDS)},
    ),
    "null": Remedy('kind="counts" if it means 0', create_level_call([None, 0.6, 0.4]), COUNTS),
    "null logit": Remedy(
        "fill it with -inf",
        create_level_call([None, -0.5, -0.9], **LOGITS),
        {"row": [-math.inf, -0.5, -0.9]},
    ),
    "null total": Remedy(
        "fill it with the value before it",
        create_level_call([0.4, None, 1.0], **CUMULATIVE),
        {"row": [0.4, 0.4, 1.0]},
        "high",
    ),
    "infinity": Remedy(
        'kind="logits" takes -inf', create_level_call([-math.inf, -0.5, -0.9]), LOGITS
    ),
    "last total left out": Remedy(
        "pass `labels` if the last value", {"row": [0.3, 0.55]} | CUMULATIVE, WITH_LEVELS
    ),
    "conditional": Remedy(
        "take the running product",
        create_level_call([0.6, 0.7], **EXCEEDANCE),
        {"row": [0.6, 0.6 * 0.7]},
    ),
    "repeated total": Remedy(
        "Drop the repeat",
        create_level_call('{"low": 0.3, "low": 0.3, "medium": 0.55}', **CUMULATIVE),
        {"row": '{"low": 0.3, "medium": 0.55}'},
    ),
    "label as text": Remedy('labels, pass kind="answers"', create_level_call("medium"), ANSWERS),
    "decimal commas": Remedy(
        "with decimal points", create_level_call("[0,3 0,25 0,45]"), {"row": "[0.3 0.25 0.45]"}
    ),
    "abridged text": Remedy(
        "save it again as JSON", create_level_call("[0.3 ... 0.45]"), {"row": str(ROW)}
    ),
    "nested text": Remedy(
        "Extract the innermost list", create_level_call(str([ROW])), {"row": str(ROW)}
    ),
    "keys without labels": Remedy("pass `labels`", {"row": str(FIELDS)}, WITH_LEVELS),
    "keys with classes": Remedy(
        "drop `classes`", create_level_call(str(FIELDS), classes=LEVELS), {"classes": DROP}
    ),
    "strict": Remedy(
        "pass strict=False", create_level_call([0.1, 0.1, 0.1]), {"strict": False}, None
    ),
    "too many values": Remedy(
        "Use a coarser scale", {"row": [1] * (MAX_LABELS + 1)} | COUNTS, {"row": [1] * 3}, 1
    ),
}

LABEL_REMEDIES = {
    "non-response answer": Remedy(
        "list it in `missing`",
        create_level_call(["medium", "Not sure"], **ANSWERS),
        {"missing": ["Not sure"]},
    ),
    "non-response truth": Remedy(
        "list it in `missing`",
        create_level_call(function="abs_error", argument=Column(["Refused"])),
        {"missing": ["Refused"]},
        None,
    ),
    "non-response key": Remedy(
        "'Refused' is a non-response",
        create_level_call(create_pairs(x=0.01, medium=0.39, Refused=0.6)),
        {"missing": ["Refused"]},
    ),
    "non-response total": Remedy(
        "convert them to probabilities",
        create_level_call(
            create_pairs(medium=0.3, Refused=0.9, high=1.0), missing=["Refused"], **CUMULATIVE
        ),
        {"row": create_pairs(medium=0.3, Refused=0.6, high=0.1), "kind": DROP},
    ),
    "non-response code": Remedy(
        "If 99 stands for no answer, list it in `missing`",
        create_star_call([2, 99, 99], **ANSWERS),
        {"missing": [99]},
        2,
    ),
    "key 0": Remedy(
        "If 0 stands for no answer",
        create_star_call([{"label": 0, "score": 1.0}]),
        {"labels": [0, *STARS]},
        0,
    ),
    "blank key": Remedy(
        "raise `unmatched_tolerance`",
        create_level_call('{" ": 0.2, "medium": 0.8}'),
        {"unmatched_tolerance": 0.25},
    ),
    "other tokens": Remedy(
        "raise `unmatched_tolerance`",
        create_star_call(TOKENS, **LOGITS),
        {"unmatched_tolerance": 0.1},
        2,
    ),
    "unnamed classes": Remedy(
        "Pass `labels` as a map",
        create_level_call(create_pairs(LABEL_1=0.6, LABEL_0=0.4)),
        {"labels": {f"LABEL_{index}": label for index, label in enumerate(LEVELS)}},
    ),
    "misspelt answer": Remedy(
        "closest label is 'medium'", create_level_call("meduim", **ANSWERS), {"row": "medium"}
    ),
    "misspelt field": Remedy(
        "closest label to 'meduim' is 'medium'",
        create_level_call({"low": 0.3, "meduim": 0.25, "high": 0.45}),
        {"row": FIELDS},
    ),
    "misspelt class": Remedy(
        "closest label is 'medium'",
        create_level_call(classes=["low", "meduim", "high"]),
        {"classes": LEVELS},
    ),
    "unknown label": Remedy(
        "Pass one of those",
        create_level_call(function="at_least", argument="top"),
        {"argument": "high"},
        0.45,
    ),
    "indices as classes": Remedy(
        "Give the label at each position", create_level_call(classes=[0, 1, 2]), {"classes": LEVELS}
    ),
}

TYPE_REMEDIES = {
    "numbers as answers": Remedy(
        'pass kind="answers" and `labels`', create_star_call(4), ANSWERS, 4
    ),
    "answers in fields": Remedy(
        "columns in a list", create_star_call({"a": 4, "b": 4}, **ANSWERS), {"row": [4, 4]}, 4
    ),
    "dates as answers": Remedy(
        "cast another type of label to text",
        {"row": date(2020, 1, 2), "labels": ["2020-01-01", "2020-01-02"]} | ANSWERS,
        {"row": "2020-01-02"},
        "2020-01-02",
    ),
    "text fields": Remedy(
        "Cast them",
        create_level_call({name: str(value) for name, value in FIELDS.items()}),
        {"row": FIELDS},
    ),
    "labels in text fields": Remedy(
        "gather them in a list",
        create_level_call({"a": "low", "b": "medium", "c": "high"}),
        {"row": LEVELS} | ANSWERS,
    ),
    "one text field": Remedy("Drop it", create_level_call(FIELDS | {"note": "x"}), {"row": FIELDS}),
    "top-1 struct": Remedy(
        "set `top_k` to None",
        create_level_call({"label": "high", "score": 0.45}),
        {"row": create_pairs(**FIELDS)},
    ),
    "parallel lists": Remedy(
        "into a map or a list of pairs",
        create_level_call({"labels": ["high", "low", "medium"], "scores": [0.45, 0.3, 0.25]}),
        {"row": create_pairs(high=0.45, low=0.3, medium=0.25)},
    ),
    "generated token": Remedy(
        "select the field 'top_logprobs'",
        create_star_call(TOKENS[0] | {"top_logprobs": TOKENS}, unmatched_tolerance=0.1),
        {"row": TOKENS},
        2,
    ),
    "Spark vector": Remedy(
        "Spark vector's 'values'", create_level_call({"type": 1, "values": ROW}), {"row": ROW}
    ),
    "ambiguous pair": Remedy(
        "one number field named `score`",
        create_level_call([{"a": "medium", "b": 1.0, "c": 0.5}]),
        {"row": create_pairs(medium=1.0)},
    ),
    "count before label": Remedy(
        "field named `label`",
        create_star_call([{"n": 2, "stars": 5}], **COUNTS),
        {"row": [{"score": 2, "label": 5}]},
        5,
    ),
    "count after score": Remedy(
        "field named `label`",
        create_star_call([{"score": 5.0, "n": 2}], **COUNTS),
        {"row": [{"label": 5.0, "score": 2}]},
        5,
    ),
    "probabilities as logits": Remedy(
        "drop `kind`",
        create_level_call([{"label": "medium", "prob": 1.0}], **LOGITS),
        {"kind": DROP},
    ),
    "list as truth": Remedy(
        "`truth` must be a column of labels",
        create_level_call(function="abs_error", argument=Column([["low"]])),
        {"argument": Column(["low"])},
        1,
    ),
}

REMEDIES = ROW_REMEDIES | LABEL_REMEDIES | TYPE_REMEDIES


@for_each_spelling
@pytest.mark.parametrize("name", REMEDIES)
def test_the_advice_gives_the_right_result(engine, name):
    check_remedy(engine, REMEDIES[name])


@for_each_spelling
@pytest.mark.parametrize(
    "call",
    [
        create_level_call("Not sure", **ANSWERS),
        create_level_call(function="abs_error", argument=Column(["Not sure"])),
        create_level_call('{"top": 0.5, "Not sure": 0.5}'),
        create_level_call('{"low": 0.5, "Not sure": 1}', **CUMULATIVE),
        {"row": FIELDS | {"Not sure": 0.0}},
        {"column": create_enum("Agree", [*AGREEMENT, "Not sure"])},
    ],
    ids=["answer", "truth", "key", "running total", "field", "enum"],
)
def test_a_non_response_is_not_advised_into_labels(engine, call):
    message = get_message(engine, call)
    assert "missing" in message
    assert "`labels`" not in message


@for_each_spelling
@pytest.mark.parametrize(
    ("answer", "labels"),
    [("Disagree", ["Neutral", "Agree"]), ("6 stars", ["4 stars", "5 stars"])],
)
def test_another_point_of_the_scale_is_not_a_near_miss(engine, answer, labels):
    assert "closest" not in get_message(engine, {"row": answer, "labels": labels} | ANSWERS)


@for_each_spelling
def test_a_positional_list_is_not_advised_as_a_top_k_list(engine):
    assert "top-k" not in get_message(engine, create_level_call([0.5, 0.2, 0.1]))


@for_each_spelling
def test_text_among_the_weights_names_the_first_bad_value(engine):
    weights = Column(["1.5", "2", "n/a", "1,5"])
    assert "'n/a'" in get_message(
        engine, create_level_call(function="median", column=[ROW] * 4, weights=weights)
    )


@pytest.fixture
def header_only_path(tmp_path):
    path = tmp_path / "empty.csv"
    path.write_text("low,medium,high,saved,answer,weight\n")
    return path


@pytest.mark.parametrize(
    "expression",
    [
        pl.struct(LEVELS).ordmap.decide(),
        pl.col("saved").ordmap.abs_error("answer", LEVELS),
        pl.col("answer").ordmap.median(LEVELS, kind="answers", weights="weight"),
    ],
    ids=["struct", "saved list", "weighted answers"],
)
def test_a_header_only_csv_file_gives_no_rows_in_polars(header_only_path, expression):
    frame = pl.read_csv(header_only_path).with_row_index()
    assert frame.group_by("index").agg(result=expression).is_empty()
    assert frame.with_columns(result=expression).is_empty()


@pytest.mark.parametrize(
    "expression",
    [
        "ordmap_decide(struct_pack(low, medium, high))",
        f"ordmap_abs_error(saved, answer, {LEVELS})",
        f"ordmap_median(answer, {LEVELS}, kind := 'answers', weights := weight)",
    ],
    ids=["struct", "saved list", "weighted answers"],
)
def test_a_header_only_csv_file_gives_no_rows_in_sql(header_only_path, expression):
    with duckdb.connect() as connection:
        query = f"SELECT low, {expression} FROM read_csv(?) GROUP BY ALL"
        assert fetch_column(connection, query, [str(header_only_path)]) == []
