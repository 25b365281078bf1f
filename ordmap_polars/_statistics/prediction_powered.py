"""Estimates that correct a model's pooled probabilities with a labelled random subset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ordmap_polars._compiler.language import describe_record
from ordmap_polars._kernels.functions.expectations import ScoreParameters
from ordmap_polars._statistics.accumulators import create_row_accumulator
from ordmap_polars._statistics.aggregation import Accumulator, Cells, aggregate_cells
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.kernels.predictions import (
    FEATURE_SIZE,
    NONZERO_OFFSET,
    PRODUCT_OFFSET,
    accumulate_predictions,
)
from ordmap_polars._statistics.kernels.sums import MOMENTS_SIZE, TOTALS_SIZE
from ordmap_polars._statistics.moments import (
    Moments,
    Totals,
    remove_rounding_error,
    validate_weight_range,
)
from ordmap_polars._statistics.table_input import Item, TableInput
from ordmap_polars._statistics.variance import (
    Estimates,
    compute_mean_covariance,
    compute_mean_variance,
)
from ordmap_polars.exceptions import ArgumentError

#: With fewer labelled rows inside or outside a category, its variance is often far too small.
_MIN_CATEGORY_ROW_COUNT = 10


@dataclass(frozen=True)
class CorrectedEstimates:
    estimates: Estimates  #: not yet clipped to their range
    is_rare: Array  #: for an estimate of a share


def estimate_with_predictions(
    table_input: TableInput, coefficients: Array | None, extras: Sequence[Accumulator] = ()
) -> tuple[Cells, list[CorrectedEstimates]]:
    """`coefficients` is by statistic and label. Without it, estimate each label's share.

    The states of `extras` come last in the cells.
    """
    if "strata" in table_input.schema or "clusters" in table_input.schema:
        raise ArgumentError(
            t"`truth` cannot be combined with `strata` or `clusters`, as its estimates assume "
            t"independent rows. For such a design, pass the column of true labels as `columns`"
        )
    label_count = len(table_input.scale)
    feature_count = label_count - 1 + (label_count if coefficients is None else len(coefficients))
    accumulators = [
        create_row_accumulator(
            table_input,
            item,
            accumulate_predictions,
            2 * TOTALS_SIZE + feature_count * FEATURE_SIZE,
            describe_record(ScoreParameters, scores=_list_parameters(item, coefficients)),
            requires_truth=False,
        )
        for item in table_input.items
    ]
    cells = aggregate_cells(table_input, [*accumulators, *extras])
    return cells, [
        _correct_means(states, label_count - 1, item.is_reversed and coefficients is None)
        for item, states in zip(table_input.items, cells.states, strict=False)
    ]


def _list_parameters(item: Item, coefficients: Array | None) -> tuple[float, ...]:
    if coefficients is None:
        return ()
    return tuple((coefficients[:, ::-1] if item.is_reversed else coefficients).ravel().tolist())


def _correct_means(states: Array, cumulative_count: int, is_reversed: bool) -> CorrectedEstimates:
    unlabelled_totals = Totals(states[:, :TOTALS_SIZE])
    totals = Totals(states[:, TOTALS_SIZE : 2 * TOTALS_SIZE])
    validate_weight_range(np.hstack([unlabelled_totals.weight, totals.weight]))
    sums = [states[:, 2 * TOTALS_SIZE + index :: FEATURE_SIZE] for index in range(FEATURE_SIZE)]
    unlabelled, predicted, observed = (
        Moments(rows, *sums[index * MOMENTS_SIZE : (index + 1) * MOMENTS_SIZE])
        for index, rows in enumerate((unlabelled_totals, totals, totals))
    )
    covariance = compute_mean_covariance(predicted, observed, sums[PRODUCT_OFFSET])
    predicted_variance = compute_mean_variance(predicted) + compute_mean_variance(unlabelled)
    observed_variance = compute_mean_variance(observed)

    # The ratio is NaN with fewer than two rows on either side, or constant predictions.
    ratio = divide(
        *(
            part[:, :cumulative_count].sum(1, keepdims=True)
            for part in (covariance, predicted_variance)
        )
    )
    factor = np.nan_to_num(ratio).clip(0, 1)
    estimate = observed.mean + factor * np.nan_to_num(unlabelled.mean - predicted.mean)
    variance = observed_variance + np.nan_to_num(
        factor * (factor * predicted_variance - 2 * covariance)
    )
    variance = remove_rounding_error(variance, observed_variance)
    inside_count = sums[NONZERO_OFFSET]
    is_rare = (
        np.minimum(inside_count, totals.positive_count - inside_count) < _MIN_CATEGORY_ROW_COUNT
    )

    estimate, variance, is_rare = (
        array[:, cumulative_count:][:, :: -1 if is_reversed else 1]
        for array in (estimate, variance, is_rare)
    )
    estimates = Estimates(estimate, variance, totals.positive_count - 1, totals)
    return CorrectedEstimates(estimates, is_rare)
