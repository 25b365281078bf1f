"""A process is killed while its write-ahead log holds an `ALTER` that binds a native function."""

import shutil

import duckdb
import pytest
from support.pages import ROOT, find_code_blocks
from support.processes import run_python

import ordmap_polars  # noqa: F401  (adds the native functions)

TABLE = "CREATE TABLE scores (id INTEGER, p DOUBLE[]{})"
ALTERATIONS = {
    "USING": ("", "ALTER p TYPE INTEGER USING ordmap_decide(p)"),
    "generated column": (", decided AS (ordmap_decide(p))", "ADD COLUMN extra INTEGER"),
    "CHECK": (" CHECK (ordmap_decide(p) > 0)", "ADD COLUMN extra INTEGER"),
}


@pytest.fixture(scope="module")
def killed_databases(tmp_path_factory):
    directory = tmp_path_factory.mktemp("killed")
    code = f"""
import os, duckdb, ordmap_polars
connections = []
for name, (definition, alteration) in {ALTERATIONS!r}.items():
    os.mkdir(name)
    connections.append(con := duckdb.connect(name + "/survey.duckdb"))
    con.execute({TABLE!r}.format(definition)).fetchall()
    con.execute("CHECKPOINT").fetchall()
    con.execute("INSERT INTO scores (id, p) VALUES (1, [0.2, 0.8]), (2, [0.9, 0.1])").fetchall()
    con.execute("ALTER TABLE scores " + alteration).fetchall()
os._exit(0)  # without the checkpoint of a normal exit
"""
    run_python(code, cwd=directory)
    return directory


@pytest.fixture(params=ALTERATIONS)
def database(request, killed_databases, tmp_path):
    directory = shutil.copytree(killed_databases / request.param, tmp_path / "copy")
    assert (directory / "survey.duckdb.wal").stat().st_size > 0
    return directory / "survey.duckdb"


def read_ids(database):
    with duckdb.connect(database) as connection:
        return connection.sql("SELECT id FROM scores ORDER BY id").fetchall()


@pytest.mark.xfail(
    raises=duckdb.Error, strict=True, reason="DuckDB replays the log before it loads extensions"
)
def test_the_database_opens_directly(database):
    assert read_ids(database) == [(1,), (2,)]


def test_the_documented_recovery_keeps_every_row(database, monkeypatch):
    monkeypatch.chdir(database.parent)
    [recovery] = [
        code for _, code in find_code_blocks(ROOT / "docs" / "platforms.md") if "ATTACH" in code
    ]
    exec(recovery, {})
    assert read_ids(database) == [(1,), (2,)]
