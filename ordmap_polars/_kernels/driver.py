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
from ordmap_polars._compiler.language import Span, hook, kernel, outlined_kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import create_mask, locate_list
from ordmap_polars._kernels.positional import gather_padded_list
from ordmap_polars._kernels.records import BLOCK_SIZE, Batch, Row, count_block_rows, get_layout
from ordmap_polars._kernels.results import emit_result, store_null, store_results
from ordmap_polars._kernels.side_inputs import load_truths, load_weights
from ordmap_polars._kernels.validation import (
    MAX_SAFE_TOTAL,
    MIN_SAFE_TOTAL,
    has_expected_total,
    has_negative,
    sum_masses,
    validate_masses,
)


@hook
def load_row(batch: Batch, row: int) -> int:
    """Fill `masses` through `reserve_masses`, and return a status."""


@hook
def try_unrolled_path(batch: Batch, first_row: int, count: int) -> int:
    """Return a bit for each row of the block that still needs the general path."""


@hook
def find_complete_rows(batch: Batch, first_row: int, count: int) -> tuple[int, bool, int]:
    """Return a bit for each row that has no null, and a length that this path takes.

    Also return whether all rows lie `unrolled_stride` apart, and where the first starts.
    """


@hook
def gather_complete_row(batch: Batch, start: int, masses: Span[float]) -> None: ...


@kernel
def create_row(batch: Batch, masses: Span[float], total: float, index: int) -> tuple[Row, bool]:
    """Also return whether the row has the truth and the weight that it needs."""
    layout = get_layout(batch)
    truth_index = batch.truth_indices[index] if layout.has_truth else codes.BLANK_INDEX
    weight = batch.row_weights[index] if layout.has_weights else 1.0
    is_usable = (weight >= 0) & ((truth_index >= 0) | (not layout.requires_truth))
    weight = select(layout.weighs_by_total != 0, weight * total, weight)
    return Row(masses, total, batch.plan.parameters, truth_index, weight), is_usable


@outlined_kernel
def process_row(batch: Batch, row_index: int, block_index: int) -> int:
    """The general path. Return the row's status."""
    layout = get_layout(batch)
    batch.dropped_mass = 0.0
    status = load_row(batch, row_index)
    if status != codes.VALID:
        return status
    masses = slice_span(batch.masses, 0, batch.mass_count)
    status, total = validate_masses(batch, masses)
    if status != codes.VALID:
        return status
    if 0 < layout.label_count < layout.read_count == len(masses):
        for index in range(layout.label_count):
            masses[index] = masses[batch.plan.kept_indices[index]]
        total = sum_masses(slice_span(masses, 0, layout.label_count))
    masses = slice_span(masses, 0, select(layout.label_count > 0, layout.label_count, len(masses)))

    row, is_usable = create_row(batch, masses, total, block_index)
    if total == 0 or not is_usable:
        return codes.NULL
    if not MIN_SAFE_TOTAL <= total <= MAX_SAFE_TOTAL:
        for index in range(len(masses)):
            masses[index] /= total
        row = Row(masses, 1.0, row.parameters, row.truth_index, row.weight)
    offset = batch.output_count
    batch.output_count += len(masses) * layout.returns_list
    if batch.output_count <= batch.output_capacity:
        emit_result(batch, row, row_index, block_index, offset)
    return codes.VALID


@kernel
def process_unrolled_rows(
    batch: Batch, first_row: int, count: int, complete: int, is_contiguous: bool, first_start: int
) -> int:
    layout = get_layout(batch)
    label_count = select(
        layout.read_count > 0, layout.read_count, layout.unrolled_length + layout.implied_count
    )
    masses = reserve_floats(batch.masses, label_count)
    first_offset, accepted = batch.output_count, 0
    if layout.returns_list and first_offset + count * label_count > batch.output_capacity:
        return create_mask(count)
    for index in range(count):
        is_complete = (complete >> index) & 1 != 0
        if is_contiguous:
            start, length = first_start + index * layout.unrolled_stride, layout.unrolled_length
        elif is_complete:
            start, length = locate_list(layout, batch.columns[0], first_row + index)
        else:
            continue
        if layout.pads_rows and not is_contiguous:
            gather_padded_list(batch, start, length, masses)
        else:
            length = layout.unrolled_length
            gather_complete_row(batch, start, masses)
        total = sum_masses(masses)
        row, is_usable = create_row(batch, masses, total, index)
        is_valid = is_usable & has_expected_total(
            layout, total, label_count - layout.unrolled_length + length
        )
        is_valid &= not has_negative(masses)
        if not layout.is_aggregate or (is_valid & is_complete):
            emit_result(batch, row, first_row + index, index, first_offset + index * label_count)
        accepted |= select(is_valid, 1, 0) << index

    remaining = create_mask(count) & ~(accepted & complete)
    if layout.returns_list:
        if remaining:  # a null list takes no space, so the others would have to move
            return create_mask(count)
        batch.output_count += count * label_count
    return remaining


@kernel
def run_unrolled_path(batch: Batch, first_row: int, count: int) -> int:
    complete, is_contiguous, first_start = find_complete_rows(batch, first_row, count)
    if is_contiguous:  # two calls, so that each is compiled for its own case
        return process_unrolled_rows(batch, first_row, count, complete, True, first_start)
    return process_unrolled_rows(batch, first_row, count, complete, False, 0)


@kernel
def skip_unrolled_path(batch: Batch, first_row: int, count: int) -> int:
    return create_mask(count)


@kernel
def run_batch(batch: Batch, _: int) -> None:
    """Process the rows from `start` to `stop`. The first error stops the run, and sets `status`."""
    batch.status, batch.null_count = codes.VALID, 0
    for first_row in range(batch.start, batch.stop, BLOCK_SIZE):
        count = count_block_rows(batch, first_row)
        load_truths(batch, first_row, count)
        load_weights(batch, first_row, count)
        if batch.status != codes.VALID:
            return
        remaining = try_unrolled_path(batch, first_row, count)
        if batch.status != codes.VALID:
            return
        while remaining:
            index = find_lowest_bit(remaining)
            remaining &= remaining - 1
            row = first_row + index
            status = process_row(batch, row, index)
            if status == codes.VALID:
                continue
            if status >= codes.TOO_LONG or (status != codes.NULL and batch.plan.is_strict):
                batch.status, batch.error_row = status, row
                return
            if not get_layout(batch).is_aggregate:
                store_null(batch, row, index)
        store_results(batch, first_row, count)
