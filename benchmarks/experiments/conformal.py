"""Measures the coverage of each true label by 90% conformal intervals, and their width."""

from collections.abc import Iterator

import polars as pl

import ordmap_polars as om
from benchmarks.experiments.cases import Case, fit_cases


def run_conformal() -> Iterator[dict[str, object]]:
    rows = pl.concat(
        predict_intervals(case, per_label)
        for case in fit_cases("logit")
        for per_label in (False, True)
    )
    for (name,), dataset_rows in rows.group_by("data", maintain_order=True):
        default, per_label = (
            summarize_intervals(dataset_rows.filter(per_label=value)) for value in (False, True)
        )
        yield {"data": name} | {
            title: f"{default[title]} → {per_label[title]}" for title in default
        }


def predict_intervals(case: Case, per_label: bool) -> pl.DataFrame:
    held_out = case.predict_rows(case.calibration)
    threshold = om.conformal_threshold(held_out, "p", per_label=per_label, **case.options)
    interval = om.Ordmap("p").conformal_interval(threshold, case.model.classes_)
    bounds = case.predict_rows(case.test).select("truth", interval).unnest("p")
    return bounds.select(
        "truth",
        data=pl.lit(case.dataset_name),
        per_label=per_label,
        is_covered=pl.col("truth").is_between("lower", "upper"),
        width=pl.col("upper") - pl.col("lower") + 1,
    )


def summarize_intervals(rows: pl.DataFrame) -> dict[str, str]:
    label_coverages = rows.group_by("truth").agg(pl.mean("is_covered"))["is_covered"]
    return {
        "all rows": f"{rows['is_covered'].mean():.0%}",
        "least covered label": f"{label_coverages.min():.0%}",
        "labels in an interval": f"{rows['width'].mean():.2f}",
    }
