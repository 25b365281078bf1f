"""The input of every table: its items, and its rows in batches."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series, describe_dtype
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._polars.unstable import collect_batches
from ordmap_polars._statistics.discarded_rows import ValidRowSearch
from ordmap_polars._statistics.items import Item, plan_items, validate_float_answers
from ordmap_polars._statistics.pandas_nulls import validate_pandas_labels
from ordmap_polars._statistics.row_filters import apply_frequencies, drop_blank_rows
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_columns import (
    IntoColumn,
    IntoColumns,
    Selection,
    select_table_columns,
)
from ordmap_polars._statistics.table_options import TableOptions
from ordmap_polars.exceptions import ScaleError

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
    _selection: Selection
    items: tuple[Item, ...]

    @property
    def schema(self) -> pl.Schema:
        """Of the batches: the items, the keys, and each other column under its argument's name."""
        return self._selection.schema

    @property
    def has_item_list(self) -> bool:
        """Whether `columns` is a list or a selector."""
        return self._selection.has_item_list

    @cached_property
    def group_names(self) -> dict[str, str]:
        """The user's name for each key that defines a group: "by 0" and so on, then "between"."""
        return self._find_user_names("by ", "between")

    @cached_property
    def break_names(self) -> dict[str, str]:
        return self._find_user_names("break ")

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
            for batch in _resize_batches(collect_batches(self._selection.rows)):
                if len(rows := self._prepare_rows(batch)):
                    validate_float_answers(self.items, rows)
                    for search in searches:
                        search.search_rows(rows)
                    yield rows
        finally:
            self._selection.source.close()
        for search in searches:
            search.require_valid_row()

    def _find_user_names(self, *prefixes: str) -> dict[str, str]:
        names = self._selection.side_names
        return {role: name for role, name in names.items() if role.startswith(prefixes)}

    def _prepare_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = drop_blank_rows(rows, self._selection.blank_test_names)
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
    options: TableOptions,
    *,
    by: IntoColumns | None = None,
    breaks: IntoColumns | None = None,
    reverse: IntoColumns | None = None,
    allows_list: bool = True,
    **single_columns: IntoColumn | None,
) -> TableInput:
    """`single_columns` has any of `truth`, `weights`, `frequencies`, `subset`, `strata`,
    `clusters` and `between`."""
    side_arguments = {"by": by, "breaks": breaks, **single_columns}
    selection = select_table_columns(data, columns, side_arguments, allows_list)
    items = plan_items(selection, options, reverse)
    if selection.source.is_pandas:
        validate_pandas_labels(selection, items)
    return TableInput(selection, items)


def open_model_input(
    data: Data,
    column: IntoColumn,
    options: TableOptions,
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
