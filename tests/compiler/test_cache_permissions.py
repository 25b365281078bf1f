"""On POSIX, machine code that another user could have written is never loaded."""

import os
import sys

import pytest

from ordmap_polars._compiler.cache import load_or_create

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")

FILE = "ordmap_polars/key.ordmap"


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """A cache that was filled under a umask which restricts nothing."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    previous = os.umask(0)
    try:
        load_or_create("key", lambda: b"stored")
    finally:
        os.umask(previous)
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("path", "mode", "expected"),
    [
        (".", 0o755, b"stored"),
        (".", 0o1777, b"stored"),  # the sticky bit stops others from replacing our directory
        (".", 0o777, b"created"),
        ("ordmap_polars", 0o775, b"created"),
        ("ordmap_polars", 0o757, b"created"),
        ("ordmap_polars", 0o1777, b"created"),
        (FILE, 0o664, b"created"),
        (FILE, 0o646, b"created"),
    ],
)
def test_only_a_cache_that_others_cannot_write_is_read(directory, path, mode, expected):
    (directory / path).chmod(mode)
    assert load_or_create("key", lambda: b"created") == expected


@pytest.mark.parametrize("path", ["ordmap_polars", FILE])
def test_another_user_s_cache_is_not_read(directory, path):
    if os.geteuid() != 0:
        pytest.skip("only root can change a file's owner")
    os.chown(directory / path, 54_321, -1)
    assert load_or_create("key", lambda: b"created") == b"created"


def test_nothing_is_written_to_a_directory_that_others_can_write(directory):
    (directory / "ordmap_polars").chmod(0o777)
    load_or_create("other", lambda: b"created")
    assert list(directory.rglob("*.*")) == [directory / FILE]
