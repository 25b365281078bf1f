"""How each item gets its scale, its `classes` and its `kind`."""

import re
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import LEVELS, STARS, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError, InvalidRowError, ScaleError

ANSWERS = pl.DataFrame({"q1": [1, 2, 9, 2], "q2": ["low", "high", "high", "high"]})
LABELS = {"q1": {1: "Never", 2: "Often", 9: "Refused"}, "q2": LEVELS}


def test_each_item_has_its_own_labels_and_missing(to_source):
    ignored = {"other": {1: "high", 2: "low", 3: "medium", 4: None}}
    table = om.shares(
        to_source(ANSWERS), ["q1", "q2"], labels=LABELS | ignored, missing={"q1": [9], "other": [1]}
    )
    assert table.select("item", "label", "share").rows() == [
        ("q1", "Never", 1 / 3),
        ("q1", "Often", 2 / 3),
        ("q2", "low", 0.25),
        ("q2", "medium", 0),
        ("q2", "high", 0.75),
    ]


def test_an_item_without_an_entry_has_no_labels():
    with pytest.raises(ScaleError, match=r"column 'q1'.*pass `labels`"):
        om.shares(ANSWERS, ["q2", "q1"], labels={"q2": LEVELS})
    frame = ANSWERS.cast({"q2": pl.Enum(LEVELS)})
    assert om.shares(frame, "q2", labels={"q1": [1, 2]})["label"].to_list() == LEVELS


def test_an_iterator_serves_all_items():
    frame = pl.DataFrame({"a": [1], "b": [2]})
    assert om.shares(frame, ["a", "b"], labels=iter([1, 2]))["share"].to_list() == [1, 0, 0, 1]


def test_text_and_booleans_are_answers(to_source):
    data = to_source(ANSWERS.with_columns(yes=pl.col("q1") > 1))
    assert om.shares(data, "q2", labels=LEVELS)["share"].to_list() == [0.25, 0, 0.75]
    assert om.shares(data, "yes", labels=["No", "Yes"])["share"].to_list() == [0.25, 0.75]


def test_text_holds_probabilities_with_kind_or_truth():
    frame = pl.DataFrame({"p": ["[0.25, 0.75]"], "y": 2})
    assert om.shares(frame, "p", labels=[1, 2], kind="probabilities")["share"][1] == 0.75
    assert om.compare(frame, "p", truth="y", labels=[1, 2])["ordmap"][0] == 0
    with pytest.raises(InvalidRowError, match="outside the scale"):
        om.shares(frame, "p", labels=[1, 2])


def test_classes_and_kind_may_differ_by_model():
    frame = simulate_rows(80).with_columns(q=pl.col("p"))
    compare = partial(om.compare_models, columns=["p", "q"], truth="y", labels=STARS)
    converted = frame.with_columns(q=np.log(frame["p"].to_numpy()[:, ::-1]))
    actual = compare(converted, classes={"q": STARS[::-1]}, kind={"q": "logits"})
    assert_frame_equal(actual, compare(frame))
    with pytest.raises(ArgumentError, match=r"`classes` has entries for \['Q'\]"):
        compare(converted, classes={"Q": STARS[::-1]})


@pytest.mark.parametrize("rename", [lambda column: column, lambda column: column.alias("p")])
@pytest.mark.parametrize("labels", [None, STARS])
def test_a_chained_item_is_read_in_scale_order(to_source, rename, labels):
    frame = simulate_rows(80)
    options = {"classes": STARS[::-1], "kind": "logits"}
    converted = frame.with_columns(p=np.log(frame["p"].to_numpy()[:, ::-1]))
    column = rename(pl.col("p").ordmap.probs(STARS, **options))
    actual = om.compare(to_source(converted), column, truth="y", labels=labels, **options)
    assert_frame_equal(actual, om.compare(frame, "p", truth="y", labels=STARS))


@pytest.mark.parametrize(
    "call",
    [
        om.shares,
        partial(om.shares, labels=STARS),
        partial(om.summarize_items, labels=STARS, strict=False),
        partial(om.compare, truth="y", labels=STARS),
        partial(om.compare_models, truth="y", labels=STARS),
        partial(om.fit_calibrator, truth="y", labels=STARS),
    ],
)
def test_wide_columns_get_the_call_that_gathers_them(call):
    frame = simulate_rows(60)
    columns = {f"probability of the rating {x}": pl.col("p").arr.get(x - 1) for x in STARS}
    frame = frame.with_columns(**columns)
    with pytest.raises(om.exceptions.OrdmapError, match=r"pl\.struct\(") as caught:
        call(frame, list(columns))
    remedy = eval(re.search(r"pl\.struct\(.*\)", str(caught.value))[0])
    assert_frame_equal(om.shares(frame, remedy, labels=STARS), om.shares(frame, "p", labels=STARS))


def test_fractions_that_are_labels_are_answers():
    frame = pl.DataFrame({"a": [0.5], "b": [0.5]})
    assert om.shares(frame, ["a", "b"], labels=[0, 0.5, 1])["share"].to_list() == [0, 1, 0] * 2
    with pytest.raises(ColumnTypeError, match="not answers"):
        om.shares(frame, ["a", "b"], labels=[0, 1])
