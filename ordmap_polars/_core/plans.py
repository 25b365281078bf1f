"""A call's plan, once its columns' types are known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._core import results, shapes
from ordmap_polars._core.calibrator import Calibrator
from ordmap_polars._core.calls import Call
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.functions import NO_PARAMETERS, Aggregate, Parameter, Requirement
from ordmap_polars._core.options import Options, find_class_indices
from ordmap_polars._core.read_plan import ReadPlan, plan_read, select_kind
from ordmap_polars._core.results import Field
from ordmap_polars._labels.fields import validate_field_classes
from ordmap_polars._labels.inference import require_ascending, require_direction
from ordmap_polars.exceptions import (
    ArgumentError,
    ColumnTypeError,
    LimitError,
    OrdmapError,
    ScaleError,
)

#: How kernels see a null option.
_NULL_OPTION = -1.0


class Target(Enum):
    """Where an aggregate's kernel puts a row."""

    STATES = auto()  #: in its group's state
    ROW_STATES = auto()  #: in a state of its own, for an engine that adds those up itself
    PACKED_TERMS = auto()  #: in a binary value that holds its terms


@dataclass(frozen=True)
class Accumulation:
    """How an aggregate adds a row to a state of `state_size` floats."""

    state_size: int
    entry_count: int
    update_with_answer: Callable[..., None] | None = None
    adds_counts: bool = True  #: whether a row of counts weighs as much as its total
    target: Target = Target.STATES
    #: The first half of a split update, and how many floats it gives the plan's `kernel`.
    compute_terms: Callable[..., None] | None = None
    term_count: int = 0


@dataclass(frozen=True)
class RowOption:
    """A number, or one for each label, that kernels read for each row."""

    parameter: Parameter
    width: int
    values: tuple[float, ...] = ()  #: of a constant
    column_type: ColumnType | None = None

    def create_error(self, value: object) -> OrdmapError:
        """Return the error for a value of the column that the kernel refused."""
        name = self.parameter.name
        try:
            length = len(self.parameter.parse(value, name))
        except OrdmapError as error:
            return error
        return ArgumentError(t"a `{name}` is for {length} labels, but the scale has {self.width}")


@dataclass(frozen=True, eq=False)
class CallPlan:
    """All that running a kernel takes, apart from an engine's buffers."""

    read: ReadPlan
    kernel: Callable[..., Any]  #: a row function's, or an aggregate's update
    output: Field | Accumulation
    parameters: RecordValue = NO_PARAMETERS
    truth_type: ColumnType | None = None
    weights_type: ColumnType | None = None
    option: RowOption | None = None
    #: Whether a row with a null truth is left out. If not, its `truth_index` is negative.
    requires_truth: bool = True
    ignores_padding: bool = False
    is_null: bool = False  #: whether the general path reads each row as null
    truth_role: str = "truth"  #: what messages call a value of that column

    @property
    def accumulation(self) -> Accumulation | None:
        return self.output if isinstance(self.output, Accumulation) else None

    @property
    def column_types(self) -> dict[str, ColumnType]:
        """The type of each column that the kernel reads."""
        types = {"p": self.read.column_type, "truth": self.truth_type, "weights": self.weights_type}
        if self.option:
            types[self.option.parameter.name] = self.option.column_type
        return {name: column_type for name, column_type in types.items() if column_type}


def plan_call(call: Call, types: Mapping[str, ColumnType]) -> CallPlan:
    """`types` has "p", and any of "truth", "weights" and a numeric option."""
    function, truth_type, weights_type = call.function, types.get("truth"), types.get("weights")
    if call.arguments.get("calibrator", ()) is None:  # without it, the column may have no scale
        read = plan_read(ColumnType("null", "null"), Options())
        assert not isinstance(function, Aggregate)
        return CallPlan(read, function.kernel, function.result, is_null=True)
    if weights_type:
        validate_weights_type(weights_type)
    lengths = {
        parameter.name: len(value)
        for parameter in function.parameters
        if parameter.is_per_label and isinstance(value := call.arguments.get(parameter.name), tuple)
    }
    options = _apply_calibrator(call, types["p"])
    if (
        isinstance(function, Aggregate)
        and options.kind is None
        and holds_answers(types["p"], options)
    ):
        options = replace(options, kind="answers")
    read = plan_read(types["p"], options, truth_type, next(iter(lengths.values()), None))
    for name, length in lengths.items():
        _validate_label_count(name, length, read)
    _validate_scale(call, read)

    arguments, option = dict(call.arguments), None
    if parameter := function.row_parameter:
        value = arguments.pop(parameter.name, None)
        option = _plan_option(parameter, value, types.get(parameter.name), read)
    inputs = (function.prepare(read, **arguments), truth_type, weights_type, option)
    if isinstance(function, Aggregate):
        accumulation = _plan_accumulation(function, read.label_count)
        return CallPlan(read, function.update, accumulation, *inputs)
    return CallPlan(
        read, function.kernel, function.result, *inputs, ignores_padding=function.ignores_padding
    )


def plan_unpacking(plan: CallPlan, binary_type: ColumnType) -> CallPlan:
    """Plan the step that adds the column of `Target.PACKED_TERMS` to states."""
    assert plan.accumulation is not None
    accumulation = replace(plan.accumulation, compute_terms=None, target=Target.STATES)
    return CallPlan(plan_read(binary_type, Options()), plan.kernel, accumulation, is_null=True)


def holds_answers(column_type: ColumnType, options: Options) -> bool:
    """Return whether a survey statistic reads the column as answers, without kind="answers"."""
    if column_type.category in ("text", "null"):  # text can also hold probabilities
        return options.kind is None and options.scale is not None
    return column_type.is_label and options.kind in (None, "probabilities")


def validate_weights_type(weights_type: ColumnType) -> None:
    if not (weights_type.is_number or weights_type.category == "text"):
        raise ColumnTypeError(t"`weights` must be a column of numbers; got {weights_type}")


def _plan_accumulation(aggregate: Aggregate, label_count: int) -> Accumulation:
    terms_type, compute_terms = aggregate.terms or (None, None)
    return Accumulation(
        aggregate.state_type.measure_size(label_count),
        label_count,
        aggregate.update_with_answer,
        aggregate.adds_counts,
        compute_terms=compute_terms,
        term_count=terms_type.measure_size(label_count) if terms_type else 0,
    )


def _apply_calibrator(call: Call, column_type: ColumnType) -> Options:
    """Read the column as the calibrator's own was read, unless the call says otherwise."""
    options = call.options
    calibrator: Calibrator | None = call.arguments.get("calibrator")
    if calibrator is None or call.is_chained:
        return options
    options = replace(options, kind=options.kind or calibrator.kind)
    if options.classes or not calibrator.classes:
        return options
    shape, _ = shapes.detect_shape(column_type, select_kind(column_type, options).name)
    with_classes = replace(options, classes=calibrator.classes)
    if shape is shapes.STRUCT and options.scale:
        indices = find_class_indices(with_classes, options.scale) or []
        try:
            validate_field_classes(column_type.names, options.scale, indices)
        except ScaleError:  # the fields name their own labels
            return options
    return options if shape.is_keyed else with_classes


def _validate_label_count(name: str, length: int, read: ReadPlan) -> None:
    if length != read.label_count:
        raise ArgumentError(
            t"`{name}` is for {length} labels, but the scale has {read.label_count}"
        )


def _validate_scale(call: Call, read: ReadPlan) -> None:
    function, scale = call.function, read.scale
    if scale is None:
        if isinstance(function, Aggregate):
            raise ScaleError(t"`{function.name}` needs `labels`, lowest first")
        if Requirement.SCALE in function.requirements:
            raise ScaleError(
                t"a list's positions have no names, so the given label cannot be found: "
                t"pass `labels`, lowest first"
            )
        return
    is_from_fields = call.options.scale is None and read.column_type.category == "struct"
    if is_from_fields and function.result == results.LIST:
        raise ScaleError(t"a list drops the struct's names: pass `labels` to fix its order")
    if len(scale) > function.max_label_count:
        raise LimitError(
            t"`{function.name}` takes at most {function.max_label_count:,} labels; got "
            t"{len(scale):,}. Use a coarser scale"
        )
    if Requirement.DIRECTION in function.requirements:
        require_direction(scale, f"`{function.name}`")
    if Requirement.ASCENT in function.requirements:
        require_ascending(scale, f"`{function.name}`")


def _plan_option(
    parameter: Parameter, value: Any, column_type: ColumnType | None, read: ReadPlan
) -> RowOption:
    if column_type is None:
        values = value if isinstance(value, tuple) else (_NULL_OPTION if value is None else value,)
        return RowOption(parameter, len(values), values)
    if column_type.is_number:
        return RowOption(parameter, 1, column_type=column_type)
    is_list = column_type.category == "list" and column_type.children[0].is_number
    if not (is_list and parameter.is_per_label):
        raise ColumnTypeError(t"`{parameter.name}` must be a column of numbers; got {column_type}")
    if not read.label_count:
        raise ScaleError(
            t"a column with a `{parameter.name}` per label needs `labels`, lowest first"
        )
    _validate_label_count(parameter.name, column_type.array_size or read.label_count, read)
    return RowOption(parameter, read.label_count, column_type=column_type)
