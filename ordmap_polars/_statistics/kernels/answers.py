"""Sums weights by label index, at a cost per row that does not depend on the label count."""

from ordmap_polars._compiler.intrinsics import get_address, prefetch, select
from ordmap_polars._compiler.language import Int32, Record, Span, UInt32, kernel, record
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT
from ordmap_polars._statistics.kernels.sums import TOTALS_SIZE, add_totals


@record
class AnswerTask(Record):
    """An empty span stands for no answer, weight 1 or cell 0 in every row."""

    row_count: int
    label_indices: Span[Int32]  #: negative where there is no answer
    weights: Span[float]  #: negative for a null
    cell_indices: Span[UInt32]
    states: Span[float]  #: for each cell, the totals of no answer and then of each label
    state_size: int


@kernel
def find_offset(task: AnswerTask, row: int) -> int:
    label_index = task.label_indices[row] if len(task.label_indices) else -1
    cell_index = task.cell_indices[row] if len(task.cell_indices) else 0
    block_index = select(label_index < 0, 0, label_index + 1)
    return cell_index * task.state_size + block_index * TOTALS_SIZE


@kernel
def run_answer_accumulation(task: AnswerTask, _: int) -> None:
    weights, states, row_count = task.weights, task.states, task.row_count
    for row in range(row_count):
        if row + PREFETCH_ROW_COUNT < row_count:
            prefetch(get_address(states) + 8 * find_offset(task, row + PREFETCH_ROW_COUNT))
        weight = weights[row] if len(weights) else 1.0
        if weight >= 0:
            add_totals(states, find_offset(task, row), weight)
