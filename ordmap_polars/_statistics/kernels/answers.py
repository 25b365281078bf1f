"""Sums weights by label index, at a cost per row that does not depend on the label count."""

from ordmap_polars._compiler.intrinsics import get_address, prefetch, slice_span
from ordmap_polars._compiler.language import (
    Int32,
    Record,
    Span,
    UInt32,
    kernel,
    record,
    reinterpret,
)
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT
from ordmap_polars._kernels.statistics.moments import Totals, add_totals
from ordmap_polars._kernels.statistics.summary import SummaryState, get_label_totals

#: Up to this many sums stay in the cache, where a prefetch only costs time.
_CACHED_FLOAT_COUNT = 2**15


@record
class StateTable(Record):
    """A `SummaryState` for each cell."""

    floats: Span[float]
    state_size: int
    label_count: int


@record
class AnswerTask(Record):
    """An empty span stands for no answer, weight 1, frequency 1 or cell 0 in every row."""

    row_count: int
    label_indices: Span[Int32]  #: negative where there is no answer
    weights: Span[float]  #: negative for a null
    frequencies: Span[float]
    cell_indices: Span[UInt32]
    states: StateTable


@reinterpret
def view_summary_state(address: int, label_count: int) -> SummaryState: ...


@kernel
def get_state(states: StateTable, cell_index: int) -> SummaryState:
    floats = slice_span(states.floats, cell_index * states.state_size, states.state_size)
    return view_summary_state(get_address(floats), states.label_count)


@kernel
def find_totals(task: AnswerTask, row: int) -> Totals:
    label_index = task.label_indices[row] if len(task.label_indices) else -1
    cell_index = task.cell_indices[row] if len(task.cell_indices) else 0
    return get_label_totals(get_state(task.states, cell_index), label_index)


@kernel
def add_rows(task: AnswerTask, has_frequencies: bool, should_prefetch: bool) -> None:
    weights, row_count = task.weights, task.row_count
    for row in range(row_count):
        if should_prefetch and row + PREFETCH_ROW_COUNT < row_count:
            prefetch(get_address(find_totals(task, row + PREFETCH_ROW_COUNT)))
        weight = weights[row] if len(weights) else 1.0
        if weight >= 0:
            frequency = task.frequencies[row] if has_frequencies else 1.0
            add_totals(find_totals(task, row), weight, frequency)


@kernel
def run_answer_accumulation(task: AnswerTask, _: int) -> None:
    # Separate calls, so that each is compiled for its own case.
    if len(task.frequencies):
        add_rows(task, True, True)
    elif len(task.states.floats) > _CACHED_FLOAT_COUNT:
        add_rows(task, False, True)
    else:
        add_rows(task, False, False)
