"""Detects a label, such as "None", that pandas' readers have turned into NaN."""

from collections.abc import Sequence

import polars as pl

from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._statistics.items import Item
from ordmap_polars._statistics.table_columns import Selection
from ordmap_polars.exceptions import InvalidRowError

#: The default `na_values` of `pandas.read_csv` and `read_excel` that could be a label.
#: Labels match in any case.
_NULL_SPELLINGS = ("None", "NA", "N/A", "<NA>", "#N/A", "#NA", "null", "NaN")


def validate_pandas_labels(selection: Selection, items: Sequence[Item]) -> None:
    rows, truth_name = selection.rows, selection.side_names.get("truth")
    for item in items:
        if item.read.kind.name == "answers":
            _validate_column(rows.select(item.column_name), item.name, item.read)
    if truth_name is not None:
        _validate_column(rows.select("truth"), truth_name, items[0].read)


def _validate_column(column: pl.LazyFrame, name: str, read: ReadPlan) -> None:
    """Raise if a label that pandas reads as NaN never occurs in `column`, but a null does.

    A `missing` label is exempt, as it is left out either way.
    """
    spellings = [text for text in _NULL_SPELLINGS if read.find_result_index(text) >= 0]
    if not spellings:
        return
    values = column.collect().to_series()
    if isinstance(values.dtype, pl.List | pl.Array):
        values = values.drop_nulls().explode(empty_as_null=False)
    # Numbers are the codes of value labels, which pandas leaves as they are.
    holds_codes = values.dtype.is_numeric() and read.full_scale and read.full_scale.codes
    if holds_codes or not values.has_nulls():
        return
    found_indices = set(map(read.find_result_index, values.unique()))
    for text in spellings:
        if read.find_result_index(text) not in found_indices:
            raise InvalidRowError(
                t"the label {text!r} never occurs in the column {name!r}, but nulls do, and pandas "
                t"reads {text!r} as a null by default. Read the file with keep_default_na=False; "
                t"or, if the nulls are unanswered, pass pl.from_pandas(data)"
            )
