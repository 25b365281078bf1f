"""Prediction-powered estimates, and their sums.

A feature is a linear function of a row's probabilities, and of its one-hot truth. The first K - 1
features are the cumulative probabilities, which decide how much the predictions count.
"""

import math

from ordmap_polars._compiler.intrinsics import get_address, select, slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record, reinterpret
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.functions.expectations import compute_dot_product
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.intervals import widen_corrected_variance
from ordmap_polars._kernels.statistics.moments import (
    MomentSums,
    Totals,
    add_moments,
    add_totals,
    compute_bessel_factor,
    compute_kish_size,
    remove_rounding_error,
    sum_deviation_products,
)


class FeatureSums(State):
    unlabelled: MomentSums  #: of the unlabelled rows' predictions
    predicted: MomentSums  #: of the labelled rows' predictions
    observed: MomentSums
    product_sum: float  #: Σw²·prediction·observation
    nonzero_count: float  #: of the observations of positive weight


class PredictionState(State):
    unlabelled: Totals
    labelled: Totals
    features: Span[FeatureSums]


@record
class FeatureParameters(Record):
    #: K for each further feature, or none for one feature per label.
    coefficients: Span[float]


@record
class CorrectionTask(Record):
    states: Span[float]
    state_size: int
    cumulative_count: int
    value_count: int  #: of the further features
    spreads: Span[float]  #: the range of each value's coefficients
    # Outputs, by group and value.
    estimates: Span[float]
    variances: Span[float]
    interval_variances: Span[float]


@reinterpret
def view_prediction_state(address: int, feature_count: int) -> PredictionState: ...


@kernel
def add_feature(row: Row, sums: FeatureSums, predicted: float, observed: float) -> None:
    if row.truth_index < 0:
        add_moments(sums.unlabelled, row.weight, predicted)
        return
    add_moments(sums.predicted, row.weight, predicted)
    add_moments(sums.observed, row.weight, observed)
    sums.product_sum += (row.weight * predicted) * (row.weight * observed)
    sums.nonzero_count += select((row.weight > 0) & (observed != 0), 1.0, 0.0)


@kernel
def update_predictions(row: Row, parameters: FeatureParameters, state: PredictionState) -> None:
    if row.truth_index <= codes.OUTSIDE_INDEX:  # left out under strict=False
        return
    label_count, inverse, cumulative = len(row.masses), 1 / row.total, 0.0
    add_totals(state.unlabelled if row.truth_index < 0 else state.labelled, row.weight, 1.0)
    for index in range(label_count - 1):
        cumulative += row.masses[index]
        is_below = select(row.truth_index <= index, 1.0, 0.0)
        add_feature(row, state.features[index], cumulative * inverse, is_below)
    if len(parameters.coefficients) == 0:
        for index in range(label_count):
            sums, is_truth = state.features[label_count - 1 + index], row.truth_index == index
            add_feature(row, sums, row.masses[index] * inverse, select(is_truth, 1.0, 0.0))
        return
    for index in range(len(state.features) - label_count + 1):
        coefficients = slice_span(parameters.coefficients, index * label_count, label_count)
        predicted = compute_dot_product(row.masses, coefficients, 0) * inverse
        observed = coefficients[max(row.truth_index, 0)]
        add_feature(row, state.features[label_count - 1 + index], predicted, observed)


@kernel
def compute_covariance(
    first: MomentSums, second: MomentSums, product_sum: float, totals: Totals
) -> float:
    """Return that of two means over the same rows, taken as a sample of their own, or NaN."""
    means = first.weighted_sum / totals.weight, second.weighted_sum / totals.weight
    cross_sums = first.cross_sum, second.cross_sum
    products = sum_deviation_products(product_sum, cross_sums, means, totals.squared_weight)
    products *= compute_bessel_factor(totals.positive_count)
    return select(totals.positive_count > 1, products / totals.weight**2, math.nan)


@kernel
def compute_variance(sums: MomentSums, totals: Totals) -> float:
    variance = compute_covariance(sums, sums, sums.square_sum, totals)
    return remove_rounding_error(variance, sums.square_sum / totals.weight**2)


@kernel
def compute_prediction_terms(state: PredictionState, sums: FeatureSums) -> tuple[float, float]:
    """Return the correction's covariance with the observed mean, negated, and its variance."""
    variance = compute_variance(sums.predicted, state.labelled)
    return (
        compute_covariance(sums.predicted, sums.observed, sums.product_sum, state.labelled),
        variance + compute_variance(sums.unlabelled, state.unlabelled),
    )


@kernel
def compute_factor(state: PredictionState, cumulative_count: int) -> float:
    """Return λ. It is 0 with fewer than two rows on either side, or constant predictions."""
    covariance_sum = variance_sum = 0.0
    for index in range(cumulative_count):
        covariance, variance = compute_prediction_terms(state, state.features[index])
        covariance_sum += covariance
        variance_sum += variance
    return select(variance_sum > 0, min(max(covariance_sum / variance_sum, 0.0), 1.0), 0.0)


@kernel
def correct_mean(state: PredictionState, sums: FeatureSums, factor: float) -> tuple[float, float]:
    """Return the estimate and its variance."""
    estimate = sums.observed.weighted_sum / state.labelled.weight
    observed_variance = compute_variance(sums.observed, state.labelled)
    if factor == 0:
        return estimate, observed_variance
    correction = sums.unlabelled.weighted_sum / state.unlabelled.weight
    correction -= sums.predicted.weighted_sum / state.labelled.weight
    covariance, correction_variance = compute_prediction_terms(state, sums)
    variance = observed_variance + factor * (factor * correction_variance - 2 * covariance)
    return estimate + factor * correction, remove_rounding_error(variance, observed_variance)


@kernel
def run_correction(task: CorrectionTask, _: int) -> None:
    for group in range(len(task.states) // task.state_size):
        address = get_address(slice_span(task.states, group * task.state_size, task.state_size))
        state = view_prediction_state(address, task.cumulative_count + task.value_count)
        factor = compute_factor(state, task.cumulative_count)
        size = compute_kish_size(state.labelled.weight, state.labelled.squared_weight)
        for value in range(task.value_count):
            sums = state.features[task.cumulative_count + value]
            estimate, variance = correct_mean(state, sums, factor)
            output = group * task.value_count + value
            task.estimates[output], task.variances[output] = estimate, variance
            task.interval_variances[output] = widen_corrected_variance(
                variance,
                compute_variance(sums.observed, state.labelled),
                factor * task.spreads[value],
                size,
            )
