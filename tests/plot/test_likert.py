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
    assert texts[:4] == ["Low", "High", "Missing", "n"]
    assert texts[4:] == ["25%", "10%", "15%", "20%", "30%", "25%", "55%", "3.4%", "1,234"]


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
