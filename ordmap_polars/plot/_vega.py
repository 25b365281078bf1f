"""The Altair data, axes, legends and panels that the charts share."""

import math
from collections.abc import Sequence
from typing import Any
lazy from importlib import import_module

lazy import altair as alt

from ordmap_polars._core.arguments import parse_number
from ordmap_polars.exceptions import ArgumentError
from ordmap_polars.plot._categories import Categories
from ordmap_polars.plot._text import (
    LABEL_EXPRESSION,
    LINE_HEIGHT,
    count_lines,
    create_keys,
    create_title,
    escape_text,
    measure_width,
)

#: An alias is lazy, so that a dataclass with such a field does not import Altair.
type XEncoding = alt.X

FONT_SIZE = 11
TEXT_COLOR = "#333333"
MUTED_COLOR = "#666666"
GRID_COLOR = "#e8e8e8"
LEGEND_LINE_LENGTH = 30

#: A label limit of 0 turns off truncation.
LABEL_STYLE: dict[str, Any] = {
    "labelExpr": LABEL_EXPRESSION,
    "labelFontSize": FONT_SIZE,
    "labelLimit": 0,
}
#: A value axis has only its labels and a light grid.
VALUE_AXIS_STYLE: dict[str, Any] = {
    "domain": False,
    "ticks": False,
    "grid": True,
    "gridColor": GRID_COLOR,
    "labelColor": MUTED_COLOR,
    "labelFlush": False,
    "labelPadding": 5,
    "labelSeparation": 4,
}
#: With explicit text, Vega-Lite builds no expression from a title, which can be a user's text.
DESCRIPTION: dict[str, Any] = {"tooltip": "description:N", "description": "description:N"}


def require_altair() -> None:
    try:
        import_module("altair")
    except ImportError as error:
        raise ImportError(
            'charts need Altair: install ordmap-polars with its "plot" extra, or altair itself'
        ) from error


def parse_width(width: object, default: int) -> int:
    return default if width is None else round(parse_number(width, "width", 20, 10_000))


def create_data(records: Sequence[dict[str, Any]]) -> alt.InlineData:
    """Return inline data, because Altair refuses a frame of more than 5,000 rows."""
    return alt.InlineData(list(records))


def select_one_row() -> alt.Chart:
    """Return a layer whose mark is drawn once in each panel."""
    return alt.Chart().transform_aggregate(row_count="count()")


def draw_zero_line(channel: str = "x") -> alt.Chart:
    # Unclipped, the stroke makes a panel one pixel taller than its neighbours.
    rule: alt.Chart = select_one_row().mark_rule(color="#888888", clip=True, aria=False)
    position: dict[str, Any] = {channel: alt.datum(0)}
    return rule.encode(**position)


def create_panel(
    records: Sequence[dict[str, Any]], layers: list[Any], width: int, height: int | alt.Step
) -> alt.LayerChart:
    """Return the layers without a frame."""
    view = alt.ViewBackground(stroke=None)
    data = create_data(records)
    return alt.LayerChart(data=data, layer=layers, width=width, height=height, view=view)


def format_description(names: Sequence[str], value: str) -> str:
    """Return the text of a mark's tooltip, which screen readers get too."""
    return escape_text(f"{' · '.join(filter(None, names))}: {value}")


def count_columns(entry_count: int, max_columns: int) -> int:
    """Return the fewest columns that hold the entries in as few rows as `max_columns` does."""
    return math.ceil(entry_count / math.ceil(entry_count / max_columns))


def create_legend_keys(texts: Sequence[str], width: int) -> list[str]:
    """Return keys that are wrapped so that a legend fits one row of `width` pixels, if it can."""
    candidates = [create_keys(texts, length) for length in (LEGEND_LINE_LENGTH, 20, 14, 10)]
    keys = next(
        (keys for keys in candidates if sum(_measure_entries(keys)) <= width), candidates[0]
    )
    # Vega centres each entry vertically, so entries of one height align at the top.
    line_count = count_lines(keys)
    return [key + "\n" * (line_count - count_lines([key])) for key in keys]


def _measure_entries(keys: list[str]) -> list[int]:
    return [measure_width([key]) + 24 for key in keys]


def create_legend(keys: list[str], width: int, *, title: str = "", **style: Any) -> alt.Legend:
    """Return a legend above the chart, in as few rows as fit about `width` pixels."""
    entry_widths = _measure_entries(keys)
    max_columns = len(keys) if sum(entry_widths) <= width else width // max(entry_widths)
    return alt.Legend(
        **LABEL_STYLE,
        title=create_title(title),
        orient="top",
        titleOrient="left",
        direction="horizontal",
        columns=count_columns(len(keys), max(1, max_columns)),
        symbolLimit=0,
        **style,
    )


def create_panel_keys(texts: Sequence[str], width: int) -> list[str]:
    return create_keys(texts, max(16, width // 7))


def create_header(title: str, **style: Any) -> alt.Header:
    """Return the header of panels whose field holds keys."""
    return alt.Header(
        **LABEL_STYLE,
        title=create_title(title),
        labelFontWeight="bold",
        labelLineHeight=LINE_HEIGHT,
        **style,
    )


def add_title[Chart: alt.TopLevelMixin](chart: Chart, title: object, *keys: Categories) -> Chart:
    """Add `title`. The default names each of `keys` with one category, which nothing else names."""
    if title is None:
        title = " · ".join(key.texts[0] for key in keys if len(key) == 1 and key.texts[0])
    if not isinstance(title, str):
        raise ArgumentError(t"`title` must be a string; got {title!r}")
    if (lines := create_title(title)) is None:
        return chart
    return chart.properties(title=alt.Title(lines, anchor="start", fontSize=14, offset=10))


def wrap_panels(
    chart: alt.LayerChart, groups: Categories, column_count: int
) -> alt.LayerChart | alt.FacetChart:
    """Return a grid with a panel for each key in the field `group`, or `chart` for one group."""
    if len(groups) == 1:
        return chart
    facet = alt.Facet("group:N", header=create_header(groups.title, labelPadding=6))
    spacing = alt.RowColnumber(row=20, column=44)
    grid: alt.FacetChart = chart.facet(facet, columns=column_count, spacing=spacing).resolve_axis(
        x="independent"
    )
    return grid


def stack_charts(charts: Sequence[Any]) -> Any:
    """Return the charts one below the other."""
    return charts[0] if len(charts) == 1 else alt.VConcatChart(vconcat=list(charts), spacing=32)
