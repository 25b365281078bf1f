"""Draws one statistic's lines, their bands and the labels at their ends."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl
lazy import altair as alt
lazy import numpy as np
lazy from scipy.optimize import isotonic_regression

from ordmap_polars.plot import _vega
from ordmap_polars.plot._categories import Categories
from ordmap_polars.plot._statistic_formats import StatisticFormat
from ordmap_polars.plot._text import LINE_HEIGHT, wrap_text

_LABEL_LINE_LENGTH = 28
#: The space between two labels, in pixels.
_LABEL_GAP = 4
_RECORD_FIELDS = ("line", "time", "estimate", "lower", "upper", "is_isolated")


@dataclass(frozen=True)
class LineLayout:
    lines: Categories
    colors: list[str]
    panels: Categories
    x: _vega.XEncoding
    width: int


def draw_lines(
    points: pl.DataFrame, number_format: StatisticFormat, layout: LineLayout
) -> alt.LayerChart:
    """Return the chart of `points`, whose `line` and `group` are indices. Lines skip nulls."""
    has_interval = pl.col("lower").is_not_null() & pl.col("upper").is_not_null()
    has_neighbor = has_interval.shift(1, fill_value=False) | has_interval.shift(
        -1, fill_value=False
    )
    points = points.drop_nulls("estimate").sort("group", "line", "time")
    points = points.with_columns(
        is_isolated=(has_interval & ~has_neighbor).over("group", "line"),
        is_last=pl.struct("group", "line").is_last_distinct(),
    )
    records = _create_records(points, number_format, layout)
    ends = [record for record in records if "text" in record]
    panel_ends = [list(group) for _, group in groupby(ends, itemgetter("group"))]
    height = max(
        [round(layout.width * 0.6), *(sum(map(_measure_label, labels)) for labels in panel_ends)]
    )
    low, high = _find_domain(points, number_format.is_signed)
    for labels in panel_ends:
        _position_labels(labels, low, high, height)

    axis = number_format.create_axis(tick_count=max(3, height // 40))
    y = alt.Y("estimate:Q", axis=axis).scale(domain=[low, high], nice=False, zero=False)
    base = alt.Chart().encode(
        x=layout.x, color=alt.Color("color:N").scale(None), detail="line:N", **_vega.DESCRIPTION
    )
    interval: dict[str, Any] = {"y": "lower:Q", "y2": "upper:Q"}
    # A band needs two times, so an interval without a neighbour is a line.
    isolated = base.transform_filter("datum.is_isolated").mark_rule(strokeWidth=5, opacity=0.3)
    end_labels = base.transform_filter("isValid(datum.text)").mark_text(
        text=alt.ExprRef("datum.text"),
        dy=alt.ExprRef(f"{-LINE_HEIGHT / 2} * (length(datum.text) - 1)"),
        dx=8,
        align="left",
        fontSize=_vega.FONT_SIZE,
        fontWeight="bold",
        lineHeight=LINE_HEIGHT,
        aria=False,
    )
    # Vega-Lite would split a path at each value of a field in its tooltip.
    paths = base.encode(tooltip=alt.value(None), description=alt.value(""))
    layers = [
        paths.mark_area(opacity=0.15, aria=False).encode(**interval),
        isolated.encode(**interval),
        paths.mark_line(strokeWidth=2, aria=False).encode(y=y),
        base.mark_circle(size=24, opacity=1).encode(y="estimate:Q"),
        end_labels.encode(y="label_position:Q"),
    ]
    if number_format.is_signed:
        layers.insert(0, _vega.draw_zero_line("y"))
    return _vega.create_panel(records, layers, layout.width, height)


def _create_records(
    points: pl.DataFrame, number_format: StatisticFormat, layout: LineLayout
) -> list[dict[str, Any]]:
    panel_keys = _vega.create_panel_keys(layout.panels.texts, layout.width)
    records = []
    for point in points.to_dicts():
        line_name = layout.lines.texts[point["line"]]
        names = [layout.panels.texts[point["group"]], line_name, point["time_text"]]
        record = {name: point[name] for name in _RECORD_FIELDS} | {
            "group": panel_keys[point["group"]],
            "color": layout.colors[point["line"]],
            "description": _vega.format_description(names, number_format.format_interval(point)),
        }
        if point["is_last"]:
            label = f"{number_format.format_estimate(point)} {line_name}"
            record["text"] = wrap_text(label, _LABEL_LINE_LENGTH)
        records.append(record)
    return records


def _find_domain(points: pl.DataFrame, includes_zero: bool) -> tuple[float, float]:
    """Return the range of the estimates and the intervals, with a margin."""
    values = pl.concat([points[name] for name in ("estimate", "lower", "upper")]).drop_nulls()
    numbers = [*values, *[0.0] * (includes_zero or values.is_empty())]
    low, high = min(numbers), max(numbers)
    margin = (high - low) / 20 or 0.05
    return low - margin, high + margin


def _measure_label(record: dict[str, Any]) -> int:
    return LINE_HEIGHT * len(record["text"]) + _LABEL_GAP


def _position_labels(records: list[dict[str, Any]], low: float, high: float, height: int) -> None:
    """Set each `label_position`, as near to its estimate as labels that do not overlap can be.

    Less the height of the labels below each, the positions need only ascend: that is an isotonic
    regression.
    """
    records = sorted(records, key=itemgetter("estimate"))
    sizes = np.array([_measure_label(record) for record in records]) * (high - low) / height
    offsets = sizes.cumsum() - sizes / 2
    targets = np.array([record["estimate"] for record in records]) - offsets
    positions = isotonic_regression(targets).x.clip(low, high - sizes.sum()) + offsets
    for record, position in zip(records, positions.tolist(), strict=True):
        record["label_position"] = position
