"""The one streaming pass of a table: it adds each row to the sums of its cell."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.row_errors import create_overflow_error
from ordmap_polars._statistics.arrays import Array, add_by_index, allocate_sums
from ordmap_polars._statistics.cells import DESIGN_NAMES, Cells, sort_keys
from ordmap_polars._statistics.key_index import KeyIndex, select_columns
from ordmap_polars._statistics.reading_check import read_checked_batches
from ordmap_polars._statistics.table_input import TableInput

#: Each worker has its own copy of the sums, and memory bandwidth limits more than this many.
_MAX_WORKER_COUNT = 8


@dataclass
class RowBatch:
    rows: pl.DataFrame
    cell_indices: Array | None = None  #: uint32, or None where there is one cell
    #: Converted columns, which accumulators and sets of cells share.
    cache: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Accumulator:
    state_size: int
    #: Adds a batch to the states, which have a row for each cell. It must be thread-safe.
    add_batch: Callable[[RowBatch, Array], None]
    #: Whether `aggregate_cells` gives it a state for each group, as its sums need no variance.
    is_per_group: bool = False


@dataclass(frozen=True)
class CellPlan:
    """One set of cells. A pass can fill several."""

    group_names: list[str]
    other_names: list[str]  #: the keys that divide a group into cells
    accumulators: Sequence[Accumulator]

    @property
    def key_names(self) -> list[str]:
        return self.group_names + self.other_names


class PartialAggregate:
    """One worker's sums for one set of cells.

    It keeps batches for as long as they take less memory than the sums of their new cells would,
    as when each respondent is a cluster. Those are then summed for one accumulator at a time.
    """

    def __init__(self, plan: CellPlan) -> None:
        self.plan, self.index = plan, KeyIndex()
        sizes = [accumulator.state_size for accumulator in plan.accumulators]
        self._cell_bytes, self.capacity = 8 * sum(sizes), 0 if plan.key_names else 1
        self.states = [np.zeros((self.capacity, size)) for size in sizes]
        self.pending: list[RowBatch] = []
        self._pending_bytes = 0.0

    def add_rows(self, rows: pl.DataFrame, cache: dict[str, Any]) -> list[RowBatch]:
        """Return the batches that must now be added to `states`."""
        batch = RowBatch(rows, None, cache)
        if key_names := self.plan.key_names:
            batch.cell_indices = self.index.find_indices(select_columns(rows, key_names))
        if (cell_count := self.index.key_count) > self.capacity:
            self._pending_bytes += rows.estimated_size()
            if self._pending_bytes < (cell_count - self.capacity) * self._cell_bytes:
                self.pending.append(replace(batch, cache={}))
                return []
            self._grow_states(max(cell_count + cell_count // 8, 2 * self.capacity))
        batches, self.pending, self._pending_bytes = [*self.pending, batch], [], 0.0
        return batches

    def _grow_states(self, capacity: int) -> None:
        for index, states in enumerate(self.states):
            self.states[index] = allocate_sums(capacity, states.shape[1])
            self.states[index][: len(states)] = states
        self.capacity = capacity


def plan_cells(
    table_input: TableInput, group_names: list[str], accumulators: Sequence[Accumulator]
) -> CellPlan:
    """The cells include those outside the subset, which still belong to the design."""
    other_names = [name for name in (*DESIGN_NAMES, "subset") if name in table_input.schema]
    return CellPlan(group_names, other_names, accumulators)


def aggregate_cells(table_input: TableInput, accumulators: Sequence[Accumulator]) -> Cells:
    """Return the cells of the table's groups, with all states loaded."""
    plans = [plan_cells(table_input, list(table_input.group_names), accumulators)]
    is_split = [bool(plans[0].other_names) and entry.is_per_group for entry in accumulators]
    if any(is_split):
        plans = [
            replace(plans[0], accumulators=[x for x in accumulators if not x.is_per_group]),
            CellPlan(plans[0].group_names, [], [x for x in accumulators if x.is_per_group]),
        ]
    cell_sets = aggregate_cell_sets(table_input, lambda _: plans)
    remaining = [iter(cells.states) for cells in cell_sets]
    states = [next(remaining[set_index]) for set_index in is_split]
    return replace(cell_sets[0], accumulator_count=len(states), load_states=states.__getitem__)


def aggregate_cell_sets(
    table_input: TableInput, plan_sets: Callable[[pl.DataFrame], list[CellPlan]]
) -> list[Cells]:
    """`plan_sets` receives the first batch."""
    empty = pl.DataFrame(schema=table_input.schema)
    with closing(read_checked_batches(table_input)) as batches:
        first_batches = list(islice(batches, min(pl.thread_pool_size(), _MAX_WORKER_COUNT)))
        plans = plan_sets(first_batches[0] if first_batches else empty)
        workers = [[PartialAggregate(plan) for plan in plans] for _ in first_batches]
        _run_workers(workers, chain(first_batches, batches))
    return [
        _merge_cells(plan, empty, [partials[index] for partials in workers])
        for index, plan in enumerate(plans)
    ]


def _add_rows(partials: list[PartialAggregate], rows: pl.DataFrame) -> None:
    cache: dict[str, Any] = {}
    additions = [
        (index, accumulator, batch, partial)
        for partial in partials
        for batch in partial.add_rows(rows, cache)
        for index, accumulator in enumerate(partial.plan.accumulators)
    ]
    # By accumulator, so that the sets of cells share each item's converted column.
    for index, accumulator, batch, partial in sorted(additions, key=itemgetter(0)):
        accumulator.add_batch(batch, partial.states[index])


def _run_workers(workers: list[list[PartialAggregate]], batches: Iterator[pl.DataFrame]) -> None:
    """Assign batches round-robin, so that rounding does not depend on the threads' timing."""
    if len(workers) <= 1:
        for rows in batches:
            _add_rows(workers[0], rows)
        return
    futures: list[Future[None]] = []
    with ThreadPoolExecutor(len(workers)) as pool:
        for index, rows in enumerate(batches):
            if len(futures) == len(workers):
                futures.pop(0).result()
            futures.append(pool.submit(_add_rows, workers[index % len(workers)], rows))
        for future in futures:
            future.result()


def _merge_cells(plan: CellPlan, empty: pl.DataFrame, partials: list[PartialAggregate]) -> Cells:
    accumulators = plan.accumulators
    if names := plan.key_names:
        frames = [frame for partial in partials for frame in partial.index.key_frames]
        indices, keys = sort_keys(pl.concat([select_columns(empty, names), *frames]), names)
        ends = np.cumsum([partial.index.key_count for partial in partials], dtype=np.int64)
        cell_indices = np.split(indices, ends)[:-1]
    else:
        keys, cell_indices = pl.DataFrame(height=1), [np.zeros(1, np.int64)] * len(partials)
    sums, pending = [], []
    for partial, indices in zip(partials, cell_indices, strict=True):
        sums.append((partial.states, indices[: partial.capacity]))
        for batch in partial.pending:
            pending.append((batch.rows, indices[batch.cell_indices].astype(np.uint32)))
    loaded: dict[int, Array] = {}  # the last, which each regrouping of these cells asks for

    def load_states(index: int) -> Array:
        if index not in loaded:
            loaded.clear()
            merged = np.zeros((len(keys), accumulators[index].state_size))
            for states, targets in sums:
                add_by_index(merged, states[index][: len(targets)], targets)
            for rows, targets in pending:
                accumulators[index].add_batch(RowBatch(rows, targets), merged)
            with np.errstate(over="ignore", invalid="ignore"):
                if not np.isfinite(merged.sum()):
                    raise create_overflow_error()
            loaded[index] = merged
        return loaded[index]

    return Cells(keys, plan.group_names, len(accumulators), load_states)
