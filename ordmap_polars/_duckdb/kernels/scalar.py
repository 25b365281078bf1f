"""The callback of a scalar function."""

from ordmap_polars._compiler.intrinsics import allocate_stack
from ordmap_polars._compiler.language import kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.chunks import process_chunk
from ordmap_polars._duckdb.kernels.rows import reserve_rows
from ordmap_polars._duckdb.kernels.threads import read_word


@kernel
def get_scalar_argument(info: int, index: int) -> int:
    output = allocate_stack()
    api.duckdb_v2_scalar_function_exec_get_arg(info, index, output, 0)
    return read_word(output)


@kernel
def execute(info: int, context: int, error: int) -> None:
    output = allocate_stack()
    api.duckdb_v2_scalar_function_exec_get_bind_data(info, output, 0)
    call_address = read_word(output)
    api.duckdb_v2_scalar_function_exec_get_result(info, output, 0)
    result = read_word(output)
    api.duckdb_v2_scalar_function_exec_get_row_count(info, output, 0)
    row_count = read_word(output)
    if reserve_rows(result, row_count, error):
        process_chunk(call_address, info, result, row_count, error)
