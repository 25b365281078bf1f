"""The rows of a chart: their order, their sections and their axis."""

from itertools import groupby
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars.plot._categories import Categories
from ordmap_polars.plot._text import (
    INDEX_EXPRESSION,
    LINE_HEIGHT,
    OFFSET_EXPRESSION,
    count_lines,
    create_keys,
    create_title,
    measure_width,
)
from ordmap_polars.plot._vega import LABEL_STYLE

_LINE_LENGTH = 50


class RowAxis:
    """A band for each row, and one for each section's heading.

    `sort_values` has the columns `row` and `value`. With it, each section's rows are ordered by
    their descending mean value.
    """

    def __init__(self, rows: Categories, sort_values: pl.DataFrame | None) -> None:
        headings = rows.headings or [""] * len(rows)
        sections = [list(indices) for _, indices in groupby(range(len(rows)), headings.__getitem__)]
        if sort_values is not None:
            positions = _rank_rows(sort_values)
            sections = [sorted(section, key=positions.__getitem__) for section in sections]
        section_headings = [headings[section[0]] for section in sections]
        #: A key for each row, then one for each section.
        self.keys = create_keys([*rows.texts, *section_headings], _LINE_LENGTH)
        self.domain: list[str] = []
        self._bold_indices: list[int] = []
        self._title = rows.title
        for heading_index, section in enumerate(sections, len(rows)):
            if headings[section[0]]:
                self.domain.append(self.keys[heading_index])
                self._bold_indices.append(heading_index)
            elif rows.headings:
                self._bold_indices += section
            self.domain += [self.keys[index] for index in section]

    def create_encoding(self, *, is_labeled: bool = True, **style: Any) -> alt.Y:
        """Return the y encoding of the field `row`."""
        if self._bold_indices:
            is_bold = f"indexof({self._bold_indices}, {INDEX_EXPRESSION}) >= 0"
            style["labelFontWeight"] = alt.ExprRef(f"{is_bold} ? 'bold' : 'normal'")
        title = self._title if is_labeled else ""
        return create_row_encoding("row", self.domain, title, labels=is_labeled, **style)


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
    return max(24, LINE_HEIGHT * count_lines(keys) + 8)


def _rank_rows(values: pl.DataFrame) -> dict[int, int]:
    means = values.group_by("row").agg(pl.mean("value").round(12))  # rounding preserves ties
    ordered = means.sort("value", "row", descending=[True, False], nulls_last=True)["row"]
    return {row: position for position, row in enumerate(ordered)}
