import math

import numpy as np
import polars as pl
import pytest
from support.tables import STARS, normalize, set_nulls, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError, InvalidRowError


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


def simulate_rare_ends(row_count, seed, decimals=None):
    """The ends of the scale are rare, and the model is less accurate in the segment g = 1."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(5, row_count, p=[0.02, 0.18, 0.5, 0.26, 0.04])
    segment = (rng.random(row_count) < 0.25).astype(int)
    center = 1 + truth / 2 + rng.normal(0, 0.2 + 0.8 * segment)
    center = center if decimals is None else center.round(decimals)  # few distinct rows tie
    p = normalize(np.exp(-((np.arange(5) - center[:, None]) ** 2)))
    return pl.DataFrame({"p": p, "y": truth + 1, "g": segment})


def compute_expected_threshold(rows):
    """The 80% threshold, from the definition."""
    p, y = rows["p"].to_numpy().reshape(-1, 5), rows["y"].to_numpy()
    scores = sorted(((p.cumsum(1) - (y[:, None] <= STARS)) ** 2).sum(1))
    return [*scores, math.inf][-(-4 * (len(scores) + 1) // 5) - 1]


def measure_cell_coverages(decimals, cell_names, **options):
    """Return each cell's coverage, averaged over the samples that set the thresholds."""
    new_rows, parts = simulate_rare_ends(20_000, 1000, decimals), []
    for seed in range(40):
        held_out = simulate_rare_ends(1500, seed, decimals)
        threshold = om.conformal_threshold(held_out, "p", truth="y", labels=STARS, **options)
        rows = new_rows.join(threshold, on="g") if "by" in options else new_rows
        interval = om.Ordmap("p").conformal_interval(
            pl.col("threshold") if "by" in options else threshold, STARS
        )
        parts.append(rows.select("y", "g", interval).unnest("p"))
    coverage = pl.col("y").is_between("lower", "upper").mean().alias("coverage")
    return pl.concat(parts).group_by(cell_names).agg(coverage)["coverage"]


@pytest.mark.parametrize("decimals", [None, 0], ids=["distinct", "tied"])
@pytest.mark.parametrize(
    ("options", "cell_names"),
    [
        ({"per_label": True}, ["y"]),
        ({"by": "g"}, ["g"]),
        ({"per_label": True, "by": "g"}, ["y", "g"]),
    ],
    ids=["per_label", "by", "both"],
)
def test_coverage_holds_in_each_cell(decimals, options, cell_names):
    coverages = measure_cell_coverages(decimals, cell_names, **options)
    assert coverages.min() > 0.88
    if decimals is None:
        assert coverages.min() < 0.92
        assert measure_cell_coverages(decimals, cell_names).min() < 0.8


@pytest.mark.parametrize("row_count", [150, 70_000])
def test_each_threshold_comes_from_its_own_rows(row_count):
    frame = set_nulls(set_nulls(simulate_rare_ends(row_count, 0), "y", 7), "p", 11)
    options = {"truth": "y", "labels": STARS, "coverage": 0.8}
    usable = frame.drop_nulls()
    segments = [usable.filter(g=segment) for segment in (0, 1)]
    expected = [compute_expected_threshold(usable.filter(y=label)) for label in STARS]
    assert om.conformal_threshold(frame, "p", per_label=True, **options) == pytest.approx(expected)

    table = om.conformal_threshold(frame, "p", by="g", **options)
    assert table.schema == {"g": pl.Int64, "threshold": pl.Float64, "n": pl.Int64}
    assert table.rows() == [
        (segment, pytest.approx(compute_expected_threshold(rows)), len(rows))
        for segment, rows in enumerate(segments)
    ]

    table = om.conformal_threshold(frame, "p", by="g", per_label=True, **options)
    assert table.schema["threshold"] == pl.List(pl.Float64)
    for rows, (_, thresholds, count) in zip(segments, table.rows(), strict=True):
        expected = [compute_expected_threshold(rows.filter(y=label)) for label in STARS]
        assert (thresholds, count) == (pytest.approx(expected), len(rows))


def test_groups_are_sorted_and_keep_those_without_usable_rows(to_source):
    frame = pl.DataFrame(
        {"g": [None, "b", "a", "b"], "h": [1, 2, 1, 1], "p": [[0.5, 0.5]] * 4, "y": [1, 1, None, 2]}
    )
    options = {"truth": "y", "labels": [1, 2], "coverage": 0.5}
    assert om.conformal_threshold(to_source(frame), "p", by=["g", "h"], **options).rows() == [
        ("a", 1, math.inf, 0),
        ("b", 1, 0.25, 1),
        ("b", 2, 0.25, 1),
        (None, 1, 0.25, 1),
    ]


def test_many_groups_keep_their_own_rows():
    frame = simulate_rows(70_000).with_row_index("row")
    table = om.conformal_threshold(frame, "p", truth="y", labels=STARS, coverage=0.5, by="row")
    assert table["threshold"].equals(frame.select(om.Ordmap("p").rps("y", STARS))["p"])


def test_per_label_thresholds_skip_missing_labels():
    frame = pl.DataFrame({"p": [[0.25, 0, 0.75]] * 3, "y": ["no", "skip", "yes"]})
    options = {"labels": ["no", "skip", "yes"], "missing": ["skip"], "coverage": 0.5}
    thresholds = om.conformal_threshold(frame, "p", truth="y", per_label=True, **options)
    assert thresholds == [0.75**2, 0.25**2]


@pytest.mark.parametrize("row_count", [0, 3])
def test_groups_need_a_usable_row(row_count):
    frame = set_nulls(simulate_rows(3).head(row_count), "y", 1)
    with pytest.raises(InvalidRowError, match="has none"):
        om.conformal_threshold(frame, "p", truth="y", labels=STARS, by="g")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"per_label": "yes"}, "`per_label` must be"), ({"by": pl.col("g").alias("n")}, "Rename it")],
)
def test_invalid_arguments(options, message):
    with pytest.raises(ArgumentError, match=message):
        om.conformal_threshold(simulate_rows(5), "p", truth="y", labels=STARS, **options)
