"""Loads lists, arrays and structs, whose values meet their labels by position."""

from ordmap_polars._compiler.intrinsics import (
    STACK_WORD_COUNT,
    create_float,
    get_float_bits,
    prefetch,
    select,
    slice_span,
)
from ordmap_polars._compiler.language import Span, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import (
    count_nulls,
    create_mask,
    find_nulls,
    is_null,
    locate_list,
    read_number,
)
from ordmap_polars._kernels.conversion import convert_values
from ordmap_polars._kernels.records import (
    BLOCK_SIZE,
    TILE_SIZE,
    ColumnView,
    KernelArguments,
    get_layout,
)
from ordmap_polars._kernels.validation import is_kept_only, validate_length

#: The processor does not prefetch many more fields than this by itself.
_MAX_PREFETCHED_STREAMS = 16


@kernel
def reserve_masses(arguments: KernelArguments, length: int) -> Span[float]:
    """Return the memory for the masses of a row of `length` values."""
    layout = get_layout(arguments)
    has_own_count = layout.read_count == 0 or is_kept_only(layout, length)
    arguments.mass_count = select(has_own_count, length + layout.implied_count, layout.read_count)
    return slice_span(arguments.masses, 0, arguments.mass_count)


@kernel
def find_source(
    arguments: KernelArguments, label_index: int, length: int
) -> tuple[int, bool, float]:
    """Return the index of a label's value, whether the row lacks it, and what it then reads."""
    layout = get_layout(arguments)
    source = arguments.plan.source_indices[label_index] if layout.is_permuted else label_index
    can_be_omitted = layout.has_omitted_labels or not layout.is_permuted
    is_omitted = bool(can_be_omitted) and (source < 0 or source >= length)
    return source, is_omitted, select(source < 0, layout.fill_before, layout.fill_after)


@kernel
def gather_list(
    arguments: KernelArguments,
    values: ColumnView,
    start: int,
    length: int,
    has_nulls: bool,
    masses: Span[float],
) -> None:
    layout = get_layout(arguments)
    if length == len(masses) and not (layout.is_permuted or has_nulls):
        for index in range(len(masses)):
            masses[index] = read_number(values, layout.value_storage, start + index)
    else:
        for index in range(len(masses)):
            source, is_omitted, fill = find_source(arguments, index, length)
            if is_omitted or (has_nulls and is_null(values, start + source)):
                masses[index] = fill
            else:
                masses[index] = read_number(values, layout.value_storage, start + source)
    convert_values(masses)


@kernel
def gather_struct(
    arguments: KernelArguments, row: int, has_nulls: bool, masses: Span[float]
) -> None:
    layout = get_layout(arguments)
    for index in range(len(masses)):
        source, is_omitted, fill = find_source(arguments, index, layout.array_size)
        if is_omitted or (has_nulls and is_null(arguments.columns[1 + source], row)):
            masses[index] = fill
        else:
            masses[index] = read_number(arguments.columns[1 + source], layout.value_storage, row)
    convert_values(masses)


@kernel
def load_list(arguments: KernelArguments, row: int) -> int:
    lists, values = arguments.columns[0], arguments.columns[1]
    if is_null(lists, row):
        return codes.NULL
    start, length = locate_list(get_layout(arguments), lists, row)
    null_count = count_nulls(values, start, length)
    status = validate_length(arguments, length, null_count, True)
    if status == codes.VALID:
        gather_list(
            arguments, values, start, length, null_count > 0, reserve_masses(arguments, length)
        )
    return status


@kernel
def load_struct(arguments: KernelArguments, row: int) -> int:
    if is_null(arguments.columns[0], row):
        return codes.NULL
    field_count, null_count = get_layout(arguments).array_size, 0
    for index in range(field_count):
        null_count += is_null(arguments.columns[1 + index], row)
    status = validate_length(arguments, field_count, null_count, True)
    if status == codes.VALID:
        gather_struct(arguments, row, null_count > 0, reserve_masses(arguments, field_count))
    return status


@kernel
def load_text_struct(arguments: KernelArguments, row: int) -> int:
    """Fields of text are an error only once they hold a value."""
    for index in range(1, len(arguments.columns)):
        if not (is_null(arguments.columns[0], row) or is_null(arguments.columns[index], row)):
            return codes.TEXT_FIELDS
    return codes.NULL


# The unrolled path's abstract kernels. See `driver` for their contracts.


@kernel
def gather_complete_list(arguments: KernelArguments, start: int, masses: Span[float]) -> None:
    gather_list(
        arguments, arguments.columns[1], start, get_layout(arguments).unrolled_length, False, masses
    )


@kernel
def gather_padded_list(
    arguments: KernelArguments, start: int, length: int, masses: Span[float]
) -> None:
    layout, values = get_layout(arguments), arguments.columns[1]
    # Read past the row, and mask that. A comparison would compile to a mispredicted branch.
    masks = slice_span(arguments.plan.padding_masks, STACK_WORD_COUNT - length, len(masses))
    for index in range(len(masses)):
        bits = get_float_bits(read_number(values, layout.value_storage, start + index))
        masses[index] = create_float(
            bits & masks[index] | get_float_bits(layout.fill_after) & ~masks[index]
        )
    convert_values(masses)


@kernel
def gather_complete_struct(arguments: KernelArguments, start: int, masses: Span[float]) -> None:
    gather_struct(arguments, start, False, masses)


@kernel
def find_complete_lists(
    arguments: KernelArguments, first_row: int, count: int
) -> tuple[int, bool, int]:
    layout, lists, values = get_layout(arguments), arguments.columns[0], arguments.columns[1]
    expected_length = layout.unrolled_length
    first_start, _ = locate_list(layout, lists, first_row)
    irregularity = 0
    for index in range(count):
        start, length = locate_list(layout, lists, first_row + index)
        irregularity |= (start - first_start - index * expected_length) | (length - expected_length)
    # The extent of a null row is arbitrary, so it may lie outside the values.
    is_contiguous = irregularity == 0 and 0 <= first_start <= values.size - count * expected_length

    complete, min_length = create_mask(count), select(layout.pads_rows != 0, 1, expected_length)
    if lists.validity:
        complete &= ~find_nulls(lists, first_row, count)
    if not is_contiguous or count_nulls(values, first_start, count * expected_length):
        for index in range(count):
            start, length = locate_list(layout, lists, first_row + index)
            is_unfit = (length < min_length) | (length > expected_length)
            complete &= ~(select(is_unfit | (start > values.size - expected_length), 1, 0) << index)
        if values.validity:
            for index in range(count):
                start, length = locate_list(layout, lists, first_row + index)
                if (complete >> index) & 1 and find_nulls(values, start, length):
                    complete &= ~(1 << index)
    return complete, is_contiguous, first_start


@kernel
def find_complete_structs(
    arguments: KernelArguments, first_row: int, count: int
) -> tuple[int, bool, int]:
    layout, complete = get_layout(arguments), create_mask(count)
    for index in range(1 + layout.array_size):
        column = arguments.columns[index]
        if _MAX_PREFETCHED_STREAMS < layout.array_size <= STACK_WORD_COUNT and index > 0:
            width = select(layout.value_storage == codes.FLOAT32, 4, 8)
            for offset in range(0, width * BLOCK_SIZE, 64):
                prefetch(column.data + width * (first_row + BLOCK_SIZE) + offset)
        if column.validity:
            complete &= ~find_nulls(column, first_row, count)
    return complete, True, first_row


@kernel
def load_tile(arguments: KernelArguments, start: int, label_count: int) -> None:
    """Copy `TILE_SIZE` rows of a struct to `tile`. Those past the batch repeat the first."""
    layout, tile = get_layout(arguments), arguments.tile
    width = select(layout.value_storage == codes.FLOAT32, 4, 8)
    for label_index in range(label_count):
        source, is_omitted, fill = find_source(arguments, label_index, layout.array_size)
        column = arguments.columns[1 + select(is_omitted, 0, source)]
        prefetch(column.data + width * (start + 4 * TILE_SIZE))
        for index in range(TILE_SIZE):
            row = select(start + index < arguments.stop, start + index, start)
            value = read_number(column, layout.value_storage, row)
            tile[index * label_count + label_index] = select(is_omitted, fill, value)


@kernel
def gather_wide_struct(arguments: KernelArguments, start: int, masses: Span[float]) -> None:
    """Read a tile of rows at a time: many fields would evict each other's cache lines."""
    tile, tile_row = arguments.tile, (start - arguments.start) % TILE_SIZE
    if tile_row == 0:
        load_tile(arguments, start, len(masses))
    for index in range(len(masses)):
        masses[index] = tile[tile_row * len(masses) + index]
    convert_values(masses)
