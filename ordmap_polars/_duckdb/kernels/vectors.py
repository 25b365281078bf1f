"""Points the kernels' `ColumnView` records at DuckDB's vectors."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState
from ordmap_polars._duckdb.kernels.threads import read_word
from ordmap_polars._kernels.records import ColumnView


@outlined_kernel
def view_vector(vector: int, column: ColumnView, error: int) -> bool:
    """Flatten a constant, dictionary or compressed vector. Return False after an error."""
    output = memory.allocate_stack()
    if api.duckdb_v2_vector_flatten(vector, error):
        return False
    if api.duckdb_v2_vector_get_view(vector, output, error):
        return False
    view = memory.view_integers(output, 4)
    column.data, column.validity, column.size = view[0], view[1], view[3]
    return True


@kernel
def get_child(vector: int, index: int) -> int:
    output = memory.allocate_stack()
    api.duckdb_v2_vector_get_child(vector, index, output, 0)
    return read_word(output)


@kernel
def get_size(vector: int) -> int:
    output = memory.allocate_stack()
    api.duckdb_v2_vector_get_size(vector, output, 0)
    return read_word(output)


@kernel
def get_writable_data(vector: int, error: int) -> int:
    """Return 0 after an error."""
    output = memory.allocate_stack()
    return 0 if api.duckdb_v2_vector_get_data_mutable(vector, output, error) else read_word(output)


@kernel
def is_constant(vector: int) -> bool:
    output = memory.allocate_stack()
    api.duckdb_v2_vector_get_vector_type(vector, output, 0)
    return memory.view_int32(output, 1)[0] == api.CONSTANT_VECTOR


@outlined_kernel
def view_paths(call: BoundCall, thread: ThreadState, vectors: Span[int]) -> bool:
    """Fill the thread's `columns`. Return False after an error."""
    for index in range(len(call.paths)):
        path = call.paths[index]
        if path.parent < 0:
            thread.vectors[index] = vectors[path.index]
        else:
            thread.vectors[index] = get_child(thread.vectors[path.parent], path.index)
        if not view_vector(thread.vectors[index], thread.columns[index], thread.error):
            return False
    return True
