"""A calibrator's features, for fitting it and for applying it."""

import math
from typing import Annotated, NamedTuple

from ordmap_polars._compiler.intrinsics import select, slice_span
from ordmap_polars._compiler.language import Record, Span, record, unrolled_kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.elementary import compute_exp, compute_log
from ordmap_polars._kernels.records import Row

#: The part of a log-probability below this is the feature E, and the rest is L.
_TAIL_LOGARITHM = math.log(1e-6)


class Slopes(NamedTuple):
    alpha: float  #: of L, the floored log-probability
    beta: float  #: of -D, the expected distance
    gamma: float  #: of T·u, the tilt
    delta: float  #: of E, the log-probability's tail


SLOPE_COUNT = len(Slopes._fields)


@record
class CalibratorParameters(Record):
    probability_offset: float  #: added to a probability before its logarithm is taken
    standardized_indices: Span[float]  #: u
    alpha: float
    beta: float
    gamma: float
    delta: float
    intercepts: Span[float]


class FeatureRow(State):
    """What the fit keeps of a row."""

    is_usable: float  #: 1, or 0 for a row that is left out
    weight: float
    truth_index: float
    features: Annotated[Span[float], SLOPE_COUNT]  #: by slope and label


@unrolled_kernel
def write_logarithms(row: Row, calibrator: CalibratorParameters, output: Span[float]) -> None:
    inverse = 1 / row.total
    for index in range(len(row.masses)):
        output[index] = compute_log(row.masses[index] * inverse + calibrator.probability_offset)


@unrolled_kernel
def combine_features(
    row: Row,
    calibrator: CalibratorParameters,
    slopes: Slopes,
    logarithms: Span[float],
    output: Span[float],
) -> None:
    """Write each label's sum of slope x feature. `output` may be `logarithms` itself."""
    label_count, inverse, tilt = len(row.masses), 1 / row.total, 0.0
    for index in range(label_count):
        tilt += calibrator.standardized_indices[index] * max(logarithms[index], _TAIL_LOGARITHM)
    tilt *= slopes.gamma / label_count
    # D(k + 1) - D(k) = 2 F(k) - 1, and the softmax does not depend on D(0).
    cumulative = distance = 0.0
    for index in range(label_count):
        floored = max(logarithms[index], _TAIL_LOGARITHM)
        output[index] = (
            slopes.alpha * floored
            - slopes.beta * distance
            + tilt * calibrator.standardized_indices[index]
            + slopes.delta * (logarithms[index] - floored)
        )
        cumulative += row.masses[index] * inverse
        distance += 2 * cumulative - 1


@unrolled_kernel
def compute_recalibrated(row: Row, calibrator: CalibratorParameters, output: Span[float]) -> None:
    slopes = Slopes(calibrator.alpha, calibrator.beta, calibrator.gamma, calibrator.delta)
    write_logarithms(row, calibrator, output)
    combine_features(row, calibrator, slopes, output, output)
    label_count, largest, total = len(row.masses), -math.inf, 0.0
    for index in range(label_count):
        output[index] += calibrator.intercepts[index]
        largest = select(output[index] > largest, output[index], largest)
    for index in range(label_count):
        output[index] = compute_exp(output[index] - largest)
        total += output[index]
    inverse = 1 / total
    for index in range(label_count):
        output[index] *= inverse


@unrolled_kernel
def write_features(row: Row, calibrator: CalibratorParameters, output: FeatureRow) -> None:
    """A feature is the sum in which only its own slope is 1."""
    output.is_usable, output.weight, output.truth_index = 1.0, row.weight, row.truth_index
    label_count = len(row.masses)
    logarithms = slice_span(output.features, (SLOPE_COUNT - 1) * label_count, label_count)
    write_logarithms(row, calibrator, logarithms)
    for index in range(SLOPE_COUNT):  # the last feature overwrites the logarithms
        slopes = Slopes(
            1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2), 1.0 * (index == 3)
        )
        feature = slice_span(output.features, index * label_count, label_count)
        combine_features(row, calibrator, slopes, logarithms, feature)
