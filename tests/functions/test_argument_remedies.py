"""The advice in each error about an argument gives the right result."""

import duckdb
import polars as pl
import pytest
from support.engines import create_engine, fetch_column
from support.remedies import (
    CALIBRATOR,
    COUNTS,
    LEVELS,
    ROW,
    WITH_LEVELS,
    Remedy,
    check_remedy,
    create_level_call,
    create_weighted_call,
    evaluate_call,
    for_each_spelling,
    get_message,
)

WEIGHT_REMEDIES = {
    "negative weight": Remedy(
        "set it to null", create_weighted_call(-1.0, 1.0), create_weighted_call(None, 1.0)
    ),
    "text weight": Remedy(
        "set it to null", create_weighted_call("n/a", "1"), create_weighted_call(None, "1")
    ),
    "boolean weight": Remedy(
        "a column of numbers", create_weighted_call(False, True), create_weighted_call(0, 1)
    ),
    "overflow": Remedy(
        "Divide them all by one constant",
        create_weighted_call(1.7e308, 1.7e308),
        create_weighted_call(1.7, 1.7),
        "low",
    ),
}

ARGUMENT_REMEDIES = {
    "unknown kind": Remedy("'counts'", create_level_call(kind="count"), COUNTS),
    "text as labels": Remedy("`labels` must be", {"labels": "low, medium, high"}, WITH_LEVELS),
    "text as missing": Remedy(
        "list of strings", create_level_call(missing="N/A"), {"missing": ["N/A"]}
    ),
    "null label": Remedy("strings or finite numbers", {"labels": [*LEVELS, None]}, WITH_LEVELS),
    "repeated class": Remedy(
        "must be distinct", create_level_call(classes=["low", "LOW", "high"]), {"classes": LEVELS}
    ),
    "percentage as q": Remedy(
        "from 0 to 1", create_level_call(function="quantile", argument=50), {"argument": 0.5}
    ),
    "zero coverage": Remedy(
        "above 0",
        create_level_call(function="interval", argument=0),
        {"argument": 0.05},
        {"lower": "medium", "upper": "medium"},
    ),
    "too few scores": Remedy(
        "the scale has 3",
        create_level_call(function="mean", argument=[0, 1]),
        {"argument": [0, 1, 2]},
        1.15,
    ),
    "rectangular loss": Remedy(
        "K x K",
        create_level_call(function="decide_by_loss", argument=[[0, 1, 2]]),
        {"argument": [[0, 1, 2], [1, 0, 1], [2, 1, 0]]},
    ),
    "incomplete calibrator": Remedy(
        "Fit the calibrator again",
        {"function": "recalibrate", "calibrator": CALIBRATOR | {"coefficients": [1.0]}},
        {"calibrator": CALIBRATOR},
        ROW,
    ),
}

REMEDIES = WEIGHT_REMEDIES | ARGUMENT_REMEDIES


@for_each_spelling
@pytest.mark.parametrize("name", REMEDIES)
def test_the_advice_gives_the_right_result(engine, name):
    check_remedy(engine, REMEDIES[name])


def test_labels_that_differ_within_a_group_can_be_grouped_by():
    query = (
        "SELECT ordmap_median(p, labels) FROM (VALUES ([1, 0], ['a', 'b']), ([0, 1], ['x', 'y'])) "
        "AS source(p, labels)"
    )
    with duckdb.connect() as connection:
        with pytest.raises(duckdb.Error, match="group by it too"):
            fetch_column(connection, query)
        assert fetch_column(connection, f"{query} GROUP BY labels ORDER BY labels") == ["a", "y"]


def test_a_constant_weight_is_advised_as_a_literal():
    with pytest.raises(ValueError, match=r"use pl\.lit"):
        pl.col("p").ordmap.median(LEVELS, weights=2)
    median = pl.col("p").ordmap.median(LEVELS, weights=pl.lit(2))
    assert pl.DataFrame({"p": [ROW]}).select(median).item() == "medium"


def test_labels_past_64_bits_are_advised_as_strings():
    engine, call = create_engine("eager"), {"labels": [0, 2**70, 2**71]}
    assert "as strings" in get_message(engine, call)
    assert evaluate_call(engine, {"labels": [*map(str, call["labels"])]}) == str(2**70)
