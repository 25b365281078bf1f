"""Parses a table's column arguments, and finds the names of the columns that they select."""

from collections import Counter
from collections.abc import Sequence
lazy from difflib import get_close_matches

import polars as pl

from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.sources import Source
from ordmap_polars._statistics.wide_columns import suggest_struct
from ordmap_polars.exceptions import ArgumentError

type IntoColumn = str | pl.Expr
type IntoColumns = IntoColumn | Sequence[IntoColumn]


def is_single_column(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Sequence)


def parse_columns(value: object, argument: str) -> list[pl.Expr]:
    if value is None:
        return []
    entries = [value] if is_single_column(value) else value
    return [parse_column(entry, argument) for entry in entries]  # type: ignore[attr-defined]


def resolve_names(source: Source, expression: pl.Expr, argument: str) -> list[str]:
    try:
        return source.frame.select(expression).collect_schema().names()
    except pl.exceptions.ColumnNotFoundError as error:
        cause = str(error).partition(";")[0].partition("\n")[0]
        names = source.list_column_names()
        # Messages abridge a long list, so the likeliest names go first.
        closest = get_close_matches(cause.partition('"')[2].rpartition('"')[0], names)
        raise ArgumentError(
            t"`{argument}` names a column that is absent: {cause}. The data's columns are "
            t"{list(dict.fromkeys([*closest, *names]))!r}"
        ) from None


def resolve_single_name(source: Source, expression: pl.Expr, argument: str) -> str:
    names = resolve_names(source, expression, argument)
    if len(names) != 1:
        subject = t"each entry of `{argument}`" if argument in ("by", "breaks") else t"`{argument}`"
        raise ArgumentError(t"{subject} must be one column; got {names!r}")
    return names[0]


def validate_item_names(names: list[str], argument: str, allows_list: bool) -> None:
    if not names:
        raise ArgumentError(t"`{argument}` selects no column. Pass at least one")
    if len(names) > 1 and not allows_list:
        raise ArgumentError(
            t"`{argument}` must be one column; got {names!r}. {suggest_struct(names)}"
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ArgumentError(
            t"`{argument}` repeats the names {repeated!r}. Give each its own with `alias`"
        )


def find_reversed_names(reverse: object, item_dtypes: dict[str, pl.DataType]) -> set[str]:
    entries = parse_columns(reverse, "reverse")
    return {name for entry in entries for name in _resolve_reversed_names(entry, item_dtypes)}


def _resolve_reversed_names(entry: pl.Expr, item_dtypes: dict[str, pl.DataType]) -> list[str]:
    try:
        names = pl.LazyFrame(schema=item_dtypes).select(entry).collect_schema().names()
    except pl.exceptions.ColumnNotFoundError:
        names = []
    if not names or not entry.meta.is_column_selection():
        raise ArgumentError(
            t"`reverse` must name items of `columns`, {list(item_dtypes)!r}; got {entry}"
        )
    return names
