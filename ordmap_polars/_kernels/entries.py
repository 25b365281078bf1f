"""Turns a row's entries, each a label index and a value, into masses in scale order."""

import math

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.conversion import convert_logprobs, convert_values
from ordmap_polars._kernels.positional import reserve_masses
from ordmap_polars._kernels.records import KernelArguments, get_layout
from ordmap_polars._kernels.validation import (
    clamp_negatives,
    compute_sum_tolerance,
    has_negative,
    validate_length,
)

#: A row of log-probabilities may lack this much mass, which float32 storage explains.
_ROUNDING_ERROR = 1e-6


@kernel
def reserve_filled_masses(arguments: KernelArguments, value: float) -> Span[float]:
    masses = reserve_masses(arguments, 0)
    for index in range(len(masses)):
        masses[index] = value
    return masses


@kernel
def scatter_masses(arguments: KernelArguments, values: Span[float], is_logprobs: bool) -> int:
    """Add up each label's mass. Logits become masses first, so that repeats add up.

    Log-probabilities are not relative to the row's total, so what that lacks of 1 is unmatched.
    """
    if is_logprobs:
        convert_logprobs(values)
    else:
        convert_values(values)
    status = clamp_negatives(values) if has_negative(values) else codes.VALID
    if status != codes.VALID:
        return status
    masses = reserve_filled_masses(arguments, 0.0)
    total = unmatched_mass = dropped_mass = 0.0
    for entry in range(len(values)):
        label_index, mass = arguments.entry_indices[entry], values[entry]
        total += mass
        if label_index >= 0:
            masses[label_index] += mass
        else:
            dropped_mass += mass
            unmatched_mass += select(label_index == codes.MISSING_INDEX, 0.0, mass)
    unlisted_mass = select(is_logprobs, max(1 - _ROUNDING_ERROR - total, 0.0), 0.0)
    arguments.dropped_mass, arguments.row_total = dropped_mass + unlisted_mass, total
    sum_tolerance, tolerance = (
        compute_sum_tolerance(len(masses)),
        arguments.plan.unmatched_tolerance,
    )
    if is_logprobs and total > 1 + sum_tolerance:
        return codes.WRONG_SUM
    limit = select(tolerance < 0, sum_tolerance, tolerance) * (1 + 1e-9) * (total + unlisted_mass)
    if unmatched_mass > limit:
        return codes.OUTSIDE_SCALE
    return select(unmatched_mass + unlisted_mass > limit, codes.UNLISTED_MASS, codes.VALID)


@kernel
def scatter_running_totals(arguments: KernelArguments, values: Span[float]) -> int:
    """Put running totals in scale order. An omitted label repeats the total before it."""
    layout, totals = get_layout(arguments), reserve_filled_masses(arguments, math.nan)
    for entry in range(len(values)):
        label_index = arguments.entry_indices[entry]
        if label_index < 0:
            return codes.OUTSIDE_SCALE
        if math.isnan(values[entry]):
            return codes.NOT_FINITE
        if not math.isnan(totals[label_index]):
            return codes.REPEATED_LABEL
        totals[label_index] = values[entry]
    last = len(totals) - 1
    if len(values) == last and math.isnan(totals[last]):
        totals[last] = layout.fill_after
    previous = layout.fill_before
    for index in range(len(totals)):
        totals[index] = previous = select(math.isnan(totals[index]), previous, totals[index])
    convert_values(totals)
    return codes.VALID


@kernel
def scatter_entries(
    arguments: KernelArguments, length: int, null_count: int, is_logprobs: bool
) -> int:
    """Turn `entry_values` and `entry_indices` into masses."""
    status = validate_length(arguments, length, null_count, False)
    if status != codes.VALID:
        return status
    values = slice_span(arguments.entry_values, 0, length)
    if get_layout(arguments).is_running:
        return scatter_running_totals(arguments, values)
    return scatter_masses(arguments, values, is_logprobs)
