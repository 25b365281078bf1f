"""Python's side of the kernels' lookups: it answers each distinct key once."""

import ctypes
import struct
from collections.abc import Callable

from ordmap_polars._compiler.language import allocate_span, create_callback, read_pointer
from ordmap_polars._kernels.records import SMALL_CODE_COUNT, CacheEntry, KeyCache

#: Small, as DuckDB has a resolver for each distinct value of an option that varies by row.
_INITIAL_SIZE = 32
#: Up to this size a table grows at the first collision, so that each label takes one probe.
_COLLISION_FREE_SIZE = 2048


class KeyResolver:
    """Owns one thread's `KeyCache`. It keeps up to `max_count` keys or `max_bytes`, then clears."""

    def __init__(
        self,
        resolve: Callable[[bytes, bool], tuple[int, object]],
        max_count: int,
        max_bytes: int = 2**25,
    ) -> None:
        """`resolve` takes a key and whether it is an entry's two words.

        It returns the value, and an object to keep for as long as the value is cached.
        """
        self._resolve, self._max_count, self._max_bytes = resolve, max_count, max_bytes
        self._error: BaseException | None = None
        self.objects: dict[int, object] = {}  #: by value
        self._keys: list[bytes] = []
        self._byte_count = 0
        #: The kernel copies the entries from a replaced table, so those stay alive.
        self._tables = [allocate_span(CacheEntry, _INITIAL_SIZE)]
        self.cache = KeyCache(entries=self._tables[-1])
        self.cache.attach(
            small_codes=allocate_span(ctypes.c_int16, SMALL_CODE_COUNT),
            resolve=create_callback(self._fill_entry),
        )

    def take_error(self) -> BaseException:
        """Return why the last lookup failed. Only an interrupt leaves no record."""
        error, self._error, self.cache.has_failed = self._error, None, 0
        return error or KeyboardInterrupt()

    def _fill_entry(self, address: int, is_collision: int) -> None:
        try:
            entries = self.cache.entries
            if len(self._keys) >= self._max_count or self._byte_count > self._max_bytes:
                ctypes.memset(entries.address, 0, entries.size * ctypes.sizeof(CacheEntry))
                self._keys, self._byte_count, self.objects = [], 0, {}
            elif 2 * len(self._keys) >= entries.size or (
                is_collision and entries.size < _COLLISION_FREE_SIZE
            ):
                self._tables.append(allocate_span(CacheEntry, 4 * entries.size))
                self.cache.entries = self._tables[-1]
            else:
                self._insert(CacheEntry.from_address(address))
            self.cache.has_failed = 0
        except BaseException as error:  # ctypes would print and discard it
            self._error = error

    def _insert(self, entry: CacheEntry) -> None:
        if entry.key_size:
            key = ctypes.string_at(entry.key_address, entry.key_size)
        else:
            key = struct.pack("<qq", entry.low, entry.high)
        value, kept = self._resolve(key, not entry.key_size)
        self.objects[value] = kept
        self._keys.append(key)
        self._byte_count += len(key)
        entry.key_address = read_pointer(ctypes.c_char_p(key))
        entry.value, entry.is_used = value, 1
