"""NumPy operations that the tables share. NaN stands for a null."""

import ctypes
import math
from typing import Any, cast

import numpy as np

from ordmap_polars._compiler.language import Callback, Record, Span
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._compiler.states import State
from ordmap_polars._statistics.kernels.scatter import ScatterTask, run_scatter

type Array = np.ndarray[Any, np.dtype[Any]]

_CACHE_LINE_SIZE = 64


def allocate_sums(row_count: int, row_size: int) -> Array:
    """Return zeros that start at a cache line, so that no `Totals` among them straddles two."""
    size = row_count * row_size
    floats = np.zeros(size + _CACHE_LINE_SIZE // 8)
    start = -floats.ctypes.data % _CACHE_LINE_SIZE // 8
    return floats[start : start + size].reshape(row_count, row_size)


def divide(numerator: Array | float, denominator: Array) -> Array:
    """Return the quotient, or NaN where `denominator` is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def sum_by_index(values: Array, indices: Array, count: int) -> Array:
    """Return `count` rows, each the sum of the rows of `values` that have its index."""
    if len(indices) == count and np.array_equal(indices, np.arange(count)):
        return values
    sums = np.zeros((count, *values.shape[1:]))
    add_by_index(sums, values, indices)
    return sums


def add_by_index(sums: Array, values: Array, indices: Array) -> None:
    """Add `values[i]` to `sums[indices[i]]`, several times quicker than `np.add.at` does."""
    indices = np.ascontiguousarray(indices, np.int64)
    assert values.shape == (len(indices), *sums.shape[1:])
    assert sums.dtype == np.float64
    assert indices.min(initial=0) >= 0
    assert indices.max(initial=-1) < len(sums)
    run_task(
        run_scatter,
        ScatterTask(width=math.prod(sums.shape[1:])),
        values=np.ascontiguousarray(values, np.float64),
        indices=indices,
        sums=sums,
    )


def expand_ranges(starts: Array, lengths: Array) -> Array:
    """Return the integers of each range, concatenated."""
    shifts = starts - (lengths.cumsum() - lengths)
    return np.asarray(np.arange(lengths.sum()) + shifts.repeat(lengths))


def view_array(array: Array | State | None) -> Span[Any]:
    """Return a span that keeps a contiguous array alive, or an empty span for None.

    The elements of a `State` view are its states.
    """
    if array is None:
        return Span(0, 0)
    element_size = 1
    if isinstance(array, State):
        element_size, array = array.floats.shape[-1], cast(Array, array.floats)
    assert array.flags.c_contiguous
    span: Span[Any] = Span(array.ctypes.data, array.size // element_size)
    span.owner = array
    return span


def attach_arrays(task: Record, **arrays: Array | State | None) -> None:
    """Point the task's spans at `arrays`."""
    task.attach(**{name: view_array(array) for name, array in arrays.items()})


def run_task(entry: Any, task: Record, **arrays: Array | State | None) -> None:
    """Attach `arrays` to the task, and run an entry kernel on it without the GIL."""
    attach_arrays(task, **arrays)
    Callback(link_kernels([entry], optimization_level=3)[0])(ctypes.addressof(task), 0)
