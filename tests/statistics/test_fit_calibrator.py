"""`fit_calibrator`, and `recalibrate` with its result."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import optimize, special
from support.tables import LEVELS, STARS, normalize, set_nulls, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import InvalidRowError, LimitError

#: Users store calibrators. Never regenerate this file: add one for each new version.
STORED = json.loads(Path(__file__).with_name("calibrator_version_1.json").read_text("utf-8"))


def compute_log_probabilities(p, coefficients):
    (alpha, beta, gamma), intercepts = coefficients[:3], coefficients[3:]
    indices = np.arange(p.shape[1])
    logarithms, distances = np.log(p + 1e-6), p @ abs(indices[:, None] - indices)
    u = (indices - indices.mean()) / indices.std()
    tilts = (u * logarithms).mean(1, keepdims=True)
    logits = alpha * logarithms - beta * distances + gamma * tilts * u + intercepts
    return special.log_softmax(logits, axis=1)


def compute_objective(coefficients, frame):
    p, y, w = (frame[name].to_numpy() for name in "pyw")
    likelihoods = compute_log_probabilities(p, coefficients)[np.arange(len(y)), y - 1]
    penalty = (coefficients[0] - 1) ** 2 + (coefficients[1:] ** 2).sum()
    return 2 * penalty - w @ likelihoods / w.mean()


def fit(frame, **options):
    return om.fit_calibrator(frame, "p", truth="y", weights="w", **{"labels": STARS} | options)


@pytest.mark.parametrize("label_count", [2, 5, 40])
def test_recalibrate_equals_the_formula(core_engine, label_count):
    rng = np.random.default_rng(0)
    p = np.vstack([rng.dirichlet(np.full(label_count, 0.3), 20), np.eye(label_count)])
    coefficients = rng.normal(0, 0.5, label_count + 3)
    calibrator = {
        "version": 1,
        "labels": [*range(label_count)],
        "coefficients": coefficients.tolist(),
    }
    actual = core_engine("recalibrate", p.tolist(), calibrator=calibrator)
    expected = np.exp(compute_log_probabilities(p, coefficients))
    assert np.array(actual) == pytest.approx(expected, rel=1e-9)


def test_version_1_calibrator_keeps_its_output(core_engine):
    actual = core_engine("recalibrate", STORED["rows"], calibrator=STORED["calibrator"])
    assert np.array(actual) == pytest.approx(np.array(STORED["expected"]), rel=1e-9)


@pytest.mark.parametrize(
    ("changes", "labels", "message"),
    [
        ({"version": 2}, LEVELS, "has version 2"),
        ({"coefficients": [float("nan")] * 6}, LEVELS, "finite numbers"),
        ({"coefficients": [1.0]}, LEVELS, "3 labels need 6"),
        ({}, LEVELS[::-1], "is for the scale"),
    ],
)
def test_unusable_calibrator_is_an_error(core_engine, changes, labels, message):
    calibrator = STORED["calibrator"] | changes
    with core_engine.raises(message):
        core_engine("recalibrate", STORED["rows"], calibrator=calibrator, labels=labels)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda frame: frame, id="overconfident"),
        pytest.param(lambda frame: frame.head(1), id="one row"),
        pytest.param(lambda frame: frame.filter(pl.col("y") != 3), id="absent label"),
        pytest.param(lambda frame: frame.with_columns(pl.col("w").round()), id="zero weights"),
        pytest.param(lambda frame: frame.with_columns(pl.col("w") * 1e300), id="large weights"),
        pytest.param(
            lambda frame: frame.with_columns(p=normalize(frame["p"].to_numpy().round(1))),
            id="zeros",
        ),
        pytest.param(
            lambda frame: frame.with_columns(p=np.eye(5)[frame["p"].to_numpy().argmax(1)]),
            id="one-hot",
        ),
        pytest.param(
            lambda frame: frame.with_columns(p=np.eye(5)[frame["y"].to_numpy() - 1]), id="separable"
        ),
    ],
)
def test_fit_minimises_the_objective(transform):
    frame = transform(simulate_rows(150, exponent=3))
    expected = optimize.minimize(compute_objective, np.zeros(8), frame, jac="3-point", tol=1e-8)
    assert fit(frame)["coefficients"] == pytest.approx(expected.x, abs=1e-5)


def test_fit_recovers_a_distortion_from_many_blocks():
    coefficients = fit(simulate_rows(40_000, exponent=0.5))["coefficients"]
    assert coefficients == pytest.approx([2, 0, 0, 0, 0, 0, 0, 0], abs=0.06)


def test_fit_is_deterministic_and_survives_json(to_source):
    frame = simulate_rows(200)
    calibrator = fit(to_source(frame))
    assert json.loads(json.dumps(calibrator)) == calibrator == fit(frame)
    assert (calibrator["version"], calibrator["labels"]) == (1, STARS)
    assert fit(frame.reverse())["coefficients"] == pytest.approx(calibrator["coefficients"])


@pytest.mark.parametrize("name", ["p", "y", "w"])
def test_rows_with_nulls_are_left_out(name):
    frame = set_nulls(simulate_rows(90), name, 3)
    assert fit(frame) == fit(frame.drop_nulls())


def test_recalibration_lowers_the_held_out_loss():
    calibrator = fit(simulate_rows(200, exponent=4))
    models = ["p", om.Ordmap("p").recalibrate(calibrator).alias("recalibrated")]
    table = om.compare_models(simulate_rows(2000, 1, exponent=4), models, truth="y", labels=STARS)
    difference, se = table.filter(metric="rps")["difference", "difference_se"].row(1)
    assert difference < -3 * se


@pytest.mark.parametrize("frame", [simulate_rows(5).clear(), simulate_rows(5).with_columns(w=0)])
def test_fit_needs_a_usable_row(frame):
    with pytest.raises(InvalidRowError, match="has none"):
        fit(frame)


def test_label_limit():
    frame = pl.DataFrame({"p": [0, 1], "y": [0, 2], "w": 1})
    assert len(fit(frame, labels=range(1_000), kind="answers")["coefficients"]) == 1_003
    with pytest.raises(LimitError, match="at most 1,000 labels"):
        fit(frame, labels=range(1_001), kind="answers")
