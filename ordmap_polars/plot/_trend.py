"""Lines of estimates over time, with interval bands."""

from dataclasses import replace
from functools import partial

import polars as pl
lazy import altair as alt

from ordmap_polars.exceptions import ArgumentError
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._categories import Categories, find_categories
from ordmap_polars.plot._colors import (
    DEFAULT_COLOR,
    GROUP_COLORS,
    GroupColors,
    assign_group_colors,
    parse_group_colors,
)
from ordmap_polars.plot._intervals import Intervals, read_intervals
from ordmap_polars.plot._lines import LineLayout, draw_lines
from ordmap_polars.plot._time_axis import create_time_axis

_MAX_PANEL_COLUMNS = 3


def trend(
    table: pl.DataFrame,
    *,
    x: str,
    colors: GroupColors | None = None,
    title: str | None = None,
    width: int | None = None,
) -> alt.LayerChart | alt.FacetChart | alt.VConcatChart:
    """Draw estimates over time as lines with interval bands, with a panel for each statistic.

    Each label, else each group, else each item has a line, which ends in its last value and its
    name. Whatever else varies gets a panel each, and so do more than ten lines.

    Parameters
    ----------
    table
        A table that `estimates` takes. Filter it to draw fewer statistics or labels.
    x
        The group column that holds the time. Numbers and dates are drawn to scale. Other values
        are evenly spaced, in sort order. Rows where it is null are left out.
    colors
        A mapping from groups, items or labels to colours, as in `estimates`.
    title
        The title. The default is the name of the only item or group.
    width
        The width of each panel, in pixels.

    Returns
    -------
    alt.LayerChart, alt.FacetChart or alt.VConcatChart
        A VConcatChart if there are several statistics, else a FacetChart if there are panels.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"year": [2023, 2023, 2024, 2024], "service": [2, 4, 4, 5]})
    >>> table = om.summarize_items(df, "service", labels=[1, 2, 3, 4, 5], by="year")
    >>> type(om.plot.trend(table.filter(statistic="top"), x="year")).__name__
    'LayerChart'
    """
    _vega.require_altair()
    user_colors = parse_group_colors(colors)
    intervals = _drop_null_times(read_intervals(table), x)
    lines, panels, names = _arrange_lines(intervals, x)
    column_count = _vega.count_columns(len(panels), _MAX_PANEL_COLUMNS)
    width = _vega.parse_width(width, default={1: 480, 2: 320}.get(column_count, 240))
    time_axis = create_time_axis(intervals.keys[x], width)
    points = intervals.values.with_columns(
        line=lines.indices,
        group=panels.indices,
        time=time_axis.positions,
        time_text=time_axis.texts,
    )
    _tables.require_distinct_rows(points.select("group", "line", "time", "statistic"), "statistic")
    line_colors = assign_group_colors(lines, user_colors) if lines.title else [DEFAULT_COLOR]
    layout = LineLayout(lines, line_colors, panels, time_axis.encoding, width)
    charts = [
        _vega.wrap_panels(draw_lines(part, number_format, layout), panels, column_count)
        for number_format, part in intervals.split_statistics(points)
    ]
    chart: alt.LayerChart | alt.FacetChart | alt.VConcatChart = _vega.stack_charts(charts)
    return _vega.add_title(chart, title, *names)


def _drop_null_times(intervals: Intervals, x: object) -> Intervals:
    keys = intervals.keys
    if not isinstance(x, str) or x not in keys.columns:
        raise ArgumentError(
            t"`x` must name one of the table's group columns, {keys.columns!r}; got {x!r}. Pass "
            t"the time column as `by` to the table's function"
        )
    times = keys[x]
    has_time = times.is_not_null() & (times.is_finite() if times.dtype.is_float() else True)
    if not has_time.any():
        raise ArgumentError(t"`x` names the column {x!r}, which is null in every row")
    return replace(intervals, keys=keys.filter(has_time), values=intervals.values.filter(has_time))


def _arrange_lines(intervals: Intervals, x: str) -> tuple[Categories, Categories, list[Categories]]:
    """Return the lines, the panels, and the categories that neither of them names."""
    keys = [column for column in intervals.keys if column.name != x]
    columns = {
        "item": [column for column in keys if column.name == intervals.item_column],
        "group": [column for column in keys if column.name != intervals.item_column],
        "label": [column for column in intervals.values if column.name == "label"],
    }
    categorize = partial(
        find_categories, row_count=len(intervals.values), references=intervals.references
    )
    categories = {dimension: categorize(columns[dimension]) for dimension in columns}
    varying = [dimension for dimension in columns if len(categories[dimension]) > 1]
    # A single group has a line too, so that it keeps its colour.
    candidates = [
        name for name in varying or ["group"] if len(categories[name]) <= len(GROUP_COLORS)
    ]
    line_dimension = candidates[-1] if candidates else None
    lines = categories.pop(line_dimension) if line_dimension else categorize([])
    panel_columns = [
        column for name in varying if name != line_dimension for column in columns[name]
    ]
    has_group_panels = "group" in varying and line_dimension != "group"
    panels = replace(
        categorize(panel_columns), title=categories["group"].title if has_group_panels else ""
    )
    return lines, panels, list(categories.values())
