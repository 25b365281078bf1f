"""The portable macros, for a database that lacks the native functions."""

import sys
import warnings
from functools import cache
from pathlib import Path

lazy import duckdb

from ordmap_polars._duckdb import extension
from ordmap_polars.exceptions import OrdmapError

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
    if "duckdb" not in sys.modules and extension.is_avx2_missing():
        raise OrdmapError(extension.MISSING_AVX2_MESSAGE)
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
    warnings.warn(
        "ordmap loaded its portable macros, which are slower and have fewer features. "
        f"The native functions are unavailable, as {extension.explain_missing_functions()}",
        stacklevel=3,
    )
