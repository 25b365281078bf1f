"""Lays arrays of results out as a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.table_input import TableInput
from ordmap_polars.exceptions import ArgumentError

_COUNT_NAMES = ("n", "n_reference")


class CodedArray(NamedTuple):
    """An array of values of any type."""

    dictionary: pl.Series
    indices: Array  #: integers, or floats with NaN for a null


def create_table(
    table_input: TableInput,
    group_keys: pl.DataFrame,
    axes: Mapping[str, pl.Series],
    values: Mapping[str, Array | CodedArray],
    mask: Array | None = None,
) -> pl.DataFrame:
    """Return a row for each group and each combination of `axes`, or those that `mask` marks.

    Each array broadcasts to (group count, *axis lengths), and may add axes if `axes` is empty.
    NaN becomes null, and a count an integer.
    """
    shapes = [(x.indices if isinstance(x, CodedArray) else x).shape for x in values.values()]
    shape = (len(group_keys), *map(len, axes.values()))
    if not axes:
        shape += np.broadcast_shapes(*shapes)[1:]
    group_indices, *axis_indices = np.indices(shape, np.uint32, sparse=True)
    columns: dict[str, Array | CodedArray] = {
        name: CodedArray(axis, indices)
        for (name, axis), indices in zip(axes.items(), axis_indices, strict=False)
    } | dict(values)
    if "item" in table_input.group_names.values() and len(table_input.items) == 1:
        columns.pop("item", None)  # long data names its items itself
    _validate_names(table_input, list(columns))
    keys = {
        name: CodedArray(group_keys[key], group_indices)
        for key, name in table_input.group_names.items()
    }

    def flatten(array: Array) -> Array:
        full = np.broadcast_to(array, shape)
        if mask is not None:
            return np.asarray(full[np.broadcast_to(mask, shape)])
        return array.reshape(-1) if array.shape == shape else full.ravel()

    def create_column(name: str, array: Array | CodedArray) -> pl.Series:
        if isinstance(array, CodedArray):
            codes = array.indices
            codes = codes if codes.dtype.kind == "f" else codes.astype(np.uint32, copy=False)
            indices = pl.Series(flatten(codes), nan_to_null=True).cast(pl.UInt32)
            return array.dictionary.gather(indices).alias(name)
        if name not in _COUNT_NAMES:
            return pl.Series(name, flatten(array), nan_to_null=True)
        counts = np.rint(array)
        counts = counts if np.isnan(counts).any() else counts.astype(np.int64)
        return pl.Series(name, flatten(counts), nan_to_null=True).cast(pl.Int64)

    return pl.DataFrame([create_column(name, array) for name, array in (keys | columns).items()])


def stack_values(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Join the arrays of each item along a new axis, after that of the groups."""
    return {
        name: np.stack(np.broadcast_arrays(*(part[name] for part in parts)), axis=1)
        for name in parts[0]
    }


def concatenate_values(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Join the arrays of each item along the axis after that of the groups.

    An item's arrays have that axis at the length of its longest, or at a length of 1.
    """
    if len(parts) == 1:
        return dict(parts[0])
    lengths = [max(array.shape[1] for array in part.values()) for part in parts]
    return {
        name: np.hstack(
            [
                part[name].repeat(length // part[name].shape[1], axis=1)
                for part, length in zip(parts, lengths, strict=True)
            ]
        )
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
