"""Gives each thread a state of its own, and passes requests to Python."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import api, records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState, view_thread_state


@kernel
def read_word(address: int) -> int:
    return memory.view_integers(address, 1)[0]


@kernel
def set_error_code(error: int, code: int) -> None:
    api.duckdb_v2_error_info_set_code(read_word(error), code)


@outlined_kernel
def notify_python(call: BoundCall, event: int, thread: int, error: int) -> int:
    """Return Python's answer. If that is 0, the error slot is filled."""
    request = memory.view_integers(memory.allocate_stack(), 3)
    request[0], request[1], request[2] = 0, thread, error
    # ctypes swallows an interrupt at the callback's entry, so Python has to clear this.
    set_error_code(error, api.INTERRUPT_ERROR)
    memory.call_address(call.notify, event, memory.get_address(request))
    return request[0]


@outlined_kernel
def acquire_thread_state(call: BoundCall, error: int) -> int:
    """Return a thread state's address, or 0 after an error."""
    address = 0
    for index in range(len(call.idle_thread_states)):
        address = memory.exchange_atomically(call.idle_thread_states, index, 0)
        if address:
            break
    if not address:
        address = notify_python(call, records.CREATE_THREAD_STATE, 0, error)
    if address:
        view_thread_state(address).error = error
    return address


@outlined_kernel
def release_thread_state(call: BoundCall, address: int) -> None:
    for index in range(len(call.idle_thread_states)):
        address = memory.exchange_atomically(call.idle_thread_states, index, address)
        if not address:
            return


@kernel
def reserve_buffer(call: BoundCall, thread: ThreadState, size: int) -> bool:
    if size <= len(thread.buffer):
        return True
    thread.required_size = size
    return notify_python(call, records.GROW_BUFFER, memory.get_address(thread), thread.error) != 0
