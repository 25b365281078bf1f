"""Loads a block's values of a numeric option that is a column, such as `q`."""

from ordmap_polars._compiler.intrinsics import select, slice_span, view_int64
from ordmap_polars._compiler.language import Span, abstract_kernel, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import count_nulls, is_null, read_number, read_words
from ordmap_polars._kernels.records import ColumnView, KernelArguments, Plan, get_layout

#: A status: a row's option is outside its range, or is a list of the wrong length.
INVALID_OPTION = 100


@abstract_kernel
def load_options(arguments: KernelArguments, first_row: int, count: int) -> None:
    """Fill `row_options`, with -1 for a null. An error sets `status`."""


@kernel
def get_row_option(arguments: KernelArguments, block_index: int) -> Span[float]:
    layout = get_layout(arguments)
    if layout.has_option_column:
        width = layout.option_width
        return slice_span(arguments.row_options, block_index * width, width)
    return slice_span(arguments.plan.option, 0, layout.option_width)


@kernel
def is_in_range(plan: Plan, value: float) -> bool:
    return (value >= plan.min_option) & (value <= plan.max_option)


@kernel
def copy_options(plan: Plan, column: ColumnView, start: int, options: Span[float]) -> bool:
    """Return whether all are in range."""
    storage = select(column.divisor == 1, column.storage, codes.ANY_STORAGE)
    are_valid = True
    if storage == codes.FLOAT64:  # a loop of its own, which uses SIMD
        for index in range(len(options)):
            options[index] = read_number(column, codes.FLOAT64, start + index)
    else:
        for index in range(len(options)):
            options[index] = read_number(column, storage, start + index)
    for index in range(len(options)):
        are_valid &= is_in_range(plan, options[index])
    return are_valid


@kernel
def load_option_numbers(arguments: KernelArguments, first_row: int, count: int) -> None:
    column, options = arguments.option[0], slice_span(arguments.row_options, 0, count)
    if copy_options(arguments.plan, column, first_row, options) and not column.validity:
        return
    for index in range(count):
        if is_null(column, first_row + index):
            options[index] = -1.0
        elif not is_in_range(arguments.plan, options[index]):
            arguments.status, arguments.error_row = INVALID_OPTION, first_row + index
            return


@kernel
def locate_option_list(lists: ColumnView, array_size: int, row: int) -> tuple[int, int]:
    if lists.storage == codes.FIXED_SIZE:
        return row * array_size, array_size
    if lists.storage == codes.OFFSETS:
        offsets = view_int64(lists.data, lists.size + 1)
        return offsets[row], offsets[row + 1] - offsets[row]
    return read_words(lists, codes.INT128, row)


@kernel
def load_option_lists(arguments: KernelArguments, first_row: int, count: int) -> None:
    lists, values = arguments.option[0], arguments.option[1]
    width = get_layout(arguments).option_width
    for index in range(count):
        row, options = first_row + index, get_row_option(arguments, index)
        options[0] = -1.0
        if is_null(lists, row):
            continue
        start, length = locate_option_list(lists, width, row)
        if (
            length != width
            or count_nulls(values, start, length)
            or not copy_options(arguments.plan, values, start, options)
        ):
            arguments.status, arguments.error_row = INVALID_OPTION, row
            return
