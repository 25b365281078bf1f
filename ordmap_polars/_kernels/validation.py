"""Checks a row's length and masses."""

import math

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT, select
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._constants import MAX_LABELS, NEGATIVE_TOLERANCE
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import KernelArguments, Layout, get_layout

#: Totals in this range can be inverted, and multiplied by a score or a loss.
MIN_SAFE_TOTAL = 1e-30
MAX_SAFE_TOTAL = 1e30


@kernel
def compute_sum_tolerance(label_count: int) -> float:
    """Return how far from 1 rounding to two decimals can move a row's sum."""
    return select(label_count < 10, 0.005 * label_count, 0.05) + 1e-6


@kernel
def is_kept_only(layout: Layout, length: int) -> bool:
    return layout.allows_kept_only != 0 and length == layout.label_count


@kernel
def validate_length(
    arguments: KernelArguments, length: int, null_count: int, is_positional: bool
) -> int:
    layout = get_layout(arguments)
    arguments.row_length = length
    if arguments.max_narrow_length < length <= STACK_WORD_COUNT:
        arguments.max_narrow_length = length
    if length + layout.implied_count > MAX_LABELS:
        return codes.TOO_LONG
    if null_count == length:
        return codes.NULL
    has_allowed_length = layout.min_length <= length <= layout.max_length
    if is_positional and not (has_allowed_length or is_kept_only(layout, length)):
        return codes.WRONG_LENGTH
    return select(null_count > 0 and not layout.is_counts, codes.NULL_VALUE, codes.VALID)


@kernel
def sum_many_masses(masses: Span[float]) -> float:
    """Add in eight lanes, for SIMD. The order is fixed: reassociation could cancel a NaN."""
    lane0 = lane1 = lane2 = lane3 = lane4 = lane5 = lane6 = lane7 = 0.0
    for group in range(len(masses) >> 3):
        lane0 += masses[8 * group]
        lane1 += masses[8 * group + 1]
        lane2 += masses[8 * group + 2]
        lane3 += masses[8 * group + 3]
        lane4 += masses[8 * group + 4]
        lane5 += masses[8 * group + 5]
        lane6 += masses[8 * group + 6]
        lane7 += masses[8 * group + 7]
    total = ((lane0 + lane4) + (lane2 + lane6)) + ((lane1 + lane5) + (lane3 + lane7))
    for index in range(len(masses) & ~7, len(masses)):
        total += masses[index]
    return total


@kernel
def sum_masses(masses: Span[float]) -> float:
    if len(masses) > STACK_WORD_COUNT:
        return sum_many_masses(masses)
    # In order, so that the unrolled and the general path agree to the last bit.
    total = masses[0]
    for index in range(1, len(masses)):
        total += masses[index]
    return total


@kernel
def has_negative(masses: Span[float]) -> bool:
    is_found = False
    for index in range(len(masses)):
        is_found |= masses[index] < 0
    return is_found


@kernel
def has_expected_total(layout: Layout, total: float, label_count: int) -> bool:
    """Check a total without a branch on its value. NaN fails."""
    if layout.sums_to_one:
        return abs(total - 1) <= compute_sum_tolerance(label_count)
    return (total >= MIN_SAFE_TOTAL) & (total <= MAX_SAFE_TOTAL)


@outlined_kernel
def clamp_negatives(masses: Span[float]) -> int:
    """Set negative masses to 0, and return the status that they imply."""
    lowest = total = 0.0
    for index in range(len(masses)):
        mass = masses[index]
        lowest = select(mass < lowest, mass, lowest)
        masses[index] = mass = select(mass < 0, 0.0, mass)
        total += mass
    if not total - lowest < math.inf:
        return codes.NOT_FINITE
    return select(lowest < -NEGATIVE_TOLERANCE, codes.NEGATIVE, codes.VALID)


@kernel
def validate_masses(arguments: KernelArguments, masses: Span[float]) -> tuple[int, float]:
    """Return the status and the total of `masses`. The sum check includes `dropped_mass`."""
    layout = get_layout(arguments)
    if not layout.loads_no_negatives and has_negative(masses):
        status = clamp_negatives(masses)
        if status != codes.VALID:
            return status, 0.0
    total = sum_masses(masses)
    arguments.row_total = row_total = total + arguments.dropped_mass
    if not row_total < math.inf:
        return codes.NOT_FINITE, 0.0
    if layout.sums_to_one and not has_expected_total(layout, row_total, len(masses)):
        return codes.WRONG_SUM, 0.0
    return codes.VALID, total
