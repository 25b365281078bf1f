"""`classes` and `kind` are refused on another call's probabilities in scale order."""

import duckdb
import pytest
from support.engines import fetch_column

LEVELS, SORTED = "['low', 'medium', 'high']", "['high', 'low', 'medium']"
PROBS = f"ordmap_probs(p, {LEVELS}, classes := {SORTED})"
CALIBRATOR = f"""{{version: 2, labels: {LEVELS}, classes: {SORTED}, kind: NULL,
    coefficients: [1, 0, 0, 0, 0, 0, 0]}}"""


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT ordmap_decide({PROBS}, {LEVELS}, classes := {SORTED}) FROM t",
        f"SELECT ordmap_decide({PROBS}, {LEVELS}, kind := 'logits') FROM t",
        f"SELECT ordmap_decide(ordmap_pool(p, {LEVELS}), {LEVELS}, classes := {SORTED}) FROM t",
        f"SELECT ordmap_median(q, {LEVELS}, classes := {SORTED}) FROM (SELECT {PROBS} AS q FROM t)",
        f"FROM t SELECT ordmap_mode(ordmap_recalibrate(p, {CALIBRATOR}), kind := 'logits')",
        f"SELECT ordmap_recalibrate({PROBS}, {CALIBRATOR}) FROM t",
    ],
)
def test_options_that_would_apply_twice_are_errors(connection, query):
    with pytest.raises(duckdb.Error, match="would apply twice"):
        fetch_column(connection, query)


@pytest.mark.parametrize(
    "column",
    [
        PROBS,
        f"ordmap_recalibrate(p, {CALIBRATOR})",
        f"ordmap_recalibrate({PROBS}, {CALIBRATOR}, classes := {LEVELS}, kind := 'probabilities')",
        f"ordmap_probs(ordmap_probs(p), {LEVELS}, classes := {SORTED})",
    ],
)
def test_options_that_apply_once_give_the_right_label(connection, column):
    actual = fetch_column(connection, f"SELECT ordmap_decide({column}, {LEVELS}) FROM t")
    assert actual == ["high", "medium"]


@pytest.mark.parametrize(
    "call", ["ordmap_probs(p, [1, 2, 3])", "ordmap_pool(p, [1, 2, 3]) OVER (ROWS CURRENT ROW)"]
)
def test_the_mark_is_in_no_result(connection, call):
    connection.execute("SET threads = 1")
    rows = f"(SELECT {call} AS q FROM t)"
    expected = pytest.approx([0.6, 0.3, 0.1, 0.1, 0.1, 0.8])
    for template in ("q", "q::DOUBLE[3]", "q::DECIMAL(2, 1)[]::DOUBLE[]", "flatten([q])"):
        column = connection.sql(f"SELECT {template} FROM {rows}").to_arrow_table()[0]
        assert column.combine_chunks().values.to_pylist() == expected
    assert fetch_column(connection, f"SELECT unnest(q) FROM {rows}") == expected
