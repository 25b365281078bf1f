"""Points with confidence intervals."""

from dataclasses import replace
from itertools import batched

import polars as pl
lazy import altair as alt

from ordmap_polars._core.arguments import parse_choice
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._categories import (
    Categories,
    find_categories,
    find_items_and_groups,
    find_sections,
    repeat_rows,
)
from ordmap_polars.plot._colors import (
    DEFAULT_COLOR,
    GROUP_COLORS,
    GroupColors,
    assign_group_colors,
    parse_group_colors,
)
from ordmap_polars.plot._intervals import read_intervals
from ordmap_polars.plot._points import GROUP_SHAPES, PointLayout, draw_points
from ordmap_polars.plot._rows import RowAxis

_MAX_PANEL_COLUMNS = 5


def estimates(
    table: pl.DataFrame,
    *,
    difference: bool = False,
    confidence: float | None = None,
    sort: bool = False,
    colors: GroupColors | None = None,
    title: str | None = None,
    width: int | None = None,
) -> alt.LayerChart | alt.HConcatChart | alt.VConcatChart:
    """Draw estimates as points with intervals and values, with a panel for each statistic.

    Items, labels or models are the rows; with only one, the groups are. Up to five groups share a
    row, in distinct colours and shapes. More groups get a section each. Differences of
    shares are in percentage points, and name their reference.

    Parameters
    ----------
    table
        The table of `om.summarize_items`, `om.shares`, `om.compare_groups` or
        `om.compare_models`. Filter it to draw fewer statistics or labels.
    difference
        For `om.compare_models` only: whether to draw the paired differences from the first model.
    confidence
        For a table without intervals: the level of those that the chart derives from `se`, with
        normal quantiles. The default is 0.95.
    sort
        Whether to order the rows by the first statistic, highest first, averaged over the groups.
    colors
        A mapping from groups to colours such as "#0072b2". By default, a group's colour follows
        its index in its Enum, or else among the table's groups.
    title
        The title. The default is the name of the only item or group.
    width
        The width of each panel, in pixels.

    Returns
    -------
    alt.LayerChart, alt.HConcatChart or alt.VConcatChart
        A concatenation if there are several statistics.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"price": [1, 2, 2, 5], "service": [3, 4, 5, 5]})
    >>> table = om.summarize_items(df, ["price", "service"], labels=[1, 2, 3, 4, 5])
    >>> type(om.plot.estimates(table.filter(statistic="top"))).__name__
    'LayerChart'
    """
    _vega.require_altair()
    intervals = read_intervals(table, difference, confidence)
    sort = parse_choice(sort, "sort", (False, True))
    user_colors = parse_group_colors(colors)
    items, groups = find_items_and_groups(
        intervals.keys, intervals.item_column, len(table), intervals.references
    )
    rows, series, names = _arrange_rows(items, groups, intervals.values)
    point_colors = _select_colors(groups, user_colors, intervals.values).gather(groups.indices)
    points = intervals.values.with_columns(sort_key=rows.indices, color=point_colors)
    if len(series) > len(GROUP_SHAPES):
        rows, series = repeat_rows(series, rows), find_categories([], len(points))
    points = points.with_columns(row=rows.indices, group=series.indices)
    _tables.require_distinct_rows(points.select("group", "row", "statistic"), "statistic")
    statistics = list(intervals.split_statistics(points))
    column_count = _vega.count_columns(len(statistics), _MAX_PANEL_COLUMNS)
    width = _vega.parse_width(width, default=max(170, min(400, 720 // column_count)))
    means = statistics[0][1].select("row", value=pl.mean("estimate").over("sort_key"))
    legend_width = width * column_count + 140
    layout = PointLayout(
        rows, RowAxis(rows, means if sort else None), series, user_colors, width, legend_width
    )
    charts = [
        draw_points(part, number_format, layout, is_labeled=index % column_count == 0)
        for index, (number_format, part) in enumerate(statistics)
    ]
    lines = [
        alt.HConcatChart(hconcat=list(line), spacing=28) if len(line) > 1 else line[0]
        for line in batched(charts, column_count, strict=False)
    ]
    chart: alt.LayerChart | alt.HConcatChart | alt.VConcatChart = _vega.stack_charts(lines)
    return _vega.add_title(chart, title, *names)


def _arrange_rows(
    items: Categories, groups: Categories, values: pl.DataFrame
) -> tuple[Categories, Categories, list[Categories]]:
    """Return the rows, the series within a row, and the categories that neither of them names."""
    names = []
    if "label" in values.columns:
        labels = find_categories([values["label"]], len(values))
        if len(labels) > 1 or not (items.texts[0] or groups.title):
            rows = find_sections(items, values["label"])
            return (rows if len(items) > 1 else replace(rows, headings=())), groups, [items, groups]
        names.append(labels)
    if len(items) == 1 and groups.title:
        return groups, items, [items, *names]
    return items, groups, [*names, groups]


def _select_colors(
    groups: Categories, user_colors: dict[str, str], values: pl.DataFrame
) -> pl.Series:
    """Return the colour of each group that has rows of its own.

    Colour tells nothing for many groups, or for a sequence of changes from differing references.
    """
    if groups.title and len(groups) <= len(GROUP_COLORS) and "reference" not in values.columns:
        return pl.Series(assign_group_colors(groups, user_colors))
    return pl.Series([user_colors.get(text, DEFAULT_COLOR) for text in groups.texts])
