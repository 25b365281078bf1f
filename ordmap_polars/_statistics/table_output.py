"""Lays arrays of results out as a table."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.table_input import TableInput
from ordmap_polars.exceptions import ArgumentError


def create_table(
    table_input: TableInput,
    group_keys: pl.DataFrame,
    axes: Mapping[str, pl.Series],
    values: Mapping[str, Array],
    mask: Array | None = None,
) -> pl.DataFrame:
    """Return a row for each group and each combination of `axes`, or those that `mask` marks.

    Each array broadcasts to (group count, *axis lengths). NaN becomes null, and "n" an integer.
    """
    shape = (len(group_keys), *map(len, axes.values()))
    _validate_names(table_input, [*axes, *values])

    def flatten(array: Array) -> Array:
        full = np.broadcast_to(array, shape)
        return full.ravel() if mask is None else full[mask]

    group_indices, *axis_indices = map(flatten, np.indices(shape, np.uint32, sparse=True))
    columns = [
        group_keys[key].gather(group_indices).alias(name)
        for key, name in table_input.group_names.items()
    ]
    for (name, axis), indices in zip(axes.items(), axis_indices, strict=True):
        columns.append(axis.gather(indices).alias(name))
    for name, array in values.items():
        numbers = flatten(array.astype(np.int64) if name == "n" else array)
        columns.append(pl.Series(name, numbers, nan_to_null=True))
    return pl.DataFrame(columns)


def stack_values(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Join the arrays of each item along a new axis, after that of the groups."""
    return {
        name: np.stack(np.broadcast_arrays(*(part[name] for part in parts)), axis=1)
        for name in parts[0]
    }


def _validate_names(table_input: TableInput, own_names: list[str]) -> None:
    name_counts = Counter([*table_input.group_names.values(), *own_names])
    for key, name in reversed(table_input.group_names.items()):
        if name_counts[name] > 1:
            argument = key.split()[0]
            raise ArgumentError(
                t"`{argument}` names {name!r}, which the table has already. Rename it: "
                t"{argument}=pl.col({name!r}).alias('group')"
            )
