"""The one rule for scales, explicit or inferred. It refuses a scale, and never reorders it."""

from collections.abc import Sequence
from string.templatelib import Template

from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.non_responses import find_non_responses
from ordmap_polars._labels.order import (
    WordOrder,
    classify_spelling,
    classify_words,
    has_unordered_numbers,
)
from ordmap_polars._labels.scale import NO_MISSING, Scale
from ordmap_polars._labels.spelling import is_alphabetical
from ordmap_polars.exceptions import ScaleError


def validate_scale(scale: Scale, missing: Scale | None, source: str | None = None) -> None:
    """Raise if `scale`, from which `missing` is removed, would give wrong results.

    `source` describes what an inferred scale came from. Nobody chose the order of such a scale,
    so one sign of a wrong order refuses it, where explicit `labels` need two.
    """
    if missing != NO_MISSING:
        _validate_responses(scale, missing, source)
    if source is None:
        _validate_explicit_order(scale)
    else:
        _validate_inferred_order(scale, source)


def suggest_order(scale: Scale, indices: Sequence[int]) -> Template:
    """Return the arguments that put the labels of `scale` in the order of `indices`."""
    return (
        t"Pass labels={scale.select_labels(indices).to_argument():literal}; if a row is a list of "
        t"numbers in the present order, also pass classes={[*scale.full_scale.labels]:literal}"
    )


def _validate_responses(scale: Scale, missing: Scale | None, source: str | None) -> None:
    named, coded = find_non_responses(scale)
    indices = named | coded
    if source is None:
        # One non-response between explicit labels is their midpoint, but 99 would be a score.
        midpoints = _select_interior(indices, len(scale))
        if len(midpoints) == 1:
            indices -= midpoints if scale.codes else midpoints - coded
    if not indices:
        return
    found = [scale.labels[index] for index in sorted(indices)]
    codes = [code for code, index in scale.entries if index in indices]
    listed = [*(missing.labels if missing else ()), *(codes or found)]
    alternative = t"remove the others from `labels` and the data, and " if missing else t""
    raise create_error(
        ScaleError,
        t"{source or '`labels`'} include the non-response labels or codes {found!r}, "
        t"which have no rank. Pass missing={listed:literal}. Or, if they are points on the "
        t"scale, {alternative}pass missing=False",
    )


def _select_interior(indices: set[int], label_count: int) -> set[int]:
    """Return the `indices` that have another label on both sides."""
    others = [index for index in range(label_count) if index not in indices]
    return {index for index in indices if others and others[0] < index < others[-1]}


def _validate_explicit_order(scale: Scale) -> None:
    if scale.codes is None and not isinstance(scale.labels[0], str):
        numbers = [*map(float, scale.texts)]
        if numbers == sorted(numbers):  # the usual case, at a tenth of the cost
            return
    names = [text.strip() for text in scale.texts]
    for texts in (names, [str(code).strip() for code in scale.codes or ()]):
        if texts and is_alphabetical(texts) and has_unordered_numbers(texts):
            raise ScaleError(
                t"`labels` {texts!r} are numbers sorted as text. Put the lowest first, and pass "
                t"a list's own order as `classes`"
            )
    if is_alphabetical(names) and (order := classify_words(names)).trend == "mixed":
        indices = _sort_by_rank(order)
        remedy = t"Put the lowest first, and pass a list's own order as `classes`"
        raise create_error(
            ScaleError,
            t"`labels` {scale} are sorted as text, not in scale order, as a model's `classes` "
            t"are. {suggest_order(scale, indices) if indices else remedy}",
        )


def _validate_inferred_order(scale: Scale, source: str) -> None:
    names = [text.strip() for text in scale.texts]
    order = classify_words(names)
    if not order.ranks and classify_spelling(names) == "sorted":
        raise ScaleError(
            t"{source} {scale} look sorted as text, or have numbers out of order. "
            t"Pass `labels`, lowest first"
        )
    if order.trend == "mixed":
        cause = "look sorted as text" if is_alphabetical(names) else "are in a mixed order"
        labels = [scale.labels[index] for index in _sort_by_rank(order)]
        example = t", such as {labels:literal}" if labels else t""
        raise create_error(
            ScaleError,
            t"{source} {scale} {cause}, not in scale order. Pass `labels`, lowest first{example}",
        )


def _sort_by_rank(order: WordOrder) -> list[int]:
    """Return the label indices in ascending order, or none if the ranks leave it open."""
    ranks = order.ranks or ()
    return sorted(range(len(ranks)), key=ranks.__getitem__) if len(set(ranks)) == len(ranks) else []
