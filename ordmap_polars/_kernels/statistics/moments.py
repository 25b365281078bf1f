"""The weighted sums from which every mean and its variance are computed."""

from typing import TYPE_CHECKING, Any

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._compiler.states import State

if TYPE_CHECKING:  # a float in a kernel, and an array in a view of many states
    type Sum = Any
else:
    Sum = float

#: Squares of weights from its inverse up to this, times squares of scores, fit a float.
MAX_WEIGHT = 1e100
#: A sum of squared deviations below this share of the sum of squares is rounding error.
_ROUNDING_SHARE = 1e-12


class Totals(State):
    row_count: Sum
    positive_count: Sum  #: of the rows with a positive weight
    weight: Sum  #: Σw
    squared_weight: Sum  #: Σw²


class MomentSums(State):
    """The sums of one value x."""

    weighted_sum: Sum  #: Σwx
    cross_sum: Sum  #: Σw²x
    square_sum: Sum  #: Σw²x²


@kernel
def add_totals(totals: Totals, weight: float, frequency: float) -> None:
    """Add `frequency` rows of this weight."""
    totals.row_count += frequency
    totals.positive_count += select(weight > 0, frequency, 0.0)
    totals.weight += frequency * weight
    totals.squared_weight += frequency * weight * weight


@kernel
def add_moments(sums: MomentSums, weight: float, value: float) -> None:
    product = weight * value
    sums.weighted_sum += product
    sums.cross_sum += weight * product
    sums.square_sum += product * product


@kernel
def sum_totals(parts: Span[Totals]) -> tuple[float, float, float, float]:
    """Return the sum of each field of `Totals`."""
    row_count = positive_count = weight = squared_weight = 0.0
    for index in range(len(parts)):
        row_count += parts[index].row_count
        positive_count += parts[index].positive_count
        weight += parts[index].weight
        squared_weight += parts[index].squared_weight
    return row_count, positive_count, weight, squared_weight


@kernel
def set_totals(totals: Totals, parts: Span[Totals]) -> None:
    totals.row_count, totals.positive_count, totals.weight, totals.squared_weight = sum_totals(
        parts
    )


@kernel
def sum_label_moments(
    labels: Span[Totals], coefficients: Span[float]
) -> tuple[float, float, float]:
    """Return the fields of `MomentSums`, for x = the coefficient of a row's label."""
    weighted_sum = cross_sum = square_sum = 0.0
    for index in range(len(labels)):
        coefficient = coefficients[index]
        weighted_sum += labels[index].weight * coefficient
        cross_sum += labels[index].squared_weight * coefficient
        square_sum += labels[index].squared_weight * coefficient * coefficient
    return weighted_sum, cross_sum, square_sum


@kernel
def sum_deviation_products(
    product_sum: float,
    cross_sums: tuple[float, float],
    means: tuple[float, float],
    squared_weight: float,
) -> float:
    """Return Σw²(a - mean of a)(b - mean of b), given Σw²ab, then Σw²a and Σw²b."""
    centered = product_sum - means[0] * cross_sums[1] - means[1] * cross_sums[0]
    return centered + means[0] * means[1] * squared_weight


@kernel
def sum_squared_deviations(
    square_sum: float, cross_sum: float, mean: float, squared_weight: float
) -> float:
    return sum_deviation_products(square_sum, (cross_sum, cross_sum), (mean, mean), squared_weight)


@kernel
def compute_bessel_factor(cluster_count: float) -> float:
    """Return m / (m - 1). A single cluster is centred on the overall mean, and needs none."""
    return select(cluster_count > 1, cluster_count / (cluster_count - 1), 1.0)


@kernel
def remove_rounding_error(variance: float, magnitude: float) -> float:
    """Return exactly 0 for a variance that is negligible beside the terms that gave it."""
    return select(variance <= _ROUNDING_SHARE * magnitude, 0.0, variance)


@kernel
def compute_kish_size(weight: float, squared_weight: float) -> float:
    return weight * weight / squared_weight
