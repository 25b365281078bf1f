"""The median, the top, bottom and net shares and the mean of answers, with intervals."""

import math

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._compiler.states import State
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._kernels.aggregation import Count, LabelIndex
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.intervals import (
    Sample,
    compute_adjusted_interval,
    compute_wilson_interval,
    find_t_quantile,
)
from ordmap_polars._kernels.statistics.moments import (
    MAX_WEIGHT,
    Totals,
    add_totals,
    compute_bessel_factor,
    compute_kish_size,
    remove_rounding_error,
    sum_label_moments,
    sum_squared_deviations,
    sum_totals,
)


class SummaryState(State):
    unanswered: Totals  #: the rows that belong to the sample, but have no label
    labels: Span[Totals]


class Estimate(State):
    estimate: float
    se: float
    lower: float
    upper: float


class SummaryResult(State):
    n: Count
    median: LabelIndex
    top: Estimate
    bottom: Estimate
    net: Estimate
    mean: Estimate


@record
class SummaryParameters(Record):
    # Each statistic is the mean of a coefficient for each label.
    top_coefficients: Span[float]
    bottom_coefficients: Span[float]
    net_coefficients: Span[float]
    mean_coefficients: Span[float]  #: the scores less `score_offset`
    score_offset: float  #: without it, large scores would cancel in their variance
    lowest_net: float
    highest_net: float
    lowest_score: float
    highest_score: float
    quantiles: Span[float]  #: as `find_t_quantile` takes them
    has_row_count: int  #: 0 for rows of counts, whose number says nothing about the answers'


@kernel
def get_label_totals(state: SummaryState, label_index: int) -> Totals:
    return state.labels[label_index] if label_index >= 0 else state.unanswered


@kernel
def update_summary_with_answer(label_index: int, weight: float, state: SummaryState) -> None:
    add_totals(get_label_totals(state, label_index), weight, 1.0)


@kernel
def update_summary(row: Row, _: Record, state: SummaryState) -> None:
    """Pool a row of probabilities. It adds to no `positive_count`, and so gives no variance,
    which would omit the model's own error."""
    factor = row.weight / row.total
    state.labels[0].row_count += 1.0
    for index in range(len(row.masses)):
        state.labels[index].weight += factor * row.masses[index]


@kernel
def find_median_label(labels: Span[Totals], tie_offset: float) -> float:
    """Return a label index, or NaN without any weight."""
    _, _, weight, _ = sum_totals(labels)
    limit, cumulative, label_index = (0.5 + tie_offset) * weight, 0.0, 0.0
    for index in range(len(labels) - 1):
        cumulative += labels[index].weight
        label_index += cumulative <= limit
    return select(weight > 0, label_index, math.nan)


@kernel
def estimate_mean(state: SummaryState, coefficients: Span[float], result: Estimate) -> float:
    """Fill `estimate` and `se`, with each row a cluster. Return how many rows of positive weight
    have a coefficient other than 0."""
    row_count, positive_count, weight, squared_weight = sum_totals(state.labels)
    weighted_sum, cross_sum, square_sum = sum_label_moments(state.labels, coefficients)
    result.estimate = mean = weighted_sum / weight
    deviations = sum_squared_deviations(square_sum, cross_sum, mean, squared_weight)
    deviations *= compute_bessel_factor(row_count + state.unanswered.row_count)
    deviations = remove_rounding_error(deviations, square_sum)
    result.se = select(positive_count > 1, math.sqrt(deviations) / weight, math.nan)
    inside_count = 0.0
    for index in range(len(coefficients)):
        inside_count += select(coefficients[index] != 0, state.labels[index].positive_count, 0.0)
    return inside_count


@kernel
def complete_share(result: Estimate, inside_count: float, sample: Sample) -> None:
    result.estimate = min(max(result.estimate, 0.0), 1.0)
    result.lower, result.upper = compute_wilson_interval(
        result.estimate, result.se * result.se, inside_count, sample
    )


@kernel
def complete_mean(result: Estimate, limits: tuple[float, float], sample: Sample) -> None:
    result.estimate = min(max(result.estimate, limits[0]), limits[1])
    result.lower, result.upper = compute_adjusted_interval(
        result.estimate, result.se * result.se, limits, sample
    )


@kernel
def complete_summary(
    result: SummaryResult,
    parameters: SummaryParameters,
    inside_counts: tuple[float, float],
    sample: Sample,
) -> None:
    """Add the intervals to each `estimate` and `se`. `inside_counts` is for `top` and `bottom`.

    A prediction-powered estimate can lie outside its range, and any other by rounding error.
    """
    complete_share(result.top, inside_counts[0], sample)
    complete_share(result.bottom, inside_counts[1], sample)
    result.net.estimate = result.top.estimate - result.bottom.estimate
    complete_mean(result.net, (parameters.lowest_net, parameters.highest_net), sample)
    result.mean.estimate += parameters.score_offset
    complete_mean(result.mean, (parameters.lowest_score, parameters.highest_score), sample)


@kernel
def finalize_summary(
    state: SummaryState, parameters: SummaryParameters, result: SummaryResult
) -> bool:
    row_count, positive_count, weight, squared_weight = sum_totals(state.labels)
    result.n = select(parameters.has_row_count != 0, row_count, math.nan)
    result.median = find_median_label(state.labels, TIE_TOLERANCE)
    top_count = estimate_mean(state, parameters.top_coefficients, result.top)
    bottom_count = estimate_mean(state, parameters.bottom_coefficients, result.bottom)
    estimate_mean(state, parameters.net_coefficients, result.net)
    estimate_mean(state, parameters.mean_coefficients, result.mean)
    quantile = find_t_quantile(parameters.quantiles, positive_count - 1)
    sample = Sample(positive_count, compute_kish_size(weight, squared_weight), quantile, False)
    complete_summary(result, parameters, (top_count, bottom_count), sample)
    return positive_count == 0 or 1 / MAX_WEIGHT <= weight <= MAX_WEIGHT
