"""What the words and numbers of labels say about their order. `sql/ordmap.sql` restates it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ordmap_polars._labels.common_scales import rank_phrases, split_modifier
from ordmap_polars._labels.spelling import (
    extract_letters,
    extract_numbers,
    extract_words,
    find_numbers,
    is_alphabetical,
    is_consecutive,
    strip_common_words,
)

type Trend = Literal["ascending", "descending", "mixed"]

_TIME_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_RATE_WORDS = frozenset({"per", "a", "an", "every", "time"})  # a longer unit gives a lower rate


@dataclass(frozen=True)
class WordOrder:
    trend: Trend  #: "ascending" also where the words say nothing
    #: Each label's rank, if all are on one common scale, or modify one term.
    ranks: Sequence[int] | None = None


def classify_words(names: Sequence[str]) -> WordOrder:
    """Return the order of `names` on a common scale, or else by their known words."""
    phrases = [extract_words(name) for name in names]
    stems = strip_common_words(phrases)
    ranks = rank_phrases(phrases) or rank_phrases(stems) or _rank_modifiers(phrases)
    if ranks and len(set(ranks)) > 1:
        return WordOrder(_classify_trend(ranks), ranks)
    # One unknown label does not make the order of the known ones right.
    known_ranks = rank_phrases([stem for stem in stems if rank_phrases([stem, "neutral"])])
    trends = _classify_trend(known_ranks or []), _classify_modifiers(phrases)
    return WordOrder(max(trends, key=("ascending", "descending", "mixed").index))


def classify_spelling(names: Sequence[str]) -> Literal["sorted", "undirected", "declared"]:
    """Return whether names of no common scale look sorted as text, or two of them might be."""
    numbers = [number for number in extract_numbers(names) if number is not None]
    if numbers != sorted(numbers):
        return "declared" if _are_ascending_durations(names) else "sorted"
    if len(names) == 1 or len(set(numbers)) == len(names) or not is_alphabetical(names):
        return "declared"
    if letters := extract_letters(names):
        return "declared" if is_consecutive([*map(ord, letters)]) else "sorted"
    return "sorted" if len(names) > 2 else "undirected"


def has_unordered_numbers(names: Sequence[str]) -> bool:
    """Numbers compare only under one unit: `10 minutes, 2 hours, 3 days` is in order."""
    entries = [
        (re.sub(r"[\W\d_s]", "", name.lower()), numbers)  # without "s", so that plurals agree
        for name in names
        # Either direction passes, so a hyphen after a letter can be a sign: p-1, p0, p1.
        if (numbers := find_numbers(re.sub(r"(^|[^0-9.])([a-zA-Z])-", r"\1\2 -", name)))
    ]
    if is_consecutive(sorted(numbers[0] for _, numbers in entries)):  # ranks, whatever their words
        entries = [("", numbers) for _, numbers in entries]
    return all(
        sorted(order, key=lambda entry: entry[0]) != sorted(entries)
        for order in (entries, entries[::-1])
    )


def _are_ascending_durations(names: Sequence[str]) -> bool:
    """Return whether the numbers restart only at a longer unit: `6 months, 1 year, 2 years`."""
    durations = []
    for name in names:
        if numbers := find_numbers(name):
            words = [word.removesuffix("s") for word in extract_words(name).split()]
            units = [_TIME_UNITS.index(word) for word in words if word in _TIME_UNITS]
            if not units or not _RATE_WORDS.isdisjoint(words):
                return False
            durations.append((units[0], numbers[0]))
    return durations == sorted(durations)


def _classify_trend(ranks: Sequence[int]) -> Trend:
    if ranks == sorted(ranks):
        return "ascending"
    return "descending" if ranks == sorted(ranks, reverse=True) else "mixed"


def _rank_modifiers(phrases: Sequence[str]) -> list[int] | None:
    """Return the modifiers' strengths, if those alone distinguish three or more phrases."""
    terms, strengths = zip(*map(split_modifier, phrases), strict=True)
    return [*strengths] if len(set(terms)) == 1 and len(set(strengths)) == len(terms) > 2 else None


def _classify_modifiers(phrases: Sequence[str]) -> Trend:
    """Return the trend of modifiers such as "very", whatever the terms that they modify."""
    entries = [split_modifier(phrase) for phrase in phrases]
    groups: dict[str, list[int]] = {}
    for term, strength in entries:
        groups.setdefault(term, []).append(strength)
    groups = {term: strengths for term, strengths in groups.items() if len(set(strengths)) > 1}
    trends = [*map(_classify_trend, groups.values())]
    if "mixed" in trends:
        return "mixed"
    is_negated = any(min(strengths) < 0 for strengths in groups.values())
    # "Normal, Not normal" may run either way.
    if len(groups) == 1 and is_negated and len(phrases) > 2:
        return trends[0]
    if len(groups) == 2 and not is_negated:  # two poles, each strongest at its own end
        first_term = next(iter(groups))
        signed = [-s if term == first_term else s for term, s in entries if term in groups]
        return "ascending" if signed == sorted(signed) else "mixed"
    return "ascending"
