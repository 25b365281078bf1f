"""Compares `om.fit_calibrator` with scikit-learn's calibrators, and with no calibrator."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import ordmap_polars as om
from benchmarks.experiments.cases import CALIBRATION_ROW_COUNT, MODELS, Case, fit_cases

SKLEARN_METHODS = ("isotonic", "sigmoid", "temperature")
CALIBRATION_ROW_COUNTS = (50, 200, CALIBRATION_ROW_COUNT)
#: scikit-learn's calibrators need every label in their sample, and 50 rows often lack one.
MIN_SKLEARN_ROW_COUNT = 200
METRICS = {"mae": "MAE", "rps": "RPS", "log_loss": "log loss"}


def run_recalibration() -> Iterator[dict[str, object]]:
    """Print every case's scores, and return the summary."""
    cases = score_cases()
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(cases)
    for (method, row_count), rows in cases.group_by("method", "rows", maintain_order=True):
        by_model = rows.group_by("model", maintain_order=True).agg(pl.mean("mae"))
        is_baseline = method == "Ord-MAP"
        yield {
            "method": method,
            "rows": row_count or None,
            **{title: f"{rows[metric].mean():.3f}" for metric, title in METRICS.items()},
            "worse": None if is_baseline else (rows["mae_change"] > 0).sum(),
            "worst": None if is_baseline else f"{rows['mae_change'].max():+.1%}",
            **{model: f"{mae:.3f}" for model, mae in by_model.rows()},
            "sharpened, log loss": f"{rows.filter(model='sharpened')['log_loss'].mean():.3f}",
        }


def score_cases() -> pl.DataFrame:
    """Return the mean scores over the splits, for each data set, model and method."""
    scores = [
        score_methods(case).with_columns(data=pl.lit(case.dataset_name), model=pl.lit(name))
        for name in MODELS
        for case in fit_cases(name)
    ]
    keys = ["data", "model", "method", "rows"]
    means = pl.concat(scores).group_by(keys, maintain_order=True).mean()
    baseline = pl.col("mae").filter(pl.col("method") == "Ord-MAP").first().over("data", "model")
    return means.with_columns(mae_change=(pl.col("mae") / baseline - 1).round(12))


def score_methods(case: Case) -> pl.DataFrame:
    model, calibration, (features, truth) = case.model, case.calibration, case.test
    p = case.predict_rows(case.test)["p"]
    predictions = {("Ord-MAP", 0): p}
    for row_count in CALIBRATION_ROW_COUNTS:
        sample = calibration[0][:row_count], calibration[1][:row_count]
        calibrator = om.fit_calibrator(case.predict_rows(sample), "p", **case.options)
        recalibrated = p.to_frame().select(om.Ordmap("p").recalibrate(calibrator))
        predictions["`fit_calibrator`", row_count] = recalibrated.to_series()
        for method in SKLEARN_METHODS if row_count >= MIN_SKLEARN_ROW_COUNT else ():
            # A frozen model is not refitted, so one split with every row replaces the folds.
            splits = [(np.arange(row_count),) * 2]
            calibrated = CalibratedClassifierCV(FrozenEstimator(model), method=method, cv=splits)
            predictions[method, row_count] = calibrated.fit(*sample).predict_proba(features)

    columns = {str(index): column for index, column in enumerate(predictions.values())}
    frame = pl.DataFrame({**columns, "truth": truth})
    scores = om.compare_models(frame, list(columns), **case.options)
    table = pl.DataFrame(list(predictions), schema=["method", "rows"], orient="row").with_columns(
        **{metric: scores.filter(metric=metric)["estimate"] for metric in METRICS}
    )
    rules = om.compare(frame, "0", **case.options)
    map_mae = rules.filter(metric="mae")["map"]
    return pl.concat([table.head(1).with_columns(method=pl.lit("MAP"), mae=map_mae), table])
