"""A scale of labels, and how a value in the data finds its label index."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any
lazy from decimal import Decimal
lazy from difflib import get_close_matches
lazy from numbers import Integral, Real

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._labels.common_scales import rank_phrases
from ordmap_polars._labels.spelling import (
    extract_words,
    find_numbers,
    is_alphabetical,
    is_consecutive,
    normalize_label,
)
from ordmap_polars.exceptions import ArgumentError, LimitError, ScaleError

type Label = str | int | float
type Labels = Iterable[Any] | Mapping[Any, Any]


class Scale:
    """Distinct labels, lowest first.

    `codes` holds the keys of value labels, by which data matches too. `has_direction` is false
    for an inferred scale whose high end is unknown.
    """

    def __init__(
        self,
        labels: tuple[Label, ...],
        codes: tuple[Label, ...] | None = None,
        has_direction: bool = True,
    ) -> None:
        self.labels = labels
        self.texts = tuple(map(str, labels))
        self.codes = codes
        self.has_direction = has_direction
        # The repr distinguishes 1, 1.0 and "1", which give different result types.
        self._identity = repr((labels, codes, has_direction))

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scale) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[type[Scale], tuple[object, ...]]:
        return Scale, (self.labels, self.codes, self.has_direction)

    def __repr__(self) -> str:
        return f"Scale{self._identity}"

    def __str__(self) -> str:
        return repr(list(self.labels))

    def find(self, value: object) -> int | None:
        """Return the index of the label that `value` spells, or None."""
        if value is None:
            return None
        text = str(value)
        index = self._exact_indices.get(text)
        return self._normalized_indices.get(normalize_label(text)) if index is None else index

    def require(self, value: object, argument: str) -> int:
        """Return the index of the label that `argument` names."""
        if (index := self.find(value)) is not None:
            return index
        closest = self.find_closest(value)
        if closest is not None:
            remedy = t"The closest label is {closest!r}"
        elif argument == "classes":
            remedy = (
                t"Give the label at each position of a row, not its index, and list a "
                t"non-response in `missing`"
            )
        else:
            remedy = t"Pass one of those"
        raise ArgumentError(
            t"`{argument}` names {value!r}, which is not one of the labels {self}. {remedy}"
        )

    def find_closest(self, value: object) -> Label | None:
        """Return the label of which `value` is probably a misspelling, or None."""
        key = normalize_label(str(value))
        if value is None or not extract_words(key):  # 11 is not a misspelling of 1
            return None
        matches = get_close_matches(key, self._normalized_indices, n=1, cutoff=0.75)
        if not matches or _are_distinct_points(key, matches[0]):
            return None
        return self.labels[self._normalized_indices[matches[0]]]

    def find_missing_indices(self, missing: Scale | None) -> list[int]:
        """Return the indices of the labels that `missing` lists, by name or code."""
        indices = {self.find(label) for label in missing.labels} if missing else set()
        return sorted(index for index in indices if index is not None)

    def remove(self, missing: Scale | None) -> Scale:
        """Return the scale without the labels that `missing` lists."""
        removed = set(self.find_missing_indices(missing))
        if not removed:
            return self
        kept = [index for index in range(len(self)) if index not in removed]
        if not kept:
            raise ScaleError(
                t"`missing` lists every label of {self}. List only the non-response labels"
            )
        return self.select_labels(kept)

    def select_labels(self, indices: Sequence[int]) -> Scale:
        """Return the scale of the labels at `indices`."""
        codes = self.codes and tuple(self.codes[index] for index in indices)
        return Scale(tuple(self.labels[index] for index in indices), codes, self.has_direction)

    @cached_property
    def default_scores(self) -> tuple[float, ...]:
        """The labels' values, or else 1 to K. An Enum holds numbers as text, so those count."""
        with suppress(ValueError):
            if all(map(math.isfinite, numbers := tuple(map(float, self.texts)))):
                return numbers
        return tuple(map(float, range(1, len(self) + 1)))

    @cached_property
    def _exact_indices(self) -> dict[str, int]:
        spellings = [*enumerate(self.codes or ()), *enumerate(self.labels)]
        return {str(spelling): index for index, spelling in spellings}

    @cached_property
    def _normalized_indices(self) -> dict[str, int]:
        """Omits the empty key and each key that two labels share."""
        entries = {(normalize_label(text), index) for text, index in self._exact_indices.items()}
        label_counts = Counter(key for key, _ in entries)
        return {key: index for key, index in entries if key and label_counts[key] == 1}


def parse_labels(value: object, argument: str) -> Scale:
    """Validate the argument `labels`, `classes` or `missing`."""
    if argument == "labels" and isinstance(value, Mapping):
        return _parse_value_labels(value)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise ArgumentError(
            t"`{argument}` must be an ordered list of strings or numbers; got {value!r}"
        )
    if argument == "missing":
        return Scale(tuple(dict.fromkeys(_parse_items(value, argument))))
    if isinstance(value, Set):
        raise ArgumentError(
            t"`{argument}` must be an ordered list, but a set has no order; got {value!r}"
        )
    labels = _parse_distinct_items(value, argument)
    if argument == "labels":
        _validate_number_order(labels)
    return Scale(labels)


def is_blank(value: object) -> bool:
    """Return whether an answer or truth is None, blank text or NaN."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, Real | Decimal) and value != value)


def _are_distinct_points(first: str, second: str) -> bool:
    """Return whether similar texts differ in meaning, as `disagree` and `agree` do."""
    ranks = rank_phrases([extract_words(first), extract_words(second)])
    return find_numbers(first) != find_numbers(second) or bool(ranks and ranks[0] != ranks[1])


def _parse_value_labels(mapping: Mapping[Any, Any]) -> Scale:
    codes = _parse_distinct_items(mapping.keys(), "labels")
    names = _parse_distinct_items(mapping.values(), "labels")
    name_scale = Scale(names)
    for index, code in enumerate(codes):
        if name_scale.find(code) not in (None, index):
            raise ArgumentError(
                t"`labels` has {code!r} both as a code and as another code's name, so a value "
                t"could mean either. Pass a list of the labels that the data holds"
            )
    _validate_number_order(codes)
    _validate_number_order(names)
    return Scale(names, codes)


def _parse_distinct_items(items: Iterable[object], argument: str) -> tuple[Label, ...]:
    labels = _parse_items(items, argument)
    if not labels:
        raise ArgumentError(t"`{argument}` must hold from 1 to {MAX_LABELS:,} labels")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ArgumentError(t"`{argument}` mixes strings and numbers; use one type: {labels!r}")
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise ArgumentError(t"`{argument}` must be distinct, but repeats {repeated!r}")
    return labels


def _parse_items(items: Iterable[object], argument: str) -> tuple[Label, ...]:
    labels = tuple(_parse_label(item, argument) for item in islice(items, MAX_LABELS + 1))
    if len(labels) > MAX_LABELS:
        raise LimitError(t"`{argument}` must hold from 1 to {MAX_LABELS:,} labels")
    return labels


def _parse_label(item: object, argument: str) -> Label:
    if isinstance(item, str):
        return str.__str__(item)  # a plain str, also for a NumPy string or a str Enum
    if not isinstance(item, bool):
        if isinstance(item, Integral):
            return int(item)
        if isinstance(item, Real | Decimal) and math.isfinite(item):
            # Through text, so that a float32 0.1 is 0.1. A Fraction's text is not a float's.
            return float(item) if "/" in str(item) else float(str(item))
    raise ArgumentError(t"`{argument}` must hold strings or finite numbers; got {item!r}")


def _validate_number_order(labels: tuple[Label, ...]) -> None:
    texts = [str(label).strip() for label in labels]
    if is_alphabetical(texts) and _has_unordered_numbers(texts):
        raise ScaleError(
            t"`labels` {list(labels)!r} are numbers sorted as text. Put the lowest first, and "
            t"pass a list's own order as `classes`"
        )


def _has_unordered_numbers(texts: list[str]) -> bool:
    """Numbers compare only under one unit: `10 minutes, 2 hours, 3 days` is in order."""
    entries = [
        (re.sub(r"[\W\d_s]", "", text.lower()), numbers)  # without "s", so that plurals agree
        for text in texts
        # Either direction passes, so a hyphen after a letter can be a sign: p-1, p0, p1.
        if (numbers := find_numbers(re.sub(r"(^|[^0-9.])([a-zA-Z])-", r"\1\2 -", text)))
    ]
    if is_consecutive(sorted(numbers[0] for _, numbers in entries)):  # ranks, whatever their words
        entries = [("", numbers) for _, numbers in entries]
    return all(
        sorted(order, key=lambda entry: entry[0]) != sorted(entries)
        for order in (entries, entries[::-1])
    )
