"""What only the portable macros have: connections, SQL contexts, limits and the file itself."""

import inspect
import re
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
from support.engines import PORTABLE_SQL_PATH, connect_portable, fetch_column

import ordmap_polars as om

SQL = PORTABLE_SQL_PATH.read_text(encoding="utf-8")
CALL = "SELECT ordmap_decide([0.4, 0.25, 0.35])"
ROWS = "CREATE TABLE t AS FROM (VALUES (1, [.6, .3, .1], .5), (2, [.1, .1, .8], .15)) v(id, p, q)"
FUNCTIONS = re.findall(r"MACRO ordmap_(\w+)\(", SQL)
CORE_ONLY_PARAMETERS = {"missing", "unmatched_tolerance"}


@pytest.fixture(scope="module")
def connection():
    with connect_portable() as connection:
        connection.execute(ROWS).fetchall()
        yield connection


def load_macros(connection):
    connection.execute(SQL).fetchall()


def test_the_file_defines_every_function():
    assert len(FUNCTIONS) == 13


def test_the_macros_can_be_stored_and_replaced(tmp_path):
    path = tmp_path / "stored.duckdb"
    for _ in range(2):
        with duckdb.connect(path) as connection:
            connection.execute(SQL.replace("TEMP MACRO", "MACRO")).fetchall()
    with duckdb.connect(path, read_only=True) as connection:
        query = "SELECT ordmap_decide({no: 0.4, yes: 0.6}), _ordmap_max_labels()"
        assert connection.execute(query).fetchall() == [("yes", 10_000)]


def test_loading_writes_nothing(tmp_path):
    path = tmp_path / "survey.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(ROWS).fetchall()
    before = path.read_bytes()
    for read_only in (False, True):
        with duckdb.connect(path, read_only) as first, duckdb.connect(path, read_only) as second:
            for connection in (first, second, first):
                load_macros(connection)
                assert fetch_column(connection, "SELECT ordmap_decide(p) FROM t") == [1, 3]
        assert path.read_bytes() == before


def test_cursors_load_the_macros_concurrently(connection):
    def execute_on_cursor(_):
        with connection.cursor() as cursor:
            load_macros(cursor)
            return fetch_column(cursor, CALL)

    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(execute_on_cursor, range(8))) == [[2]] * 8
    assert fetch_column(connection, CALL) == [2]


def test_the_macros_load_again_after_a_rollback():
    with duckdb.connect() as connection:
        connection.begin()
        load_macros(connection)
        connection.rollback()
        load_macros(connection)
        connection.begin()
        connection.rollback()
        assert fetch_column(connection, CALL) == [2]


def test_the_connection_survives_an_invalid_row_late_in_a_stream(connection):
    query = "SELECT sum(ordmap_decide([0.5, 0.5 + (i = 999_999)::INT])) FROM range(1_000_000) t(i)"
    with pytest.raises(duckdb.Error, match=r"sums to 2"):
        fetch_column(connection, query)
    assert fetch_column(connection, CALL) == [2]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT id FROM t WHERE ordmap_decide(p) = 3", [2]),
        ("SELECT ordmap_decide(p) AS d FROM t GROUP BY d ORDER BY d", [1, 3]),
        ("SELECT ordmap_decide(p) FROM t GROUP BY ordmap_decide(p) ORDER BY 1", [1, 3]),
        ("SELECT id FROM t ORDER BY ordmap_decide(p) DESC", [2, 1]),
        ("CREATE TEMP VIEW v AS SELECT ordmap_decide(p) FROM t; FROM v", [1, 3]),
        (
            "SELECT list_transform([p, list_reverse(p)], lambda r: ordmap_decide(r)) FROM t",
            [[1, 3], [3, 1]],
        ),
        ("SELECT list_transform([{b: 0, a: 1}], lambda r: ordmap_decide(r, ['a', 'b']))", [["a"]]),
        ("SELECT list_transform([MAP {2: 1}], lambda r: ordmap_decide(r, [1, 2]))", [[2]]),
        ("SELECT list_transform(['[0 1]'], lambda r: ordmap_decide(r))", [[2]]),
        ("SELECT ordmap_quantile(p, q) FROM t", [1, 2]),
        ("SELECT ordmap_decide(p, [id, 5, 9]) FROM t", [1, 9]),
        ("SELECT ordmap_decide(p, (SELECT [7, 8, 9])) FROM t", [7, 9]),
        (
            "SELECT ordmap_decide({c: p[1], b: p[2], a: p[3]}, (SELECT ['a', 'b', 'c'])) FROM t",
            ["c", "a"],
        ),
        ("SELECT ordmap_at_least([.5, .5], 'b', (SELECT ['a', 'b']))", [0.5]),
        ("SELECT ordmap_decide((SELECT {low: .2, high: .8}))", ["high"]),
        ("SELECT ordmap_decide([{token: 'b', logprob: 0}], (SELECT ['a', 'b']))", ["b"]),
        ("SELECT ordmap_quantile([.5, .5], .9, list(id ORDER BY id)) FROM t", [2]),
        ("SELECT ordmap_decide((SELECT p FROM t WHERE id = 2))", [3]),
        ("SELECT ordmap_decide([.5, .5], ties := ['upper', 'lower'][id]) FROM t", [2, 1]),
        ("SELECT ordmap_decide(p, kind := ['counts', 'logits'][id]) FROM t", [1, 3]),
        ("SELECT ordmap_decide(p[:id + 1], kind := 'counts') FROM t WHERE id = 1", [1]),
        ("SELECT ordmap_decide(ordmap_pool(p, [1, 2, 3]), [1, 2, 3]) FROM t", [2]),
        ("SELECT ordmap_decide([.1, .9]::JSON)", [2]),
        ("SELECT ordmap_decide([(2, .9), (1, .1)], [1, 2])", [2]),
        (
            "SELECT list_transform([[{p: 1, label: 'b'}]], lambda r: ordmap_decide(r, ['a', 'b']))",
            [["b"]],
        ),
        ("SELECT ordmap_decide(NULL)", [None]),
        ("SELECT ordmap_rps({a: .5, b: .5}, NULL)", [None]),
    ],
)
def test_calls_work_in_each_sql_context(connection, query, expected):
    assert fetch_column(connection, query) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("ordmap_decide(histogram(y), ['a', 'b', 'c'], kind := 'counts')", ["c"]),
        ("ordmap_decide({x: sum(n), y: count(*)}, kind := 'counts')", ["x"]),
        ("ordmap_decide(list({y: y, n: n}), ['a', 'b', 'c'], kind := 'counts')", ["a"]),
        ("ordmap_decide(list(n ORDER BY y), list(y::TEXT ORDER BY y), kind := 'counts')", ["a"]),
        ("ordmap_decide([.2, .8], ['a', 'c'], classes := list(y::TEXT ORDER BY n))", ["a"]),
        ("ordmap_decide([1, sum(n)], kind := 'counts')", [2]),
        ("ordmap_decide(max(y))", ["c"]),
        ("ordmap_abs_error([1, 0, 0], max(y))", [2]),
        ("ordmap_decide(lag(y) OVER (ORDER BY y))", [None, "a"]),
        ("ordmap_decide(unnest([y]))", ["a", "c"]),
        ("(SELECT ordmap_decide(y))", ["a", "c"]),
    ],
)
def test_aggregate_window_and_unnest_arguments_are_resolved(connection, call, expected):
    rows = "(SELECT y::ENUM('a', 'b', 'c') AS y, n FROM (VALUES ('a', 9), ('c', 1)) t(y, n))"
    assert (
        fetch_column(connection, f"SELECT {call} AS d FROM {rows} ORDER BY d NULLS FIRST")
        == expected
    )


def test_a_row_may_be_a_parameter(connection):
    assert fetch_column(connection, "SELECT ordmap_decide(?, ?)", [[0.2, 0.8], ["no", "yes"]]) == [
        "yes"
    ]


def test_enum_labels_give_an_enum(connection):
    connection.execute("CREATE TYPE level AS ENUM ('low', 'medium', 'high')").fetchall()
    query = "SELECT ordmap_decide(p, enum_range(NULL::level)::level[]) AS d FROM t ORDER BY d"
    assert fetch_column(connection, query) == ["low", "high"]


def build_categorical_relation(connection, labels, ordered):
    """Each label once, as the truth of a row with all its mass on the lowest label."""
    y = pd.Categorical(labels, labels if ordered else None, ordered)
    return connection.from_df(pd.DataFrame({"y": y, "p": [[1.0, 0.0, 0.0]] * 3, "w": [1, 2, 5]}))


@pytest.mark.parametrize("labels", [["low", "mid", "high"], ["1 star", "2 stars", "10 stars"]])
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("list(ordmap_abs_error(p, y{}))", [0, 1, 2]),
        ("list(ordmap_rps(p, y{}, strict := false))", [0, 1, 2]),
        ("list(ordmap_probs(y{})[1])", [1, 0, 0]),
        ("ordmap_pool(y{}, weights := w)", [0.125, 0.25, 0.625]),
    ],
)
def test_only_an_ordered_pandas_categorical_is_a_scale(connection, labels, call, expected):
    unordered, ordered = (
        build_categorical_relation(connection, labels, ordered) for ordered in (False, True)
    )
    with pytest.raises(duckdb.Error, match=r"ENUM's values .* look sorted as text.*`labels`"):
        unordered.aggregate(call.format("")).fetchall()
    assert unordered.aggregate(call.format(f", {labels}")).fetchall() == [(expected,)]
    assert ordered.aggregate(call.format("")).fetchall() == [(expected,)]


def test_an_enum_of_descending_numbers_needs_labels(connection):
    with pytest.raises(duckdb.Error, match="Pass `labels`"):
        build_categorical_relation(connection, list("321"), ordered=True).select(
            "ordmap_abs_error(p, y)"
        ).fetchall()


@pytest.mark.parametrize("labels", [list("ABC"), ["1 bad", "2 fair", "3 good"]])
def test_enums_ordered_by_letter_or_number_are_scales(connection, labels):
    rows = build_categorical_relation(connection, labels, ordered=True)
    assert rows.select("ordmap_abs_error(p, y)").fetchall() == [(0,), (1,), (2,)]


def test_columns_may_have_the_names_of_lambda_parameters(connection):
    lambdas = re.findall(r"lambda ([\w, ]+):", SQL)
    names = sorted({name for group in lambdas for name in re.findall(r"\w+", group)} - {"p", "r"})
    columns = ", ".join(f'{{masses: 1, kind: 1}} AS "{name}"' for name in names)
    source = f"FROM (SELECT [.2, .8] AS p, {{b: .8, a: .2}} AS r, {columns}) AS plan"
    for p in ("p", "r", "plan.p::VARCHAR", "MAP {'a': r.a, 'b': r.b}"):
        call = f"ordmap_conformal_interval({p}, 0, ['a', 'b']).upper"
        assert fetch_column(
            connection, f"SELECT {call} {source} WHERE {call} = 'b' GROUP BY ALL"
        ) == ["b"]


def test_fields_of_lambda_parameters_are_read_in_parentheses():
    for macro in SQL.split("CREATE OR REPLACE")[1:]:
        names = re.findall(r"\w+", " ".join(re.findall(r"lambda ([\w, ]+):", macro)))
        assert not set(names) & set(re.findall(r"(?<![.\w])(\w+)\.[a-z]", macro)), macro


@pytest.mark.parametrize("packing", ["[*COLUMNS(*)]", "struct_pack(*COLUMNS(*))"])
def test_options_keep_their_meaning_beside_unpacked_columns(connection, packing):
    connection.execute(
        "CREATE OR REPLACE TABLE wide AS SELECT .45 AS high, .3 AS low, .25 AS medium"
    ).fetchall()
    options = "classes := ['high', 'low', 'medium'], labels := ['low', 'medium', 'high']"
    for function in ("decide", "pool"):
        for named in (options, "kind := 'counts'", "strict := false"):
            with pytest.raises(duckdb.Error, match="in a subquery"):
                fetch_column(connection, f"SELECT ordmap_{function}({packing}, {named}) FROM wide")
    query = f"SELECT ordmap_decide(p, {options}) FROM (SELECT {packing} AS p FROM wide)"
    assert fetch_column(connection, query) == ["medium"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ordmap_pool(range(12), range(12), kind := 'counts')", "up to 11 labels"),
        ("SELECT ordmap_pool(p, [id, 5, 9]) FROM t", "`labels` differ within a group"),
        ("SELECT ordmap_decide(2, MAP {1: 'a', 2: 'b'}, kind := 'answers')", "must be a list"),
        ("SELECT ordmap_decide({a: 0, b: 1}, MAP {1: 'a', 2: 'b'})", "must be a list"),
        ("SELECT ordmap_decide([2, 2], [1, 2], kind := 'answers', strict := false)", "native"),
        ("""SELECT ordmap_decide('{"1": 1}', [1, 2], strict := false)""", "Cast JSON"),
        (
            """SELECT ordmap_decide('[{"label": 1, "p": 1}]', [1, 2], strict := false)""",
            "Cast JSON",
        ),
        ("SELECT ordmap_decide([{label: 1, p: 1, a: 0, b: 0, c: 0}], [1, 2])", "pair's fields"),
        ("SELECT ordmap_decide([0.5, 0.5], [1, 2], missing := [2])", "missing"),
    ],
)
def test_unsupported_inputs_are_errors(connection, query, message):
    with pytest.raises(duckdb.Error, match=message):
        fetch_column(connection, query)


def test_json_works_after_the_advised_cast(connection):
    query = """SELECT ordmap_decide('{"2": 1}'::JSON::MAP(VARCHAR, DOUBLE), [1, 2])"""
    assert fetch_column(connection, query) == [2]


@pytest.mark.parametrize("kind", ["counts", "logits", "cumulative"])
def test_pairs_past_the_limit_are_refused(connection, kind):
    row = "list_transform(range(10_001), lambda k: {label: 'x' || k, p: i})"
    query = f"SELECT ordmap_decide({row}, range(10_000), kind := '{kind}') FROM range(20) t(i)"
    with pytest.raises(duckdb.Error, match="10,000"):
        fetch_column(connection, query)


def test_fields_with_long_affixes_are_matched(connection):
    affix = "ab " * 267
    row = f"""{{"{affix}high{affix}": 0.9, "{affix}low{affix}": 0.1}}"""
    assert fetch_column(connection, f"SELECT ordmap_decide({row}, ['low', 'high'])") == ["high"]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_macro_has_a_comment_and_the_parameters_of_its_method(connection, function):
    query = (
        "SELECT parameters, comment FROM duckdb_functions() "
        "WHERE function_name = ? AND function_type = 'macro'"
    )
    ((parameters, comment),) = connection.execute(query, [f"ordmap_{function}"]).fetchall()
    parameters.remove("*")
    expected = list(inspect.signature(getattr(om.Ordmap, function)).parameters)[1:]
    assert parameters[1:] == [name for name in expected if name not in CORE_ONLY_PARAMETERS]
    assert fetch_column(connection, "SELECT " + comment.split("Example: ")[1]) != [None]
