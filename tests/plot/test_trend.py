from datetime import date, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from ordmap_polars import plot
from ordmap_polars.exceptions import ArgumentError

YEARS = [2010, 2012, 2020]
ESTIMATES = [0.3, 0.6, 0.4]


def create_line(times=YEARS, estimates=ESTIMATES, **keys):
    table = pl.DataFrame({"year": times, **keys, "statistic": "top", "estimate": estimates})
    return table.with_columns(lower=pl.col("estimate") - 0.1, upper=pl.col("estimate") + 0.05)


@pytest.fixture
def render_trend(render):
    return lambda table: render(plot.trend(table, x="year"))


def find_in_time_order(scene, mark_type):
    return sorted(scene.find_marks(mark_type), key=lambda item: item["x"])


def test_line_passes_through_the_estimates_with_time_to_scale(render_trend):
    scene = render_trend(create_line().reverse())
    vertices = find_in_time_order(scene, "line")
    assert scene.find_axis_values(vertex["x"] for vertex in vertices) == pytest.approx(YEARS)
    assert scene.find_axis_values((vertex["y"] for vertex in vertices), "y") == pytest.approx(
        ESTIMATES
    )


def test_band_spans_the_intervals(render_trend):
    scene = render_trend(create_line())
    bounds = (item[end] for item in find_in_time_order(scene, "area") for end in ("y", "y2"))
    assert scene.find_axis_values(bounds, "y") == pytest.approx([0.2, 0.35, 0.5, 0.65, 0.3, 0.45])


def test_interval_of_a_single_time_is_a_line(render_trend):
    scene = render_trend(create_line()[:1])
    (rule,) = scene.find_marks("rule")
    assert scene.find_axis_values([rule["y"], rule["y2"]], "y") == pytest.approx([0.2, 0.35])


def test_label_is_at_the_last_estimate_that_is_not_null(render_trend):
    scene = render_trend(
        pl.concat([create_line(item="a"), create_line(estimates=[0.7, 0.8, None], item="b")])
    )
    labels = scene.find_marks("text")
    assert scene.find_texts() == ["80% b", "40% a"]
    assert scene.find_axis_values(label["x"] for label in labels) == pytest.approx([2012, 2020])
    assert scene.find_axis_values((label["y"] for label in labels), "y") == pytest.approx(
        [0.8, 0.4]
    )


@pytest.mark.parametrize(
    ("last_estimate", "line_count"), [(0.0, 4), (0.45, 4), (1.0, 4), (0.5, 10)]
)
def test_labels_do_not_overlap_and_keep_the_lines_order(render_trend, last_estimate, line_count):
    table = pl.concat(
        create_line(
            estimates=[0.0, 1.0, last_estimate - index / 1e4], item=f"{index} {'word ' * 2 * index}"
        )
        for index in range(line_count)
    )
    labels = render_trend(table).find_marks("text")
    assert [int(label["text"][0].split()[1]) for label in labels] == list(range(line_count))
    for upper, lower in pairwise(labels):
        assert (
            upper["y"] + upper["dy"] + upper["lineHeight"] * len(upper["text"])
            <= lower["y"] + lower["dy"]
        )


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([2010.0, 2012.5, None], ["2010", "2012.5"]),
        ([date(2020, 1, 1), date(2021, 1, 1), None], ["2020", "2021"]),
        ([date(2020, 1, 1), date(2020, 3, 1), None], ["Jan 2020", "Mar 2020"]),
        (
            [datetime(2020, 1, day, tzinfo=ZoneInfo("Asia/Tokyo")) for day in (1, 2, 3)],
            ["1 Jan 2020", "2 Jan 2020", "3 Jan 2020"],
        ),
        (
            pl.Series(["Jan", "Feb", "Mar"], dtype=pl.Enum(["Jan", "Feb", "Mar"])),
            ["Jan", "Feb", "Mar"],
        ),
    ],
)
def test_axis_names_the_times(render_trend, times, expected):
    ticks = render_trend(create_line(times)).find_ticks()
    assert ["".join(tick["text"]) for tick in ticks] == expected


def test_axis_of_many_times_names_the_last_without_overlap(render_trend):
    ticks = render_trend(create_line(range(1901, 2025), 0.5)).find_ticks()
    assert ticks[-1]["text"] == "2024"
    assert min(right["x"] - left["x"] for left, right in pairwise(ticks)) > 24


def test_groups_are_lines_in_a_panel_for_each_item(render_trend):
    scene = render_trend(
        pl.concat(create_line(sex=sex, item=item) for sex in "mf" for item in "ab")
    )
    assert scene.find_texts("title-text") == ["a", "b"]
    assert sorted(scene.find_texts()) == ["40% f", "40% f", "40% m", "40% m"]


def test_labels_are_lines_of_shares(render_trend):
    table = pl.concat([create_line(label="a"), create_line(estimates=0.9, label="b")])
    shares = table.drop("statistic").rename({"estimate": "share"})
    assert render_trend(shares).find_texts() == ["90% b", "40% a"]


def test_more_than_ten_lines_get_a_panel_each(render_trend):
    scene = render_trend(pl.concat(create_line(region=region) for region in range(11)))
    assert scene.find_texts("title-text") == ["region", *map(str, range(11))]


def test_each_statistic_has_a_panel(render_trend):
    table = pl.concat([create_line().with_columns(statistic=pl.lit("mean")), create_line()])
    assert render_trend(table).find_texts("axis-title") == ["Top share", "Mean"]


def test_table_without_any_estimate_is_drawn(render_trend):
    table = create_line().with_columns(estimate=None, lower=None, upper=None)
    assert render_trend(table).find_marks("symbol") == []


@pytest.mark.parametrize(
    ("table", "x", "message"),
    [
        (create_line(), "wave", r"group columns, \['year'\]"),
        (create_line([None] * 3), "year", "null in every row"),
        (create_line([1, 1, 2]), "year", "several rows"),
    ],
)
def test_unusable_time_column_is_refused(table, x, message):
    with pytest.raises(ArgumentError, match=message):
        plot.trend(table, x=x)
