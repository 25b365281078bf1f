"""Selects a table's columns from its data, under names that cannot clash with the user's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
lazy from difflib import get_close_matches

import polars as pl

from ordmap_polars._core.plans import validate_weights_type
from ordmap_polars._polars.dtypes import describe_dtype
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.row_filters import plan_blank_test
from ordmap_polars._statistics.sources import Data, Source, open_source
from ordmap_polars._statistics.wide_columns import suggest_struct
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError

type IntoColumn = str | pl.Expr
type IntoColumns = IntoColumn | Sequence[IntoColumn]

_ITEM_PREFIX = "item "
#: The arguments that take several columns, and how those are named: "by 0", "by 1" and so on.
_LIST_PREFIXES = frozendict(by="by", breaks="break")


@dataclass(frozen=True)
class Selection:
    source: Source
    rows: pl.LazyFrame
    schema: pl.Schema
    item_expressions: dict[str, pl.Expr]  #: by the user's name
    side_names: dict[str, str]  #: the user's name for each column of `rows` that is no item
    has_item_list: bool
    blank_test_names: list[str]  #: the columns in all of which a blank row is blank


def get_item_column_name(name: str) -> str:
    return _ITEM_PREFIX + name


def parse_columns(value: object, argument: str) -> list[pl.Expr]:
    if value is None:
        return []
    entries = [value] if _is_single_column(value) else value
    return [parse_column(entry, argument) for entry in entries]  # type: ignore[attr-defined]


def select_table_columns(
    data: Data, columns: IntoColumns, side_arguments: Mapping[str, object], allows_list: bool
) -> Selection:
    """`side_arguments` has each other argument that takes columns, or None for it."""
    argument = "columns" if allows_list else "column"
    entries = parse_columns(columns, argument)
    side_columns, arguments = _parse_side_columns(side_arguments)
    source = open_source(data, [*entries, *side_columns.values()])
    side_names = {
        role: _resolve_single_name(source, column, arguments[role])
        for role, column in side_columns.items()
    }
    named_entries = [(entry, _resolve_names(source, entry, argument)) for entry in entries]
    item_names = [name for _, names in named_entries for name in names]
    _validate_item_names(item_names, argument, allows_list)

    root_columns, tested_names = plan_blank_test(side_columns)
    item_columns = [
        entry.alias(_ITEM_PREFIX + names[0]) if len(names) == 1 else entry.name.prefix(_ITEM_PREFIX)
        for entry, names in named_entries
    ]
    rows = source.frame.select(item_columns, **side_columns, **root_columns)
    schema = rows.collect_schema()
    _validate_types(schema, side_names | {_ITEM_PREFIX + name: name for name in item_names})
    is_selector = entries[0].meta.is_column_selection() and not entries[0].meta.is_column()
    return Selection(
        source,
        rows,
        schema,
        {name: entry for entry, names in named_entries for name in names},
        side_names,
        has_item_list=is_selector or len(item_names) > 1 or not _is_single_column(columns),
        blank_test_names=[*tested_names, *map(get_item_column_name, item_names)],
    )


def _is_single_column(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Sequence)


def _parse_side_columns(values: Mapping[str, object]) -> tuple[dict[str, pl.Expr], dict[str, str]]:
    """Return each column's expression and its argument's name, both by its name in the batches."""
    columns: dict[str, pl.Expr] = {}
    arguments: dict[str, str] = {}
    for argument, value in values.items():
        if prefix := _LIST_PREFIXES.get(argument):
            entries = parse_columns(value, argument)
            added = {f"{prefix} {index}": entry for index, entry in enumerate(entries)}
        else:
            added = {} if value is None else {argument: parse_column(value, argument)}
        columns |= added
        arguments |= dict.fromkeys(added, argument)
    return columns, arguments


def _resolve_names(source: Source, expression: pl.Expr, argument: str) -> list[str]:
    try:
        return source.frame.select(expression).collect_schema().names()
    except pl.exceptions.ColumnNotFoundError as error:
        cause = str(error).partition(";")[0].partition("\n")[0]
        names = source.list_column_names()
        # A message abridges a long list, so the likeliest names go first.
        closest = get_close_matches(cause.partition('"')[2].rpartition('"')[0], names)
        raise ArgumentError(
            t"`{argument}` names a column that is absent: {cause}. The data's columns are "
            t"{list(dict.fromkeys([*closest, *names]))!r}"
        ) from None


def _resolve_single_name(source: Source, expression: pl.Expr, argument: str) -> str:
    names = _resolve_names(source, expression, argument)
    if len(names) != 1:
        subject = t"each entry of `{argument}`" if argument in _LIST_PREFIXES else t"`{argument}`"
        raise ArgumentError(t"{subject} must be one column; got {names!r}")
    return names[0]


def _validate_item_names(names: list[str], argument: str, allows_list: bool) -> None:
    if not names:
        raise ArgumentError(t"`{argument}` selects no column. Pass at least one")
    if len(names) > 1 and not allows_list:
        raise ArgumentError(t"`{argument}` must be one column. {suggest_struct(names)}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ArgumentError(
            t"`{argument}` repeats the names {repeated!r}. Give each its own with `alias`"
        )


def _validate_types(schema: pl.Schema, user_names: Mapping[str, str]) -> None:
    for role, name in user_names.items():
        if schema[role].is_object():
            raise ColumnTypeError(t"the column {name!r} holds Python objects. Convert it to text")
    if "weights" in schema:
        validate_weights_type(describe_dtype(schema["weights"]))
    dtype = schema.get("frequencies", pl.Null())
    if not (dtype.is_numeric() or dtype in (pl.String, pl.Null)):
        raise ColumnTypeError(t"`frequencies` must be a column of whole numbers; got {dtype}")
    if (dtype := schema.get("subset", pl.Null())) not in (pl.Boolean, pl.Null):
        raise ColumnTypeError(
            t"`subset` must be a Boolean column or a condition, such as pl.col('age') >= 75; "
            t"got {dtype}"
        )
