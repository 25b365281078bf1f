"""The rules of the intervals, and seeded simulations of their coverage.

A coverage from 1,000 samples has a standard error of 0.007.
"""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.simulations import run_scenario
from support.tables import (
    COEFFICIENTS,
    STARS,
    compute_coverage,
    compute_kish_size,
    draw_labels,
    solve_wilson_interval,
)

import ordmap_polars as om

#: For each scenario, cases that simpler intervals fail: a distribution, a size and a spread.
HARD_CASES = {
    "one group": [
        ("very skewed", 10, 0),
        ("very skewed", 30, 0),
        ("skewed", 100, 1),
        ("polarised", 5, 1),
    ],
    "equal groups": [("polarised", 5, 0), ("central", 20, 0.5)],
    "reference of 500": [("skewed", 5, 0), ("two labels", 10, 0.5), ("eleven labels", 20, 1)],
    "true effect": [("skewed", 10, 0.5)],
    "weakly paired": [("skewed", 10, 0.5)],
    "strongly paired": [("polarised", 30, 0)],
    "rare changes": [("polarised", 200, 0)],
    "rare errors": [("polarised", 30, 0), ("very skewed", 200, 0.4)],
    "strong model": [("very skewed", 10, 0.5), ("two labels", 100, 1)],
    "biased model": [("skewed", 5, 0)],
}
SAMPLE_COUNT, SAMPLE_SIZE = 1_000, 240
POPULATIONS = {
    "balanced": [0.1, 0.2, 0.3, 0.25, 0.15],
    "rare label": [0.4, 0.35, 0.22, 0.02, 0.01],
    "polarised": [0.45, 0.03, 0.03, 0.04, 0.45],
}


@pytest.fixture(scope="module", params=POPULATIONS)
def population(request):
    return np.array(POPULATIONS[request.param])


@pytest.fixture(scope="module")
def simulation(population):
    """The rows and the options. A cluster's shares scatter around the population's."""
    rng, rows = np.random.default_rng(0), np.arange(SAMPLE_COUNT * SAMPLE_SIZE)
    options = {"weights": "w", "by": "sample", "strata": "s", "clusters": "c", "confidence": 0.95}
    p = rng.dirichlet(population * 8, len(rows) // 6).repeat(6, axis=0)
    columns = {"y": draw_labels(rng, p), "w": rng.lognormal(0, 0.5, len(rows))}
    keys = {"sample": rows // SAMPLE_SIZE, "s": rows // 60, "c": rows // 6}
    return pl.DataFrame(columns | keys), options | {"labels": STARS}


@pytest.mark.parametrize("scenario", HARD_CASES)
def test_small_groups_get_no_false_certainty(scenario):
    results = run_scenario(scenario, HARD_CASES[scenario], 1_000)
    assert results["coverage"].min() >= 0.91
    assert results["rejection"].fill_null(0).max() <= 0.08


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize("size", [12, 512, 513, 10**7])
def test_quantile_is_that_of_student(size, confidence):
    frame = pl.DataFrame({"y": [1, 2], "f": [size // 2, size - size // 2]})
    table = om.shares(frame, "y", frequencies="f", labels=[1, 2], confidence=confidence)
    share, lower = table["share", "lower"].row(0)
    quantile = (share - lower) / np.sqrt(lower * (1 - lower) / (size - 1))
    assert quantile == pytest.approx(stats.t.isf((1 - confidence) / 2, size - 1), rel=1e-10)


@pytest.mark.parametrize("count", [1, 2])
def test_bound_of_one_or_two_answers_is_near_that_of_poisson(count):
    frame = pl.DataFrame({"y": [1, 2], "f": [count, 10_000]})
    table = om.shares(frame, "y", frequencies="f", labels=[1, 2], confidence=0.95)
    expected = stats.gamma.ppf(0.05, count) / 10_000
    assert (table["lower"][0], 1 - table["upper"][1]) == pytest.approx([expected] * 2, rel=0.03)


@pytest.mark.parametrize("table", [om.shares, om.summarize_items])
@pytest.mark.parametrize(
    ("truth", "weights", "count", "is_limited"),
    [
        ("y", [1], 9, True),
        ("y", [1], 11, False),
        (None, [1], 9, False),
        ("y", [1, 4], 18, True),  # a design effect of 1.41
        ("y", [1, 4], 21, False),
        (None, [1, 4], 13, True),
        (None, [1, 4], 15, False),
    ],
)
def test_rare_label_has_at_most_kish_size(table, truth, weights, count, is_limited):
    """The label's rows have small weights, so that its variance implies a larger size."""
    weights = np.append(np.full(count, 0.8), np.resize(weights, 200))
    frame = pl.DataFrame(
        {"y": np.repeat([1, 2], [count, 200]), "w": weights, "p": [[0.5, 0.5]] * len(weights)}
    )
    options = {"truth": truth, "weights": "w", "labels": [1, 2], "confidence": 0.95}
    result = table(frame, "p" if truth else "y", **options).rename(
        {"share": "estimate"}, strict=False
    )
    for share, se, *interval in result["estimate", "se", "lower", "upper"].rows()[:2]:
        size = compute_kish_size(weights) if is_limited else share * (1 - share) / se**2
        expected = solve_wilson_interval(share, size, len(weights) - 1)
        if truth and is_limited:
            bounds = [*expected, *stats.t.interval(0.95, len(weights) - 1, share, se)]
            expected = [min(bounds), max(bounds)]
        assert interval == pytest.approx(expected)


@pytest.mark.parametrize("answers", [[5, 5], [1, 5]], ids=str)
def test_mean_of_two_answers_could_be_anywhere(answers):
    table = om.summarize_items(pl.DataFrame({"y": answers}), "y", labels=STARS)
    assert table["lower", "upper"].rows()[2:] == [(-1, 1), (1, 5)]


def test_large_sample_keeps_the_width_of_the_t_interval():
    frame = pl.DataFrame({"y": STARS, "f": [40, 70, 140, 160, 90]})
    table = om.summarize_items(frame, "y", frequencies="f", labels=STARS)[2:]
    ratios = (table["upper"] - table["lower"]) / (2 * stats.t.ppf(0.975, 499) * table["se"])
    assert ratios.to_list() == pytest.approx([1, 1], abs=0.01)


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
