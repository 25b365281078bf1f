"""Validates a chart's table, and finds its scale."""

from collections.abc import Sequence

import polars as pl

from ordmap_polars._core.options import parse_options, validate_labels
from ordmap_polars._labels.scale import Labels, Scale
from ordmap_polars.exceptions import ArgumentError, ScaleError


def has_columns(table: object, *names: str) -> bool:
    return isinstance(table, pl.DataFrame) and set(names) <= set(table.columns)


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


def require_distinct_rows(indices: pl.DataFrame, first_column: str) -> None:
    """Raise if two rows would be drawn at one position."""
    if indices.is_duplicated().any():
        raise ArgumentError(
            t"the table has several rows for one group and `{first_column}`. Keep each group "
            t"column, before `{first_column}`"
        )


def resolve_scale(column: pl.Series, labels: Labels | pl.Enum | None) -> Scale:
    """Return `labels`, else an Enum's categories, else the numbers in ascending order."""
    if labels is None:
        if isinstance(column.dtype, pl.Enum):
            return Scale(tuple(column.dtype.categories))
        if not column.dtype.is_numeric():
            raise ScaleError(
                t"the column `{column.name}` is {column.dtype}, which has no order. "
                t"Pass the `labels` that the table was computed with, lowest first"
            )
        labels = column.drop_nulls().unique().sort().to_list()
    options = parse_options(labels, missing=False)
    validate_labels(options)
    scale = options.scale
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
