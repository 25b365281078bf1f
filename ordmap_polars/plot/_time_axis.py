"""The horizontal axis of a trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars.plot import _vega
from ordmap_polars.plot._categories import find_categories
from ordmap_polars.plot._text import create_keys, measure_width

_LINE_LENGTH = 12
#: The space between the first or last time and the panel's edge, and between labels, in pixels.
_PADDING = 8
_DATE_FORMATS = frozendict({"1y": "%Y", "1mo": "%b %Y", "1d": "%-d %b %Y"})
_AXIS_STYLE: dict[str, Any] = {
    "title": None,
    "grid": False,
    "labelAngle": 0,
    "labelColor": _vega.MUTED_COLOR,
}


@dataclass(frozen=True)
class TimeAxis:
    #: Each row's position and text.
    positions: pl.Series
    texts: pl.Series
    #: Of the field `time`, which holds positions.
    encoding: _vega.XEncoding


def create_time_axis(column: pl.Series, width: int) -> TimeAxis:
    """Return an axis that labels the times in `column`, or as many as fit."""
    times = find_categories([column], len(column))
    distinct = column.unique().sort()
    is_temporal = column.dtype in (pl.Date, pl.Datetime)
    texts = _format_dates(distinct) if is_temporal else times.texts
    keys = create_keys(texts, _LINE_LENGTH)
    positions: Sequence[float] | Sequence[str]
    if is_temporal or column.dtype.is_numeric():
        numbers = distinct.dt.epoch("ms") if is_temporal else distinct
        positions = numbers.cast(pl.Float64).to_list()
        ticks = _select_ticks(positions, measure_width(keys), width)
        values = [positions[index] for index in ticks]
        # These texts hold only numbers and dates, so they are safe in an expression.
        label = f"{[texts[index] for index in ticks]}[indexof({values}, datum.value)]"
        axis = alt.Axis(**_AXIS_STYLE, values=values, labelExpr=label, labelFlush=False)
        encoding = alt.X("time:Q", axis=axis).scale(zero=False, nice=False, padding=_PADDING)
    else:
        positions = keys
        ticks = _select_ticks(range(len(keys)), measure_width(keys), width)
        axis = alt.Axis(**_AXIS_STYLE, **_vega.LABEL_STYLE, values=[keys[index] for index in ticks])
        encoding = alt.X("time:N", axis=axis).scale(type="point", domain=keys, padding=0.05)
    return TimeAxis(
        pl.Series(positions).gather(times.indices), pl.Series(texts).gather(times.indices), encoding
    )


def _select_ticks(positions: Sequence[float], label_width: int, width: int) -> list[int]:
    """Return the indices of labels that do not overlap. The last time always has one."""
    span = positions[-1] - positions[0]
    min_distance = (label_width + _PADDING) * span / max(1, width - 2 * _PADDING)
    ticks = [len(positions) - 1]
    for index in reversed(range(len(positions) - 1)):
        if positions[ticks[-1]] - positions[index] >= min_distance:
            ticks.append(index)
    return ticks[::-1]


def _format_dates(times: pl.Series) -> list[str]:
    """Return the texts in the shortest format that omits nothing."""
    for unit, date_format in _DATE_FORMATS.items():
        if (times.dt.truncate(unit) == times).all():
            return times.dt.to_string(date_format).to_list()
    return times.dt.to_string("%-d %b %Y %H:%M:%S").to_list()
