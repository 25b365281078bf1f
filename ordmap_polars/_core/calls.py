"""A call of a function: its validated arguments, and its plan once the column types are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ordmap_polars._core import functions
from ordmap_polars._core.arguments import parse_ties
from ordmap_polars._core.calibrator import Calibrator
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.functions import Function, Result
from ordmap_polars._core.options import Options, validate_classes_have_labels
from ordmap_polars._core.read_plan import ReadPlan, plan_read
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError, ScaleError


@dataclass(frozen=True)
class Call:
    function: Function
    options: Options
    argument: Any = None
    ties: str = "upper"


@dataclass(frozen=True, eq=False)
class CallPlan:
    """All that running a kernel takes, apart from an engine's buffers."""

    read: ReadPlan
    kernel: Callable[..., Any]
    result: Result
    parameters: Sequence[float] = ()
    truth_type: ColumnType | None = None
    weights_type: ColumnType | None = None
    #: Whether a row with a null truth is left out. If not, its `truth_index` is negative.
    requires_truth: bool = True
    state_size: int = 0  #: for an aggregate, how many sums a group has
    ignores_padding: bool = False
    is_finalizer: bool = False  #: whether the rows are an aggregate's sums
    adds_counts: bool = True  #: whether a row of counts weighs as much as its total
    truth_role: str = "truth"  #: what messages call a value of that column


def create_call(
    function: Function, options: Options, argument: object = None, ties: object = "upper"
) -> Call:
    """Validate all that does not depend on a column's type."""
    if parameter := function.parameter:
        argument = parameter.parse(argument, parameter.name)
    if isinstance(argument, Calibrator) and options.scale is None:
        options = replace(options, scale=argument.scale)
    validate_classes_have_labels(options)
    call = Call(function, options, argument, parse_ties(ties))
    if options.scale and function.needs_scale:
        function.prepare(argument, call.ties, options.scale.remove(options.missing))
    return call


def inherit_scale(call: Call, source_scale: Scale) -> Call:
    """Adapt a call to a list whose positions are known to hold `source_scale`."""
    options = call.options
    if options.scale is None:
        return replace(call, options=replace(options, scale=source_scale))
    # Other labels rename the positions, but the same labels in another order are matched.
    indices = {options.scale.find(label) for label in source_scale.labels}
    if options.classes is None and None not in indices and len(indices) == len(source_scale):
        return replace(call, options=replace(options, classes=source_scale))
    return call


def plan_call(
    call: Call,
    column_type: ColumnType,
    truth_type: ColumnType | None = None,
    weights_type: ColumnType | None = None,
) -> CallPlan:
    function, parameter = call.function, call.function.parameter
    if weights_type:
        validate_weights_type(weights_type)
    entry_count = len(call.argument) if parameter and parameter.has_entry_per_label else None
    read = plan_read(column_type, call.options, truth_type, entry_count)

    if parameter and entry_count not in (None, read.label_count):
        raise ArgumentError(
            t"`{parameter.name}` is for {entry_count} labels, but the scale has {read.label_count}"
        )
    if read.scale is None and function.needs_scale:
        raise ScaleError(
            t"a list's positions have no names, so the given label cannot be found: "
            t"pass `labels`, lowest first"
        )
    if call.options.scale is None and not read.shape.is_keyed:
        if function.finalizer and read.scale is None:
            raise ScaleError(t"`{function.name}` needs `labels`, lowest first")
        returns_list = function.final_result is functions.LIST
        if returns_list and column_type.category == "struct":
            raise ScaleError(t"a list drops the struct's names: pass `labels` to fix its order")
    if read.scale and function.needs_direction:
        require_direction(read.scale, f"`{function.name}`")

    parameters = function.prepare(call.argument, call.ties, read.scale)
    return CallPlan(
        *(read, function.kernel, function.result, parameters, truth_type, weights_type),
        state_size=read.label_count,
        ignores_padding=function.ignores_padding,
    )


def plan_finalizer(call: Call, scale: Scale, sums_type: ColumnType) -> CallPlan:
    """Plan the last step of an aggregate, which reads each group's sums as counts."""
    assert call.function.finalizer is not None
    finalizer = Call(call.function.finalizer, Options(scale, kind="counts"), ties=call.ties)
    return replace(plan_call(finalizer, sums_type), is_finalizer=True)


def validate_weights_type(weights_type: ColumnType) -> None:
    if not (weights_type.is_number or weights_type.category == "text"):
        raise ColumnTypeError(t"`weights` must be a column of numbers; got {weights_type}")
