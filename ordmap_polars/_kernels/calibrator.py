"""Applies a calibrator."""

import math

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Record, Span, record, unrolled_kernel
from ordmap_polars._kernels.elementary import compute_exp, compute_log
from ordmap_polars._kernels.records import Row

#: Added to a probability before the calibrator takes its logarithm.
CALIBRATOR_FLOOR = 1e-6


@record
class CalibratorParameters(Record):
    alpha: float
    beta: float
    gamma_per_label: float
    intercepts: Span[float]
    standardized_indices: Span[float]


@unrolled_kernel
def compute_recalibrated(row: Row, calibrator: CalibratorParameters, output: Span[float]) -> None:
    masses, label_count = row.masses, len(row.masses)
    inverse, tilt = 1 / row.total, 0.0
    for index in range(label_count):
        output[index] = compute_log(masses[index] * inverse + CALIBRATOR_FLOOR)
        tilt += calibrator.standardized_indices[index] * output[index]
    # D(k + 1) - D(k) = 2 F(k) - 1, and the softmax does not depend on D(0).
    cumulative = distance = 0.0
    largest = -math.inf
    for index in range(label_count):
        logit = (
            calibrator.alpha * output[index]
            - calibrator.beta * distance
            + calibrator.intercepts[index]
        )
        output[index] = logit = (
            logit + calibrator.gamma_per_label * tilt * calibrator.standardized_indices[index]
        )
        largest = select(logit > largest, logit, largest)
        cumulative += masses[index] * inverse
        distance += 2 * cumulative - 1
    total = 0.0
    for index in range(label_count):
        output[index] = compute_exp(output[index] - largest)
        total += output[index]
    inverse = 1 / total
    for index in range(label_count):
        output[index] *= inverse
