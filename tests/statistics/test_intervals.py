"""Seeded simulations of coverage. Each group is an independent sample.

A coverage from 1,000 samples has a standard error of 0.007.
"""

import numpy as np
import polars as pl
import pytest
from support.tables import COEFFICIENTS, STARS, compute_coverage, draw_labels

import ordmap_polars as om

SAMPLE_COUNT, SAMPLE_SIZE = 1_000, 240
POPULATIONS = {
    "balanced": [0.1, 0.2, 0.3, 0.25, 0.15],
    "rare label": [0.4, 0.35, 0.22, 0.02, 0.01],
    "polarised": [0.45, 0.03, 0.03, 0.04, 0.45],
}


@pytest.fixture(scope="module", params=POPULATIONS)
def population(request):
    return np.array(POPULATIONS[request.param])


@pytest.fixture(scope="module", params=["weights", "clusters"])
def simulation(request, population):
    """The rows and the options. A cluster's shares scatter around the population's."""
    rng, rows = np.random.default_rng(0), np.arange(SAMPLE_COUNT * SAMPLE_SIZE)
    options = {"weights": "w", "by": "sample", "labels": STARS, "confidence": 0.95}
    p = np.tile(population, (len(rows), 1))
    if request.param == "clusters":
        p = rng.dirichlet(population * 8, len(rows) // 6).repeat(6, axis=0)
        options |= {"strata": "s", "clusters": "c"}
    columns = {"y": draw_labels(rng, p), "w": rng.lognormal(0, 0.5, len(rows))}
    keys = {"sample": rows // SAMPLE_SIZE, "s": rows // 60, "c": rows // 6}
    return pl.DataFrame(columns | keys), options


def test_share_intervals_cover(population, simulation):
    frame, options = simulation
    table = om.shares(frame, "y", **options)
    for label, share in zip(STARS, population, strict=True):
        assert 0.915 <= compute_coverage(table.filter(label=label), share) <= 0.99


def test_summary_intervals_cover(population, simulation):
    frame, options = simulation
    table = om.summarize_items(frame, "y", **options)
    for statistic, coefficients in COEFFICIENTS.items():
        rows = table.filter(statistic=statistic)
        assert 0.915 <= compute_coverage(rows, population @ coefficients) <= 0.975


def test_median_intervals_cover(population, simulation):
    frame, options = simulation
    median = STARS[(population.cumsum() > 0.5).argmax()]
    assert compute_coverage(om.estimate_median(frame, "y", **options), median) >= 0.94


def test_group_tests_hold_their_size(simulation):
    frame, options = simulation
    table = om.compare_groups(frame, "y", between=pl.col("c") % 2, **options)
    for _, rows in table.group_by("statistic"):
        assert 0.005 <= (rows["p_value"] < 0.05).mean() <= 0.07
        assert (rows["p_adjusted"] < 0.05).sum() == 0
