"""Adds an in-process extension to every database that is opened afterwards.

Loading DuckDB's library can crash the process, as on a processor without AVX2. So nothing here
touches it until the program imports DuckDB itself.
"""

import contextlib
import ctypes
import functools
import importlib
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from ordmap_polars._duckdb.import_hook import ImportHook
lazy from ordmap_polars._compiler import machine
lazy from ordmap_polars._duckdb import library

#: The packages through which a program opens databases of that library.
_CLIENT_PACKAGES = ("duckdb", "adbc_driver_duckdb")
#: On `sys`, as it must outlive a reload: a second registration would fail every connection.
_MARKER = "_ordmap_polars_duckdb_callbacks"
MISSING_AVX2_MESSAGE = (
    "this processor lacks AVX2, so importing DuckDB's x86-64 wheel crashes the process. "
    "Use the Polars functions, or build DuckDB from source"
)

#: Why the extension last failed to register or load, with a remedy.
_failure: str | None = None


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
    """Register the extension now if DuckDB is imported, and otherwise once it is."""
    if any(sys.modules.get(name) for name in _CLIENT_PACKAGES):
        _try_registration()
    for name in _CLIENT_PACKAGES:
        if not sys.modules.get(name):
            sys.meta_path.insert(0, ImportHook(name, _register_after_import))


def explain_missing_functions() -> str:
    """Return why a database lacks the native functions, and the remedy."""
    return _failure or "this database was opened before `import ordmap_polars`. Import it first"


def is_avx2_missing() -> bool:
    try:
        triple, _, features = machine.describe_processor()
    except ImportError, OSError:  # loading the extension reports a broken llvmlite
        return False
    return triple.startswith("x86_64") and "-avx2" in features.split(",")


@contextlib.contextmanager
def _register_after_import() -> Iterator[None]:
    if "_duckdb" not in sys.modules and is_avx2_missing():
        warnings.warn(MISSING_AVX2_MESSAGE, RuntimeWarning, stacklevel=1)
    yield
    _try_registration()


def _try_registration() -> None:
    global _failure
    try:
        if not hasattr(sys, _MARKER):
            _register_extension()
    except Exception as error:
        _failure = f'{error}. Run `pip install --force-reinstall "duckdb>=2.0.1,<2.1"`'
        if hasattr(sys.modules.get("duckdb"), "connect"):
            _warn_on_first_connection(sys.modules["duckdb"])


def _warn_on_first_connection(duckdb: Any) -> None:
    """Warn from `duckdb.connect`: at import, `-W error` would make the warning a failure."""
    original, is_first_call = duckdb.connect, True

    @functools.wraps(original)
    def connect(*arguments: Any, **options: Any) -> Any:
        nonlocal is_first_call
        if is_first_call:
            is_first_call = False
            _warn_of_missing_functions()
        return original(*arguments, **options)

    duckdb.connect = connect


def _warn_of_missing_functions() -> None:
    warnings.warn(
        f"the native ordmap functions are unavailable, as {_failure}, "
        "or call om.register(con) for the portable macros",
        RuntimeWarning,
        stacklevel=3,
    )


def _register_extension() -> None:
    register = library.load_library().duckdb_register_static_extension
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
    thread = threading.Thread(target=register, args=[describe])
    thread.start()
    thread.join()


def _load_extension(arguments: Any) -> None:
    """Never reports a failure to DuckDB, which would then refuse to open the database."""
    global _failure
    try:
        registration = importlib.import_module("ordmap_polars._duckdb.registration")
        registration.register_functions(arguments[0].extension, arguments[0].context)
    except BaseException as error:
        with contextlib.suppress(BaseException):
            _failure = f"adding them failed with {error!r}. Open the database again"
            _warn_of_missing_functions()
