"""The options that all functions and tables share."""

from dataclasses import dataclass, replace
from itertools import takewhile

from ordmap_polars._core.arguments import parse_choice, parse_probability
from ordmap_polars._core.kinds import KINDS
from ordmap_polars._labels.inference import is_non_response
from ordmap_polars._labels.scale import Label, Scale, parse_labels
from ordmap_polars.exceptions import ArgumentError, ScaleError


@dataclass(frozen=True)
class Options:
    scale: Scale | None = None  #: `labels`, with any that `missing` lists
    classes: Scale | None = None
    kind: str | None = None  #: None leaves it to the column's type, or to a calibrator
    strict: bool = True
    missing: Scale | None = None
    unmatched_tolerance: float | None = None
    #: The non-responses at the ends of value labels. They are refused when a read is planned,
    #: since SQL validates constant options before it has a `missing` that varies.
    unlisted_non_responses: tuple[Label, ...] = ()


def parse_options(
    labels: object = None,
    classes: object = None,
    kind: object = None,
    strict: object = True,
    missing: object = None,
    unmatched_tolerance: object = None,
) -> Options:
    options = Options(
        _parse_scale(labels, "labels"),
        _parse_scale(classes, "classes"),
        None if kind is None else parse_choice(kind, "kind", tuple(KINDS)),
        parse_choice(strict, "strict", (True, False)),
        _parse_scale(missing, "missing"),
        None
        if unmatched_tolerance is None
        else parse_probability(unmatched_tolerance, "unmatched_tolerance"),
    )
    if options.scale:
        kept = options.scale.remove(options.missing)
        find_class_indices(options, options.scale)
        if kept.codes and options.missing != Scale(()):
            return replace(options, unlisted_non_responses=_find_end_non_responses(kept))
    return options


def validate_classes_have_labels(options: Options) -> None:
    if options.classes and options.scale is None:
        raise ArgumentError(t"`classes` needs `labels`, the scale with its lowest label first")


def validate_value_labels(options: Options) -> None:
    """Raise if a non-response would count as the lowest or the highest point of the scale."""
    if options.unlisted_non_responses:
        remedy = t"rename it" if options.missing else t"pass missing=[]"
        raise ScaleError(
            t"`labels` starts or ends with the non-responses "
            t"{list(options.unlisted_non_responses)!r}, which have no rank. List each in "
            t"`missing`; or, if it is a point on the scale, {remedy}"
        )


def find_class_indices(options: Options, scale: Scale) -> list[int | None] | None:
    """Return the label index of each class, or None for one that only `missing` lists."""
    if options.classes is None:
        return None
    indices = [
        None
        if scale.find(label) is None and options.missing and options.missing.find(label) is not None
        else scale.require(label, "classes")
        for label in options.classes.labels
    ]
    found = [index for index in indices if index is not None]
    if len(set(found)) < len(found):
        raise ArgumentError(
            t"`classes` must be distinct, but names a label twice: {options.classes}"
        )
    return indices


def _find_end_non_responses(scale: Scale) -> tuple[Label, ...]:
    """Return each label before the first response or after the last."""
    leading = takewhile(is_non_response, scale.labels)
    trailing = [*takewhile(is_non_response, reversed(scale.labels))]
    return tuple(dict.fromkeys([*leading, *reversed(trailing)]))


def _parse_scale(value: object, argument: str) -> Scale | None:
    if value is None or isinstance(value, Scale):
        return value
    # A Polars Enum type is not iterable, but holds its labels in order.
    if not hasattr(value, "__iter__"):
        value = getattr(value, "categories", value)
    return parse_labels(value, argument)
