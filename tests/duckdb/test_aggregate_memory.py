"""Aggregates' states neither leak nor escape DuckDB's memory limit."""

import pytest
from support.processes import requires_linux, run_python

pytestmark = requires_linux


@pytest.mark.parametrize("labels", ["range(101)", "(SELECT range(101))"])
def test_states_that_a_limit_abandons_are_freed(labels):
    code = f"""
import duckdb, ordmap_polars
connection = duckdb.connect(config={{"threads": 1}})
query = '''SELECT ordmap_pool(i % 101, {labels}, kind := 'answers')
    FROM range(20_000) r(i) GROUP BY hash(i) LIMIT 1'''
def run_queries(count):
    for _ in range(count):
        connection.execute(query).fetchall()
    return read_memory_mib("VmRSS")
before = run_queries(5)
print(run_queries(20) - before)
"""
    assert float(run_python(code)) < 60  # each query abandons about 14 MiB


def test_states_of_constant_labels_spill(tmp_path):
    code = """
import duckdb, ordmap_polars
connection = duckdb.connect(config={"threads": 1, "memory_limit": "200MB", "temp_directory": "."})
query = '''SELECT sum(p[i % 101 + 1]) FROM (
    SELECT i, ordmap_pool(i % 101, range(101), kind := 'answers') AS p
    FROM range({}) r(i) GROUP BY i)'''
connection.execute(query.format(60_000)).fetchall()
before = read_memory_mib()
print(*connection.execute(query.format(700_000)).fetchone(), read_memory_mib() - before)
"""
    total, growth = map(float, run_python(code, cwd=tmp_path).split())
    assert total == 700_000
    assert growth < 250  # the states take 540 MiB
