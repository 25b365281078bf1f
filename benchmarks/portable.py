"""Times the portable macros against those of release 0.1.0, and the matching of long text."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from engines import PORTABLE_SQL, connect, create_query
from measure import assert_agreement, measure_timings
from table_cases import generate_rows

import ordmap_polars as om

type Rows = Iterator[dict[str, object]]

#: The last commit that changed the macros of release 0.1.0.
FIRST_RELEASE_COMMIT = "4d1b106"
CALLS = {
    "decide": "ordmap_decide(p, {labels})",
    "rps": "ordmap_rps(p, y, {labels})",
    "conformal_interval": "ordmap_conformal_interval(p, 0.8, {labels}).upper",
}


def read_first_release() -> str:
    """Return the macros of release 0.1.0. They come from the history, so this needs a clone."""
    command = ["git", "show", f"{FIRST_RELEASE_COMMIT}:sql/ordmap.sql"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, encoding="utf-8")


def measure_portable_macros(row_count: int = 2_000_000) -> Rows:
    """Lists of 5, 11 and 101 labels, with the same count of numbers as 2M rows of 5."""
    for label_count in (5, 11, 101):
        frame = generate_rows(row_count * 5 // label_count, label_count)
        frame = frame.select(pl.col("p").arr.to_list(), "y")
        with connect(frame) as current, current.cursor() as first:
            current.execute(PORTABLE_SQL).fetchall()
            first.execute(read_first_release()).fetchall()
            for name, template in CALLS.items():
                query = f"SELECT avg({template.format(labels=list(range(label_count)))}) FROM t"
                connections = {"current": current, "first": first}
                assert_agreement({key: c.sql(query).fetchall() for key, c in connections.items()})
                elapsed, first_elapsed = measure_timings(
                    {key: create_query(c, query) for key, c in connections.items()}
                ).values()
                case = f"`{name}`, {label_count} labels"
                yield {"case": case, "ms": elapsed, "over 0.1.0": elapsed / first_elapsed}


def measure_long_answers() -> Rows:
    """One answer of digits and a letter. Linear time gives a ratio of at most 10."""
    labels = [1, 2, 3]
    expression = om.Ordmap("p").decide(labels, kind="answers", strict=False)
    query = f"SELECT ordmap_decide(p, {labels}, kind := 'answers', strict := false) FROM t"
    frames = [pl.DataFrame({"p": ["1" * length + "x"]}) for length in (16_000, 160_000)]
    with connect(frames[0]) as short, connect(frames[1]) as long:
        for engine in ("Polars", "native DuckDB", "portable SQL"):
            if engine == "portable SQL":
                short.execute(PORTABLE_SQL).fetchall()
                long.execute(PORTABLE_SQL).fetchall()
            if engine == "Polars":
                calls = [partial(frame.select, expression) for frame in frames]
            else:
                calls = [create_query(connection, query) for connection in (short, long)]
            elapsed, long_elapsed = measure_timings({"short": calls[0], "long": calls[1]}).values()
            yield {
                "engine": engine,
                "16,000 digits: ms": elapsed,
                "160,000 over 16,000": long_elapsed / elapsed,
            }


MEASUREMENTS = (measure_portable_macros, measure_long_answers)
