"""Loads a block's truths and weights."""

import math

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import abstract_kernel, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import is_null, read_number, read_string
from ordmap_polars._kernels.lookup import find_label
from ordmap_polars._kernels.records import BLOCK_SIZE, KernelArguments, count_block_rows, get_layout
from ordmap_polars._kernels.tokens import scan_number, skip_spaces


@abstract_kernel
def load_truths(arguments: KernelArguments, first_row: int, count: int) -> None:
    """Fill `truth_indices`. An error sets the arguments' `status`."""


@abstract_kernel
def load_weights(arguments: KernelArguments, first_row: int, count: int) -> None:
    """Fill `row_weights`, with -1 for a null. An error sets the arguments' `status`."""


@kernel
def load_nothing(arguments: KernelArguments, first_row: int, count: int) -> None:
    """The function has no such input."""


@kernel
def load_truth_column(arguments: KernelArguments, first_row: int, count: int) -> None:
    truth, storage = arguments.truth, get_layout(arguments).truth_storage
    for index in range(count):
        label_index = find_label(arguments.truth_cache, truth, storage, first_row + index)
        arguments.truth_indices[index] = label_index
        if label_index <= codes.FAILED_INDEX:
            is_failure = label_index == codes.FAILED_INDEX
            if is_failure or arguments.plan.is_strict:
                status = memory.select(is_failure, codes.CALLBACK_FAILED, codes.TRUTH_OUTSIDE_SCALE)
                arguments.status, arguments.error_row = status, first_row + index
                arguments.entry_indices[0], arguments.row_length = label_index, 1
                return


@kernel
def load_weight_column(arguments: KernelArguments, first_row: int, count: int) -> None:
    column, weights = arguments.weights, arguments.row_weights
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
    if not (is_any_invalid or column.validity):
        return
    for index in range(count):
        if is_null(column, first_row + index):
            weights[index] = -1.0
        elif not 0 <= weights[index] < math.inf:
            arguments.status, arguments.error_row = codes.INVALID_WEIGHT, first_row + index
            arguments.row_total = weights[index]
            return


@kernel
def load_weight_text(arguments: KernelArguments, first_row: int, count: int) -> None:
    """Parse a column that a CSV reader left as text. Blank text is null."""
    for index in range(count):
        row, arguments.row_weights[index] = first_row + index, -1.0
        if is_null(arguments.weights, row):
            continue
        text = read_string(arguments.weights, row)
        start = skip_spaces(text, 0)
        if start == len(text):
            continue
        stop, weight = scan_number(text, start)
        arguments.row_weights[index] = arguments.row_total = weight
        is_number = skip_spaces(text, stop) == len(text)
        if not (is_number and 0 <= weight < math.inf):
            arguments.status = memory.select(
                is_number, codes.INVALID_WEIGHT, codes.UNREADABLE_WEIGHT
            )
            arguments.error_row = row
            return


@kernel
def run_label_lookup(arguments: KernelArguments, _: int) -> None:
    """An entry of its own: write each truth's label index as an int32, or a negative code."""
    arguments.status, output = codes.VALID, memory.view_int32(arguments.output, arguments.stop)
    for first_row in range(arguments.start, arguments.stop, BLOCK_SIZE):
        count = count_block_rows(arguments, first_row)
        load_truth_column(arguments, first_row, count)
        if arguments.status != codes.VALID:
            return
        for index in range(count):
            output[first_row + index] = arguments.truth_indices[index]


@kernel
def run_weight_conversion(arguments: KernelArguments, _: int) -> None:
    """An entry of its own: write each validated weight as a float64, or -1 for a null."""
    arguments.status, output = codes.VALID, memory.view_float64(arguments.output, arguments.stop)
    for first_row in range(arguments.start, arguments.stop, BLOCK_SIZE):
        count = count_block_rows(arguments, first_row)
        load_weights(arguments, first_row, count)
        if arguments.status != codes.VALID:
            return
        for index in range(count):
            output[first_row + index] = arguments.row_weights[index]
