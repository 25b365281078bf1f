"""The C API functions that kernels call, as `duckdb_v2.h` declares them.

Each returns an error code. `error` is a callback's error slot, which a failure fills, or 0.
"""

from ordmap_polars._compiler.language import Int32, external

INVALID_INPUT_ERROR = 2001
OUT_OF_MEMORY_ERROR = 3002
UNRESOLVED_PARAMETER_ERROR = 5010
INTERRUPT_ERROR = 8003
CONSTANT_VECTOR = 2


@external
def duckdb_v2_error_info_set_code(info: int, code: Int32) -> Int32: ...
@external
def duckdb_v2_scalar_function_exec_get_bind_data(info: int, data: int, error: int) -> Int32: ...
@external
def duckdb_v2_scalar_function_exec_get_row_count(info: int, count: int, error: int) -> Int32: ...
@external
def duckdb_v2_scalar_function_exec_get_arg(
    info: int, index: int, vector: int, error: int
) -> Int32: ...
@external
def duckdb_v2_scalar_function_exec_get_result(info: int, vector: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_size_get_bind_data(info: int, data: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_init_get_bind_data(info: int, data: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_combine_get_bind_data(
    info: int, data: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_finalize_get_bind_data(
    info: int, data: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_destroy_get_bind_data(
    info: int, data: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_size_set_state_size(info: int, size: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_init_get_state_count(
    info: int, count: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_init_get_states(info: int, states: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_update_get_bind_data(
    info: int, data: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_update_get_row_count(
    info: int, count: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_update_get_arg(
    info: int, index: int, vector: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_update_get_states(info: int, states: int, error: int) -> Int32: ...
@external
def duckdb_v2_aggregate_function_combine_get_state_count(
    info: int, count: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_combine_get_sources(
    info: int, states: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_combine_get_targets(
    info: int, states: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_finalize_get_state_count(
    info: int, count: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_finalize_get_states(
    info: int, states: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_finalize_get_result(
    info: int, vector: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_finalize_get_result_offset(
    info: int, offset: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_destroy_get_state_count(
    info: int, count: int, error: int
) -> Int32: ...
@external
def duckdb_v2_aggregate_function_destroy_get_states(
    info: int, states: int, error: int
) -> Int32: ...
@external
def duckdb_v2_vector_flatten(vector: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_vector_type(vector: int, vector_type: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_view(vector: int, view: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_child(vector: int, index: int, child: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_size(vector: int, size: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_set_size(vector: int, size: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_set_null(vector: int, row: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_data_mutable(vector: int, data: int, error: int) -> Int32: ...
@external
def duckdb_v2_vector_get_arena(vector: int, arena: int, error: int) -> Int32: ...
@external
def duckdb_v2_arena_allocate(arena: int, size: int, data: int, error: int) -> Int32: ...
