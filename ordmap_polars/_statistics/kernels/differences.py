"""The differences between pairs of disjoint domains, with their adjusted intervals and tests."""

import math

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._kernels.statistics.intervals import (
    Adjustment,
    adjust_estimate,
    compute_clipped_interval,
    find_t_quantile,
    widen_paired_variance,
)
from ordmap_polars._kernels.statistics.moments import compute_kish_size, remove_rounding_error
from ordmap_polars._statistics.kernels.variance import (
    VarianceTask,
    compute_deviation,
    count_answered_clusters,
    find_stratum_stop,
    get_stratum_factors,
)

#: Of unequal weights alone: the row count over Kish's sample size.
_MAX_DESIGN_EFFECT = 2


@record
class DifferenceTask(Record):
    domains: VarianceTask  #: after `run_variance`
    quantiles: Span[float]
    # By domain and value: the least and the greatest coefficient.
    lowest: Span[float]
    highest: Span[float]
    max_differences: Span[float]  #: by value
    # By pair. The second domain is subtracted.
    first_domains: Span[int]
    second_domains: Span[int]
    degrees_of_freedom: Span[float]  #: output
    # By pair and value. All but `estimates` are outputs, and start as zeros.
    estimates: Span[float]
    covariances: Span[float]
    standard_errors: Span[float]
    lower: Span[float]
    upper: Span[float]
    t_statistics: Span[float]


@kernel
def add_cluster_products(
    task: VarianceTask,
    domains: tuple[int, int],
    first_entries: tuple[int, int],
    second_entries: tuple[int, int],
    covariances: Span[float],
) -> float:
    """Add a·Σz₁z₂ for one stratum. Return how many of its clusters have answers in both domains."""
    first, second, shared_count = first_entries[0], second_entries[0], 0.0
    factor, _ = get_stratum_factors(task, first)
    while first < first_entries[1] and second < second_entries[1]:
        order = task.cluster_indices[first] - task.cluster_indices[second]
        if order == 0:
            first_count = count_answered_clusters(task, first, first + 1)
            shared_count += first_count * count_answered_clusters(task, second, second + 1)
            for value in range(task.value_count):
                term = factor * compute_deviation(task, domains[0], first, value)
                covariances[value] += term * compute_deviation(task, domains[1], second, value)
        first += order <= 0
        second += order >= 0
    return shared_count


@kernel
def sum_deviations(task: VarianceTask, domain: int, entries: tuple[int, int], value: int) -> float:
    total = 0.0
    for entry in range(entries[0], entries[1]):
        total += compute_deviation(task, domain, entry, value)
    return total


@kernel
def add_covariances(
    task: VarianceTask, domains: tuple[int, int], covariances: Span[float]
) -> float:
    """Add the covariances times W₁W₂. Return the degrees of freedom of the domains' union."""
    degrees = task.degrees_of_freedom[domains[0]] + task.degrees_of_freedom[domains[1]]
    first, first_stop = task.starts[domains[0]], task.starts[domains[0] + 1]
    second, second_stop = task.starts[domains[1]], task.starts[domains[1] + 1]
    while first < first_stop and second < second_stop:
        order = task.stratum_indices[first] - task.stratum_indices[second]
        if order != 0:
            first += order < 0
            second += order > 0
            continue
        first_entries = first, find_stratum_stop(task, first, first_stop)
        second_entries = second, find_stratum_stop(task, second, second_stop)
        first_count = count_answered_clusters(task, first, first_entries[1])
        degrees += min(first_count, count_answered_clusters(task, second, second_entries[1])) > 0
        if task.has_clusters:
            degrees -= add_cluster_products(
                task, domains, first_entries, second_entries, covariances
            )
        if len(task.cluster_counts) > 1:  # in a sole stratum, a domain's z sum to 0
            _, factor = get_stratum_factors(task, first)
            for value in range(task.value_count):
                term = factor * sum_deviations(task, domains[0], first_entries, value)
                covariances[value] -= term * sum_deviations(task, domains[1], second_entries, value)
        first, second = first_entries[1], second_entries[1]
    return math.floor(degrees + 0.5)


@kernel
def get_kish_size(domains: VarianceTask, domain: int) -> float:
    return compute_kish_size(domains.totals[domain].weight, domains.totals[domain].squared_weight)


@kernel
def get_spread(task: DifferenceTask, index: int) -> float:
    return task.highest[index] - task.lowest[index]


@kernel
def adjust_domain(task: DifferenceTask, domain: int, value: int) -> Adjustment:
    index = domain * task.domains.value_count + value
    limits = task.lowest[index], task.highest[index]
    return adjust_estimate(task.domains.means[index], get_kish_size(task.domains, domain), limits)


@kernel
def limit_degrees(domains: VarianceTask, domain: int, degrees: float) -> float:
    """A few large weights decide a domain's variance, however large the other domain is."""
    size = get_kish_size(domains, domain)
    if size * _MAX_DESIGN_EFFECT < domains.totals[domain].positive_count:
        return min(degrees, math.ceil(size))
    return degrees


@kernel
def compare_domains(task: DifferenceTask, pair: int, value: int, quantile: float) -> None:
    """A NaN `quantile` gives NaN for every output."""
    domains, first, second = task.domains, task.first_domains[pair], task.second_domains[pair]
    output = pair * domains.value_count + value
    indices = first * domains.value_count + value, second * domains.value_count + value
    variances = domains.variances[indices[0]], domains.variances[indices[1]]
    weight_product = domains.totals[first].weight * domains.totals[second].weight
    covariance = task.covariances[output] / weight_product
    magnitude = domains.magnitudes[indices[0]] + domains.magnitudes[indices[1]]
    variance = remove_rounding_error(variances[0] + variances[1] - 2 * covariance, magnitude)
    task.standard_errors[output] = select(math.isnan(quantile), math.nan, math.sqrt(variance))

    own, other = adjust_domain(task, first, value), adjust_domain(task, second, value)
    unpaired = own.factor**2 * variances[0] + other.factor**2 * variances[1]
    unpaired += own.variance + other.variance
    variance = unpaired - 2 * own.factor * other.factor * covariance
    spread = max(get_spread(task, indices[0]), get_spread(task, indices[1]))
    size = min(get_kish_size(domains, first), get_kish_size(domains, second))
    error = math.sqrt(widen_paired_variance(variance, unpaired, spread, size))
    estimate, shift = task.estimates[output], own.shift - other.shift
    limits = -task.max_differences[value], task.max_differences[value]
    task.lower[output], task.upper[output] = compute_clipped_interval(
        estimate, shift, quantile * error, limits
    )
    task.t_statistics[output] = select(quantile * error > 0, (estimate + shift) / error, math.nan)


@kernel
def run_differences(task: DifferenceTask, _: int) -> None:
    value_count, cluster_counts = task.domains.value_count, task.domains.answered_cluster_counts
    for pair in range(len(task.first_domains)):
        first, second = task.first_domains[pair], task.second_domains[pair]
        covariances = slice_span(task.covariances, pair * value_count, value_count)
        degrees = add_covariances(task.domains, (first, second), covariances)
        # The z of a domain with one cluster sum to 0, as if its mean were known exactly.
        is_estimable = min(cluster_counts[first], cluster_counts[second]) > 1.5
        degrees = limit_degrees(task.domains, first, select(is_estimable, degrees, 0.0))
        task.degrees_of_freedom[pair] = degrees = limit_degrees(task.domains, second, degrees)
        for value in range(value_count):
            compare_domains(task, pair, value, find_t_quantile(task.quantiles, degrees))
