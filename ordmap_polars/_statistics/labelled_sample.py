"""A weighted random sample of the rows that have a truth, drawn batch by batch."""

import math
from functools import cached_property

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.key_index import select_columns

#: Up to this many labelled rows are all drawn. The sample then grows with their logarithm.
_FULL_ROW_COUNT = 2**13


class LabelledSample:
    """Every batch contributes, since the first rows of sorted data are not typical."""

    def __init__(self, column_names: list[str]) -> None:
        self._column_names = column_names
        self._labelled_count = 0
        self._weight_parts = [np.empty(0)]

    @property
    def weights(self) -> Array:
        """For each row drawn so far, how many labelled rows it represents."""
        return np.concatenate(self._weight_parts)

    def draw_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = select_columns(rows, self._column_names)
        truth = rows["truth"]
        if not (row_count := truth.count()):
            return rows.clear()
        self._labelled_count += row_count
        size = min(row_count, math.ceil(row_count * _FULL_ROW_COUNT / self._labelled_count))
        self._weight_parts.append(np.full(size, row_count / size))
        if size == len(rows):
            return rows
        # One row at random from each of `size` equal ranges: a fixed stride could match a period.
        edges = np.arange(size + 1) * row_count // size
        indices = self._generator.integers(edges[:-1], edges[1:])
        return rows[
            truth.is_not_null().arg_true().gather(indices) if truth.has_nulls() else indices
        ]

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(0)
