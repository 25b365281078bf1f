import ast
import re

import polars as pl
import pytest

from ordmap_polars import plot
from ordmap_polars.exceptions import ArgumentError, ScaleError

LABELS = ["never", "rarely", "sometimes", "often", "always"]
SHARES = [0.1, 0.15, 0.2, 0.3, 0.25]
STARTS = [-0.35, -0.25, -0.1, 0.1, 0.4]
NUMBERS = [1, 2, 3, 4, 5]


def create_bar(shares=SHARES, labels=LABELS, **keys):
    label = pl.Series(labels, dtype=pl.Enum(labels) if isinstance(labels[0], str) else None)
    return pl.DataFrame({**keys, "label": label, "share": shares, "n": 1234})


def create_items(**shares):
    bars = [
        create_bar(values, ["no", "maybe", "yes"], item=item) for item, values in shares.items()
    ]
    return pl.concat(bars).cast({"item": pl.Enum(list(shares))})


@pytest.fixture
def find_starts(render):
    def find(table, **options):
        scene = render(plot.likert(table, **options))
        return scene.find_axis_values(bar["x"] for bar in scene.find_marks("rect"))

    return find


def test_neutral_label_is_split_across_zero(find_starts):
    assert find_starts(create_bar()) == pytest.approx(STARTS)


def test_even_scale_is_centered_between_the_middle_labels(find_starts):
    table = create_bar([0.1, 0.2, 0.3, 0.4], LABELS[:4])
    assert find_starts(table) == pytest.approx([-0.3, -0.2, 0, 0.3], abs=1e-9)


@pytest.mark.parametrize("labels", [LABELS, NUMBERS])
@pytest.mark.parametrize("column", ["share", "label"])
def test_row_order_does_not_change_the_chart(labels, column):
    table = pl.concat(create_bar(labels=labels, region=region) for region in "ab")
    reordered = table.reverse().sort(column, descending=True)
    assert plot.likert(reordered).to_dict() == plot.likert(table).to_dict()


def test_filtered_enum_keeps_the_center(find_starts):
    assert find_starts(create_bar()[1:]) == pytest.approx(STARTS[1:])


def test_filtered_numbers_need_labels():
    with pytest.raises(ScaleError, match="Pass `labels`"):
        plot.likert(create_bar(labels=NUMBERS)[1:])


def test_filtered_numbers_keep_the_center_with_labels(find_starts):
    assert find_starts(create_bar(labels=NUMBERS)[1:], labels=NUMBERS) == pytest.approx(STARTS[1:])


def test_labels_give_a_descending_numeric_scale(find_starts):
    table = create_bar(labels=NUMBERS[::-1])
    assert find_starts(table, labels=NUMBERS[::-1]) == pytest.approx(STARTS)


def test_string_column_needs_labels():
    with pytest.raises(ScaleError, match="String, which has no order"):
        plot.likert(create_bar().cast({"label": pl.String}))


def test_labels_order_a_string_column(find_starts):
    table = create_bar().cast({"label": pl.String}).sort("label")
    assert find_starts(table, labels=pl.Enum(LABELS)) == pytest.approx(STARTS)


def test_label_outside_labels_is_refused():
    with pytest.raises(ScaleError, match=r"holds \['always'\]"):
        plot.likert(create_bar(), labels=LABELS[:4])


@pytest.mark.parametrize(
    ("labels", "center", "first_start"),
    [
        (LABELS, "rarely", -0.175),
        (LABELS, ("never", "rarely"), -0.1),
        (LABELS, ("rarely", "always"), -0.5),
        (NUMBERS, 4, -0.6),
        (NUMBERS, 3.5, -0.45),
    ],
)
def test_center_moves_zero(find_starts, labels, center, first_start):
    assert find_starts(create_bar(labels=labels), center=center)[0] == pytest.approx(first_start)


@pytest.mark.parametrize("center", ["seldom", 0.5, 9, True, (4, 2), (3, 3), (1, 2, 3), {3}])
def test_invalid_center_is_refused(center):
    with pytest.raises(ArgumentError, match="`center`"):
        plot.likert(create_bar(labels=NUMBERS), center=center)


def test_percentages_totals_missing_share_and_n_are_printed(render):
    texts = render(plot.likert(create_bar().with_columns(missing_share=0.034))).find_texts()
    assert texts[:4] == ["never or rarely", "often or always", "Missing", "n"]
    assert texts[4:] == ["25%", "10%", "15%", "20%", "30%", "25%", "55%", "3.4%", "1,234"]


def test_null_n_is_not_printed(render):
    assert "n" not in render(plot.likert(create_bar().with_columns(n=None))).find_texts()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Too much|About right|Too little", ["Too much", "Too little"]),
        (
            "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
            ["Disagree", "Agree"],
        ),
        ("Oppose strongly|Oppose somewhat|Favor somewhat|Favor strongly", ["Oppose", "Favor"]),
        (
            "Not at all safe|Slightly safe|Very safe|Totally safe",
            ["Not at all safe or Slightly safe", "Very safe or Totally safe"],
        ),
        (
            "Under 1 year|1 year|5 years|Over 5 years",
            ["Under 1 year or 1 year", "5 years or Over 5 years"],
        ),
        ("1|2|3|4|5|6|7", ["1 to 3", "5 to 7"]),
    ],
)
def test_side_titles_come_from_the_labels(render, labels, expected):
    labels = labels.split("|")
    assert render(plot.likert(create_bar(1 / len(labels), labels))).find_texts()[:2] == expected


def test_sides_set_the_titles(render):
    assert render(plot.likert(create_bar(), sides=("Rare", "Usual"))).find_texts()[:2] == [
        "Rare",
        "Usual",
    ]


def test_side_without_labels_has_no_total(render):
    assert render(plot.likert(create_bar(), center="never")).find_texts()[:3] == [
        "rarely to always",
        "n",
        "10%",
    ]


def test_stacked_bars_start_at_zero(find_starts):
    assert find_starts(create_bar(), layout="stacked") == pytest.approx([0, 0.1, 0.25, 0.45, 0.75])


def test_colors_set_each_label(render):
    colors = ["#000001", "#000002", "#000003", "#000004", "#ffffff"]
    bars = render(plot.likert(create_bar(), colors=colors)).find_marks("rect")
    assert [bar["fill"] for bar in bars] == colors


def test_two_colors_set_the_ends_and_their_tints(render):
    bars = render(plot.likert(create_bar(), colors=["#FF0000", "#0000ff"])).find_marks("rect")
    assert [bar["fill"] for bar in bars] == ["#ff0000", "#ffa6a6", "#d6d6d6", "#a6a6ff", "#0000ff"]


@pytest.mark.parametrize("first", [0, 1])
def test_nps_has_three_segments_and_the_score(render, first):
    shares = [0.0, 0.1, 0.0, 0.0, 0.0, 0.0, 0.1, 0.12, 0.18, 0.2, 0.3][first:]
    scene = render(plot.likert(create_bar(shares, list(range(first, 11))), nps=True))
    assert scene.find_texts() == ["NPS", "n", "20%", "30%", "50%", "+30", "1,234"]
    assert scene.find_texts("legend-label")[0] == f"Detractors ({first}\N{EN DASH}6)"
    assert len({bar["fill"] for bar in scene.find_marks("rect")}) == 3


@pytest.mark.parametrize(
    "labels", [NUMBERS, range(10), range(1, 12), range(10, -1, -1), "abcdefghijk"]
)
def test_nps_refuses_other_scales(labels):
    labels = list(labels)
    with pytest.raises(ScaleError):
        plot.likert(create_bar(1 / len(labels), labels), labels=labels, nps=True)


def test_descending_scale_is_refused_with_the_ascending_labels(find_starts):
    table = create_bar(SHARES[::-1], LABELS[::-1])
    with pytest.raises(ScaleError) as error:
        plot.likert(table)
    labels = ast.literal_eval(re.search(r"labels=(\[.*?\])", str(error.value))[1])
    assert find_starts(table, labels=labels) == pytest.approx(STARTS)


def test_missing_label_leaves_the_scale_for_the_missing_share(render):
    table = create_bar([0.2, 0.5, 0.3], ["no", "yes", "later"]).with_columns(missing_share=0.5)
    texts = render(plot.likert(table, missing=["later"])).find_texts()
    assert texts == ["no", "yes", "Missing", "n", "20%", "20%", "50%", "50%", "65.0%", "1,234"]


def test_non_response_in_labels_is_refused():
    labels = ["no", "yes", "Don't know"]
    with pytest.raises(ScaleError, match="missing"):
        plot.likert(create_bar([0.2, 0.5, 0.3], labels), labels=labels)


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "pie"},
        {"sides": "ab"},
        {"sides": ("a", 1)},
        {"colors": ["#000000"] * 3},
        {"colors": ["red", "blue"]},
        {"title": 1},
        {"center": "often", "nps": True},
    ],
)
def test_invalid_option_is_refused(options):
    with pytest.raises(ArgumentError, match=f"`{next(iter(options))}`"):
        plot.likert(create_bar(), **options)


@pytest.mark.parametrize(("title", "expected"), [(None, ["q"]), ("Why?", ["Why?"]), ("", [])])
def test_title_defaults_to_the_only_item(render, title, expected):
    chart = plot.likert(create_bar(region="a", item="q"), title=title)
    assert render(chart).find_texts("title-text") == expected


def test_percentage_is_omitted_where_it_does_not_fit(render):
    chart = plot.likert(create_bar())
    assert "10%" not in render(chart.properties(width=150)).find_texts()


def test_percentages_survive_concatenation(render):
    chart = plot.likert(create_bar())
    assert render(chart | chart).find_texts().count("30%") == 2


def test_center_assigns_orange_grey_and_blue(render):
    bars = render(plot.likert(create_bar(), center="often")).find_marks("rect")
    colors = [bytes.fromhex(bar["fill"][1:]) for bar in bars]
    assert [(blue > red) - (blue < red) for red, _, blue in colors] == [-1, -1, -1, 0, 1]


def test_items_are_rows_in_enum_order(render):
    table = create_items(z=[0.2, 0.3, 0.5], a=[0.1, 0.1, 0.8]).reverse()
    assert render(plot.likert(table)).find_row_labels() == ["z", "a"]


def test_sort_orders_rows_by_net_share(render):
    table = create_items(divided=[0.45, 0.0, 0.55], mild=[0.1, 0.5, 0.4], negative=[0.7, 0.2, 0.1])
    expected = ["mild", "divided", "negative"]
    assert render(plot.likert(table, sort=True)).find_row_labels() == expected


def test_groups_are_panels_of_several_items(render):
    items = create_items(a=[0.2, 0.3, 0.5], b=[0.1, 0.1, 0.8])
    table = pl.DataFrame({"age": [10, 9, None]}).join(items, how="cross")
    assert render(plot.likert(table)).find_texts("title-text") == ["age", "9", "10", "(missing)"]


def test_groups_are_rows_of_one_item(render):
    table = pl.concat(create_bar(region=region, item="q") for region in "ba")
    assert render(plot.likert(table)).find_row_labels() == ["a", "b"]


def test_group_without_answers_keeps_an_empty_row(render):
    empty = create_bar(region="a").with_columns(share=pl.lit(None, pl.Float64), n=0)
    scene = render(plot.likert(pl.concat([empty, create_bar(region="b")]), sort=True))
    assert (scene.find_row_labels(), len(scene.find_marks("rect"))) == (["b", "a"], 5)


def test_table_without_any_share_is_drawn(render):
    table = create_bar(labels=NUMBERS).with_columns(share=None)
    assert render(plot.likert(table)).find_marks("rect") == []


def test_dropped_group_column_is_refused():
    with pytest.raises(ArgumentError, match="several rows"):
        plot.likert(pl.concat([create_bar(), create_bar()]))


def test_table_of_more_than_5000_rows_is_embedded():
    table = pl.DataFrame({"region": range(1001)}).join(create_bar(), how="cross")
    (records,) = plot.likert(table).to_dict()["datasets"].values()
    assert len(records) == 5005
