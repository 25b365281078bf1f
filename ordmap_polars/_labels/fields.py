"""Matching of a struct's fields to labels. `sql/ordmap.sql` restates these rules."""

import re
from collections.abc import Sequence, Set
from itertools import product
from string.templatelib import Template

from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars._labels.spelling import (
    extract_letters,
    extract_numbers,
    find_numbers,
    is_consecutive,
    measure_affixes,
    strip_affixes,
)
from ordmap_polars.exceptions import ScaleError

# Labels can share text too (p_very_low, p_very_high), so the fields' own affix is searched for,
# within this many characters of either end of their common affix.
_AFFIX_WINDOW = 32
_SAMPLE_SIZE = 8


def match_fields(
    fields: Sequence[str], scale: Scale, allowed_counts: range, missing: Scale | None = None
) -> list[int | None]:
    """Return each field's label index, or None if `missing` lists it and `scale` lacks it."""
    names = [field.strip() for field in fields]
    dropped = _find_dropped_fields(names, scale, missing)
    # A pivot's field "0" that `missing` lists is that code, not a position. `column_0` is one.
    is_named = any(missing and missing.find(names[index]) is not None for index in dropped)
    if not is_named and (indices := _match_all(names, scale, allowed_counts)) is not None:
        return indices
    kept = [name for index, name in enumerate(names) if index not in dropped]
    if dropped and (indices := _match_all(kept, scale, allowed_counts)) is not None:
        remaining = iter(indices)
        return [None if index in dropped else next(remaining) for index in range(len(names))]

    indices = find_field_labels(kept, scale)
    matched = set(indices)
    extra_fields = [name for name, index in zip(kept, indices, strict=True) if index is None]
    extra_labels = [label for index, label in enumerate(scale.labels) if index not in matched]
    no_label = t"; no label for {extra_fields!r}" if extra_fields else t""
    no_field = t"; no field for {extra_labels!r}" if extra_labels else t""
    raise ScaleError(
        t"the struct's fields {list(fields)!r} do not match `labels` {scale}{no_label}{no_field}. "
        t"{_describe_closest(extra_fields, extra_labels)}"
        t"Rename or drop fields, list non-response fields in `missing`, or pass `classes`, the "
        t"label that each field holds"
    )


def validate_field_classes(
    fields: Sequence[str], scale: Scale, class_indices: Sequence[int | None]
) -> None:
    """Raise if `classes` gives a field another label than the one that the field names."""
    names = [field.strip() for field in fields]
    if not names or len(names) != len(class_indices):
        return
    indices = find_field_labels(names, scale)
    numbers = _get_consecutive_numbers(names)
    is_enumerated = numbers or _get_consecutive_letters(names)
    if (numbers and numbers[0] == 0) or (is_enumerated and None in indices):
        return  # the names are positions, so their overlap with the labels is a coincidence
    for field, index, class_index in zip(fields, indices, class_indices, strict=True):
        if index is not None and index != class_index:
            raise ScaleError(
                t"`classes` contradicts the struct's field {field!r}, which names the label "
                t"{scale.labels[index]!r}. Drop or correct `classes`, or rename the fields"
            )


def find_field_labels(
    fields: Sequence[str], scale: Scale, *, is_partial: bool = False
) -> list[int | None]:
    """Return the label that each field names, behind the common affix that fits best.

    With `is_partial`, few fields are expected to match. So the affix must end at a word
    boundary, and a field also matches as a whole.
    """
    names = [field.strip() for field in fields]
    if not names:
        return []
    prefix_length, suffix_length = measure_affixes(names)
    starts = [n for n in _list_lengths(prefix_length) if _is_boundary(names, n, is_partial)]
    reversed_names = [name[::-1] for name in names]
    ends = [
        n
        for n in _list_lengths(suffix_length)
        if _is_boundary(reversed_names, n, is_partial, is_prefix=False)
    ]
    if is_partial:
        starts, ends = _keep_outermost(starts), _keep_outermost(ends)
    max_length = max(map(len, map(str, (*scale.labels, *(scale.codes or ()))))) + _AFFIX_WINDOW

    def find_all(texts: list[str], start: int, end: int) -> list[int | None]:
        stems = (text[start : max(len(text) - end, 0)] for text in texts)
        return [scale.find(stem) if 0 < len(stem) <= max_length else None for stem in stems]

    sample = names if is_partial else names[:_SAMPLE_SIZE]
    best_affixes, best_count = (0, 0), 0
    for affixes in sorted(product(starts, ends), key=sum):
        if (count := len({*find_all(sample, *affixes)} - {None})) > best_count:
            best_affixes, best_count = affixes, count
            if count == min(len(sample), len(scale)):
                break
    indices = find_all(names, *best_affixes)
    if is_partial:
        whole = [scale.find(field) for field in fields]
        return [a if a is not None else b for a, b in zip(whole, indices, strict=True)]
    return indices


def _describe_closest(fields: list[str], labels: list[Label]) -> Template:
    scale = Scale(tuple(labels[:_SAMPLE_SIZE]))
    for field in fields[:_SAMPLE_SIZE]:
        if len(field) <= _AFFIX_WINDOW and (closest := scale.find_closest(field)) is not None:
            return t"The closest label to {field!r} is {closest!r}. "
    return t""


def _list_lengths(affix_length: int) -> list[int]:
    return [n for n in range(affix_length + 1) if min(n, affix_length - n) <= _AFFIX_WINDOW]


def _keep_outermost(lengths: list[int]) -> list[int]:
    return sorted({*lengths[:3], *lengths[-3:]})


def _is_boundary(names: list[str], offset: int, is_word: bool, is_prefix: bool = True) -> bool:
    """Return whether a split at `offset` keeps each number whole, and with `is_word` each word."""
    if offset == 0:
        return True
    before = names[0][:offset]
    following = {name[offset : offset + 1] for name in names}
    if is_word and before[-1].isalpha():
        is_camel_case = before[-1].islower() == is_prefix
        return not any(
            char.isalpha() and not (is_camel_case and char.isupper() == is_prefix)
            for char in following
        )
    number_start = r"([0-9]|(^|[\W_])-)$" if is_prefix else "[0-9]$"
    return not (re.search(number_start, before[-2:]) and following & set("0123456789"))


def _match_all(names: list[str], scale: Scale, allowed_counts: range) -> list[int | None] | None:
    if not names or len(names) not in allowed_counts:
        return None
    positions: list[int | None] = list(range(len(names)))
    indices = find_field_labels(names, scale)
    if set(indices) == set(positions):
        return indices
    return positions if _is_positional(names, scale) else None


def _is_positional(names: list[str], scale: Scale) -> bool:
    """Return whether the names enumerate the fields, and no label contradicts that order."""
    if numbers := _get_consecutive_numbers(names):
        spellings = zip(scale.labels, scale.codes or scale.labels, strict=True)
        label_numbers = [
            {*find_numbers(str(name)), *find_numbers(str(code))} for name, code in spellings
        ]
        return numbers[0] == 0 or _is_consistent(numbers, label_numbers)
    if letters := _get_consecutive_letters(names):
        stems = zip(
            scale.texts, strip_affixes(scale.texts), scale.codes or scale.texts, strict=True
        )
        return _is_consistent(letters, [{str(text).lower() for text in texts} for texts in stems])
    return False


def _is_consistent[T](keys: Sequence[T], label_keys: Sequence[Set[T]]) -> bool:
    """Return whether no key occurs in a label, or each occurs in the label at its position."""
    field_keys = set(keys)
    return all(field_keys.isdisjoint(found) for found in label_keys) or all(
        key in found for key, found in zip(keys, label_keys, strict=False)
    )


def _get_consecutive_numbers(names: list[str]) -> list[float]:
    # Other words beside the numbers (1_agree, 2_disagree) could contradict the labels.
    if len({re.sub("-?[0-9]+", "", name) for name in names}) > 1:
        return []
    numbers = [number for number in extract_numbers(names) if number is not None]
    return numbers if len(numbers) == len(names) and is_consecutive(numbers) else []


def _get_consecutive_letters(names: list[str]) -> list[str]:
    letters = extract_letters(names) or []
    return letters if is_consecutive([*map(ord, letters)]) else []


def _find_dropped_fields(names: list[str], scale: Scale, missing: Scale | None) -> set[int]:
    if not missing:
        return set()
    return {
        field_index
        for field_index, index in enumerate(find_field_labels(names, missing, is_partial=True))
        if index is not None and scale.find(missing.labels[index]) is None
    }
