"""Splits a chunk into runs of rows that share their options."""

from ordmap_polars._compiler.language import abstract_kernel, kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.options import find_run
from ordmap_polars._duckdb.kernels.records import (
    BoundCall,
    ThreadState,
    view_call,
    view_thread_state,
)
from ordmap_polars._duckdb.kernels.rows import view_inputs
from ordmap_polars._duckdb.kernels.threads import (
    acquire_thread_state,
    release_thread_state,
    set_error_code,
)
from ordmap_polars._duckdb.kernels.vectors import is_constant, view_paths


@abstract_kernel
def get_argument(info: int, index: int) -> int: ...


@abstract_kernel
def process_run(call: BoundCall, thread: ThreadState, target: int, start: int, stop: int) -> bool:
    """`target` is the result vector, or the array of states. Return False after an error."""


@kernel
def process_varying_rows(call: BoundCall, thread: ThreadState, target: int, row_count: int) -> None:
    vectors = thread.argument_vectors
    is_uniform = True
    for index in range(call.varying_count):
        is_uniform &= is_constant(vectors[call.paths[index].index])
    start, is_done = 0, view_paths(call, thread, vectors)
    while is_done and start < row_count:
        call_address, stop = find_run(call, thread, start, row_count, is_uniform)
        thread_address = (
            acquire_thread_state(view_call(call_address), thread.error) if call_address else 0
        )
        if not thread_address:
            return
        run_call, run_thread = view_call(call_address), view_thread_state(thread_address)
        is_done = view_inputs(run_call, run_thread, vectors) and process_run(
            run_call, run_thread, target, start, stop
        )
        release_thread_state(run_call, thread_address)
        start = stop


@kernel
def process_chunk(call_address: int, info: int, target: int, row_count: int, error: int) -> None:
    if not call_address:
        set_error_code(error, api.INVALID_INPUT_ERROR)
        return
    call = view_call(call_address)
    thread_address = acquire_thread_state(call, error) if row_count else 0
    if not thread_address:
        return
    thread = view_thread_state(thread_address)
    for index in range(len(thread.argument_vectors)):
        thread.argument_vectors[index] = get_argument(info, index)
    if call.varying_count:
        process_varying_rows(call, thread, target, row_count)
    elif view_inputs(call, thread, thread.argument_vectors):
        process_run(call, thread, target, 0, row_count)
    release_thread_state(call, thread_address)
