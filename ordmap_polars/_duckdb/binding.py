"""The bind callbacks: from a call's types and constants to its result type and its handler."""

import ctypes
import threading
from collections import Counter
from functools import cache, lru_cache
from typing import Any

from ordmap_polars._compiler import machine
from ordmap_polars._compiler.language import Kernel
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.functions import Aggregate, Entry
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._duckdb import logical_types, results
from ordmap_polars._duckdb.handlers import CallHandler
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
from ordmap_polars._duckdb.planning import (
    SqlCall,
    create_handler,
    find_label_type,
    plan_sql_call,
    validate_constants,
)
from ordmap_polars._duckdb.signatures import list_parameters
from ordmap_polars._duckdb.trampolines import Callbacks
from ordmap_polars._duckdb.values import read_value
from ordmap_polars._duckdb.varying import VaryingCallHandler

#: A call's handler, and the type of its labels.
type _Binding = tuple[CallHandler, ColumnType | None]

_lock = threading.Lock()
#: DuckDB resolves a scalar call's types just before it binds the call, so one reading serves both.
_resolved = threading.local()
#: How often each handler was given to DuckDB. It is kept until DuckDB has released it as often.
_bind_counts: Counter[CallHandler] = Counter()
machine.keep_alive(_bind_counts)


def resolve_types(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    _resolved.handler, label_type = _bind_call(info)
    with own_handle("logical_type", _create_result_handle(info, context, label_type)) as handle:
        call_api("scalar_function_resolve_types_set_return_type", result, handle)


def bind_scalar(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    callbacks.kernel_table[:1] = _link_scalar_callback()
    # On DuckDB's own threads, Python forgets its locals after each callback.
    handler = vars(_resolved).pop("handler", None) or _bind_call(info)[0]
    _set_bind_data(callbacks, handler, "scalar_function_bind_set_bind_data", result)


def bind_aggregate(callbacks: Callbacks, info: int, result: int, context: int) -> None:
    callbacks.kernel_table[1:] = _link_aggregate_callbacks()
    handler, label_type = _bind_call(info)
    with own_handle("logical_type", _create_result_handle(info, context, label_type)) as handle:
        call_api("aggregate_function_bind_set_return_type", result, handle)
    _set_bind_data(callbacks, handler, "function_bind_set_bind_data", info)


def _set_bind_data(callbacks: Callbacks, handler: CallHandler, setter: str, target: int) -> None:
    with _lock:
        for bound, count in list(_bind_counts.items()):
            if bound.record.release_count >= count:
                del _bind_counts[bound]
                bound.record.release_count = 0
                bound.reset()
        _bind_counts[handler] += 1
    call_api(setter, target, ctypes.byref(Opaque(handler.address, callbacks.addresses["release"])))


def _bind_call(info: int) -> _Binding:
    """Equal calls share a handler, so that DuckDB's comparison by pointer finds them equal."""
    call = _read_call(info)
    # But a shared handler is reset only while no query holds it, and this one holds states.
    is_shared = not (isinstance(call.function, Aggregate) and _list_varying_options(call))
    return _get_shared_binding(call) if is_shared else _create_binding(call)


def _create_binding(call: SqlCall) -> _Binding:
    if varying := _list_varying_options(call):
        validate_constants(call)
        handler = VaryingCallHandler(call, varying)
        return handler, handler.label_type
    plan = plan_sql_call(call)
    label_type = find_label_type(call, plan)
    return create_handler(call, plan, label_type), label_type


_get_shared_binding = lru_cache(maxsize=64)(_create_binding)


def _list_varying_options(call: SqlCall) -> list[str]:
    return [
        parameter.name
        for parameter in list_parameters(call.function)
        if not parameter.is_read_per_row and parameter.name not in call.constants
    ]


def _get_function(info: int) -> Entry:
    return list(FUNCTIONS.values())[int(get_output("function_bind_get_user_data", info)) - 1]


def _copy_argument_type(info: int, index: int) -> Any:
    return own_handle("logical_type", get_output("function_bind_get_arg_type", info, index))


def _read_call(info: int) -> SqlCall:
    function, types = _get_function(info), {}
    constants: dict[str, Any] = {}
    for index, parameter in enumerate(list_parameters(function)):
        with _copy_argument_type(info, index) as handle:
            types[parameter.name] = argument_type = logical_types.describe_type(handle)
        if argument_type.category == "null":
            constants[parameter.name] = None
        elif parameter.name not in ("p", "truth"):
            try:
                value = get_output("function_bind_get_arg_value", info, index)
            except DuckDBError:  # a column or a subquery
                continue
            with own_handle("value", value):
                constants[parameter.name] = read_value(value, argument_type)
    return SqlCall(function, frozendict(types), frozendict(constants))


def _create_result_handle(info: int, context: int, label_type: ColumnType | None) -> int:
    result, factory = _get_function(info).result, get_output("context_get_factory", context)
    if label_type is None or not result.has_labels:
        return results.create_result_handle(factory, result, None)
    if label_type.name == results.NEW_ENUM_NAME:
        label_handle = results.create_enum_handle(factory, label_type.names)
    else:
        label_handle = _copy_label_type(info)
    with own_handle("logical_type", label_handle):
        return results.create_result_handle(factory, result, label_handle)


def _copy_label_type(info: int) -> int:
    """Return the type of the elements of `labels` or, without those, of the column's answers."""
    names = [parameter.name for parameter in list_parameters(_get_function(info))]
    for index in (names.index("labels"), 0):
        with _copy_argument_type(info, index) as handle:
            type_id = get_type_id(handle)
            if type_id in (logical_types.LIST, logical_types.ARRAY, logical_types.MAP):
                return copy_child_type(handle, int(type_id == logical_types.MAP))
    return int(get_output("function_bind_get_arg_type", info, 0))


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
