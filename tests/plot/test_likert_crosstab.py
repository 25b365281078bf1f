"""Likert charts of a crosstab, and of items with different scales."""

import polars as pl
import pytest

from ordmap_polars import plot
from ordmap_polars.exceptions import ScaleError

SUMMARIES = [("top", 0.5), ("bottom", 0.2), ("net", 0.3), ("mean", 2.3)]
SHARES = [("poor", 0.2), ("fair", 0.3), ("good", 0.5)]
BANNER = pl.DataFrame(
    {"break": ["Total", "wave", "wave", "age", "age"], "group": ["Total", "9", "10", "9", "old"]}
)


def create_crosstab(shares=SHARES, missing_shares=(), item="q"):
    rows = [(item, *row) for row in (*shares, *SUMMARIES, *missing_shares)]
    statistics = pl.DataFrame(rows, ["item", "statistic", "estimate"], orient="row")
    table = statistics.join(BANNER, how="cross", maintain_order="left_right")
    return table.select("item", "statistic", "break", "group", "estimate", n=100)


def set_group_estimates(table, group, estimate):
    is_group = pl.col("group") == group
    return table.with_columns(estimate=pl.when(is_group).then(estimate).otherwise("estimate"))


def test_total_is_first_and_each_break_has_a_section(render):
    scene = render(plot.likert(create_crosstab()))
    assert scene.find_row_labels() == ["Total", "wave", "9", "10", "age", "9", "old"]
    is_bold = [label["fontWeight"] == "bold" for label in scene.find_ticks("y")]
    assert is_bold == [True, True, False, False, True, False, False]
    assert scene.find_texts("legend-label") == ["poor", "fair", "good"]
    starts = scene.find_axis_values(bar["x"] for bar in scene.find_marks("rect"))
    assert starts == pytest.approx([-0.35, -0.15, 0.15] * 5)


def test_sort_stays_within_each_section(render):
    table = set_group_estimates(create_crosstab(), "old", (pl.col("statistic") == "good") * 1.0)
    labels = render(plot.likert(table, sort=True)).find_row_labels()
    assert labels == ["Total", "wave", "9", "10", "age", "old", "9"]


def test_suppressed_group_has_a_note_and_its_n(render):
    scene = render(plot.likert(set_group_estimates(create_crosstab(), "old", None)))
    assert scene.find_texts()[-2:] == ["Too few answers", "100"]


def test_missing_labels_are_not_on_the_scale(render):
    table = create_crosstab([("no", 0.2), ("yes", 0.5)], [("later", 0.1), ("skipped", 0.2)])
    scene = render(plot.likert(table))
    assert scene.find_texts("legend-label") == ["no", "yes"]
    assert scene.find_texts()[4:10] == ["20%", "20%", "50%", "50%", "30.0%", "100"]


@pytest.mark.parametrize("has_labels", [False, True])
def test_labels_spelled_as_summaries_are_drawn(render, has_labels):
    shares = [("bottom", 0.1), ("middle", 0.3), ("top", 0.6)]
    labels = [label for label, _ in shares] if has_labels else None
    texts = render(plot.likert(create_crosstab(shares), labels=labels)).find_texts()
    assert texts[4:7] == ["10%", "30%", "60%"]


def test_numeric_labels_take_a_numeric_center_and_nps(render):
    table = create_crosstab([(str(score), score / 55) for score in range(11)])
    assert render(plot.likert(table, center=6.5)).find_texts()[:2] == ["0 to 6", "7 to 10"]
    assert render(plot.likert(table, nps=True)).find_texts()[5] == "\N{MINUS SIGN}4"


@pytest.mark.parametrize(
    "table",
    [
        create_crosstab().sort("statistic", maintain_order=True),
        create_crosstab().reverse(),
        create_crosstab()[[5, *range(5), *range(6, 35)]],
        create_crosstab().remove(statistic="mean"),
        create_crosstab().remove(statistic="poor"),
    ],
)
def test_changed_crosstab_needs_labels(render, table):
    with pytest.raises(ScaleError, match="Pass `labels`"):
        plot.likert(table)
    scene = render(plot.likert(table, labels=["poor", "fair", "good"]))
    assert scene.find_row_labels()[0] == "Total"
    assert scene.find_texts().count("50%") == 10


def test_items_with_one_scale_are_panels(render):
    table = pl.concat([create_crosstab(item="a"), create_crosstab(item="b")])
    scene = render(plot.likert(table))
    assert scene.find_texts("title-text") == ["a", "b"]
    assert scene.find_texts("legend-label") == ["poor", "fair", "good"]


def test_each_scale_has_its_own_chart_and_legend(render):
    other = create_crosstab([("no", 0.4), ("yes", 0.6)], item="b")
    scene = render(plot.likert(pl.concat([create_crosstab(item="a"), other]), title="Both"))
    assert scene.find_texts("title-text") == ["Both", "a", "b"]
    assert scene.find_texts("legend-label") == ["poor", "fair", "good", "no", "yes"]


def test_shares_with_different_scales_need_labels_by_item(render):
    rows = [("a", *row) for row in SHARES] + [("b", "good", 0.4), ("b", "great", 0.6)]
    table = pl.DataFrame(rows, ["item", "label", "share"], orient="row")
    with pytest.raises(ScaleError, match="Pass the `labels`"):
        plot.likert(table)
    labels = {"a": ["poor", "fair", "good"], "b": {1: "good", 2: "great", 9: "Refused"}}
    scene = render(plot.likert(table, labels=labels, missing={"b": [9]}))
    assert scene.find_row_labels() == ["a", "b"]
    assert scene.find_texts()[-6:] == ["good", "great", "40%", "40%", "60%", "60%"]
