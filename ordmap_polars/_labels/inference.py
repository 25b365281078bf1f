"""The scale that a struct's fields or an enum's categories give, and a scale's direction."""

import re
from collections.abc import Sequence

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._labels.fields import find_field_labels
from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.order import classify_spelling, classify_words
from ordmap_polars._labels.scale import Scale
from ordmap_polars._labels.spelling import extract_words, strip_common_words
from ordmap_polars._labels.validation import suggest_order, validate_scale
from ordmap_polars.exceptions import LimitError, ScaleError

# Columns that a wide table has beside its labels. pandas calls a saved index "Unnamed: 0".
_IDENTIFIER_PATTERN = r"(.+ )?id|index|unnamed"
_TOTAL_PATTERN = r"(grand )?total|sum|all"


def infer_scale(names: Sequence[str], source: str, missing: Scale | None) -> Scale:
    """Return `names` as a scale, or raise if their order is ambiguous.

    The names that `missing` lists stay in the scale, but the checks ignore them.
    """
    if len(names) > MAX_LABELS:
        raise LimitError(
            t"{source} are past the limit of {MAX_LABELS:,} labels. Use a coarser scale"
        )
    ignored = set(find_missing_names(names, missing))
    ranked = [name for index, name in enumerate(names) if index not in ignored]
    if not ranked:
        raise ScaleError(t"{source} {list(names)!r} give no label. Pass `labels`, lowest first")
    _validate_no_extra_columns(ranked, source)
    validate_scale(Scale(tuple(ranked)), missing, source)
    trimmed = [name.strip() for name in ranked]
    order = classify_words(trimmed)
    is_declared = bool(order.ranks) or classify_spelling(trimmed) == "declared"
    return Scale(tuple(names), has_direction=is_declared and order.trend == "ascending")


def find_missing_names(names: Sequence[str], missing: Scale | None) -> list[int]:
    """Return the indices of the names that `missing` lists, also behind a common affix."""
    if not missing or not names:
        return []
    indices = find_field_labels(names, missing, is_partial=True)
    return [index for index, missing_index in enumerate(indices) if missing_index is not None]


def require_direction(scale: Scale, operation: str) -> None:
    """Raise unless it is known which end of `scale` is high."""
    if not scale.has_direction:
        raise ScaleError(
            t"{operation} depends on which end of the scale is high, and the inferred order "
            t"{scale} has no sure direction. Pass `labels`, lowest first"
        )


def require_ascending(scale: Scale, operation: str) -> None:
    """Raise if `scale` has no sure direction, or if its words descend."""
    require_direction(scale, operation)
    if classify_words(scale.texts).trend == "descending":
        raise create_error(
            ScaleError,
            t"{operation} takes the last label as the highest, but `labels` descend from "
            t"{scale.labels[0]!r} to {scale.labels[-1]!r}. "
            t"{suggest_order(scale, range(len(scale))[::-1])}. In a survey table, you can list "
            t"the item in `reverse` instead",
        )


def _validate_no_extra_columns(names: list[str], source: str) -> None:
    phrases = [extract_words(name) for name in names]
    # "Total" and "All" are points of a scale that starts at "None".
    has_none = "none" in strip_common_words(phrases)
    pattern = _IDENTIFIER_PATTERN + ("" if has_none else f"|{_TOTAL_PATTERN}")
    extras = [
        name for name, text in zip(names, phrases, strict=True) if re.fullmatch(pattern, text)
    ]
    if 0 < len(extras) < len(names):
        raise ScaleError(
            t"{source} include {extras!r}, which look like an identifier or a total. Drop them; "
            t"or, if they are points of the scale, pass `labels`, lowest first"
        )
