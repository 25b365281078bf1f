"""Prints every case, and rewrites the tables of docs/benchmarks.md.

Run `python benchmarks/run.py` for all sections, or name some.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial

import portable
import processes
import scaling
import summary
import tables
import tokens
from cases import list_cases
from pages import publish

PAGE = "benchmarks.md"


def run_engine(engine: str, pattern: str) -> None:
    measurements = []
    for family, case, measure in list_cases(engine):
        if re.search(pattern, case):
            measurements.append(summary.Measurement(family, case, measure()))
            print(summary.format_details(measurements[-1]), flush=True)
    if not pattern:
        publish(PAGE, engine.lower(), summary.summarize_families(measurements))
        publish(PAGE, f"{engine.lower()}-losses", summary.list_losses(measurements))


def run_tables(_: str) -> None:
    publish(PAGE, "tables", (row for measure in tables.COMPARISONS for row in measure()))
    for measure in tables.OTHER_MEASUREMENTS:
        print(f"\n{measure.__name__}")
        publish(PAGE, measure.__name__, measure())  # only printed, if it has no marker


def run_scaling(_: str) -> None:
    publish(PAGE, "tokens", tokens.measure_speedups())
    publish(PAGE, "scaling", (row for measure in scaling.MEASUREMENTS for row in measure()))
    for measure in portable.MEASUREMENTS:
        publish(PAGE, measure.__name__, measure())


SECTIONS: dict[str, Callable[[str], None]] = {
    "polars": partial(run_engine, "Polars"),
    "duckdb": partial(run_engine, "DuckDB"),
    "tables": run_tables,
    "scaling": run_scaling,
    "start-up": lambda _: publish(PAGE, "start-up", processes.measure_start_up()),
    "streaming": lambda _: publish(PAGE, "streaming", processes.measure_streaming()),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=[*SECTIONS], metavar="section")
    parser.add_argument("--cases", default="", help="a pattern: print only the cases that match")
    arguments = parser.parse_args()
    for section in arguments.sections or SECTIONS:
        print(f"\n{section}")
        SECTIONS[section](arguments.cases)
