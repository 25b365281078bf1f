"""Whole queries give the same results under ORDMAP_UNCOMPILED=1."""

import json

import pytest
from support import registry_queries
from support.processes import run_python, start_python


def test_each_function_and_shape_gives_the_compiled_result():
    code = """
import json
from ordmap_polars._compiler import linker
from support import registry_queries
linker._load_entries = None
print(json.dumps(registry_queries.evaluate_all()))
"""
    uncompiled = json.loads(run_python(code, ORDMAP_UNCOMPILED=1))
    compiled = registry_queries.evaluate_all()
    assert uncompiled.keys() == compiled.keys()
    for name, expected in compiled.items():
        assert uncompiled[name] == [
            pytest.approx(value, rel=1e-12, abs=1e-15) if isinstance(value, float) else value
            for value in expected
        ], name


def test_an_exception_in_a_kernel_ends_the_process_with_its_traceback(capfd):
    code = """
import polars as pl, ordmap_polars as om
from ordmap_polars._core import workspace
workspace.BLOCK_SIZE = 1
print(pl.DataFrame({"p": [[1, 2]] * 2}).select(om.Ordmap("p").decide(kind="counts")))
"""
    with start_python(code, ORDMAP_UNCOMPILED=1) as process:
        assert (process.communicate(timeout=120)[0], process.returncode) == ("", 1)
    assert "IndexError" in capfd.readouterr().err
