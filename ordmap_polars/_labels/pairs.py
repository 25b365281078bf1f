"""Which fields of a pair hold its label and its number. `sql/ordmap.sql` restates the rule."""

import re
from collections.abc import Sequence
from string.templatelib import Template
from typing import Literal

from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ColumnTypeError

type FieldType = Literal["text", "integer", "float", "other"]
type Fields = Sequence[tuple[str, FieldType]]

# These match a name in lowercase and without separators, so `logProbability` is `logprobability`.
TOKEN_NAMES = "(decoded)?token|tok(en)?str"
LABEL_NAMES = f"label|{TOKEN_NAMES}|key|class(name)?|category|answer"
NUMBER_NAMES = "score|(log)?(p|probs?|probability)|logit|confidence|count|freq(uency)?"
LOGPROB_NAMES = "log(p|probs?|probability)"
IDENTIFIER_NAMES = "(token|label|class)?(id|index|idx)|rank|position"
#: The field in which an LLM's generated token holds the candidates for its position.
CANDIDATE_NAMES = "top(log)?probs|(top)?candidates"

POSITION_HINT = (
    t"For a list of one map per position, select one element of the list, at the rating's "
    t'position, and pass kind="logprobs" if it holds log-probabilities'
)
TRIPLE_HINT = t"Convert [logprob, id, token] triples to pairs with the fields `token` and `logprob`"


def matches_name(pattern: str, name: str) -> bool:
    """Return whether `pattern` matches a field's name, without its case and separators."""
    return bool(re.fullmatch(pattern, re.sub("[^a-z0-9]", "", name.lower())))


def select_pair_fields(fields: Fields, scale: Scale | None = None) -> tuple[int, int]:
    """Return the indices of the label field and the number field."""
    if indices := find_pair_fields(fields, scale):
        return indices
    raise ColumnTypeError(describe_malformed_pair(fields))


def select_pair_kind(number_name: str, kind: str) -> str:
    """Return the kind as which a number field is read: its name can say that it is a logarithm."""
    if kind in ("logits", "logprobs") and matches_name("prob(ability)?", number_name):
        raise ColumnTypeError(
            t'kind="{kind}" does not fit the pair\'s field {number_name!r}. If it holds '
            t"probabilities, drop `kind`; if it holds their logarithms, rename it to 'logprob'"
        )
    is_logprobs = kind in ("probabilities", "logits") and matches_name(LOGPROB_NAMES, number_name)
    return "logprobs" if is_logprobs else kind


def find_pair_fields(fields: Fields, scale: Scale | None = None) -> tuple[int, int] | None:
    """Find the label field and the number field by name, else by type. None if that fails."""
    if candidates := _select_named(fields, CANDIDATE_NAMES) & _select_typed(fields, "other"):
        raise ColumnTypeError(
            t"the list holds an LLM's generated tokens, not the candidates for one token. Select "
            t"the element at the rating's position, then its field {fields[min(candidates)][0]!r}"
        )
    texts, numerics = _select_typed(fields, "text"), _select_typed(fields, "integer", "float")
    named_labels = _select_named(fields, LABEL_NAMES)
    named_numbers = _select_named(fields, NUMBER_NAMES)
    # In {n: 2, stars: 5}, the count comes first.
    counts = _select_named(fields, "n|len|votes")
    if len(fields) == len(numerics) == 2 and not named_labels | named_numbers and 0 not in counts:
        return None if scale and _are_map_entries(fields, scale) else (0, 1)

    # Hugging Face's fill-mask has an integer `token` beside the text `token_str`.
    labels = named_labels & texts or named_labels or texts - named_numbers or texts
    numbers = (
        named_numbers & numerics
        or named_numbers - labels
        or numerics - labels - _select_named(fields, IDENTIFIER_NAMES)
    )
    # In {score: 4, share: 0.3}, the integer is probably the label, despite its name.
    if not labels and not (0 in numbers and fields[0][1] == "integer"):
        is_score = numbers <= _select_named(fields, "score")
        labels = numerics - numbers - (counts if is_score else set())
    if len(labels) == len(numbers) == 1 and labels <= texts | numerics and numbers <= numerics:
        return labels.pop(), numbers.pop()
    return None


def describe_malformed_pair(fields: Fields) -> Template:
    """Return the cause and the remedy where `find_pair_fields` fails."""
    remedy = t"Keep one text or number field named `label`, and one number field named `score`"
    types = [field_type for _, field_type in fields]
    if text_numbers := _select_named(fields, NUMBER_NAMES) & _select_typed(fields, "text"):
        name, _ = fields[min(text_numbers)]
        remedy = t"The number {name!r} is stored as text: convert it to a float"
    elif types == ["float", "integer", "text"]:
        remedy = t"{remedy}. {TRIPLE_HINT}"
    elif {*types} <= {"float", "integer"}:
        remedy = t"{remedy}. {POSITION_HINT}"
    listing = ", ".join(f"{name or index + 1}: {kind}" for index, (name, kind) in enumerate(fields))
    return t"cannot tell the label and the number among the pair's fields ({listing}). {remedy}"


def _select_named(fields: Fields, pattern: str) -> set[int]:
    return {index for index, (name, _) in enumerate(fields) if matches_name(pattern, name)}


def _select_typed(fields: Fields, *types: FieldType) -> set[int]:
    return {index for index, (_, field_type) in enumerate(fields) if field_type in types}


def _are_map_entries(fields: Fields, scale: Scale) -> bool:
    """Return whether the fields are named by labels, as in {"5": -0.1, "4": -2.4}."""
    is_tuple = fields[0] == ("0", "integer") and fields[1][0] == "1"
    return not is_tuple and any(name and scale.find(name) is not None for name, _ in fields)
