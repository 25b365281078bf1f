import math

import numpy as np
import polars as pl
import pytest
from support.tables import STARS, simulate_rows

import ordmap_polars as om


def measure_coverage(frame, interval):
    bounds = frame.select("y", interval).unnest("p")
    return bounds.select(pl.col("y").is_between("lower", "upper").mean()).item()


@pytest.mark.parametrize("exponent", [1, 4])
@pytest.mark.parametrize("coverage", [0.7, 0.9])
def test_conformal_intervals_reach_their_coverage(exponent, coverage):
    new_rows, p, rates = simulate_rows(4000, 1000, exponent), om.Ordmap("p"), []
    for seed in range(60):
        held_out = simulate_rows(200, seed, exponent)
        threshold = om.conformal_threshold(
            held_out, "p", truth="y", labels=STARS, coverage=coverage
        )
        rates.append(measure_coverage(new_rows, p.conformal_interval(threshold, STARS)))
    assert np.mean(rates) == pytest.approx(coverage, abs=0.02)
    if exponent > 1:  # where intervals that trust the model undercover
        assert measure_coverage(new_rows, p.interval(coverage, STARS)) < coverage - 0.03


def test_rank_is_exact(to_source):
    frame = simulate_rows(99)
    scores = frame.select(om.Ordmap("p").rps("y", STARS))["p"].sort()
    for coverage, expected in [(0.55, scores[54]), (0.99, scores[98]), (0.995, math.inf)]:
        options = {"truth": "y", "labels": STARS, "coverage": coverage}
        assert om.conformal_threshold(to_source(frame), "p", **options) == expected
    assert om.conformal_threshold(to_source(frame.clear()), "p", **options) == math.inf


def test_missing_truths_are_left_out():
    frame = pl.DataFrame({"p": [[0.5, 0.5]] * 9, "y": [1] * 8 + [9]})
    assert om.conformal_threshold(frame, "p", truth="y", labels=[1, 2], missing=[9]) == math.inf
