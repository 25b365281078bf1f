"""The sums of prediction-powered estimates.

A feature is a linear function of a row's probabilities, and of its one-hot truth. The first K - 1
features are the cumulative probabilities. The state has the totals of the unlabelled and of the
labelled rows, and then a block for each feature.
"""

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.functions.expectations import ScoreParameters, compute_dot_product
from ordmap_polars._kernels.records import Row
from ordmap_polars._statistics.kernels.sums import (
    MOMENTS_SIZE,
    TOTALS_SIZE,
    add_moments,
    add_totals,
)

# A feature's block: the moments of the unlabelled and the labelled rows' predictions and of the
# observations, Σw²·prediction·observation, and the count of observations that are not 0.
PRODUCT_OFFSET = 3 * MOMENTS_SIZE
NONZERO_OFFSET = PRODUCT_OFFSET + 1
FEATURE_SIZE = NONZERO_OFFSET + 1


@kernel
def add_feature(
    row: Row, state: Span[float], feature_index: int, predicted: float, observed: float
) -> None:
    offset, weight = 2 * TOTALS_SIZE + feature_index * FEATURE_SIZE, row.weight
    if row.truth_index < 0:
        add_moments(state, offset, weight, predicted)
        return
    add_moments(state, offset + MOMENTS_SIZE, weight, predicted)
    add_moments(state, offset + 2 * MOMENTS_SIZE, weight, observed)
    state[offset + PRODUCT_OFFSET] += (weight * predicted) * (weight * observed)
    state[offset + NONZERO_OFFSET] += select((weight > 0) & (observed != 0), 1.0, 0.0)


@kernel
def accumulate_predictions(row: Row, parameters: ScoreParameters, state: Span[float]) -> None:
    """Parameters: K coefficients for each further feature, or none for one feature per label."""
    if row.truth_index <= codes.OUTSIDE_INDEX:  # left out under strict=False
        return
    label_count, inverse, cumulative = len(row.masses), 1 / row.total, 0.0
    add_totals(state, select(row.truth_index < 0, 0, TOTALS_SIZE), row.weight)
    for index in range(label_count - 1):
        cumulative += row.masses[index]
        is_below = select(row.truth_index <= index, 1.0, 0.0)
        add_feature(row, state, index, cumulative * inverse, is_below)
    if len(parameters.scores) == 0:
        for index in range(label_count):
            is_truth = select(row.truth_index == index, 1.0, 0.0)
            add_feature(row, state, label_count - 1 + index, row.masses[index] * inverse, is_truth)
    feature_index, start = label_count - 1, 0
    while start < len(parameters.scores):
        predicted = compute_dot_product(row.masses, parameters.scores, start) * inverse
        observed = parameters.scores[start + select(row.truth_index < 0, 0, row.truth_index)]
        add_feature(row, state, feature_index, predicted, observed)
        feature_index += 1
        start += label_count
