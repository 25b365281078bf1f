"""Times every table on small, wide and long inputs, and lists all the tables' measurements."""

import tempfile
from functools import partial
from pathlib import Path

from measure import measure_timings
from model_tables import measure_calibrator_fit, measure_model_tables
from processes import measure_in_process
from survey_tables import (
    measure_crosstab,
    measure_item_count,
    measure_many_groups,
    measure_paired_memory,
    measure_reading_cost,
    measure_survey_design,
)
from table_cases import DESIGN, LABELS, ROW_COUNT, Rows, generate_rows

import ordmap_polars as om

#: A call of each table on `data`, as code, so that a fresh process can run it too.
CALLS = {
    "shares": "om.shares(data, 'y', confidence=0.95, labels=labels, **design)",
    "summarize_items": "om.summarize_items(data, 'y', labels=labels, **design)",
    "estimate_median": "om.estimate_median(data, 'y', labels=labels, **design)",
    "compare_groups": "om.compare_groups(data, 'y', between='group', labels=labels, "
    "**design | {'by': None})",
    "shares, probabilities": "om.shares(data, 'p', by='group', labels=labels)",
    "shares, prediction-powered": "om.shares(data, 'p', truth='subset', labels=labels)",
    "compare": "om.compare(data, 'p', truth='y', labels=labels)",
    "confusion": "om.confusion(data, 'p', truth='y', labels=labels)",
    "calibration": "om.calibration(data, 'p', truth='y', labels=labels)",
    "compare_models": "om.compare_models(data, ['p', 'q'], truth='y', labels=labels)",
}


def measure_small_input() -> Rows:
    """1,000 rows."""
    scope = {"om": om, "data": generate_rows(1_000), "labels": LABELS, "design": DESIGN}
    calls = CALLS | {
        "conformal_threshold": "om.conformal_threshold(data, 'p', truth='y', labels=labels)"
    }
    timings = measure_timings({name: partial(eval, call, scope) for name, call in calls.items()})
    return ({"table": name, "ms": elapsed} for name, elapsed in timings.items())


def measure_call(setup: str, call: str) -> tuple[float, float]:
    imports = f"import duckdb, polars as pl, ordmap_polars as om\ndesign = {DESIGN!r}"
    return measure_in_process(f"{imports}\n{setup}", call)


def measure_wide_scales() -> Rows:
    """10 rows of many labels, by group."""
    with tempfile.TemporaryDirectory() as directory:
        for name in ("shares", "shares, probabilities", "summarize_items", "calibration"):
            row: dict[str, object] = {"table": name}
            for label_count in (1_000, 10_000):
                path = str(Path(directory, "rows.parquet"))
                generate_rows(10, label_count).write_parquet(path)
                setup = (
                    f"data, labels = pl.read_parquet({path!r}), range({label_count})\n{CALLS[name]}"
                )
                seconds, peak = measure_call(setup, CALLS[name])
                row |= {f"{label_count:,} labels: ms": seconds * 1000, "peak MiB": peak}
            yield row


def measure_streaming(row_count: int = 200_000_000) -> Rows:
    """Each table on Parquet files, and two of them through a DuckDB relation."""
    readers = {"LazyFrame": "pl.scan_parquet", "relation": "duckdb.read_parquet"}
    cases = [
        *((name, "LazyFrame") for name in CALLS),
        ("shares", "relation"),
        ("compare", "relation"),
    ]
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "rows.parquet"))
        generate_rows(ROW_COUNT).write_parquet(path)
        for name, source in cases:
            # A first run on one file keeps compilation out of the time.
            setup = (
                f"labels, data = {LABELS}, {readers[source]}({path!r})\n{CALLS[name]}\n"
                f"data = {readers[source]}([{path!r}] * {row_count // ROW_COUNT})"
            )
            seconds, peak = measure_call(setup, CALLS[name])
            yield {"table": name, "source": source, "seconds": seconds, "peak MiB": peak}


#: The docs show these together.
COMPARISONS = (measure_survey_design, measure_crosstab, measure_model_tables, measure_many_groups)
OTHER_MEASUREMENTS = (
    measure_item_count,
    measure_paired_memory,
    measure_small_input,
    measure_calibrator_fit,
    measure_reading_cost,
    measure_wide_scales,
    measure_streaming,
)
