"""The on-disk cache of IR and machine code.

A file is a cache miss if it fails its checksum, or if other users can write to it.
"""

import contextlib
import hashlib
import os
import stat
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from ordmap_polars._compiler.sources import are_sources_current

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def compute_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def load_or_create(key: str, create: Callable[[], bytes]) -> bytes:
    """Return the content stored under `key`. On a miss, create it and try to store it."""
    # After an upgrade, `key` describes the files on disk rather than the code in this process.
    directories = _list_directories() if are_sources_current() else []
    paths = [directory / f"{key}.ordmap" for directory in directories]
    for path in paths:
        with contextlib.suppress(OSError):
            stored = _read_trusted_file(path)
            content = stored[_CHECKSUM_SIZE:]
            if stored[:_CHECKSUM_SIZE] == _compute_checksum(key, content):
                return content
    content = create()
    if are_sources_current():  # `create` may have imported more of the compiler
        for path in paths:
            with contextlib.suppress(OSError):
                _write_atomically(path, _compute_checksum(key, content) + content)
                break
    return content


def _compute_checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def _list_directories() -> list[Path]:
    if configured := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(configured, "ordmap_polars")]
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    user_directory = os.environ.get(variable) or os.path.expanduser("~/.cache")
    return [Path(__file__).with_name("__pycache__"), Path(user_directory, "ordmap_polars")]


def _check_ownership(status: os.stat_result) -> None:
    """The checksum is no secret, so whoever can write a cache file can run code in this process.

    Root and the owner of this package can already do that.
    """
    if sys.platform != "win32":
        is_owner_trusted = status.st_uid in (0, os.geteuid(), os.stat(__file__).st_uid)
        if not is_owner_trusted or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise PermissionError("other users can write to this cache")


def _check_directory(directory: Path) -> None:
    _check_ownership(directory.stat())
    parent_mode = directory.parent.stat().st_mode
    if sys.platform != "win32" and parent_mode & stat.S_IWOTH and not parent_mode & stat.S_ISVTX:
        raise PermissionError(f"other users can replace {directory}")


def _read_trusted_file(path: Path) -> bytes:
    _check_directory(path.parent)
    with path.open("rb") as file:
        _check_ownership(os.fstat(file.fileno()))
        return file.read()


def _write_atomically(path: Path, content: bytes) -> None:
    # The modes are explicit, as a permissive umask would make a cache that is never read.
    for directory in (path.parent.parent, path.parent):
        directory.mkdir(0o755, parents=True, exist_ok=True)
    _check_directory(path.parent)
    temporary = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        temporary.touch(0o644)
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
