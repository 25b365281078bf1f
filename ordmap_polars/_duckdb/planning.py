"""Turns a SQL call's argument types and constants into its site."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ordmap_polars._core import functions
from ordmap_polars._core.arguments import parse_ties
from ordmap_polars._core.calls import CallPlan, create_call, plan_call, plan_finalizer
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.functions import Function
from ordmap_polars._core.options import Options, parse_options
from ordmap_polars._core.program import OutputFormat, Program
from ordmap_polars._core.read_plan import select_kind
from ordmap_polars._core.shapes import detect_shape, get_enum_type
from ordmap_polars._duckdb import logical_types
from ordmap_polars._duckdb.sites import PlannedSite
from ordmap_polars._duckdb.values import encode_labels
from ordmap_polars._kernels import codes
from ordmap_polars.exceptions import ArgumentError

_OPTION_NAMES = ("labels", "classes", "kind", "strict", "missing", "unmatched_tolerance")


@dataclass(frozen=True)
class Arguments:
    function: Function
    types: frozendict[str, ColumnType]  #: of all parameters, in order
    constants: frozendict[str, Any] = field(compare=False)
    #: Unlike the constants' own equality, their text depends on a map's order.
    _identity: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_identity", repr(self.constants))


def get_label_type(types: Mapping[str, ColumnType]) -> ColumnType:
    """Return the type in which labels come back, where the call has a scale."""
    labels = types["labels"]
    if labels.category == "map":
        return labels.children[0].children[1]
    if labels.category == "list":
        return labels.children[0]
    return get_enum_type(types["p"]) or logical_types.VARCHAR_TYPE


def _parse_constant_options(arguments: Arguments) -> Options:
    constants, labels_type = arguments.constants, arguments.types["labels"]
    is_null = constants.get("labels", ()) is None and labels_type.category != "null"
    if is_null or labels_type.category not in ("null", "list", "map"):
        raise ArgumentError(
            t"`labels` must be a list or a MAP that is not NULL; got {labels_type}. Name each "
            t'option, as in kind="counts". DuckDB drops such names beside *COLUMNS: gather those '
            t"columns in a subquery first"
        )
    return parse_options(**{name: constants[name] for name in _OPTION_NAMES if name in constants})


def validate_constants(arguments: Arguments) -> None:
    options = _parse_constant_options(arguments)
    constants, parameter = arguments.constants, arguments.function.parameter
    if "kind" in constants:
        column_type = arguments.types["p"]
        detect_shape(column_type, select_kind(column_type, options).name)
    parse_ties(constants.get("ties", "upper"))
    if parameter and parameter.name in constants:
        parameter.parse(constants[parameter.name], parameter.name)


def plan_site(arguments: Arguments) -> PlannedSite:
    function, types, constants = arguments.function, arguments.types, arguments.constants
    call = create_call(
        function,
        _parse_constant_options(arguments),
        constants[function.parameter.name] if function.parameter else None,
        constants.get("ties", "upper"),
    )
    is_unweighted = type(constants.get("weights")) is int and constants["weights"] == 1
    weights_type = None if is_unweighted else types.get("weights")
    plan = plan_call(call, types["p"], types.get("truth"), weights_type)

    labels = constants["labels"]
    if labels is None:
        labels = plan.read.full_scale.labels if plan.read.full_scale else ()
    labels = list(labels.values() if isinstance(labels, Mapping) else labels)
    kept_labels = [labels[index] for index in plan.read.kept_indices] if labels else []
    site = _create_site(plan, kept_labels, types)
    if function.finalizer and (scale := plan.read.scale):
        element = (logical_types.DOUBLE_TYPE,)
        sums_type = ColumnType("list", "DOUBLE[]", codes.FIXED_SIZE, element, array_size=len(scale))
        finalizer = _create_site(plan_finalizer(call, scale, sums_type), kept_labels, types)
        finalizer.record.sum_count = len(scale)
        finalizer.record.options_hash = hash((scale, call.ties))
        site.finalizer, site.record.finalizer = finalizer, finalizer.address
    return site


def _create_site(plan: CallPlan, labels: list[Any], types: Mapping[str, ColumnType]) -> PlannedSite:
    has_labels = plan.result in (functions.LABEL, functions.INTERVAL)
    encoded, long_labels = encode_labels(labels if has_labels else [], get_label_type(types))
    output = OutputFormat(codes.OFFSET_LENGTH_PAIRS, encoded, first_index=1)
    site = PlannedSite(Program(plan, output), list(types))
    site.record.has_two_outputs = plan.result is functions.INTERVAL
    site.record.attach(long_labels=long_labels)
    return site
