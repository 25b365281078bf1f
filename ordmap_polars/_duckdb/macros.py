"""The portable macros, for a database that lacks the native functions."""

import warnings
from functools import cache
from pathlib import Path

lazy import duckdb

from ordmap_polars._duckdb.library import load_library

_NATIVE_QUERY = """
    SELECT count(*) FROM duckdb_functions()
    WHERE function_name = 'ordmap_median' AND function_type = 'aggregate'
"""


def register(connection: duckdb.DuckDBPyConnection | None = None) -> None:
    """Make sure that a connection has the `ordmap_*` functions.

    A database that was opened after `import ordmap_polars` has them as native functions, and
    this adds nothing. Any other gets the portable macros, with one warning per process. Those are
    temporary: they write nothing, and each connection or cursor needs its own.

    Parameters
    ----------
    connection
        The default is DuckDB's default connection.

    Returns
    -------
    None

    Examples
    --------
    >>> import duckdb, ordmap_polars as om
    >>> con = duckdb.connect()
    >>> om.register(con)
    >>> con.sql("SELECT ordmap_decide([0.40, 0.25, 0.35], ['low', 'mid', 'high'])").fetchall()
    [('mid',)]
    """
    target = duckdb.default_connection() if connection is None else connection
    if target.execute(_NATIVE_QUERY).fetchall() == [(0,)]:
        # A result that is left unfetched would block the connection's next call.
        target.execute(read_macros()).fetchall()
        _warn_once()


def read_macros(is_persistent: bool = False) -> str:
    package = Path(__file__).parents[1]
    in_wheel = package / "ordmap.sql"
    source = in_wheel if in_wheel.exists() else package.parent / "sql" / "ordmap.sql"
    text = source.read_text(encoding="utf-8")
    return text.replace(" TEMP MACRO ", " MACRO ") if is_persistent else text


@cache
def _warn_once() -> None:
    if load_library():
        cause = "this database was opened before `import ordmap_polars`. Import it first"
    else:
        cause = f"DuckDB {duckdb.__version__} is untested. Install duckdb 2.0.1 or a later 2.0.x"
    warnings.warn(
        f"ordmap loaded its portable macros, which are slower and have fewer features, as {cause} "
        "to get the native functions",
        stacklevel=3,
    )
