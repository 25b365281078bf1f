"""Loads the shapes that name their labels: pairs, maps, answers and lists of raters' answers."""

import math

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import is_null, locate_list, read_number
from ordmap_polars._kernels.conversion import convert_values
from ordmap_polars._kernels.lookup import find_label
from ordmap_polars._kernels.positional import reserve_masses
from ordmap_polars._kernels.records import KernelArguments, get_layout
from ordmap_polars._kernels.validation import (
    clamp_negatives,
    compute_sum_tolerance,
    has_negative,
    validate_length,
)


@kernel
def reserve_filled_masses(arguments: KernelArguments, value: float) -> Span[float]:
    masses = reserve_masses(arguments, 0)
    for index in range(len(masses)):
        masses[index] = value
    return masses


@kernel
def scatter_masses(arguments: KernelArguments, values: Span[float]) -> int:
    """Add up each label's mass. Logits become masses first, so that repeats add up."""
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
    arguments.dropped_mass = dropped_mass
    tolerance = arguments.plan.unmatched_tolerance
    tolerance = select(tolerance < 0, compute_sum_tolerance(len(masses)), tolerance)
    is_within_tolerance = not unmatched_mass > tolerance * (1 + 1e-9) * total
    return select(is_within_tolerance, codes.VALID, codes.OUTSIDE_SCALE)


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
def scatter_entries(arguments: KernelArguments, length: int, null_count: int) -> int:
    """Turn `entry_values` and `entry_indices` into masses."""
    status = validate_length(arguments, length, null_count, False)
    if status != codes.VALID:
        return status
    values = slice_span(arguments.entry_values, 0, length)
    if get_layout(arguments).is_running:
        return scatter_running_totals(arguments, values)
    return scatter_masses(arguments, values)


@kernel
def load_pairs(arguments: KernelArguments, row: int) -> int:
    layout, columns = get_layout(arguments), arguments.columns
    last = len(columns) - 1
    lists, entries, labels, values = columns[0], columns[last - 2], columns[last - 1], columns[last]
    if is_null(lists, row):
        return codes.NULL
    start, length = locate_list(layout, lists, row)
    if length > MAX_LABELS:
        return codes.TOO_LONG
    null_count = 0
    for entry in range(length):
        index = start + entry
        if is_null(entries, index) or is_null(values, index):
            arguments.entry_values[entry], arguments.entry_indices[entry] = 0.0, codes.BLANK_INDEX
            null_count += 1
            continue
        label_index = find_label(arguments.label_cache, labels, layout.label_storage, index)
        if label_index == codes.FAILED_INDEX:
            return codes.CALLBACK_FAILED
        arguments.entry_indices[entry] = label_index
        arguments.entry_values[entry] = read_number(values, layout.value_storage, index)
    return scatter_entries(arguments, length, null_count)


@kernel
def count_answers(arguments: KernelArguments, start: int, count: int) -> int:
    """Give each answer one unit of mass. Null, blank and `missing` answers get none."""
    labels, storage = (
        arguments.columns[len(arguments.columns) - 1],
        get_layout(arguments).label_storage,
    )
    masses = reserve_filled_masses(arguments, 0.0)
    for index in range(start, start + count):
        label_index = find_label(arguments.label_cache, labels, storage, index)
        if label_index >= 0:
            masses[label_index] += 1
        elif label_index <= codes.OUTSIDE_INDEX:
            arguments.entry_indices[0], arguments.row_length = label_index, 1
            return codes.OUTSIDE_SCALE
        elif label_index == codes.FAILED_INDEX:
            return codes.CALLBACK_FAILED
    return codes.VALID


@kernel
def load_answer(arguments: KernelArguments, row: int) -> int:
    return count_answers(arguments, row, 1)


@kernel
def load_answer_list(arguments: KernelArguments, row: int) -> int:
    if is_null(arguments.columns[0], row):
        return codes.NULL
    start, length = locate_list(get_layout(arguments), arguments.columns[0], row)
    return count_answers(arguments, start, length)


# The unrolled path's abstract kernels. See `driver` for their contracts.


@kernel
def find_known_answers(
    arguments: KernelArguments, first_row: int, count: int
) -> tuple[int, bool, int]:
    labels, storage, known = arguments.columns[0], get_layout(arguments).label_storage, 0
    for index in range(count):
        label_index = find_label(arguments.label_cache, labels, storage, first_row + index)
        if label_index == codes.FAILED_INDEX:
            arguments.status = codes.CALLBACK_FAILED
            return 0, True, 0
        arguments.entry_indices[index] = label_index
        known |= select(label_index >= 0, 1, 0) << index
    return known, True, 0


@kernel
def gather_answer(arguments: KernelArguments, start: int, masses: Span[float]) -> None:
    label_index = arguments.entry_indices[start]
    for index in range(len(masses)):
        masses[index] = select(index == label_index, 1.0, 0.0)
