"""Removes the rows that are not part of the sample: blank rows, and those of frequency 0."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ordmap_polars.exceptions import InvalidRowError

_MAX_FREQUENCY = 2**53  # the last whole number that a float counts exactly


def plan_blank_test(side_columns: Mapping[str, pl.Expr]) -> tuple[dict[str, pl.Expr], list[str]]:
    """Return the further columns to select, and those to test beside the items.

    An expression such as `when(...).otherwise("young")` has a value in a blank row, so the test
    is on the columns that it reads. A constant has no part in it.
    """
    computed = [entry for entry in side_columns.values() if not entry.meta.is_column()]
    roots = {f"root {name}": pl.col(name) for entry in computed for name in entry.meta.root_names()}
    tested_roles = [
        role
        for role, column in side_columns.items()
        if column.meta.is_column() or not (column.meta.root_names() or _is_constant(column))
    ]
    return roots, [*tested_roles, *roots]


def drop_blank_rows(rows: pl.DataFrame, column_names: Sequence[str]) -> pl.DataFrame:
    """Drop the rows that are null or blank text in all of `column_names`."""
    columns = [rows[name] for name in column_names]
    if any(_is_null_when_blank(column.dtype) and not column.has_nulls() for column in columns):
        return rows
    is_blank = pl.Series([True])
    for column in sorted(columns, key=lambda column: not _is_null_when_blank(column.dtype)):
        is_blank = is_blank & _find_blank_values(column)
        if not is_blank.any():
            return rows
    return rows.filter(~is_blank)


def apply_frequencies(rows: pl.DataFrame) -> pl.DataFrame:
    """Validate "frequencies", make it Float64, and drop the rows that stand for no answer."""
    column = rows["frequencies"]
    if column.dtype == pl.String:
        column = column.str.strip_chars().replace("", None)
    # A null is 0, and text that is no number is NaN.
    numbers = column.fill_null("0" if column.dtype == pl.String else 0)
    counts = numbers.cast(pl.Float64, strict=False).to_numpy()
    is_valid = (counts >= 0) & (counts <= _MAX_FREQUENCY) & (counts == np.floor(counts))
    if not is_valid.all():
        invalid = column[int(is_valid.argmin())]
        raise InvalidRowError(
            t"`frequencies` must hold whole numbers from 0 to 2**53; got {invalid!r}. Correct "
            t"it, or pass sampling weights as `weights`"
        )
    rows = rows.with_columns(frequencies=counts)
    return rows if counts.all() else rows.filter(counts > 0)


def _is_constant(column: pl.Expr) -> bool:
    return column.meta.is_literal(allow_aliasing=True) and len(pl.select(column)) == 1


def _is_null_when_blank(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.String, pl.Categorical, pl.Enum)


def _find_blank_values(column: pl.Series) -> pl.Series:
    match column.dtype:
        case pl.String():
            # Comparing is several times quicker than stripping, and rules out most columns.
            if (column < "!").any():
                return (column.str.strip_chars() == "").fill_null(True)
        case pl.Categorical() | pl.Enum():
            dtype = column.dtype
            names = dtype.categories if isinstance(dtype, pl.Enum) else column.unique().cast(str)
            if len(blank_names := names.filter(_find_blank_values(names)).drop_nulls()):
                return column.is_in(blank_names.to_list()).fill_null(True)
        case pl.Struct(fields=[_, *_]):  # `pl.struct` makes a struct of nulls of a blank row
            is_blank = pl.Series([True])
            for field in column.struct.unnest():
                if not (is_blank := is_blank & _find_blank_values(field)).any():
                    break
            return is_blank
        case pl.List() | pl.Array():  # and `pl.concat_list` a list of nulls
            elements = column.explode(empty_as_null=False, keep_nulls=False)
            if elements.has_nulls():
                lists = column.cast(pl.List(elements.dtype)).list
                return ((lists.drop_nulls().list.len() == 0) & (lists.len() > 0)).fill_null(True)
    return column.is_null()
