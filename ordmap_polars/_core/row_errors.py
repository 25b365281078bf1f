"""Turns a row's status into an error that shows the row, the cause and the remedy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string.templatelib import Template

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core import shapes
from ordmap_polars._core.kinds import InputKind
from ordmap_polars._core.label_errors import STRICT_HINT, create_label_error, describe_unmatched
from ordmap_polars._core.plans import CallPlan
from ordmap_polars._core.read_plan import ReadPlan, describe_wrong_length
from ordmap_polars._kernels import codes
from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.pairs import POSITION_HINT, TRIPLE_HINT, Fields, describe_malformed_pair
from ordmap_polars.exceptions import (
    ColumnTypeError,
    InvalidRowError,
    LimitError,
    OrdmapError,
    ScaleError,
)

_NUMBER = r"-?[\d.]++(?:[eE][+-]?\d++)?"
#: The remedy for unreadable text is that of the first pattern which matches at its start.
_TEXT_REMEDIES = (
    (r".*\.\.\.", t"It was abridged when it was saved: save it again as JSON"),
    (rf"\[\s*+[\[(]\s*+{_NUMBER}\s*+,\s*+\d++\s*+,\s*+['\"nN]", TRIPLE_HINT),
    (r"\[\s*+\[|\{.*:\s*+\[", t"Extract the innermost list that holds one row's numbers or pairs"),
    (rf"\[\s*+\{{[^{{}}:]++:\s*+{_NUMBER}\s*+\}}", POSITION_HINT),
    (
        rf"(?:[\[(]|\{{.*:)\s*+['\"]{_NUMBER}['\"]",
        t"Its numbers are stored as text: save them without quotes. For several raters' labels, "
        t'parse the text into a list and pass kind="answers"',
    ),
    (r"[\[{(]", t"Save it in one of those forms, with 2 to 40 fields in a pair"),
)


@dataclass(frozen=True)
class RowFailure:
    status: int
    value: object
    kind: InputKind  #: the plan's, unless a row of text names its numbers as log-probabilities
    length: int
    total: float
    unmatched_masses: Mapping[object, float]  #: by label
    pair_fields: Fields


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
            return create_label_error(plan.truth_role, next(iter(failure.unmatched_masses)), read)
        case codes.OUTSIDE_SCALE if read.kind.name == "answers":
            return create_label_error("answer", next(iter(failure.unmatched_masses)), read)
    cause = _describe_cause(read, failure)
    return create_error(InvalidRowError, t"the row {failure.value!r} {cause}. {STRICT_HINT}")


def create_weight_error(weight: float) -> InvalidRowError:
    return InvalidRowError(
        t"the weight {weight} is negative or not finite. Fix it, or set it to null to leave its "
        t"row out"
    )


def create_overflow_error() -> InvalidRowError:
    return InvalidRowError(
        t"the total of a group's weights or counts overflows. Divide them all by one constant"
    )


def _describe_cause(read: ReadPlan, failure: RowFailure) -> Template:
    kind = failure.kind
    match failure.status:
        case codes.WRONG_LENGTH:
            return describe_wrong_length(failure.length, read.lengths)
        case codes.NULL_VALUE:
            return t"has a null among its numbers. {_suggest_fill(kind)}"
        case codes.NOT_FINITE if kind.name == "logprobs":
            return t"has NaN, or a value whose exponential is infinite. Check the model's output"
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
                t'has a negative value. For log-probabilities, pass kind="logprobs"; for logits, '
                t'pass kind="logits"{_suggest_answers(read, failure)}'
            )
        case codes.WRONG_SUM if kind.name == "logprobs":
            return (
                t"has exponentials that sum to {failure.total:.6g}, not 1. Pass the natural "
                t"logarithms of one position's probabilities. For unnormalised logits, pass "
                t'kind="logits", and name a pair\'s number `logit`'
            )
        case codes.UNLISTED_MASS:
            return (
                t"lists only {100 * failure.total:.3g}% of the probability, and the rest could "
                t"change the result. Request more candidates, or raise `unmatched_tolerance`"
            )
        case codes.MALFORMED_PAIR:
            return t"has a malformed pair: {describe_malformed_pair(failure.pair_fields)}"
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
    return describe_unmatched(read, failure.unmatched_masses)


def _suggest_fill(kind: InputKind) -> Template:
    if kind.name in ("logits", "logprobs"):
        return t"If it means probability 0, fill it with -inf"
    if kind.is_running:
        return t"If it means probability 0, fill it with the value before it"
    return t'Fill it, or pass kind="counts" if it means 0'


def _suggest_text_remedy(text: str) -> Template:
    for pattern, remedy in _TEXT_REMEDIES:
        if re.match(pattern, text.lstrip(), re.DOTALL):
            return remedy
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
    if read.shape.is_keyed or re.search(r"\d\.0*+[1-9]", repr(failure.value)):
        return t""
    if read.shape is shapes.STRUCT:
        return t"; {shapes.RATERS_HINT}"
    parse = t"parse the text into a list and " if read.shape is shapes.TEXT else t""
    return t'; for the labels that several raters gave, {parse}pass kind="answers"'
