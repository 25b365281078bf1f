"""Binds the tables' kernels to an item's column, through the core's executor."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._core.arguments import parse_ties
from ordmap_polars._core.functions import NO_PARAMETERS
from ordmap_polars._core.parameters import get_tie_offset
from ordmap_polars._core.plans import Accumulation, CallPlan
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._polars.executor import Executor, Inputs
from ordmap_polars._statistics.aggregation import Accumulator, RowBatch
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.kernels.answers import AnswerTask, run_answer_accumulation
from ordmap_polars._statistics.kernels.probabilities import accumulate_totals
from ordmap_polars._statistics.kernels.sums import TOTALS_SIZE
from ordmap_polars._statistics.table_input import Item, TableInput


def compute_median_threshold(ties: object) -> float:
    return 0.5 + get_tie_offset(parse_ties(ties))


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

    def add_batch(batch: RowBatch, states: Array) -> None:
        rows, indices = batch.rows, batch.cell_indices
        inputs: Inputs = {"p": rows[item.column_name]}
        inputs |= {name: rows[name] for name in ("truth", "weights") if name in table_input.schema}
        with item.prefix_errors():
            executor.accumulate(inputs, states, indices)

    return Accumulator(state_size, add_batch)


def evaluate_rows(accumulator: Accumulator, rows: pl.DataFrame, output: Array) -> None:
    """Give each row its own state in `output`. A row that is left out keeps zeros."""
    output.fill(0)
    accumulator.add_batch(RowBatch(rows, np.arange(len(rows), dtype=np.uint32)), output)


def create_answer_accumulator(table_input: TableInput, item: Item) -> Accumulator:
    """State: the totals of the rows with no answer, and then those of each label."""
    executor = _create_executor(
        item.read, accumulate_totals, truth_type=item.read.column_type, truth_role="answer"
    )

    def add_batch(batch: RowBatch, states: Array) -> None:
        with item.prefix_errors():
            label_indices = executor.find_truth_indices(batch.rows[item.column_name])
        _accumulate_rows(table_input, batch, states, label_indices)

    return Accumulator((1 + len(table_input.scale)) * TOTALS_SIZE, add_batch)


def create_sample_accumulator(table_input: TableInput) -> Accumulator:
    """State: the totals of all rows that have a weight, answered or not."""
    return Accumulator(TOTALS_SIZE, partial(_accumulate_rows, table_input))


def _accumulate_rows(
    table_input: TableInput, batch: RowBatch, states: Array, label_indices: Array | None = None
) -> None:
    if table_input.weights_type and batch.weights is None:
        executor = _create_executor(
            table_input.items[0].read, accumulate_totals, weights_type=table_input.weights_type
        )
        batch.weights = executor.convert_weights(batch.rows["weights"])
    run_task(
        run_answer_accumulation,
        AnswerTask(row_count=len(batch.rows), state_size=states.shape[1]),
        label_indices=label_indices,
        weights=batch.weights,
        cell_indices=batch.cell_indices,
        states=states,
    )


@lru_cache(maxsize=64)  # on a small frame, planning costs more than the rows do
def _create_executor(
    read: ReadPlan,
    kernel: Callable[..., None],
    accumulation: Accumulation = Accumulation(0, 0),  # noqa: B008
    **fields: Any,
) -> Executor:
    return Executor(CallPlan(read, kernel, accumulation, **fields))
