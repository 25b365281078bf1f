"""Aggregates of the probabilities themselves."""

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._kernels.functions.probabilities import compute_probabilities
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.metrics import find_bin
from ordmap_polars._statistics.kernels.sums import add_totals

#: The row count, Σw, Σw·F(k) and Σw·[truth <= k].
BIN_SIZE = 4


@record
class BinParameters(Record):
    bin_count: int


@kernel
def accumulate_totals(row: Row, _: Record, state: Span[float]) -> None:
    add_totals(state, 0, row.weight)


@kernel
def accumulate_counted_pool(row: Row, _: Record, state: Span[float]) -> None:
    """State: each label's weighted probability, then the row count."""
    factor = row.weight / row.total
    for index in range(len(row.masses)):
        state[index] += factor * row.masses[index]
    state[len(row.masses)] += 1.0


@kernel
def accumulate_bins(row: Row, parameters: BinParameters, state: Span[float]) -> None:
    """State: the sums of each label but the last, and each bin."""
    bin_count, inverse, cumulative = parameters.bin_count, 1 / row.total, 0.0
    for index in range(len(row.masses) - 1):
        cumulative += row.masses[index]
        predicted = cumulative * inverse
        offset = BIN_SIZE * (index * bin_count + find_bin(predicted, bin_count))
        state[offset] += 1.0
        state[offset + 1] += row.weight
        state[offset + 2] += row.weight * predicted
        state[offset + 3] += row.weight * select(row.truth_index <= index, 1.0, 0.0)


@kernel
def copy_row(row: Row, parameters: Record, output: Span[float]) -> None:
    """Output: the probabilities, the weight, and the truth's index + 1."""
    label_count = len(row.masses)
    compute_probabilities(row, parameters, slice_span(output, 0, label_count))
    output[label_count], output[label_count + 1] = row.weight, row.truth_index + 1
