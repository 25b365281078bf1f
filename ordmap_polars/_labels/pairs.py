"""Which fields of a pair hold its label and its number. `sql/ordmap.sql` restates the rule."""

import re
from collections.abc import Sequence
from typing import Literal

from ordmap_polars.exceptions import ColumnTypeError

type FieldType = Literal["text", "integer", "float", "other"]

# These match a name in lowercase and without separators, so `logProbability` is `logprobability`.
LABEL_NAMES = "label|(decoded)?token|tok(en)?str|key|class(name)?|category|answer"
NUMBER_NAMES = "score|(log)?(p|probs?|probability)|logit|confidence|count|freq(uency)?"
IDENTIFIER_NAMES = "(token|label|class)?(id|index|idx)|rank|position"
#: The field in which an LLM's generated token holds the candidates for its position.
CANDIDATE_NAMES = "top(log)?probs|(top)?candidates"


def matches_name(pattern: str, name: str) -> bool:
    """Return whether `pattern` matches a field's name, without its case and separators."""
    return bool(re.fullmatch(pattern, re.sub("[^a-z0-9]", "", name.lower())))


def select_pair_fields(fields: Sequence[tuple[str, FieldType]], kind: str) -> tuple[int, int]:
    """Return the indices of the label field and the number field, which must fit `kind`."""
    label_index, number_index = _find_pair_fields(fields)
    number_name, _ = fields[number_index]
    if kind == "logits" and matches_name("prob(ability)?", number_name):
        raise ColumnTypeError(
            t'kind="logits" does not fit the pair\'s field {number_name!r}. If it holds '
            t"probabilities, drop `kind`; if it holds their logarithms, rename it to 'logprob'"
        )
    return label_index, number_index


def _find_pair_fields(fields: Sequence[tuple[str, FieldType]]) -> tuple[int, int]:
    """Find the label field and the number field by name, else by type."""

    def select_named(pattern: str) -> set[int]:
        return {index for index, (name, _) in enumerate(fields) if matches_name(pattern, name)}

    def select_typed(*types: FieldType) -> set[int]:
        return {index for index, (_, field_type) in enumerate(fields) if field_type in types}

    if candidates := select_named(CANDIDATE_NAMES) & select_typed("other"):
        raise ColumnTypeError(
            t"the list holds an LLM's generated tokens, not the candidates for one token. Select "
            t"the element at the rating's position, then its field {fields[min(candidates)][0]!r}"
        )
    texts, numerics = select_typed("text"), select_typed("integer", "float")
    named_labels, named_numbers = select_named(LABEL_NAMES), select_named(NUMBER_NAMES)
    # In {n: 2, stars: 5}, the count comes first.
    counts = select_named("n|len|votes")
    if len(fields) == len(numerics) == 2 and not named_labels | named_numbers and 0 not in counts:
        return 0, 1

    # Hugging Face's fill-mask has an integer `token` beside the text `token_str`.
    labels = named_labels & texts or named_labels or texts - named_numbers or texts
    numbers = (
        named_numbers & numerics
        or named_numbers - labels
        or numerics - labels - select_named(IDENTIFIER_NAMES)
    )
    # In {score: 4, share: 0.3}, the integer is probably the label, despite its name.
    if not labels and not (0 in numbers and fields[0][1] == "integer"):
        labels = numerics - numbers - (counts if numbers <= select_named("score") else set())
    if len(labels) == len(numbers) == 1 and labels <= texts | numerics and numbers <= numerics:
        return labels.pop(), numbers.pop()
    listing = ", ".join(f"{name or index + 1}: {kind}" for index, (name, kind) in enumerate(fields))
    raise ColumnTypeError(
        t"cannot tell the label and the number among the pair's fields ({listing}). Keep one "
        t"text or number field named `label`, and one number field named `score`; or, if "
        t"the fields are labels, select one element of the list"
    )
