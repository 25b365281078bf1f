"""Runs a call's kernel over a range of rows, and writes a row function's result vector."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.chaining import append_mark, has_mark
from ordmap_polars._duckdb.kernels.records import BoundCall, ResultFormat, ThreadState
from ordmap_polars._duckdb.kernels.threads import notify_python, read_word, reserve_buffer
from ordmap_polars._duckdb.kernels.vectors import (
    get_child,
    get_size,
    get_writable_data,
    view_paths,
    view_vector,
)
from ordmap_polars._kernels import codes


@kernel
def view_inputs(call: BoundCall, thread: ThreadState, vectors: Span[int]) -> bool:
    for index in range(len(vectors)):
        thread.argument_vectors[index] = vectors[index]
    arguments, error = thread.kernel_arguments, thread.error
    truth, weights, option = call.truth_argument, call.weights_argument, call.option_argument
    return (
        view_paths(call, thread, vectors)
        and (truth == 0 or view_vector(vectors[truth], arguments.truth, error))
        and (weights == 0 or view_vector(vectors[weights], arguments.weights, error))
        and (option == 0 or view_vector(vectors[option], arguments.option[0], error))
        and (
            len(arguments.option) < 2
            or view_vector(get_child(vectors[option], 0), arguments.option[1], error)
        )
    )


@outlined_kernel
def run_kernel(call: BoundCall, thread: ThreadState, start: int, stop: int) -> bool:
    """Return False after an error."""
    arguments, address = thread.kernel_arguments, memory.get_address(thread)
    if call.refuses_marked_lists and has_mark(thread.columns[1]):
        notify_python(call, records.REPORT_CHAINED_OPTIONS, address, thread.error)
        return False
    arguments.start, arguments.stop = start, stop
    memory.call_address(call.kernel, memory.get_address(arguments), 0)
    if arguments.status != codes.VALID:
        notify_python(call, records.REPORT_ROW, address, thread.error)
        return False
    # Threads race on this count, which can only move or repeat the request.
    remaining = call.rows_until_specialized
    if remaining > 0:
        call.rows_until_specialized = remaining - (stop - start)
        if remaining <= stop - start:
            return notify_python(call, records.SPECIALIZE, address, thread.error) != 0
    return True


@kernel
def run_list_kernel(
    call: BoundCall, thread: ThreadState, result: int, start: int, stop: int
) -> bool:
    arguments, values, error = thread.kernel_arguments, get_child(result, 0), thread.error
    first_offset = get_size(values)
    capacity = first_offset + (stop - start) * arguments.plan.layout.label_count
    arguments.second_output = get_writable_data(result, error)
    while arguments.second_output and not api.duckdb_v2_vector_set_size(values, capacity, error):
        arguments.output = get_writable_data(values, error)
        arguments.output_count, arguments.output_capacity = first_offset, capacity
        if (capacity > 0 and not arguments.output) or not run_kernel(call, thread, start, stop):
            return False
        if arguments.output_count <= capacity:
            is_resized = not api.duckdb_v2_vector_set_size(values, arguments.output_count, error)
            return is_resized and (call.result.marks_lists == 0 or append_mark(values, error))
        capacity = arguments.output_count
    return False


@outlined_kernel
def copy_long_labels(result: ResultFormat, vector: int, start: int, stop: int, error: int) -> bool:
    """Move the text that result strings point to into the vector's own arena."""
    output, labels = memory.allocate_stack(), result.long_labels
    if len(labels) == 0:
        return True
    if api.duckdb_v2_vector_get_arena(vector, output, error):
        return False
    arena, words = read_word(output), memory.view_int64(get_writable_data(vector, 0), 2 * stop)
    # One copy of all labels serves many rows. Few rows each get a copy of their own label.
    is_shared, shift = len(labels) <= 32 * (stop - start), 0
    if is_shared:
        if api.duckdb_v2_arena_allocate(arena, len(labels), output, error):
            return False
        source = memory.get_address(labels)
        shift = memory.memcpy(read_word(output), source, len(labels)) - source
    for row in range(start, stop):
        size, text = words[2 * row] & 0xFFFFFFFF, words[2 * row + 1]
        is_long = size > codes.MAX_INLINE_STRING_SIZE
        words[2 * row + 1] = text + memory.select(is_long, shift, 0)
        if not is_shared and is_long:
            if api.duckdb_v2_arena_allocate(arena, size, output, error):
                return False
            words[2 * row + 1] = memory.memcpy(read_word(output), text, size)
    return True


@outlined_kernel
def write_rows(call: BoundCall, thread: ThreadState, result: int, start: int, stop: int) -> bool:
    """Compute rows of a result vector that is large enough. Return False after an error."""
    arguments, error = thread.kernel_arguments, thread.error
    if not reserve_buffer(call, thread, (stop + 7) >> 3):
        return False
    arguments.output_validity = validity = thread.buffer

    if arguments.plan.layout.returns_list:
        is_done = run_list_kernel(call, thread, result, start, stop)
    else:
        is_struct = call.result.fields[0].child_count > 0
        first = get_child(result, 0) if is_struct else result
        second = get_child(result, 1) if is_struct else result
        arguments.output = get_writable_data(first, error)
        arguments.second_output = get_writable_data(second, error)
        is_done = (
            arguments.output != 0
            and arguments.second_output != 0
            and run_kernel(call, thread, start, stop)
            and copy_long_labels(call.result, first, start, stop, error)
            and (first == second or copy_long_labels(call.result, second, start, stop, error))
        )
    if is_done and arguments.null_count:
        for row in range(start, stop):
            if not (validity[row >> 3] >> (row & 7)) & 1:
                is_done = is_done and not api.duckdb_v2_vector_set_null(result, row, error)
    return is_done


@kernel
def reserve_rows(result: int, row_count: int, error: int) -> bool:
    return get_size(result) >= row_count or not api.duckdb_v2_vector_set_size(
        result, row_count, error
    )
