"""The DuckDB shell, which has no Python, runs the portable macros."""

import subprocess

import pytest
from support.pages import ROOT

pytestmark = pytest.mark.external


def test_the_shell_reads_the_macros():
    script = ".read sql/ordmap.sql\nSELECT ordmap_decide([0.4, 0.25, 0.35], ['a', 'b', 'c']);"
    command = ["duckdb", "-bail", "-csv", "-noheader"]
    assert subprocess.check_output(command, input=script, text=True, cwd=ROOT) == "b\n"
