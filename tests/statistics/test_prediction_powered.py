import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from support.tables import (
    COEFFICIENTS,
    STARS,
    compute_adjusted_interval,
    normalize,
    simulate_rows,
    solve_wilson_interval,
)

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError


def keep_truths(frame, count):
    return frame.with_columns(pl.when(pl.int_range(pl.len()) < count).then("y"))


def compute_covariance(a, b, w):
    a, b = (x - np.average(x, axis=0, weights=w) for x in (a, b))
    return len(w) / (len(w) - 1) * (w**2 @ (a * b)) / w.sum() ** 2


def compute_expected(frame, coefficients):
    """Return lambda, and each statistic's unclipped estimate and variance."""
    labelled, unlabelled = frame.drop_nulls("y"), frame.filter(pl.col("y").is_null())
    p, w, p_u, w_u = (rows[name].to_numpy() for rows in (labelled, unlabelled) for name in "pw")
    y = np.eye(5)[labelled["y"].to_numpy() - 1]
    f, f_u = p.cumsum(1), p_u.cumsum(1)
    variance = compute_covariance(f, f, w) + compute_covariance(f_u, f_u, w_u)
    factor = np.clip(compute_covariance(y.cumsum(1), f, w).sum() / variance.sum(), 0, 1)
    residuals, imputed = (y - factor * p) @ coefficients.T, factor * p_u @ coefficients.T
    return (
        factor,
        np.average(residuals, axis=0, weights=w) + np.average(imputed, axis=0, weights=w_u),
        compute_covariance(residuals, residuals, w) + compute_covariance(imputed, imputed, w_u),
    )


def test_shares_equal_the_formula():
    frame = keep_truths(simulate_rows(3000, exponent=2), 400)
    table = om.shares(frame, "p", truth="y", weights="w", by="g", labels=STARS, confidence=0.9)
    for (group,), actual in table.group_by("g"):
        factor, shares, variances = compute_expected(frame.filter(g=group), np.eye(5))
        count = frame.filter(g=group)["y"].count()
        assert 0 < factor < 1
        assert actual["n"].to_list() == [count] * 5
        for row, share, variance in zip(actual.rows(named=True), shares, variances, strict=True):
            interval = solve_wilson_interval(share, share * (1 - share) / variance, count - 1, 0.9)
            expected = (share, variance**0.5, *interval)
            assert (row["share"], row["se"], row["lower"], row["upper"]) == pytest.approx(expected)


def test_summaries_equal_the_formula():
    frame = keep_truths(simulate_rows(900), 100)
    table = om.summarize_items(frame, "p", truth="y", weights="w", labels=STARS)
    _, estimates, variances = compute_expected(frame, np.array([*COEFFICIENTS.values()]))
    assert (
        pytest.approx(np.array([estimates, variances**0.5])) == table["estimate", "se"].to_numpy().T
    )
    weights = frame["w"].to_numpy()[:100]
    expected = compute_adjusted_interval(estimates[3], variances[3] ** 0.5, 99, weights, STARS)
    assert table["lower", "upper"].row(3) == pytest.approx(expected)


def test_mean_equals_ppi_py():
    ppi_py = pytest.importorskip("ppi_py")
    frame = keep_truths(simulate_rows(1000), 500).with_columns(w=1.0)
    factor, *_ = compute_expected(frame, np.eye(5))
    predicted = frame["p"].to_numpy() @ STARS
    (lower,), (upper,) = ppi_py.ppi_mean_ci(
        frame["y"].to_numpy()[:500], predicted[:500], predicted[500:], alpha=0.05, lam=factor
    )
    se = (upper - lower) / 2 / stats.norm.ppf(0.975) * np.sqrt(500 / 499)
    table = om.summarize_items(frame, "p", truth="y", labels=STARS)
    assert table["estimate", "se"].row(3) == pytest.approx(((lower + upper) / 2, se))


@pytest.mark.parametrize("case", ["no unlabelled row", "one unlabelled row", "constant model"])
def test_uninformative_predictions_give_the_labelled_shares(case):
    frame = keep_truths(simulate_rows(60), {"no": 60, "one": 59, "constant": 30}[case.split()[0]])
    if case == "constant model":
        frame = frame.with_columns(p=[0.1, 0.2, 0.3, 0.3, 0.1])
    actual = om.shares(frame, "p", truth="y", weights="w", labels=STARS)
    assert_frame_equal(actual, om.shares(frame.drop_nulls("y"), "y", weights="w", labels=STARS))


@pytest.mark.parametrize(("count", "null_count"), [(0, 5), (1, 0)])
def test_too_few_labelled_rows_give_nulls(count, null_count):
    frame = keep_truths(simulate_rows(20), count)
    table = om.shares(frame, "p", truth="y", labels=STARS, confidence=0.95)
    assert table["share", "se", "lower"].null_count().row(0) == (null_count, 5, 5)


def test_negative_estimates_are_clipped():
    labelled = [[0.7, 0.1, 0, 0.1, 0.1]] * 4 + [
        [0.0, 0, 0.8, 0.1, 0.1],
        [0.0, 0, 0.1, 0.1, 0.8],
    ] * 4
    frame = pl.DataFrame(
        {
            "p": labelled + [[0.0, 0, 0.5, 0, 0.5]] * 9,
            "y": [1] * 4 + [3, 5] * 4 + [None] * 9,
            "w": 1,
        }
    )
    _, raw, _ = compute_expected(frame.cast({"p": pl.Array(pl.Float64, 5)}), np.eye(5))
    assert raw.min() < 0
    table = om.shares(frame, "p", truth="y", labels=STARS, confidence=0.95)
    assert table["share"].to_numpy() == pytest.approx(normalize(raw.clip(0)))
    assert table["lower", "upper"].row(1) == pytest.approx(solve_wilson_interval(0, 12, 11))
    assert om.summarize_items(frame, "p", truth="y", labels=STARS, bottom=2)["estimate"][1] >= 0


@pytest.mark.parametrize("table", [om.shares, om.summarize_items])
def test_reverse_equals_recoding(table):
    frame = keep_truths(simulate_rows(200), 50)
    recoded = frame.with_columns(pl.col("p").arr.reverse(), y=6 - pl.col("y"))
    options = {"truth": "y", "labels": STARS, "confidence": 0.9}
    assert_frame_equal(table(frame, "p", reverse="p", **options), table(recoded, "p", **options))


def test_invalid_truths_are_left_out_without_strict():
    frame = keep_truths(simulate_rows(200), 50)
    extended = pl.concat([frame, simulate_rows(50, seed=1).with_columns(pl.col("y") + 90)])
    actual = om.shares(extended, "p", truth="y", labels=STARS, strict=False)
    assert_frame_equal(actual, om.shares(frame, "p", truth="y", labels=STARS))


@pytest.mark.parametrize("design", [{"strata": "s"}, {"clusters": "c"}], ids=str)
def test_design_is_refused(design):
    with pytest.raises(ArgumentError, match="cannot be combined"):
        om.shares(simulate_rows(9), "p", truth="y", labels=STARS, **design)


def test_accurate_model_narrows_the_intervals():
    frame = simulate_rows(5_000)
    frame = keep_truths(frame.with_columns(p=np.eye(5)[frame["y"].to_numpy() - 1]), 400)
    corrected, plain = (
        om.summarize_items(frame, column, truth=truth, labels=STARS)
        for column, truth in (("p", "y"), ("y", None))
    )
    assert (corrected["upper"] - corrected["lower"] < 0.4 * (plain["upper"] - plain["lower"])).all()
