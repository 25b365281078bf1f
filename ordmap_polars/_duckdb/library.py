"""Calls DuckDB's C API, which the `duckdb` wheel exports from its extension module."""

import ctypes
import importlib.util
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from ordmap_polars._compiler.language import read_pointer
from ordmap_polars._duckdb.kernels import api
from ordmap_polars.exceptions import OrdmapError

#: The C API is marked unstable, and a changed signature would crash the process.
_TESTED_VERSIONS = r"v2\.0\.[1-9]\d*"
#: This one evaluates the user's expression. All others are short, and keep the GIL: taking it
#: back from a busy thread would cost each of them a switch interval.
_GIL_RELEASING_FUNCTION = "duckdb_v2_function_bind_get_arg_value"


class DuckDBError(RuntimeError):
    """The C API is unavailable, or a call failed."""


class UnresolvedParameterError(Exception):
    """Asks DuckDB to bind a prepared statement again once its parameters are known."""


class String(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_uint64))

    @classmethod
    def from_text(cls, text: str) -> String:
        data = text.encode(errors="replace")
        string = cls(read_pointer(ctypes.c_char_p(data)), len(data))
        string.owner = data
        return string

    def decode(self) -> str:
        return ctypes.string_at(self.address, self.size).decode() if self.size else ""


class Opaque(ctypes.Structure):
    """A pointer that DuckDB keeps. Without `equals`, it compares the pointers."""

    _fields_ = tuple((name, ctypes.c_void_p) for name in ("address", "destroy", "equals"))


@cache
def load_library() -> ctypes.CDLL:
    """Return the library, or raise a `DuckDBError` that says why it cannot be used."""
    spec = importlib.util.find_spec("_duckdb")
    if spec is None or spec.origin is None:
        raise DuckDBError("DuckDB's extension module, _duckdb, was not found")
    try:
        library = ctypes.PyDLL(spec.origin)
    except OSError as error:
        raise DuckDBError(f"DuckDB's library could not be loaded ({error})") from error
    get_version = _find_symbol(library, "duckdb_library_version")
    get_version.restype = ctypes.c_char_p
    if not re.fullmatch(_TESTED_VERSIONS, version := get_version().decode()):
        raise DuckDBError(f"DuckDB {version} is untested")
    # The kernels' symbols are linked at the first query, when it is too late for the macros.
    kernel_symbols = [name for name in vars(api) if name.startswith("duckdb_")]
    for name in ("duckdb_register_static_extension", *kernel_symbols):
        _find_symbol(library, name)
    return library


def _find_symbol(library: ctypes.CDLL, name: str) -> Any:
    if (function := getattr(library, name, None)) is None:
        raise DuckDBError(f"DuckDB's library does not export {name}")
    return function


def get_function_address(name: str) -> int:
    return read_pointer(_find_symbol(load_library(), name))


@cache
def _get_function(name: str, parameter_count: int) -> Any:
    symbol = f"duckdb_v2_{name}"
    create_prototype = ctypes.CFUNCTYPE if symbol == _GIL_RELEASING_FUNCTION else ctypes.PYFUNCTYPE
    prototype = create_prototype(ctypes.c_int32, *[ctypes.c_void_p] * parameter_count)
    return prototype(get_function_address(symbol))


def call_api(name: str, *arguments: Any) -> None:
    """Call a function whose last parameter is an error slot. A `str` is passed as a `String`."""
    error = ctypes.c_void_p()
    converted = [
        ctypes.byref(String.from_text(argument)) if type(argument) is str else argument
        for argument in arguments
    ]
    if _get_function(name, len(arguments) + 1)(*converted, ctypes.byref(error)):
        message = String()
        _get_function("error_info_get_text", 2)(error, ctypes.byref(message))
        text = message.decode()
        destroy_handle("error_info", error.value or 0)
        raise DuckDBError(text)


def get_output(name: str, *arguments: Any, output_type: Any = ctypes.c_int64) -> Any:
    """Call a function whose last parameter before the error slot is an output."""
    output = output_type()
    call_api(name, *arguments, ctypes.byref(output))
    return output.decode() if output_type is String else output.value


def render_text(name: str, handle: int) -> str:
    """Call a function that first measures, and then fills, a text buffer."""
    buffer = ctypes.create_string_buffer(get_output(name, handle, None, 0) + 1)
    get_output(name, handle, buffer, len(buffer))
    return buffer.raw[:-1].decode(errors="replace")


def destroy_handle(kind: str, handle: int) -> None:
    _get_function(f"{kind}_destroy", 1)(ctypes.byref(ctypes.c_void_p(handle)))


@contextmanager
def own_handle(kind: str, handle: int) -> Iterator[int]:
    try:
        yield handle
    finally:
        destroy_handle(kind, handle)


def fill_error_slot(slot: int, error: BaseException | None) -> None:
    """Report a callback's outcome. Its native caller presets the slot to an interrupt."""
    info = ctypes.c_void_p.from_address(slot).value
    if error is None:
        code, text = 0, ""
    elif isinstance(error, OrdmapError):
        code, text = api.INVALID_INPUT_ERROR, error.sql_message
    elif isinstance(error, UnresolvedParameterError):
        code, text = api.UNRESOLVED_PARAMETER_ERROR, "Parameter types could not be resolved"
    elif isinstance(error, Exception):
        code, text = api.INVALID_INPUT_ERROR, f"{type(error).__name__}: {error}"
    else:
        code, text = api.INTERRUPT_ERROR, "Interrupted"
    _get_function("error_info_set_text", 2)(info, ctypes.byref(String.from_text(text)))
    _get_function("error_info_set_code", 2)(info, code)
