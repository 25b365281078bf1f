"""The Altair data, axes, legends and panels that the charts share."""

import math
from collections.abc import Sequence
from typing import Any
lazy from importlib import import_module

lazy import altair as alt

from ordmap_polars._core.arguments import parse_number
from ordmap_polars.plot._tables import Categories
from ordmap_polars.plot._text import (
    LABEL_EXPRESSION,
    LINE_HEIGHT,
    OFFSET_EXPRESSION,
    count_lines,
    create_keys,
    create_title,
    escape_text,
    measure_width,
)

FONT_SIZE = 11
TEXT_COLOR = "#333333"
GRID_COLOR = "#e8e8e8"
ROW_LINE_LENGTH = 50
LEGEND_LINE_LENGTH = 30

#: A label limit of 0 turns off truncation.
LABEL_STYLE: dict[str, Any] = {
    "labelExpr": LABEL_EXPRESSION,
    "labelFontSize": FONT_SIZE,
    "labelLimit": 0,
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


def draw_zero_line() -> alt.Chart:
    # Unclipped, the stroke makes a panel one pixel taller than its neighbours.
    rule: alt.Chart = select_one_row().mark_rule(color="#555555", clip=True, aria=False)
    return rule.encode(x=alt.datum(0))


def format_description(names: Sequence[str], value: str) -> str:
    """Return the text of a mark's tooltip, which screen readers get too."""
    return escape_text(f"{' · '.join(filter(None, names))}: {value}")


def create_row_encoding(
    field: str, keys: list[str], title: str, *, padding: int = 6, **style: Any
) -> alt.Y:
    """Return a y encoding with a band for each key."""
    axis = alt.Axis(
        **LABEL_STYLE,
        labelLineHeight=LINE_HEIGHT,
        labelOffset=alt.ExprRef(OFFSET_EXPRESSION),
        labelPadding=padding,
        maxExtent=padding + 2 * measure_width(keys),
        titlePadding=10,
        ticks=False,
        domain=False,
        **style,
    )
    scale = alt.Scale(type="band", domain=keys, padding=0)
    return alt.Y(f"{field}:N", title=create_title(title), axis=axis, scale=scale)


def compute_row_height(keys: list[str]) -> int:
    return LINE_HEIGHT * count_lines(keys) + 10


def count_columns(entry_count: int, max_columns: int) -> int:
    """Return the fewest columns that hold the entries in as few rows as `max_columns` does."""
    return math.ceil(entry_count / math.ceil(entry_count / max_columns))


def create_legend(keys: list[str], width: int, *, title: str = "", **style: Any) -> alt.Legend:
    """Return a legend below the chart, in as few rows as fit about `width` pixels."""
    entry_widths = [measure_width([key]) + 28 for key in keys]
    max_columns = len(keys) if sum(entry_widths) <= width else width // max(entry_widths)
    return alt.Legend(
        **LABEL_STYLE,
        title=create_title(title),
        orient="bottom",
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


def create_row_panels(title: str, *, is_labeled: bool = True) -> alt.Row:
    """Return a row of panels for each key in the field `group`."""
    header = create_header(title, labelAngle=0, labelAlign="left") if is_labeled else None
    return alt.Row("group:N", header=header)


def add_group_title[Chart: alt.TopLevelMixin](chart: Chart, groups: Categories) -> Chart:
    """Name a table's only group or item in the title, because no panel or legend does."""
    is_named = len(groups) == 1 and groups.texts[0]
    return chart.properties(title=create_title(groups.texts[0])) if is_named else chart


def wrap_panels(
    chart: alt.LayerChart, groups: Categories, column_count: int
) -> alt.LayerChart | alt.FacetChart:
    """Return a grid with a panel for each group, or `chart` with its one group as the title."""
    if len(groups) == 1:
        return add_group_title(chart, groups)
    facet = alt.Facet("group:N", header=create_header(groups.title, labelPadding=4))
    spacing = alt.RowColnumber(row=16, column=36)
    grid: alt.FacetChart = chart.facet(facet, columns=column_count, spacing=spacing).resolve_axis(
        x="independent"
    )
    return grid
