"""A group has the same colour in every chart."""

from functools import partial

import polars as pl
import pytest

from ordmap_polars import plot

REGIONS = ["east", "north", "west"]
TABLE = (
    pl.DataFrame({"year": [1, 2]})
    .join(pl.DataFrame({"item": ["a", "b"]}), how="cross")
    .join(pl.DataFrame({"region": REGIONS}), how="cross")
    .with_columns(statistic=pl.lit("top"), estimate=0.5, lower=0.4, upper=0.6)
)
ONE_YEAR = TABLE.filter(year=1).drop("year")
CHARTS = [
    (plot.estimates, ONE_YEAR),
    (plot.estimates, ONE_YEAR.filter(item="a")),
    (partial(plot.trend, x="year"), TABLE.filter(item="a")),
]


@pytest.fixture
def find_colors(render):
    def find(chart):
        points = render(chart).find_marks("symbol")
        pairs = {
            (region, x["fill"]) for x in points for region in REGIONS if region in x["description"]
        }
        assert len(dict(pairs)) == len(pairs) == len({color for _, color in pairs})
        return dict(pairs)

    return find


@pytest.mark.parametrize(("draw", "table"), CHARTS)
@pytest.mark.parametrize("regions", [["north", "west"], ["west"]])
def test_enum_group_keeps_its_color_after_a_filter(find_colors, draw, table, regions):
    expected = find_colors(plot.estimates(ONE_YEAR))
    subset = table.cast({"region": pl.Enum(REGIONS)}).filter(pl.col("region").is_in(regions))
    assert find_colors(draw(subset)) == {region: expected[region] for region in regions}


@pytest.mark.parametrize(("draw", "table"), CHARTS)
def test_group_keeps_its_color_in_differences_from_a_reference(find_colors, draw, table):
    expected = find_colors(plot.estimates(ONE_YEAR))
    del expected["east"]
    assert (
        find_colors(draw(table.remove(region="east").with_columns(reference=pl.lit("east"))))
        == expected
    )


@pytest.mark.parametrize(("draw", "table"), CHARTS)
def test_colors_set_some_groups_and_the_others_stay_distinct(find_colors, draw, table):
    first_color = find_colors(plot.estimates(ONE_YEAR))["east"]
    colors = find_colors(draw(table, colors={"west": first_color, "absent": "#123456"}))
    assert (colors["west"], len(colors)) == (first_color, 3)


def test_groups_of_a_large_enum_stay_distinct(find_colors):
    categories = ["east", *"123456789", "north", "west"]
    assert len(find_colors(plot.estimates(ONE_YEAR.cast({"region": pl.Enum(categories)})))) == 3
