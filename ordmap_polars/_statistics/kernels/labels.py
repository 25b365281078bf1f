"""Turns sums by label into the moments of statistics."""

from ordmap_polars._compiler.intrinsics import slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._kernels.statistics.moments import Totals, set_totals, sum_label_moments
from ordmap_polars._statistics.kernels.answers import StateTable, get_state


@record
class LabelMomentTask(Record):
    states: StateTable
    value_count: int
    starts: Span[int]  #: each domain's first entry, and then the entry count
    cell_indices: Span[int]  #: for each entry
    coefficients: Span[float]  #: by domain, value and label
    coefficient_stride: int  #: between domains; 0 where all have the same
    totals: Span[Totals]  #: output, by entry
    # Outputs, by entry and value. The last two are empty in a design with clusters.
    weighted_sums: Span[float]
    cross_sums: Span[float]
    square_sums: Span[float]


@record
class ShareMomentTask(Record):
    states: StateTable
    is_cumulative: int
    totals: Span[Totals]  #: output, by cell
    # Outputs, by cell and label. The last is empty in a design with clusters.
    weights: Span[float]
    squared_weights: Span[float]


@kernel
def run_share_moments(task: ShareMomentTask, _: int) -> None:
    states, weights, squared_weights = task.states, task.weights, task.squared_weights
    carry = 1.0 * task.is_cumulative
    for cell in range(len(task.totals)):
        labels = get_state(states, cell).labels
        set_totals(task.totals[cell], labels)
        weight = squared_weight = 0.0
        for index in range(len(labels)):
            weight = carry * weight + labels[index].weight
            squared_weight = carry * squared_weight + labels[index].squared_weight
            weights[cell * len(labels) + index] = weight
            if len(squared_weights):
                squared_weights[cell * len(labels) + index] = squared_weight


@kernel
def run_label_moments(task: LabelMomentTask, _: int) -> None:
    label_count = task.states.label_count
    for domain in range(len(task.starts) - 1):
        for entry in range(task.starts[domain], task.starts[domain + 1]):
            labels = get_state(task.states, task.cell_indices[entry]).labels
            set_totals(task.totals[entry], labels)
            for value in range(task.value_count):
                start = domain * task.coefficient_stride + value * label_count
                coefficients = slice_span(task.coefficients, start, label_count)
                weighted_sum, cross_sum, square_sum = sum_label_moments(labels, coefficients)
                index = entry * task.value_count + value
                task.weighted_sums[index] = weighted_sum
                if len(task.cross_sums):
                    task.cross_sums[index], task.square_sums[index] = cross_sum, square_sum
