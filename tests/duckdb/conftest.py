import duckdb
import pytest

import ordmap_polars  # noqa: F401  (adds the native functions)

ROWS = """
    CREATE TABLE t AS
    FROM (VALUES (1, [.6, .3, .1]::DOUBLE[], .5), (2, [.1, .1, .8], .15)) v(id, p, q)
"""


@pytest.fixture
def connection():
    with duckdb.connect() as opened:
        opened.execute(ROWS).fetchall()
        yield opened
