"""Reloads, signals, shutdown and memory, each in a fresh process."""

import signal
import time

import pytest
from support.processes import read_output, requires_linux, run_python, start_python

SETUP = """
import ordmap_polars as om, duckdb
con = duckdb.connect()
def decide(connection=con):
    return connection.sql("SELECT ordmap_decide([0.4, 0.25, 0.35])").fetchall()[0][0]
"""


def test_the_default_connection_has_the_functions():
    assert run_python(SETUP + "print(decide(duckdb))") == "2"


@pytest.mark.parametrize(
    "reload",
    [
        "importlib.reload(om)",
        "[importlib.reload(sys.modules[f'ordmap_polars._duckdb.{name}']) for name in "
        "('extension', 'registration', 'binding')], importlib.reload(om)",
        "[sys.modules.pop(n) for n in list(sys.modules) if n.startswith('ordmap_polars')]\n"
        "import ordmap_polars",
    ],
    ids=["package", "modules", "second import"],
)
def test_old_and_new_databases_work_after_a_reload(reload):
    code = f"""
import gc, importlib, warnings
warnings.simplefilter("ignore")  # Polars warns when a namespace is replaced
query = "SELECT sum(ordmap_mode([i, 1], kind := 'counts')) FROM range(3) r(i)"
con.execute("PREPARE s AS " + query).fetchall()
{reload}
gc.collect()
print(decide(), decide(duckdb.connect()), con.execute("EXECUTE s").fetchall())
"""
    assert run_python(SETUP + code) == "2 2 [(4,)]"


def test_a_failed_registration_does_not_fail_the_connection():
    code = """
import warnings
from ordmap_polars._duckdb import registration
def interrupt(*_):
    raise KeyboardInterrupt
registration.register_functions = interrupt
with warnings.catch_warnings(record=True, action="always") as caught:
    print(duckdb.connect().sql("SELECT 1").fetchall(), "om.register" in str(caught[0].message))
"""
    assert run_python(SETUP + code) == "[(1,)] True"


@pytest.mark.parametrize(
    "target",
    [
        "binding._read_call",
        "handlers.CallHandler._create_thread_state",
        "key_cache.KeyResolver._insert",
        # As if the interrupt came before the callback's first statement.
        "handlers.fill_error_slot",
        "registration.fill_error_slot",
    ],
)
def test_an_interrupt_in_a_callback_fails_only_that_query(target):
    code = f"""
from ordmap_polars._core import key_cache
from ordmap_polars._duckdb import binding, handlers, registration
sys.unraisablehook = lambda _: None
con.execute("SET threads = 1").fetchall()  # signal handlers run on the main thread
query = "SELECT ordmap_decide(i, [0, 1], kind := 'answers') FROM range(2) r(i)"
original = {target}
{target} = lambda *_: signal.raise_signal(signal.SIGINT)
try:
    con.execute(query).fetchall()
except duckdb.InterruptException:
    {target} = original
    print(con.execute(query).fetchall())
"""
    assert run_python(SETUP + code) == "[(0,), (1,)]"


@requires_linux
def test_ctrl_c_stops_a_long_query():
    code = """
con.execute("SET threads = 1").fetchall()  # DuckDB 2.0 lets other threads finish first
query = "SELECT sum(ordmap_decide([i, 1], kind := 'counts')) FROM range({}) r(i)"
print(con.sql(query.format(100_000)).fetchall(), flush=True)
try:
    con.sql(query.format(10**13)).fetchall()
except (KeyboardInterrupt, RuntimeError):  # DuckDB raises the second
    print("stopped", decide())
"""
    process = start_python(SETUP + code)
    assert process.stdout.readline() == "[(100002,)]\n"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert read_output(process) == "stopped 2"


def test_the_interpreter_exits_with_open_connections_and_results():
    code = """
con.execute("PREPARE s AS SELECT ordmap_pool([1, 0], [1, 2]) FROM range(9)").fetchall()
call = "ordmap_decide([i, 1], ['a label that is not inlined', 'b'], kind := 'counts')"
cursor = con.cursor()
cursor.execute(f"SELECT {call} FROM range(10_000_000) r(i)")
print(cursor.fetchone())
"""
    assert run_python(SETUP + code) == "('b',)"


@requires_linux
def test_memory_is_flat_over_10_000_queries():
    code = """
templates = [
    "SELECT ordmap_decide([0.2, 0.8], ['a', 'a label that is not inlined {}'])",
    "SELECT ordmap_median([0.2, 0.8], [-1, {}]) FROM range(500) r(i) GROUP BY i % 100",
    "SELECT ordmap_interval([0.2, 0.8], 0.5, [-1, {} + i]) FROM range(2) r(i)",
    "SELECT TRY(ordmap_decide([i, {} + 2])) FROM range(1) r(i)",
]
def run_queries(indices):
    for index in indices:
        con.execute(templates[index % 4].format(index)).fetchall()
    return read_memory_mib("VmRSS")
before = run_queries(range(2000))
print(run_queries(range(2000, 10_000)) - before)
"""
    assert float(run_python(SETUP + code)) < 15


@requires_linux
def test_a_row_past_the_limit_is_refused_with_little_memory():
    code = """
try:
    query = "SELECT ordmap_probs(range(i * 1_000_000), strict := false) FROM range(2) r(i)"
    con.sql(query).fetchall()
except duckdb.Error as error:
    print("limit of 10,000" in str(error), read_memory_mib() < 600)
"""
    assert run_python(SETUP + code) == "True True"
