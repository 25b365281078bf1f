"""`metrics`, `log_loss` and `brier`, against scikit-learn, NumPy and the tables."""

import math

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from support.engines import Column
from support.tables import STARS, set_nulls, simulate_rows

import ordmap_polars as om

ROW = [0.4, 0.25, 0.35]
NAMES = "mae amae mmae accuracy within_one qwk rps log_loss brier calibration_error".split()  # noqa: SIM905


def compute_metrics(frame):
    frame = frame.drop_nulls(["p", "y", "w"])
    p, truth, weights = frame["p"].to_numpy(), frame["y"].to_numpy(), frame["w"].to_numpy()
    cumulative = p.cumsum(1)[:, :-1]
    predicted = (cumulative <= 0.5).sum(1) + 1
    errors, residuals = abs(predicted - truth), cumulative - (truth[:, None] <= STARS[:-1])
    label_maes = [np.average(errors[truth == k], weights=weights[truth == k]) for k in set(truth)]
    bins = np.digitize(cumulative, np.arange(1, 10) / 10 + 5e-8, right=True)
    gaps = [abs(np.bincount(bins[:, k], weights * residuals[:, k])).sum() for k in range(4)]
    options = {"labels": STARS, "sample_weight": weights}
    return {
        "n": len(frame),
        "mae": metrics.mean_absolute_error(truth, predicted, sample_weight=weights),
        "amae": np.mean(label_maes),
        "mmae": max(label_maes),
        "accuracy": metrics.accuracy_score(truth, predicted, sample_weight=weights),
        "within_one": np.average(errors <= 1, weights=weights),
        "qwk": metrics.cohen_kappa_score(truth, predicted, weights="quadratic", **options),
        "rps": np.average((residuals**2).sum(1), weights=weights),
        "log_loss": metrics.log_loss(truth, p, **options),
        "brier": metrics.brier_score_loss(truth, p, **options),
        "calibration_error": np.mean(gaps) / weights.sum(),
    }


@pytest.mark.parametrize("row_count", [40, 60_000])
def test_metrics_equal_scikit_learn_s(core_engine, row_count):
    frame = simulate_rows(row_count, exponent=2)
    for name, period in {"p": 7, "y": 11, "w": 13}.items():
        frame = set_nulls(frame, name, period)
    truth, weights, groups = (Column(frame[name]) for name in "ywg")
    actual = core_engine("metrics", frame["p"], truth, STARS, weights=weights, by=groups)
    for group, result in enumerate(actual):
        assert list(result) == ["n", *NAMES]
        assert result == pytest.approx(compute_metrics(frame.filter(g=group)))
    assert len(actual) == 3


def test_metrics_equal_the_tables(core_engine):
    frame = simulate_rows(500, exponent=2)
    (actual,) = core_engine(
        "metrics", frame["p"], Column(frame["y"]), STARS, weights=Column(frame["w"])
    )
    options = {"truth": "y", "weights": "w", "labels": STARS}
    decisions = dict(om.compare(frame, "p", **options).select("metric", "ordmap").rows())
    scores = dict(om.compare_models(frame, "p", **options).select("metric", "estimate").rows())
    del decisions["smae"]
    for table in (decisions, scores):
        assert table == pytest.approx({name: actual[name] for name in table})


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ({"p3": 0.35, "p1": 0.4, "p2": 0.25}, "probabilities"),
        ([{"label": k + 1, "score": p} for k, p in enumerate(ROW)], "probabilities"),
        ("[0.4, 0.25, 0.35]", "probabilities"),
        ([8, 5, 7], "counts"),
        ([math.log(p) + 3 for p in ROW], "logits"),
        ([0.4, 0.65], "cumulative"),
        ([0.6, 0.35], "exceedance"),
        ([1] * 8 + [2] * 5 + [3] * 7, "answers"),
    ],
)
def test_each_shape_and_kind_is_scored_alike(core_engine, row, kind):
    arguments = (Column([3]), [1, 2, 3])
    expected = {"log_loss": -math.log(0.35), "brier": 0.4**2 + 0.25**2 + 0.65**2}
    result = core_engine.evaluate_row("metrics", row, *arguments, kind=kind)
    assert (result["n"], result["mae"], result["rps"]) == pytest.approx((1, 1, 0.4**2 + 0.65**2))
    for name, score in expected.items():
        assert core_engine.evaluate_row(name, row, *arguments, kind=kind) == pytest.approx(score)
        assert result[name] == pytest.approx(score)


def test_a_row_of_counts_is_one_prediction(core_engine):
    (result,) = core_engine("metrics", [[90, 10], [0, 1]], Column([2, 2]), [1, 2], kind="counts")
    assert result["accuracy"] == 0.5


def test_decided_labels_can_be_scored(core_engine):
    (result,) = core_engine("metrics", [1, 2, None], Column([1, 3, 1]), [1, 2, 3], kind="answers")
    assert (result["n"], result["mae"]) == (2, 0.5)


def test_log_loss_is_floored_and_null_without_a_truth(core_engine):
    rows, truth = [[1.0, 0.0]] * 3, Column([1, 2, None])
    assert core_engine("log_loss", rows, truth, [1, 2]) == [
        0,
        pytest.approx(15 * math.log(10)),
        None,
    ]
    assert core_engine("brier", rows, truth, [1, 2]) == [0, 2, None]


@pytest.mark.parametrize(("ties", "expected"), [("upper", 0), ("lower", 1)])
def test_ties_decide_the_scored_label(core_engine, ties, expected):
    result = core_engine.evaluate_row("metrics", [0.5, 0.5], Column([2]), [1, 2], ties=ties)
    assert result["mae"] == expected


def test_a_bin_includes_its_upper_edge(core_engine):
    rows, truth = [[0.3, 0.7], [0.25, 0.75], [0.31, 0.69]], Column([1, 2, 2])
    (result,) = core_engine("metrics", rows, truth, [1, 2])
    assert result["calibration_error"] == pytest.approx((abs(0.3 - 1 + 0.25) + 0.31) / 3)


def test_undefined_metrics_are_null(core_engine):
    truth, weights = Column([None, 1, 1]), Column([1, 0, 1])
    results = core_engine(
        "metrics", [[1.0, 0.0]] * 3, truth, [1, 2], weights=weights, by=Column([0, 1, 2])
    )
    assert results[:2] == [{"n": n} | dict.fromkeys(NAMES) for n in (0, 1)]
    assert (results[2]["mae"], results[2]["qwk"]) == (0, None)


def test_no_rows_give_a_count_of_0(core_engine):
    rows, truth = pl.Series(dtype=pl.List(float)), Column([], pl.Int64)
    assert core_engine("metrics", rows, truth, [1, 2]) == [{"n": 0} | dict.fromkeys(NAMES)]


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_the_magnitude_of_weights_changes_nothing(core_engine, factor):
    frame = simulate_rows(30)
    weights = Column(frame["w"] * factor)
    (actual,) = core_engine("metrics", frame["p"], Column(frame["y"]), STARS, weights=weights)
    assert actual == pytest.approx(compute_metrics(frame))


def test_metrics_take_at_most_1000_labels(core_engine):
    options = {"kind": "answers"}
    (result,) = core_engine("metrics", [999], Column([0]), list(range(1000)), **options)
    assert result["mae"] == 999
    with core_engine.raises("at most 1,000 labels"):
        core_engine("metrics", [999], Column([0]), list(range(1001)), **options)


def test_a_truth_outside_the_scale_is_an_error_unless_not_strict(core_engine):
    arguments = ("metrics", [ROW] * 2, Column([2, 7]), [1, 2, 3])
    with core_engine.raises("truth 7 is outside the scale"):
        core_engine(*arguments)
    assert core_engine(*arguments, strict=False)[0]["n"] == 1
