"""Each physical form of DuckDB's vectors. `test_bounds` also runs this file with bounds checks."""

from decimal import Decimal

import duckdb
import pytest
from support.engines import fetch_column

import ordmap_polars  # noqa: F401  (adds the native functions)

NUMBER_TYPES = [
    *("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"),
    *("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"),
    *("FLOAT", "DOUBLE", "DECIMAL(4,1)", "DECIMAL(9,2)", "DECIMAL(18,9)", "DECIMAL(38,30)"),
]
LABELS = ["low", "a label that is too long to be inlined", "high"]
#: Row i has its mass on label i % 3, and is null where i % 7 = 0.
SHAPES = {
    "list": "[a, b, c]",
    "array": "[a, b, c]::DOUBLE[3]",
    "struct": f'{{high: c, low: a, "{LABELS[1]}": b}}',
    "map": f"map({LABELS}, [a, b, c])",
    "pairs": f"[{{label: {LABELS}[i % 3 + 1], score: 1}}]",
    "text": "[a, b, c]::VARCHAR",
}


@pytest.fixture(scope="module")
def source():
    columns = ", ".join(
        f"CASE WHEN i % 7 > 0 THEN {x} END AS {name}_" for name, x in SHAPES.items()
    )
    with duckdb.connect() as connection:
        connection.execute(f"""
            CREATE TABLE source AS SELECT i, {columns} FROM (
                SELECT i, (i % 3 = 0)::DOUBLE AS a, (i % 3 = 1)::DOUBLE AS b,
                    (i % 3 = 2)::DOUBLE AS c
                FROM range(5000) r(i)
            )""").fetchall()
        yield connection


def assert_decisions(connection, column, relation):
    query = f"""
        SELECT i, ordmap_decide({column}, {LABELS}), ordmap_interval({column}, 0.9, {LABELS}),
            ordmap_probs({column}, {LABELS})
        FROM {relation}"""
    rows = connection.execute(query).fetchall()
    assert rows
    for i, *actual in rows:
        label, probabilities = LABELS[i % 3], [float(i % 3 == k) for k in range(3)]
        expected = [label, {"lower": label, "upper": label}, probabilities]
        assert actual == (expected if i % 7 else [None] * 3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "relation",
    [
        "source",
        "source WHERE i % 5 = 1",
        "(FROM source LIMIT 3000 OFFSET 1001)",
        "(FROM source WHERE i IN (7, 8)), range(3000)",
        "source JOIN (SELECT range // 3 AS i FROM range(9000)) USING (i)",
        "(FROM source ORDER BY hash(i))",
    ],
    ids=["flat", "filtered", "sliced", "constant", "dictionary", "sorted"],
)
def test_each_vector_form(source, shape, relation):
    assert_decisions(source, f"{shape}_", relation)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("file_format", ["parquet", "arrow", "duckdb"])
def test_each_source(source, tmp_path, shape, file_format):
    path, relation = tmp_path / f"source.{file_format}", "stored"
    if file_format == "arrow":
        source.register("stored", source.table("source").to_arrow_table().slice(3))
    elif file_format == "parquet":
        source.table("source").write_parquet(str(path))
        relation = f"'{path}'"
    else:  # where columns are compressed
        source.execute(
            f"ATTACH '{path}' AS f; CREATE TABLE f.t AS FROM source; DETACH f"
        ).fetchall()
        source.execute(f"ATTACH '{path}' AS {shape}_file").fetchall()
        relation = f"{shape}_file.t"
    assert_decisions(source, f"{shape}_", relation)


def test_a_csv_source(source, tmp_path):
    source.sql("SELECT i, text_ FROM source").write_csv(str(tmp_path / "source.csv"))
    assert_decisions(source, "text_", f"'{tmp_path / 'source.csv'}'")


@pytest.mark.parametrize("number_type", NUMBER_TYPES)
def test_each_number_type_in_each_role(source, number_type):
    query = f"""SELECT
        any_value(ordmap_probs([1, 3]::{number_type}[], kind := 'counts')),
        any_value(ordmap_decide([0, 1], [3, 120]::{number_type}[])),
        any_value(ordmap_abs_error([1, 0], 120::{number_type}, [3, 120])),
        ordmap_pool(i, [1, 3], weights := i::{number_type}, kind := 'answers')
    FROM (VALUES (1), (3)) r(i)"""
    shares = pytest.approx([0.25, 0.75], rel=1e-15)
    assert source.execute(query).fetchall() == [(shares, 120, 1, shares)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("[2::HUGEINT ** 0, 0]::HUGEINT[]", [1, 0]),
        ("[1::HUGEINT << 100, 3::HUGEINT << 100]", [0.25, 0.75]),
        ("[1::UBIGINT << 62, (3::UHUGEINT << 62)::UBIGINT]", [0.25, 0.75]),
        ("[-1::HUGEINT, 2]", None),
        ("[-(1::HUGEINT << 100), 2]", None),
    ],
)
def test_wide_integers_keep_their_sign_and_size(source, values, expected):
    query = f"SELECT ordmap_probs({values}, kind := 'counts', strict := false)"
    assert fetch_column(source, query) == [expected]


@pytest.mark.parametrize(
    ("labels", "expected_type", "expected"),
    [
        ("[-0.5, 1.5]", "DECIMAL(2,1)", Decimal("-0.5")),
        ("[0.1, 0.2]::FLOAT[]", "FLOAT", pytest.approx(0.1)),
        ("['b', 'a']::ENUM('a', 'b')[]", "ENUM('a', 'b')", "b"),
        ("(SELECT MAP {1: 'é' || repeat('x', 5000), 2: 'b'})", "VARCHAR", "é" + "x" * 5000),
        ("NULL", "INTEGER", 1),
    ],
    ids=range(5),
)
def test_labels_keep_their_type(source, labels, expected_type, expected):
    query = f"SELECT typeof(d), d FROM (SELECT ordmap_decide([1, 0], {labels}) AS d)"
    assert source.execute(query).fetchall() == [(expected_type, expected)]


@pytest.mark.parametrize("size", [255, 256, 300])
def test_enums_of_each_width(source, size):
    source.execute(
        f"CREATE TYPE e{size} AS ENUM (SELECT range::VARCHAR FROM range({size}))"
    ).fetchall()
    assert fetch_column(source, f"SELECT ordmap_decide('254'::e{size})") == ["254"]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("[{label: 'a', n: 1}, NULL]", "a"),
        ("[{label: 'a', n: 1}, {label: 'b', n: NULL}]", "a"),
        ("[{label: 'a', n: 1}, {label: NULL, n: 1}]", None),
        ("[NULL]::STRUCT(label VARCHAR, n INT)[]", None),
        ("MAP {'a': 1, 'b': NULL}", "a"),
        ("{a: NULL, b: 1}", "b"),
        ("{a: NULL, b: NULL}", None),
        ("[NULL, 1]::INT[2]", "b"),
    ],
)
def test_nulls_at_each_level(source, row, expected):
    query = f"SELECT ordmap_decide({row}, ['a', 'b'], kind := 'counts', strict := false)"
    assert fetch_column(source, query) == [expected]


def test_long_labels_outlive_the_plan_that_made_them(source):
    call = "ordmap_decide([1, 0], ['a label that is not inlined ' || i, 'b'])"
    query = f"SELECT {call} FROM range(600) r(i)"
    assert fetch_column(source, query) == [f"a label that is not inlined {i}" for i in range(600)]


def test_ragged_lists_that_share_their_values(source):
    query = (
        "SELECT len(ordmap_probs(p, kind := 'counts')) FROM (SELECT range(50) AS p), range(5000)"
    )
    assert fetch_column(source, query) == [50] * 5000


def test_window_aggregates_of_many_frames(source):
    query = f"""
        SELECT ordmap_median(list_, {LABELS}) OVER (ORDER BY i ROWS 40 PRECEDING),
            ordmap_pool(list_, {LABELS}) OVER (ORDER BY i ROWS CURRENT ROW)
        FROM source ORDER BY i OFFSET 50"""
    expected = [
        (LABELS[1], [float(i % 3 == k) for k in range(3)] if i % 7 else None)
        for i in range(50, 5000)
    ]
    assert source.execute(query).fetchall() == expected
