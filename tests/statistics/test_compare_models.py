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


def compute_calibration_error(p, y, w):
    upper_edges = np.arange(1, 11) / 10 + 1e-6  # a bin includes its edge, within the tie tolerance
    gaps = [
        np.bincount(np.digitize(cumulative, upper_edges), w * (cumulative - (y <= label)), 10)
        for label, cumulative in enumerate(p.cumsum(1).T[:-1], 1)
    ]
    return np.abs(gaps).sum(1).mean() / w.sum()


@pytest.mark.parametrize("row_count", [300, 70_000])
def test_metrics_equal_scikit_learn_and_scoringrules(row_count):
    frame = simulate_models(row_count)
    table = om.compare_models(frame, ["q", "p"], truth="y", weights="w", by="g", labels=STARS)
    assert " ".join(table.columns) == "g model metric estimate se difference difference_se n"
    assert table["model"].dtype == pl.Enum(["q", "p"])
    for (group, model), actual in table.group_by("g", "model"):
        p, y, w = (frame.filter(g=group)[name].to_numpy() for name in (model, "y", "w"))
        predicted = compute_medians_with_numpy(p) + 1
        label_maes = [np.average(abs(y - predicted)[y == k], weights=w[y == k]) for k in STARS]
        assert dict(actual["metric", "estimate"].rows()) == pytest.approx(
            {
                "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
                "amae": np.mean(label_maes),
                "mmae": max(label_maes),
                "qwk": metrics.cohen_kappa_score(
                    y, predicted, weights="quadratic", sample_weight=w
                ),
                "calibration_error": compute_calibration_error(p, y, w),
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
    assert_frame_equal(table.head(10), table.tail(10))


@pytest.mark.parametrize("design", [{}, {"clusters": "c"}], ids=str)
def test_estimates_equal_the_aggregate_on_the_rows_that_all_models_scored(design):
    frame = set_nulls(set_nulls(simulate_models(400), "p", 5), "q", 7)
    options = {"truth": "y", "labels": STARS, "weights": "w"}
    table = om.compare_models(frame, ["p", "q"], by="g", **options, **design)
    aggregates = frame.drop_nulls().group_by("g").agg(om.Ordmap(n).metrics(**options) for n in "pq")
    for group, first, second in aggregates.rows():
        rows = table.filter(g=group, model="q")
        assert rows["n"].unique().item() == second.pop("n")
        assert rows["metric"].to_list() == list(second)
        assert rows["estimate"].to_list() == pytest.approx(list(second.values()))
        differences = [second[name] - first[name] for name in second]
        assert rows["difference"].to_list() == pytest.approx(differences)
        for name in ("se", "difference_se"):
            without_error = rows.filter(pl.col(name).is_null())["metric"].to_list()
            assert without_error == ["amae", "mmae", "qwk", "calibration_error"]


def test_chained_expression_gets_neither_classes_nor_kind():
    frame = simulate_rows(50)
    frame = frame.with_columns(logits=np.log(frame["p"].to_numpy()[:, ::-1]))
    layout = {"classes": STARS[::-1], "kind": "logits"}
    models = ["logits", om.Ordmap("p").probs(STARS).alias("chained")]
    table = om.compare_models(frame, models, truth="y", labels=STARS, **layout)
    assert table["difference"].to_list() == pytest.approx([0] * 20, abs=1e-12)


def test_group_without_usable_rows_has_null_figures():
    frame = pl.DataFrame({"g": [1, 2], "p": [None, [0.5, 0.5]], "y": 1})
    table = om.compare_models(frame, "p", truth="y", by="g", labels=[1, 2]).filter(g=1)
    assert table["estimate", "se", "difference", "n"].unique().rows() == [(None, None, None, 0)]


def test_label_count_is_not_limited_to_that_of_the_aggregate():
    frame = pl.DataFrame({"p": [9_999, 2], "y": [0, 2]})
    table = om.compare_models(frame, "p", truth="y", labels=range(10_000), kind="answers")
    assert table.filter(metric="mmae")["estimate"].item() == 9_999
