"""The native functions are present in every database, and the command prints the macros."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from support.engines import PORTABLE_SQL_PATH, fetch_column
from support.processes import run_python

import ordmap_polars as om
from ordmap_polars._core.registry import FUNCTIONS

CALL = "SELECT ordmap_decide([0.4, 0.25, 0.35])"
FUNCTION_TYPES = (
    "SELECT function_type FROM duckdb_functions() WHERE function_name = 'ordmap_decide'"
)


def test_the_registry_lists_each_method():
    assert set(FUNCTIONS) == {name for name in vars(om.Ordmap) if not name.startswith("_")}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_the_method_s_parameters_and_a_working_example(connection, name):
    query = (
        "SELECT parameters, description, examples FROM duckdb_functions() WHERE function_name = ?"
    )
    [(parameters, description, [example])] = connection.execute(
        query, [f"ordmap_{name}"]
    ).fetchall()
    _, *expected = inspect.signature(getattr(om.Ordmap, name)).parameters.values()
    positional = [each.name for each in expected if each.kind != each.KEYWORD_ONLY]
    assert parameters[1 : 1 + len(positional)] == positional
    assert sorted(parameters[1:]) == sorted(each.name for each in expected)
    assert description == FUNCTIONS[name].description
    assert fetch_column(connection, f"SELECT {example}") != [None]


def test_register_adds_nothing_to_a_native_database(connection):
    om.register(connection)
    assert fetch_column(connection, FUNCTION_TYPES) == ["scalar"]


def test_using_the_functions_writes_nothing(tmp_path):
    path = tmp_path / "survey.duckdb"
    duckdb.connect(path).close()
    before = path.read_bytes()
    with duckdb.connect(path) as connection:
        assert fetch_column(connection, CALL) == [2]
    assert path.read_bytes() == before


def test_a_saved_view_works_in_a_reopened_and_locked_database(tmp_path):
    with duckdb.connect(tmp_path / "survey.duckdb") as connection:
        connection.execute(f"CREATE VIEW decided AS {CALL}").fetchall()
    config = {"enable_external_access": False, "lock_configuration": True}
    with duckdb.connect(tmp_path / "survey.duckdb", True, config) as connection:
        assert fetch_column(connection, "FROM decided") == [2]


def test_many_threads_use_cursors_and_databases_at_once(connection):
    def sum_decisions(index):
        query = f"""SELECT sum(ordmap_decide(i % 2, [0, 1, {index % 5 + 2}], kind := 'answers'))
            FROM range(40_000) r(i)"""
        with connection.cursor() if index % 4 else duckdb.connect() as cursor:
            return fetch_column(cursor, query)

    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(sum_decisions, range(64))) == [[20_000]] * 64


def run_command(*arguments):
    return subprocess.check_output([sys.executable, "-m", "ordmap_polars", *arguments]).decode()


def test_the_command_prints_the_portable_file():
    assert run_command("sql") == PORTABLE_SQL_PATH.read_text(encoding="utf-8")


def test_persistent_macros_serve_a_process_without_the_package(tmp_path):
    with duckdb.connect(tmp_path / "shared.duckdb") as connection:
        connection.execute(run_command("sql", "--persistent")).fetchall()
    code = f"import duckdb; print(duckdb.connect('shared.duckdb').sql({CALL!r}).fetchall())"
    assert run_python(code, cwd=tmp_path) == "[(2,)]"
