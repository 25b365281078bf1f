"""Detects an item of which `strict=False` leaves out every row."""

from dataclasses import replace

import polars as pl

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._statistics.items import Item
from ordmap_polars._statistics.row_scores import create_scorer
from ordmap_polars.exceptions import OrdmapError

#: Most items have a valid row among the first few, so that the rest need no second evaluation.
_FIRST_ROW_COUNT = 256


class ValidRowSearch:
    """Evaluates an item's rows until one is valid, and keeps the error of the first that is not."""

    def __init__(self, item: Item, truth_type: ColumnType | None) -> None:
        self._item, self._truth_type = item, truth_type
        self._has_valid_row = False
        self._first_error: OrdmapError | None = None

    def search_rows(self, rows: pl.DataFrame) -> None:
        if self._has_valid_row:
            return
        read = self._item.read
        with self._item.prefix_errors():
            self._has_valid_row = any(
                self._evaluate_rows(part, read).count()
                for part in (rows[:_FIRST_ROW_COUNT], rows[_FIRST_ROW_COUNT:])
            )
        if not self._has_valid_row and self._first_error is None:
            try:
                self._evaluate_rows(rows, replace(read, options=replace(read.options, strict=True)))
            except OrdmapError as error:
                self._first_error = error

    def require_valid_row(self) -> None:
        """Raise if rows were invalid and none was valid. Unanswered rows are neither."""
        if self._has_valid_row or self._first_error is None:
            return
        cause = str(self._first_error).partition(". Or pass strict=False")[0]
        with self._item.prefix_errors():
            raise type(self._first_error)(f"strict=False would leave out every row: {cause}")

    def _evaluate_rows(self, rows: pl.DataFrame, read: ReadPlan) -> pl.Series:
        """The result is null for a row that a table leaves out."""
        inputs = {"p": rows[self._item.column_name]}
        if self._truth_type:
            inputs["truth"] = rows["truth"]
        name = "rps" if self._truth_type else "risk"
        return create_scorer(name, read, self._truth_type).evaluate(inputs)
