"""The metrics of a model: those of its Ord-MAP labels, its scores and its calibration."""

from typing import Annotated

from ordmap_polars._compiler.language import Record, Span, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._kernels.aggregation import Count
from ordmap_polars._kernels.functions.quantiles import TieParameters, compute_median
from ordmap_polars._kernels.functions.scores import (
    compute_brier,
    compute_log_loss,
    compute_rps,
)
from ordmap_polars._kernels.indicators import convert_index, indicate_at_most
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.decisions import (
    DecisionState,
    add_decision,
    compute_decision_metrics,
)
from ordmap_polars._kernels.validation import sum_masses

BIN_COUNT = 10


class ScoredRow(State):
    is_scored: float  #: 1, or 0 for a row that a table leaves out
    weight: float
    truth_index: float
    predicted_index: float
    rps: float
    log_loss: float
    brier: float
    cumulative_probabilities: Span[float]


class MetricsState(State):
    row_count: float
    rps_sum: float
    log_loss_sum: float
    brier_sum: float
    decisions: DecisionState
    #: Σw·(F(k) - [truth <= k]), by label k and bin of F(k)
    residuals: Annotated[Span[float], BIN_COUNT]


class MetricsResult(State):
    n: Count
    mae: float
    amae: float
    mmae: float
    accuracy: float
    within_one: float
    qwk: float
    rps: float
    log_loss: float
    brier: float
    calibration_error: float


@kernel
def find_bin(probability: float, bin_count: int) -> int:
    """Bins have equal widths, and include their upper edge."""
    position = (probability - TIE_TOLERANCE) * bin_count
    return int(position)  # which rounds a small negative to 0


@kernel
def score_row(row: Row, parameters: TieParameters, scored: ScoredRow) -> None:
    scored.is_scored, scored.weight = 1.0, row.weight
    scored.truth_index = convert_index(row.truth_index)
    scored.predicted_index = convert_index(compute_median(row, parameters))
    scored.rps = compute_rps(row, parameters)
    scored.log_loss = compute_log_loss(row, parameters)
    scored.brier = compute_brier(row, parameters)
    inverse, cumulative = 1 / row.total, 0.0
    for index in range(len(row.masses)):
        cumulative += row.masses[index]
        scored.cumulative_probabilities[index] = cumulative * inverse


@kernel
def update_metrics(scored: ScoredRow, state: MetricsState) -> None:
    weight, truth_index = scored.weight, int(scored.truth_index)
    state.row_count += 1.0
    state.rps_sum += weight * scored.rps
    state.log_loss_sum += weight * scored.log_loss
    state.brier_sum += weight * scored.brier
    add_decision(truth_index, int(scored.predicted_index), weight, state.decisions)
    for index in range(len(scored.cumulative_probabilities) - 1):
        predicted = scored.cumulative_probabilities[index]
        residual = predicted - indicate_at_most(truth_index, index)
        state.residuals[index * BIN_COUNT + find_bin(predicted, BIN_COUNT)] += weight * residual


@kernel
def finalize_metrics(state: MetricsState, _: Record, result: MetricsResult) -> bool:
    weights_by_truth = state.decisions.weights_by_truth
    total, metrics = sum_masses(weights_by_truth), compute_decision_metrics(state.decisions)
    result.n = state.row_count
    result.mae, result.amae, result.mmae = metrics.mae, metrics.amae, metrics.mmae
    result.accuracy, result.within_one = metrics.accuracy, metrics.within_one
    result.qwk = metrics.qwk
    result.rps = state.rps_sum / total
    result.log_loss = state.log_loss_sum / total
    result.brier = state.brier_sum / total
    residual_sum = 0.0
    for index in range(len(state.residuals)):
        residual_sum += abs(state.residuals[index])
    result.calibration_error = residual_sum / total / (len(weights_by_truth) - 1)
    return True
