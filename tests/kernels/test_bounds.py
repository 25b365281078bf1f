"""Runs the kernels with a check on every index. A failed check aborts the process."""

from pathlib import Path

import pytest
from support.processes import run_python, start_python


@pytest.mark.parametrize("is_specialized", [False, True])
def test_irregular_buffers_give_exact_results_within_bounds(is_specialized):
    code = f"from support import buffers; buffers.check_random_columns({is_specialized}); print(1)"
    assert run_python(code, NUMBA_BOUNDSCHECK=1) == "1"


def test_duckdb_vectors_are_read_within_bounds():
    path = Path(__file__).parents[1] / "duckdb" / "test_vectors.py"
    code = f"import pytest; sys.exit(pytest.main(['-qx', '-p', 'no:cacheprovider', {str(path)!r}]))"
    assert " passed" in run_python(code, NUMBA_BOUNDSCHECK=1)


def test_an_index_out_of_bounds_is_detected():
    code = """
import os, polars as pl, ordmap_polars as om
from ordmap_polars._core import workspace
if sys.platform != "win32":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
workspace.BLOCK_SIZE = 1
try:
    pl.DataFrame({"p": [[1, 2]] * 2}).select(om.Ordmap("p").decide(kind="counts"))
except OSError:  # which ctypes makes of the trap on Windows
    os._exit(3)
"""
    with start_python(code, NUMBA_BOUNDSCHECK=1) as process:
        assert process.wait(120) not in (0, 1)  # 1 is for any other exception
