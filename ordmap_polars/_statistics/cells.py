"""The result of a table's pass: sums for each cell, and the groups that the cells form.

A cell is a distinct combination of group, stratum and cluster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array, add_by_index, sum_by_index
from ordmap_polars._statistics.key_index import index_keys, select_columns

DESIGN_NAMES = ("strata", "clusters")


@dataclass(frozen=True)
class Cells:
    """The cells and the groups, both sorted by their keys."""

    keys: pl.DataFrame  #: those of the groups come first
    group_names: Sequence[str]
    accumulator_count: int
    #: Returns an accumulator's states. Those of many cells and items may not fit memory together.
    load_states: Callable[[int], Array]

    @cached_property
    def states(self) -> list[Array]:
        return [self.load_states(index) for index in range(self.accumulator_count)]

    @cached_property
    def _groups(self) -> tuple[Array, pl.DataFrame]:
        if self.group_names and len(self.group_names) == self.keys.width:
            return np.arange(len(self.keys)), self.keys
        return index_sorted_keys(self.keys, self.group_names)

    @property
    def group_indices(self) -> Array:
        return self._groups[0]

    @property
    def group_keys(self) -> pl.DataFrame:
        return self._groups[1]

    @property
    def group_count(self) -> int:
        """1 for a table without groups, even if it has no rows."""
        return len(self.group_keys)

    def sum_groups(self, values: Array) -> Array:
        return sum_by_index(values, self.group_indices, self.group_count)


@dataclass(frozen=True)
class Regrouping:
    cells: Cells
    #: For each original cell, the index of its new cell, or the count of those if it is left out.
    cell_indices: Array

    def select_cells(self, values: Array) -> Array:
        """Return, for each new cell, a value that is equal among its original cells."""
        selected = np.zeros(len(self.cells.keys) + 1, values.dtype)
        selected[self.cell_indices] = values
        return selected[:-1]


def regroup_cells(
    cells: Cells, group_names: Sequence[str], is_kept: Array | None = None
) -> Regrouping:
    """Sum the cells over their other keys, but for the design's, and leave out those outside
    `is_kept` or the subset."""
    is_kept = np.ones(len(cells.keys), bool) if is_kept is None else is_kept
    if "subset" in cells.keys:
        is_kept = is_kept & cells.keys["subset"].to_numpy()
    names = [*group_names, *(name for name in DESIGN_NAMES if name in cells.keys)]
    kept_indices, keys = sort_keys(cells.keys.filter(is_kept), names)
    indices = np.full(len(is_kept), len(keys))
    indices[is_kept] = kept_indices

    def load_states(accumulator_index: int) -> Array:
        states = cells.load_states(accumulator_index)
        sums = np.zeros((len(keys) + 1, states.shape[1]))
        add_by_index(sums, states, indices)
        return sums[:-1]

    return Regrouping(Cells(keys, group_names, cells.accumulator_count, load_states), indices)


def sort_keys(frame: pl.DataFrame, names: Sequence[str]) -> tuple[Array, pl.DataFrame]:
    """Return each row's index among the distinct rows of `names`, and those rows, sorted."""
    if not names:
        return index_sorted_keys(frame, names)
    indices, keys = index_keys(select_columns(frame, names))
    first = keys[names[0]]
    if keys.width == 1 and first.dtype in (pl.Int64, pl.Int32) and not first.has_nulls():
        order = first.to_numpy().argsort()  # several times quicker than Polars
    else:
        order = keys.with_row_index("row").sort(names, nulls_last=True)["row"].to_numpy()
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return ranks[indices], keys[order]


def index_sorted_keys(frame: pl.DataFrame, names: Sequence[str]) -> tuple[Array, pl.DataFrame]:
    """As `sort_keys`, for rows that are already sorted."""
    if not names:
        return np.zeros(len(frame), np.int64), pl.DataFrame(height=1)
    keys, is_first = select_columns(frame, names), np.arange(len(frame)) == 0
    for column in keys.iter_columns():
        is_first[1:] |= column[1:].ne_missing(column[:-1]).to_numpy()
    return is_first.cumsum() - 1, keys[np.flatnonzero(is_first)]
