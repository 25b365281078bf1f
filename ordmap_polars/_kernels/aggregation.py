"""Runs an aggregate's kernels: adds each row to its group's state, and finalizes states.

Every state is a set of sums, so it starts as zeros, and two states combine by addition.
"""

import math

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import (
    Record,
    Span,
    abstract_kernel,
    kernel,
    record,
    reinterpret,
)
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.lookup import find_label
from ordmap_polars._kernels.records import ColumnView, KernelArguments, Row, get_layout
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT

#: A result's field that an engine stores as an integer.
type Count = float
#: A result's field that an engine stores as the label at this index.
type LabelIndex = float


@abstract_kernel
def update_state(row: Row, parameters: Record, state: State) -> None:
    """Add a valid row that has a weight."""


@abstract_kernel
def update_state_with_answer(label_index: int, weight: float, state: State) -> None:
    """Add an observed answer that has a weight. `label_index` is negative for no answer."""


@abstract_kernel
def finalize_state(state: State, parameters: Record, result: State) -> bool:
    """Fill each field of `result`, with NaN for a null. Return False if the weights' magnitude
    leaves no accurate result."""


@reinterpret
def view_state(address: int, entry_count: int) -> State: ...


@kernel
def read_state_key(keys: ColumnView, row_index: int) -> int:
    if keys.storage == codes.INT64:
        return memory.view_int64(keys.data, keys.size)[row_index]
    return memory.view_uint32(keys.data, keys.size)[row_index]


@kernel
def locate_state(arguments: KernelArguments, row_index: int) -> State:
    layout, address, stride = get_layout(arguments), arguments.state_base, arguments.state_stride
    if stride:
        keys = arguments.state_keys
        # Many groups' states exceed the cache.
        later_key = read_state_key(keys, min(row_index + PREFETCH_ROW_COUNT, arguments.stop - 1))
        memory.prefetch(address + later_key * stride)
        memory.prefetch(address + later_key * stride + 8 * (layout.state_size - 1))
        address += read_state_key(keys, row_index) * stride
    return view_state(address, layout.entry_count)


@kernel
def emit_to_state(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    update_state(row, arguments.plan.parameters, locate_state(arguments, row_index))


@kernel
def skip_row(arguments: KernelArguments, row_index: int, block_index: int) -> None:
    arguments.indices[block_index] = 0


@kernel
def emit_own_state(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    """Give the row a state of its own, and write each sum to its own column."""
    layout = get_layout(arguments)
    sums = memory.reserve_floats(arguments.scratch, layout.state_size)
    for index in range(len(sums)):
        sums[index] = -0.0  # unlike 0.0, the identity of addition
    state = view_state(memory.get_address(sums), layout.entry_count)
    update_state(row, arguments.plan.parameters, state)
    output = memory.view_float64(arguments.output, arguments.stop * len(sums))
    for index in range(len(sums)):
        output[index * arguments.stop + row_index] = sums[index]


@kernel
def add_answers(arguments: KernelArguments, first_row: int, count: int) -> int:
    """Add a block of answers, at a cost that does not depend on the label count.

    This replaces the unrolled path, and leaves only a row that is an error to the general path.
    """
    layout, answers = get_layout(arguments), arguments.columns[0]
    for index in range(count):
        row = first_row + index
        label_index = find_label(arguments.label_cache, answers, layout.label_storage, row)
        if label_index <= codes.FAILED_INDEX:
            if label_index == codes.FAILED_INDEX:
                arguments.status = codes.CALLBACK_FAILED
                return 0
            if arguments.plan.is_strict:
                return 1 << index
        if layout.label_count < layout.read_count and label_index >= 0:
            label_index = arguments.plan.result_indices[label_index]
        weight = arguments.row_weights[index] if layout.has_weights else 1.0
        # A row that is null in every column is a file's blank line, not a part of the sample.
        if weight >= 0 and (layout.has_weights or label_index != codes.BLANK_INDEX):
            update_state_with_answer(label_index, weight, locate_state(arguments, row))
    return 0


@record
class FinalizeTask(Record):
    states: Span[float]
    state_size: int
    results: Span[float]  #: output
    result_size: int
    entry_count: int
    parameters: Record
    is_accurate: int  #: output: 0 if a sum overflowed, or `finalize_state` returned False


@kernel
def run_finalizer(task: FinalizeTask, state_count: int) -> None:
    is_accurate = True
    for index in range(state_count):
        sums = memory.slice_span(task.states, index * task.state_size, task.state_size)
        result = memory.slice_span(task.results, index * task.result_size, task.result_size)
        magnitude = 0.0
        for sum_index in range(len(sums)):
            magnitude += abs(sums[sum_index])
        is_accurate = (
            is_accurate
            and magnitude < math.inf
            and finalize_state(
                view_state(memory.get_address(sums), task.entry_count),
                task.parameters,
                view_state(memory.get_address(result), task.entry_count),
            )
        )
    task.is_accurate = is_accurate
