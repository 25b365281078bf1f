"""Aggregates of MAP and Ord-MAP against the truth."""

from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._kernels.functions.expectations import find_mode
from ordmap_polars._kernels.functions.quantiles import TieParameters, compute_median
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.decisions import score_error
from ordmap_polars._statistics.kernels.sums import (
    MOMENTS_SIZE,
    TOTALS_SIZE,
    add_moments,
    add_totals,
)

#: The totals, then the moments of the differences in `mae`, `accuracy` and `within_one`.
DIFFERENCES_SIZE = TOTALS_SIZE + 3 * MOMENTS_SIZE
#: A rule's weights by true label, by predicted label and by error, and Σw·error by true label.
HISTOGRAM_COUNT = 4


@kernel
def add_histograms(row: Row, state: Span[float], rule_index: int, predicted: int) -> int:
    """Return the error in steps."""
    label_count, error = len(row.masses), abs(predicted - row.truth_index)
    offset = DIFFERENCES_SIZE + rule_index * HISTOGRAM_COUNT * label_count
    state[offset + row.truth_index] += row.weight
    state[offset + label_count + predicted] += row.weight
    state[offset + 2 * label_count + error] += row.weight
    state[offset + 3 * label_count + row.truth_index] += row.weight * error
    return error


@kernel
def accumulate_comparison(row: Row, parameters: TieParameters, state: Span[float]) -> None:
    """State: the differences, then each rule's histograms."""
    mode, median = find_mode(row), compute_median(row, parameters)
    map_scores = score_error(add_histograms(row, state, 0, mode))
    ordmap_scores = score_error(add_histograms(row, state, 1, median))
    add_totals(state, 0, row.weight)
    for index in range(3):
        difference = ordmap_scores[index] - map_scores[index]
        add_moments(state, TOTALS_SIZE + index * MOMENTS_SIZE, row.weight, difference)


@kernel
def accumulate_confusion(row: Row, parameters: TieParameters, state: Span[float]) -> None:
    """State: the weight of each rule, true label and predicted label."""
    label_count, mode, median = len(row.masses), find_mode(row), compute_median(row, parameters)
    state[row.truth_index * label_count + mode] += row.weight
    state[(label_count + row.truth_index) * label_count + median] += row.weight
