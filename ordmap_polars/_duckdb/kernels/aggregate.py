"""The callbacks of an aggregate function.

With constant options, DuckDB's state is the sums themselves, so DuckDB counts, spills and frees
them. Otherwise it is an `IndirectState`.
"""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import (
    Record,
    Span,
    kernel,
    outlined_kernel,
    record,
    reinterpret,
)
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.allocations import (
    allocate_sums,
    free_sums,
    view_allocation_list,
)
from ordmap_polars._duckdb.kernels.chunks import process_chunk
from ordmap_polars._duckdb.kernels.fields import write_field
from ordmap_polars._duckdb.kernels.records import (
    BoundCall,
    Finalization,
    ThreadState,
    view_call,
    view_finalization,
)
from ordmap_polars._duckdb.kernels.rows import reserve_rows, run_kernel
from ordmap_polars._duckdb.kernels.threads import notify_python, read_word, set_error_code
from ordmap_polars._kernels.aggregation import FinalizeTask

_INDIRECT_WORD_COUNT = 2


@record
class IndirectState(Record):
    """Both fields are 0 until a row arrives."""

    finalization: int
    sums: int


@reinterpret
def view_indirect_state(address: int) -> IndirectState: ...
@reinterpret
def view_task(address: int) -> FinalizeTask: ...


@kernel
def get_direct_finalization(call_address: int) -> int:
    """Return 0 if the call's states are indirect."""
    return view_call(call_address).finalization if call_address else 0


@kernel
def count_state_words(call_address: int) -> int:
    address = get_direct_finalization(call_address)
    return view_finalization(address).task.state_size if address else _INDIRECT_WORD_COUNT


@outlined_kernel
def adopt_finalization(call: BoundCall, state: IndirectState, address: int, error: int) -> bool:
    """Allocate an empty state's sums, or check a used one's options. False after an error."""
    if state.finalization == address:
        return True
    if state.finalization:
        notify_python(call, records.REPORT_MIXED_SCALES, 0, error)
        return False
    finalization = view_finalization(address)
    allocations = view_allocation_list(finalization.allocations)
    state.sums = allocate_sums(allocations, finalization.task.state_size)
    if not state.sums:
        set_error_code(error, api.OUT_OF_MEMORY_ERROR)
        return False
    state.finalization = address
    return True


@kernel
def get_aggregate_argument(info: int, index: int) -> int:
    """Return 0 for an argument that DuckDB does not pass. Viewing that is an error."""
    output = memory.allocate_stack()
    is_absent = api.duckdb_v2_aggregate_function_update_get_arg(info, index, output, 0)
    return 0 if is_absent else read_word(output)


@outlined_kernel
def accumulate_rows(
    call: BoundCall, thread: ThreadState, target: int, start: int, stop: int
) -> bool:
    keys = thread.kernel_arguments.state_keys
    keys.data, keys.size = target, stop
    if not view_finalization(call.finalization).allocations:
        return run_kernel(call, thread, start, stop)
    states, buffer = memory.view_integers(target, stop), memory.allocate_stack()
    for first_row in range(start, stop, STACK_WORD_COUNT):
        sums = memory.view_int64(buffer, min(stop - first_row, STACK_WORD_COUNT))
        for index in range(len(sums)):
            state = view_indirect_state(states[first_row + index])
            if not adopt_finalization(call, state, call.finalization, thread.error):
                return False
            sums[index] = state.sums
        keys.data = buffer - 8 * first_row
        if not run_kernel(call, thread, first_row, first_row + len(sums)):
            return False
    return True


@kernel
def set_state_size(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_size_get_bind_data(info, output, 0)
    size = 8 * count_state_words(read_word(output))
    api.duckdb_v2_aggregate_function_size_set_state_size(info, size, error)


@kernel
def initialize_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_init_get_bind_data(info, output, 0)
    word_count = count_state_words(read_word(output))
    api.duckdb_v2_aggregate_function_init_get_state_count(info, output, 0)
    state_count = read_word(output)
    api.duckdb_v2_aggregate_function_init_get_states(info, output, 0)
    states = memory.view_integers(read_word(output), state_count)
    for index in range(state_count):
        words = memory.view_floats(states[index], word_count)
        for word_index in range(word_count):
            words[word_index] = 0.0


@kernel
def update_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_update_get_bind_data(info, output, 0)
    call_address = read_word(output)
    api.duckdb_v2_aggregate_function_update_get_states(info, output, 0)
    states = read_word(output)
    api.duckdb_v2_aggregate_function_update_get_row_count(info, output, 0)
    process_chunk(call_address, info, states, read_word(output), error)


@kernel
def add_sums(source: int, target: int, count: int) -> None:
    terms, sums = memory.view_floats(source, count), memory.view_floats(target, count)
    for index in range(count):
        sums[index] += terms[index]


@kernel
def combine_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_combine_get_bind_data(info, output, 0)
    call_address = read_word(output)
    api.duckdb_v2_aggregate_function_combine_get_state_count(info, output, 0)
    state_count = read_word(output)
    api.duckdb_v2_aggregate_function_combine_get_sources(info, output, 0)
    sources = memory.view_integers(read_word(output), state_count)
    api.duckdb_v2_aggregate_function_combine_get_targets(info, output, 0)
    targets = memory.view_integers(read_word(output), state_count)
    for index in range(state_count):
        if get_direct_finalization(call_address):
            add_sums(sources[index], targets[index], count_state_words(call_address))
            continue
        source, target = view_indirect_state(sources[index]), view_indirect_state(targets[index])
        if source.finalization:
            if not adopt_finalization(view_call(call_address), target, source.finalization, error):
                return
            size = view_finalization(source.finalization).task.state_size
            add_sums(source.sums, target.sums, size)


@kernel
def finalize_sums(finalization: Finalization, sums: int, floats: Span[float]) -> bool:
    """Return whether the result is accurate."""
    shared, task = finalization.task, view_task(memory.allocate_stack())
    task.state_size, task.result_size = shared.state_size, shared.result_size
    task.entry_count, task.parameters = shared.entry_count, shared.parameters
    task.states, task.results = memory.view_floats(sums, shared.state_size), floats
    memory.call_address(finalization.kernel, memory.get_address(task), 1)
    return task.is_accurate != 0


@kernel
def write_result(call_address: int, state: int, vector: int, row: int, error: int) -> bool:
    address, sums = get_direct_finalization(call_address), state
    if not address:
        address, sums = view_indirect_state(state).finalization, view_indirect_state(state).sums
    if not address:
        return not api.duckdb_v2_vector_set_null(vector, row, error)
    finalization, stack = view_finalization(address), memory.allocate_stack()
    size, label_count = finalization.task.result_size, finalization.task.entry_count
    buffer = stack if size <= STACK_WORD_COUNT else memory.calloc(size, 8)
    if not buffer:
        set_error_code(error, api.OUT_OF_MEMORY_ERROR)
        return False
    floats = memory.view_floats(buffer, size)
    is_done = finalize_sums(finalization, sums, floats)
    if is_done:
        is_done = write_field(finalization.result, 0, floats, label_count, vector, row, error)
    else:
        notify_python(view_call(call_address), records.REPORT_OVERFLOW, 0, error)
    if buffer != stack:
        memory.free(buffer)
    return is_done


@kernel
def finalize_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_finalize_get_bind_data(info, output, 0)
    call_address = read_word(output)
    api.duckdb_v2_aggregate_function_finalize_get_state_count(info, output, 0)
    state_count = read_word(output)
    api.duckdb_v2_aggregate_function_finalize_get_states(info, output, 0)
    states = memory.view_integers(read_word(output), state_count)
    api.duckdb_v2_aggregate_function_finalize_get_result(info, output, 0)
    vector = read_word(output)
    api.duckdb_v2_aggregate_function_finalize_get_result_offset(info, output, 0)
    result_offset = read_word(output)
    if reserve_rows(vector, result_offset + state_count, error):
        for index in range(state_count):
            if not write_result(call_address, states[index], vector, result_offset + index, error):
                return


@kernel
def destroy_states(info: int, error: int) -> None:
    output = memory.allocate_stack()
    api.duckdb_v2_aggregate_function_destroy_get_bind_data(info, output, 0)
    call_address = read_word(output)
    if not call_address or get_direct_finalization(call_address):
        return
    api.duckdb_v2_aggregate_function_destroy_get_state_count(info, output, 0)
    state_count = read_word(output)
    api.duckdb_v2_aggregate_function_destroy_get_states(info, output, 0)
    states = memory.view_integers(read_word(output), state_count)
    for index in range(state_count):
        state = view_indirect_state(states[index])
        if state.finalization:
            allocations = view_finalization(state.finalization).allocations
            free_sums(view_allocation_list(allocations), state.sums)
            state.finalization = state.sums = 0
