"""Differences between domains, with their intervals and p-values."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.intervals import get_quantiles
from ordmap_polars._statistics.kernels.differences import DifferenceTask, run_differences
from ordmap_polars._statistics.kernels.variance import VarianceTask


@dataclass(frozen=True)
class Contrasts:
    """Pairs of disjoint domains, of which the second is subtracted."""

    first_domains: Array
    second_domains: Array
    estimates: Array  #: by pair and value
    #: The least and the greatest coefficient, which broadcast over domains and values.
    limits: tuple[Array, Array]
    max_differences: Array  #: by value


@dataclass(frozen=True)
class Differences:
    """Arrays by pair and value."""

    standard_error: Array
    lower: Array
    upper: Array
    t_statistic: Array  #: of the adjusted estimate
    degrees_of_freedom: Array

    def compute_p_values(self) -> Array:
        """Test for 0, two-sided."""
        return np.asarray(2 * special.stdtr(self.degrees_of_freedom, -abs(self.t_statistic)))


def estimate_differences(
    linearization: VarianceTask, contrasts: Contrasts, confidence: float
) -> Differences:
    shape, domain_count = contrasts.estimates.shape, linearization.totals.size
    errors, lower, upper, t_statistics = (np.empty(shape) for _ in range(4))
    result = Differences(errors, lower, upper, t_statistics, np.empty((shape[0], 1)))
    lowest, highest = (
        np.ascontiguousarray(np.broadcast_to(limit, (domain_count, shape[1])))
        for limit in contrasts.limits
    )
    task = DifferenceTask()
    task.attach(domains=linearization)
    run_task(
        run_differences,
        task,
        quantiles=get_quantiles(confidence),
        lowest=lowest,
        highest=highest,
        max_differences=contrasts.max_differences,
        first_domains=np.ascontiguousarray(contrasts.first_domains, np.int64),
        second_domains=np.ascontiguousarray(contrasts.second_domains, np.int64),
        degrees_of_freedom=result.degrees_of_freedom,
        estimates=np.ascontiguousarray(contrasts.estimates),
        covariances=np.zeros(shape),
        standard_errors=result.standard_error,
        lower=result.lower,
        upper=result.upper,
        t_statistics=result.t_statistic,
    )
    return result


def adjust_by_holm(p_values: Array) -> Array:
    """Treat the values along the last axis, but for NaN, as one family."""
    order = np.argsort(p_values, axis=-1)
    family_sizes = np.count_nonzero(~np.isnan(p_values), axis=-1, keepdims=True)
    scaled = np.take_along_axis(p_values, order, -1) * (family_sizes - np.arange(order.shape[-1]))
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled, -1), 1), -1)
    return adjusted
