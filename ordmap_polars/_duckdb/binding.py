"""The bind callbacks: from a call's types and constants to its result type and its site."""

import ctypes
import threading
from collections import Counter
from functools import cache, lru_cache
from typing import Any

from ordmap_polars._compiler import machine
from ordmap_polars._compiler.language import Kernel
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core import functions
from ordmap_polars._core.functions import FUNCTIONS, Function
from ordmap_polars._duckdb import logical_types
from ordmap_polars._duckdb.kernels import aggregate, api, chunks, rows, scalar
from ordmap_polars._duckdb.library import (
    DuckDBError,
    Opaque,
    call_api,
    get_function_address,
    get_output,
    own_handle,
)
from ordmap_polars._duckdb.logical_types import copy_child_type, get_type_id
from ordmap_polars._duckdb.planning import Arguments, plan_site, validate_constants
from ordmap_polars._duckdb.registration import Callbacks
from ordmap_polars._duckdb.signatures import list_parameters
from ordmap_polars._duckdb.sites import CallSite
from ordmap_polars._duckdb.values import read_value
from ordmap_polars._duckdb.varying import VaryingSite

_RESULT_TYPES = {functions.NUMBER: "DOUBLE", functions.STEPS: "INTEGER", functions.LIST: "DOUBLE[]"}

_lock = threading.Lock()
#: How often each site was given to DuckDB. It is kept until DuckDB has released it as often.
_bind_counts: Counter[CallSite] = Counter()
machine.keep_alive(_bind_counts)


def resolve_types(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    with own_handle("logical_type", _create_result_type(info, context)) as result_type:
        call_api("scalar_function_resolve_types_set_return_type", result, result_type)


def bind_scalar(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    callbacks.kernel_table[:1] = _link_scalar_callback()
    _set_bind_data(callbacks, info, "scalar_function_bind_set_bind_data", result)


def bind_aggregate(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    with own_handle("logical_type", _create_result_type(info, context)) as result_type:
        call_api("aggregate_function_bind_set_return_type", result, result_type)
    callbacks.kernel_table[1:] = _link_aggregate_callbacks()
    _set_bind_data(callbacks, info, "function_bind_set_bind_data", info)


def _set_bind_data(callbacks: Callbacks, info: int, setter: str, target: int) -> None:
    site = _get_site(_read_arguments(info))
    with _lock:
        for bound, count in list(_bind_counts.items()):
            if bound.record.release_count >= count:
                del _bind_counts[bound]
                bound.record.release_count = 0
                bound.reset()
        _bind_counts[site] += 1
    # Equal calls share a site, so DuckDB's comparison by pointer finds them equal.
    call_api(setter, target, ctypes.byref(Opaque(site.address, callbacks.addresses["release"])))


@lru_cache(maxsize=64)
def _get_site(arguments: Arguments) -> CallSite:
    parameters = list_parameters(arguments.function)
    varying = [p.name for p in parameters if p.is_option and p.name not in arguments.constants]
    if not varying:
        return plan_site(arguments)
    validate_constants(arguments)
    return VaryingSite(arguments, varying)


def _get_function(info: int) -> Function:
    return list(FUNCTIONS.values())[int(get_output("function_bind_get_user_data", info)) - 1]


def _copy_argument_type(info: int, index: int) -> Any:
    return own_handle("logical_type", get_output("function_bind_get_arg_type", info, index))


def _read_arguments(info: int) -> Arguments:
    function, types = _get_function(info), {}
    constants: dict[str, Any] = {}
    for index, parameter in enumerate(list_parameters(function)):
        with _copy_argument_type(info, index) as handle:
            types[parameter.name] = argument_type = logical_types.describe_type(handle)
        if argument_type.category == "null":
            constants[parameter.name] = None
        elif parameter.is_option or parameter.name == "weights":
            try:
                value = get_output("function_bind_get_arg_value", info, index)
            except DuckDBError:  # a column or a subquery
                continue
            with own_handle("value", value):
                constants[parameter.name] = read_value(value, argument_type)
    return Arguments(function, frozendict(types), frozendict(constants))


def _create_result_type(info: int, context: int) -> int:
    function, factory = _get_function(info), get_output("context_get_factory", context)
    result = function.final_result
    if result in _RESULT_TYPES:
        return int(get_output("factory_create_type_from_text", factory, _RESULT_TYPES[result]))
    label_type = _create_label_type(info, function, factory)
    if result is functions.LABEL:
        return label_type
    with own_handle("logical_type", label_type):
        return logical_types.create_interval_type(factory, label_type)


def _create_label_type(info: int, function: Function, factory: int) -> int:
    """Return the type that `planning.get_label_type` describes."""
    labels_index = [parameter.name for parameter in list_parameters(function)].index("labels")
    list_ids = (logical_types.LIST, logical_types.ARRAY)
    with _copy_argument_type(info, labels_index) as labels, _copy_argument_type(info, 0) as column:
        if (labels_id := get_type_id(labels)) in (*list_ids, logical_types.MAP):
            return copy_child_type(labels, int(labels_id == logical_types.MAP))
        column_id = get_type_id(column)
        is_list = column_id in list_ids
        element = copy_child_type(column, 0) if is_list else get_output("logical_type_copy", column)
        with own_handle("logical_type", element):
            if get_type_id(element) == logical_types.ENUM:
                return int(get_output("logical_type_copy", element))
    name = "VARCHAR" if column_id == logical_types.STRUCT else "INTEGER"
    return int(get_output("factory_create_type_from_text", factory, name))


@cache
def _define_api_symbols() -> None:
    for name, value in vars(api).items():
        if isinstance(value, Kernel):
            machine.define_symbol(name, get_function_address(name))


@cache
def _link_scalar_callback() -> list[int]:
    _define_api_symbols()
    bindings = {
        chunks.get_argument: scalar.get_scalar_argument,
        chunks.process_run: rows.write_rows,
    }
    return link_kernels([scalar.execute], bindings)


@cache
def _link_aggregate_callbacks() -> list[int]:
    _define_api_symbols()
    entries = [
        aggregate.set_state_size,
        aggregate.initialize_states,
        aggregate.update_states,
        aggregate.combine_states,
        aggregate.finalize_states,
        aggregate.destroy_states,
    ]
    bindings = {
        chunks.get_argument: aggregate.get_aggregate_argument,
        chunks.process_run: aggregate.accumulate_rows,
    }
    return link_kernels(entries, bindings)
