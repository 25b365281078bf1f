"""The labels at which the cumulative probability passes a threshold."""

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT, select, slice_span
from ordmap_polars._compiler.language import Record, kernel, record
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._kernels.records import Row


@record
class TieParameters(Record):
    #: What is added to a threshold: TIE_TOLERANCE for ties="upper", and its negative for "lower".
    tie_offset: float


@kernel
def find_first_above(row: Row, threshold: float) -> int:
    """Return the first label whose cumulative probability exceeds a threshold below 1."""
    masses, limit = row.masses, threshold * row.total
    label_index, cumulative = 0, 0.0
    if len(masses) <= STACK_WORD_COUNT:
        for index in range(len(masses) - 1):
            cumulative = select(index == 0, masses[index], cumulative + masses[index])
            label_index += cumulative <= limit
        return label_index
    # Find the group of eight labels first: its sums do not wait for each other.
    preceding, last = 0.0, len(masses) - 1
    for start in range(0, last - 7, 8):
        group = slice_span(masses, start, 8)
        cumulative += ((group[0] + group[4]) + (group[2] + group[6])) + (
            (group[1] + group[5]) + (group[3] + group[7])
        )
        label_index += select(cumulative <= limit, 8, 0)
        preceding = select(cumulative <= limit, cumulative, preceding)
    first = label_index
    for offset in range(7):
        preceding += masses[select(first + offset < last, first + offset, last)]
        label_index += (preceding <= limit) & (first + offset < last)
    return label_index


@kernel
def find_median(row: Row, tie_offset: float) -> int:
    return find_first_above(row, 0.5 + tie_offset)


@kernel
def find_quantile(row: Row, q: float, tie_offset: float) -> int:
    """The quantiles 0 and 1 are the first and the last label of positive mass."""
    threshold = q + select((q > 0) & (q < 1), tie_offset, 0.0)
    if threshold < 1 - 1e-9:
        return find_first_above(row, select(threshold > 0, threshold, 0.0))
    label_index = 0  # a sum could round the last positive mass away
    for index in range(len(row.masses)):
        label_index = select(row.masses[index] > 0, index, label_index)
    return label_index


@kernel
def compute_median(row: Row, parameters: TieParameters) -> int:
    return find_median(row, parameters.tie_offset)


@kernel
def compute_quantile(row: Row, parameters: TieParameters) -> int:
    return find_quantile(row, row.option[0], parameters.tie_offset)


@kernel
def compute_interval(row: Row, _: Record) -> tuple[int, int]:
    tail = (1 - row.option[0]) / 2
    lower = find_first_above(row, select(tail > 0, tail + TIE_TOLERANCE, 0.0))
    upper = find_quantile(row, 1 - tail, -TIE_TOLERANCE)
    # The ends cross when the coverage is narrower than a tie.
    return lower, select(upper < lower, lower, upper)
