"""Validates single arguments, before any data is read. Results are hashable."""

import math
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._labels.scale import Label
from ordmap_polars.exceptions import ArgumentError, LimitError

type Ties = Literal["upper", "lower"]

_MIN_FACTOR_RATIO = 1e-200


def parse_choice[T](value: Any, argument: str, choices: tuple[T, ...]) -> T:
    if not isinstance(value, type(choices[0])) or value not in choices:
        raise ArgumentError(
            t"`{argument}` must be one of {', '.join(map(repr, choices))}; got {value!r}"
        )
    return choices[choices.index(value)]


def parse_ties(value: object, argument: str = "ties") -> str:
    return parse_choice(value, argument, ("upper", "lower"))


def parse_number(value: Any, argument: str, low: float, high: float) -> float:
    if not isinstance(value, bool) and low <= (number := _convert_number(value)) <= high:
        return number
    raise ArgumentError(t"`{argument}` must be a number from {low} to {high}; got {value!r}")


def parse_integer(value: object, argument: str, low: int, high: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise ArgumentError(t"`{argument}` must be an integer from {low} to {high:,}; got {value!r}")


def parse_probability(value: object, argument: str) -> float:
    return parse_number(value, argument, 0, 1)


def parse_threshold(value: object, argument: str) -> float | tuple[float, ...]:
    """Validate one threshold, or a list with one for each label."""
    if isinstance(value, str) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        return parse_number(value, argument, 0, math.inf)
    items = _list_items(value, argument, MAX_LABELS)
    return tuple(parse_number(item, argument, 0, math.inf) for item in items)


def parse_coverage(value: object, argument: str = "coverage") -> float:
    if (coverage := parse_probability(value, argument)) == 0:
        raise ArgumentError(t"`{argument}` must be above 0 and at most 1; got 0")
    return coverage


def parse_confidence(value: object, argument: str = "confidence") -> float:
    if (confidence := parse_probability(value, argument)) in (0, 1):
        raise ArgumentError(t"`{argument}` must be above 0 and below 1; got {value!r}")
    return confidence


def parse_label(value: Any, argument: str) -> Label:
    if isinstance(value, bool) or not isinstance(value, str | Real | Decimal):
        raise ArgumentError(t"`{argument}` must be a string or a number; got {value!r}")
    return str.__str__(value) if isinstance(value, str) else value  # type: ignore[return-value]


def parse_numbers(values: object, argument: str, max_count: int = MAX_LABELS) -> tuple[float, ...]:
    """Validate a list of finite numbers, small enough that their sums cannot overflow."""
    items = _list_items(values, argument, max_count)
    numbers = tuple(map(_convert_number, items))
    if not all(abs(number) <= 1e250 for number in numbers):
        raise ArgumentError(
            t"`{argument}` must hold finite numbers, of at most 1e250 in magnitude; got {items!r}"
        )
    return numbers


def parse_factors(values: object, argument: str) -> tuple[float, ...]:
    factors = parse_numbers(values, argument)
    # A factor of 0 would leave no mass in a row that is sure of that label.
    if not min(factors) > _MIN_FACTOR_RATIO * max(factors) > 0:
        raise ArgumentError(
            t"`{argument}` must be positive, and within a ratio of {1 / _MIN_FACTOR_RATIO:g} of "
            t"each other; got {list(factors)!r}. For a label that cannot occur, pass 1e-9"
        )
    return factors


def parse_loss(value: object, argument: str) -> tuple[tuple[float, ...], ...]:
    rows = tuple(parse_numbers(row, argument) for row in _list_items(value, argument, MAX_LABELS))
    if any(len(row) != len(rows) for row in rows):
        raise ArgumentError(
            t"`{argument}` must be K x K, as loss[true][predicted]; got {len(rows)} rows of "
            t"{sorted({len(row) for row in rows})} values"
        )
    return rows


def _convert_number(value: object) -> float:
    """Return NaN for what is not a number, and infinity for an integer beyond a float's range."""
    try:
        return float(value) if isinstance(value, Real | Decimal) else math.nan
    except OverflowError:
        return math.inf if value > 0 else -math.inf  # type: ignore[operator]


def _list_items(values: object, argument: str, max_count: int) -> list[Any]:
    # A data frame iterates over its columns or their names, which would transpose a loss.
    is_unordered = isinstance(values, str | bytes | Set | Mapping) or hasattr(values, "columns")
    if is_unordered or not isinstance(values, Iterable):
        raise ArgumentError(
            t"`{argument}` must be a list or array in scale order, with one entry per label "
            t"(K x K for a loss); got {values!r}"
        )
    items = list(islice(values, max_count + 1))
    if not 1 <= len(items) <= max_count:
        error_type = LimitError if items else ArgumentError
        raise error_type(t"`{argument}` must cover from 1 to {MAX_LABELS:,} labels")
    return items
