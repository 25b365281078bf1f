"""The stored formats of a calibrator, and its kernel parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
lazy import json

from ordmap_polars._compiler.language import RecordValue, describe_record
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.arguments import parse_choice, parse_numbers
from ordmap_polars._core.kinds import KINDS
from ordmap_polars._kernels.calibrator import SLOPE_COUNT, CalibratorParameters, Slopes
from ordmap_polars._labels.scale import Label, Scale, parse_labels
from ordmap_polars.exceptions import ArgumentError, ScaleError


@dataclass(frozen=True)
class _Format:
    slope_count: int  #: how many coefficients precede the K intercepts. Further slopes are 0.
    probability_offset: float


#: Users store calibrators, so every later release must read each of these versions.
_FORMATS = frozendict({1: _Format(3, 1e-6), 2: _Format(4, 1e-30)})
_LATEST_VERSION = max(_FORMATS)


@dataclass(frozen=True)
class Calibrator:
    scale: Scale
    slopes: Slopes
    intercepts: tuple[float, ...]
    classes: Scale | None = None
    kind: str | None = None
    version: int = _LATEST_VERSION


def serialize_calibrator(
    scale: Scale, classes: Scale | None, kind: str | None, coefficients: Sequence[float]
) -> dict[str, Any]:
    return {
        "version": _LATEST_VERSION,
        "labels": list(scale.labels),
        "classes": _name_classes(classes, scale) if classes else None,
        "kind": kind,
        "coefficients": list(coefficients),
    }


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
    if (version := value["version"]) not in list(_FORMATS):  # it may be unhashable
        raise ArgumentError(
            t"`{argument}` has version {version!r}, but this release reads versions 1 to "
            t"{_LATEST_VERSION}. Upgrade ordmap-polars, or fit the calibrator again"
        )
    scale = parse_labels(value.get("labels"), f"{argument}.labels")
    slope_count = _FORMATS[version].slope_count
    coefficients = parse_numbers(
        value.get("coefficients"), f"{argument}.coefficients", MAX_LABELS + slope_count
    )
    if len(coefficients) != len(scale) + slope_count:
        raise ArgumentError(
            t"`{argument}` has {len(coefficients)} coefficients, but {len(scale)} labels need "
            t"{len(scale) + slope_count} in version {version}. Fit the calibrator again"
        )
    classes, kind = value.get("classes"), value.get("kind")
    return Calibrator(
        scale,
        Slopes(*coefficients[:slope_count], *[0.0] * (SLOPE_COUNT - slope_count)),
        coefficients[slope_count:],
        None if classes is None else parse_labels(classes, f"{argument}.classes"),
        None if kind is None else parse_choice(kind, f"{argument}.kind", tuple(KINDS)),
        version,
    )


def compute_calibrator_parameters(calibrator: Calibrator, scale: Scale) -> RecordValue:
    label_count = len(scale)
    if [scale.find(label) for label in calibrator.scale.labels] != list(range(label_count)):
        raise ScaleError(
            t"the calibrator is for the scale {calibrator.scale}, but `labels` is {scale}. Fit a "
            t"calibrator for this scale. If only a list's order differs, pass that as `classes`"
        )
    mean, deviation = (label_count - 1) / 2, math.sqrt((label_count**2 - 1) / 12) or 1.0
    return describe_record(
        CalibratorParameters,
        probability_offset=_FORMATS[calibrator.version].probability_offset,
        standardized_indices=tuple((index - mean) / deviation for index in range(label_count)),
        intercepts=calibrator.intercepts,
        **calibrator.slopes._asdict(),
    )


def _name_classes(classes: Scale, scale: Scale) -> list[Label]:
    """Replace codes by names, since a calibrator stores no codes. A `missing` class has neither."""
    indices = map(scale.find, classes.labels)
    names = [
        label if index is None else scale.labels[index]
        for label, index in zip(classes.labels, indices, strict=True)
    ]
    return list(map(str, names)) if any(isinstance(name, str) for name in names) else names
