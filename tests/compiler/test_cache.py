import shutil
from pathlib import Path

import pytest
from support.processes import read_output, run_python, start_python

import ordmap_polars as om

FIRST_CALLS = """
import polars as pl, ordmap_polars as om
from concurrent.futures import ThreadPoolExecutor
frame = pl.DataFrame({"p": [[0.4, 0.25, 0.35]]})
calls = [om.Ordmap("p").decide(), om.Ordmap("p").mode()] * 2
print(*ThreadPoolExecutor(4).map(lambda call: frame.select(call).item(), calls))
print("numba" in sys.modules)
"""
COMPILED, LOADED = "1 0 1 0\nTrue", "1 0 1 0\nFalse"


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    """A cache that two processes filled at once."""
    directory = tmp_path_factory.mktemp("cache")
    processes = [start_python(FIRST_CALLS, NUMBA_CACHE_DIR=directory) for _ in range(2)]
    assert [read_output(process).split("\n")[0] for process in processes] == ["1 0 1 0"] * 2
    return directory


@pytest.fixture
def cache(shared_cache, tmp_path):
    return shutil.copytree(shared_cache, tmp_path / "cache")


def test_a_warm_cache_needs_no_compiler(cache):
    assert run_python(FIRST_CALLS, NUMBA_CACHE_DIR=cache) == LOADED


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:100])


def corrupt_file(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4 :: 16] = bytes(len(content[len(content) // 4 :: 16]))
    path.write_bytes(content)


def test_damaged_files_are_compiled_again_and_replaced(cache):
    for index, path in enumerate(sorted(cache.rglob("*.ordmap"), key=lambda p: p.stat().st_size)):
        (truncate_file, corrupt_file)[index % 2](path)
    assert run_python(FIRST_CALLS, NUMBA_CACHE_DIR=cache) == COMPILED
    assert run_python(FIRST_CALLS, NUMBA_CACHE_DIR=cache) == LOADED


def test_unreadable_files_are_compiled_again(cache):
    for path in list(cache.rglob("*.ordmap")):
        path.unlink()
        path.mkdir()  # which stops root too, unlike permissions
    assert run_python(FIRST_CALLS, NUMBA_CACHE_DIR=cache) == COMPILED


def test_another_processor_does_not_load_this_one_s_code(cache):
    code = """
from ordmap_polars._compiler import machine
triple, _, _ = machine.describe_processor()
machine.describe_processor = lambda: (triple, "generic", "")
"""
    assert run_python(code + FIRST_CALLS, NUMBA_CACHE_DIR=cache) == COMPILED


def test_no_directory_needs_to_be_writable(tmp_path):
    package = tmp_path / "ordmap_polars"
    shutil.copytree(Path(om.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "_compiler" / "__pycache__"
    blocked.touch()
    environment = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": blocked, "HOME": blocked}
    output = run_python(FIRST_CALLS + "print(om.__file__)", cwd=tmp_path, **environment)
    assert output == f"{COMPILED}\n{package / '__init__.py'}"
