import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.tables import (
    DESIGNS,
    LEVELS,
    STARS,
    compute_kish_size,
    estimate_mean,
    score_answers,
    set_nulls,
    simulate_rows,
    solve_wilson_interval,
)

import ordmap_polars as om


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_bounds_invert_the_intervals_of_cumulative_shares(design):
    frame = set_nulls(simulate_rows(200), "y", 9)
    table = om.estimate_median(frame, "y", weights="w", by="g", labels=STARS, **design)
    assert table.columns == ["g", "item", "median", "lower", "upper", "n"]
    for group, *actual in table["g", "median", "lower", "upper"].rows():
        is_member = frame["g"].to_numpy() == group
        indicators = (score_answers(frame["y"], np.array(STARS) <= label) for label in STARS)
        answered = frame.drop_nulls("y").filter(g=group)
        kish_size, shares, bounds = compute_kish_size(answered["w"].to_numpy()), [], []
        efficiency = kish_size / len(answered)
        for label, values in zip(STARS[:-1], indicators, strict=False):
            share, se, degrees = estimate_mean(frame, values, is_member, **design)
            size, inside_count = share * (1 - share) / se**2, (answered["y"] <= label).sum()
            if (
                min(inside_count, len(answered) - inside_count) * efficiency < 10
                and efficiency < 0.8
            ):
                size = min(size, kish_size)
            shares.append(share)
            bounds.append(solve_wilson_interval(share, size, degrees))
        lower, upper = np.transpose(bounds)
        conditions = (np.array(shares) > 0.5, upper >= 0.5, lower > 0.5)
        assert actual == [STARS[np.append(condition, True).argmax()] for condition in conditions]


@pytest.mark.parametrize("low_count", [15, 25])
def test_bound_that_touches_one_half_widens_the_interval(low_count):
    """The confidence is that at which Wilson's interval of the lower label's share ends at 0.5."""
    frame = pl.DataFrame({"y": [1] * low_count + [2] * (40 - low_count)})
    quantile = abs(low_count / 40 - 0.5) / np.sqrt(0.25 / 39)
    confidence = 2 * stats.t.cdf(quantile, 39) - 1
    table = om.estimate_median(frame, "y", labels=[1, 2], confidence=confidence)
    assert table["lower", "upper"].row(0) == (1, 2)
    table = om.estimate_median(frame, "y", labels=[1, 2], confidence=confidence - 1e-5)
    assert table["lower"].item() == table["upper"].item()


@pytest.mark.parametrize(("ties", "expected"), [("upper", "high"), ("lower", "low")])
def test_tie_survives_rounding(ties, expected):
    answers = pl.Series(["low", "low", "high"], dtype=pl.Enum(LEVELS))
    frame = pl.DataFrame({"y": answers, "w": [0.1, 0.2, 0.3]})
    table = om.estimate_median(frame, "y", weights="w", ties=ties)
    assert table["median"].dtype == table["lower"].dtype == pl.Enum(LEVELS)
    assert table["median"].item() == expected


def test_small_groups_have_null_bounds():
    frame = pl.DataFrame({"y": [None, 2, 3, 3], "g": [0, 1, 2, 2]})
    table = om.estimate_median(frame, "y", by="g", labels=STARS).drop("g", "item")
    assert table.rows() == [(None, None, None, 0), (2, None, None, 1), (3, 1, 5, 2)]


def test_probabilities_get_a_median_only():
    frame = pl.DataFrame({"p": [[0.6, 0.1, 0.3], [0.2, 0.3, 0.5]]})
    assert om.estimate_median(frame, "p", labels=LEVELS).rows() == [("p", "medium", None, None, 2)]
