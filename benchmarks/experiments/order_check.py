"""Measures how often the tables detect a list in alphabetical order, and refuse a right one."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

import ordmap_polars as om
from benchmarks.experiments.cases import CALIBRATION_ROW_COUNT, MODELS, fit_cases

ROW_COUNTS = (50, 200, CALIBRATION_ROW_COUNT)
#: Common names for each label count. Sorting permutes each scale differently.
SCALES = [
    ["low", "medium", "high"],
    ["disagree", "neutral", "agree"],
    ["poor", "average", "good"],
    ["poor", "fair", "good", "excellent"],
    ["never", "sometimes", "often", "always"],
    ["none", "mild", "moderate", "severe"],
    ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"],
    ["very low", "low", "medium", "high", "very high"],
    ["never", "rarely", "sometimes", "often", "always"],
]


def run_order_check() -> Iterator[dict[str, object]]:
    frames = [case.predict_rows(case.calibration) for name in MODELS for case in fit_cases(name)]
    trials = [(f, scale) for f, scale in product(frames, SCALES) if f["p"].dtype.size == len(scale)]
    for row_count in ROW_COUNTS:
        detected_count, false_alarm_count = (
            sum(is_refused(frame.head(row_count), scale, is_sorted) for frame, scale in trials)
            for is_sorted in (True, False)
        )
        yield {
            "labelled rows": row_count,
            "wrong orders refused": f"{detected_count / len(trials):.0%}",
            "right orders refused": f"{false_alarm_count} of {len(trials)}",
        }


def is_refused(rows: pl.DataFrame, labels: list[str], is_sorted: bool) -> bool:
    p = rows["p"].to_numpy()
    truth = pl.Series(labels).gather(rows["truth"])
    frame = pl.DataFrame({"p": p[:, np.argsort(labels)] if is_sorted else p, "truth": truth})
    try:
        om.confusion(frame, "p", truth="truth", labels=labels)
    except om.exceptions.ArgumentError:
        return True
    return False
