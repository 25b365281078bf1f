import duckdb
import numpy as np
import pyarrow as pa
import pytest
from support.engines import fetch_column


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT ordmap_median(p, [1, 2, 3]) FILTER (id = 2) FROM t", [3]),
        ("SELECT ordmap_median(p, [1, 2, 3]) FILTER (id = 9) FROM t", [None]),
        ("SELECT ordmap_pool(p, [1, 2, 3]) FROM t WHERE false", [None]),
        ("SELECT ordmap_median(p, [1, 2, 3]) OVER () FROM t", [2, 2]),
        ("SELECT ordmap_median(p, [1, 2, 3]) OVER (ORDER BY id) FROM t", [1, 2]),
        ("SELECT ordmap_median(p, [1, 2, 3]) OVER (PARTITION BY id) FROM t ORDER BY id", [1, 3]),
        ("SELECT ordmap_median(p, [1, 2, 3]) FROM t GROUP BY ROLLUP (id) ORDER BY id", [1, 3, 2]),
        (
            'SELECT ["1", "2"] FROM '
            "(PIVOT (SELECT id, p FROM t) ON id USING ordmap_median(p, [4, 5, 6]))",
            [[4, 6]],
        ),
        ("SELECT ordmap_median(DISTINCT p, [1, 2, 3]) FROM t, range(3)", [2]),
        ("SELECT ordmap_median(p, [1, 2, 3] ORDER BY q) FROM t", [2]),
        ("SELECT ordmap_median(p, [1, 2, 3], id) FROM t", [3]),
        ("SELECT ordmap_median(p, [1, 2, 3], weights := NULL) FROM t", [None]),
        ("SELECT ordmap_median(p, (SELECT ['a', 'b', 'c'])) FROM t", ["b"]),
        ("SELECT ordmap_median(p, [id, 5, 9]) FROM t GROUP BY id ORDER BY id", [1, 9]),
        (
            "SELECT ordmap_pool(1, range(id + 1), kind := 'answers') FROM t GROUP BY id ORDER BY 1",
            [[0, 1], [0, 1, 0]],
        ),
        ("SELECT [ordmap_median(p, [1, 2, 3]), ordmap_median(p, [4, 5, 6])] FROM t", [[2, 5]]),
        ("SELECT list_aggregate(list(p), 'ordmap_median', [1, 2, 3], 2) FROM t", [2]),
        ("SELECT ordmap_median({low: .2, high: .8})", ["high"]),
    ],
)
def test_contexts(connection, query, expected):
    assert fetch_column(connection, query) == expected


@pytest.mark.parametrize("group_count", [1, 10, 50_000])
def test_groups_combine_across_threads(connection, group_count):
    rng = np.random.default_rng(0)
    p, weights = rng.dirichlet(np.ones(4), 300_000), rng.random(300_000)
    groups = np.arange(len(p)) % group_count
    columns = {"p": pa.FixedSizeListArray.from_arrays(p.ravel(), 4), "w": weights, "g": groups}
    connection.from_arrow(pa.table(columns)).create("large")
    query = "SELECT ordmap_pool(p, range(4), w) FROM large GROUP BY g ORDER BY g"
    sums = np.stack([np.bincount(groups, weights * column) for column in p.T], axis=1)
    np.testing.assert_allclose(fetch_column(connection, query), sums / sums.sum(1, keepdims=True))


def test_pool_takes_10_000_labels(connection):
    query = "SELECT ordmap_pool(i, range(10_000), kind := 'answers') FROM range(0, 10_000, 2) r(i)"
    assert fetch_column(connection, query) == [[1 / 5000, 0] * 5000]


@pytest.mark.parametrize("row_count", [2, 400_000])
def test_labels_that_differ_within_a_group_are_an_error(connection, row_count):
    connection.execute(
        f"CREATE TABLE s AS SELECT range // {row_count // 2} AS i FROM range({row_count})"
    )
    with pytest.raises(duckdb.Error, match="differ within a group"):
        fetch_column(connection, "SELECT ordmap_pool([1, 0], [i, 5]) FROM s")


def test_a_state_s_pointers_cannot_be_exported(connection):
    with pytest.raises(duckdb.Error, match=r"(?i)export"):
        fetch_column(connection, "SELECT ordmap_pool(p, [1, 2, 3]) EXPORT_STATE FROM t")


@pytest.mark.parametrize("row_count", [2, 400_000])
def test_ties_that_differ_within_a_group_are_an_error(connection, row_count):
    ties = f"['upper', 'lower'][1 + i // {row_count // 2}]"
    query = f"SELECT ordmap_median([1, 1], [1, 2], kind := 'counts', ties := {ties})"
    with pytest.raises(duckdb.Error, match="differ within a group"):
        fetch_column(connection, f"{query} FROM range({row_count}) r(i)")


def test_options_that_only_affect_reading_may_differ_within_a_group(connection):
    query = "SELECT ordmap_pool([1, 0], [1, 2], classes := [id, 3 - id]) FROM t"
    assert fetch_column(connection, query) == [[0.5, 0.5]]


@pytest.mark.parametrize("labels", ["[1, 2, 3]", "(SELECT [1, 2, 3])"])
@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("{} FILTER (i > 1) AS m FROM s", [(4, 0.75)]),
        (
            "{} AS m FROM s GROUP BY ROLLUP (i % 2) ORDER BY i % 2",
            [(3, 2 / 3), (3, 2 / 3), (6, 2 / 3)],
        ),
        (
            "{} OVER (ORDER BY i ROWS 1 PRECEDING) AS m FROM s",
            [(1, 1), (2, 0.5), (2, 0.5), (2, 1), (2, 0.5), (2, 0.5)],
        ),
        ("{} OVER () AS m FROM s LIMIT 1", [(6, 2 / 3)]),
    ],
)
def test_a_struct_result_in_each_context(connection, labels, suffix, expected):
    connection.execute("CREATE TABLE s AS SELECT i, 1 + i % 3 AS y FROM range(6) r(i)")
    call = f"ordmap_metrics([.4, .25, .35], y, {labels})"
    query = f"SELECT m.n, m.mae FROM (SELECT {suffix.format(call)})"
    assert connection.execute(query).fetchall() == expected


@pytest.mark.parametrize("labels", ["[1, 2, 3]", "(SELECT [1, 2, 3])"])
def test_a_long_window_equals_its_frames(connection, labels):
    connection.execute("CREATE TABLE s AS SELECT i, 1 + hash(i) % 3 AS y FROM range(9000) r(i)")
    window = "OVER (ORDER BY i ROWS 500 PRECEDING)"
    query = f"""SELECT (ordmap_metrics([.4, .25, .35], y, {labels}) {window}).mae,
        avg((y != 2)::INT) {window} FROM s"""
    actual, expected = np.array(connection.execute(query).fetchall()).T
    assert actual == pytest.approx(expected)


def test_long_text_labels_from_a_subquery_outlive_the_call(connection):
    labels = "(SELECT ['the lowest of the labels', 'b', 'the highest of the labels'])"
    connection.execute(f"CREATE TABLE m AS SELECT ordmap_median(p, {labels}) FROM t GROUP BY id")
    assert sorted(fetch_column(connection, "FROM m")) == [
        "the highest of the labels",
        "the lowest of the labels",
    ]
