"""Marks a vector of probabilities in scale order, so that a call on it can tell.

DuckDB shows a function nothing of its argument's expression. So the mark is one more element of
the lists' child vector, which belongs to no row. A copy of the rows drops it.
"""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.vectors import get_size, get_writable_data
from ordmap_polars._kernels.records import ColumnView

#: Finite and small, as a cast of the lists converts the whole child vector.
_MARK = 7.310585786300049e-301


@kernel
def append_mark(values: int, error: int) -> bool:
    """Return False after an error."""
    size = get_size(values) + 1
    if api.duckdb_v2_vector_set_size(values, size, error):
        return False
    data = get_writable_data(values, error)
    if data:
        memory.view_float64(data, size)[size - 1] = _MARK
    return data != 0


@kernel
def has_mark(values: ColumnView) -> bool:
    size = values.size
    return size > 0 and memory.view_float64(values.data, size)[size - 1] == _MARK
