"""Assigns each label of a scale to a side of its centre, and names the sides."""

import re
from collections.abc import Sequence
from numbers import Real

from ordmap_polars._core.arguments import parse_label
from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars.exceptions import ArgumentError

type Center = Label | tuple[Label, Label] | list[Label]


def compute_sides(scale: Scale, center: Center | None) -> list[int]:
    """Return -1 for each label below `center`, 0 for a neutral one and 1 for one above."""
    last_low, first_high = _find_boundaries(scale, center)
    return [(index >= first_high) - (index <= last_low) for index in range(len(scale))]


def create_side_titles(scale: Scale, sides: list[int], titles: object) -> tuple[str, str]:
    """Return the user's `titles`, or else titles from the labels of the low and the high side."""
    match titles:
        case None:
            pass
        case [str(low_title), str(high_title)]:
            return low_title, high_title
        case _:
            raise ArgumentError(
                t"`sides` must be two strings, the titles of the low and the high side; "
                t"got {titles!r}"
            )
    low, high = (
        [text for text, side in zip(scale.texts, sides, strict=True) if side == value]
        for value in (-1, 1)
    )
    low_term, high_term = _find_common_term(low, high), _find_common_term(high, low)
    return (
        (low_term, high_term) if low_term and high_term else (_join_labels(low), _join_labels(high))
    )


def _find_common_term(labels: Sequence[str], opposite_labels: Sequence[str]) -> str:
    """Return the words that all `labels` share, such as "Agree", if they identify that side."""
    if len(labels) < 2:
        return "".join(labels)
    common_words = set.intersection(*(set(label.casefold().split()) for label in labels))
    term = " ".join(word for word in labels[0].split() if word.casefold() in common_words)
    is_ambiguous = any(common_words <= set(label.casefold().split()) for label in opposite_labels)
    if is_ambiguous or re.search(r"\d", "".join(labels)):
        return ""
    return term[:1].upper() + term[1:] if labels[0][:1].isupper() else term


def _join_labels(labels: Sequence[str]) -> str:
    return " or ".join(labels) if len(labels) <= 2 else f"{labels[0]} to {labels[-1]}"


def _find_boundaries(scale: Scale, center: Center | None) -> tuple[int, int]:
    """Return the indices of the last low label and the first high label."""
    if center is None:
        return len(scale) // 2 - 1, (len(scale) + 1) // 2
    if isinstance(center, tuple | list):
        indices = [scale.require(parse_label(label, "center"), "center") for label in center]
        if len(indices) != 2 or indices[0] >= indices[1]:
            raise ArgumentError(
                t"`center` must be one label, or the last low label and the first high label in "
                t"the order of {scale}; got {center!r}"
            )
        return indices[0], indices[1]
    if isinstance(parse_label(center, "center"), Real) and scale.find(center) is None:
        texts = [str(label) for label in scale.codes or scale.labels]
        is_numeric = all(re.fullmatch(r"-?\d+(\.\d+)?", text) for text in texts)
        numbers = [float(text) for text in texts if is_numeric]
        for index in range(len(numbers) - 1):
            if min(numbers[index : index + 2]) < float(center) < max(numbers[index : index + 2]):
                return index, index + 1
    index = scale.require(center, "center")
    return index - 1, index + 1
