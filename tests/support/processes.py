"""Runs code in a fresh interpreter."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /proc")

PRELUDE = f"""
import os, signal, sys
__file__ = os.devnull  # without one, DuckDB prints a progress bar during a slow query
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
sys.path.append({str(Path(__file__).parents[1])!r})
def read_memory_mib(field="VmHWM"):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0]) / 1024
"""


def start_python(code, cwd=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code],
        stdout=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )


def read_output(process):
    try:
        text, _ = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 0
    return text.strip()


def run_python(code, cwd=None, **environment):
    return read_output(start_python(code, cwd, **environment))
