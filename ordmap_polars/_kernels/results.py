"""Hands a function's results to the engine. Each result type binds an `emit` and a `store`.

`emit_result` runs for each row, and leaves a scalar in the block. `store_results` runs for each
block, and copies those scalars to the output.
"""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Record, Span, abstract_kernel, kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import KernelArguments, Row, get_layout

#: How far ahead a loop requests the memory of a random access.
PREFETCH_ROW_COUNT = 24


@abstract_kernel
def emit_result(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    """`offset` is where a list's values start in the output."""


@abstract_kernel
def emit_null(arguments: KernelArguments, row_index: int, block_index: int) -> None: ...
@abstract_kernel
def store_results(arguments: KernelArguments, first_row: int, count: int) -> None: ...
@abstract_kernel
def compute_index(row: Row, parameters: Record) -> int: ...
@abstract_kernel
def compute_index_pair(row: Row, parameters: Record) -> tuple[int, int]: ...
@abstract_kernel
def compute_number(row: Row, parameters: Record) -> float: ...
@abstract_kernel
def compute_floats(row: Row, parameters: Record, output: Span[float]) -> None: ...


@kernel
def emit_index(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    arguments.indices[block_index] = compute_index(row, arguments.plan.parameters)


@kernel
def emit_index_pair(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    arguments.indices[block_index], arguments.upper_indices[block_index] = compute_index_pair(
        row, arguments.plan.parameters
    )


@kernel
def emit_number(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    arguments.numbers[block_index] = compute_number(row, arguments.plan.parameters)


@kernel
def emit_list(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    size = arguments.indices[block_index] = len(row.masses)
    values = memory.reserve_floats(arguments.scratch, size)
    compute_floats(row, arguments.plan.parameters, values)
    output = memory.view_float64(arguments.output, arguments.output_capacity)
    for index in range(size):
        output[offset + index] = values[index]


@kernel
def write_labels(
    arguments: KernelArguments, indices: Span[int], output: int, first_row: int, count: int
) -> None:
    layout, table, stop = get_layout(arguments), arguments.plan.label_values, arguments.stop
    width, address, size = layout.label_width, memory.get_address(table), len(table)
    for block_index in range(count):
        row, index = first_row + block_index, indices[block_index]
        if width == 0:
            memory.view_int32(output, stop)[row] = index + layout.first_index
        elif width == 1:
            memory.view_int8(output, stop)[row] = memory.view_int8(address, size)[index]
        elif width == 2:
            memory.view_int16(output, stop)[row] = memory.view_int16(address, size >> 1)[index]
        elif width == 4:
            memory.view_int32(output, stop)[row] = memory.view_int32(address, size >> 2)[index]
        elif width == 8:
            memory.view_int64(output, stop)[row] = memory.view_int64(address, size >> 3)[index]
        else:
            words, labels = (
                memory.view_int64(output, 2 * stop),
                memory.view_int64(address, size >> 3),
            )
            words[2 * row], words[2 * row + 1] = labels[2 * index], labels[2 * index + 1]


@kernel
def store_labels(arguments: KernelArguments, first_row: int, count: int) -> None:
    write_labels(arguments, arguments.indices, arguments.output, first_row, count)


@kernel
def store_intervals(arguments: KernelArguments, first_row: int, count: int) -> None:
    write_labels(arguments, arguments.indices, arguments.output, first_row, count)
    write_labels(arguments, arguments.upper_indices, arguments.second_output, first_row, count)


@kernel
def store_numbers(arguments: KernelArguments, first_row: int, count: int) -> None:
    output = memory.view_float64(arguments.output, arguments.stop)
    for index in range(count):
        output[first_row + index] = arguments.numbers[index]


@kernel
def store_list_extents(arguments: KernelArguments, first_row: int, count: int) -> None:
    stop = arguments.output_count
    for index in range(count - 1, -1, -1):
        row, length = first_row + index, arguments.indices[index]
        if get_layout(arguments).result_list_storage == codes.OFFSETS:
            offsets = memory.view_int64(arguments.second_output, arguments.stop + 1)
            offsets[row], offsets[row + 1] = stop - length, stop
        else:
            pairs = memory.view_int64(arguments.second_output, 2 * arguments.stop)
            pairs[2 * row], pairs[2 * row + 1] = stop - length, length
        stop -= length


@kernel
def store_null(arguments: KernelArguments, row: int, block_index: int) -> None:
    validity = arguments.output_validity
    if arguments.null_count == 0:
        for index in range(arguments.start >> 3, (arguments.stop + 7) >> 3):
            validity[index] = 0xFF
    validity[row >> 3] &= ~(1 << (row & 7))
    arguments.indices[block_index] = arguments.upper_indices[block_index] = 0
    arguments.null_count += 1


@kernel
def store_nothing(arguments: KernelArguments, first_row: int, count: int) -> None:
    """The result is in place once it is emitted."""


@kernel
def emit_nothing(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    """No row is valid, or a block's kernel has taken them all."""
