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
from ordmap_polars._kernels.statistics.moments import add_totals
from ordmap_polars._kernels.statistics.summary import SummaryState, get_label_totals

#: Up to this many sums stay in the cache, where a prefetch only costs time.
_CACHED_FLOAT_COUNT = 2**15
_PREFETCH_ROW_COUNT = 48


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
def add_rows(task: AnswerTask, is_complete: bool, should_prefetch: bool) -> None:
    """`is_complete` says that there are labels, weights and cells, but no frequencies."""
    label_indices, cell_indices = task.label_indices, task.cell_indices
    weights, frequencies, row_count = task.weights, task.frequencies, task.row_count
    has_labels = is_complete or len(label_indices) > 0
    has_cells = is_complete or len(cell_indices) > 0
    states = task.states
    for row in range(row_count):
        if should_prefetch and row + _PREFETCH_ROW_COUNT < row_count:
            later = row + _PREFETCH_ROW_COUNT
            state = get_state(states, cell_indices[later] if has_cells else 0)
            prefetch(
                get_address(get_label_totals(state, label_indices[later] if has_labels else -1))
            )
        state = get_state(states, cell_indices[row] if has_cells else 0)
        totals = get_label_totals(state, label_indices[row] if has_labels else -1)
        weight = weights[row] if is_complete or len(weights) else 1.0
        frequency = 1.0 if is_complete or len(frequencies) == 0 else frequencies[row]
        if weight >= 0:
            add_totals(totals, weight, frequency)


@kernel
def run_answer_accumulation(task: AnswerTask, _: int) -> None:
    is_complete = min(len(task.label_indices), len(task.weights), len(task.cell_indices)) > 0
    is_complete &= len(task.frequencies) == 0
    is_large = len(task.states.floats) > _CACHED_FLOAT_COUNT
    # Separate calls, so that each is compiled for its own case.
    if is_complete and is_large:
        add_rows(task, True, True)
    elif is_complete:
        add_rows(task, True, False)
    elif is_large:
        add_rows(task, False, True)
    else:
        add_rows(task, False, False)
