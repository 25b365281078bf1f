"""Turns a SQL call's argument types and constants into its handler."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ordmap_polars._core import shapes
from ordmap_polars._core.calls import create_call, parse_argument
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.finalizer import Finalizer
from ordmap_polars._core.functions import Aggregate, Entry
from ordmap_polars._core.options import Options, parse_options
from ordmap_polars._core.plans import CallPlan, plan_call
from ordmap_polars._core.program import OutputFormat, Program
from ordmap_polars._core.read_plan import select_kind
from ordmap_polars._core.shapes import detect_shape, get_enum_type
from ordmap_polars._duckdb.handlers import PlannedCallHandler
from ordmap_polars._duckdb.kernels.records import Finalization
from ordmap_polars._duckdb.results import create_enum_type, create_result_format
from ordmap_polars._duckdb.values import encode_labels
from ordmap_polars._kernels import codes
from ordmap_polars.exceptions import ArgumentError

_OPTION_NAMES = ("labels", "classes", "kind", "strict", "missing", "unmatched_tolerance")


@dataclass(frozen=True)
class SqlCall:
    function: Entry
    types: frozendict[str, ColumnType]  #: of all parameters, in order
    constants: frozendict[str, Any] = field(compare=False)
    #: Unlike the constants' own equality, their text depends on a map's order.
    _identity: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_identity", repr(self.constants))


def find_label_type(call: SqlCall, plan: CallPlan | None) -> ColumnType | None:
    """Return the type in which labels come back, or None for indexes.

    Constant text becomes an ENUM, which sorts in scale order. `plan` is None where options vary,
    and the ENUM then has `missing` labels too.
    """
    labels_type, column_type = call.types["labels"], call.types["p"]
    if labels_type.category == "null":
        if column_type.category != "struct":
            return get_enum_type(column_type)
        names = list(column_type.names)
    else:
        element = labels_type.children[0]
        element = element.children[1] if labels_type.category == "map" else element
        if element.category != "text" or "labels" not in call.constants:
            return element
        names = _list_labels(call.constants["labels"])
    return create_enum_type(plan.read.scale.texts if plan and plan.read.scale else names)


def validate_constants(call: SqlCall) -> None:
    options, constants = _parse_constant_options(call), call.constants
    if "kind" in constants and options.kind:
        detect_shape(call.types["p"], select_kind(call.types["p"], options).name)
    for parameter in call.function.parameters:
        if parameter.name in constants:
            parse_argument(parameter, constants[parameter.name])


def plan_sql_call(call: SqlCall) -> CallPlan:
    constants, function = call.constants, call.function
    is_unweighted = type(constants.get("weights")) is int and constants["weights"] == 1
    names = {"p", "truth", *([] if is_unweighted else ["weights"])}
    if function.row_parameter and function.row_parameter.name not in constants:
        names.add(function.row_parameter.name)
    return plan_call(
        create_call(function.name, _parse_constant_options(call), constants),
        {name: column_type for name, column_type in call.types.items() if name in names},
    )


def create_handler(
    call: SqlCall, plan: CallPlan, label_type: ColumnType | None
) -> PlannedCallHandler:
    function, read, labels = call.function, plan.read, []
    if function.result.has_labels and read.full_scale:
        # A constant keeps the type's own values, such as decimals.
        all_labels = _list_labels(call.constants["labels"] or read.full_scale.labels)
        labels = [all_labels[index] for index in read.kept_indices]
    label_values, long_labels = encode_labels(labels, label_type) if label_type else (b"", None)
    result = create_result_format(function.result, read.label_count, label_values, long_labels)
    output = OutputFormat(codes.OFFSET_LENGTH_PAIRS, label_values, first_index=1)
    handler = PlannedCallHandler(Program(plan, output), list(call.types))
    handler.record.attach(result=result)
    result.marks_lists = read.scale is not None
    if read.shape is shapes.LIST and read.column_types[1].storage == codes.FLOAT64:
        is_converted = read.kind.name not in ("probabilities", "counts")
        handler.record.refuses_marked_lists = is_converted or read.label_indices is not None
    if isinstance(function, Aggregate):
        finalizer = Finalizer(function, plan.parameters, read.label_count)
        finalization = Finalization(kernel=finalizer.link_kernel())
        finalization.attach(task=finalizer.create_task(), result=result)
        handler.set_finalization(finalization)
    return handler


def _list_labels(labels: Any) -> list[Any]:
    """Adjacent codes with one name are one label."""
    return list(dict.fromkeys(labels.values() if isinstance(labels, Mapping) else labels))


def _parse_constant_options(call: SqlCall) -> Options:
    constants, labels_type = call.constants, call.types["labels"]
    is_null = constants.get("labels", ()) is None and labels_type.category != "null"
    if is_null or labels_type.category not in ("null", "list", "map"):
        raise ArgumentError(
            t"`labels` must be a list or a MAP that is not NULL; got {labels_type}. Name each "
            t'option, as in kind="counts". DuckDB drops such names beside *COLUMNS: gather those '
            t"columns in a subquery first"
        )
    return parse_options(**{name: constants[name] for name in _OPTION_NAMES if name in constants})
