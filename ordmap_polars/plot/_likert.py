"""Diverging bars of the shares of each label."""

import math
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars._core.arguments import parse_choice
from ordmap_polars._labels.scale import Labels
from ordmap_polars.exceptions import ScaleError
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._center import Center, compute_sides
from ordmap_polars.plot._colors import create_diverging_colors, select_text_color
from ordmap_polars.plot._text import CHARACTER_WIDTH, create_keys

_MAX_PANEL_COLUMNS = 3
#: The width of a side's total, in pixels.
_TOTAL_WIDTH = 36


def likert(
    shares: pl.DataFrame,
    *,
    labels: Labels | pl.Enum | None = None,
    center: Center | None = None,
    sort: bool = False,
    width: int | None = None,
) -> alt.LayerChart | alt.FacetChart:
    """Draw shares as diverging bars, with items as rows and groups as panels.

    With one item, the groups are the rows. Beside each bar are the total share on each side of
    the centre, `missing_share` if the table has it, and `n`.

    Parameters
    ----------
    shares
        The table of `om.shares`. It can be sorted or filtered.
    labels
        The scale, lowest first. The default is an Enum's categories, or numbers in ascending
        order. Pass it for a descending numeric scale, or after filtering numeric labels.
    center
        The neutral label, which is split across zero; a number between two numeric labels; or
        a pair of the last low label and the first high label, with any labels between them
        neutral, such as `(6, 9)` for NPS. The default is the middle of the scale.
    sort
        Whether to order the rows by net share, highest first: the share above the centre minus
        the share below it, averaged over the panels.
    width
        The width of each panel, in pixels.

    Returns
    -------
    alt.LayerChart or alt.FacetChart
        A FacetChart if there are several items and several groups.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"price": [1, 2, 2, 5], "service": [3, 4, 5, 5]})
    >>> shares = om.shares(df, ["price", "service"], labels=[1, 2, 3, 4, 5])
    >>> type(om.plot.likert(shares, sort=True)).__name__
    'LayerChart'
    """
    _vega.require_altair()
    keys, table = _tables.split_table(
        shares, "om.shares", ["label", "share"], ["n", "missing_share"]
    )
    scale = _tables.resolve_scale(table["label"], labels)
    sides = compute_sides(scale, center)
    rows, panels = _tables.find_rows_and_groups(keys, "item", len(table))
    column_count = _vega.count_columns(len(panels), _MAX_PANEL_COLUMNS)
    width = _vega.parse_width(width, default={1: 480, 2: 340}.get(column_count, 260))
    indexed = table.with_columns(
        label=_tables.find_label_indices(table["label"], scale),
        row=rows.indices,
        group=panels.indices,
    )
    _tables.require_distinct_rows(indexed.select("group", "row", "label"), "label")
    segments = _compute_segments(indexed, sides)
    if labels is None and table["label"].dtype.is_numeric():
        _require_complete_bars(segments)

    row_keys = create_keys(rows.texts, _vega.ROW_LINE_LENGTH)
    panel_keys = _vega.create_panel_keys(panels.texts, width)
    label_keys = create_keys(scale.texts, _vega.LEGEND_LINE_LENGTH)
    colors = create_diverging_colors(sides)
    records = segments.to_dicts()
    for record in records:
        group, row, label = record["group"], record["row"], record["label"]
        names = [panels.texts[group], rows.texts[row], scale.texts[label]]
        record |= {
            "group": panel_keys[group],
            "row": row_keys[row],
            "label": label_keys[label],
            "text_color": select_text_color(colors[label]),
            "description": _vega.format_description(names, f"{record['share'] or 0:.1%}"),
        }

    legend = _vega.create_legend(label_keys, (width + 140) * column_count, symbolType="square")
    color = alt.Color("label:N", legend=legend).scale(domain=label_keys, range=colors)
    if parse_choice(sort, "sort", (False, True)):
        order = _tables.sort_rows(segments.filter("is_first"), pl.col("high") - pl.col("low"))
        row_keys = [row_keys[index] for index in order]
    y = _vega.create_row_encoding("row", row_keys, rows.title, padding=_TOTAL_WIDTH + 8)
    chart = alt.LayerChart(
        data=_vega.create_data(records),
        layer=[*_draw_bars(segments, y, color, width), *_draw_margins(segments, y)],
        width=width,
        height=alt.Step(_vega.compute_row_height(row_keys)),
    )
    return _vega.wrap_panels(chart, panels, column_count)


def _compute_segments(table: pl.DataFrame, sides: list[int]) -> pl.DataFrame:
    """Add each segment's `start` and `end`, and its bar's `low` and `high` totals."""
    share, side = pl.col("share"), pl.lit(pl.Series(sides)).gather(pl.col("label"))
    table = table.sort("group", "row", "label").with_columns(
        share.cast(pl.Float64).fill_nan(None), side=side
    )
    low, neutral, high = (
        pl.when(share.count() > 0)
        .then(share.filter(pl.col("side") == value).sum())
        .over("group", "row")
        for value in (-1, 0, 1)
    )
    end = share.cum_sum().over("group", "row") - low - neutral / 2
    is_first = pl.struct("group", "row").is_first_distinct()
    return table.with_columns(start=end - share, end=end, low=low, high=high, is_first=is_first)


def _require_complete_bars(segments: pl.DataFrame) -> None:
    bars = segments.drop_nulls("share").group_by("group", "row").agg(pl.sum("share"), pl.len())
    is_incomplete = ((bars["share"] - 1).abs() > 1e-6) | (
        bars["len"] < segments["label"].n_unique()
    )
    if is_incomplete.any():
        raise ScaleError(
            "a bar lacks a label or its shares do not sum to 1, so the numbers in `label` may "
            "not be the whole scale. Pass `labels`, lowest first"
        )


def _draw_bars(segments: pl.DataFrame, y: alt.Y, color: alt.Color, width: int) -> list[Any]:
    extents = segments.select(-pl.min("start"), pl.max("end")).fill_null(0).row(0)
    left, right = (max(1, math.ceil(round(extent * 20, 6))) / 20 for extent in extents)
    axis = alt.Axis(
        labelExpr="format(abs(datum.value), '.0%')",
        tickCount=max(3, width // 50),
        grid=True,
        gridColor=_vega.GRID_COLOR,
        labelFlush=False,
        title=None,
    )
    x = alt.X("start:Q", axis=axis).scale(domain=[-left, right], nice=False)
    base = alt.Chart().transform_filter("datum.share > 0")
    bars = base.mark_bar(height=alt.RelativeBandSize(0.8), stroke="white", strokeWidth=0.5)
    # The scale follows a later change of width. It has another name in a concatenated chart.
    pixels = "scale('x', datum.end) - scale('x', datum.start)"
    pixels += f" || datum.share * {width / (left + right)}"
    percentage = "format(datum.share, '.0%')"
    text = f"({pixels}) >= {CHARACTER_WIDTH} * (length({percentage}) + 1) ? {percentage} : ''"
    percentages = base.transform_calculate(middle="(datum.start + datum.end) / 2").mark_text(
        text=alt.ExprRef(text), fill=alt.ExprRef("datum.text_color"), fontSize=10, aria=False
    )
    return [
        _vega.draw_zero_line(),
        bars.encode(x=x, x2="end:Q", y=y, color=color, **_vega.DESCRIPTION),
        percentages.encode(x="middle:Q", y=y),
    ]


def _draw_margins(segments: pl.DataFrame, y: alt.Y) -> list[Any]:
    """Return a column of text for each figure of a bar, with its heading."""
    columns = [("low", "Low", ".0%", 0, -6), ("high", "High", ".0%", "width", _TOTAL_WIDTH)]
    offset = _TOTAL_WIDTH
    if "missing_share" in segments.columns:
        offset += 50
        columns.append(("missing_share", "Missing", ".1%", "width", offset))
    if "n" in segments.columns:
        length = max(len(f"{count or 0:,}") for count in segments["n"])
        columns.append(("n", "n", ",", "width", offset + 14 + CHARACTER_WIDTH * length))
    layers = []
    for field, heading, number_format, edge, dx in columns:
        is_total = field in ("low", "high")
        style: dict[str, Any] = {"align": "right", "dx": dx, "fontSize": 10, "aria": False}
        style["color"] = _vega.TEXT_COLOR if is_total else "#666666"
        layers += [
            alt.Chart()
            .transform_filter(f"datum.is_first && isValid(datum.{field})")
            .mark_text(**style, fontWeight="bold" if is_total else "normal")
            .encode(x=alt.value(edge), y=y, text=alt.Text(f"{field}:Q", format=number_format)),
            _vega.select_one_row()
            .mark_text(**style, text=heading)
            .encode(x=alt.value(edge), y=alt.value(-7)),
        ]
    return layers
