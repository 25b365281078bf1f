"""Numbers distinct keys in the order of their first rows. A key is a word for each column."""

from ordmap_polars._compiler.intrinsics import get_address, prefetch, select, view_integers
from ordmap_polars._compiler.language import Record, Span, UInt32, kernel, record
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT

MULTIPLIER = 0x2545F4914F6CDD1D  #: odd, with well-mixed bits


@record
class KeyTask(Record):
    column_addresses: Span[int]  #: of each column's words
    #: An open-addressing table, of a size that is a power of 2 and at most half full. An entry is
    #: a hash and its index + 1, or two zeros.
    entries: Span[int]
    #: The words of each known key but the last, which the hash and the others determine.
    key_words: Span[int]
    key_count: int
    word_bits: int  #: the bits that are set in any word so far
    hashes: Span[int]  #: scratch, for several columns: each row's hash
    indices: Span[UInt32]  #: output: each row's index
    first_rows: Span[int]  #: output: the first row of each new key


@kernel
def view_key_words(task: KeyTask, column: int) -> Span[int]:
    return view_integers(task.column_addresses[column], len(task.indices))


@kernel
def compute_key_hashes(task: KeyTask, digit_width: int) -> None:
    """Read the words as digits, so that keys whose words fit `digit_width` bits cannot collide."""
    hashes, word_bits = task.hashes, task.word_bits
    for column in range(len(task.column_addresses)):
        words = view_key_words(task, column)
        for row in range(len(hashes)):
            word_bits |= words[row]
            digits = select(column == 0, 0, hashes[row])
            hashes[row] = (digits << digit_width) + digits + words[row]
    for row in range(len(hashes)):
        # Both steps can be inverted. They bring every digit into the bits that pick an entry.
        product = hashes[row] * MULTIPLIER
        hashes[row] = product ^ ((product >> 32) & 0xFFFFFFFF)
    task.word_bits = word_bits


@kernel
def has_key_words(task: KeyTask, row: int, index: int, word_count: int) -> bool:
    difference = 0
    for column in range(word_count):
        word = view_key_words(task, column)[row]
        difference |= word ^ task.key_words[index * word_count + column]
    return difference == 0


@kernel
def find_key_indices(task: KeyTask, hashes: Span[int], compared_count: int) -> None:
    entries, indices, word_count = task.entries, task.indices, len(task.column_addresses) - 1
    mask, known_count, key_count = len(entries) - 2, task.key_count, task.key_count
    for row in range(len(hashes)):
        if row + PREFETCH_ROW_COUNT < len(hashes):
            prefetch(get_address(entries) + 8 * ((hashes[row + PREFETCH_ROW_COUNT] << 1) & mask))
        key_hash = hashes[row]
        # Consecutive integers get consecutive entries. A key that collides takes its own stride.
        offset = (key_hash << 1) & mask
        while entries[offset + 1] != 0 and not (
            entries[offset] == key_hash
            and has_key_words(task, row, entries[offset + 1] - 1, compared_count)
        ):
            offset = (offset + (((key_hash ^ (key_hash >> 32)) * MULTIPLIER) >> 31 | 2)) & mask
        if entries[offset + 1] == 0:
            task.first_rows[key_count - known_count] = row
            for column in range(word_count):
                task.key_words[key_count * word_count + column] = view_key_words(task, column)[row]
            key_count += 1
            entries[offset], entries[offset + 1] = key_hash, key_count
        indices[row] = entries[offset + 1] - 1
    task.key_count = key_count


@kernel
def run_key_indexing(task: KeyTask, _: int) -> None:
    column_count = len(task.column_addresses)
    if column_count == 1:
        find_key_indices(task, view_key_words(task, 0), 0)
        return
    digit_width = select(column_count > 64, 0, 64 // column_count - 1)
    compute_key_hashes(task, digit_width)
    if task.word_bits >> digit_width == 0:
        find_key_indices(task, task.hashes, 0)
    else:
        find_key_indices(task, task.hashes, column_count - 1)
