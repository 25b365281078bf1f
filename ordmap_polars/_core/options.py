"""The options that all functions and tables share."""

from dataclasses import dataclass

from ordmap_polars._core.arguments import parse_choice, parse_probability
from ordmap_polars._core.kinds import KINDS
from ordmap_polars._labels.scale import NO_MISSING, Scale, parse_labels
from ordmap_polars._labels.validation import validate_scale
from ordmap_polars._labels.value_labels import validate_shared_names
from ordmap_polars.exceptions import ArgumentError


@dataclass(frozen=True)
class Options:
    scale: Scale | None = None  #: `labels`, with any that `missing` lists
    classes: Scale | None = None
    kind: str | None = None  #: None leaves it to the column's type, or to a calibrator
    strict: bool = True
    missing: Scale | None = None  #: `NO_MISSING`, which is empty, for False
    unmatched_tolerance: float | None = None
    #: Whether `scale` is the caller's `labels`. One from a calibrator or a chained call has passed
    #: `validate_labels` already, with that call's `missing`.
    has_explicit_labels: bool = False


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
        NO_MISSING if missing is False else _parse_missing(missing),
        None
        if unmatched_tolerance is None
        else parse_probability(unmatched_tolerance, "unmatched_tolerance"),
        has_explicit_labels=labels is not None,
    )
    if options.scale:
        options.scale.remove(options.missing)
        find_class_indices(options, options.scale)
    return options


def validate_classes_have_labels(options: Options) -> None:
    if options.classes and options.scale is None:
        raise ArgumentError(t"`classes` needs `labels`, the scale with its lowest label first")


def validate_labels(options: Options) -> None:
    """Apply the rule for scales to `labels`.

    `parse_options` cannot: SQL validates constant options before it has a `missing` that varies.
    """
    if options.scale and options.has_explicit_labels:
        validate_scale(options.scale.remove(options.missing), options.missing)
        validate_shared_names(options.scale, options.missing)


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


def _parse_missing(value: object) -> Scale | None:
    # A file that declares no missing values gives an empty list, which must not mean False.
    return value if isinstance(value, Scale) else _parse_scale(value, "missing") or None


def _parse_scale(value: object, argument: str) -> Scale | None:
    if value is None or isinstance(value, Scale):
        return value
    # A Polars Enum type is not iterable, but holds its labels in order.
    if not hasattr(value, "__iter__"):
        value = getattr(value, "categories", value)
    return parse_labels(value, argument)
