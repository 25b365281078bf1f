"""The types of the registry's entries."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Flag, auto
from functools import cached_property
from typing import Any

from ordmap_polars._compiler.language import RecordValue, describe_record
from ordmap_polars._compiler.states import State
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.results import Field, describe_result
from ordmap_polars._kernels.records import NoParameters

NO_PARAMETERS = describe_record(NoParameters)


class Requirement(Flag):
    """What a function needs beside its column."""

    NONE = 0
    TRUTH = auto()
    SCALE = auto()
    DIRECTION = auto()  #: an inferred scale must have a sure direction
    ASCENT = auto()  #: nor may an explicit one descend


@dataclass(frozen=True)
class Parameter:
    """A function's own parameter. A leading one precedes `labels`; any other must be named."""

    name: str
    parse: Callable[[Any, str], Any]
    is_leading: bool = True
    is_required: bool = True
    default: str | float | None = None
    #: Whether None is a value. It gives a null result, unless it is the default.
    is_nullable: bool = False
    #: Whether a tuple has an entry for each label.
    is_per_label: bool = False
    #: For a number that kernels read for each row, and so may be a column: its least and its
    #: greatest value.
    row_range: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    description: str
    example: str  #: the arguments of an example in SQL
    _: KW_ONLY
    parameters: tuple[Parameter, ...] = ()
    #: Takes the read plan and, by name, the arguments that have no `row_range`.
    prepare: Callable[..., RecordValue] = lambda _: NO_PARAMETERS
    requirements: Requirement = Requirement.NONE
    max_label_count: int = MAX_LABELS
    #: None leaves it to a calibrator or, in an aggregate, to the column's type.
    default_kind: str | None = "probabilities"

    @cached_property
    def row_parameter(self) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.row_range), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class RowFunction(Function):
    kernel: Callable[..., Any]
    result: Field
    #: Whether further labels of probability 0 leave the result as it is.
    ignores_padding: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Aggregate(Function):
    """Its kernels have the signatures of the abstract ones in `_kernels/aggregation.py`."""

    state_type: type[State]
    update: Callable[..., None]
    #: Splits an update that computes much: a type, and the `compute_terms` kernel that fills it.
    #: `update` is then an `update_state_with_terms`.
    terms: tuple[type[State], Callable[..., None]] | None = None
    #: Replaces `update` for a column of observed answers.
    update_with_answer: Callable[..., None] | None = None
    finalize: Callable[..., bool]
    result_type: type[State]
    #: Whether a row of counts weighs as much as its total.
    adds_counts: bool = True

    @cached_property
    def result(self) -> Field:
        return describe_result(self.result_type)


type Entry = RowFunction | Aggregate
