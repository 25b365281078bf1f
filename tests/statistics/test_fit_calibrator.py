"""`fit_calibrator`, and `recalibrate` with its result."""

import json
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import optimize, special
from support.tables import LEVELS, STARS, draw_labels, normalize, set_nulls, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import InvalidRowError, LimitError

SORTED_LEVELS = sorted(LEVELS)


def read_stored_case(version):
    """Users store calibrators. Never regenerate these files: add one for each new version."""
    path = Path(__file__).with_name(f"calibrator_version_{version}.json")
    return json.loads(path.read_text("utf-8"))


def compute_log_probabilities(p, coefficients, version=2):
    alpha, beta, gamma, *others = coefficients
    indices = np.arange(p.shape[1])
    if version == 1:
        logarithms, other_terms = np.log(p + 1e-6), others
    else:
        logarithms = np.log((p + 1e-30).clip(1e-6))
        other_terms = others[0] * (np.log(p + 1e-30) - logarithms) + others[1:]
    distances, u = p @ abs(indices[:, None] - indices), (indices - indices.mean()) / indices.std()
    tilts = (u * logarithms).mean(1, keepdims=True)
    logits = alpha * logarithms - beta * distances + gamma * tilts * u + other_terms
    return special.log_softmax(logits, axis=1)


def compute_objective(coefficients, frame):
    p, y, w = (frame[name].to_numpy() for name in "pyw")
    likelihoods = compute_log_probabilities(p, coefficients)[np.arange(len(y)), y - 1]
    penalty = (coefficients[0] - 1) ** 2 + (coefficients[1:] ** 2).sum()
    return 2 * penalty - w @ likelihoods / w.mean()


def fit(frame, **options):
    return om.fit_calibrator(frame, "p", truth="y", weights="w", **{"labels": STARS} | options)


@pytest.mark.parametrize(("version", "slope_count"), [(1, 3), (2, 4)])
@pytest.mark.parametrize("label_count", [2, 5, 40])
def test_recalibrate_equals_the_formula(core_engine, label_count, version, slope_count):
    rng = np.random.default_rng(0)
    p = np.vstack([rng.dirichlet(np.full(label_count, 0.05), 20), np.eye(label_count)])
    coefficients = rng.normal(0, 0.5, label_count + slope_count)
    calibrator = {
        "version": version,
        "labels": [*range(label_count)],
        "coefficients": coefficients.tolist(),
    }
    actual = core_engine("recalibrate", p.tolist(), calibrator=calibrator)
    expected = np.exp(compute_log_probabilities(p, coefficients, version))
    assert np.array(actual) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_calibrator_keeps_its_output(core_engine, version):
    stored = read_stored_case(version)
    actual = core_engine("recalibrate", stored["rows"], calibrator=stored["calibrator"])
    assert np.array(actual) == pytest.approx(np.array(stored["expected"]), rel=1e-9)


@pytest.mark.parametrize(
    ("changes", "labels", "message"),
    [
        ({"version": 3}, LEVELS, "has version 3"),
        ({"version": 2}, LEVELS, "3 labels need 7"),
        ({"kind": "odds"}, LEVELS, "calibrator.kind` must be"),
        ({"classes": ["low", "mid", "high"]}, LEVELS, "not one of the labels"),
        ({"coefficients": [float("nan")] * 6}, LEVELS, "finite numbers"),
        ({"coefficients": [1.0]}, LEVELS, "3 labels need 6"),
        ({}, LEVELS[::-1], "is for the scale"),
    ],
)
def test_unusable_calibrator_is_an_error(core_engine, changes, labels, message):
    stored = read_stored_case(1)
    calibrator = stored["calibrator"] | changes
    with core_engine.raises(message):
        core_engine("recalibrate", stored["rows"], calibrator=calibrator, labels=labels)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda frame: frame, id="overconfident"),
        pytest.param(lambda frame: simulate_rows(150, exponent=20), id="peaked"),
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
    bounds = [(0 if index == 3 else None, None) for index in range(9)]
    expected = optimize.minimize(
        compute_objective, np.zeros(9), frame, jac="3-point", bounds=bounds, tol=1e-15
    )
    assert fit(frame)["coefficients"] == pytest.approx(expected.x, abs=1e-4)


@pytest.mark.parametrize(("exponent", "delta"), [(0.5, 0), (8, 1 / 8)])
def test_fit_recovers_a_temperature_from_many_blocks(exponent, delta):
    frame = simulate_rows(40_000, exponent=exponent)
    coefficients = fit(frame)["coefficients"]
    assert coefficients[3] == pytest.approx(delta, abs=0.01)
    assert coefficients == pytest.approx([1 / exponent, 0, 0, delta, *[0] * 5], abs=0.06)
    assert fit(frame.sort("y"))["coefficients"] == pytest.approx(coefficients, abs=1e-8)


def test_peaked_rows_reach_the_loss_of_temperature_scaling():
    calibrator = fit(simulate_rows(2000, exponent=20))
    frame = simulate_rows(5000, 1, exponent=20).with_columns(exact=simulate_rows(5000, 1)["p"])
    models = ["exact", om.Ordmap("p").recalibrate(calibrator)]
    table = om.compare_models(frame, models, truth="y", labels=STARS)
    assert abs(table.filter(metric="log_loss")["difference"][1]) < 0.01


def test_noise_in_the_tail_cannot_make_an_impossible_label_the_likeliest():
    """Without a bound, the tail's slope is negative for these rows."""
    p = [[0.7, 0.3 - 1e-7, 1e-7]] * 10 + [[0.7, 0.3 - 1e-6, 1e-6]] * 90
    calibrator = fit(pl.DataFrame({"p": p, "y": [3] * 5 + [1] * 95, "w": 1}), labels=[1, 2, 3])
    assert calibrator["coefficients"][3] == 0
    decided = om.Ordmap("p").recalibrate(calibrator).ordmap.decide()
    assert pl.DataFrame({"p": [[0.7, 0.3, 0.0]]}).select(decided).item() == 1


def simulate_sorted_logits():
    """Return rows in scale order, and the same as logits in alphabetical order."""
    p = simulate_rows(300, exponent=2)["p"].to_numpy()
    p = normalize(p[:, :3])
    truth = np.array(LEVELS)[draw_labels(np.random.default_rng(1), p) - 1]
    ordered = pl.DataFrame({"p": p, "y": truth, "w": 1})
    return ordered, ordered.with_columns(p=np.log(p[:, [2, 0, 1]]) + 1)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(LEVELS, np.array(SORTED_LEVELS)), (dict(enumerate(LEVELS)), np.array([2, 0, 1]))],
    ids=["names", "codes"],
)
def test_recalibrate_defaults_to_the_fitted_classes_and_kind(core_engine, labels, classes):
    ordered, logits = simulate_sorted_logits()
    calibrator = json.loads(json.dumps(fit(logits, labels=labels, classes=classes, kind="logits")))
    assert (calibrator["classes"], calibrator["kind"]) == (SORTED_LEVELS, "logits")
    p = ordered["p"].to_numpy()
    expected = np.exp(compute_log_probabilities(p, fit(ordered, labels=LEVELS)["coefficients"]))
    actual = core_engine("recalibrate", logits["p"].to_list(), calibrator=calibrator)
    assert np.array(actual) == pytest.approx(expected)
    overrides = {"classes": LEVELS, "kind": "probabilities"}
    actual = core_engine("recalibrate", p.tolist(), calibrator=calibrator, **overrides)
    assert np.array(actual) == pytest.approx(expected)


@pytest.mark.parametrize("has_layout", [False, True])
@pytest.mark.parametrize("source", ["$calibrator", "$text", "stored.calibrator"])
def test_calibrator_passes_through_duckdb(source, has_layout):
    layout = {"classes": SORTED_LEVELS, "kind": "logits"} if has_layout else {}
    frame = simulate_sorted_logits()[has_layout]
    calibrator = fit(frame, labels=LEVELS, **layout)
    parameters = {"calibrator": calibrator, "text": json.dumps(calibrator)}
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE stored AS SELECT ? AS calibrator", [calibrator])
        actual = connection.execute(
            f"SELECT ordmap_recalibrate(p, {source}) FROM frame, stored",
            {name: value for name, value in parameters.items() if source == f"${name}"},
        ).fetchall()
    expected = frame.select(om.Ordmap("p").recalibrate(calibrator)).to_series().to_list()
    assert np.array(actual)[:, 0] == pytest.approx(np.array(expected))


def test_classes_and_kind_apply_once_from_the_fit_to_the_table():
    ordered, logits = simulate_sorted_logits()
    tables = []
    for frame, layout in [(ordered, {}), (logits, {"classes": SORTED_LEVELS, "kind": "logits"})]:
        recalibrated = om.Ordmap("p").recalibrate(fit(frame, labels=LEVELS, **layout))
        models = ["p", recalibrated.alias("recalibrated")]
        tables.append(om.compare_models(frame, models, truth="y", labels=LEVELS, **layout))
    assert_frame_equal(*tables)


def test_classes_may_include_a_missing_code():
    ordered, _ = simulate_sorted_logits()
    frame = ordered.with_columns(p=np.insert(ordered["p"].to_numpy() / 2, 0, 0.5, axis=1))
    calibrator = fit(frame, labels=LEVELS, classes=["9", *LEVELS], missing=[9])
    expected = ordered.select(om.Ordmap("p").recalibrate(fit(ordered, labels=LEVELS)))
    assert_frame_equal(frame.select(om.Ordmap("p").recalibrate(calibrator, missing=[9])), expected)


def test_fit_is_deterministic_and_survives_json(to_source):
    frame = simulate_rows(200)
    calibrator = fit(to_source(frame))
    assert json.loads(json.dumps(calibrator)) == calibrator == fit(frame)
    assert [*calibrator.values()][:4] == [2, STARS, None, None]
    assert fit(frame.reverse())["coefficients"] == pytest.approx(calibrator["coefficients"])


@pytest.mark.parametrize("name", ["p", "y", "w"])
def test_rows_with_nulls_are_left_out(name):
    frame = set_nulls(simulate_rows(90), name, 3)
    assert fit(frame) == fit(frame.drop_nulls())


def test_whole_blocks_may_be_unlabelled():
    frame = simulate_rows(30_000).with_columns(pl.when(pl.int_range(pl.len()) >= 29_900).then("y"))
    assert fit(frame)["coefficients"] == pytest.approx(fit(frame.tail(100))["coefficients"])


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
    assert len(fit(frame, labels=range(1_000), kind="answers")["coefficients"]) == 1_004
    with pytest.raises(LimitError, match="at most 1,000 labels"):
        fit(frame, labels=range(1_001), kind="answers")
