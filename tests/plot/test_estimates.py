import polars as pl
import pytest

from ordmap_polars import plot
from ordmap_polars.exceptions import ArgumentError

ITEMS = pl.DataFrame(
    {
        "item": pl.Series(["b", "a"], dtype=pl.Enum(["b", "a"])),
        "statistic": "top",
        "estimate": [0.3, 0.6],
        "lower": [0.25, 0.4],
        "upper": [0.45, 0.7],
    }
)
MODELS = pl.DataFrame(
    {
        "model": ["first", "second"],
        "metric": "mae",
        "estimate": [1.0, 0.8],
        "se": [0.1, 0.05],
        "difference": [0.0, -0.2],
        "difference_se": [0.0, 0.02],
    }
)


def add_groups(table, group_count):
    return pl.DataFrame({"wave": range(group_count)}).join(table, how="cross")


def find_intervals(scene):
    rules = [rule for rule in scene.find_marks("rule") if "x2" in rule]
    return scene.find_axis_values(rule[end] for rule in rules for end in ("x", "x2"))


def test_points_are_at_the_estimates(render):
    scene = render(plot.estimates(ITEMS))
    values = scene.find_axis_values(point["x"] for point in scene.find_marks("symbol"))
    assert values == pytest.approx([0.3, 0.6])


def test_lines_span_the_intervals(render):
    assert find_intervals(render(plot.estimates(ITEMS))) == pytest.approx([0.25, 0.45, 0.4, 0.7])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.804, 1.196, 0.702, 0.898]),
        ({"confidence": 0.6827}, [0.9, 1.1, 0.75, 0.85]),
        ({"difference": True}, [0, 0, -0.2392, -0.1608]),
    ],
)
def test_models_get_normal_intervals(render, options, expected):
    actual = find_intervals(render(plot.estimates(MODELS, **options)))
    assert actual == pytest.approx(expected, abs=1e-4)


def test_estimate_without_an_interval_is_a_point(render):
    scene = render(plot.estimates(ITEMS.with_columns(lower=None, upper=None)))
    assert (len(scene.find_marks("symbol")), scene.find_marks("rule")) == (2, [])


def test_differences_have_a_line_at_zero(render):
    scene = render(plot.estimates(ITEMS.with_columns(p_value=0.5)))
    lines = [rule["x"] for rule in scene.find_marks("rule") if "x2" not in rule]
    assert scene.find_axis_values(lines) == pytest.approx([0], abs=1e-9)


def test_sort_orders_rows_by_estimate(render):
    assert render(plot.estimates(ITEMS, sort=True)).find_row_labels() == ["a", "b"]


def test_each_statistic_has_a_panel(render):
    table = pl.concat([ITEMS.with_columns(statistic=pl.lit("mean")), ITEMS])
    assert render(plot.estimates(table)).find_texts("axis-title") == ["Top share", "Mean"]


def test_few_groups_differ_in_color_shape_and_position(render):
    points = render(plot.estimates(add_groups(ITEMS, 3))).find_marks("symbol")[:3]
    assert [len({point[key] for point in points}) for key in ("fill", "shape", "y")] == [3, 3, 3]


def test_many_groups_have_panels(render):
    titles = render(plot.estimates(add_groups(ITEMS, 6))).find_texts("title-text")
    assert [title for title in titles if title != "wave"] == list("012345")


def test_panels_stay_aligned_where_a_group_lacks_a_statistic(render):
    top = add_groups(ITEMS, 6)
    net = top.filter(wave=5).with_columns(statistic=pl.lit("net"))
    points = render(plot.estimates(pl.concat([top, net]))).find_marks("symbol")
    assert points[-1]["y"] == points[-2]["y"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (ITEMS, {"confidence": 0.9}),
        (ITEMS, {"difference": True}),
        (ITEMS, {"width": -1}),
        (MODELS, {"confidence": 1}),
        (MODELS, {"sort": "net"}),
    ],
)
def test_invalid_option_is_refused(table, options):
    with pytest.raises(ArgumentError, match=f"`{next(iter(options))}`"):
        plot.estimates(table, **options)
