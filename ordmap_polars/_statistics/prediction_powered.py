"""Estimates that correct a model's pooled probabilities with a labelled random subset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from ordmap_polars._compiler.language import describe_record
from ordmap_polars._statistics.accumulators import create_row_accumulator
from ordmap_polars._statistics.aggregation import Accumulator, aggregate_cells
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.cells import Cells, regroup_cells
from ordmap_polars._statistics.kernels.predictions import (
    CorrectionTask,
    FeatureParameters,
    PredictionState,
    run_correction,
    update_predictions,
)
from ordmap_polars._statistics.moments import validate_weight_range, view_totals
from ordmap_polars._statistics.table_input import Item, TableInput
from ordmap_polars._statistics.variance import Estimates
from ordmap_polars.exceptions import ArgumentError


@dataclass(frozen=True)
class CorrectedEstimates:
    estimates: Estimates  #: not yet clipped to their range
    inside_counts: Array  #: for a share, its category's labelled rows of positive weight


def estimate_with_predictions(
    table_input: TableInput,
    coefficients: Sequence[Array | None],
    extras: Sequence[Accumulator] = (),
) -> tuple[Cells, list[CorrectedEstimates]]:
    """Each item's `coefficients` are by statistic and label. None stands for each label's share.

    The states of `extras` follow the items'.
    """
    if "strata" in table_input.schema or "clusters" in table_input.schema:
        raise ArgumentError(
            t"`truth` cannot be combined with `strata` or `clusters`, as its estimates assume "
            t"independent rows. For such a design, pass the column of true labels as `columns`"
        )
    items = list(zip(table_input.items, coefficients, strict=True))
    accumulators = [_create_accumulator(table_input, *entry) for entry in items]
    cells = aggregate_cells(table_input, [*accumulators, *extras])
    if "subset" in table_input.schema:
        cells = regroup_cells(cells, cells.group_names).cells
    return cells, [
        _correct_means(cells.load_states(index), *entry) for index, entry in enumerate(items)
    ]


def _count_features(item: Item, coefficients: Array | None) -> int:
    return len(item.scale) - 1 + len(item.scale if coefficients is None else coefficients)


def _create_accumulator(
    table_input: TableInput, item: Item, coefficients: Array | None
) -> Accumulator:
    feature_count, values = _count_features(item, coefficients), []
    if coefficients is not None:
        values = coefficients[:, :: -1 if item.is_reversed else 1].ravel().tolist()
    return create_row_accumulator(
        table_input,
        item,
        update_predictions,
        PredictionState.measure_size(feature_count),
        describe_record(FeatureParameters, coefficients=tuple(values)),
        entry_count=feature_count,
        requires_truth=False,
    )


def _correct_means(floats: Array, item: Item, coefficients: Array | None) -> CorrectedEstimates:
    states = PredictionState(floats, _count_features(item, coefficients))
    start = len(item.scale) - 1
    validate_weight_range(np.hstack([states.unlabelled.weight, states.labelled.weight]))
    inside_counts = cast(Any, states.features).nonzero_count[:, start:]
    estimates, variances, interval_variances = (np.empty(inside_counts.shape) for _ in range(3))
    value_count = estimates.shape[1]
    run_task(
        run_correction,
        CorrectionTask(state_size=floats.shape[1], cumulative_count=start, value_count=value_count),
        states=floats,
        spreads=np.ones(value_count) if coefficients is None else np.ptp(coefficients, axis=1),
        estimates=estimates,
        variances=variances,
        interval_variances=interval_variances,
    )
    order = slice(None, None, -1 if item.is_reversed and coefficients is None else 1)
    totals = view_totals(states.labelled.floats)
    degrees = np.subtract(totals.positive_count, 1)
    return CorrectedEstimates(
        Estimates(
            estimates[:, order], variances[:, order], degrees, totals, interval_variances[:, order]
        ),
        inside_counts[:, order],
    )
