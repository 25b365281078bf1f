import numpy as np
import polars as pl
import pytest
import scoringrules
from polars.testing import assert_frame_equal
from sklearn import metrics
from support.oracles import compute_medians_with_numpy
from support.tables import DESIGNS, STARS, estimate_mean, normalize, set_nulls, simulate_rows

import ordmap_polars as om


def simulate_models(row_count):
    frame = simulate_rows(row_count)
    return frame.with_columns(q=normalize(frame["p"].to_numpy() ** 2 + 0.01))


@pytest.mark.parametrize("row_count", [300, 70_000])
def test_metrics_equal_scikit_learn_and_scoringrules(row_count):
    frame = simulate_models(row_count)
    table = om.compare_models(frame, ["q", "p"], truth="y", weights="w", by="g", labels=STARS)
    assert " ".join(table.columns) == "g model metric estimate se difference difference_se n"
    assert table["model"].dtype == pl.Enum(["q", "p"])
    for (group, model), actual in table.group_by("g", "model"):
        p, y, w = (frame.filter(g=group)[name].to_numpy() for name in (model, "y", "w"))
        predicted = compute_medians_with_numpy(p) + 1
        assert dict(actual["metric", "estimate"].rows()) == pytest.approx(
            {
                "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
                "accuracy": metrics.accuracy_score(y, predicted, sample_weight=w),
                "within_one": np.average(abs(y - predicted) <= 1, weights=w),
                "rps": np.average(scoringrules.rps_score(y, p), weights=w),
                "log_loss": metrics.log_loss(y, p, sample_weight=w),
                "brier": metrics.brier_score_loss(y, p, sample_weight=w),
            }
        )


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_differences_are_paired_on_the_rows_that_all_models_scored(design):
    complete = simulate_models(120)
    rows, y = np.arange(120), complete["y"].to_numpy()
    first, second = (-np.log(complete[name].to_numpy()[rows, y - 1]) for name in "pq")
    is_scored = (rows % 5 != 0) & (rows % 7 != 0)
    frame = set_nulls(set_nulls(complete, "p", 5), "q", 7)
    table = om.compare_models(frame, ["p", "q"], truth="y", weights="w", labels=STARS, **design)
    actual = table.filter(metric="log_loss").drop("model", "metric")
    for row, losses in zip(actual.rows(), (first, second), strict=True):
        estimate = estimate_mean(frame, losses, is_scored, **design)[:2]
        difference = estimate_mean(frame, losses - first, is_scored, **design)[:2]
        assert row == pytest.approx((*estimate, *difference, is_scored.sum()))


def test_log_loss_floors_a_zero_probability():
    frame = pl.DataFrame({"p": [[1.0, 0.0]], "y": [2]})
    table = om.compare_models(frame, "p", truth="y", labels=[1, 2])
    assert table.filter(metric="log_loss")["estimate"].item() == pytest.approx(-np.log(1e-15))


def test_models_may_have_different_shapes():
    frame = simulate_rows(50)
    fields = pl.col("p").arr.to_struct([f"p{label}" for label in STARS]).alias("fields")
    table = om.compare_models(frame, ["p", fields], truth="y", labels=STARS).drop("model")
    assert_frame_equal(table.head(6), table.tail(6))
