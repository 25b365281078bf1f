"""Adds the rows of one matrix to chosen rows of another."""

from ordmap_polars._compiler.language import Record, Span, kernel, record


@record
class ScatterTask(Record):
    values: Span[float]
    indices: Span[int]  #: for each row of `values`, a row of `sums`
    sums: Span[float]
    width: int


@kernel
def run_scatter(task: ScatterTask, _: int) -> None:
    values, indices, sums, width = task.values, task.indices, task.sums, task.width
    for row in range(len(indices)):
        offset = indices[row] * width
        for column in range(width):
            sums[offset + column] += values[row * width + column]
