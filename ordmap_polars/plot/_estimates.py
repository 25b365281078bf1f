"""Points with confidence intervals."""

from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars._core.arguments import parse_choice
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._colors import GROUP_COLORS
from ordmap_polars.plot._intervals import read_intervals
from ordmap_polars.plot._text import create_keys, create_title

#: Each statistic's title, in the order of the panels.
_TITLES = frozendict(
    top="Top share",
    bottom="Bottom share",
    net="Net share",
    mean="Mean",
    cliffs_delta="Cliff's delta",
    mae="MAE",
    accuracy="Accuracy",
    within_one="Within one step",
    rps="RPS",
    log_loss="Log loss",
    brier="Brier score",
)
_SHARE_STATISTICS = frozenset({"top", "bottom", "net", "accuracy", "within_one"})
_GROUP_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
_GROUP_HEIGHT = 9
_ROW_SEPARATORS: dict[str, Any] = {"grid": True, "gridColor": _vega.GRID_COLOR, "bandPosition": 0}


def estimates(
    table: pl.DataFrame,
    *,
    difference: bool = False,
    confidence: float | None = None,
    sort: bool = False,
    width: int | None = None,
) -> alt.LayerChart | alt.FacetChart | alt.HConcatChart:
    """Draw estimates as points with intervals, with a column of panels for each statistic.

    Items or models are the rows; with only one, the groups are. Up to five groups share a row, in
    distinct colours and shapes. More groups get a row of panels each. Differences and net shares
    have a line at zero.

    Parameters
    ----------
    table
        The table of `om.summarize_items`, `om.compare_groups` or `om.compare_models`. Filter it
        to draw fewer statistics.
    difference
        For `om.compare_models` only: whether to draw the paired differences from the first model.
    confidence
        For `om.compare_models` only, whose table has no intervals: the level of the normal
        interval, estimate ± z * se. The default is 0.95.
    sort
        Whether to order the rows by the first statistic, highest first, averaged over the groups.
    width
        The width of each panel, in pixels.

    Returns
    -------
    alt.LayerChart, alt.FacetChart or alt.HConcatChart
        An HConcatChart if there are several statistics, else a FacetChart if groups have panels.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"price": [1, 2, 2, 5], "service": [3, 4, 5, 5]})
    >>> table = om.summarize_items(df, ["price", "service"], labels=[1, 2, 3, 4, 5])
    >>> type(om.plot.estimates(table.filter(statistic="top"))).__name__
    'LayerChart'
    """
    _vega.require_altair()
    difference = parse_choice(difference, "difference", (False, True))
    intervals = read_intervals(table, difference, confidence)
    rows, groups = _tables.find_rows_and_groups(intervals.keys, intervals.item_column, len(table))
    points = intervals.values.with_columns(
        pl.col("statistic").cast(pl.String).fill_null(""), row=rows.indices, group=groups.indices
    )
    _tables.require_distinct_rows(points.select("group", "row", "statistic"), "statistic")
    present = set(points["statistic"])
    statistics = [*(name for name in _TITLES if name in present), *sorted(present - set(_TITLES))]
    width = _vega.parse_width(width, default=max(150, min(360, 720 // len(statistics))))

    row_keys = create_keys(rows.texts, _vega.ROW_LINE_LENGTH)
    group_keys = create_keys(groups.texts, _vega.LEGEND_LINE_LENGTH)
    records: dict[str, list[dict[str, Any]]] = {name: [] for name in statistics}
    for record in _complete_panels(points).sort("group", "row").to_dicts():
        group, row = record["group"], record["row"]
        names = [groups.texts[group], rows.texts[row]]
        description = _vega.format_description(names, _format_interval(record))
        keys = {"group": group_keys[group], "row": row_keys[row], "description": description}
        records[record.pop("statistic")].append(record | keys)
    if parse_choice(sort, "sort", (False, True)):
        is_first_statistic = pl.col("statistic") == statistics[0]
        order = _tables.sort_rows(points, pl.col("estimate").filter(is_first_statistic))
        row_keys = [row_keys[index] for index in order]

    has_panels = len(groups) > len(GROUP_COLORS)
    row_height = _vega.compute_row_height(row_keys)
    series: dict[str, Any] = {"color": alt.value(GROUP_COLORS[0])}
    if len(groups) > 1 and not has_panels:
        series = _encode_groups(group_keys, groups.title, width * len(statistics) + 140)
        row_height = max(row_height, _GROUP_HEIGHT * (len(groups) + 1))
    charts: list[alt.LayerChart | alt.FacetChart] = []
    for statistic in statistics:
        title = "" if charts else rows.title
        y = _vega.create_row_encoding("row", row_keys, title, labels=not charts, **_ROW_SEPARATORS)
        layers = _draw_intervals(statistic, intervals.is_difference, y, series, width)
        data = _vega.create_data(records[statistic])
        panel = alt.LayerChart(data=data, layer=layers, width=width, height=row_height * len(rows))
        if has_panels:
            row_panels = _vega.create_row_panels(groups.title, is_labeled=not charts)
            charts.append(panel.facet(row=row_panels).resolve_axis(x="independent"))
        else:
            charts.append(panel)
    chart = charts[0] if len(charts) == 1 else alt.HConcatChart(hconcat=charts, spacing=24)
    return _vega.add_group_title(chart, groups)


def _complete_panels(points: pl.DataFrame) -> pl.DataFrame:
    """Add a null point where a group lacks a statistic, so that the panels' rows stay aligned."""
    panels = points.select("group").unique().join(points.select("statistic").unique(), how="cross")
    complete = panels.join(points, on=["group", "statistic"], how="left")
    return complete.with_columns(pl.col("row").fill_null(0))


def _format_interval(record: dict[str, Any]) -> str:
    formats = {
        "estimate": "{estimate:.3f}",
        "lower": "interval {lower:.3f} to {upper:.3f}",
        "p_adjusted": "adjusted p = {p_adjusted:.2g}",
        "n": "n = {n:,}",
    }
    present = (text for name, text in formats.items() if record.get(name) is not None)
    return ", ".join(present).format_map(record)


def _encode_groups(keys: list[str], title: str, legend_width: int) -> dict[str, Any]:
    legend = _vega.create_legend(keys, legend_width, title=title)
    colors, shapes = list(GROUP_COLORS[: len(keys)]), list(_GROUP_SHAPES[: len(keys)])
    return {
        "color": alt.Color("group:N", legend=legend).scale(domain=keys, range=colors),
        "shape": alt.Shape("group:N", legend=legend).scale(domain=keys, range=shapes),
        "yOffset": alt.YOffset("group:N").scale(type="point", domain=keys, padding=1),
    }


def _draw_intervals(
    statistic: str, is_difference: bool, y: alt.Y, series: dict[str, Any], width: int
) -> list[Any]:
    title = _TITLES.get(statistic, statistic)
    if is_difference and statistic != "cliffs_delta":
        title += ", difference"
    axis = alt.Axis(
        title=create_title(title),
        format="~%" if statistic in _SHARE_STATISTICS else "~f",
        tickCount=max(3, width // 60),
        grid=True,
        gridColor=_vega.GRID_COLOR,
        labelFlush=False,
        labelSeparation=4,
    )
    x = alt.X("estimate:Q", axis=axis).scale(zero=False, padding=8, nice=False)
    base = alt.Chart().encode(y=y, **_vega.DESCRIPTION)
    line_series = {channel: value for channel, value in series.items() if channel != "shape"}
    layers = [
        base.mark_rule(strokeWidth=1.5, aria=False).encode(
            x="lower:Q", x2="upper:Q", **line_series
        ),
        base.mark_point(filled=True, opacity=1, size=45).encode(x=x, **series),
    ]
    if is_difference or statistic == "net":
        layers.insert(0, _vega.draw_zero_line())
    return layers
