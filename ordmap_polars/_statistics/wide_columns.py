"""Detects one distribution's columns that were passed as a list of items."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from string.templatelib import Template

import polars as pl

from ordmap_polars.exceptions import ColumnTypeError, OrdmapError

_SUM_TOLERANCE = 0.05


def suggest_struct(names: Sequence[str]) -> Template:
    listed = sum((t"{name!r}, " for name in names[:-1]), t"")  # apart, as a long value is abridged
    return (
        t"If each column holds one label's probabilities, pass them as one: "
        t"pl.struct({listed}{names[-1]!r})"
    )


@contextmanager
def suggest_struct_in_errors(item_dtypes: Mapping[str, pl.DataType]) -> Iterator[None]:
    try:
        yield
    except OrdmapError as error:
        if len(item_dtypes) < 2 or not all(dtype.is_float() for dtype in item_dtypes.values()):
            raise
        remedy = OrdmapError(suggest_struct(list(item_dtypes)))
        raise type(error)(f"{error}. {remedy}") from None


def validate_not_distribution(answers: Mapping[str, object]) -> None:
    """Raise if several items' values in one row are a distribution."""
    values = [value for value in answers.values() if isinstance(value, float) and 0 <= value < 1]
    if len(values) == len(answers) and abs(sum(values) - 1) <= _SUM_TOLERANCE:
        raise ColumnTypeError(
            t"a list of columns is a list of items, but a row's values {values!r} are not answers. "
            t"{suggest_struct(list(answers))}"
        )
