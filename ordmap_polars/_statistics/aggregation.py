"""The one streaming pass of a table: it adds each row to the sums of its cell.

A cell is a distinct combination of group, stratum and cluster.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import polars as pl

from ordmap_polars._core.row_errors import create_overflow_error
from ordmap_polars._statistics.arrays import Array, add_by_index, sum_by_index
from ordmap_polars._statistics.key_index import KeyIndex, index_keys, select_columns
from ordmap_polars._statistics.table_input import TableInput

#: Each worker has its own copy of the sums, and memory bandwidth limits more than this many.
_MAX_WORKER_COUNT = 8


@dataclass
class RowBatch:
    rows: pl.DataFrame
    cell_indices: Array | None = None  #: uint32, or None where there is one cell
    weights: Array | None = field(default=None, init=False)  #: converted on first use


@dataclass(frozen=True)
class Accumulator:
    state_size: int
    #: Adds a batch to the states, which have a row for each cell. It must be thread-safe.
    add_batch: Callable[[RowBatch, Array], None]


@dataclass(frozen=True)
class Cells:
    """The cells and the groups, both sorted by their keys."""

    keys: pl.DataFrame
    states: list[Array]  #: for each accumulator
    group_indices: Array
    group_keys: pl.DataFrame
    group_count: int  #: 1 for a table without groups, even if it has no rows

    def sum_groups(self, values: Array) -> Array:
        return sum_by_index(values, self.group_indices, self.group_count)


class PartialAggregate:
    def __init__(self, key_names: list[str], accumulators: Sequence[Accumulator]) -> None:
        self._key_names, self._accumulators = key_names, accumulators
        self.index = KeyIndex()
        self.states = [np.zeros((1, accumulator.state_size)) for accumulator in accumulators]

    def add_rows(self, rows: pl.DataFrame) -> None:
        batch = RowBatch(rows)
        if self._key_names:
            batch.cell_indices = self.index.find_indices(select_columns(rows, self._key_names))
        for index, accumulator in enumerate(self._accumulators):
            states = self.states[index]
            if len(states) < self.index.key_count:
                grown = np.zeros((max(self.index.key_count, 2 * len(states)), states.shape[1]))
                grown[: len(states)] = states
                states = self.states[index] = grown
            accumulator.add_batch(batch, states)


def aggregate_cells(table_input: TableInput, accumulators: Sequence[Accumulator]) -> Cells:
    key_names = table_input.key_names
    workers = _run_workers(table_input, accumulators)
    if key_names:
        empty = pl.DataFrame(schema={name: table_input.schema[name] for name in key_names})
        keys, worker_indices = _merge_keys(empty, workers)
    else:
        keys, worker_indices = pl.DataFrame(height=1), [np.zeros(1, np.int64)] * len(workers)

    states = [np.zeros((len(keys), accumulator.state_size)) for accumulator in accumulators]
    for worker, indices in zip(workers, worker_indices, strict=True):
        for merged in states:
            add_by_index(merged, worker.states.pop(0)[: len(indices)], indices)
    with np.errstate(over="ignore", invalid="ignore"):
        if not all(np.isfinite(merged.sum()) for merged in states):
            raise create_overflow_error()

    group_names = list(table_input.group_names)
    if not group_names:
        return Cells(keys, states, np.zeros(len(keys), np.int64), pl.DataFrame(height=1), 1)
    if group_names == key_names:
        return Cells(keys, states, np.arange(len(keys)), keys, len(keys))
    group_indices, group_keys = index_keys(select_columns(keys, group_names))
    return Cells(keys, states, group_indices, group_keys, len(group_keys))


def _run_workers(
    table_input: TableInput, accumulators: Sequence[Accumulator]
) -> list[PartialAggregate]:
    """Assign batches round-robin, so that rounding does not depend on the threads' timing."""
    with closing(table_input.read_batches()) as batches:
        first_batches = list(islice(batches, min(pl.thread_pool_size(), _MAX_WORKER_COUNT)))
        workers = [PartialAggregate(table_input.key_names, accumulators) for _ in first_batches]
        remaining = chain(first_batches, batches)
        if len(workers) <= 1:
            for rows in remaining:
                workers[0].add_rows(rows)
            return workers
        futures: list[Future[None]] = []
        with ThreadPoolExecutor(len(workers)) as pool:
            for index, rows in enumerate(remaining):
                if len(futures) == len(workers):
                    futures.pop(0).result()
                futures.append(pool.submit(workers[index % len(workers)].add_rows, rows))
            for future in futures:
                future.result()
    return workers


def _merge_keys(
    empty: pl.DataFrame, workers: list[PartialAggregate]
) -> tuple[pl.DataFrame, list[Array]]:
    """Return the sorted distinct keys, and the index among those of each worker's keys."""
    frames = [frame for worker in workers for frame in worker.index.key_frames]
    keys = pl.concat([empty, *frames]).with_row_index("row").sort(empty.columns, nulls_last=True)
    sorted_indices, distinct_keys = index_keys(select_columns(keys, empty.columns))
    indices = np.empty_like(sorted_indices)
    indices[keys["row"].to_numpy()] = sorted_indices
    ends = np.cumsum([worker.index.key_count for worker in workers], dtype=np.int64)
    return distinct_keys, np.split(indices, ends)[:-1]
