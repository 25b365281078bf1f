"""The on-disk cache of IR and machine code. A file that fails its checksum is a cache miss."""

import contextlib
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def compute_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def load_or_create(key: str, create: Callable[[], bytes]) -> bytes:
    """Return the content stored under `key`. On a miss, create it and try to store it."""
    paths = [directory / f"{key}.ordmap" for directory in _list_directories()]
    for path in paths:
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            content = stored[_CHECKSUM_SIZE:]
            if stored[:_CHECKSUM_SIZE] == _compute_checksum(key, content):
                return content
    content = create()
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


def _write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
