"""The native scalar functions in each SQL context, with each form of argument."""

import duckdb
import pandas as pd
import pytest
from support.engines import fetch_column


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT id FROM t WHERE ordmap_decide(p) = 3", [2]),
        ("SELECT ordmap_decide(p) AS d FROM t GROUP BY d ORDER BY d", [1, 3]),
        ("SELECT ordmap_decide(p) FROM t GROUP BY ordmap_decide(p) ORDER BY 1", [1, 3]),
        (
            "SELECT ordmap_quantile(p, q) + 1 FROM t GROUP BY ordmap_quantile(p, q) ORDER BY 1",
            [2, 3],
        ),
        ("SELECT id FROM t ORDER BY ordmap_decide(p) DESC", [2, 1]),
        ("SELECT rank() OVER (ORDER BY ordmap_decide(p) DESC) FROM t ORDER BY id", [2, 1]),
        ("SELECT TRY(ordmap_decide(p[:id + 1])) FROM t", [None, 3]),
        ("SELECT CASE WHEN id = 2 THEN ordmap_decide(p[:id + 1]) END FROM t", [None, 3]),
        (
            "CREATE TABLE g (p DOUBLE[], d AS (ordmap_decide(p, ['no', 'yes'])));"
            "INSERT INTO g VALUES ([.2, .8]); SELECT d FROM g",
            ["yes"],
        ),
        (
            "SELECT list_transform([p, list_reverse(p)], lambda r: ordmap_decide(r)) FROM t",
            [[1, 3], [3, 1]],
        ),
        ("SELECT list_transform([{b: 0, a: 1}], lambda r: ordmap_decide(r, ['a', 'b']))", [["a"]]),
        ("SELECT ordmap_decide((SELECT p FROM t WHERE id = 2))", [3]),
        ("SELECT ordmap_decide(ordmap_pool(p, [1, 2, 3]), [1, 2, 3]) FROM t", [2]),
        ("SELECT ordmap_decide(histogram(id), [1, 2], kind := 'counts') FROM t", [2]),
        ("SELECT ordmap_decide([.1, .9]::JSON)", [2]),
        ("SELECT ordmap_decide(row(.1, .9), ['no', 'yes'])", ["yes"]),
        ("SELECT ordmap_decide([('yes', .9), ('no', .1)], ['no', 'yes'])", ["yes"]),
        ("SELECT ordmap_decide(['low', 'high', 'high']::ENUM('low', 'high')[])", ["high"]),
        ("SELECT ordmap_decide(NULL)", [None]),
        ("SELECT ordmap_decide(NULL, ['a', 'b'])", [None]),
        ("SELECT ordmap_decide([])", [None]),
        ("SELECT ordmap_decide([NULL, NULL])", [None]),
        ("SELECT ordmap_rps({a: .5, b: .5}, NULL)", [None]),
        ("SELECT ordmap_decide(labels := [7, 8], p := [.1, .9])", [8]),
        ("PREPARE s AS SELECT ordmap_decide($1, $2); EXECUTE s([.2, .8], ['no', 'yes'])", ["yes"]),
        ("PREPARE s AS SELECT ordmap_quantile(p, $1) FROM t; EXECUTE s(0.05)", [1, 1]),
        ("PREPARE s AS SELECT ordmap_median(p, $1) FROM t; EXECUTE s([4, 5, 6])", [5]),
        ("PREPARE s AS SELECT ordmap_decide(p, $1::INT[]) FROM t; EXECUTE s([4, 5, 6])", [4, 6]),
    ],
)
def test_contexts(connection, query, expected):
    assert fetch_column(connection, query) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("ordmap_quantile(p, q)", [1, 2]),
        ("ordmap_decide(p, [id, 5, 9])", [1, 9]),
        ("ordmap_decide(p, [id, 5, 9]::INT[3])", [1, 9]),
        ("ordmap_decide(p, ['first label of ' || id, 'b', 'c'])", ["first label of 1", "c"]),
        ("ordmap_decide(p, MAP {id: 'a', 5: 'b', 9: 'c' || id})", ["a", "c2"]),
        ("ordmap_decide(p, (SELECT [7, 8, 9]))", [7, 9]),
        ("ordmap_decide({c: p[1], b: p[2], a: p[3]}, (SELECT ['a', 'b', 'c']))", ["c", "a"]),
        ("ordmap_decide([.5, .5], ties := ['upper', 'lower'][id])", [2, 1]),
        ("ordmap_decide(p, kind := ['counts', 'logits'][id])", [1, 3]),
        ("ordmap_decide(p[:id + 1], strict := id = 2)", [None, 3]),
        ("ordmap_at_least([.25, .75], id, [1, 2])", [1, 0.75]),
        ("ordmap_mean([.5, .5], [0, id])", [0.5, 1]),
        ("ordmap_decide_by_loss([.6, .4], [[0, 1], [id, 0]])", [1, 2]),
        (
            "ordmap_probs([1, 1, 2], [1, 2, 3], kind := 'counts', missing := [id + 1])[2]",
            [2 / 3, 0.5],
        ),
        ("ordmap_interval(p, q, ['a', 'b', 'c']).lower", ["a", "c"]),
    ],
)
def test_options_may_be_columns_or_subqueries(connection, call, expected):
    assert fetch_column(connection, f"SELECT {call} FROM t ORDER BY id") == expected


def test_more_option_values_than_the_cache_holds(connection):
    query = "SELECT ordmap_mean([.5, .5], [0, i % 700]) FROM range(3000) r(i)"
    assert fetch_column(connection, query) == [i % 700 / 2 for i in range(3000)]


def test_an_option_larger_than_the_key_buffer(connection):
    query = "SELECT ordmap_decide(499, range(i, i + 500), kind := 'answers') FROM range(3) r(i)"
    assert fetch_column(connection, query) == [499] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ordmap_quantile(p, id)", "`q` must be a number from 0 to 1; got 2"),
        ("ordmap_decide(p, CASE WHEN id = 1 THEN [1, 2, 3] END)", "not NULL"),
        ("ordmap_quantile(p, DATE '2020-01-01' + id)", "column of numbers; got DATE"),
        ("ordmap_decide(p, kind := DATE '2020-01-01' + id)", "takes a DATE"),
    ],
)
def test_a_wrong_value_in_an_option_column_is_an_error(connection, call, message):
    with pytest.raises(duckdb.Error, match=message):
        fetch_column(connection, f"SELECT {call} FROM t")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ordmap_quantile(p, 2)", "`q` must be"),
        ("ordmap_quantile(p, q, ties := 'middle')", "`ties` must be"),
        ("ordmap_decide(id)", "pass kind := 'answers'"),
        ("ordmap_quantile(id, q)", "expected a list"),
        ("ordmap_pool(p)", "needs `labels`"),
        ("ordmap_decide(p, [1, 2, 3], [1, 2, 3])", "No function matches"),
    ],
)
def test_a_wrong_constant_or_type_fails_at_bind_time(connection, call, message):
    with pytest.raises(duckdb.Error, match=message):
        fetch_column(connection, f"EXPLAIN SELECT {call} FROM t")


def test_messages_respell_options_but_not_data(connection):
    with pytest.raises(duckdb.Error, match=r"""'a="b" x=False'.* strict := false to get NULL"""):
        fetch_column(connection, "SELECT ordmap_decide(?)", ['a="b" x=False'])


def test_equal_maps_in_another_order_are_another_scale(connection):
    call = "SELECT ordmap_decide([1, 0], MAP {{{}}})"
    assert fetch_column(connection, call.format("1: 'a', 2: 'b'")) == ["a"]
    assert fetch_column(connection, call.format("2: 'b', 1: 'a'")) == ["b"]


def test_an_unordered_pandas_categorical_is_no_scale(connection):
    frame = pd.DataFrame({"y": pd.Categorical(["low", "mid", "high"])})
    with pytest.raises(duckdb.Error, match="`labels`"):
        connection.from_df(frame).aggregate("ordmap_median(y)").fetchall()


def test_the_connection_survives_an_invalid_row_late_in_a_stream(connection):
    query = "SELECT sum(ordmap_decide([0.5, 0.5 + (i = 299_999)::INT])) FROM range(300_000) r(i)"
    with pytest.raises(duckdb.Error, match="sums to 2"):
        fetch_column(connection, query)
    assert fetch_column(connection, query.replace("300_000", "10")) == [20]


@pytest.mark.parametrize("option", ["kind := 'counts'", "strict := false"])
def test_an_option_beside_unpacked_columns_is_an_error(connection, option):
    query = f"SELECT ordmap_decide([*COLUMNS(*)], {option}) FROM (SELECT .2 AS a, .8 AS b)"
    with pytest.raises(duckdb.Error, match="in a subquery"):
        fetch_column(connection, query)


@pytest.mark.xfail(reason="DuckDB drops argument names beside *COLUMNS")
def test_argument_names_survive_beside_unpacked_columns(connection):
    call = "ordmap_mean([*COLUMNS(*)], labels := [1, 2], scores := [10, 20])"
    assert fetch_column(connection, f"SELECT {call} FROM (SELECT .5 AS a, .5 AS b)") == [15]
