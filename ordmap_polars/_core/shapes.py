"""One record for each shape of column, and which shape a column's type has."""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template
from typing import Any

from ordmap_polars._core.column_types import ColumnPath, ColumnType
from ordmap_polars._kernels import keyed, positional, text
from ordmap_polars._labels.pairs import (
    CANDIDATE_NAMES,
    LABEL_NAMES,
    POSITION_HINT,
    TRIPLE_HINT,
    Fields,
    FieldType,
    matches_name,
    select_pair_fields,
)
from ordmap_polars.exceptions import ColumnTypeError


@dataclass(frozen=True)
class Shape:
    name: str
    load: Callable[..., int]
    is_keyed: bool = False  #: whether every row names its own labels
    #: Where the unrolled path applies, its `find_complete_rows` and `gather_complete_row`:
    #: for rows that fit the stack, and for wider ones.
    narrow_kernels: tuple[Callable[..., Any], Callable[..., None]] | None = None
    wide_kernels: tuple[Callable[..., Any], Callable[..., None]] | None = None


LIST = Shape(
    "list",
    positional.load_list,
    narrow_kernels=(positional.find_complete_lists, positional.gather_complete_list),
)
STRUCT = Shape(
    "struct",
    positional.load_struct,
    narrow_kernels=(positional.find_complete_structs, positional.gather_complete_struct),
    wide_kernels=(positional.find_complete_structs, positional.gather_wide_struct),
)
#: What a CSV reader makes of a file that has only a header.
TEXT_STRUCT = Shape("text struct", positional.load_text_struct)
TEXT = Shape("text", text.load_text)
PAIRS = Shape("pairs", keyed.load_pairs, is_keyed=True)
ANSWER = Shape(
    "answer",
    keyed.load_answer,
    is_keyed=True,
    narrow_kernels=(keyed.find_known_answers, keyed.gather_answer),
)
ANSWER_LIST = Shape("answer list", keyed.load_answer_list, is_keyed=True)

CSV_HINT = (
    t"In a CSV file, look for spaces or words among the numbers and for an empty column, and check "
    t"the reader's separator, decimal separator and null values"
)
RATERS_HINT = t'if the fields hold raters\' labels, gather them in a list and pass kind="answers"'
TOP_LABEL_HINT = (
    t"One label and its score are not a distribution. Get all labels from the model: set `top_k` "
    t"to None in a Hugging Face pipeline, or request an LLM's `top_logprobs`"
)

ROOT_PATH: ColumnPath = (-1, 0)
_LIST_PATHS = (ROOT_PATH, (0, 0))
_FIELD_TYPES: frozendict[str, FieldType] = frozendict(
    text="text", enum="text", integer="integer", float="float", null="float"
)


def get_enum_type(column_type: ColumnType) -> ColumnType | None:
    """Return the enum of a column of answers or of lists of answers."""
    element = column_type.children[0] if column_type.category == "list" else column_type
    return element if element.category == "enum" else None


def detect_shape(column_type: ColumnType, kind: str) -> tuple[Shape, tuple[ColumnPath, ...]]:
    """Return the shape, and the paths of the arrays that its loader reads."""
    category, children = column_type.category, column_type.children
    if kind == "answers":
        if column_type.is_label:
            return ANSWER, (ROOT_PATH,)
        if category == "list" and children[0].is_label:
            return ANSWER_LIST, _LIST_PATHS
        raise ColumnTypeError(
            t'kind="answers" takes a column of labels, or of lists of labels; got {column_type}. '
            t"Gather several raters' columns in a list, cast another type of label to text, or "
            t"drop `kind` for probabilities"
        )
    if category in ("text", "null"):
        return TEXT, (ROOT_PATH,)
    if category == "struct" and children:
        paths = (ROOT_PATH, *((0, index) for index in range(len(children))))
        if all(child.category == "text" for child in children):
            return TEXT_STRUCT, paths
        _validate_fields(column_type)
        return STRUCT, paths
    if category == "list" and children[0].is_number:
        return LIST, _LIST_PATHS
    if category == "map":
        key, value = children[0].children
        if key.is_label and value.is_number:
            return PAIRS, (*_LIST_PATHS, (1, 0), (1, 1))
        if len(value.children) >= 2:  # such as vLLM's map from token id to pair
            return PAIRS, (*_LIST_PATHS, (1, 1), *_find_pair_paths(value, 2))
    elif category == "list" and len(children[0].children) >= 2:
        return PAIRS, (*_LIST_PATHS, *_find_pair_paths(children[0], 1))
    raise ColumnTypeError(
        t"expected a list, array or struct of numbers, a map or list of (label, number) pairs, or "
        t"the text of one; got {column_type}. {_suggest_shape(column_type)}"
    )


def describe_pair_fields(pair_type: ColumnType) -> Fields:
    return [
        (name, _FIELD_TYPES.get(child.category, "other"))
        for name, child in zip(pair_type.names, pair_type.children, strict=True)
    ]


def _find_pair_paths(pair_type: ColumnType, parent: int) -> list[ColumnPath]:
    return [(parent, index) for index in select_pair_fields(describe_pair_fields(pair_type))]


def _suggest_shape(column_type: ColumnType) -> Template:
    """Return the remedy for a type that has no shape."""
    match column_type:
        case ColumnType("list", children=(ColumnType("map" | "struct"),)):
            return POSITION_HINT
        case ColumnType("list", children=(ColumnType("list"),)):
            return t"Select the list that holds one row's numbers or pairs. {TRIPLE_HINT}"
        case ColumnType("list", children=(ColumnType("text"),)):
            return (
                t"If it holds numbers stored as text, cast them to floats; for several raters' "
                t'labels, pass kind="answers" and `labels`'
            )
        case ColumnType("map", children=(ColumnType(children=(_, ColumnType("text"))),)):
            return t"Its numbers are stored as text: cast them to floats"
    return (
        t'Gather separate columns in a struct; for observed labels, pass kind="answers" and '
        t"`labels`"
    )


def _validate_fields(struct: ColumnType) -> None:
    for name, child in zip(struct.names, struct.children, strict=True):
        if not child.is_number:
            raise ColumnTypeError(
                t"the struct's field {name!r} holds {child}, not numbers. {_suggest_field(struct)}"
            )


def _suggest_field(struct: ColumnType) -> Template:
    """Return the remedy for a struct that has a field of another type than numbers."""
    fields = dict(zip(struct.names, struct.children, strict=True))
    lists = {name: child.children[0] for name, child in fields.items() if child.category == "list"}
    if candidates := [name for name in lists if matches_name(CANDIDATE_NAMES, name)]:
        return t"For an LLM's output, select the field {candidates[0]!r}"
    # A zero-shot pipeline sorts both lists by score, so the scores alone are in no fixed order.
    if len(lists) > 1 and any(element.category == "text" for element in lists.values()):
        return t"Combine the list of labels and the list of numbers into a map or a list of pairs"
    if any(
        child.category == "text" and matches_name(LABEL_NAMES, n) for n, child in fields.items()
    ):
        return t"{TOP_LABEL_HINT}. If the other fields hold those, drop this one"
    if lists or any(child.category in ("map", "struct") for child in struct.children):
        return (
            t"Select the field that holds the probabilities, such as a Spark vector's 'values', "
            t"and pass `labels`"
        )
    return t"Drop it, or cast it if it holds a label's numbers. {CSV_HINT}"
