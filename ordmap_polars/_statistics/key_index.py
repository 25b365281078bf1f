"""Numbers the distinct rows of key columns, across batches."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.kernels.keys import MULTIPLIER, KeyTask, run_key_indexing

_INTEGER_TYPES = (pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8, pl.Enum)
_NULL_HASH = -0x5851F42D4C957F2D


class KeyIndex:
    """Gives each key an index, in order of first appearance.

    A key is known by its 64-bit hash, which serves every dtype and is several times quicker than
    a join. The chance that two of a million keys collide is 3e-8.
    """

    def __init__(self) -> None:
        self.key_count = 0
        self.key_frames: list[pl.DataFrame] = []  #: together, the keys in index order
        self._hashes = [np.empty(0, np.uint64)]
        self._entries = np.zeros(0, np.int64)

    def find_indices(self, keys: pl.DataFrame) -> Array:
        """Return each row's index as a uint32."""
        hashes = _hash_rows(keys)
        required_size = 4 * (self.key_count + len(hashes) + 1)
        if len(self._entries) < required_size:
            self._entries, self.key_count = np.zeros(1 << required_size.bit_length(), np.int64), 0
            self._insert_hashes(np.concatenate(self._hashes))
        indices, first_rows = self._insert_hashes(hashes)
        if len(first_rows) or not self.key_frames:
            self.key_frames.append(keys[first_rows])
            self._hashes.append(hashes[first_rows])
        return indices

    def _insert_hashes(self, hashes: Array) -> tuple[Array, Array]:
        task = KeyTask(key_count=self.key_count)
        indices, first_rows = np.empty(len(hashes), np.uint32), np.empty(len(hashes), np.int64)
        arrays = {"hashes": hashes, "indices": indices, "first_rows": first_rows}
        run_task(run_key_indexing, task, entries=self._entries, **arrays)
        new_count, self.key_count = task.key_count - self.key_count, task.key_count
        return indices, first_rows[:new_count]


def index_keys(keys: pl.DataFrame) -> tuple[Array, pl.DataFrame]:
    """Return each row's index, and the distinct rows in order of first appearance."""
    index = KeyIndex()
    indices = index.find_indices(keys)
    return indices.astype(np.int64), index.key_frames[0]


def select_columns(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Unlike `select`, this plans no query, and reads no name as a pattern."""
    return pl.DataFrame([frame[name] for name in names])


def _hash_rows(keys: pl.DataFrame) -> Array:
    combined, *others = map(_hash_column, keys.iter_columns())
    for hashes in others:
        combined = (combined ^ (combined >> 32)) * MULTIPLIER + hashes
    return combined


def _hash_column(column: pl.Series) -> Array:
    """An integer is its own hash."""
    if column.dtype.base_type() not in _INTEGER_TYPES:
        return column.hash().to_numpy()
    if not column.has_nulls():
        return column.to_physical().to_numpy().astype(np.int64, copy=False).view(np.uint64)
    return column.to_physical().cast(pl.Int64).fill_null(_NULL_HASH).to_numpy().view(np.uint64)
