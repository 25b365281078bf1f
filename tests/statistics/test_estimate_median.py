import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.tables import (
    DESIGNS,
    LEVELS,
    STARS,
    estimate_mean,
    score_answers,
    set_nulls,
    simulate_rows,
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
        share, se, degrees = np.array(
            [estimate_mean(frame, values, is_member, **design) for values in indicators]
        ).T
        margin = stats.t.ppf(0.975, degrees) * se
        conditions = (share > 0.5, share + margin >= 0.5, share - margin > 0.5)
        assert actual == [STARS[condition.argmax()] for condition in conditions]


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
    assert table.rows() == [(None, None, None, 0), (2, None, None, 1), (3, 3, 3, 2)]


def test_probabilities_get_a_median_only():
    frame = pl.DataFrame({"p": [[0.6, 0.1, 0.3], [0.2, 0.3, 0.5]]})
    assert om.estimate_median(frame, "p", labels=LEVELS).rows() == [("p", "medium", None, None, 2)]
