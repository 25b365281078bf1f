"""The input of every table: the user's columns, under names that cannot clash with theirs."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from ordmap_polars._core.calls import validate_weights_type
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.options import Options
from ordmap_polars._core.read_plan import ReadPlan, plan_read
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series, describe_dtype
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.sources import Data, Source, open_source
from ordmap_polars.exceptions import ArgumentError, OrdmapError, ScaleError

type IntoColumn = str | pl.Expr
type IntoColumns = IntoColumn | Sequence[IntoColumn]

_MAX_BATCH_ROW_COUNT = 2**18
#: Fewer rows than this cost less to copy together than to process apart.
_MIN_BATCH_ROW_COUNT = 2**14


@dataclass(frozen=True)
class Item:
    """A column of answers or probabilities."""

    name: str  #: the user's
    column_name: str  #: in the batches
    read: ReadPlan
    is_reversed: bool = False
    is_sole: bool = True

    def prefix_errors(self) -> AbstractContextManager[None]:
        """Name this item in errors, if there are several."""
        return _prefix_errors(None if self.is_sole else self.name)


@dataclass(frozen=True)
class TableInput:
    source: Source
    #: The items and the keys, and any of "truth", "weights", "strata" and "clusters".
    rows: pl.LazyFrame
    schema: pl.Schema
    items: tuple[Item, ...]
    scale: Scale
    #: The user's name for each key that defines a group: `by`, then "between".
    group_names: dict[str, str]
    has_item_list: bool  #: whether `columns` is a list or a selector

    @property
    def key_names(self) -> list[str]:
        """The columns that define a cell."""
        return [*self.group_names, *(key for key in ("strata", "clusters") if key in self.schema)]

    @cached_property
    def truth_type(self) -> ColumnType | None:
        return _describe_column(self.schema, "truth")

    @cached_property
    def weights_type(self) -> ColumnType | None:
        return _describe_column(self.schema, "weights")

    @property
    def label_series(self) -> pl.Series:
        return create_label_series(self.scale)

    @property
    def item_series(self) -> pl.Series:
        names = [item.name for item in self.items]
        return pl.Series(names, dtype=pl.Enum(names))

    def read_batches(self) -> Generator[pl.DataFrame]:
        """Yield the rows once, in batches that are not empty. The caller must close this."""
        try:
            pending: list[pl.DataFrame] = []
            pending_count = 0
            for frame in self.rows.collect_batches():
                pending.append(frame)
                pending_count += len(frame)
                if pending_count >= _MIN_BATCH_ROW_COUNT:
                    yield from pl.concat(pending).iter_slices(_MAX_BATCH_ROW_COUNT)
                    pending, pending_count = [], 0
            if pending_count:
                yield pl.concat(pending)
        finally:
            self.source.close()


def open_table_input(
    data: Data,
    columns: IntoColumns,
    options: Options,
    *,
    by: IntoColumns | None = None,
    reverse: IntoColumns | None = None,
    allows_list: bool = True,
    **single_columns: IntoColumn | None,
) -> TableInput:
    """`single_columns` has any of `truth`, `weights`, `strata`, `clusters` and `between`."""
    argument = "columns" if allows_list else "column"
    entries = (
        _parse_columns(columns, argument) if allows_list else [parse_column(columns, argument)]
    )
    singles = {f"by {index}": key for index, key in enumerate(_parse_columns(by, "by"))} | {
        role: parse_column(value, role)
        for role, value in single_columns.items()
        if value is not None
    }
    source = open_source(data, [*entries, *singles.values()])
    user_names = {
        role: _resolve_single_name(source.frame, expression, role.split()[0])
        for role, expression in singles.items()
    }
    entry_names = [_resolve_names(source.frame, entry, argument) for entry in entries]
    names = [name for group in entry_names for name in group]
    _validate_item_names(names, argument, allows_list)
    rows = source.frame.select(
        *(
            entry.alias(f"item {group[0]}") if len(group) == 1 else entry.name.prefix("item ")
            for entry, group in zip(entries, entry_names, strict=True)
        ),
        **singles,
    )

    schema = rows.collect_schema()
    if weights_type := _describe_column(schema, "weights"):
        validate_weights_type(weights_type)
    reversed_names = _find_reversed_names(reverse, names, schema)
    items = tuple(
        _plan_item(name, schema, options, name in reversed_names, len(names) == 1) for name in names
    )
    group_names = {
        role: name for role, name in user_names.items() if role.split()[0] in ("by", "between")
    }
    is_selector = entries[0].meta.is_column_selection() and not entries[0].meta.is_column()
    has_item_list = is_selector or len(names) > 1 or not _is_single(columns)
    scale = _find_common_scale(items)
    return TableInput(source, rows, schema, items, scale, group_names, has_item_list)


def open_model_input(
    data: Data,
    column: IntoColumn,
    options: Options,
    truth: IntoColumn,
    *,
    by: IntoColumns | None = None,
    **single_columns: IntoColumn | None,
) -> TableInput:
    """Open one column of predictions and its required `truth`."""
    truth = parse_column(truth, "truth")
    return open_table_input(
        data, column, options, by=by, reverse=None, allows_list=False, truth=truth, **single_columns
    )


def _is_single(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Sequence)


def _parse_columns(value: object, argument: str) -> list[pl.Expr]:
    if value is None:
        return []
    entries = [value] if _is_single(value) else value
    return [parse_column(entry, argument) for entry in entries]  # type: ignore[attr-defined]


def _describe_column(schema: pl.Schema, name: str) -> ColumnType | None:
    return describe_dtype(schema[name]) if name in schema else None


def _resolve_names(frame: pl.LazyFrame, expression: pl.Expr, argument: str) -> list[str]:
    try:
        return frame.select(expression).collect_schema().names()
    except pl.exceptions.ColumnNotFoundError as error:
        cause = str(error).partition(";")[0].partition("\n")[0]
        raise ArgumentError(t"`{argument}` names a column that is absent: {cause}") from None


def _resolve_single_name(frame: pl.LazyFrame, expression: pl.Expr, argument: str) -> str:
    names = _resolve_names(frame, expression, argument)
    if len(names) != 1:
        subject = t"each entry of `by`" if argument == "by" else t"`{argument}`"
        raise ArgumentError(t"{subject} must be one column; got {names!r}")
    return names[0]


def _validate_item_names(names: list[str], argument: str, allows_list: bool) -> None:
    if not names:
        raise ArgumentError(t"`{argument}` selects no column. Pass at least one")
    if len(names) > 1 and not allows_list:
        raise ArgumentError(
            t"`{argument}` must be one column; got {names!r}. Gather a model's columns in a struct"
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ArgumentError(
            t"`{argument}` repeats the names {repeated!r}. Give each its own with `alias`"
        )


def _find_reversed_names(reverse: object, names: list[str], schema: pl.Schema) -> set[str]:
    if not (entries := _parse_columns(reverse, "reverse")):
        return set()
    items = pl.LazyFrame(schema={name: schema[f"item {name}"] for name in names})
    return {name for entry in entries for name in _resolve_reversed_names(items, entry)}


def _resolve_reversed_names(items: pl.LazyFrame, entry: pl.Expr) -> list[str]:
    try:
        names = _resolve_names(items, entry, "reverse")
    except ArgumentError:
        names = []
    if not names or not entry.meta.is_column_selection():
        raise ArgumentError(
            t"`reverse` must name items of `columns`, {items.collect_schema().names()!r}; "
            t"got {entry}"
        )
    return names


def _plan_item(
    name: str, schema: pl.Schema, options: Options, is_reversed: bool, is_sole: bool
) -> Item:
    column_name, truth_type = f"item {name}", _describe_column(schema, "truth")
    dtype = schema[column_name]
    # A lone number or a category cannot be a row of probabilities.
    is_label = dtype.is_numeric() or dtype == pl.Categorical
    if is_label and truth_type is None and options.kind in (None, "probabilities"):
        options = replace(options, kind="answers")
    with _prefix_errors(None if is_sole else name):
        read = plan_read(describe_dtype(dtype), options, truth_type)
    return Item(name, column_name, read, is_reversed, is_sole)


def _find_common_scale(items: Sequence[Item]) -> Scale:
    first = items[0]
    for item in items:
        if item.read.scale is None:
            raise ScaleError(
                t"the positions of {item.name!r} have no names: pass `labels`, lowest first"
            )
        if item.read.scale != first.read.scale:
            raise ScaleError(
                t"{first.name!r} has the scale {first.read.scale}, but {item.name!r} has "
                t"{item.read.scale}. Pass `labels`, or make one call for each scale"
            )
    assert first.read.scale is not None
    return first.read.scale


@contextmanager
def _prefix_errors(name: str | None) -> Iterator[None]:
    try:
        yield
    except OrdmapError as error:
        if name is None:
            raise
        raise type(error)(f"in the column {name!r}, {error}") from None
