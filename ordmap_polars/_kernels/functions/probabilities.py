"""A row's probabilities, as they are or under other base rates."""

from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._kernels.functions.expectations import compute_dot_product
from ordmap_polars._kernels.records import Row


@record
class ReweightParameters(Record):
    factors: Span[float]  #: positive, and at most 1


@kernel
def compute_probabilities(row: Row, _: Record, output: Span[float]) -> None:
    for index in range(len(output)):
        output[index] = row.masses[index] / row.total


@kernel
def compute_reweighted(row: Row, parameters: ReweightParameters, output: Span[float]) -> None:
    total = compute_dot_product(row.masses, parameters.factors, 0)
    for index in range(len(output)):
        output[index] = row.masses[index] * parameters.factors[index] / total
