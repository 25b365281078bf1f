"""Splits a chunk into runs of rows that share their options."""

from ordmap_polars._compiler.language import abstract_kernel, kernel
from ordmap_polars._duckdb.kernels import api
from ordmap_polars._duckdb.kernels.options import find_run
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState, view_site, view_worker
from ordmap_polars._duckdb.kernels.rows import view_inputs
from ordmap_polars._duckdb.kernels.vectors import is_constant, view_paths
from ordmap_polars._duckdb.kernels.workers import acquire_worker, release_worker, set_error_code


@abstract_kernel
def get_argument(info: int, index: int) -> int: ...


@abstract_kernel
def process_run(site: BoundCall, worker: ThreadState, target: int, start: int, stop: int) -> bool:
    """`target` is the result vector, or the array of states. Return False after an error."""


@kernel
def process_varying_rows(site: BoundCall, worker: ThreadState, target: int, row_count: int) -> None:
    arguments = worker.arguments
    is_uniform = True
    for index in range(site.varying_count):
        is_uniform &= is_constant(arguments[site.paths[index].index])
    start, is_done = 0, view_paths(site, worker, arguments)
    while is_done and start < row_count:
        site_address, stop = find_run(site, worker, start, row_count, is_uniform)
        worker_address = (
            acquire_worker(view_site(site_address), worker.error) if site_address else 0
        )
        if not worker_address:
            return
        run_site, run_worker = view_site(site_address), view_worker(worker_address)
        is_done = view_inputs(run_site, run_worker, arguments) and process_run(
            run_site, run_worker, target, start, stop
        )
        release_worker(run_site, worker_address)
        start = stop


@kernel
def process_chunk(site_address: int, info: int, target: int, row_count: int, error: int) -> None:
    if not site_address:
        set_error_code(error, api.INVALID_INPUT_ERROR)
        return
    site = view_site(site_address)
    worker_address = acquire_worker(site, error) if row_count else 0
    if not worker_address:
        return
    worker = view_worker(worker_address)
    for index in range(len(worker.arguments)):
        worker.arguments[index] = get_argument(info, index)
    if site.varying_count:
        process_varying_rows(site, worker, target, row_count)
    elif view_inputs(site, worker, worker.arguments):
        process_run(site, worker, target, 0, row_count)
    release_worker(site, worker_address)
