"""Sums several models' scores, over the rows that all of them scored."""

import numpy as np

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._kernels.statistics.metrics import MetricsState, ScoredRow, score_row
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    create_sample_accumulator,
    evaluate_rows,
)
from ordmap_polars._statistics.aggregation import Accumulator, RowBatch, aggregate_cells
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.cells import Cells
from ordmap_polars._statistics.kernels.scores import (
    PairingState,
    PairingTask,
    run_pairing,
)
from ordmap_polars._statistics.table_input import (
    TableInput,
)

#: This many floats of a model's scored rows stay in the processor's cache until they are paired.
_BLOCK_SIZE = 2**18


def aggregate_models(
    table_input: TableInput, parameters: RecordValue
) -> tuple[Cells, Array, Array, Array]:
    """Also return each cell's `PairingState`, each group's `MetricsState` for each model, and each
    cell's totals of the sample."""
    pairing_size = PairingState.measure_size(len(table_input.items))
    metrics_size = MetricsState.measure_size(len(table_input.scale))
    sample = create_sample_accumulator(table_input)
    # Sums by label in each cluster would cost more than scoring the rows twice.
    if "clusters" in table_input.schema:
        pairing = _create_accumulator(table_input, parameters, pairing_size, 0)
        metrics = _create_accumulator(table_input, parameters, 0, metrics_size)
        cells = aggregate_cells(table_input, [pairing, metrics, sample])
        pairing_states, metrics_states, sample_states = cells.states
        return cells, pairing_states, metrics_states, sample_states
    combined = _create_accumulator(table_input, parameters, pairing_size, metrics_size)
    cells = aggregate_cells(table_input, [combined, sample])
    states, sample_states = cells.states
    pairing_states, metrics_states = np.hsplit(states, [pairing_size])
    return cells, pairing_states, cells.sum_groups(metrics_states), sample_states


def _create_accumulator(
    table_input: TableInput, parameters: RecordValue, pairing_size: int, metrics_size: int
) -> Accumulator:
    model_count, label_count = len(table_input.items), len(table_input.scale)
    row_size = ScoredRow.measure_size(label_count)
    scorers = [
        create_row_accumulator(
            table_input, item, score_row, row_size, parameters, entry_count=label_count
        )
        for item in table_input.items
    ]
    block_row_count = max(_BLOCK_SIZE // row_size, 64)

    def add_batch(batch: RowBatch, states: Array) -> None:
        for start in range(0, len(batch.rows), block_row_count):
            rows, indices = batch.rows.slice(start, block_row_count), batch.cell_indices
            scored_rows = np.empty((model_count, len(rows), row_size))
            for scorer, output in zip(scorers, scored_rows, strict=True):
                evaluate_rows(scorer, rows, output)
            task = PairingTask(
                row_count=len(rows),
                model_count=model_count,
                label_count=label_count,
                scored_row_size=row_size,
                pairing_state_size=pairing_size,
                metrics_state_size=metrics_size,
            )
            cell_indices = None if indices is None else indices[start:]
            run_task(
                run_pairing, task, scored_rows=scored_rows, cell_indices=cell_indices, states=states
            )

    return Accumulator(
        pairing_size + model_count * metrics_size, add_batch, is_per_group=not pairing_size
    )
