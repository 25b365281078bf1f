"""Aggregates of MAP and Ord-MAP against the truth."""

from ordmap_polars._compiler.language import Record, Span, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.functions.expectations import find_mode
from ordmap_polars._kernels.functions.quantiles import TieParameters, compute_median
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.decisions import (
    DecisionState,
    add_decision,
    compute_decision_metrics,
    score_error,
)
from ordmap_polars._kernels.statistics.moments import MomentSums, Totals, add_moments, add_totals


class DifferenceSums(State):
    """Of each row's Ord-MAP score less its MAP score."""

    totals: Totals
    mae: MomentSums
    accuracy: MomentSums
    within_one: MomentSums


class ComparisonState(State):
    differences: DifferenceSums
    map_decisions: DecisionState
    ordmap_decisions: DecisionState


class DecisionResult(State):
    mae: float
    amae: float
    mmae: float
    smae: float
    accuracy: float
    within_one: float
    qwk: float


class ConfusionState(State):
    """An entry is a true label and a predicted one."""

    map_weights: Span[float]
    ordmap_weights: Span[float]


@kernel
def update_comparison(row: Row, parameters: TieParameters, state: ComparisonState) -> None:
    mode, median = find_mode(row), compute_median(row, parameters)
    add_decision(row.truth_index, mode, row.weight, state.map_decisions)
    add_decision(row.truth_index, median, row.weight, state.ordmap_decisions)
    map_error, map_is_exact, map_is_within_one = score_error(abs(mode - row.truth_index))
    error, is_exact, is_within_one = score_error(abs(median - row.truth_index))
    add_totals(state.differences.totals, row.weight, 1.0)
    add_moments(state.differences.mae, row.weight, error - map_error)
    add_moments(state.differences.accuracy, row.weight, is_exact - map_is_exact)
    add_moments(state.differences.within_one, row.weight, is_within_one - map_is_within_one)


@kernel
def finalize_decisions(state: DecisionState, _: Record, result: DecisionResult) -> bool:
    metrics = compute_decision_metrics(state)
    result.mae, result.amae, result.mmae = metrics.mae, metrics.amae, metrics.mmae
    result.smae, result.qwk = metrics.smae, metrics.qwk
    result.accuracy, result.within_one = metrics.accuracy, metrics.within_one
    return True


@kernel
def update_confusion(row: Row, parameters: TieParameters, state: ConfusionState) -> None:
    first_entry = row.truth_index * len(row.masses)
    mode, median = find_mode(row), compute_median(row, parameters)
    state.map_weights[first_entry + mode] += row.weight
    state.ordmap_weights[first_entry + median] += row.weight
