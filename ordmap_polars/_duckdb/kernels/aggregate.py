"""The callbacks of an aggregate function.

A group's sums lie outside its state, as their number may only be known once a row arrives.
"""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.chunks import process_chunk
from ordmap_polars._duckdb.kernels.records import (
    BoundCall,
    State,
    ThreadState,
    view_site,
    view_state,
    view_worker,
)
from ordmap_polars._duckdb.kernels.rows import reserve_rows, run_kernel, write_rows
from ordmap_polars._duckdb.kernels.workers import (
    acquire_worker,
    notify_python,
    read_word,
    release_worker,
    reserve_capacity,
    set_error_code,
)

_STATE_SIZE = 16


@outlined_kernel
def adopt_finalizer(state: State, address: int, error: int) -> bool:
    """Allocate an empty state's sums, or check a used one's options. False after an error."""
    finalizer = view_site(address)
    if state.finalizer:
        if view_site(state.finalizer).options_hash == finalizer.options_hash:
            return True
        notify_python(finalizer, records.REPORT_MIXED_SCALES, 0, error)
        return False
    state.sums = memory.calloc(finalizer.sum_count, 8)
    if not state.sums:
        set_error_code(error, api.OUT_OF_MEMORY_ERROR)
        return False
    state.finalizer = address
    return True


@kernel
def get_aggregate_argument(info: int, index: int) -> int:
    """Return 0 for an argument that DuckDB does not pass. Viewing that is an error."""
    output = memory.allocate_stack()
    is_absent = api.duckdb_v2_aggregate_function_update_get_arg(info, index, output, 0)
    return 0 if is_absent else read_word(output)


@outlined_kernel
def accumulate_rows(
    site: BoundCall, worker: ThreadState, target: int, start: int, stop: int
) -> bool:
    if not reserve_capacity(site, worker, stop):
        return False
    states, finalizer = memory.view_integers(target, stop), site.finalizer
    for row in range(start, stop):
        state = view_state(states[row])
        if state.finalizer != finalizer and not adopt_finalizer(state, finalizer, worker.error):
            return False
        worker.sum_addresses[row] = state.sums
    keys = worker.batch.state_keys
    keys.data, keys.size = memory.get_address(worker.sum_addresses), stop
    return run_kernel(site, worker, start, stop)


@kernel
def set_state_size(info: int, error: int) -> None:
    api.duckdb_v2_aggregate_function_size_set_state_size(info, _STATE_SIZE, error)


@kernel
def initialize_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_init_get_states(info, output, 0)
    api.duckdb_v2_aggregate_function_init_get_state_count(info, output + 8, 0)
    states = memory.view_integers(read_word(output), read_word(output + 8))
    for index in range(len(states)):
        state = view_state(states[index])
        state.finalizer = state.sums = 0


@kernel
def update_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_update_get_bind_data(info, output, 0)
    api.duckdb_v2_aggregate_function_update_get_states(info, output + 8, 0)
    api.duckdb_v2_aggregate_function_update_get_row_count(info, output + 16, 0)
    process_chunk(read_word(output), info, read_word(output + 8), read_word(output + 16), error)


@kernel
def combine_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_combine_get_sources(info, output, 0)
    api.duckdb_v2_aggregate_function_combine_get_targets(info, output + 8, 0)
    api.duckdb_v2_aggregate_function_combine_get_state_count(info, output + 16, 0)
    count = read_word(output + 16)
    for index in range(count):
        source = view_state(memory.view_integers(read_word(output), count)[index])
        target = view_state(memory.view_integers(read_word(output + 8), count)[index])
        if not source.finalizer:
            continue
        if not adopt_finalizer(target, source.finalizer, error):
            return
        size = view_site(source.finalizer).sum_count
        terms, sums = memory.view_floats(source.sums, size), memory.view_floats(target.sums, size)
        for label_index in range(size):
            sums[label_index] += terms[label_index]


@kernel
def finalize_state(state: State, result: int, row: int, error: int) -> bool:
    if not state.finalizer:
        return not api.duckdb_v2_vector_set_null(result, row, error)
    site = view_site(state.finalizer)
    address = acquire_worker(site, error)
    if not address:
        return False
    # Present the sums as this row of an array column.
    worker = view_worker(address)
    values, size = worker.columns[1], site.sum_count
    values.data, values.size = state.sums - 8 * size * row, size * (row + 1)
    is_done = write_rows(site, worker, result, row, row + 1)
    release_worker(site, address)
    return is_done


@kernel
def finalize_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_finalize_get_states(info, output, 0)
    api.duckdb_v2_aggregate_function_finalize_get_state_count(info, output + 8, 0)
    api.duckdb_v2_aggregate_function_finalize_get_result(info, output + 16, 0)
    api.duckdb_v2_aggregate_function_finalize_get_result_offset(info, output + 24, 0)
    states = memory.view_integers(read_word(output), read_word(output + 8))
    result, offset = read_word(output + 16), read_word(output + 24)
    is_done = reserve_rows(result, offset + len(states), error)
    for index in range(len(states)):
        is_done = is_done and finalize_state(
            view_state(states[index]), result, offset + index, error
        )


@kernel
def destroy_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_destroy_get_states(info, output, 0)
    api.duckdb_v2_aggregate_function_destroy_get_state_count(info, output + 8, 0)
    states = memory.view_integers(read_word(output), read_word(output + 8))
    for index in range(len(states)):
        state = view_state(states[index])
        memory.free(state.sums)
        state.finalizer = state.sums = 0
