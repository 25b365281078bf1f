import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import LEVELS, STARS, read_ces11, read_ces11_estimates, simulate_rows

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError


@pytest.mark.parametrize("design", ["weights", "clusters"])
def test_estimates_equal_those_of_r(reference, design):
    frame, options = read_ces11(reference)
    table = om.summarize_items(frame, "truth", by="group", **options[design])
    expected = read_ces11_estimates(reference, design, "summary")
    # The reference's intervals of `net` and `mean` are not adjusted.
    bounds = pl.when(pl.col("statistic").is_in(["top", "bottom"])).then(pl.col("lower", "upper"))
    actual, expected = (rows.with_columns(bounds) for rows in (table.drop("item", "n"), expected))
    assert_frame_equal(actual, expected, check_row_order=False, rel_tol=0, abs_tol=1e-9)


def test_net_promoter_score():
    frame = pl.DataFrame({"y": [10, 9, 9, 8, 7, 6, 0, 10]})
    table = om.summarize_items(frame, "y", labels=range(11), top=2, bottom=7)
    assert table.columns == ["item", "statistic", "estimate", "se", "lower", "upper", "n"]
    assert table["estimate"].to_list() == [0.5, 0.25, 0.25, 7.375]
    assert table["se"][2] == pytest.approx(pl.Series([1, 1, 1, 0, 0, -1, -1, 1]).std() / 8**0.5)


@pytest.mark.parametrize(("label_count", "count"), [(1, 0), (2, 1), (3, 1), (4, 2), (7, 2)])
def test_default_top_and_bottom(label_count, count):
    table = om.summarize_items(
        pl.DataFrame({"y": range(label_count)}), "y", labels=range(label_count)
    )
    assert table["estimate"][:2].to_list() == pytest.approx([count / label_count] * 2)


@pytest.mark.parametrize(
    ("answer", "options", "expected"),
    [
        (25, {"labels": [0, 25, 100]}, 25),
        ("medium", {"labels": LEVELS}, 2),
        (5, {"labels": dict(zip([0, 5, 7], LEVELS, strict=True))}, 2),
        ("medium", {"labels": LEVELS, "scores": [-9, -4, -1]}, -4),
        (0, {"labels": [0, 25, 100], "reverse": "y"}, 100),
    ],
)
def test_scores(answer, options, expected):
    table = om.summarize_items(pl.DataFrame({"y": [answer]}), "y", kind="answers", **options)
    assert table["estimate"][3] == expected


def test_probabilities_get_estimates_only():
    frame = simulate_rows(20)
    table = om.summarize_items(frame, "p", labels=STARS)
    assert table["estimate"][3] == pytest.approx(frame["p"].to_numpy().mean(0) @ STARS)
    assert table["se", "lower", "upper"].null_count().row(0) == (4, 4, 4)


def test_group_without_weight_has_null_estimates():
    frame = pl.DataFrame({"y": [1, 2, None], "w": [0, 0, 1], "g": [1, 1, 2]})
    table = om.summarize_items(frame, "y", weights="w", by="g", labels=[1, 2])
    assert set(table["estimate", "se", "lower", "upper", "n"].rows()) == {
        (None, None, None, None, 2),
        (None, None, None, None, 0),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 6}, "`top` must be an integer from 0 to 5"),
        ({"bottom": True}, "`bottom` must be an integer"),
        ({"top": 4}, "overlap"),
        ({"scores": [1e200] * 5}, "in magnitude"),
        ({"scores": [1, 2]}, "`scores` is for 2 labels"),
        ({"scores": dict.fromkeys(STARS, 1)}, "`scores` must be a list"),
    ],
)
def test_invalid_arguments(options, message):
    with pytest.raises(ArgumentError, match=message):
        om.summarize_items(simulate_rows(5), "y", labels=STARS, **options)
