"""Confidence intervals and p-values, from estimates and their variances."""

import numpy as np
lazy from scipy import special

from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.variance import Estimates


def compute_t_interval(estimates: Estimates, confidence: float) -> tuple[Array, Array]:
    margin = _compute_t_quantile(estimates, confidence) * estimates.standard_error
    return estimates.estimate - margin, estimates.estimate + margin


def compute_wilson_interval(
    estimates: Estimates, confidence: float, is_rare: Array | bool = False
) -> tuple[Array, Array]:
    """Where `is_rare`, the effective sample size is at most Kish's."""
    share, variance, totals = estimates.estimate.clip(0, 1), estimates.variance, estimates.totals
    kish_size = divide(totals.weight**2, totals.squared_weight)
    size = divide(share * (1 - share), variance)
    size = np.where(size > 0, np.where(is_rare, np.minimum(size, kish_size), size), kish_size)
    size = np.where(np.isnan(variance), np.nan, size)

    ratio = _compute_t_quantile(estimates, confidence) ** 2 / size
    margin = np.sqrt(ratio * (share * (1 - share) + ratio / 4))
    lower, upper = ((share + ratio / 2 + sign * margin) / (1 + ratio) for sign in (-1, 1))
    return lower.clip(0, share), upper.clip(share, 1)


def compute_p_values(estimates: Estimates) -> Array:
    """Test for 0, two-sided. A standard error of 0 gives no test statistic."""
    statistic = divide(abs(estimates.estimate), estimates.standard_error)
    return np.asarray(2 * special.stdtr(estimates.degrees_of_freedom, -statistic))


def adjust_by_holm(p_values: Array) -> Array:
    """Treat all values but NaN as one family."""
    order = np.argsort(p_values, axis=None)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values.ravel()[order] * np.arange(len(order), 0, -1)
    adjusted = np.full(p_values.size, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.reshape(p_values.shape)


def _compute_t_quantile(estimates: Estimates, confidence: float) -> Array:
    # Many groups have few distinct degrees of freedom, and a quantile is slow.
    degrees, indices = np.unique(estimates.degrees_of_freedom, return_inverse=True)
    quantiles = -special.stdtrit(np.where(degrees >= 1, degrees, np.nan), (1 - confidence) / 2)
    return np.asarray(quantiles[indices])
