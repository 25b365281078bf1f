"""Binds the tables' kernels to an item's column, through the core's executor."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._core.functions import NO_PARAMETERS
from ordmap_polars._core.plans import Accumulation, CallPlan
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._kernels.statistics.pool import update_pool
from ordmap_polars._kernels.statistics.summary import SummaryState
from ordmap_polars._polars.executor import Executor, Inputs
from ordmap_polars._statistics.aggregation import Accumulator, RowBatch
from ordmap_polars._statistics.arrays import Array, add_by_index, divide, run_task
from ordmap_polars._statistics.kernels.answers import AnswerTask, run_answer_accumulation
from ordmap_polars._statistics.kernels.probabilities import update_totals
from ordmap_polars._statistics.label_sums import create_state_table
from ordmap_polars._statistics.missing_labels import keep_missing_labels
from ordmap_polars._statistics.table_input import Item, TableInput

#: Where each row gets a state of its own, a part of a batch has about this many floats.
_PART_SIZE = 2**17


def create_row_accumulator(
    table_input: TableInput,
    item: Item,
    kernel: Callable[..., None],
    state_size: int,
    parameters: RecordValue = NO_PARAMETERS,
    *,
    entry_count: int | None = None,
    requires_truth: bool = True,
    adds_counts: bool = False,
) -> Accumulator:
    """Run an aggregate kernel on each valid row of `item`.

    A kernel that takes a `State` needs its `entry_count`. Any other takes a span of all floats.
    """
    count = state_size if entry_count is None else entry_count
    executor = _create_executor(
        item.read,
        kernel,
        Accumulation(state_size, count, adds_counts=adds_counts),
        parameters=parameters,
        truth_type=table_input.truth_type,
        weights_type=table_input.weights_type,
        requires_truth=requires_truth,
    )
    accumulator = _bind_executor(executor, item, state_size)
    if "frequencies" in table_input.schema:
        return Accumulator(state_size, partial(_add_repeated_rows, accumulator))
    return accumulator


def evaluate_rows(accumulator: Accumulator, rows: pl.DataFrame, output: Array) -> None:
    """Give each row its own state in `output`. A row that is left out keeps zeros."""
    output.fill(0)
    accumulator.add_batch(RowBatch(rows, np.arange(len(rows), dtype=np.uint32)), output)


def create_answer_accumulator(table_input: TableInput, item: Item) -> Accumulator:
    """Add a column of answers to a `SummaryState`."""
    executor = _create_executor(
        item.read, update_totals, truth_type=item.read.column_type, truth_role="answer"
    )

    def add_batch(batch: RowBatch, states: Array) -> None:
        if batch.cache.get("item") is not item:
            with item.prefix_errors():
                label_indices = executor.find_truth_indices(batch.rows[item.column_name])
            batch.cache |= {"item": item, "label_indices": label_indices}
        columns = _convert_side_columns(table_input, batch)
        columns["label_indices"] = batch.cache["label_indices"]
        _add_answers(SummaryState(states, len(item.scale)), len(batch.rows), columns)

    return Accumulator(SummaryState.measure_size(len(item.scale)), add_batch)


def create_distribution_accumulator(table_input: TableInput, item: Item) -> Accumulator:
    """Add counts to a `SummaryState`: each row is the distribution of `frequencies` answers."""
    label_count = len(item.scale)
    kept = _create_count_accumulator(item)
    whole_item = keep_missing_labels(item, is_strict=False)
    whole = None if whole_item is item else _create_count_accumulator(whole_item)

    def add_batch(batch: RowBatch, states: Array) -> None:
        for part in _split_batch(batch, label_count):
            counts = _compute_row_states(kept, part.rows)
            totals = answered = counts.sum(1, keepdims=True)
            if whole:  # a list that omits the `missing` labels has a total of 0 here
                whole_counts = _compute_row_states(whole, part.rows)
                totals = np.maximum(answered, whole_counts.sum(1, keepdims=True))
            shares = np.nan_to_num(divide(np.hstack([totals - answered, counts]), totals))
            shares[totals[:, 0] == 0, 0] = 1
            columns = {
                name: values.repeat(label_count + 1)
                for name, values in _convert_side_columns(table_input, part).items()
            }
            columns["frequencies"] *= shares.ravel()
            columns["label_indices"] = np.tile(np.arange(-1, label_count, dtype="i4"), len(counts))
            _add_answers(SummaryState(states, label_count), shares.size, columns)

    return Accumulator(SummaryState.measure_size(label_count), add_batch)


def create_sample_accumulator(table_input: TableInput) -> Accumulator:
    """State: the `Totals` of all rows that have a weight, answered or not."""

    def add_batch(batch: RowBatch, states: Array) -> None:
        columns = _convert_side_columns(table_input, batch)
        _add_answers(SummaryState(states, 0), len(batch.rows), columns)

    return Accumulator(Totals.measure_size(), add_batch)


def _bind_executor(executor: Executor, item: Item, state_size: int) -> Accumulator:
    side_names = [name for name in executor.plan.column_types if name != "p"]

    def add_batch(batch: RowBatch, states: Array) -> None:
        inputs: Inputs = {"p": batch.rows[item.column_name]}
        inputs |= {name: batch.rows[name] for name in side_names}
        with item.prefix_errors():
            executor.accumulate(inputs, states, batch.cell_indices)

    return Accumulator(state_size, add_batch)


def _create_count_accumulator(item: Item) -> Accumulator:
    size = len(item.scale)
    executor = _create_executor(item.read, update_pool, Accumulation(size, size))
    return _bind_executor(executor, item, size)


def _add_repeated_rows(accumulator: Accumulator, batch: RowBatch, states: Array) -> None:
    """A state is a set of sums, so a repeated row adds a multiple of its own state."""
    for part in _split_batch(batch, accumulator.state_size):
        row_states = _compute_row_states(accumulator, part.rows)
        row_states *= part.rows["frequencies"].to_numpy()[:, None]
        indices = np.zeros(len(row_states), int) if part.cell_indices is None else part.cell_indices
        add_by_index(states, row_states, indices)


def _compute_row_states(accumulator: Accumulator, rows: pl.DataFrame) -> Array:
    states = np.empty((len(rows), accumulator.state_size))
    evaluate_rows(accumulator, rows, states)
    return states


def _split_batch(batch: RowBatch, state_size: int) -> Iterator[RowBatch]:
    length = max(_PART_SIZE // state_size, 1)
    for start in range(0, len(batch.rows), length):
        indices = None if batch.cell_indices is None else batch.cell_indices[start : start + length]
        yield RowBatch(batch.rows.slice(start, length), indices)


def _convert_side_columns(table_input: TableInput, batch: RowBatch) -> dict[str, Array]:
    """Return those of an `AnswerTask`'s weights, frequencies and cell indices that exist."""
    columns = {} if batch.cell_indices is None else {"cell_indices": batch.cell_indices}
    if weights_type := table_input.weights_type:
        if "weights" not in batch.cache:
            read = table_input.items[0].read
            executor = _create_executor(read, update_totals, weights_type=weights_type)
            batch.cache["weights"] = executor.convert_weights(batch.rows["weights"])
        columns["weights"] = batch.cache["weights"]
    if "frequencies" in table_input.schema:
        columns["frequencies"] = batch.rows["frequencies"].to_numpy()
    return columns


def _add_answers(states: SummaryState, row_count: int, columns: dict[str, Array]) -> None:
    task = AnswerTask(row_count=row_count)
    task.attach(states=create_state_table(states))
    run_task(run_answer_accumulation, task, **columns)


@lru_cache(maxsize=256)  # on a small frame, planning costs more than the rows do
def _create_executor(
    read: ReadPlan,
    kernel: Callable[..., None],
    accumulation: Accumulation = Accumulation(0, 0),  # noqa: B008
    **fields: Any,
) -> Executor:
    return Executor(CallPlan(read, kernel, accumulation, **fields))
