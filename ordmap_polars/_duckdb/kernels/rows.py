"""Runs a site's kernel over a range of rows, and writes a row function's result vector."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState
from ordmap_polars._duckdb.kernels.vectors import (
    get_child,
    get_size,
    get_writable_data,
    view_paths,
    view_vector,
)
from ordmap_polars._duckdb.kernels.workers import notify_python, read_word, reserve_capacity
from ordmap_polars._kernels import codes


@kernel
def view_inputs(site: BoundCall, worker: ThreadState, arguments: Span[int]) -> bool:
    for index in range(len(arguments)):
        worker.arguments[index] = arguments[index]
    batch, truth, weights = worker.batch, site.truth_argument, site.weights_argument
    return (
        view_paths(site, worker, arguments)
        and (truth == 0 or view_vector(arguments[truth], batch.truth, worker.error))
        and (weights == 0 or view_vector(arguments[weights], batch.weights, worker.error))
    )


@outlined_kernel
def run_kernel(site: BoundCall, worker: ThreadState, start: int, stop: int) -> bool:
    """Return False after an error."""
    batch, address = worker.batch, memory.get_address(worker)
    batch.start, batch.stop = start, stop
    memory.call_address(site.kernel, memory.get_address(batch), 0)
    if batch.status != codes.VALID:
        notify_python(site, records.REPORT_ROW, address, worker.error)
        return False
    # Threads race on this count, which can only move or repeat the request.
    remaining = site.rows_until_specialized
    if remaining > 0:
        site.rows_until_specialized = remaining - (stop - start)
        if remaining <= stop - start:
            return notify_python(site, records.SPECIALIZE, address, worker.error) != 0
    return True


@kernel
def run_list_kernel(
    site: BoundCall, worker: ThreadState, result: int, start: int, stop: int
) -> bool:
    batch, values, error = worker.batch, get_child(result, 0), worker.error
    first_offset = get_size(values)
    capacity = first_offset + (stop - start) * batch.plan.layout.label_count
    batch.second_output = get_writable_data(result, error)
    while batch.second_output and not api.duckdb_v2_vector_set_size(values, capacity, error):
        batch.output = get_writable_data(values, error)
        batch.output_count, batch.output_capacity = first_offset, capacity
        if (capacity > 0 and not batch.output) or not run_kernel(site, worker, start, stop):
            return False
        if batch.output_count <= capacity:
            return not api.duckdb_v2_vector_set_size(values, batch.output_count, error)
        capacity = batch.output_count
    return False


@outlined_kernel
def copy_long_labels(site: BoundCall, vector: int, start: int, stop: int, error: int) -> bool:
    """Move the text that result strings point to into the vector's own arena."""
    output, labels = memory.allocate_stack(), site.long_labels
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
def write_rows(site: BoundCall, worker: ThreadState, result: int, start: int, stop: int) -> bool:
    """Compute rows of a result vector that is large enough. Return False after an error."""
    batch, error = worker.batch, worker.error
    if not reserve_capacity(site, worker, stop):
        return False
    batch.output_validity = validity = worker.validity

    if batch.plan.layout.returns_list:
        is_done = run_list_kernel(site, worker, result, start, stop)
    else:
        first = get_child(result, 0) if site.has_two_outputs else result
        second = get_child(result, 1) if site.has_two_outputs else result
        batch.output = get_writable_data(first, error)
        batch.second_output = get_writable_data(second, error)
        is_done = (
            batch.output != 0
            and batch.second_output != 0
            and run_kernel(site, worker, start, stop)
            and copy_long_labels(site, first, start, stop, error)
            and (first == second or copy_long_labels(site, second, start, stop, error))
        )
    for row in range(start, stop if is_done and batch.null_count else start):
        if not (validity[row >> 3] >> (row & 7)) & 1:
            is_done = is_done and not api.duckdb_v2_vector_set_null(result, row, error)
    return is_done


@kernel
def reserve_rows(result: int, row_count: int, error: int) -> bool:
    return get_size(result) >= row_count or not api.duckdb_v2_vector_set_size(
        result, row_count, error
    )
