"""Identifies the source files that a kernel's IR depends on, for the cache key.

Files are read at the first call, but Python loaded them at import. So their metadata is recorded
at import: if it has changed since, the files no longer describe the code that runs.
"""

import hashlib
import importlib.util
import os
import re
from functools import cache
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_IMPORT_PATTERN = rb"from ordmap_polars([\w.]*) import (\([^)]*\)|.*)"


def _read_file_version(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _list_package_files() -> list[str]:
    paths = []
    for directory, subdirectories, names in os.walk(_PACKAGE_DIRECTORY):
        subdirectories[:] = set(subdirectories) - {"__pycache__"}
        paths += [os.path.join(directory, name) for name in names if name.endswith(".py")]
    return paths


_TOOLCHAIN_FILES = [
    os.path.join(os.path.dirname(spec.origin), "_version.py")
    for spec in map(importlib.util.find_spec, ("numba", "llvmlite"))
    if spec and spec.origin
]
_VERSIONS_AT_IMPORT = {
    path: _read_file_version(path) for path in (*_list_package_files(), *_TOOLCHAIN_FILES)
}


def are_sources_current() -> bool:
    """Return whether the files of this package, Numba and llvmlite are those of the import.

    A package in a ZIP archive or a frozen program has no files to compare.
    """
    return str(Path(__file__)) in _VERSIONS_AT_IMPORT and all(
        _read_file_version(path) == version for path, version in _VERSIONS_AT_IMPORT.items()
    )


@cache
def hash_sources(module_file: str) -> str:
    """Hash the compiler, a module, and the package's modules that it imports at any depth."""
    compiler_files = map(str, Path(__file__).parent.glob("*.py"))
    paths = {*list_dependencies(module_file), *compiler_files, *_TOOLCHAIN_FILES}
    return hashlib.sha256(b"".join(sorted(map(_hash_file, paths)))).hexdigest()


def list_dependencies(module_file: str) -> set[str]:
    found, pending = {module_file}, [module_file]
    while pending:
        imported = _list_imports(pending.pop()) - found
        found |= imported
        pending += imported
    return found


@cache
def _list_imports(path: str) -> frozenset[str]:
    """Parse with a pattern, as `ast` would add tens of milliseconds to every first call."""
    candidates = []
    for module, names in re.findall(_IMPORT_PATTERN, _read_file(path)):
        stem = str(_PACKAGE_DIRECTORY) + module.decode().replace(".", os.sep)
        members = ["__init__", *re.findall(r"\w+", names.decode())]
        candidates += [f"{stem}.py", *(f"{stem}{os.sep}{member}.py" for member in members)]
    return frozenset(_VERSIONS_AT_IMPORT.keys() & candidates)


@cache
def _hash_file(path: str) -> bytes:
    return hashlib.sha256(_read_file(path)).digest()


def _read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:  # `are_sources_current` is then false
        return b""
