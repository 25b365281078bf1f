"""Compares `om.fit_calibrator` with scikit-learn's calibrators, and with no calibrator."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

import ordmap_polars as om
from benchmarks.experiments import datasets
from benchmarks.experiments.ordinal_regression import OrdinalRegression

DATASETS = [
    datasets.WVS,
    datasets.HAPPINESS,
    datasets.IDEOLOGY,
    datasets.HEALTH,
    datasets.LECTURES,
    datasets.DIAMONDS,
    datasets.LOANS,
    datasets.JOBS,
]
MODELS = {
    "logit": OrdinalRegression(),
    "forest": RandomForestClassifier(100, min_samples_leaf=5, random_state=0),
    "Bayes": GaussianNB(var_smoothing=1e-2),
    "balanced": LogisticRegression(class_weight="balanced", max_iter=1000),
    "overfitted": HistGradientBoostingClassifier(
        learning_rate=0.5, max_iter=40, min_samples_leaf=5, l2_regularization=0.1
    ),
}
SKLEARN_METHODS = ("isotonic", "sigmoid", "temperature")
CALIBRATION_ROW_COUNTS = (50, 200, 2000)
#: scikit-learn's calibrators need every label in their sample, and 50 rows often lack one.
MIN_SKLEARN_ROW_COUNT = 200
TRAIN_ROW_COUNT = 1000
MAX_TEST_ROW_COUNT = 5000
SPLIT_COUNT = 5
METRICS = {"mae": "MAE", "rps": "RPS", "log_loss": "log loss"}

#: Features and label indices.
type Sample = tuple[np.ndarray, np.ndarray]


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
        }


def score_cases() -> pl.DataFrame:
    """Return the mean scores over the splits, for each data set, model and method."""
    scores = []
    for dataset, seed in tqdm([*product(DATASETS, range(SPLIT_COUNT))], unit="split"):
        train, calibration, test = split_dataset(dataset, seed)
        for name, model in MODELS.items():
            table = score_methods(clone(model).fit(*train), calibration, test)
            scores.append(table.with_columns(data=pl.lit(dataset.name), model=pl.lit(name)))
    keys = ["data", "model", "method", "rows"]
    means = pl.concat(scores).group_by(keys, maintain_order=True).mean()
    baseline = pl.col("mae").filter(pl.col("method") == "Ord-MAP").first().over("data", "model")
    return means.with_columns(mae_change=(pl.col("mae") / baseline - 1).round(12))


def split_dataset(dataset: datasets.Dataset, seed: int) -> list[Sample]:
    """Return disjoint random training, calibration and test samples."""
    features, truth, _ = dataset.load()
    ends = np.cumsum([TRAIN_ROW_COUNT, max(CALIBRATION_ROW_COUNTS), MAX_TEST_ROW_COUNT])
    parts = np.split(np.random.default_rng(seed).permutation(len(truth)), ends)[:3]
    scaler = StandardScaler().fit(features[parts[0]])
    return [(scaler.transform(features[part]), truth[part]) for part in parts]


def score_methods(model: BaseEstimator, calibration: Sample, test: Sample) -> pl.DataFrame:
    features, truth = test
    p = pl.Series("p", model.predict_proba(features))
    predictions = {("Ord-MAP", 0): p}
    for row_count in CALIBRATION_ROW_COUNTS:
        sample = calibration[0][:row_count], calibration[1][:row_count]
        frame = pl.DataFrame({"p": model.predict_proba(sample[0]), "truth": sample[1]})
        calibrator = om.fit_calibrator(frame, "p", truth="truth", labels=model.classes_)
        recalibrated = p.to_frame().select(om.Ordmap("p").recalibrate(calibrator))
        predictions["`fit_calibrator`", row_count] = recalibrated.to_series()
        for method in SKLEARN_METHODS if row_count >= MIN_SKLEARN_ROW_COUNT else ():
            # A frozen model is not refitted, so one split with every row replaces the folds.
            splits = [(np.arange(row_count),) * 2]
            calibrated = CalibratedClassifierCV(FrozenEstimator(model), method=method, cv=splits)
            predictions[method, row_count] = calibrated.fit(*sample).predict_proba(features)

    columns = {str(index): column for index, column in enumerate(predictions.values())}
    frame = pl.DataFrame({**columns, "truth": truth})
    scores = om.compare_models(frame, list(columns), truth="truth", labels=model.classes_)
    table = pl.DataFrame(list(predictions), schema=["method", "rows"], orient="row").with_columns(
        **{metric: scores.filter(metric=metric)["estimate"] for metric in METRICS}
    )
    rules = om.compare(frame, "0", truth="truth", labels=model.classes_)
    map_mae = rules.filter(metric="mae")["map"]
    return pl.concat([table.head(1).with_columns(method=pl.lit("MAP"), mae=map_mae), table])
