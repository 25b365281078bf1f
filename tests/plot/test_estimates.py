import polars as pl
import pytest
from scipy.stats import binomtest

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
SHARES = pl.DataFrame(
    {"label": ["low", "mid", "high"], "share": [0.25, 0.0, 0.75], "n": 20},
    schema_overrides={"label": pl.Enum(["low", "mid", "high"])},
).with_columns(se=(pl.col("share") * (1 - pl.col("share")) / 20).sqrt())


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


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [("top", ["30%", "60%"]), ("net", ["+30", "+60"]), ("mean", ["0.30", "0.60"])],
)
def test_values_are_printed(render, statistic, expected):
    table = ITEMS.with_columns(statistic=pl.lit(statistic))
    assert render(plot.estimates(table)).find_texts() == expected


def test_narrow_intervals_get_more_decimals(render):
    table = ITEMS.with_columns(lower=pl.col("estimate") - 0.002, upper=pl.col("estimate") + 0.002)
    assert render(plot.estimates(table)).find_texts() == ["30.0%", "60.0%"]


def test_values_do_not_overlap_the_points_of_other_groups(render):
    scene = render(plot.estimates(add_groups(ITEMS, 5)))
    for text in scene.find_marks("text"):
        distances = [
            abs(text["y"] + text["dy"] - point["y"]) for point in scene.find_marks("symbol")
        ]
        assert min(distances) >= text["fontSize"] / 2 + 3


@pytest.mark.parametrize(("reference", "expected"), [(7, "vs. 7"), (None, "vs. all others")])
def test_differences_are_in_points_and_name_the_reference(render, reference, expected):
    scene = render(plot.estimates(add_groups(ITEMS, 1).with_columns(reference=reference)))
    assert scene.find_texts("axis-title") == [f"Top share, difference in points {expected}"]
    assert scene.find_texts() == ["+30", "+60"]
    points = scene.find_axis_values(point["x"] for point in scene.find_marks("symbol"))
    assert points == pytest.approx([30, 60])


def test_references_that_differ_are_named_at_each_point(render):
    table = add_groups(ITEMS[:1], 2).with_columns(reference=pl.col("wave") - 1)
    assert render(plot.estimates(table)).find_texts() == ["+30 vs. -1", "+30 vs. 0"]


def test_difference_of_models_names_the_first(render):
    table = MODELS.cast({"model": pl.Enum(["first", "second"])})[1:]
    titles = render(plot.estimates(table, difference=True)).find_texts("axis-title")
    assert titles == ["MAE, difference vs. first"]


@pytest.mark.parametrize("difference", [False, True])
def test_metric_without_a_standard_error_has_only_points(render, difference):
    kappa = MODELS.with_columns(metric=pl.lit("qwk"), se=None, difference_se=None)
    scene = render(plot.estimates(pl.concat([MODELS, kappa]), difference=difference))
    intervals = [rule for rule in scene.find_marks("rule") if "x2" in rule]
    assert (len(scene.find_marks("symbol")), len(intervals)) == (4, 2)


def test_shares_have_a_row_for_each_label_and_their_own_intervals(render):
    scene = render(plot.estimates(SHARES.with_columns(lower=0.1, upper=0.8).reverse()))
    assert scene.find_row_labels() == ["low", "mid", "high"]
    assert scene.find_texts() == ["25%", "0%", "75%"]
    assert find_intervals(scene) == pytest.approx([0.1, 0.8] * 3)


def test_shares_without_intervals_get_wilson_intervals(render):
    results = [binomtest(count, 20).proportion_ci(0.9, "wilson") for count in (5, 0, 15)]
    expected = [bound for result in results for bound in result]
    actual = find_intervals(render(plot.estimates(SHARES, confidence=0.9)))
    assert actual == pytest.approx(expected, abs=1e-9)


def test_shares_of_several_items_have_sections(render):
    table = ITEMS.select("item").join(SHARES, how="cross")
    assert render(plot.estimates(table)).find_row_labels() == [
        "b",
        "low",
        "mid",
        "high",
        "a",
        "low",
        "mid",
        "high",
    ]


def test_shares_of_one_label_have_a_row_for_each_item(render):
    table = ITEMS.select("item").join(SHARES.filter(label="high"), how="cross")
    scene = render(plot.estimates(table))
    assert (scene.find_row_labels(), scene.find_texts("title-text")) == (["b", "a"], ["high"])


def test_sort_orders_rows_by_estimate(render):
    assert render(plot.estimates(ITEMS, sort=True)).find_row_labels() == ["a", "b"]


def test_each_statistic_has_a_panel(render):
    table = pl.concat([ITEMS.with_columns(statistic=pl.lit("mean")), ITEMS])
    assert render(plot.estimates(table)).find_texts("axis-title") == ["Top share", "Mean"]


def test_few_groups_differ_in_color_shape_and_position(render):
    points = render(plot.estimates(add_groups(ITEMS, 3))).find_marks("symbol")[:3]
    assert [len({point[key] for point in points}) for key in ("fill", "shape", "y")] == [3, 3, 3]


def test_many_groups_have_sections_in_one_order(render):
    table = add_groups(ITEMS, 6)
    table[0, "estimate"] = 0.9
    labels = render(plot.estimates(table, sort=True)).find_row_labels()
    assert labels == [label for wave in range(6) for label in (f"wave: {wave}", "a", "b")]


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
        (ITEMS, {"colors": ["#000000"]}),
        (ITEMS, {"colors": {"a": "black"}}),
        (MODELS, {"confidence": 1}),
        (MODELS, {"sort": "net"}),
    ],
)
def test_invalid_option_is_refused(table, options):
    with pytest.raises(ArgumentError, match=f"`{next(iter(options))}`"):
        plot.estimates(table, **options)
