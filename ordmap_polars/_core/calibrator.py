"""The stored format of a calibrator, and its kernel parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
lazy import json

from ordmap_polars._compiler.language import RecordValue, describe_record
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.arguments import parse_numbers
from ordmap_polars._kernels.calibrator import CalibratorParameters
from ordmap_polars._labels.scale import Scale, parse_labels
from ordmap_polars.exceptions import ArgumentError, ScaleError

#: Users store calibrators, so every later release must read this version.
VERSION = 1
#: alpha, beta and gamma, which precede the K intercepts.
SLOPE_COUNT = 3


@dataclass(frozen=True)
class Calibrator:
    scale: Scale
    coefficients: tuple[float, ...]
    classes: Scale | None = None
    kind: str | None = None


def serialize_calibrator(scale: Scale, coefficients: Sequence[float]) -> dict[str, Any]:
    numbers = [float(coefficient) for coefficient in coefficients]
    return {"version": VERSION, "labels": list(scale.labels), "coefficients": numbers}


def parse_calibrator(value: object, argument: str) -> Calibrator:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError as error:
            raise ArgumentError(t"`{argument}` is text, but not JSON: {error}") from None
    if not isinstance(value, Mapping) or "version" not in value:
        raise ArgumentError(
            t"`{argument}` must be the result of om.fit_calibrator, with `version`, `labels` and "
            t"`coefficients`; got {value!r}"
        )
    if value["version"] != VERSION:
        raise ArgumentError(
            t"`{argument}` has version {value['version']!r}, but this release reads version "
            t"{VERSION}. Upgrade ordmap-polars, or fit the calibrator again"
        )
    scale = parse_labels(value.get("labels"), f"{argument}.labels")
    coefficients = parse_numbers(
        value.get("coefficients"), f"{argument}.coefficients", MAX_LABELS + SLOPE_COUNT
    )
    if len(coefficients) != len(scale) + SLOPE_COUNT:
        raise ArgumentError(
            t"`{argument}` has {len(coefficients)} coefficients, but {len(scale)} labels need "
            t"{len(scale) + SLOPE_COUNT}. Fit the calibrator again"
        )
    return Calibrator(scale, coefficients)


def compute_standardized_indices(label_count: int) -> list[float]:
    """Return u: the label indices, with mean 0 and variance 1."""
    deviation = math.sqrt((label_count**2 - 1) / 12) or 1.0
    return [(index - (label_count - 1) / 2) / deviation for index in range(label_count)]


def compute_calibrator_parameters(calibrator: Calibrator, scale: Scale) -> RecordValue:
    if [scale.find(label) for label in calibrator.scale.labels] != list(range(len(scale))):
        raise ScaleError(
            t"the calibrator is for the scale {calibrator.scale}, but `labels` is {scale}. Fit a "
            t"calibrator for this scale. If only a list's order differs, pass that as `classes`"
        )
    alpha, beta, gamma, *intercepts = calibrator.coefficients
    return describe_record(
        CalibratorParameters,
        alpha=alpha,
        beta=beta,
        gamma_per_label=gamma / len(scale),
        intercepts=tuple(intercepts),
        standardized_indices=tuple(compute_standardized_indices(len(scale))),
    )
