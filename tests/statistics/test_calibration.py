import numpy as np
import polars as pl
import pytest
from sklearn.calibration import calibration_curve
from support.tables import STARS, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import LimitError


def test_calibration_equals_scikit_learn(to_source):
    frame = simulate_rows(2000, exponent=2)
    table = om.calibration(to_source(frame), "p", truth="y", labels=STARS, bins=7)
    assert table["label"].unique(maintain_order=True).to_list() == STARS[:-1]
    for label in STARS[:-1]:
        cumulative = frame["p"].to_numpy()[:, :label].sum(1).clip(0, 1)
        expected = calibration_curve(frame["y"] <= label, cumulative, n_bins=7, strategy="uniform")
        rows = table.filter(label=label)
        actual = rows["observed", "predicted"].to_numpy().T
        assert actual == pytest.approx(np.array(expected))
        assert rows["n"].sum() == 2000


def test_weights_and_bin_edges():
    p = [[0.1, 0.2, 0.7], [0.0, 0.3, 0.7], [1.0, 0, 0]]
    frame = pl.DataFrame({"p": p, "y": [1, 3, 1], "w": [1, 3, 1]})
    assert om.calibration(frame, "p", truth="y", weights="w", labels=[1, 2, 3]).rows() == [
        (1, 0, 0.025, 0.25, 2),
        (1, 9, 1, 1, 1),
        (2, 2, pytest.approx(0.3), 0.25, 2),
        (2, 9, 1, 1, 1),
    ]


def test_wide_scale(to_source):
    rng = np.random.default_rng(0)
    p, truth = rng.dirichlet(np.ones(101), 50), rng.integers(0, 101, 50)
    data = to_source(pl.DataFrame({"p": p, "y": truth}).cast({"p": pl.List(pl.Float64)}))
    table = om.calibration(data, "p", truth="y", labels=range(101), bins=1)
    assert table["predicted"].to_numpy() == pytest.approx(p.cumsum(1).mean(0)[:-1])
    assert table["observed"].to_list() == [(truth <= label).mean() for label in range(100)]


def test_single_label_has_no_rows():
    frame = pl.DataFrame({"p": [[1.0]] * 2, "y": ["only"] * 2})
    assert om.calibration(frame, "p", truth="y", labels=["only"]).is_empty()


def test_bins_times_labels_is_limited():
    frame = pl.DataFrame({"p": [0], "y": [0]})
    options = {"truth": "y", "labels": range(10_000), "kind": "answers"}
    with pytest.raises(LimitError, match="at most bins=200"):
        om.calibration(frame, "p", bins=201, **options)
    assert om.calibration(frame, "p", bins=200, **options)["bin"].to_list() == [199] * 9_999
