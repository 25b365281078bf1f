"""Registers each entry of the function registry with a database."""

import ctypes
import importlib
import threading
from contextlib import ExitStack
from functools import cache, lru_cache, partial
from typing import Any

from ordmap_polars._compiler.language import read_pointer
from ordmap_polars._compiler.machine import keep_alive
from ordmap_polars._core.functions import Aggregate, Function
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._duckdb.library import Opaque, call_api, fill_error_slot, get_output, own_handle
from ordmap_polars._duckdb.logical_types import ANY
from ordmap_polars._duckdb.signatures import list_parameters
from ordmap_polars._duckdb.trampolines import FORWARDED_CALLBACKS, Callbacks, compile_trampolines

# DUCKDB_V2_FUNCTION_PARAMETER_KIND, and DUCKDB_V2_FUNCTION_PROPERTY keys with their values
_STANDARD, _NAMED_ONLY = 1, 3
_CONSISTENT_WITHIN_QUERY = (65536, 65538)
_SPECIAL_NULL_HANDLING = (65792, 65793)
_INDEPENDENT_OF_ORDER = (196608, 196609)

_BindCallback = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)
_lock = threading.Lock()


@cache
def _create_callbacks() -> Callbacks:
    callbacks = Callbacks((ctypes.c_int64 * len(FORWARDED_CALLBACKS))(), {})
    handlers = {
        name: _BindCallback(partial(_run_handler, name, callbacks))
        for name in ("resolve_types", "bind_scalar", "bind_aggregate")
    }
    keep_alive((callbacks, handlers))
    guarded = {name: read_pointer(handler) for name, handler in handlers.items()}
    callbacks.addresses = compile_trampolines(ctypes.addressof(callbacks.kernel_table), guarded)
    return callbacks


def _run_handler(
    name: str, callbacks: Callbacks, info: int, result: int, context: int, error_slot: int
) -> None:
    try:
        # Looked up for each call, so that open databases follow a reload.
        binding = importlib.import_module("ordmap_polars._duckdb.binding")
        getattr(binding, name)(callbacks, info, result, context)
    except BaseException as error:  # ctypes would print and discard it
        fill_error_slot(error_slot, error)
    else:
        fill_error_slot(error_slot, None)


def register_functions(extension: int, context: int) -> None:
    with _lock:
        addresses = _create_callbacks().addresses
    factory = get_output("context_get_factory", context)
    with ExitStack() as stack:

        def create_owned(kind: str, name: str, *arguments: Any) -> int:
            return stack.enter_context(own_handle(kind, get_output(name, factory, *arguments)))

        any_type = create_owned("logical_type", "factory_create_type_from_id", ANY, 0, 0, 0)
        null_type = create_owned("logical_type", "factory_create_type_from_text", '"NULL"')

        @lru_cache(typed=True)
        def create_default(value: Any) -> int:
            if isinstance(value, float):  # which `call_api` cannot pass
                text = create_default(repr(value))
                double = create_owned("logical_type", "factory_create_type_from_text", "DOUBLE")
                return create_owned("value", "value_cast", text, double)
            name = {str: "varchar", bool: "bool", int: "int"}.get(type(value), "null")
            argument = null_type if value is None else int(value) if name == "bool" else value
            return create_owned("value", f"value_create_{name}", argument)

        for index, function in enumerate(FUNCTIONS.values()):
            family = "aggregate_function" if isinstance(function, Aggregate) else "scalar_function"
            handle = create_owned(family, f"{family}_create")
            signature = get_output(f"{family}_get_signature", handle)
            for parameter in list_parameters(function):
                call_api(
                    "function_signature_add_parameter",
                    *(signature, parameter.name, any_type),
                    None if parameter.is_required else create_default(parameter.default),
                    _NAMED_ONLY if parameter.is_named_only else _STANDARD,
                )
            call_api("function_signature_set_return_type", signature, any_type)
            call_api(f"{family}_set_user_data", handle, ctypes.byref(Opaque(index + 1)))
            _describe_function(family, handle, function, addresses)
            call_api(f"extension_register_{family}", extension, handle)


def _describe_function(
    family: str, handle: int, function: Function, addresses: dict[str, int]
) -> None:
    name = f"ordmap_{function.name}"
    call_api(f"{family}_set_name", handle, name)
    docs = get_output(f"{family}_get_docs", handle)
    call_api("function_docs_set_description", docs, function.description)
    call_api("function_docs_add_example", docs, "", f"{name}({function.example})")
    call_api(f"{family}_set_property", handle, *_SPECIAL_NULL_HANDLING)
    if isinstance(function, Aggregate):
        call_api(f"{family}_set_property", handle, *_INDEPENDENT_OF_ORDER)
        targets = {"bind": "bind_aggregate"} | {n: n for n in FORWARDED_CALLBACKS if n != "exec"}
    else:
        # This refuses an index, whose maintenance lacks the context that the C API needs.
        call_api(f"{family}_set_property", handle, *_CONSISTENT_WITHIN_QUERY)
        targets = {"resolve_types": "resolve_types", "bind": "bind_scalar", "exec": "exec"}
    for callback, target in targets.items():
        call_api(f"{family}_set_{callback}_callback", handle, addresses[target])
