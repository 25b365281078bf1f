"""Finds the site for options that are columns or subqueries, by their values' bytes."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import kernel, outlined_kernel
from ordmap_polars._duckdb.kernels import records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState
from ordmap_polars._duckdb.kernels.workers import notify_python, reserve_capacity
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import is_null, read_string, read_words
from ordmap_polars._kernels.lookup import find_bytes


@kernel
def append_bytes(worker: ThreadState, size: int, address: int, count: int) -> int:
    """Return the key's new size. Bytes past the capacity are counted, but not written."""
    if size + count <= worker.capacity:
        memory.memcpy(
            memory.get_address(memory.slice_span(worker.key, size, count)), address, count
        )
    return size + count


@kernel
def append_word(worker: ThreadState, size: int, word: int) -> int:
    address = memory.allocate_stack()
    memory.view_integers(address, 1)[0] = word
    return append_bytes(worker, size, address, 8)


@outlined_kernel
def append_value(site: BoundCall, worker: ThreadState, size: int, path_index: int, row: int) -> int:
    """Serialise a value so that no two values of its type share their bytes."""
    path, column = site.paths[path_index], worker.columns[path_index]
    if is_null(column, row):
        return append_word(worker, size, -1)
    if column.storage == codes.STRING_POINTER:
        text = read_string(column, row)
        size = append_word(worker, size, len(text))
        return append_bytes(worker, size, memory.get_address(text), len(text))
    start, length = row, 1
    if column.storage == codes.FIXED_SIZE:
        start, length = row * path.array_size, path.array_size
    elif column.storage == codes.OFFSET_LENGTH_PAIRS:
        start, length = read_words(column, codes.INT128, row)
    size = append_word(worker, size, length)
    if path.child_count == 0:
        low, high = read_words(column, column.storage, row)
        return append_word(worker, append_word(worker, size, low), high)
    for index in range(start, start + length):
        for child in range(path.first_child, path.first_child + path.child_count):
            size = append_value(site, worker, size, child, index)
    return size


@kernel
def append_options(site: BoundCall, worker: ThreadState, size: int, row: int) -> int:
    for index in range(site.varying_count):
        size = append_value(site, worker, size, index, row)
    return size


@outlined_kernel
def find_run(
    site: BoundCall, worker: ThreadState, start: int, row_count: int, is_uniform: bool
) -> tuple[int, int]:
    """Return the site for the options of row `start`, or 0, and where those options end."""
    size = append_options(site, worker, 0, start)
    if 2 * size > worker.capacity:
        if not reserve_capacity(site, worker, 2 * size):
            return 0, 0
        append_options(site, worker, 0, start)
    key, stop = memory.get_address(worker.key), memory.select(is_uniform, row_count, start + 1)
    while (
        stop < row_count
        and append_options(site, worker, size, stop) == 2 * size
        and memory.memcmp(key, key + size, size) == 0
    ):
        stop += 1
    worker.key_row = start
    address = find_bytes(worker.site_cache, memory.slice_span(worker.key, 0, size))
    if address == codes.FAILED_INDEX:
        notify_python(site, records.REPORT_ROW, memory.get_address(worker), worker.error)
        return 0, 0
    return address, stop
