"""A scale of labels, and how a value in the data finds its label index."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal
lazy from decimal import Decimal
lazy from difflib import get_close_matches
lazy from numbers import Real

from ordmap_polars._labels.common_scales import rank_phrases
from ordmap_polars._labels.parsing import parse_items, validate_distinct, validate_one_type
from ordmap_polars._labels.spelling import (
    extract_words,
    find_numbers,
    is_consecutive,
    normalize_label,
    parse_integer,
)
from ordmap_polars.exceptions import ArgumentError, ScaleError

type Label = str | int | float
type Labels = Iterable[Any] | Mapping[Any, Any]
#: The argument `missing`. False says that every label is a point on the scale.
type Missing = Iterable[Any] | Literal[False]

#: The labels that False and True match, in order of preference.
BOOLEAN_LABELS = (("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"), ("0", "1"))
_MAX_MISSPELLING_LENGTH = 200  # difflib takes quadratic time


class Scale:
    """Distinct labels, lowest first.

    For value labels, `codes` holds each label's first code, and `entries` every code with its
    label index, in the mapping's order. Data matches by any of them. `has_direction` is false for
    an inferred scale whose high end is unknown.
    """

    def __init__(
        self,
        labels: tuple[Label, ...],
        codes: tuple[Label, ...] | None = None,
        has_direction: bool = True,
        entries: tuple[tuple[Label, int], ...] = (),
    ) -> None:
        self.labels = labels
        self.texts = tuple(map(str, labels))
        self.codes = codes
        self.has_direction = has_direction
        self.entries = entries or tuple((code, index) for index, code in enumerate(codes or ()))
        self._source: Scale | None = None
        # The repr distinguishes 1, 1.0 and "1", which give different result types.
        self._identity = repr((labels, codes, has_direction, self.entries))

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scale) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[type[Scale], tuple[object, ...]]:
        return Scale, (self.labels, self.codes, self.has_direction, self.entries)

    def __repr__(self) -> str:
        return f"Scale{self._identity}"

    def __str__(self) -> str:
        return repr(list(self.labels))

    @property
    def full_scale(self) -> Scale:
        """The scale that this one was selected from, with its `missing` labels, for messages."""
        return self._source or self

    def to_argument(self) -> list[Label] | dict[Label, Label]:
        """Return the `labels` that give this scale, followed by the labels that were removed."""
        full, kept = self.full_scale, set(self.labels)
        if full.codes is None:
            return [*self.labels, *(label for label in full.labels if label not in kept)]
        entries = sorted(self.entries, key=lambda entry: entry[1])
        mapping = {code: self.labels[index] for code, index in entries}
        return mapping | {code: full.labels[index] for code, index in full.entries}

    def find(self, value: object) -> int | None:
        """Return the index of the label that `value` spells, or None."""
        if value is None:
            return None
        if isinstance(value, bool):
            pairs = ([*map(self.find, pair)] for pair in BOOLEAN_LABELS)
            return next((indices[value] for indices in pairs if None not in indices), None)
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
        if value is None or len(key) > _MAX_MISSPELLING_LENGTH:
            return None
        if not extract_words(key):  # 11 is not a misspelling of 1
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
        new_indices = {index: new_index for new_index, index in enumerate(indices)}
        entries = tuple((code, new_indices[i]) for code, i in self.entries if i in new_indices)
        labels = tuple(self.labels[index] for index in indices)
        selected = Scale(labels, codes, self.has_direction, entries)
        selected._source = self.full_scale
        return selected

    @cached_property
    def default_scores(self) -> tuple[float, ...]:
        """The labels' values, or else their consecutive codes, or else 1 to K."""
        with suppress(ValueError):  # an Enum holds numbers as text, so those count
            if all(map(math.isfinite, numbers := tuple(map(float, self.texts)))):
                return numbers
        codes = [n for code, _ in self.entries if (n := parse_integer(str(code))) is not None]
        has_scores = len(codes) == len(self.entries) == len(self) and is_consecutive(codes)
        return tuple(map(float, codes if has_scores else range(1, len(self) + 1)))

    @cached_property
    def _exact_indices(self) -> dict[str, int]:
        spellings = [*self.entries, *((label, index) for index, label in enumerate(self.labels))]
        return {str(spelling): index for spelling, index in spellings}

    @cached_property
    def _normalized_indices(self) -> dict[str, int]:
        """Omits the empty key and each key that two labels share."""
        entries = {(normalize_label(text), index) for text, index in self._exact_indices.items()}
        label_counts = Counter(key for key, _ in entries)
        return {key: index for key, index in entries if key and label_counts[key] == 1}


#: The parsed `missing=False`. An empty list is parsed as None.
NO_MISSING = Scale(())


def parse_labels(value: object, argument: str) -> Scale:
    """Validate the argument `labels`, `classes` or `missing`."""
    if argument == "labels" and isinstance(value, Mapping):
        return _parse_value_labels(value)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise ArgumentError(
            t"`{argument}` must be an ordered list of strings or numbers; got {value!r}"
        )
    if argument == "missing":
        return Scale(tuple(dict.fromkeys(parse_items(value, argument))))
    if isinstance(value, Set):
        raise ArgumentError(
            t"`{argument}` must be an ordered list, but a set has no order; got {value!r}"
        )
    labels = parse_items(value, argument)
    validate_one_type(labels, argument)
    validate_distinct(labels, argument)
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
    codes, names = parse_items(mapping.keys(), "labels"), parse_items(mapping.values(), "labels")
    validate_one_type(names, "labels")
    validate_distinct(codes, "labels")
    validate_distinct(tuple(map(str, codes)), "labels")
    first_codes: dict[Label, Label] = {}
    for code, name in zip(codes, names, strict=True):
        first_codes.setdefault(name, code)
    indices = {name: index for index, name in enumerate(first_codes)}
    entries = tuple(zip(codes, map(indices.__getitem__, names), strict=True))
    name_scale = Scale(tuple(first_codes))
    for code, index in entries:
        if name_scale.find(code) not in (None, index):
            raise ArgumentError(
                t"`labels` has {code!r} both as a code and as another code's name, so a value "
                t"could mean either. Pass a list of the labels that the data holds"
            )
    return Scale(name_scale.labels, tuple(first_codes.values()), entries=entries)
