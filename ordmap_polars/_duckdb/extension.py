"""Adds an in-process extension to every database that is opened afterwards."""

import contextlib
import ctypes
import importlib
import sys
import threading
import warnings
from typing import Any

from ordmap_polars._duckdb.library import load_library

#: On `sys`, as it must outlive a reload: a second registration would fail every connection.
_MARKER = "_ordmap_polars_duckdb_callbacks"


class _Descriptor(ctypes.Structure):
    """Layout 1 of `duckdb_extension_descriptor`."""

    _fields_ = (
        ("version", ctypes.c_uint32),
        *((name, ctypes.c_void_p) for name in ("set_error", "internal")),
        *((name, ctypes.c_char_p) for name in ("name", "extension_version", "api_version")),
        *((name, ctypes.c_void_p) for name in ("entry_cpp", "entry_v1", "entry_v2")),
    )


class _ExtensionInput(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_void_p) for name in ("get_api", "extension", "context", "error")
    )


def install_extension() -> None:
    """Register the extension once per process, unless DuckDB's version is untested."""
    if hasattr(sys, _MARKER) or (library := load_library()) is None:
        return
    load = ctypes.CFUNCTYPE(None, ctypes.POINTER(_ExtensionInput))(_load_extension)

    def describe_extension(pointer: Any) -> int:
        descriptor = pointer[0]
        descriptor.version, descriptor.name, descriptor.api_version = 1, b"ordmap", b"v2.0.0"
        descriptor.entry_v2 = ctypes.cast(load, ctypes.c_void_p)
        return 0

    describe = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(_Descriptor))(describe_extension)
    setattr(sys, _MARKER, callbacks := (describe, load))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callbacks))
    # On another thread, which Ctrl-C cannot interrupt: a failure would fail every connection.
    thread = threading.Thread(target=library.duckdb_register_static_extension, args=[describe])
    thread.start()
    thread.join()


def _load_extension(arguments: Any) -> None:
    """Never reports a failure to DuckDB, which would then refuse to open the database."""
    try:
        registration = importlib.import_module("ordmap_polars._duckdb.registration")
        registration.register_functions(arguments[0].extension, arguments[0].context)
    except BaseException as error:
        with contextlib.suppress(BaseException):
            warnings.warn(
                f"the ordmap functions were not added to this database: {error!r}. "
                "Open it again, or call om.register(con) for the portable macros",
                RuntimeWarning,
                stacklevel=2,
            )
