"""Expected scores and losses, and the labels that minimise a loss."""

import math

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Record, Span, kernel, record, unrolled_kernel
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._kernels.records import Row


@record
class ScoreParameters(Record):
    scores: Span[float]  #: one for each label


@record
class LossParameters(Record):
    prefers_upper: int
    tie_width: float
    columns: Span[float]  #: the loss by predicted label, towards the end that wins ties


@kernel
def compute_dot_product(masses: Span[float], factors: Span[float], start: int) -> float:
    # Two sums that do not wait for each other.
    even = odd = 0.0
    for index in range(0, len(masses) - 1, 2):
        even += factors[start + index] * masses[index]
        odd += factors[start + index + 1] * masses[index + 1]
    if len(masses) & 1:
        even += factors[start + len(masses) - 1] * masses[len(masses) - 1]
    return even + odd


@kernel
def find_mode(row: Row) -> int:
    masses, largest = row.masses, 0.0
    for index in range(len(masses)):
        largest = select(masses[index] > largest, masses[index], largest)
    threshold, label_index = largest - TIE_TOLERANCE * row.total, len(masses) - 1
    for index in range(len(masses) - 2, -1, -1):
        label_index = select(masses[index] >= threshold, index, label_index)
    return label_index


@kernel
def compute_mode(row: Row, _: Record) -> int:
    return find_mode(row)


@unrolled_kernel
def compute_least_loss(row: Row, parameters: LossParameters) -> int:
    label_count, tie_width = len(row.masses), parameters.tie_width * row.total
    least, threshold, best_step = math.inf, math.inf, 0
    for step in range(label_count):
        loss = compute_dot_product(row.masses, parameters.columns, step * label_count)
        # The threshold for a tie rises with each step from the best, as rounding error does.
        threshold = select(loss < least, loss, threshold + tie_width)
        least = select(loss < least, loss, least)
        best_step = select(loss <= threshold, step, best_step)
    return select(parameters.prefers_upper != 0, best_step, label_count - 1 - best_step)


@kernel
def compute_risk(row: Row, _: Record) -> float:
    cumulative = distance = 0.0
    for index in range(len(row.masses) - 1):
        cumulative += row.masses[index]
        above = row.total - cumulative
        distance += select(above < cumulative, above, cumulative)
    return select(distance < 0, 0.0, distance) / row.total


@kernel
def compute_mean(row: Row, parameters: ScoreParameters) -> float:
    return compute_dot_product(row.masses, parameters.scores, 0) / row.total
