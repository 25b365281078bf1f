"""The input of every table: the user's columns, under names that cannot clash with theirs."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.options import Options
from ordmap_polars._core.plans import validate_weights_type
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series, describe_dtype
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._polars.unstable import collect_batches
from ordmap_polars._statistics.discarded_rows import ValidRowSearch
from ordmap_polars._statistics.items import Item, get_item_column_name, plan_items
from ordmap_polars._statistics.pandas_nulls import validate_pandas_labels
from ordmap_polars._statistics.row_filters import (
    apply_frequencies,
    drop_blank_rows,
    plan_blank_test,
)
from ordmap_polars._statistics.sources import Data, Source, open_source
from ordmap_polars._statistics.table_columns import (
    IntoColumn,
    IntoColumns,
    is_single_column,
    parse_columns,
    resolve_names,
    resolve_single_name,
    validate_item_names,
)
from ordmap_polars._statistics.table_options import TableOptions
from ordmap_polars._statistics.wide_columns import validate_first_answers
from ordmap_polars.exceptions import ColumnTypeError, ScaleError

__all__ = [
    "IntoColumn",
    "IntoColumns",
    "Item",
    "TableInput",
    "open_model_input",
    "open_table_input",
]

_MAX_BATCH_ROW_COUNT = 2**18
#: Fewer rows than this cost less to copy together than to process apart.
_MIN_BATCH_ROW_COUNT = 2**14


@dataclass(frozen=True)
class TableInput:
    source: Source
    rows: pl.LazyFrame
    #: Of the batches: the items, the keys, and each other column under its argument's name.
    schema: pl.Schema
    items: tuple[Item, ...]
    #: The user's name for each key that defines a group: `by`, then "between".
    group_names: dict[str, str]
    break_names: dict[str, str]  #: likewise for each of `breaks`
    has_item_list: bool  #: whether `columns` is a list or a selector
    blank_test_names: list[str]  #: the columns in all of which a blank row is blank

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
    def has_common_scale(self) -> bool:
        return all(item.scale == self.items[0].scale for item in self.items)

    @cached_property
    def scale(self) -> Scale:
        """The scale of all items, for a table that requires one."""
        first = self.items[0]
        for item in self.items:
            if item.scale != first.scale:
                raise ScaleError(
                    t"{first.name!r} has the scale {first.scale}, but {item.name!r} has "
                    t"{item.scale}. Pass one list as `labels`, or make one call for each scale"
                )
        return first.scale

    @property
    def label_series(self) -> pl.Series:
        return create_label_series(self.scale)

    @property
    def item_series(self) -> pl.Series:
        names = [item.name for item in self.items]
        return pl.Series(names, dtype=pl.Enum(names))

    def read_batches(self) -> Generator[pl.DataFrame]:
        """Yield the sample's rows once, in batches that are not empty. The caller must close this.

        "frequencies" is a whole Float64 of at least 1. "subset" has no nulls, and where it is
        false, the items and the truth are null.
        """
        lenient_items = [item for item in self.items if not item.read.options.strict]
        searches = [ValidRowSearch(item, self.truth_type) for item in lenient_items]
        try:
            for batch in _resize_batches(collect_batches(self.rows)):
                if len(rows := self._prepare_rows(batch)):
                    self._validate_first_row(rows)
                    for search in searches:
                        search.search_rows(rows)
                    yield rows
        finally:
            self.source.close()
        for search in searches:
            search.require_valid_row()

    def _validate_first_row(self, rows: pl.DataFrame) -> None:
        if all(self.schema[item.column_name].is_float() for item in self.items):
            answers = {item.name: rows[item.column_name][0] for item in self.items}
            if any(item.read.find_read_index(answers[item.name]) < 0 for item in self.items):
                validate_first_answers(answers)

    def _prepare_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = drop_blank_rows(rows, self.blank_test_names)
        if "frequencies" in self.schema:
            rows = apply_frequencies(rows)
        if "subset" in self.schema:
            names = [item.column_name for item in self.items] + ["truth"] * bool(self.truth_type)
            is_selected = pl.col("subset").cast(pl.Boolean).fill_null(False)
            rows = rows.with_columns(is_selected, pl.when(is_selected).then(pl.col(names)))
        return rows


def open_table_input(
    data: Data,
    columns: IntoColumns,
    options: TableOptions | Options,
    *,
    by: IntoColumns | None = None,
    breaks: IntoColumns | None = None,
    reverse: IntoColumns | None = None,
    allows_list: bool = True,
    **single_columns: IntoColumn | None,
) -> TableInput:
    """`single_columns` has any of `truth`, `weights`, `frequencies`, `subset`, `strata`,
    `clusters` and `between`."""
    if isinstance(options, Options):
        shared = {"labels": options.scale, "classes": options.classes, "kind": options.kind}
        shared |= {"strict": options.strict, "missing": options.missing}
        options = TableOptions(shared | {"unmatched_tolerance": options.unmatched_tolerance}, {})
    argument = "columns" if allows_list else "column"
    entries = parse_columns(columns, argument)
    by_keys = {f"by {index}": key for index, key in enumerate(parse_columns(by, "by"))}
    break_keys = {f"break {i}": key for i, key in enumerate(parse_columns(breaks, "breaks"))}
    singles = {
        role: parse_column(value, role)
        for role, value in single_columns.items()
        if value is not None
    }
    source = open_source(data, [*entries, *(by_keys | break_keys | singles).values()])
    group_names = {role: resolve_single_name(source, key, "by") for role, key in by_keys.items()}
    break_names = {
        role: resolve_single_name(source, key, "breaks") for role, key in break_keys.items()
    }
    user_names = {role: resolve_single_name(source, key, role) for role, key in singles.items()}
    if "between" in user_names:
        group_names["between"] = user_names["between"]

    entry_names = [resolve_names(source, entry, argument) for entry in entries]
    validate_item_names([name for names in entry_names for name in names], argument, allows_list)
    item_entries = {
        name: entry for entry, names in zip(entries, entry_names, strict=True) for name in names
    }
    side_columns = by_keys | break_keys | singles
    root_columns, tested_names = plan_blank_test(entries, side_columns)
    rows = source.frame.select(
        *(
            entry.alias(get_item_column_name(names[0]))
            if len(names) == 1
            else entry.name.prefix(get_item_column_name(""))
            for entry, names in zip(entries, entry_names, strict=True)
        ),
        **side_columns,
        **root_columns,
    )
    schema = rows.collect_schema()
    _validate_side_types(schema)
    items = plan_items(source.frame, item_entries, schema, options, reverse)
    if source.is_pandas:
        validate_pandas_labels(rows, items, user_names.get("truth"))

    is_selector = entries[0].meta.is_column_selection() and not entries[0].meta.is_column()
    has_item_list = is_selector or len(items) > 1 or not is_single_column(columns)
    tested_names += [item.column_name for item in items]
    return TableInput(
        source, rows, schema, items, group_names, break_names, has_item_list, tested_names
    )


def open_model_input(
    data: Data,
    column: IntoColumn,
    options: TableOptions | Options,
    truth: IntoColumn,
    *,
    by: IntoColumns | None = None,
    **single_columns: IntoColumn | None,
) -> TableInput:
    """Open one column of predictions and its required `truth`."""
    columns = single_columns | {"truth": parse_column(truth, "truth")}
    return open_table_input(
        data, column, options, by=by, breaks=None, reverse=None, allows_list=False, **columns
    )


def _describe_column(schema: pl.Schema, name: str) -> ColumnType | None:
    return describe_dtype(schema[name]) if name in schema else None


def _validate_side_types(schema: pl.Schema) -> None:
    if any(dtype == pl.Object for dtype in schema.values()):
        raise ColumnTypeError(t"a table cannot read a column of Object. Convert it to text")
    if weights_type := _describe_column(schema, "weights"):
        validate_weights_type(weights_type)
    dtype = schema.get("frequencies", pl.Null())
    if not (dtype.is_numeric() or dtype in (pl.String, pl.Null)):
        raise ColumnTypeError(t"`frequencies` must be a column of whole numbers; got {dtype}")
    if (dtype := schema.get("subset", pl.Null())) not in (pl.Boolean, pl.Null):
        raise ColumnTypeError(
            t"`subset` must be a Boolean column or a condition, such as pl.col('age') >= 75; "
            t"got {dtype}"
        )


def _resize_batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    pending: list[pl.DataFrame] = []
    pending_count = 0
    for frame in frames:
        pending.append(frame)
        pending_count += len(frame)
        if pending_count >= _MIN_BATCH_ROW_COUNT:
            yield from pl.concat(pending).iter_slices(_MAX_BATCH_ROW_COUNT)
            pending, pending_count = [], 0
    if pending_count:
        yield pl.concat(pending)
