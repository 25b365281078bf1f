"""What only a fresh process shows: imports, pickles, forks, signals and memory."""

import pickle
import signal
import time

import polars as pl
from support.processes import read_output, requires_linux, run_python, start_python

import ordmap_polars as om

SETUP = """
import polars as pl, ordmap_polars as om
frame = pl.DataFrame({"p": [[0.4, 0.25, 0.35]]})
"""


def test_importing_loads_no_heavy_library():
    names = {"altair", "duckdb", "llvmlite", "numba", "numpy", "pandas", "pyarrow", "scipy"}
    assert run_python(f"{SETUP}print({names} & set(sys.modules))") == "set()"


def test_expressions_run_in_another_process(tmp_path):
    p, labels = om.Ordmap("p"), ["a", "b", "c"]
    expressions = [p.decide(labels), p.pool(labels).ordmap.mode().alias("pooled")]
    pl.DataFrame({"p": [[1.0, 0, 0]]}).select(expressions)
    (tmp_path / "job").write_bytes(pickle.dumps(expressions))
    code = "import pickle; print(frame.select(pickle.load(open('job', 'rb'))).row(0))"
    assert run_python(SETUP + code, cwd=tmp_path) == "('b', 'a')"


def test_concurrent_large_calls_do_not_deadlock():
    code = """
large = frame.sample(400_000, with_replacement=True).with_columns(w=1.0, g=1)
pooled = om.Ordmap("p").pool(range(3), weights="w").over("g")
print(large.select(a=pooled, b=pooled.ordmap.decide())["b"].sum())
"""
    assert run_python(SETUP + code, POLARS_MAX_THREADS=2) == "400000"


@requires_linux
def test_a_large_eager_call_finishes_in_a_forked_child():
    code = """
import os, warnings
warnings.simplefilter("ignore")  # about fork() beside threads
large = frame.sample(400_000, with_replacement=True)
calls = [om.Ordmap("p").decide(labels) for labels in (None, [1, 2, 3], ["a", "b", "c"])]
large.select(calls[0])
if os.fork() == 0:
    signal.alarm(100)
    print(*(large.select(call)[-1, 0] for call in calls), flush=True)
    os._exit(0)
os.wait()
"""
    assert run_python(SETUP + code) == "1 2 b"


@requires_linux
def test_a_few_wide_rows_need_little_memory():
    code = """
rows = pl.concat([pl.DataFrame({"p": [[0.2, 0.8]] * 999 + [[1e-4] * 10_000]})] * 100)
print(rows.select(om.Ordmap("p").probs().ordmap.decide().sum()).item(), read_memory_mib() < 600)
"""
    assert run_python(SETUP + code) == "599900 True"


@requires_linux
def test_a_grouped_pool_of_10_000_labels_needs_little_memory():
    code = """
rows = pl.LazyFrame({"p": [[1e-4] * 10_000] * 10, "g": [1, 2] * 5})
medians = rows.group_by("g").agg(om.Ordmap("p").median(range(10_000))).collect()
print(medians["p"].to_list(), read_memory_mib() < 600)
"""
    assert run_python(SETUP + code) == "[5000, 5000] True"


@requires_linux
def test_ctrl_c_stops_a_long_query():
    code = """
import time
large = frame.sample(1_000_000, with_replacement=True).lazy()
error = om.Ordmap("p").abs_error("y", range(3)).sum()
print(large.with_columns(y=pl.int_range(pl.len()) % 1).select(error).collect().item(), flush=True)
try:
    try:
        large.join(large.select(y=pl.int_range(pl.len()) % 3), how="cross").select(error).collect()
    finally:
        time.sleep(0.1)  # Polars raises once for itself, and Python then once more
except KeyboardInterrupt:
    print("stopped", frame.select(om.Ordmap("p").decide()).item())
"""
    process = start_python(SETUP + code)
    assert process.stdout.readline() == "1000000\n"
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    assert read_output(process) == "stopped 1"
