"""The entry kernel: runs a function over a batch's rows, block by block.

The general path handles any row. A specialised kernel first tries the unrolled path, whose row
length is a compile-time constant: it keeps a row in registers, has no branch on the values, and
leaves each row that it cannot accept to the general path.
"""

from ordmap_polars._compiler.intrinsics import (
    find_lowest_bit,
    reserve_floats,
    select,
    slice_span,
)
from ordmap_polars._compiler.language import Span, abstract_kernel, kernel, outlined_kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import create_mask, locate_list
from ordmap_polars._kernels.options import get_row_option, load_options
from ordmap_polars._kernels.positional import gather_padded_list
from ordmap_polars._kernels.records import (
    BLOCK_SIZE,
    KernelArguments,
    Row,
    count_block_rows,
    get_layout,
)
from ordmap_polars._kernels.results import emit_null, emit_result, store_results
from ordmap_polars._kernels.side_inputs import load_truths, load_weights
from ordmap_polars._kernels.validation import (
    MAX_SAFE_TOTAL,
    MIN_SAFE_TOTAL,
    has_expected_total,
    has_negative,
    sum_masses,
    validate_masses,
)


@abstract_kernel
def load_row(arguments: KernelArguments, row: int) -> int:
    """Fill `masses` through `reserve_masses`, and return a status."""


@abstract_kernel
def try_unrolled_path(arguments: KernelArguments, first_row: int, count: int) -> int:
    """Return a bit for each row of the block that still needs the general path."""


@abstract_kernel
def find_complete_rows(
    arguments: KernelArguments, first_row: int, count: int
) -> tuple[int, bool, int]:
    """Return a bit for each row that has no null, and a length that this path takes.

    Also return whether all rows lie `unrolled_stride` apart, and where the first starts.
    """


@abstract_kernel
def gather_complete_row(arguments: KernelArguments, start: int, masses: Span[float]) -> None: ...


@kernel
def load_null(arguments: KernelArguments, row: int) -> int:
    """The loader of a call whose argument is null."""
    return codes.NULL


@kernel
def create_row(
    arguments: KernelArguments, masses: Span[float], total: float, index: int
) -> tuple[Row, bool]:
    """Also return whether the row has the truth and the weight that it needs."""
    layout = get_layout(arguments)
    truth_index = arguments.truth_indices[index] if layout.has_truth else codes.BLANK_INDEX
    weight = arguments.row_weights[index] if layout.has_weights else 1.0
    is_usable = (weight >= 0) & ((truth_index >= 0) | (not layout.requires_truth))
    option = get_row_option(arguments, index)
    if layout.option_width:
        is_usable &= option[0] >= 0
    weight = select(layout.weighs_by_total != 0, weight * total, weight)
    return Row(masses, total, option, truth_index, weight), is_usable


@outlined_kernel
def process_row(arguments: KernelArguments, row_index: int, block_index: int) -> int:
    """The general path. Return the row's status."""
    layout = get_layout(arguments)
    arguments.dropped_mass = 0.0
    status = load_row(arguments, row_index)
    if status != codes.VALID:
        return status
    masses = slice_span(arguments.masses, 0, arguments.mass_count)
    status, total = validate_masses(arguments, masses)
    if status != codes.VALID:
        return status
    if 0 < layout.label_count < layout.read_count == len(masses):
        for index in range(layout.label_count):
            masses[index] = masses[arguments.plan.kept_indices[index]]
        total = sum_masses(slice_span(masses, 0, layout.label_count))
    masses = slice_span(masses, 0, select(layout.label_count > 0, layout.label_count, len(masses)))

    row, is_usable = create_row(arguments, masses, total, block_index)
    if total == 0 or not is_usable:
        return codes.NULL
    if not MIN_SAFE_TOTAL <= total <= MAX_SAFE_TOTAL:
        for index in range(len(masses)):
            masses[index] /= total
        row = Row(masses, 1.0, row.option, row.truth_index, row.weight)
    offset = arguments.output_count
    arguments.output_count += len(masses) * layout.returns_list
    if arguments.output_count <= arguments.output_capacity:
        emit_result(arguments, row, row_index, block_index, offset)
    return codes.VALID


@kernel
def process_unrolled_rows(
    arguments: KernelArguments,
    first_row: int,
    count: int,
    complete: int,
    is_contiguous: bool,
    first_start: int,
) -> int:
    layout = get_layout(arguments)
    label_count = select(
        layout.read_count > 0, layout.read_count, layout.unrolled_length + layout.implied_count
    )
    masses = reserve_floats(arguments.masses, label_count)
    first_offset, accepted = arguments.output_count, 0
    if layout.returns_list and first_offset + count * label_count > arguments.output_capacity:
        return create_mask(count)
    for index in range(count):
        is_complete = (complete >> index) & 1 != 0
        if is_contiguous:
            start, length = first_start + index * layout.unrolled_stride, layout.unrolled_length
        elif is_complete:
            start, length = locate_list(layout, arguments.columns[0], first_row + index)
        else:
            continue
        if layout.pads_rows and not is_contiguous:
            gather_padded_list(arguments, start, length, masses)
        else:
            length = layout.unrolled_length
            gather_complete_row(arguments, start, masses)
        total = sum_masses(masses)
        row, is_usable = create_row(arguments, masses, total, index)
        is_valid = is_usable & has_expected_total(
            layout, total, label_count - layout.unrolled_length + length
        )
        is_valid &= not has_negative(masses)
        if not layout.emits_valid_rows_only or (is_valid & is_complete):
            emit_result(
                arguments, row, first_row + index, index, first_offset + index * label_count
            )
        accepted |= select(is_valid, 1, 0) << index

    remaining = create_mask(count) & ~(accepted & complete)
    if layout.returns_list:
        if remaining:  # a null list takes no space, so the others would have to move
            return create_mask(count)
        arguments.output_count += count * label_count
    return remaining


@kernel
def run_unrolled_path(arguments: KernelArguments, first_row: int, count: int) -> int:
    complete, is_contiguous, first_start = find_complete_rows(arguments, first_row, count)
    if is_contiguous:  # two calls, so that each is compiled for its own case
        return process_unrolled_rows(arguments, first_row, count, complete, True, first_start)
    return process_unrolled_rows(arguments, first_row, count, complete, False, 0)


@kernel
def skip_unrolled_path(arguments: KernelArguments, first_row: int, count: int) -> int:
    return create_mask(count)


@kernel
def run_batch(arguments: KernelArguments, _: int) -> None:
    """Process the rows from `start` to `stop`. The first error stops the run, and sets `status`."""
    arguments.status, arguments.null_count = codes.VALID, 0
    for first_row in range(arguments.start, arguments.stop, BLOCK_SIZE):
        count = count_block_rows(arguments, first_row)
        load_truths(arguments, first_row, count)
        load_weights(arguments, first_row, count)
        load_options(arguments, first_row, count)
        if arguments.status != codes.VALID:
            return
        remaining = try_unrolled_path(arguments, first_row, count)
        if arguments.status != codes.VALID:
            return
        while remaining:
            index = find_lowest_bit(remaining)
            remaining &= remaining - 1
            row = first_row + index
            status = process_row(arguments, row, index)
            if status == codes.VALID:
                continue
            if status >= codes.TOO_LONG or (status != codes.NULL and arguments.plan.is_strict):
                arguments.status, arguments.error_row = status, row
                return
            emit_null(arguments, row, index)
        store_results(arguments, first_row, count)
