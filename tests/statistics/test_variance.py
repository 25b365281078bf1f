"""Standard errors and degrees of freedom, through the tables."""

import numpy as np
import polars as pl
import pytest
import svy
from support.tables import (
    COEFFICIENTS,
    DESIGNS,
    STARS,
    compute_adjusted_interval,
    estimate_mean,
    score_answers,
    set_nulls,
    simulate_rows,
)

import ordmap_polars as om
from ordmap_polars.exceptions import InvalidRowError


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_estimates_equal_the_row_by_row_formula(design):
    frame = set_nulls(simulate_rows(90), "y", 4)
    table = om.summarize_items(frame, "y", weights="w", by="g", labels=STARS, **design)
    for row in table.iter_rows(named=True):
        values = score_answers(frame["y"], COEFFICIENTS[row["statistic"]])
        mean, se, degrees = estimate_mean(
            frame, values, frame["g"].to_numpy() == row["g"], **design
        )
        assert (row["estimate"], row["se"]) == pytest.approx((mean, se))
        if row["statistic"] in ("net", "mean"):
            weights = frame.drop_nulls("y").filter(g=row["g"])["w"].to_numpy()
            coefficients = COEFFICIENTS[row["statistic"]]
            expected = compute_adjusted_interval(mean, se, degrees, weights, coefficients)
            assert (row["lower"], row["upper"]) == pytest.approx(expected)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_estimates_equal_svy(design):
    frame = set_nulls(simulate_rows(400), "y", 7)
    svy_design = svy.Design(stratum=design.get("strata"), psu=design.get("clusters"), wgt="w")
    estimation = svy.Sample(frame, svy_design).estimation
    options = {"weights": "w", "by": "g", "labels": STARS, "confidence": 0.9, **design}
    svy_options = {"by": "g", "alpha": 0.1, "drop_nulls": True}
    shares = estimation.prop("y", **svy_options).to_polars().sort("g", "y")
    actual = om.shares(frame, "y", **options)["share", "se"]
    assert actual.to_numpy() == pytest.approx(shares["est", "se"].to_numpy(), abs=1e-9)
    means = estimation.mean("y", **svy_options).to_polars().sort("g")["est", "se"]
    table = om.summarize_items(frame, "y", **options).filter(statistic="mean")
    actual = table["estimate", "se"]
    assert actual.to_numpy() == pytest.approx(means.to_numpy(), abs=1e-9)


def test_null_answers_count_among_the_clusters():
    frame = pl.DataFrame({"y": [1, 2, None, None], "w": 1})
    table = om.shares(frame, "y", weights="w", labels=[1, 2])
    assert table["se"][0] == pytest.approx(np.sqrt(4 / 3 * 2 / 16))


def test_one_row_of_positive_weight_has_no_standard_error():
    frame = pl.DataFrame({"y": [1, 1, 2, 1, 2], "w": [1, 1, 0, 1, 1], "g": list("abbcc")})
    table = om.summarize_items(frame, "y", weights="w", by="g", labels=[1, 2])
    assert table["estimate"].null_count() == 0
    for name in ("se", "lower", "upper"):
        assert table[name].is_null().to_list() == [True] * 8 + [False] * 4


def test_one_cluster_without_strata_has_no_standard_error():
    table = om.shares(pl.DataFrame({"y": [1, 2], "c": 1}), "y", clusters="c", labels=[1, 2])
    assert table.rows() == [(1, 0.5, None, 2), (2, 0.5, None, 2)]


@pytest.mark.parametrize(("clusters", "unit"), [(None, "row"), ("c", "cluster")])
def test_stratum_with_one_cluster_is_named(clusters, unit):
    frame = pl.DataFrame({"y": 1, "s": ["east", "east", "west"], "c": [1, 2, 1]})
    with pytest.raises(InvalidRowError, match=rf"\['west'\] have one {unit}.*Merge"):
        om.shares(frame, "y", strata="s", clusters=clusters, labels=[1, 2])


@pytest.mark.parametrize("argument", ["strata", "clusters"])
def test_null_design_key_is_an_error_unless_its_weight_is_null(argument):
    frame = pl.DataFrame({"y": [1, 2, 1, 2, 2], "key": [1, 1, 2, 2, None]})
    options = {argument: "key", "labels": [1, 2]}
    with pytest.raises(InvalidRowError, match=f"`{argument}` has a null"):
        om.shares(frame, "y", **options)
    assert om.shares(frame, "y", weights="key", **options)["n"][0] == 4


def test_identical_clusters_have_a_variance_of_exactly_zero():
    frame = pl.DataFrame({"y": [1, 2, 3] * 7, "w": [0.1, 0.7, 0.3] * 7, "c": np.arange(21) // 3})
    table = om.summarize_items(frame, "y", weights="w", clusters="c", labels=[1, 2, 3])
    assert table["se"].to_list() == [0] * 4
    assert table["upper"][0] - table["lower"][0] > 0.3  # from Kish's sample size


def test_large_scores_keep_their_standard_error():
    frame = simulate_rows(50)
    shifted = om.summarize_items(frame, "y", labels=STARS, scores=[1e9 + x for x in STARS])
    assert shifted["se"][3] == pytest.approx(frame["y"].std() / np.sqrt(50))
