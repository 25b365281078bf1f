"""`compare` and `confusion`."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from support.oracles import compute_medians_with_numpy
from support.tables import DESIGNS, STARS, estimate_mean, set_nulls, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import LimitError


def get_metrics(table, name):
    return dict(table.select("metric", name).rows())


def test_compare_and_confusion_equal_scikit_learn(to_source):
    frame = simulate_rows(3000)
    options = {"truth": "y", "weights": "w", "by": "g", "labels": STARS}
    table = om.compare(to_source(frame), "p", **options)
    matrices = om.confusion(to_source(frame), "p", **options)
    assert table.columns == ["g", "metric", "map", "ordmap", "difference", "se", "n"]
    assert matrices.columns == ["g", "rule", "truth", "predicted", "weight"]
    for (group,), rows in frame.group_by("g"):
        p, y, w = (rows[name].to_numpy() for name in "pyw")
        rules = {"map": p.argmax(1) + 1, "ordmap": compute_medians_with_numpy(p) + 1}
        for rule, predicted in rules.items():
            error = abs(y - predicted)
            label_maes = [np.average(error[y == k], weights=w[y == k]) for k in STARS]
            assert get_metrics(table.filter(g=group), rule) == pytest.approx(
                {
                    "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
                    "amae": np.mean(label_maes),
                    "mmae": max(label_maes),
                    "smae": w @ error / (w @ np.maximum(y - 1, 5 - y)),
                    "accuracy": metrics.accuracy_score(y, predicted, sample_weight=w),
                    "within_one": np.average(error <= 1, weights=w),
                    "qwk": metrics.cohen_kappa_score(
                        y, predicted, labels=STARS, weights="quadratic", sample_weight=w
                    ),
                }
            )
            expected = metrics.confusion_matrix(y, predicted, labels=STARS, sample_weight=w)
            actual = matrices.filter(g=group, rule=rule)["weight"].to_numpy()
            assert actual == pytest.approx(expected.ravel())


def compute_error_differences(frame):
    p, y = frame["p"].to_numpy(), frame["y"].to_numpy() - 1
    return abs(compute_medians_with_numpy(p) - y) - abs(p.argmax(1) - y)


@pytest.mark.parametrize("row_count", [500, 200_000])
def test_paired_standard_error_is_that_of_a_mean(row_count):
    frame = simulate_rows(row_count)
    differences = compute_error_differences(frame)
    table = om.compare(frame, "p", truth="y", labels=STARS)
    se = differences.std(ddof=1) / row_count**0.5
    assert table.row(0)[3:] == pytest.approx((differences.mean(), se, row_count))
    assert table.drop_nulls("se")["metric"].to_list() == ["mae", "accuracy", "within_one"]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_standard_error_follows_the_design(design):
    frame = set_nulls(simulate_rows(100), "y", 3)
    expected = estimate_mean(frame, compute_error_differences(frame), True, **design)
    table = om.compare(frame, "p", truth="y", weights="w", labels=STARS, **design)
    assert table["difference", "se"].row(0) == pytest.approx(expected[:2])


def test_distances_count_labels_that_never_occur(to_source):
    data = to_source(pl.DataFrame({"p": [2, 1, 2, 5], "y": [1, 2, 5, 5]}))
    table = om.compare(data, "p", truth="y", labels=STARS, kind="answers")
    assert get_metrics(table, "ordmap")["qwk"] == pytest.approx(0.5417, abs=5e-5)


@pytest.mark.parametrize(("ties", "expected"), [("upper", 1), ("lower", 0)])
def test_ties(ties, expected):
    frame = pl.DataFrame({"p": [[0.5, 0.5]], "y": [1]})
    assert om.compare(frame, "p", truth="y", labels=[1, 2], ties=ties)["ordmap"][0] == expected


@pytest.mark.parametrize("stem", ["wvs", "ces11"])
def test_figures_equal_those_of_r(to_source, reference, stem):
    expected = json.loads((reference / f"{stem}.json").read_text())
    labels, frame = expected["labels"], pl.read_csv(reference / f"{stem}.csv")
    data, p = to_source(frame.cast({"truth": pl.Enum(labels)})), pl.struct(labels)
    table = om.compare(data, p, truth="truth", weights="weight", labels=labels)
    for rule in ("map", "ordmap"):
        assert get_metrics(table, rule) == pytest.approx(expected[rule], abs=1e-9)
    assert table["se"][0] == pytest.approx(expected["mae_difference_se"], abs=1e-9)
    threshold = om.conformal_threshold(data, p, truth="truth", labels=labels)
    assert threshold == pytest.approx(expected["conformal_threshold_90_unweighted"], abs=1e-9)
    for key, column, name in [
        ("predicted_shares", p, "share"),
        ("observed_shares", "truth", "share"),
        ("observed_shares_se", "truth", "se"),
    ]:
        shares = om.shares(data, column, weights="weight", by="group", labels=labels)
        for group, values in expected[key].items():
            assert shares.filter(group=group)[name].to_list() == pytest.approx(values, abs=1e-9)


def test_degenerate_groups(to_source):
    frame = pl.DataFrame(
        {
            "g": ["empty", "no weight", "one class", "one class", "one class", None],
            "p": [None, [0.0, 1], [0.0, 1], [0.0, 1], [0.0, 1], [1.0, 0]],
            "y": [2] * 6,
            "w": [1.0, 0, 0.1, 0.7, 0.3, 1],
        }
    )
    data, options = to_source(frame), {"weights": "w", "by": "g", "labels": [1, 2]}
    table = om.compare(data, "p", truth="y", **options)
    assert table.filter(metric="amae")["g", "ordmap", "n"].rows() == [
        ("empty", None, 0),
        ("no weight", None, 1),
        ("one class", 0, 3),
        (None, 1, 1),
    ]
    assert table.filter(metric="qwk")["ordmap"].to_list() == [None, None, None, 0]
    shares = om.shares(data, "p", **options).filter(label=2)
    assert shares["share", "n"].rows() == [(None, 0), (None, 1), (1, 3), (0, 1)]
    cells = om.confusion(data, "p", truth="y", **options)
    assert len(cells) == 4 * 2 * 4
    assert cells.filter(pl.col("g").is_null())["weight"].to_list() == [0, 0, 1, 0] * 2


def test_single_label():
    frame = pl.DataFrame({"p": [[1.0]] * 2, "y": ["only"] * 2})
    table = om.compare(frame, "p", truth="y", labels=["only"])
    assert table["ordmap"].to_list() == [0, 0, 0, None, 1, 1, None]


def test_only_confusion_limits_the_label_count():
    frame = pl.DataFrame({"p": [9_999], "y": [0]})
    options = {"truth": "y", "labels": range(10_000), "kind": "answers"}
    assert om.compare(frame, "p", **options)["ordmap"][0] == 9_999
    with pytest.raises(LimitError, match="at most 2,000 labels"):
        om.confusion(frame, "p", **options)
