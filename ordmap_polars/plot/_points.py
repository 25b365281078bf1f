"""Draws one statistic's points, their intervals and their values."""

from dataclasses import dataclass
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars.plot import _vega
from ordmap_polars.plot._categories import Categories
from ordmap_polars.plot._colors import assign_group_colors
from ordmap_polars.plot._rows import RowAxis, compute_row_height
from ordmap_polars.plot._statistic_formats import StatisticFormat
from ordmap_polars.plot._text import create_keys, escape_text

#: At most this many groups share a row.
GROUP_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
#: The height of a point with its value above it, in pixels.
_POINT_HEIGHT = 20
_RECORD_FIELDS = ("color", "estimate", "lower", "upper")
_ROW_SEPARATORS: dict[str, Any] = {"grid": True, "gridColor": _vega.GRID_COLOR, "bandPosition": 0}


@dataclass(frozen=True)
class PointLayout:
    rows: Categories
    axis: RowAxis
    #: The groups that share a row.
    series: Categories
    user_colors: dict[str, str]
    width: int
    legend_width: int


def draw_points(
    points: pl.DataFrame, number_format: StatisticFormat, layout: PointLayout, *, is_labeled: bool
) -> alt.LayerChart:
    """Return the chart of `points`, whose `row` and `group` are indices."""
    keys = create_keys(layout.series.texts, _vega.LEGEND_LINE_LENGTH)
    row_height = max(compute_row_height(layout.axis.domain), _POINT_HEIGHT * len(keys) + 10)
    # A point and the value above it are centred together.
    first_offset = (row_height - _POINT_HEIGHT * (len(keys) - 1)) / 2 + 5
    offsets = [first_offset, first_offset + _POINT_HEIGHT * (len(keys) - 1)]
    color, shape = _encode_series(layout, keys)
    base = alt.Chart().encode(
        y=layout.axis.create_encoding(is_labeled=is_labeled, **_ROW_SEPARATORS),
        yOffset=alt.YOffset("group:N").scale(type="point", domain=keys, range=offsets, padding=0),
        color=color,
        **_vega.DESCRIPTION,
    )
    axis = number_format.create_axis(tick_count=max(3, layout.width // 60))
    x = alt.X("estimate:Q", axis=axis).scale(zero=False, padding=12, nice=False)
    layers = [
        base.mark_rule(strokeWidth=1.5, aria=False).encode(x="lower:Q", x2="upper:Q"),
        base.mark_point(filled=True, opacity=1, size=36).encode(x=x, shape=shape),
        base.mark_text(fontSize=10, dy=-9, aria=False).encode(
            x="estimate:Q", text="text:N", color=alt.value(_vega.TEXT_COLOR)
        ),
    ]
    if number_format.is_signed:
        layers.insert(0, _vega.draw_zero_line())
    records = _create_records(points, number_format, layout, keys)
    return _vega.create_panel(records, layers, layout.width, row_height * len(layout.axis.domain))


def _encode_series(layout: PointLayout, keys: list[str]) -> tuple[alt.Color, Any]:
    """Return the encodings of colour and shape. One series needs no legend."""
    if len(keys) == 1:
        return alt.Color("color:N").scale(None), alt.Undefined
    legend = _vega.create_legend(keys, layout.legend_width, title=layout.series.title)
    colors = assign_group_colors(layout.series, layout.user_colors)
    shapes = list(GROUP_SHAPES[: len(keys)])
    return (
        alt.Color("group:N", legend=legend).scale(domain=keys, range=colors),
        alt.Shape("group:N", legend=legend).scale(domain=keys, range=shapes),
    )


def _create_records(
    points: pl.DataFrame, number_format: StatisticFormat, layout: PointLayout, keys: list[str]
) -> list[dict[str, Any]]:
    rows, records = layout.rows, []
    for point in points.sort("group", "row").to_dicts():
        group, row = point["group"], point["row"]
        names = [layout.series.texts[group], *rows.headings[row : row + 1], rows.texts[row]]
        is_reference = number_format.is_signed and point["lower"] == point["upper"] == 0
        record = {
            "group": keys[group],
            "row": layout.axis.keys[row],
            "text": "" if is_reference else escape_text(number_format.format_estimate(point)),
            "description": _vega.format_description(names, number_format.format_interval(point)),
        }
        records.append(record | {name: point[name] for name in _RECORD_FIELDS})
    return records
