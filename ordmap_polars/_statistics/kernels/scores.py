"""Adds up the rows that all models scored."""

from typing import Annotated

from ordmap_polars._compiler.intrinsics import get_address, slice_span
from ordmap_polars._compiler.language import (
    Record,
    Span,
    UInt32,
    kernel,
    record,
    reinterpret,
    unrolled_kernel,
)
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.statistics.decisions import score_error
from ordmap_polars._kernels.statistics.metrics import MetricsState, ScoredRow, update_metrics
from ordmap_polars._kernels.statistics.moments import MomentSums, Totals, add_moments, add_totals

#: The metrics that are means over rows, in the order of `list_scores`.
SCORE_NAMES = ("mae", "accuracy", "within_one", "rps", "log_loss", "brier")
SCORE_COUNT = len(SCORE_NAMES)


class PairedSums(State):
    score: MomentSums
    difference: MomentSums  #: of the score less the first model's


class PairingState(State):
    """An entry is a model."""

    totals: Totals
    scores: Annotated[Span[PairedSums], SCORE_COUNT]


@record
class PairingTask(Record):
    row_count: int
    model_count: int
    label_count: int
    scored_rows: Span[float]  #: a `ScoredRow` for each model and row
    scored_row_size: int
    cell_indices: Span[UInt32]  #: empty for cell 0 in every row
    #: For each cell, a `PairingState` and then each model's `MetricsState`. Either size may be 0.
    states: Span[float]
    pairing_state_size: int
    metrics_state_size: int


@reinterpret
def view_scored_row(address: int, entry_count: int) -> ScoredRow: ...
@reinterpret
def view_pairing_state(address: int, entry_count: int) -> PairingState: ...
@reinterpret
def view_metrics_state(address: int, entry_count: int) -> MetricsState: ...


@kernel
def get_scored_row(task: PairingTask, model_index: int, row_index: int) -> ScoredRow:
    size = task.scored_row_size
    floats = slice_span(task.scored_rows, (model_index * task.row_count + row_index) * size, size)
    return view_scored_row(get_address(floats), task.label_count)


@kernel
def list_scores(scored: ScoredRow) -> tuple[float, float, float, float, float, float]:
    steps = int(abs(scored.predicted_index - scored.truth_index))
    error, is_exact, is_within_one = score_error(steps)
    return error, is_exact, is_within_one, scored.rps, scored.log_loss, scored.brier


@unrolled_kernel
def add_paired_scores(
    scored: ScoredRow, first: ScoredRow, model_index: int, state: PairingState
) -> None:
    weight, scores, first_scores = first.weight, list_scores(scored), list_scores(first)
    first_index = model_index * SCORE_COUNT
    for index in range(SCORE_COUNT):
        add_moments(state.scores[first_index + index].score, weight, scores[index])
    if model_index > 0:
        for index in range(SCORE_COUNT):
            difference = scores[index] - first_scores[index]
            add_moments(state.scores[first_index + index].difference, weight, difference)


@kernel
def update_pairing(task: PairingTask, row_index: int, sums: Span[float]) -> None:
    first = get_scored_row(task, 0, row_index)
    state = view_pairing_state(get_address(sums), task.model_count)
    add_totals(state.totals, first.weight, 1.0)
    for model_index in range(task.model_count):
        add_paired_scores(get_scored_row(task, model_index, row_index), first, model_index, state)


@kernel
def update_model_metrics(task: PairingTask, row_index: int, sums: Span[float]) -> None:
    size = task.metrics_state_size
    for model_index in range(task.model_count):
        scored = get_scored_row(task, model_index, row_index)
        address = get_address(slice_span(sums, model_index * size, size))
        update_metrics(scored, view_metrics_state(address, task.label_count))


@kernel
def run_pairing(task: PairingTask, _: int) -> None:
    cells, states, pairing_size = task.cell_indices, task.states, task.pairing_state_size
    metrics_size = task.model_count * task.metrics_state_size
    for row_index in range(task.row_count):
        is_scored = True
        for model_index in range(task.model_count):
            is_scored &= get_scored_row(task, model_index, row_index).is_scored > 0
        start = (cells[row_index] if len(cells) else 0) * (pairing_size + metrics_size)
        if is_scored and pairing_size:
            update_pairing(task, row_index, slice_span(states, start, pairing_size))
        if is_scored and metrics_size:
            sums = slice_span(states, start + pairing_size, metrics_size)
            update_model_metrics(task, row_index, sums)
