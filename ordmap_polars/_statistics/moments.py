"""The weighted sums of row values, which give their means and covariances."""

from dataclasses import dataclass

import numpy as np

from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.kernels.sums import MOMENTS_SIZE, TOTALS_SIZE
from ordmap_polars.exceptions import InvalidRowError

#: A sum of squared deviations below this share of the sum of squares is rounding error.
_ROUNDING_SHARE = 1e-12
#: Squares of weights from its inverse up to this, times squares of scores, fit a float.
_MAX_WEIGHT = 1e100


@dataclass(frozen=True)
class Totals:
    """The block of `add_totals`, on the last axis. Each part keeps that axis, to broadcast."""

    block: Array

    @property
    def row_count(self) -> Array:
        return self.block[..., 0:1]

    @property
    def positive_count(self) -> Array:
        return self.block[..., 1:2]

    @property
    def weight(self) -> Array:
        return self.block[..., 2:3]

    @property
    def squared_weight(self) -> Array:
        return self.block[..., 3:4]


@dataclass(frozen=True)
class Moments:
    """For each cell, the sums over its rows of several values x."""

    totals: Totals
    weighted_sum: Array  #: Σwx
    cross_sum: Array  #: Σw²x
    square_sum: Array  #: Σw²x²

    @property
    def mean(self) -> Array:
        return divide(self.weighted_sum, self.totals.weight)


def validate_weight_range(group_weights: Array) -> None:
    is_outside = (group_weights > _MAX_WEIGHT) | (group_weights < 1 / _MAX_WEIGHT)
    if (outside := group_weights[is_outside & (group_weights > 0)]).size:
        raise InvalidRowError(
            t"a group's weights total {outside[0]:.3g}, so their squares could overflow or "
            t"underflow. Multiply all weights by one constant that brings them near 1"
        )


def view_moments(states: Array) -> Moments:
    """View states that hold the totals, and then only blocks of moments."""
    sums = (states[:, TOTALS_SIZE + index :: MOMENTS_SIZE] for index in range(MOMENTS_SIZE))
    return Moments(Totals(states[:, :TOTALS_SIZE]), *sums)


def sum_deviation_products(
    first: Moments, second: Moments, product_sum: Array, means: tuple[Array, Array]
) -> Array:
    """Return Σw²(a - mean of a)(b - mean of b), given Σw²ab."""
    first_mean, second_mean = means
    centered = product_sum - first_mean * second.cross_sum - second_mean * first.cross_sum
    return np.asarray(centered + first_mean * second_mean * first.totals.squared_weight)


def remove_rounding_error(variance: Array, magnitude: Array) -> Array:
    """Return exactly 0 for a variance that is negligible beside the terms that gave it."""
    return np.where(variance <= _ROUNDING_SHARE * magnitude, 0.0, variance)
