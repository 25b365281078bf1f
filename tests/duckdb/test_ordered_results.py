"""Constant text labels come back as an ENUM in scale order."""

import duckdb
import pytest
from support.engines import fetch_column

LEVELS = "['low', 'medium', 'high']"
LEVEL_TYPE = "ENUM('low', 'medium', 'high')"
FIELDS = "{low: p[1], medium: p[2], high: p[3]}"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"ordmap_decide(p, {LEVELS})", LEVEL_TYPE),
        (f"ordmap_decide({FIELDS})", LEVEL_TYPE),
        (f"ordmap_mode({FIELDS}, strict := id = 1)", LEVEL_TYPE),
        (f"ordmap_quantile(p, q, {LEVELS})", LEVEL_TYPE),
        (f"ordmap_interval(p, 0.5, {LEVELS}).upper", LEVEL_TYPE),
        (f"ordmap_median(p, {LEVELS})", LEVEL_TYPE),
        (f"ordmap_median({FIELDS}, ties := (SELECT 'lower'))", LEVEL_TYPE),
        ("ordmap_decide(p, MAP {1: 'low', 2: 'medium', 3: 'high'})", LEVEL_TYPE),
        ("ordmap_decide(p, ['low', 'high', 'n/a'], missing := ['n/a'])", "ENUM('low', 'high')"),
        (f"ordmap_decide(p, (SELECT {LEVELS}))", "VARCHAR"),
        ("ordmap_decide(p, [1.5, 2.5, 3.5])", "DECIMAL(2,1)"),
        ("ordmap_decide(p)", "INTEGER"),
    ],
)
def test_result_types(connection, call, expected):
    assert str(connection.sql(f"SELECT {call} FROM t").types[0]) == expected


def test_results_sort_in_scale_order(connection):
    rows = "(VALUES ([0, 1, 0]), ([0, 0, 1]), ([1, 0, 0])) v(p)"
    decided = f"SELECT ordmap_decide(p, {LEVELS}) AS d FROM {rows}"
    assert fetch_column(connection, f"{decided} ORDER BY d") == ["low", "medium", "high"]
    assert fetch_column(connection, f"SELECT [min(d), max(d)] FROM ({decided})") == [
        ["low", "high"]
    ]


def test_a_varying_missing_keeps_each_label(connection):
    call = f"ordmap_mode([1, 2, 3], {LEVELS}, kind := 'counts', missing := [{LEVELS}[2 * id - 1]])"
    assert fetch_column(connection, f"SELECT {call} FROM t ORDER BY id") == ["high", "medium"]


def test_adjacent_codes_with_one_name_are_one_label(connection):
    call = "ordmap_decide(i, MAP {1: 'Disagree', 2: 'Disagree', 3: 'Agree'}, kind := 'answers')"
    actual = fetch_column(connection, f"SELECT {call} FROM range(1, 4) r(i)")
    assert actual == ["Disagree", "Disagree", "Agree"]


def test_labels_stay_text(connection):
    labels = ["it's", "'); DROP TABLE t; --", "a\0b", 'the "highest" label of them all']
    query = "SELECT ordmap_decide(($1::VARCHAR[])[i], $1, kind := 'answers') FROM range(1, 5) r(i)"
    assert fetch_column(connection, query, [labels]) == labels


@pytest.mark.parametrize("label_count", [254, 255, 256, 257])
def test_each_width_of_enum(connection, label_count):
    labels = [f"level {index}" for index in range(label_count)]
    query = "SELECT ordmap_decide('level ' || i, $1, kind := 'answers') FROM range($2) r(i)"
    assert fetch_column(connection, query, [labels, label_count]) == labels


def test_an_index_is_refused_and_the_table_stays_usable(connection):
    with pytest.raises(duckdb.BinderException, match=r"(?i)index"):
        connection.execute("CREATE INDEX decided ON t (ordmap_decide(p))")
    assert fetch_column(connection, "DELETE FROM t WHERE ordmap_decide(p) = 1") == [1]
