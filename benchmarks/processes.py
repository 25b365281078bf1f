"""What only a fresh process can measure: start-up time and peak memory."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inputs import generate_lists

_POLARS, _OURS, _DUCKDB = "import polars as pl", "import ordmap_polars as om", "import duckdb"
_ALL = f"{_POLARS}; {_OURS}; {_DUCKDB}"
_POLARS_ANSWER = 'pl.DataFrame({"p": [[0.4, 0.25, 0.35]]}).select(om.Ordmap("p").decide())'
_DUCKDB_ANSWER = 'con.sql("SELECT ordmap_decide([0.4, 0.25, 0.35])").fetchall()'
_CONNECT = "con = duckdb.connect()"
_FILE_ROW_COUNT = 5_000_000
_STREAMING_JOBS = {
    "Polars: `decide`, `sink_parquet`": (
        'pl.scan_parquet(files).select(om.Ordmap("p").decide(scale)).sink_parquet(output)'
    ),
    "Polars: grouped `pool`": (
        'pl.scan_parquet(files).group_by("y").agg(om.Ordmap("p").pool(scale)).collect()'
    ),
    "DuckDB: `decide`, `COPY`": (
        'con.execute("COPY (SELECT ordmap_decide(p, $2) FROM read_parquet($1)) TO $3",'
        " [files, scale, output]).fetchall()"
    ),
    "DuckDB: grouped `pool`": (
        'con.execute("SELECT ordmap_pool(p, $2) FROM read_parquet($1) GROUP BY y",'
        " [files, scale]).fetchall()"
    ),
}


def measure_in_process(setup: str, job: str, **environment: str) -> tuple[float, float]:
    """Return the job's seconds, and its process's peak resident MiB, which needs Linux."""
    code = (
        f"import time\n{setup}\nstart = time.perf_counter()\n{job}\n"
        "seconds, status = time.perf_counter() - start, open('/proc/self/status').read()\n"
        "print('', seconds, status.split('VmHWM:')[1].split()[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    *_, seconds, kibibytes = printed.split()  # after DuckDB's progress bar
    return float(seconds), float(kibibytes) / 1024


def measure_start_up() -> Iterator[dict[str, object]]:
    def measure_ms(setup: str, job: str, is_cold: bool = False, run_count: int = 5) -> float:
        seconds = []
        for _ in range(run_count):
            with tempfile.TemporaryDirectory() as cache:
                environment = {"NUMBA_CACHE_DIR": cache} if is_cold else {}
                seconds.append(measure_in_process(setup, job, **environment)[0])
        return 1000 * min(seconds)

    # An installed package has its bytecode, which a checkout may lack.
    compileall.compile_dir(Path(__file__).parents[1] / "ordmap_polars", quiet=1)
    yield {"step": "import, after Polars", "ms": measure_ms(_POLARS, _OURS)}
    for step, before in (("first", ""), ("a later", f"; {_CONNECT}")):
        added = measure_ms(_ALL + before, _CONNECT) - measure_ms(_DUCKDB + before, _CONNECT)
        yield {"step": f"added to {step} `duckdb.connect()`", "ms": added}
    answers = {"Polars": (_ALL, _POLARS_ANSWER), "DuckDB": (f"{_ALL}; {_CONNECT}", _DUCKDB_ANSWER)}
    for engine, (setup, job) in answers.items():
        for state, is_cold in (("empty", True), ("warm", False)):
            ms = measure_ms(setup, job, is_cold, run_count=3)
            yield {"step": f"first answer in {engine}, {state} kernel cache", "ms": ms}


def measure_streaming(row_count: int = 200_000_000) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as directory:
        path, output = (str(Path(directory, name)) for name in ("in.parquet", "out.parquet"))
        generate_lists(_FILE_ROW_COUNT, 5).frame.write_parquet(path)
        for name, job in _STREAMING_JOBS.items():
            # A first run on one file keeps compilation out of the time.
            setup = (
                f"{_ALL}; {_CONNECT}; output, scale, files = {output!r}, [1, 2, 3, 4, 5], "
                f"[{path!r}]; {job}; files *= {row_count // _FILE_ROW_COUNT}"
            )
            seconds, peak = measure_in_process(setup, job)
            yield {"job": name, "seconds": seconds, "peak MiB": peak}
