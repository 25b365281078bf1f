"""The distinct values of a table's key columns: a chart's rows, panels and series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

_NULL_TEXT = "(missing)"


@dataclass(frozen=True)
class Categories:
    """The distinct combinations of some columns' values."""

    #: The columns' names, or "" for no columns, which give one category.
    title: str
    texts: list[str]
    #: The category of each row of the table.
    indices: pl.Series
    #: Each category's index among all that are known, drawn or not. It selects the colour.
    ranks: Sequence[int]
    #: The heading of each category's section, if there are sections. The Total's is "".
    headings: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.texts)


def find_categories(
    columns: Sequence[pl.Series], row_count: int, references: pl.Series | None = None
) -> Categories:
    """Return the categories in sort order. An Enum sorts in its own order, and null sorts last.

    `references` holds further values of the column with its name, which count for the ranks.
    """
    if not columns:
        return Categories("", [""], pl.zeros(row_count, pl.UInt32, eager=True), [0])
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    distinct = frame.unique().sort(frame.columns, nulls_last=True)
    ranks: Sequence[int] = range(len(distinct))
    if len(columns) == 1:
        ranks = _rank_values(distinct.to_series().alias(columns[0].name), references)
    title = ", ".join(column.name for column in columns)
    texts = [*map(format_category, distinct.rows())]
    return Categories(title, texts, _find_row_indices(frame, distinct), ranks)


def find_sections(sections: Categories, column: pl.Series) -> Categories:
    """Return a category for each section and value of `column`. Text keeps the table's order."""
    frame = pl.DataFrame({"section": sections.indices, "value": column})
    sort_columns = ["section"] if column.dtype == pl.String else frame.columns
    distinct = frame.unique(maintain_order=True).sort(sort_columns, maintain_order=True)
    texts = [format_category((value,)) for value in distinct["value"]]
    headings = [sections.texts[index] for index in distinct["section"]]
    return Categories("", texts, _find_row_indices(frame, distinct), range(len(texts)), headings)


def repeat_rows(sections: Categories, rows: Categories) -> Categories:
    """Return `rows` again for each of `sections`, under a heading that names it."""
    frame = pl.DataFrame({"section": sections.indices, "row": rows.indices})
    distinct = frame.unique().sort(frame.columns)
    texts = [rows.texts[row] for row in distinct["row"]]
    headings = [
        " · ".join([f"{sections.title}: {sections.texts[section]}", *rows.headings[row : row + 1]])
        for section, row in distinct.rows()
    ]
    return Categories("", texts, _find_row_indices(frame, distinct), range(len(texts)), headings)


def find_items_and_groups(
    keys: pl.DataFrame, item_column: str, row_count: int, references: pl.Series | None = None
) -> tuple[Categories, Categories]:
    """Return the categories of `item_column`, without a title, and those of the other columns."""
    items = find_categories([column for column in keys if column.name == item_column], row_count)
    group_columns = [column for column in keys if column.name != item_column]
    return replace(items, title=""), find_categories(group_columns, row_count, references)


def format_category(values: tuple[object, ...]) -> str:
    """Return a category's text. A value that could be read as null, or as two, is quoted."""
    texts = []
    for value in values:
        # SPSS and pandas hold years and codes as floats.
        text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        is_ambiguous = text == _NULL_TEXT or (len(values) > 1 and ", " in text)
        texts.append(_NULL_TEXT if value is None else f'"{text}"' if is_ambiguous else text)
    return ", ".join(texts)


def _find_row_indices(frame: pl.DataFrame, distinct: pl.DataFrame) -> pl.Series:
    indexed = distinct.with_row_index()
    return frame.join(
        indexed, on=frame.columns, how="left", nulls_equal=True, maintain_order="left"
    )["index"]


def _rank_values(values: pl.Series, references: pl.Series | None) -> list[int]:
    known = values
    if isinstance(values.dtype, pl.Enum):
        known = values.dtype.categories.cast(values.dtype)
    elif references is not None and references.name == values.name:
        known = references.cast(values.dtype, strict=False)
    distinct = pl.concat([values, known]).unique().sort(nulls_last=True).to_frame("value")
    return _find_row_indices(values.to_frame("value"), distinct).to_list()
