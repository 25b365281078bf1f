"""Numbers distinct hashes in the order of their first rows."""

from ordmap_polars._compiler.intrinsics import get_address, prefetch
from ordmap_polars._compiler.language import Record, Span, UInt32, kernel, record
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT

MULTIPLIER = 0x2545F4914F6CDD1D  #: odd, with well-mixed bits


@record
class KeyTask(Record):
    hashes: Span[int]
    #: An open-addressing table, of a size that is a power of 2 and at most half full. An entry is
    #: a hash and its index + 1, or two zeros.
    entries: Span[int]
    key_count: int
    indices: Span[UInt32]  #: output: each row's index
    first_rows: Span[int]  #: output: the first row of each new key


@kernel
def run_key_indexing(task: KeyTask, _: int) -> None:
    entries, hashes, indices = task.entries, task.hashes, task.indices
    mask, known_count, key_count = len(entries) - 2, task.key_count, task.key_count
    for row in range(len(hashes)):
        if row + PREFETCH_ROW_COUNT < len(hashes):
            prefetch(get_address(entries) + 8 * ((hashes[row + PREFETCH_ROW_COUNT] << 1) & mask))
        key = hashes[row]
        # Consecutive integers get consecutive entries. A key that collides takes its own stride.
        offset = (key << 1) & mask
        while entries[offset + 1] != 0 and entries[offset] != key:
            offset = (offset + (((key ^ (key >> 32)) * MULTIPLIER) >> 31 | 2)) & mask
        if entries[offset + 1] == 0:
            task.first_rows[key_count - known_count] = row
            key_count += 1
            entries[offset], entries[offset + 1] = key, key_count
        indices[row] = entries[offset + 1] - 1
    task.key_count = key_count
