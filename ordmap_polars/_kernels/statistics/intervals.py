"""Confidence intervals, from estimates and their variances. A NaN variance gives NaN bounds."""

import math
from typing import NamedTuple

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._constants import TIE_TOLERANCE

#: With fewer rows inside or outside a category, its variance is often far too small.
_MIN_CATEGORY_SIZE = 10
_COUNT_TOLERANCE = 1e-6
#: Weights with at most this design effect leave even a rare category's variance usable.
_MILD_DESIGN_EFFECT = 1.25
#: Below this effective count on one side, Wilson's bound lies too near the share.
_MIN_UNCORRECTED_COUNT = 2.5
#: With this variance of a count, a 95% interval around 0 reaches Poisson's bound of 3.7.
_MIN_EVENT_VARIANCE = 3.5
_ADDED_EVENT_COUNT, _MAX_EVENT_COUNT = 2, 14


class Sample(NamedTuple):
    """What an interval takes from a group's answered rows."""

    positive_count: float
    kish_size: float
    quantile: float  #: of Student's t
    is_prediction_powered: bool


class Adjustment(NamedTuple):
    """The effect of one more answer at each end of a group's scale."""

    shift: float  #: added to the estimate
    factor: float  #: multiplies each row's linearised value
    variance: float  #: of the two added answers, and of the shift


@kernel
def find_t_quantile(quantiles: Span[float], degrees_of_freedom: float) -> float:
    """`quantiles` has the normal quantile, then Student's for 1, 2, ... degrees of freedom."""
    if not degrees_of_freedom >= 1:
        return math.nan
    if degrees_of_freedom < len(quantiles):
        return quantiles[int(degrees_of_freedom)]
    # The Cornish-Fisher expansion, Abramowitz and Stegun 26.7.5.
    z, inverse = quantiles[0], 1 / degrees_of_freedom
    square = z * z
    first = (square + 1) / 4
    second = ((5 * square + 16) * square + 3) / 96
    third = (((3 * square + 19) * square + 17) * square - 15) / 384
    fourth = ((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160
    return z + z * inverse * (first + inverse * (second + inverse * (third + inverse * fourth)))


@kernel
def compute_wilson_lower_bound(share: float, size: float, quantile: float) -> float:
    # A continuity correction for one or two answers gives nearly the exact Poisson bound.
    center = select(share * size < _MIN_UNCORRECTED_COUNT, max(share - 0.5 / size, 0.0), share)
    ratio = quantile * quantile / size
    # The smaller root is the roots' product over the larger, which has no cancellation.
    larger = center + ratio / 2 + math.sqrt(ratio * (center * (1 - center) + ratio / 4))
    return select(center > 0, min(center * center / larger, share), 0.0)


@kernel
def has_unstable_variance(inside_count: float, sample: Sample) -> bool:
    """Return whether a share's variance rests on few rows, of which weights or predictions make
    some count far more than others."""
    design_effect = sample.positive_count / sample.kish_size
    rarer_count = min(inside_count, sample.positive_count - inside_count)
    effective_count = (rarer_count + _COUNT_TOLERANCE) / design_effect
    if sample.is_prediction_powered:  # the unlabelled rows' weights add their own instability
        return effective_count / design_effect < _MIN_CATEGORY_SIZE
    return effective_count < _MIN_CATEGORY_SIZE and design_effect > _MILD_DESIGN_EFFECT


@kernel
def compute_wilson_interval(
    share: float, variance: float, inside_count: float, sample: Sample
) -> tuple[float, float]:
    """`inside_count` counts the category's rows of positive weight."""
    if math.isnan(variance):
        return math.nan, math.nan
    share = min(max(share, 0.0), 1.0)
    size = share * (1 - share) / variance
    is_unstable = has_unstable_variance(inside_count, sample)
    if not 0 < size < math.inf or (is_unstable and size > sample.kish_size):
        size = sample.kish_size
    lower = compute_wilson_lower_bound(share, size, sample.quantile)
    upper = max(1 - compute_wilson_lower_bound(1 - share, size, sample.quantile), share)
    if is_unstable and sample.is_prediction_powered:  # a model's error does not shrink near 0
        margin = sample.quantile * math.sqrt(variance)
        return max(min(lower, share - margin), 0.0), min(max(upper, share + margin), 1.0)
    return lower, upper


@kernel
def adjust_estimate(estimate: float, size: float, limits: tuple[float, float]) -> Adjustment:
    """Apply Agresti and Caffo's adjustment. `limits` has the least and the greatest coefficient."""
    lowest, highest = limits
    shift = (lowest + highest - 2 * estimate) / (size + 2)
    below, above = lowest - estimate - shift, highest - estimate - shift
    squares = below * below + above * above + size * shift * shift
    return Adjustment(shift, size / (size + 2), squares / ((size + 2) * (size + 2)))


@kernel
def widen_paired_variance(
    variance: float, unpaired_variance: float, spread: float, size: float
) -> float:
    """Where pairing removes most of the variance, the rest comes from the few rows that changed,
    which a sample of `size` rows can lack. `spread` is the range of the coefficients."""
    return max(variance, min(_MIN_EVENT_VARIANCE * (spread / size) ** 2, unpaired_variance / 2))


@kernel
def widen_corrected_variance(
    variance: float, labelled_variance: float, spread: float, size: float
) -> float:
    """Likewise for the few rows that a good model mispredicts. `spread` is that of its terms."""
    unit = (spread / size) ** 2  # the variance from one such row
    if variance < labelled_variance / 2:  # few rows give a skewed estimate
        variance = max(variance, min(variance + _ADDED_EVENT_COUNT * unit, _MAX_EVENT_COUNT * unit))
    # In a small sample, stop at half of the greatest variance that the scale allows.
    return max(variance, min(_MIN_EVENT_VARIANCE, size / 8) * unit)


@kernel
def compute_clipped_interval(
    estimate: float, shift: float, margin: float, limits: tuple[float, float]
) -> tuple[float, float]:
    """Return `estimate` + `shift` ± `margin`, within `limits` and extended to hold `estimate`."""
    lower, upper = estimate + shift - margin, estimate + shift + margin
    return min(max(lower, limits[0]), estimate), max(min(upper, limits[1]), estimate)


@kernel
def compute_adjusted_interval(
    estimate: float, variance: float, limits: tuple[float, float], sample: Sample
) -> tuple[float, float]:
    adjustment = adjust_estimate(estimate, sample.kish_size, limits)
    adjusted_variance = adjustment.factor * adjustment.factor * variance + adjustment.variance
    margin = sample.quantile * math.sqrt(adjusted_variance)
    return compute_clipped_interval(estimate, adjustment.shift, margin, limits)


@kernel
def find_median_interval(lower_shares: Span[float], upper_shares: Span[float]) -> tuple[int, int]:
    """Return label indices, given the bounds of each cumulative share. A tie widens it."""
    lower = upper = len(lower_shares) - 1
    for index in range(len(lower_shares) - 2, -1, -1):
        lower = select(upper_shares[index] > 0.5 - TIE_TOLERANCE, index, lower)
        upper = select(lower_shares[index] > 0.5 + TIE_TOLERANCE, index, upper)
    return lower, upper
