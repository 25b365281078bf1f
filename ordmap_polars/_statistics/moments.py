"""Views of the weighted sums of row values, which give their means and variances."""

from dataclasses import dataclass

import numpy as np

from ordmap_polars._kernels.statistics.moments import MAX_WEIGHT, MomentSums, Totals
from ordmap_polars._statistics.arrays import Array
from ordmap_polars.exceptions import InvalidRowError


@dataclass(frozen=True)
class Moments:
    """For each cell, the sums over its rows of several values x.

    A design with clusters needs neither of the last two.
    """

    totals: Totals
    weighted_sum: Array  #: Σwx
    cross_sum: Array | None  #: Σw²x
    square_sum: Array | None  #: Σw²x²


def view_totals(floats: Array) -> Totals:
    """View rows of totals so that each field is a column, which broadcasts over values."""
    return Totals(floats.reshape(-1, 1, Totals.measure_size()), 0)


def view_moments(states: Array) -> Moments:
    """View states that hold `Totals`, and then only `MomentSums`."""
    start, size = Totals.measure_size(), MomentSums.measure_size()
    value_count = (states.shape[1] - start) // size
    sums = MomentSums(states[:, start:].reshape(len(states), value_count, size), 0)
    totals = view_totals(states[:, :start])
    return Moments(totals, sums.weighted_sum, sums.cross_sum, sums.square_sum)


def join_moments(first: Moments, second: Moments) -> Moments:
    """Return the values of both, which are over the same rows."""

    def join_sums(left: Array | None, right: Array | None) -> Array | None:
        return None if left is None or right is None else np.hstack([left, right])

    return Moments(
        first.totals,
        np.hstack([first.weighted_sum, second.weighted_sum]),
        join_sums(first.cross_sum, second.cross_sum),
        join_sums(first.square_sum, second.square_sum),
    )


def validate_weight_range(group_weights: Array) -> None:
    is_outside = (group_weights > MAX_WEIGHT) | (group_weights < 1 / MAX_WEIGHT)
    if (outside := group_weights[is_outside & (group_weights > 0)]).size:
        raise InvalidRowError(
            t"a group's weights total {outside[0]:.3g}, so their squares could overflow or "
            t"underflow. Multiply all weights by one constant that brings them near 1"
        )
