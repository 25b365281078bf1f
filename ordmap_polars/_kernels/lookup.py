"""Finds Python's answer for a key. Python is asked once for each distinct key."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel
from ordmap_polars._kernels import codes, spelling_filter
from ordmap_polars._kernels.columns import is_null, read_string, read_words
from ordmap_polars._kernels.records import SMALL_CODE_COUNT, CacheEntry, ColumnView, KeyCache
from ordmap_polars._kernels.tokens import is_quote

_MULTIPLIER = -0x61C8864680B583EB  # 2^64 over the golden ratio


@kernel
def compute_home_index(cache: KeyCache, low: int, high: int) -> int:
    mixed = low + high * _MULTIPLIER
    return (((mixed ^ (mixed >> 32)) * _MULTIPLIER) >> 40) & (len(cache.entries) - 1)


@kernel
def copy_entries(cache: KeyCache, previous: Span[CacheEntry]) -> None:
    """Insert the entries of the table that Python has just replaced with a larger one."""
    for source_index in range(len(previous)):
        source = previous[source_index]
        if source.is_used:
            index = compute_home_index(cache, source.low, source.high)
            while cache.entries[index].is_used:
                index = (index + 1) & (len(cache.entries) - 1)
            target = cache.entries[index]
            target.low, target.high, target.value = source.low, source.high, source.value
            target.key_address, target.key_size = source.key_address, source.key_size
            target.is_used = 1


@outlined_kernel
def request_entry(cache: KeyCache, entry: CacheEntry) -> bool:
    """Ask Python to fill `entry`, or to grow or clear the table. Return False after an error."""
    previous = cache.entries
    is_collision = previous[compute_home_index(cache, entry.low, entry.high)].is_used
    # ctypes swallows an interrupt at the callback's entry, so only success clears this.
    cache.has_failed = 1
    memory.call_address(cache.resolve, memory.get_address(entry), is_collision)
    if len(cache.entries) > len(previous):
        copy_entries(cache, previous)
    return not cache.has_failed


@kernel
def is_unmatched_key(cache: KeyCache, entry: CacheEntry) -> bool:
    """Return whether the spelling filter proves that a new key is outside the scale."""
    spellings, key = cache.spellings, memory.view_uint8(entry.key_address, entry.key_size)
    if cache.filtered_keys == codes.INTEGER_KEYS:
        return entry.high == 0 and spelling_filter.is_unmatched_integer(spellings, entry.low)
    if cache.filtered_keys == codes.QUOTED_KEYS:
        if len(key) < 2 or not is_quote(key[0]) or key[len(key) - 1] != key[0]:
            return False
        content = memory.slice_span(key, 1, len(key) - 2)
        return spelling_filter.is_unmatched_text(spellings, content, key[0])
    if len(key) == 0:  # the entry's two words are a string view that holds its text
        key = memory.view_uint8(memory.get_address(entry) + 4, entry.low & 0xFFFFFFFF)
    return spelling_filter.is_unmatched_text(spellings, key, 0)


@outlined_kernel
def find_entry(cache: KeyCache, low: int, high: int, key: Span[UInt8], can_reject: bool) -> int:
    """Look up two words and, unless it is empty, the longer key that they summarise.

    With `can_reject`, a key outside the scale may give OUTSIDE_INDEX, which does not identify it.
    """
    address, index = memory.get_address(key), compute_home_index(cache, low, high)
    while True:
        entry = cache.entries[index]
        if not entry.is_used:
            entry.low, entry.high, entry.key_address, entry.key_size = low, high, address, len(key)
            if can_reject and cache.filtered_keys and is_unmatched_key(cache, entry):
                return codes.OUTSIDE_INDEX
            if not request_entry(cache, entry):
                return codes.FAILED_INDEX
            index = compute_home_index(cache, low, high)
        elif (
            entry.low == low
            and entry.high == high
            and entry.key_size == len(key)
            and (len(key) == 0 or memory.memcmp(entry.key_address, address, len(key)) == 0)
        ):
            return entry.value
        else:
            index = (index + 1) & (len(cache.entries) - 1)


@kernel
def find_text(cache: KeyCache, key: Span[UInt8], can_reject: bool) -> int:
    """Look up a key that is not empty."""
    size, digest = len(key), 0
    if size < 8:
        for index in range(size):
            digest = digest << 8 | key[index]
    else:
        for index in range(0, size - 8, 8):
            digest = (digest ^ (digest >> 29) ^ memory.load_word(key, index)) * _MULTIPLIER
        digest ^= memory.load_word(key, size - 8)
    return find_entry(cache, digest, size, key, can_reject)


@kernel
def find_bytes(cache: KeyCache, key: Span[UInt8]) -> int:
    return find_text(cache, key, False)


@kernel
def find_small_code(cache: KeyCache, code: int, can_reject: bool) -> int:
    """Most answers are small integers or an enum's indices, which need no hash."""
    if cache.small_codes[code]:
        return cache.small_codes[code] + codes.FAILED_INDEX
    value = find_entry(cache, code, 0, memory.view_uint8(0, 0), can_reject)
    cache.small_codes[code] = max(value - codes.FAILED_INDEX, 0)
    return value


@kernel
def find_value(
    cache: KeyCache, column: ColumnView, storage: int, index: int, can_reject: bool
) -> int:
    """Look up a column's value that is not null."""
    low, high = read_words(column, storage, index)
    if codes.INT64 <= storage <= codes.UINT8 and 0 <= low < SMALL_CODE_COUNT:
        return find_small_code(cache, low, can_reject)
    if storage >= codes.STRING_VIEW and low & 0xFFFFFFFF > codes.MAX_INLINE_STRING_SIZE:
        return find_text(cache, read_string(column, index), can_reject)
    entry = cache.entries[compute_home_index(cache, low, high)]
    if (entry.low ^ low) | (entry.high ^ high) | entry.key_size | (entry.is_used ^ 1) == 0:
        return entry.value
    return find_entry(cache, low, high, memory.view_uint8(0, 0), can_reject)


@kernel
def find_label(cache: KeyCache, column: ColumnView, storage: int, index: int) -> int:
    """Return the label index of a column's value, or one of the negative index codes."""
    if is_null(column, index):
        return codes.BLANK_INDEX
    return find_value(cache, column, storage, index, True)
