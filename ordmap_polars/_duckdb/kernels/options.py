"""Finds the call for options that are columns or subqueries, by their values' bytes."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState
from ordmap_polars._duckdb.kernels.threads import notify_python, reserve_buffer
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import is_null, read_string, read_words
from ordmap_polars._kernels.lookup import find_bytes


@kernel
def append_bytes(thread: ThreadState, size: int, address: int, count: int) -> int:
    """Return the key's new size. Bytes past the buffer are counted, but not written."""
    if size + count <= len(thread.buffer):
        memory.memcpy(
            memory.get_address(memory.slice_span(thread.buffer, size, count)), address, count
        )
    return size + count


@kernel
def append_word(thread: ThreadState, size: int, word: int) -> int:
    address = memory.allocate_stack()
    memory.view_integers(address, 1)[0] = word
    return append_bytes(thread, size, address, 8)


@outlined_kernel
def append_value(call: BoundCall, thread: ThreadState, size: int, path_index: int, row: int) -> int:
    """Serialise a value so that no two values of its type share their bytes."""
    path, column = call.paths[path_index], thread.columns[path_index]
    if is_null(column, row):
        return append_word(thread, size, -1)
    if column.storage == codes.STRING_POINTER:
        text = read_string(column, row)
        size = append_word(thread, size, len(text))
        return append_bytes(thread, size, memory.get_address(text), len(text))
    start, length = row, 1
    if column.storage == codes.FIXED_SIZE:
        start, length = row * path.array_size, path.array_size
    elif column.storage == codes.OFFSET_LENGTH_PAIRS:
        start, length = read_words(column, codes.INT128, row)
    size = append_word(thread, size, length)
    if path.child_count == 0:
        low, high = read_words(column, column.storage, row)
        return append_word(thread, append_word(thread, size, low), high)
    for index in range(start, start + length):
        for child in range(path.first_child, path.first_child + path.child_count):
            size = append_value(call, thread, size, child, index)
    return size


@kernel
def append_options(call: BoundCall, thread: ThreadState, size: int, row: int) -> int:
    for index in range(call.varying_count):
        size = append_value(call, thread, size, index, row)
    return size


@outlined_kernel
def find_run(
    call: BoundCall, thread: ThreadState, start: int, row_count: int, is_uniform: bool
) -> tuple[int, int]:
    """Return the call for the options of row `start`, or 0, and where those options end."""
    size = append_options(call, thread, 0, start)
    if 2 * size > len(thread.buffer):
        if not reserve_buffer(call, thread, 2 * size):
            return 0, 0
        append_options(call, thread, 0, start)
    key, stop = memory.get_address(thread.buffer), memory.select(is_uniform, row_count, start + 1)
    while (
        stop < row_count
        and append_options(call, thread, size, stop) == 2 * size
        and memory.memcmp(key, key + size, size) == 0
    ):
        stop += 1
    thread.key_row = start
    address = find_bytes(thread.call_cache, memory.slice_span(thread.buffer, 0, size))
    if address == codes.FAILED_INDEX:
        notify_python(call, records.REPORT_ROW, memory.get_address(thread), thread.error)
        return 0, 0
    return address, stop
