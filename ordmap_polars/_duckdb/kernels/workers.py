"""Lends each thread a worker, and passes requests to Python."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState, view_worker


@kernel
def read_word(address: int) -> int:
    return memory.view_integers(address, 1)[0]


@kernel
def set_error_code(error: int, code: int) -> None:
    api.duckdb_v2_error_info_set_code(read_word(error), code)


@outlined_kernel
def notify_python(site: BoundCall, event: int, worker: int, error: int) -> int:
    """Return Python's answer. If that is 0, the error slot is filled."""
    request = memory.view_integers(memory.allocate_stack(), 3)
    request[0], request[1], request[2] = 0, worker, error
    # ctypes swallows an interrupt at the callback's entry, so Python has to clear this.
    set_error_code(error, api.INTERRUPT_ERROR)
    memory.call_address(site.notify, event, memory.get_address(request))
    return request[0]


@outlined_kernel
def acquire_worker(site: BoundCall, error: int) -> int:
    """Return a worker's address, or 0 after an error."""
    address = 0
    for index in range(len(site.idle_workers)):
        address = memory.exchange_atomically(site.idle_workers, index, 0)
        if address:
            break
    if not address:
        address = notify_python(site, records.CREATE_WORKER, 0, error)
    if address:
        view_worker(address).error = error
    return address


@outlined_kernel
def release_worker(site: BoundCall, address: int) -> None:
    for index in range(len(site.idle_workers)):
        address = memory.exchange_atomically(site.idle_workers, index, address)
        if not address:
            return


@kernel
def reserve_capacity(site: BoundCall, worker: ThreadState, capacity: int) -> bool:
    if capacity <= worker.capacity:
        return True
    worker.required_capacity = capacity
    return notify_python(site, records.GROW_BUFFERS, memory.get_address(worker), worker.error) != 0
