"""Validates a chart's table, and finds its groups and its scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import Labels, Scale
from ordmap_polars.exceptions import ArgumentError, ScaleError

_NULL_TEXT = "(missing)"


@dataclass(frozen=True)
class Categories:
    """The distinct combinations of some columns' values, in sort order."""

    #: The columns' names, or "" for no columns, which give one category.
    title: str
    texts: list[str]
    #: The category of each row of the table.
    indices: pl.Series

    def __len__(self) -> int:
        return len(self.texts)


def split_table(
    table: object, source: str, columns: Sequence[str], optional: Sequence[str] = ()
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the group columns, which precede `columns[0]`, and the columns that a chart uses.

    They are separate frames, so that a user's column name cannot collide with a chart's own.
    """
    if not isinstance(table, pl.DataFrame) or not set(columns) <= set(table.columns):
        raise ArgumentError(
            t"this chart takes the table of {source}: a Polars DataFrame with the columns "
            t"{list(columns)}"
        )
    if table.is_empty():
        raise ArgumentError(t"the table of {source} has no rows to draw")
    names = table.columns
    start = min(map(names.index, columns))
    used = [*columns, *(name for name in optional if name in names[start:])]
    return table[:, :start], table.select(used)


def find_categories(columns: Sequence[pl.Series], row_count: int) -> Categories:
    """Return the categories of `columns`. An Enum sorts in its own order, and null sorts last."""
    if not columns:
        return Categories("", [""], pl.zeros(row_count, pl.UInt32, eager=True))
    frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    distinct = frame.unique().sort(frame.columns, nulls_last=True)
    indexed = frame.join(
        distinct.with_row_index(), on=frame.columns, nulls_equal=True, maintain_order="left"
    )
    title = ", ".join(column.name for column in columns)
    return Categories(title, [*map(_format_category, distinct.rows())], indexed["index"])


def find_rows_and_groups(keys: pl.DataFrame, item: str, row_count: int) -> tuple[Categories, ...]:
    """Return the categories of a chart's rows, and of its groups.

    Rows are the values of the column `item`. Without several of those, the groups are the rows.
    """
    items = find_categories([column for column in keys if column.name == item], row_count)
    groups = find_categories([column for column in keys if column.name != item], row_count)
    if len(items) == 1 and groups.title:
        return groups, items
    return Categories("", items.texts, items.indices), groups


def require_distinct_rows(indices: pl.DataFrame, first_column: str) -> None:
    """Raise if two rows would be drawn at one position."""
    if indices.is_duplicated().any():
        raise ArgumentError(
            t"the table has several rows for one group and `{first_column}`. Keep each group "
            t"column, before `{first_column}`"
        )


def sort_rows(table: pl.DataFrame, value: pl.Expr) -> list[int]:
    """Return the distinct indices in the column `row`, by descending mean of `value`."""
    means = table.group_by("row").agg(mean=value.mean().round(12))  # rounding preserves ties
    return means.sort("mean", "row", descending=[True, False], nulls_last=True)["row"].to_list()


def resolve_scale(column: pl.Series, labels: Labels | pl.Enum | None) -> Scale:
    """Return `labels`, else an Enum's categories, else the numbers in ascending order."""
    if labels is None:
        if isinstance(column.dtype, pl.Enum):
            return Scale(tuple(column.dtype.categories))
        if not column.dtype.is_numeric():
            raise ScaleError(
                t"the column `{column.name}` is {column.dtype}, which has no order. "
                t"Pass `labels`, lowest first"
            )
        labels = column.drop_nulls().unique().sort().to_list()
    scale = parse_options(labels).scale
    assert scale is not None
    return scale


def find_label_indices(column: pl.Series, scale: Scale) -> pl.Series:
    """Return the index on `scale` of each label in `column`."""
    values = column.to_list()
    indices = {value: scale.find(value) for value in dict.fromkeys(values)}
    if unknown := [value for value, index in indices.items() if index is None]:
        raise ScaleError(
            t"the column `{column.name}` holds {unknown!r}, outside the scale {scale}. "
            t"Pass every label in `labels`"
        )
    return pl.Series([indices[value] for value in values], dtype=pl.Int64)


def _format_category(values: tuple[object, ...]) -> str:
    """Quotes a value that could be read as null, or as two values."""
    texts = []
    for value in values:
        text = str(value)
        is_ambiguous = text == _NULL_TEXT or (len(values) > 1 and ", " in text)
        texts.append(_NULL_TEXT if value is None else f'"{text}"' if is_ambiguous else text)
    return ", ".join(texts)
