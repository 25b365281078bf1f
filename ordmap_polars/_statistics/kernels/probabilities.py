"""Aggregates of the probabilities themselves."""

import math

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._kernels.functions import accumulate_pool, compute_probabilities
from ordmap_polars._kernels.records import Row
from ordmap_polars._statistics.kernels.sums import add_totals

#: The row count, Σw, Σw·F(k) and Σw·[truth <= k].
BIN_SIZE = 4


@kernel
def accumulate_totals(row: Row, state: Span[float]) -> None:
    add_totals(state, 0, row.weight)


@kernel
def accumulate_counted_pool(row: Row, state: Span[float]) -> None:
    """State: each label's weighted probability, then the row count."""
    accumulate_pool(row, state)
    state[len(row.masses)] += 1.0


@kernel
def accumulate_bins(row: Row, state: Span[float]) -> None:
    """Parameters: the bin count. State: the sums of each label but the last, and each bin."""
    bin_count, inverse, cumulative = row.parameters[0], 1 / row.total, 0.0
    for index in range(len(row.masses) - 1):
        cumulative += row.masses[index]
        predicted = cumulative * inverse
        position = (predicted - TIE_TOLERANCE) * bin_count
        offset = BIN_SIZE * math.trunc(index * bin_count + select(position > 0, position, 0.0))
        state[offset] += 1.0
        state[offset + 1] += row.weight
        state[offset + 2] += row.weight * predicted
        state[offset + 3] += row.weight * select(row.truth_index <= index, 1.0, 0.0)


@kernel
def copy_row(row: Row, output: Span[float]) -> None:
    """Output: the probabilities, the weight, and the truth's index + 1."""
    label_count = len(row.masses)
    compute_probabilities(row, slice_span(output, 0, label_count))
    output[label_count], output[label_count + 1] = row.weight, row.truth_index + 1
