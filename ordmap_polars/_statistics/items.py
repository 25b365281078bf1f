"""Plans how each item of a table is read."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

import polars as pl

from ordmap_polars._core.calls import Call, inherit_scale
from ordmap_polars._core.options import Options
from ordmap_polars._core.read_plan import ReadPlan, plan_read
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series, describe_dtype
from ordmap_polars._polars.expressions import find_result_scale, gives_probabilities
from ordmap_polars._statistics.table_columns import Selection, get_item_column_name, parse_columns
from ordmap_polars._statistics.table_options import TableOptions
from ordmap_polars._statistics.wide_columns import (
    suggest_struct_in_errors,
    validate_not_distribution,
)
from ordmap_polars.exceptions import ArgumentError, OrdmapError, ScaleError


@dataclass(frozen=True)
class Item:
    """A column of answers or probabilities."""

    name: str  #: the user's
    read: ReadPlan
    scale: Scale  #: without `missing` labels
    is_reversed: bool
    is_sole: bool
    has_own_classes: bool  #: whether `classes` is a mapping with an entry for this item
    is_chained: bool  #: whether it is a call's result, which is probabilities in scale order

    @property
    def column_name(self) -> str:
        return get_item_column_name(self.name)

    @property
    def label_series(self) -> pl.Series:
        return create_label_series(self.scale)

    def prefix_errors(self) -> AbstractContextManager[None]:
        """Name this item in errors, if there are several."""
        return _prefix_errors(None if self.is_sole else self.name)


def plan_items(
    selection: Selection, table_options: TableOptions, reverse: object
) -> tuple[Item, ...]:
    expressions, schema = selection.item_expressions, selection.schema
    table_options.validate_item_names(list(expressions))
    dtypes = {name: schema[get_item_column_name(name)] for name in expressions}
    truth_type = describe_dtype(schema["truth"]) if "truth" in schema else None
    reversed_names = _find_reversed_names(reverse, dtypes)
    is_sole, items = len(expressions) == 1, []
    # With `labels` and no `truth`, floats are answers, and an error has another cause.
    suspect_dtypes = dtypes if truth_type or not table_options.has_labels else {}
    for name, expression in expressions.items():
        is_chained = gives_probabilities(expression)
        with suggest_struct_in_errors(suspect_dtypes), _prefix_errors(None if is_sole else name):
            options = table_options.parse_item_options(name)
            if is_chained:
                options = _inherit_options(options, expression, selection.source.frame)
            elif truth_type is None and _holds_answers(dtypes[name], options):
                options = replace(options, kind="answers")
            read = plan_read(describe_dtype(dtypes[name]), options, truth_type)
        if read.scale is None:
            raise ScaleError(
                t"the positions of {name!r} have no names: pass `labels`, lowest first"
            )
        item = Item(
            name,
            read,
            read.scale,
            is_reversed=name in reversed_names,
            is_sole=is_sole,
            has_own_classes=table_options.has_entry("classes", name),
            is_chained=is_chained,
        )
        items.append(item)
    return tuple(items)


def validate_float_answers(items: Sequence[Item], rows: pl.DataFrame) -> None:
    """Raise if the items' values in the first row are not answers, but one distribution."""
    if len(items) > 1 and all(item.read.column_type.category == "float" for item in items):
        values = {item.name: rows[item.column_name][0] for item in items}
        if any(item.read.find_read_index(values[item.name]) < 0 for item in items):
            validate_not_distribution(values)


def _find_reversed_names(reverse: object, dtypes: dict[str, pl.DataType]) -> set[str]:
    if not (entries := parse_columns(reverse, "reverse")):
        return set()
    items, reversed_names = pl.LazyFrame(schema=dtypes), set()
    for entry in entries:
        try:
            names = items.select(entry).collect_schema().names()
        except pl.exceptions.ColumnNotFoundError:
            names = []
        if not names or not entry.meta.is_column_selection():
            raise ArgumentError(
                t"`reverse` must name items of `columns`, {list(dtypes)!r}; got {entry}"
            )
        reversed_names.update(names)
    return reversed_names


def _inherit_options(options: Options, expression: pl.Expr, frame: pl.LazyFrame) -> Options:
    """Read a call's result as a chained call would, without the table's `classes` and `kind`."""
    call = Call("probs", replace(options, classes=None), frozendict())
    return inherit_scale(call, find_result_scale(expression, frame)).options


def _holds_answers(dtype: pl.DataType, options: Options) -> bool:
    if dtype in (pl.String, pl.Null):  # text can also hold probabilities
        return options.kind is None and options.scale is not None
    is_label = dtype.is_numeric() or dtype in (pl.Categorical, pl.Boolean)
    return is_label and options.kind in (None, "probabilities")


@contextmanager
def _prefix_errors(name: str | None) -> Iterator[None]:
    try:
        yield
    except OrdmapError as error:
        if name is None:
            raise
        raise type(error)(f"in the column {name!r}, {error}") from None
