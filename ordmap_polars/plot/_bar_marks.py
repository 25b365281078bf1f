"""Draws bars of shares, and the columns of figures beside them."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars.plot import _vega
from ordmap_polars.plot._bars import Bars
from ordmap_polars.plot._colors import select_text_color
from ordmap_polars.plot._rows import RowAxis, compute_row_height
from ordmap_polars.plot._text import CHARACTER_WIDTH, LINE_HEIGHT, create_title

_MAX_PANEL_COLUMNS = 3
#: The width of a side's total, in pixels.
_TOTAL_WIDTH = 36


@dataclass(frozen=True)
class BarStyle:
    #: For each label: -1 below the centre, 0 if neutral and 1 above.
    sides: list[int]
    #: Those of the low and the high side. With none, the Net Promoter Score replaces their totals.
    side_titles: tuple[str, ...]
    colors: list[str]
    is_stacked: bool
    is_sorted: bool
    width: int | None


def draw_bars(bars: Bars, style: BarStyle) -> alt.LayerChart | alt.FacetChart:
    scale, rows, panels = bars.scale, bars.rows, bars.panels
    column_count = _vega.count_columns(len(panels), _MAX_PANEL_COLUMNS)
    width = _vega.parse_width(style.width, default={1: 480, 2: 340}.get(column_count, 260))
    segments = _compute_segments(bars.segments, style)
    net_shares = segments.filter("is_first").select("row", value="net")
    axis = RowAxis(rows, net_shares if style.is_sorted else None)
    panel_keys = _vega.create_panel_keys(panels.texts, width)
    legend_width = (width + 120) * column_count
    label_keys = _vega.create_legend_keys(scale.texts, legend_width)
    text_colors = [select_text_color(color) for color in style.colors]
    records = segments.to_dicts()
    for record in records:
        group, row, label = record["group"], record["row"], record["label"]
        names = [panels.texts[group], rows.texts[row], scale.texts[label]]
        record |= {
            "group": panel_keys[group],
            "row": axis.keys[row],
            "label": label_keys[label],
            "text_color": text_colors[label],
            "description": _vega.format_description(names, f"{record['share'] or 0:.1%}"),
        }

    side_titles = [
        create_title(title, width // (2 * CHARACTER_WIDTH)) or [""] for title in style.side_titles
    ]
    # Vega leaves space for the headings below a panel's header, but not below a legend.
    heading_height = LINE_HEIGHT * max(map(len, side_titles), default=1) * (len(panels) == 1)
    legend = _vega.create_legend(
        label_keys, legend_width, symbolType="square", offset=14 + heading_height
    )
    color = alt.Color("label:N", legend=legend).scale(domain=label_keys, range=style.colors)
    y = axis.create_encoding(padding=8 + (_TOTAL_WIDTH if style.side_titles else 0))
    layers = [
        *_draw_segments(segments, y, color, style.is_stacked, width),
        *_draw_totals(y, style.sides, side_titles),
        *_draw_bases(segments, y),
    ]
    chart = _vega.create_panel(records, layers, width, alt.Step(compute_row_height(axis.domain)))
    return _vega.wrap_panels(chart, panels, column_count)


def _compute_segments(table: pl.DataFrame, style: BarStyle) -> pl.DataFrame:
    """Add each segment's `start` and `end`, and its bar's `low`, `high` and `net` totals."""
    share, side = pl.col("share"), pl.lit(pl.Series(style.sides)).gather(pl.col("label"))
    table = table.sort("group", "row", "label").with_columns(side=side)
    low, neutral, high = (
        pl.when(share.count() > 0)
        .then(share.filter(pl.col("side") == value).sum())
        .over("group", "row")
        for value in (-1, 0, 1)
    )
    end = share.cum_sum().over("group", "row") - (0 if style.is_stacked else low + neutral / 2)
    is_first = pl.struct("group", "row").is_first_distinct()
    return table.with_columns(
        start=end - share, end=end, low=low, high=high, net=100 * (high - low), is_first=is_first
    )


def _draw_segments(
    segments: pl.DataFrame, y: alt.Y, color: alt.Color, is_stacked: bool, width: int
) -> list[Any]:
    extents = segments.select(-pl.min("start"), pl.max("end")).fill_null(0).row(0)
    left, right = (max(1, math.ceil(round(extent * 20, 6))) / 20 for extent in extents)
    if is_stacked:
        left, right = 0, 1
    axis = alt.Axis(
        **_vega.VALUE_AXIS_STYLE,
        labelExpr="format(abs(datum.value), '.0%')",
        tickCount=max(3, width // 70),
        title=None,
    )
    x = alt.X("start:Q", axis=axis).scale(domain=[-left, right], nice=False)
    base = alt.Chart().transform_filter("datum.share > 0")
    bars = base.mark_bar(height=alt.RelativeBandSize(0.8), stroke="white", strokeWidth=0.5)
    # The scale follows a later change of width. It has another name in a concatenated chart.
    pixels = "scale('x', datum.end) - scale('x', datum.start)"
    pixels += f" || datum.share * {width / (left + right)}"
    percentage = "format(datum.share, '.0%')"
    text = f"({pixels}) >= {CHARACTER_WIDTH} * length({percentage}) + 5 ? {percentage} : ''"
    percentages = base.transform_calculate(middle="(datum.start + datum.end) / 2").mark_text(
        text=alt.ExprRef(text), fill=alt.ExprRef("datum.text_color"), fontSize=10, aria=False
    )
    layers = [
        bars.encode(x=x, x2="end:Q", y=y, color=color, **_vega.DESCRIPTION),
        percentages.encode(x="middle:Q", y=y),
    ]
    if segments["net"].has_nulls():
        empty_rows = alt.Chart().transform_filter("datum.is_first && !isValid(datum.net)")
        note = empty_rows.mark_text(
            text="Too few answers", align="left", dx=5, fontSize=10, color=_vega.MUTED_COLOR
        )
        layers.append(note.encode(x=alt.datum(0), y=y))
    return layers if is_stacked else [_vega.draw_zero_line(), *layers]


def _draw_totals(y: alt.Y, sides: list[int], titles: list[list[str]]) -> list[Any]:
    """A side's title starts above its total, and extends over that side of the bars."""
    text_style = {"color": _vega.TEXT_COLOR, "fontWeight": "bold"}
    if not titles:
        return [
            _draw_figures("net", "+.0f", y, "width", _TOTAL_WIDTH, **text_style),
            _draw_heading(["NPS"], "width", _TOTAL_WIDTH, **text_style),
        ]
    low_title, high_title = titles
    layers = []
    if -1 in sides:
        layers.append(_draw_figures("low", ".0%", y, 0, -8, **text_style))
        layers.append(_draw_heading(low_title, 0, -28, align="left", **text_style))
    if 1 in sides:
        layers.append(_draw_figures("high", ".0%", y, "width", _TOTAL_WIDTH, **text_style))
        layers.append(_draw_heading(high_title, "width", _TOTAL_WIDTH, **text_style))
    return layers


def _draw_bases(segments: pl.DataFrame, y: alt.Y) -> list[Any]:
    columns = []
    if "missing_share" in segments.columns:
        columns.append(("missing_share", "Missing", ".1%", 50))
    if "n" in segments.columns:
        length = max(len(f"{count or 0:,}") for count in segments["n"].unique())
        columns.append(("n", "n", ",", 14 + CHARACTER_WIDTH * length))
    layers, offset = [], _TOTAL_WIDTH
    for field, heading, number_format, column_width in columns:
        offset += column_width
        layers += [
            _draw_figures(field, number_format, y, "width", offset, color=_vega.MUTED_COLOR),
            _draw_heading([heading], "width", offset, color=_vega.MUTED_COLOR),
        ]
    return layers


def _draw_figures(
    field: str, number_format: str, y: alt.Y, edge: int | str, offset: int, **style: Any
) -> Any:
    """Return a figure for each bar, which ends `offset` pixels from the panel's `edge`."""
    return (
        alt.Chart()
        .transform_filter(f"datum.is_first && isValid(datum.{field})")
        .mark_text(align="right", dx=offset, fontSize=10, aria=False, **style)
        .encode(x=alt.value(edge), y=y, text=alt.Text(f"{field}:Q", format=number_format))
    )


def _draw_heading(lines: list[str], edge: int | str, offset: int, **style: Any) -> Any:
    style.setdefault("align", "right")
    return (
        _vega.select_one_row()
        .mark_text(text=lines, dx=offset, fontSize=10, lineHeight=LINE_HEIGHT, aria=False, **style)
        .encode(x=alt.value(edge), y=alt.value(4 - LINE_HEIGHT * len(lines)))
    )
