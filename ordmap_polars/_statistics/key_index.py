"""Numbers the distinct rows of key columns, across batches."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import polars as pl

from ordmap_polars._polars.dtypes import DataType
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.kernels.keys import KeyTask, run_key_indexing

_NARROW_TYPES = {pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8, pl.Boolean}
_WIDE_TYPES = {pl.Int64, pl.UInt64}
#: The word of a null, plus the seed. No value of a narrow type has it.
_NULL_WORD = -0x5851F42D4C957F2D


class KeyIndex:
    """Gives each key an index, in order of first appearance.

    Each value becomes a 64-bit word, and a kernel compares those, which is several times quicker
    than a join. An integer is its own word. Any other value's is its hash, so each row is then
    compared with the key that it found, and after a mismatch all are hashed with another seed.
    """

    def __init__(self) -> None:
        self.key_count = 0
        self.key_frames: list[pl.DataFrame] = []  #: together, the keys in index order
        self._seed = self._word_bits = 0
        self._entries = self._key_words = np.zeros(0, np.int64)

    def find_indices(self, keys: pl.DataFrame) -> Array:
        """Return each row's index as a uint32."""
        known_frames = self.key_frames or [keys.clear()]
        required_count = self.key_count + len(keys)
        if len(self._entries) < 4 * (required_count + 1):
            self._rebuild_table(known_frames, required_count)
        while True:
            indices, first_rows = self._insert_keys(keys)
            frames = known_frames
            if len(first_rows):
                frames = _append_frame(frames, keys[first_rows], len(keys))
            if _has_equal_keys(keys, frames, indices):
                self.key_frames = frames
                return indices
            self._seed += 1
            self._rebuild_table(known_frames, required_count)

    def _rebuild_table(self, frames: list[pl.DataFrame], required_count: int) -> None:
        keys, size = pl.concat(frames), 1 << (4 * (required_count + 1)).bit_length()
        while True:
            self._entries, self.key_count = np.zeros(size, np.int64), 0
            self._key_words = np.empty(size // 4 * (keys.width - 1), np.int64)
            self._insert_keys(keys)
            if self.key_count == len(keys):
                return
            self._seed += 1

    def _insert_keys(self, keys: pl.DataFrame) -> tuple[Array, Array]:
        """Return each row's index, and the first row of each new key."""
        columns = [_convert_to_words(column, self._seed) for column in keys.iter_columns()]
        task = KeyTask(key_count=self.key_count, word_bits=self._word_bits)
        indices, first_rows = np.empty(len(keys), np.uint32), np.empty(len(keys), np.int64)
        run_task(
            run_key_indexing,
            task,
            column_addresses=np.array([words.ctypes.data for words in columns], np.int64),
            entries=self._entries,
            key_words=self._key_words,
            hashes=np.empty(len(keys) if len(columns) > 1 else 0, np.int64),
            indices=indices,
            first_rows=first_rows,
        )
        self._word_bits = task.word_bits
        new_count, self.key_count = task.key_count - self.key_count, task.key_count
        return indices, first_rows[:new_count]


def index_keys(keys: pl.DataFrame) -> tuple[Array, pl.DataFrame]:
    """Return each row's index, and the distinct rows in order of first appearance."""
    index = KeyIndex()
    indices = index.find_indices(keys)
    return indices.astype(np.int64), pl.concat(index.key_frames)


def select_columns(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Unlike `select`, this plans no query, and reads no name as a pattern."""
    return pl.DataFrame([frame[name] for name in names])


@lru_cache(maxsize=64)
def _get_physical_type(dtype: pl.DataType) -> DataType:
    return _get_storage(pl.Series(dtype=dtype)).to_physical().dtype.base_type()


def _convert_to_words(column: pl.Series, seed: int) -> Array:
    values = _get_storage(column)
    if _get_physical_type(column.dtype) not in _NARROW_TYPES | _WIDE_TYPES:
        return _hash_values(values, seed)
    if not values.dtype.is_integer():
        values = values.to_physical()
    if values.has_nulls():
        values = values.cast(pl.Int64, wrap_numerical=True).fill_null(_NULL_WORD + seed)
    return np.ascontiguousarray(values.to_numpy(), np.int64)


def _hash_values(column: pl.Series, seed: int) -> Array:
    return column.hash(seed).to_numpy().view(np.int64)


def _get_storage(column: pl.Series) -> pl.Series:
    return column.ext.storage() if isinstance(column.dtype, pl.BaseExtension) else column


def _has_equal_keys(keys: pl.DataFrame, frames: list[pl.DataFrame], indices: Array) -> bool:
    """Compare each row with the key at its index, in the columns whose words are not exact."""
    for column in keys.iter_columns():
        if (physical_type := _get_physical_type(column.dtype)) in _NARROW_TYPES:
            continue
        parts = [frame[column.name] for frame in frames]
        if physical_type in _WIDE_TYPES and not any(part.has_nulls() for part in (column, *parts)):
            continue
        found = pl.concat(parts).gather(pl.Series(indices))
        if not _get_storage(found).eq_missing(_get_storage(column)).all():
            return False
    return True


def _append_frame(
    frames: list[pl.DataFrame], frame: pl.DataFrame, row_count: int
) -> list[pl.DataFrame]:
    """Gathering from one frame is quickest, so merge as far as a batch of `row_count` repays."""
    frames = [*frames, frame]
    while len(frames) > 1 and len(frames[-2]) < 4 * max(len(frames[-1]), row_count):
        frames[-2:] = [pl.concat(frames[-2:], rechunk=True)]
    return frames
