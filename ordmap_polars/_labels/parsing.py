"""Validation of the items of `labels`, `classes` and `missing`."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice
lazy from decimal import Decimal
lazy from numbers import Integral, Real

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars.exceptions import ArgumentError, LimitError

type Items = tuple[str | int | float, ...]


def validate_one_type(labels: Items, argument: str) -> None:
    """Raise if `labels` mixes strings and numbers."""
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ArgumentError(t"`{argument}` mixes strings and numbers; use one type: {labels!r}")


def validate_distinct(labels: Items, argument: str) -> None:
    """Raise if `labels` is empty or repeats a label."""
    if not labels:
        raise ArgumentError(t"`{argument}` must hold from 1 to {MAX_LABELS:,} labels")
    if len(set(labels)) < len(labels):
        repeated = [label for label, count in Counter(labels).items() if count > 1]
        raise ArgumentError(t"`{argument}` must be distinct, but repeats {repeated!r}")


def parse_items(items: Iterable[object], argument: str) -> Items:
    """Return `items` as plain strings and finite numbers, up to the limit."""
    labels = tuple(_parse_label(item, argument) for item in islice(items, MAX_LABELS + 1))
    if len(labels) > MAX_LABELS:
        raise LimitError(t"`{argument}` must hold from 1 to {MAX_LABELS:,} labels")
    return labels


def _parse_label(item: object, argument: str) -> str | int | float:
    if type(item) is int:  # the abstract base classes below are slow
        return item
    if isinstance(item, str):
        return str.__str__(item)  # a plain str, also for a NumPy string or a str Enum
    if not isinstance(item, bool):
        if isinstance(item, Integral):
            return int(item)
        if isinstance(item, Real | Decimal) and math.isfinite(item):
            # Through text, so that a float32 0.1 is 0.1. A Fraction's text is not a float's.
            return float(item) if "/" in str(item) else float(str(item))
    raise ArgumentError(t"`{argument}` must hold strings or finite numbers; got {item!r}")
