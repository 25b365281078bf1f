"""Scores each model's rows, and adds up the rows that all models scored."""

from ordmap_polars._compiler.language import Record, Span, UInt32, kernel, record
from ordmap_polars._kernels.functions.quantiles import TieParameters
from ordmap_polars._kernels.functions.scores import (
    compute_abs_error,
    compute_brier,
    compute_log_loss,
    compute_rps,
)
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.decisions import score_error
from ordmap_polars._statistics.kernels.sums import (
    MOMENTS_SIZE,
    TOTALS_SIZE,
    add_moments,
    add_totals,
)

METRIC_COUNT = 6
#: The metrics, the weight, and 1 for a row that was scored.
SCORES_SIZE = METRIC_COUNT + 2


@record
class PairingTask(Record):
    row_count: int
    model_count: int
    scores: Span[float]  #: by model and row
    cell_indices: Span[UInt32]  #: empty for cell 0 in every row
    #: The totals, then for each model and metric the moments of the score and of its difference.
    states: Span[float]
    state_size: int


@kernel
def write_scores(row: Row, parameters: TieParameters, output: Span[float]) -> None:
    output[0], output[1], output[2] = score_error(compute_abs_error(row, parameters))
    output[3], output[4] = compute_rps(row, parameters), compute_log_loss(row, parameters)
    output[5] = compute_brier(row, parameters)
    output[METRIC_COUNT], output[METRIC_COUNT + 1] = row.weight, 1.0


@kernel
def run_pairing(task: PairingTask, _: int) -> None:
    scores, states, cells = task.scores, task.states, task.cell_indices
    model_stride = task.row_count * SCORES_SIZE
    for row in range(task.row_count):
        first, is_scored = row * SCORES_SIZE, True
        for model in range(task.model_count):
            is_scored &= scores[first + model * model_stride + METRIC_COUNT + 1] > 0
        if not is_scored:
            continue
        weight = scores[first + METRIC_COUNT]
        offset = (cells[row] if len(cells) else 0) * task.state_size
        add_totals(states, offset, weight)
        offset += TOTALS_SIZE
        for model in range(task.model_count):
            for metric in range(METRIC_COUNT):
                score = scores[first + model * model_stride + metric]
                add_moments(states, offset, weight, score)
                if model > 0:
                    difference = score - scores[first + metric]
                    add_moments(states, offset + MOMENTS_SIZE, weight, difference)
                offset += 2 * MOMENTS_SIZE
