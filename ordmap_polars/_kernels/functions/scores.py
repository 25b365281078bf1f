"""Scores of a row against its truth, and the intervals that invert one."""

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Record, kernel
from ordmap_polars._kernels.elementary import compute_log
from ordmap_polars._kernels.functions.quantiles import TieParameters, find_median
from ordmap_polars._kernels.indicators import indicate_at_most, indicate_equal
from ordmap_polars._kernels.records import Row

_LOG_LOSS_FLOOR = 1e-15


@kernel
def compute_abs_error(row: Row, parameters: TieParameters) -> int:
    return abs(find_median(row, parameters.tie_offset) - row.truth_index)


@kernel
def compute_ranked_score(row: Row, truth_index: int) -> float:
    cumulative = sum_of_squares = 0.0
    for index in range(len(row.masses) - 1):
        cumulative += row.masses[index]
        error = cumulative - row.total * indicate_at_most(truth_index, index)
        sum_of_squares += error * error
    return sum_of_squares / (row.total * row.total)


@kernel
def compute_rps(row: Row, _: Record) -> float:
    return compute_ranked_score(row, row.truth_index)


@kernel
def find_truth_probability(row: Row) -> float:
    mass = 0.0
    for index in range(len(row.masses)):
        mass += row.masses[index] * indicate_equal(index, row.truth_index)
    return mass / row.total


@kernel
def compute_log_loss(row: Row, _: Record) -> float:
    return 0.0 - compute_log(max(_LOG_LOSS_FLOOR, find_truth_probability(row)))


@kernel
def compute_brier(row: Row, _: Record) -> float:
    sum_of_squares = 0.0
    for index in range(len(row.masses)):
        error = row.masses[index] - row.total * indicate_equal(index, row.truth_index)
        sum_of_squares += error * error
    return sum_of_squares / (row.total * row.total)


@kernel
def compute_conformal_interval(row: Row, parameters: TieParameters) -> tuple[int, int]:
    """The option is one threshold, or one for each label."""
    lower = upper = find_median(row, parameters.tie_offset)
    tolerance, factor = 1e-6 * len(row.masses), 2 / row.total
    score, cumulative = compute_ranked_score(row, 0), 0.0
    for index in range(len(row.masses)):
        is_within = score <= row.option[select(len(row.option) > 1, index, 0)] + tolerance
        lower = select(is_within & (index < lower), index, lower)
        upper = select(is_within & (index > upper), index, upper)
        # Moving the truth up one label changes one term, from (1 - F)^2 to F^2.
        cumulative += row.masses[index]
        score += cumulative * factor - 1
    return lower, upper
