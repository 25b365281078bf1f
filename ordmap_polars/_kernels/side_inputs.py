"""Loads a block's truths and weights."""

import math

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import hook, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import is_null, read_number, read_string
from ordmap_polars._kernels.lookup import find_label
from ordmap_polars._kernels.records import BLOCK_SIZE, Batch, count_block_rows
from ordmap_polars._kernels.tokens import scan_number, skip_spaces


@hook
def load_truths(batch: Batch, first_row: int, count: int) -> None:
    """Fill `truth_indices`. An error sets the batch's `status`."""


@hook
def load_weights(batch: Batch, first_row: int, count: int) -> None:
    """Fill `row_weights`, with -1 for a null. An error sets the batch's `status`."""


@kernel
def load_nothing(batch: Batch, first_row: int, count: int) -> None:
    """The function has no such input."""


@kernel
def load_truth_column(batch: Batch, first_row: int, count: int) -> None:
    truth = batch.truth
    for index in range(count):
        label_index = find_label(batch.truth_cache, truth, truth.storage, first_row + index)
        batch.truth_indices[index] = label_index
        if label_index <= codes.FAILED_INDEX:
            is_failure = label_index == codes.FAILED_INDEX
            if is_failure or batch.plan.is_strict:
                status = memory.select(is_failure, codes.CALLBACK_FAILED, codes.TRUTH_OUTSIDE_SCALE)
                batch.status, batch.error_row = status, first_row + index
                batch.entry_indices[0], batch.row_length = label_index, 1
                return


@kernel
def load_weight_column(batch: Batch, first_row: int, count: int) -> None:
    column, weights = batch.weights, batch.row_weights
    storage = memory.select(column.divisor == 1, column.storage, codes.ANY_STORAGE)
    if storage == codes.FLOAT64:  # a loop of its own, which uses SIMD
        values = memory.view_float64(column.data, column.size)
        for index in range(count):
            weights[index] = values[first_row + index]
        for offset in range(0, 8 * BLOCK_SIZE, 64):
            memory.prefetch(column.data + 8 * (first_row + 2 * BLOCK_SIZE) + offset)
    else:
        for index in range(count):
            weights[index] = read_number(column, storage, first_row + index)
    is_any_invalid = False
    for index in range(count):
        is_any_invalid |= not ((weights[index] >= 0) & (weights[index] < math.inf))
    for index in range(count if is_any_invalid or column.validity else 0):
        if is_null(column, first_row + index):
            weights[index] = -1.0
        elif not 0 <= weights[index] < math.inf:
            batch.status, batch.error_row = codes.INVALID_WEIGHT, first_row + index
            batch.row_total = weights[index]
            return


@kernel
def load_weight_text(batch: Batch, first_row: int, count: int) -> None:
    """Parse a column that a CSV reader left as text. Blank text is null."""
    for index in range(count):
        row, batch.row_weights[index] = first_row + index, -1.0
        if is_null(batch.weights, row):
            continue
        text = read_string(batch.weights, row)
        start = skip_spaces(text, 0)
        if start == len(text):
            continue
        stop, weight = scan_number(text, start)
        batch.row_weights[index] = batch.row_total = weight
        is_number = skip_spaces(text, stop) == len(text)
        if not (is_number and 0 <= weight < math.inf):
            batch.status = memory.select(is_number, codes.INVALID_WEIGHT, codes.UNREADABLE_WEIGHT)
            batch.error_row = row
            return


@kernel
def run_label_lookup(batch: Batch, _: int) -> None:
    """An entry of its own: write each truth's label index as an int32, or a negative code."""
    batch.status, output = codes.VALID, memory.view_int32(batch.output, batch.stop)
    for first_row in range(batch.start, batch.stop, BLOCK_SIZE):
        count = count_block_rows(batch, first_row)
        load_truth_column(batch, first_row, count)
        if batch.status != codes.VALID:
            return
        for index in range(count):
            output[first_row + index] = batch.truth_indices[index]


@kernel
def run_weight_conversion(batch: Batch, _: int) -> None:
    """An entry of its own: write each validated weight as a float64, or -1 for a null."""
    batch.status, output = codes.VALID, memory.view_float64(batch.output, batch.stop)
    for first_row in range(batch.start, batch.stop, BLOCK_SIZE):
        count = count_block_rows(batch, first_row)
        load_weights(batch, first_row, count)
        if batch.status != codes.VALID:
            return
        for index in range(count):
            output[first_row + index] = batch.row_weights[index]
