"""The weighted mean of probabilities, and its median."""

import math

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Record, Span, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.aggregation import LabelIndex
from ordmap_polars._kernels.functions.probabilities import compute_probabilities
from ordmap_polars._kernels.functions.quantiles import TieParameters, find_median
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.validation import sum_masses


class PoolState(State):
    weights_by_label: Span[float]


class PoolResult(State):
    probabilities: Span[float]


class MedianResult(State):
    median: LabelIndex


@kernel
def update_pool(row: Row, _: Record, state: PoolState) -> None:
    factor = row.weight / row.total
    for index in range(len(row.masses)):
        state.weights_by_label[index] += factor * row.masses[index]


@kernel
def update_pool_with_answer(label_index: int, weight: float, state: PoolState) -> None:
    if label_index >= 0:
        state.weights_by_label[label_index] += weight


@kernel
def view_pooled_row(weights_by_label: Span[float]) -> Row:
    return Row(weights_by_label, sum_masses(weights_by_label), weights_by_label, -1, 1.0)


@kernel
def find_pooled_median(weights_by_label: Span[float], tie_offset: float) -> float:
    """Return a label index, or NaN without any weight."""
    row = view_pooled_row(weights_by_label)
    return select(row.total > 0, 1.0 * find_median(row, tie_offset), math.nan)


@kernel
def finalize_pool(state: PoolState, parameters: Record, result: PoolResult) -> bool:
    compute_probabilities(view_pooled_row(state.weights_by_label), parameters, result.probabilities)
    return True


@kernel
def finalize_median(state: PoolState, parameters: TieParameters, result: MedianResult) -> bool:
    result.median = find_pooled_median(state.weights_by_label, parameters.tie_offset)
    return True
