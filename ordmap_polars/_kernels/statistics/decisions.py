"""The metrics of decided labels against the truth."""

import math
from typing import NamedTuple

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.indicators import indicate_at_most, indicate_equal
from ordmap_polars._kernels.validation import sum_masses


class DecisionState(State):
    weight_if_exact: float
    weight_if_within_one: float
    squared_error_sum: float
    weights_by_truth: Span[float]
    weights_by_prediction: Span[float]
    errors_by_truth: Span[float]


class DecisionMetrics(NamedTuple):
    mae: float
    amae: float
    mmae: float
    smae: float
    accuracy: float
    within_one: float
    qwk: float


@kernel
def score_error(error: int) -> tuple[float, float, float]:
    """Return a row's `mae`, `accuracy` and `within_one`, from its error in steps."""
    return 1.0 * error, indicate_equal(error, 0), indicate_at_most(error, 1)


@kernel
def add_decision(
    truth_index: int, predicted_index: int, weight: float, state: DecisionState
) -> None:
    error, is_exact, is_within_one = score_error(abs(predicted_index - truth_index))
    state.weight_if_exact += weight * is_exact
    state.weight_if_within_one += weight * is_within_one
    state.squared_error_sum += weight * error * error
    state.weights_by_truth[truth_index] += weight
    state.weights_by_prediction[predicted_index] += weight
    state.errors_by_truth[truth_index] += weight * error


@kernel
def compute_chance_error(state: DecisionState, total: float) -> float:
    """Return the mean squared error of independent labels with the observed shares."""
    label_count, predicted_mean, chance_error = len(state.weights_by_truth), 0.0, 0.0
    predicted_total = sum_masses(state.weights_by_prediction)
    for index in range(label_count):
        predicted_mean += index * (state.weights_by_prediction[index] / predicted_total)
    # As a sum of squares, which is exactly 0 if all rows have one true and predicted label.
    for index in range(label_count):
        share = (state.weights_by_truth[index] + state.weights_by_prediction[index]) / total
        chance_error += share * (index - predicted_mean) * (index - predicted_mean)
    return chance_error


@kernel
def compute_decision_metrics(state: DecisionState) -> DecisionMetrics:
    """An undefined metric is NaN."""
    last, total = len(state.weights_by_truth) - 1, sum_masses(state.weights_by_truth)
    mae, worst_mae, mae_sum, largest_mae, present_count = 0.0, 0.0, 0.0, math.nan, 0.0
    for index in range(last + 1):
        weight = state.weights_by_truth[index]
        mae += state.errors_by_truth[index] / total
        worst_mae += weight / total * max(index, last - index)
        if weight > 0:
            label_mae = state.errors_by_truth[index] / weight
            largest_mae = max(label_mae, largest_mae)
            mae_sum += label_mae
            present_count += 1
    chance_error = compute_chance_error(state, total)
    return DecisionMetrics(
        mae,
        mae_sum / present_count,
        largest_mae,
        mae / worst_mae,
        state.weight_if_exact / total,
        state.weight_if_within_one / total,
        select(chance_error > 0, 1 - state.squared_error_sum / total / chance_error, math.nan),
    )
