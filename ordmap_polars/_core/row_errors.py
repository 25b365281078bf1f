"""Turns a row's status into an error that shows the row, the cause and the remedy."""

import re
from dataclasses import dataclass
from string.templatelib import Template

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core import shapes
from ordmap_polars._core.plans import CallPlan
from ordmap_polars._core.read_plan import ReadPlan, describe_wrong_length
from ordmap_polars._kernels import codes
from ordmap_polars._labels.inference import is_non_response
from ordmap_polars._labels.scale import is_blank
from ordmap_polars.exceptions import (
    ColumnTypeError,
    InvalidRowError,
    LimitError,
    OrdmapError,
    ScaleError,
)

_STRICT_HINT = t"Or pass strict=False to get null for such rows"


@dataclass(frozen=True)
class RowFailure:
    status: int
    value: object
    length: int
    total: float
    unmatched_labels: list[object]


def create_row_error(plan: CallPlan, failure: RowFailure) -> OrdmapError:
    read = plan.read
    match failure.status:
        case codes.TOO_LONG:
            return LimitError(
                t"a row is past the limit of {MAX_LABELS:,} labels. Use a coarser scale"
            )
        case codes.INVALID_WEIGHT:
            return create_weight_error(failure.total)
        case codes.UNREADABLE_WEIGHT:
            return ColumnTypeError(
                t"`weights` must be a column of numbers, but holds {failure.value!r}. Correct "
                t"it, or set it to null to leave its row out. {shapes.CSV_HINT}"
            )
        case codes.TEXT_FIELDS:
            return ColumnTypeError(
                t"the struct's fields hold text, not numbers, as in {failure.value!r}. Cast them; "
                t"or, {shapes.RATERS_HINT}. {shapes.CSV_HINT}"
            )
        case codes.UNEXPECTED_KEYS:
            remedy = t"drop `classes`" if read.scale else t"pass `labels`, lowest first"
            return ScaleError(t"the row {failure.value!r} names its own labels: {remedy}")
        case codes.TRUTH_OUTSIDE_SCALE:
            return create_label_error(plan.truth_role, failure.unmatched_labels[0], read)
        case codes.OUTSIDE_SCALE if read.kind.name == "answers":
            return create_label_error("answer", failure.unmatched_labels[0], read)
    cause = _describe_cause(read, failure)
    return InvalidRowError(t"the row {failure.value!r} {cause}. {_STRICT_HINT}")


def create_weight_error(weight: float) -> InvalidRowError:
    return InvalidRowError(
        t"the weight {weight} is negative or not finite. Fix it, or set it to null to leave its "
        t"row out"
    )


def create_overflow_error() -> InvalidRowError:
    return InvalidRowError(
        t"the total of a group's weights or counts overflows. Divide them all by one constant"
    )


def create_label_error(role: str, label: object, read: ReadPlan) -> InvalidRowError:
    return InvalidRowError(
        t"the {role} {label!r} is outside the scale {read.scale}. "
        t"{_suggest_remedy(label, read)}. {_STRICT_HINT}"
    )


def _suggest_remedy(label: object, read: ReadPlan) -> Template:
    if is_non_response(label):
        return t"{label!r} is a non-response: list it in `missing`"
    if isinstance(label, str) and re.fullmatch(r"\s*\[.*\]\s*", label):
        return t"If it is the text of several raters' labels, parse it into a list first"
    if isinstance(label, str) and re.fullmatch(r"LABEL_\d+", label):
        return t"Pass `labels` as a map from each of the model's labels to its name, lowest first"
    if read.scale and (closest := read.scale.find_closest(label)) is not None:
        return (
            t"The closest label is {closest!r}: if that is meant, correct the spelling; if "
            t"{label!r} is another point on the scale, correct `labels`"
        )
    return (
        t"If {label!r} stands for no answer, list it in `missing`; if it is a point on the scale, "
        t"correct `labels`"
    )


def _describe_cause(read: ReadPlan, failure: RowFailure) -> Template:
    kind = read.kind
    match failure.status:
        case codes.WRONG_LENGTH:
            return describe_wrong_length(failure.length, read.lengths)
        case codes.NULL_VALUE:
            return t"has a null among its numbers. {_suggest_fill(read)}"
        case codes.NOT_FINITE:
            return (
                t"has NaN or infinity where a finite number is needed. Check the model's output; "
                t'kind="logits" takes -inf as probability 0'
            )
        case codes.NEGATIVE | codes.WRONG_SUM if kind.is_running:
            remedy = (
                t"take the running product of conditional probabilities, such as CORN's"
                if kind.implied_count
                else t"pass `labels` if the last value is left out"
            )
            return (
                t"must {kind.trend} without turning back, as {kind.name} values do. Check "
                t"`kind`, and {remedy}"
            )
        case codes.NEGATIVE:
            return (
                t'has a negative value. For logits or log-probabilities, pass kind="logits"'
                t"{_suggest_answers(read, failure)}"
            )
        case codes.WRONG_SUM:
            return t"sums to {failure.total:.6g}, not 1. {_suggest_kinds(read, failure)}"
        case codes.REPEATED_LABEL:
            return t"repeats a label, and {kind.name} values cannot be added up. Drop the repeat"
        case codes.UNREADABLE_TEXT:
            return (
                t"is not the text of a list of numbers, such as [0.1, 0.9], with decimal points "
                t"and no thousands separators, nor a JSON map or list of pairs. "
                t"{_suggest_text_remedy(str(failure.value))}"
            )
    return _describe_unmatched_labels(read, list(dict.fromkeys(failure.unmatched_labels)))


def _describe_unmatched_labels(read: ReadPlan, labels: list[object]) -> Template:
    named = [label for label in labels if not is_blank(label)]
    label = next(filter(is_non_response, named), next(iter(named), None))
    cause = t"gives mass to {labels or 'a `missing` label'}, outside the scale {read.scale}"
    if read.kind.is_running:
        if label is None or is_non_response(label):
            return (
                t"{cause}. {read.kind.name} values cannot skip a label: convert them to "
                t"probabilities, and list each non-response in `missing`"
            )
        return t"{cause}. {_suggest_remedy(label, read)}"
    remedy = t"Give each value a label" if label is None else _suggest_remedy(label, read)
    return t"{cause}. {remedy}. To drop such mass, raise `unmatched_tolerance`"


def _suggest_fill(read: ReadPlan) -> Template:
    if read.kind.name == "logits":
        return t"If it means probability 0, fill it with -inf"
    if read.kind.is_running:
        return t"If it means probability 0, fill it with the value before it"
    return t'Fill it, or pass kind="counts" if it means 0'


def _suggest_text_remedy(text: str) -> Template:
    if "..." in text:
        return t"It was abridged when it was saved: save it again as JSON"
    if re.match(r"\s*(\[\s*\[|\{.*:\s*\[)", text, re.DOTALL):
        return t"Extract the innermost list that holds one row's numbers or pairs"
    if re.match(r"\s*[\[{(]", text):
        return t"Save it in one of those forms"
    return t'For observed labels, pass kind="answers"'


def _suggest_kinds(read: ReadPlan, failure: RowFailure) -> Template:
    # Only a row that names its labels can leave some out.
    is_keyed = read.shape.is_keyed or (read.shape is shapes.TEXT and ":" in str(failure.value))
    if is_keyed and failure.total < 1:
        if failure.length == 1:
            return shapes.TOP_LABEL_HINT
        return (
            t'For a top-k list, get all labels from the model, or pass kind="counts" to give the '
            t"absent ones probability 0"
        )
    return (
        t'For counts per label or percentages, pass kind="counts"; for logits, "logits"; for '
        t'running totals, "cumulative" or "exceedance"'
        t"{t'' if is_keyed else _suggest_answers(read, failure)}"
    )


def _suggest_answers(read: ReadPlan, failure: RowFailure) -> Template:
    """Raters' numeric labels look like counts or logits."""
    if read.shape.is_keyed or re.search(r"\d\.\d*[1-9]", repr(failure.value)):
        return t""
    if read.shape is shapes.STRUCT:
        return t"; {shapes.RATERS_HINT}"
    parse = t"parse the text into a list and " if read.shape is shapes.TEXT else t""
    return t'; for the labels that several raters gave, {parse}pass kind="answers"'
