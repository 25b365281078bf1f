"""Times the tables that score a model, beside NumPy and scikit-learn."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from baselines import compute_quantile, compute_rps
from measure import measure_timings
from sklearn import metrics
from table_cases import LABELS, ROW_COUNT, Array, Rows, compare_with_baseline, generate_rows

import ordmap_polars as om


def measure_calibrator_fit() -> Rows:
    for row_count in (2_000, 100_000, 1_000_000):
        fit = partial(om.fit_calibrator, generate_rows(row_count), "q", truth="y", labels=LABELS)
        # q is p squared, so alpha = 1/2 undoes it.
        if abs(fit()["coefficients"][0] - 0.5) > 0.1:
            raise SystemExit("the calibrator does not recover the simulated distortion")
        (elapsed,) = measure_timings({"fit": fit}).values()
        yield {"rows": row_count, "ms": elapsed, "ms per 1,000 rows": elapsed * 1_000 / row_count}


def decide_with_numpy(p: Array) -> list[Array]:
    return [p.argmax(1), compute_quantile(p)]


def score_with_scikit_learn(models: list[Array], truth: Array, weights: Array) -> list[float]:
    scores = []
    for p in models:
        predicted = compute_quantile(p)
        scores += [
            metrics.mean_absolute_error(truth, predicted, sample_weight=weights),
            metrics.accuracy_score(truth, predicted, sample_weight=weights),
            np.average(abs(predicted - truth) <= 1, weights=weights),
            np.average(compute_rps(p, truth), weights=weights),
            metrics.log_loss(truth, p, sample_weight=weights),
            metrics.brier_score_loss(truth, p, sample_weight=weights),
        ]
    return scores


def correct_shares_with_numpy(p: Array, truth: Array) -> Array:
    """Return unweighted shares and standard errors. `truth` is NaN on unlabelled rows."""
    is_labelled = ~np.isnan(truth)
    labelled, unlabelled = p[is_labelled], p[~is_labelled]
    one_hot = truth[is_labelled, None] == np.arange(p.shape[1])

    def compute_variance(values: Array) -> Array:
        return values.var(0, ddof=1) / len(values)

    predicted, observed = labelled.cumsum(1), one_hot.cumsum(1)
    covariance = ((predicted - predicted.mean(0)) * observed).sum() / len(labelled) ** 2
    variance = compute_variance(predicted) + compute_variance(unlabelled.cumsum(1))
    factor = np.clip(covariance / variance.sum(), 0, 1)
    residuals = one_hot - factor * labelled
    errors = np.sqrt(compute_variance(residuals) + factor**2 * compute_variance(unlabelled))
    return np.column_stack([residuals.mean(0) + factor * unlabelled.mean(0), errors])


def compute_curves_with_numpy(p: Array, truth: Array, weights: Array) -> Array:
    curves = []
    for index, cumulative in enumerate(p.cumsum(1).T[:-1]):
        bins = np.minimum((cumulative * 10).astype(int), 9)
        total, *sums = (np.bincount(bins, weights * x) for x in (1, cumulative, truth <= index))
        curves.append(np.column_stack(sums)[total > 0] / total[total > 0, None])
    return np.vstack(curves)


def measure_model_tables() -> Rows:
    """5M rows of 5 labels."""
    frame = generate_rows(ROW_COUNT)
    p, q, truth, subset, weights = (frame[x].to_numpy() for x in ("p", "q", "y", "subset", "w"))
    options: dict[str, Any] = {"weights": "w", "labels": LABELS}
    yield compare_with_baseline(
        "`compare_models`, 2 models",
        "scikit-learn",
        lambda: om.compare_models(frame, ["p", "q"], truth="y", **options).filter(
            pl.col("metric").is_in(["mae", "accuracy", "within_one", "rps", "log_loss", "brier"])
        )["estimate"],
        lambda: score_with_scikit_learn([p, q], truth, weights),
    )
    yield compare_with_baseline(
        "prediction-powered `shares`",
        "NumPy",
        lambda: om.shares(frame, "p", truth="subset", labels=LABELS).select("share", "se"),
        lambda: correct_shares_with_numpy(p, subset),
    )
    yield compare_with_baseline(
        "`confusion`",
        "NumPy",
        lambda: om.confusion(frame, "p", truth="y", **options)["weight"],
        lambda: [np.bincount(truth * len(LABELS) + x, weights) for x in decide_with_numpy(p)],
    )
    yield compare_with_baseline(
        "`compare`, against its MAE alone",
        "NumPy",
        lambda: om.compare(frame, "p", truth="y", **options).select("map", "ordmap").row(0),
        lambda: [abs(x - truth) @ weights / weights.sum() for x in decide_with_numpy(p)],
    )
    rank = -(-9 * (ROW_COUNT + 1) // 10) - 1
    yield compare_with_baseline(
        "`conformal_threshold`",
        "NumPy",
        lambda: om.conformal_threshold(frame, "p", truth="y", labels=LABELS),
        lambda: np.partition(compute_rps(p, truth), rank)[rank],
    )
    yield compare_with_baseline(
        "`calibration`",
        "NumPy",
        lambda: om.calibration(frame, "p", truth="y", **options).select("predicted", "observed"),
        lambda: compute_curves_with_numpy(p, truth, weights),
    )
    yield compare_with_baseline(
        "`shares` of probabilities",
        "NumPy",
        lambda: om.shares(frame, "p", **options)["share"],
        lambda: weights @ p / weights.sum(),
    )
