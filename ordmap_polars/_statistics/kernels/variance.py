"""The means of domains, and their variances over strata and clusters.

A domain's entries are consecutive, sorted by stratum and cluster, and distinct in those. For a
value x and a domain of weight W, an entry has z = Σw(x - mean) / W.
"""

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._kernels.statistics.moments import (
    Totals,
    compute_bessel_factor,
    remove_rounding_error,
    set_totals,
    sum_squared_deviations,
)


@record
class VarianceTask(Record):
    value_count: int
    starts: Span[int]  #: each domain's first entry, and then the entry count
    cluster_counts: Span[float]  #: m, for each stratum
    has_clusters: int  #: if not, each row is one
    # By entry.
    stratum_indices: Span[int]
    cluster_indices: Span[int]
    entry_totals: Span[Totals]
    # By entry and value. The last two are not read in a design with clusters.
    weighted_sums: Span[float]
    cross_sums: Span[float]
    square_sums: Span[float]
    # Outputs, by domain. They start as zeros.
    totals: Span[Totals]
    answered_cluster_counts: Span[float]
    degrees_of_freedom: Span[float]
    # Outputs, by domain and value. They start as zeros.
    means: Span[float]
    variances: Span[float]
    magnitudes: Span[float]  #: what `variances` would be near with a mean of 0


@kernel
def find_stratum_stop(task: VarianceTask, start: int, domain_stop: int) -> int:
    stop = start + 1
    while stop < domain_stop and task.stratum_indices[stop] == task.stratum_indices[start]:
        stop += 1
    return stop


@kernel
def count_answered_clusters(task: VarianceTask, start: int, stop: int) -> float:
    count = 0.0
    for entry in range(start, stop):
        row_count = task.entry_totals[entry].positive_count
        count += select(task.has_clusters != 0, 1.0 * (row_count > 0), row_count)
    return count


@kernel
def compute_deviation(task: VarianceTask, domain: int, entry: int, value: int) -> float:
    """Return z times W."""
    mean = task.means[domain * task.value_count + value]
    weighted_sum = task.weighted_sums[entry * task.value_count + value]
    weight: float = task.entry_totals[entry].weight
    return weighted_sum - mean * weight


@kernel
def get_stratum_factors(task: VarianceTask, entry: int) -> tuple[float, float]:
    """Return a and b, where a stratum's covariance is a·Σz₁z₂ - b·Σz₁·Σz₂ over its m clusters."""
    cluster_count = task.cluster_counts[task.stratum_indices[entry]]
    factor = compute_bessel_factor(cluster_count)
    return factor, select(cluster_count > 1, factor / cluster_count, 0.0)


@kernel
def add_stratum_variances(task: VarianceTask, domain: int, start: int, stop: int) -> None:
    """Add to `variances` and `magnitudes`, both still times W²."""
    product_factor, sum_factor = get_stratum_factors(task, start)
    for value in range(task.value_count):
        output = domain * task.value_count + value
        deviation_sum = square_sum = magnitude = 0.0
        for entry in range(start, stop):
            index = entry * task.value_count + value
            deviation = compute_deviation(task, domain, entry, value)
            deviation_sum += deviation
            if task.has_clusters:
                square_sum += deviation * deviation
                magnitude += task.weighted_sums[index] * task.weighted_sums[index]
            else:
                square_sum += sum_squared_deviations(
                    task.square_sums[index],
                    task.cross_sums[index],
                    task.means[output],
                    task.entry_totals[entry].squared_weight,
                )
                magnitude += task.square_sums[index]
        task.variances[output] += product_factor * square_sum - sum_factor * deviation_sum**2
        task.magnitudes[output] += magnitude


@kernel
def estimate_domain(task: VarianceTask, domain: int, start: int, stop: int) -> None:
    totals, first_output = task.totals[domain], domain * task.value_count
    set_totals(totals, slice_span(task.entry_totals, start, stop - start))
    for value in range(task.value_count):
        weighted_sum = 0.0
        for entry in range(start, stop):
            weighted_sum += task.weighted_sums[entry * task.value_count + value]
        task.means[first_output + value] = weighted_sum / totals.weight
    while start < stop:
        stratum_stop = find_stratum_stop(task, start, stop)
        cluster_count = count_answered_clusters(task, start, stratum_stop)
        task.answered_cluster_counts[domain] += cluster_count
        task.degrees_of_freedom[domain] += max(cluster_count - 1, 0.0)
        add_stratum_variances(task, domain, start, stratum_stop)
        start = stratum_stop
    inverse = 1 / (totals.weight * totals.weight)
    for output in range(first_output, first_output + task.value_count):
        variance = remove_rounding_error(task.variances[output], task.magnitudes[output])
        task.variances[output] = variance * inverse
        task.magnitudes[output] *= inverse


@kernel
def run_variance(task: VarianceTask, _: int) -> None:
    for domain in range(len(task.starts) - 1):
        start, stop = task.starts[domain], task.starts[domain + 1]
        if stop == start + 1:  # a call of its own, which is compiled without loops over entries
            estimate_domain(task, domain, start, start + 1)
        else:
            estimate_domain(task, domain, start, stop)
