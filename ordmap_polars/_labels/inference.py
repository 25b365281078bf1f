"""The scale that a struct's fields or an enum's categories give. It is never reordered."""

import re
from collections.abc import Sequence
from string.templatelib import Template

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._labels.common_scales import rank_phrases
from ordmap_polars._labels.fields import find_field_labels
from ordmap_polars._labels.scale import Label, Scale, is_blank
from ordmap_polars._labels.spelling import (
    extract_letters,
    extract_numbers,
    extract_words,
    is_alphabetical,
    is_consecutive,
    measure_affixes,
)
from ordmap_polars.exceptions import LimitError, ScaleError

# The phrases count anywhere in a label. The words after `^` count only as a whole label.
NON_RESPONSE_PATTERN = (
    r"\b((don ?t|do not|does not|doesn ?t) (know|apply)"
    r"|(can ?t|cannot|can not) (say|choose|tell)|(prefer|rather) not|refus(ed|al)"
    r"|no (answer|idea|opinion|response)|non ?response"
    r"|not (sure|applicable|answered|asked|stated|available))\b"
    r"|^(n ?a|dk|dk ?na|nan|null|missing|unknown|unsure|other|skipped|declined|refuse"
    r"|inapplicable)$"
)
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
    trimmed = [name.strip() for name in ranked]
    phrases = [extract_words(name) for name in trimmed]
    stems = _strip_common_words(phrases)
    if non_responses := [
        name
        for name, stem in zip(ranked, stems, strict=True)
        if is_non_response(name) or re.search(NON_RESPONSE_PATTERN, stem)
    ]:
        raise _create_list_error(
            t"{source} include the non-response labels {non_responses!r}, which have no rank. "
            t"Pass missing=",
            [*(missing.labels if missing else ()), *non_responses],
        )
    # "Total" and "All" are points of a scale that starts at "None".
    pattern = _IDENTIFIER_PATTERN + ("" if "none" in stems else f"|{_TOTAL_PATTERN}")
    if 0 < len(extras := _select_matches(pattern, ranked, phrases)) < len(ranked):
        raise ScaleError(
            t"{source} include {extras!r}, which look like an identifier or a total. Drop them; "
            t"or, if they are points of the scale, pass `labels`, lowest first"
        )
    ranks = rank_phrases(phrases) or rank_phrases(stems)
    if ranks and len(set(ranks)) > 1:
        has_direction = ranks == sorted(ranks)
        if not has_direction and ranks != sorted(ranks, reverse=True):
            cause = "look sorted as text" if is_alphabetical(trimmed) else "are in a mixed order"
            raise _create_list_error(
                t"{source} {ranked!r} {cause}, not in scale order. Pass `labels`, lowest first, "
                t"such as ",
                [name for _, name in sorted(zip(ranks, ranked, strict=True))],
            )
        return Scale(tuple(names), has_direction=has_direction)
    is_sorted, has_direction = _classify_order(trimmed)
    if is_sorted:
        raise ScaleError(
            t"{source} {ranked!r} look sorted as text, or have numbers out of order. "
            t"Pass `labels`, lowest first"
        )
    # One unknown label does not make the order of the known ones right.
    known_ranks = rank_phrases([stem for stem in stems if rank_phrases([stem, "neutral"])]) or []
    is_ascending = known_ranks == sorted(known_ranks)
    if not is_ascending and known_ranks != sorted(known_ranks, reverse=True):
        raise ScaleError(
            t"{source} {ranked!r} are in a mixed order, not in scale order. Pass `labels`, "
            t"lowest first"
        )
    return Scale(tuple(names), has_direction=has_direction and is_ascending)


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
    """Raise unless `scale` has its highest label last."""
    require_direction(scale, operation)


def is_non_response(value: object) -> bool:
    """Return whether `value` is blank, or a label such as "Don't know" or "N/A"."""
    return is_blank(value) or bool(re.search(NON_RESPONSE_PATTERN, extract_words(str(value))))


def _create_list_error(message: Template, labels: Sequence[Label]) -> ScaleError:
    """Return an error that ends in `labels`, as a literal to paste into Python or SQL."""
    error = ScaleError(t"{message}{list(labels)!r}")
    # Python puts "Don't know" in double quotes, which SQL reads as a column's name.
    literals = ", ".join("'" + str(label).replace("'", "''") + "'" for label in labels)
    error.sql_message = ScaleError(t"{message}[{literals}]").sql_message
    return error


def _select_matches(pattern: str, names: list[str], phrases: list[str]) -> list[str]:
    pairs = zip(names, phrases, strict=True)
    return [name for name, phrase in pairs if re.fullmatch(pattern, phrase)]


def _strip_common_words(phrases: list[str]) -> list[str]:
    padded = [f" {phrase} " for phrase in phrases]
    prefix_length, suffix_length = measure_affixes(padded)
    start = padded[0].rindex(" ", 0, prefix_length)
    suffix = padded[0][-suffix_length:]
    end = suffix.index(" ") - len(suffix)
    return [text[start:end].strip() for text in padded]


def _classify_order(names: list[str]) -> tuple[bool, bool]:
    """Return whether names of no common scale look sorted as text, and have a direction."""
    numbers = [number for number in extract_numbers(names) if number is not None]
    if numbers != sorted(numbers):
        return True, False
    if len(names) == 1 or len(set(numbers)) == len(names) or not is_alphabetical(names):
        return False, True
    if letters := extract_letters(names):
        return not is_consecutive([*map(ord, letters)]), True
    return len(names) > 2, False
