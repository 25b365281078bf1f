"""The thresholds of split conformal prediction."""

import math
from contextlib import closing
from fractions import Fraction
from typing import Literal, TypedDict, Unpack, overload

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_choice, parse_coverage
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.cells import sort_keys
from ordmap_polars._statistics.key_index import KeyIndex, select_columns
from ordmap_polars._statistics.reading_check import read_checked_batches
from ordmap_polars._statistics.row_scores import create_scorer, score_rows
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    IntoColumns,
    TableInput,
    open_model_input,
)
from ordmap_polars._statistics.table_options import (
    ItemClasses,
    ItemKind,
    ItemLabels,
    ItemMissing,
    parse_table_options,
)
from ordmap_polars._statistics.table_output import create_table
from ordmap_polars.exceptions import InvalidRowError


class _CommonArguments(TypedDict, total=False):
    coverage: float
    labels: ItemLabels
    classes: ItemClasses
    kind: ItemKind
    strict: bool
    missing: ItemMissing
    unmatched_tolerance: float | None


@overload
def conformal_threshold(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    per_label: Literal[False] = False,
    by: None = None,
    **arguments: Unpack[_CommonArguments],
) -> float: ...
@overload
def conformal_threshold(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    per_label: Literal[True],
    by: None = None,
    **arguments: Unpack[_CommonArguments],
) -> list[float]: ...
@overload
def conformal_threshold(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    per_label: bool = False,
    by: IntoColumns,
    **arguments: Unpack[_CommonArguments],
) -> pl.DataFrame: ...
def conformal_threshold(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    coverage: float = 0.9,
    per_label: bool = False,
    by: IntoColumns | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> float | list[float] | pl.DataFrame:
    """Return the threshold at which `conformal_interval` holds the truth with this probability.

    By default that probability is an average over all rows: a rare label or a segment can be
    covered far less often. The rows must be ones that the model was not fitted to, drawn like
    those to be predicted. One score for each row is held in memory.

    Parameters
    ----------
    coverage
        The probability, above 0 and at most 1.
    per_label
        Whether the probability must hold for each true label. The threshold is then a list, with
        an entry for each label that comes from the rows with that truth.
    by
        The columns that define segments, in each of which the probability must hold.
    column, truth
        See `compare`.
    data
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    float, list of float or pl.DataFrame
        The threshold. With too few rows it is infinity, which admits every label that it applies
        to. With `by`, a row for each group, to join: the `by` columns, and `threshold, n`.

    Notes
    -----
        the ceil((n + 1) * coverage)-th smallest rps of the n rows

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.75, 0.25]] * 18, "y": [1, 2] * 9})
    >>> om.conformal_threshold(df, "p", truth="y", labels=[1, 2])
    0.5625
    >>> om.conformal_threshold(df, "p", truth="y", labels=[1, 2], per_label=True)
    [0.0625, 0.5625]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    coverage = parse_coverage(coverage)
    per_label = parse_choice(per_label, "per_label", (True, False))
    table_input = open_model_input(data, column, options, truth, by=by)
    threshold_count = len(table_input.scale) if per_label else 1
    key_index = KeyIndex()
    scores, cell_indices = _read_scores(table_input, key_index, threshold_count)
    if table_input.group_names and not len(scores):
        raise InvalidRowError(
            t"`conformal_threshold` with `by` needs a row with probabilities and a truth, but "
            t"`data` has none. Check `column` and `truth` for nulls"
        )
    cell_count = max(key_index.key_count, 1) * threshold_count
    scores, row_counts = _sort_by_cell(scores, cell_indices, cell_count)
    thresholds = _select_thresholds(scores, row_counts, coverage).reshape(-1, threshold_count)
    if not table_input.group_names:
        return list(map(float, thresholds[0])) if per_label else float(thresholds.item())

    sorted_indices, keys = sort_keys(pl.concat(key_index.key_frames), list(table_input.group_names))
    order = np.argsort(sorted_indices)
    thresholds, row_counts = thresholds[order], row_counts.reshape(thresholds.shape)[order]
    values = {"threshold": thresholds[:, 0], "n": row_counts.sum(1)}
    table = create_table(table_input, keys, {}, values)
    return table.with_columns(threshold=pl.Series(thresholds).arr.to_list()) if per_label else table


def _read_scores(
    table_input: TableInput, key_index: KeyIndex, threshold_count: int
) -> tuple[Array, Array]:
    """Return each usable row's `rps`, and its cell: its group, then its threshold's index.

    The cell indices are empty if all rows share a threshold.
    """
    item = table_input.items[0]
    scorer = create_scorer("rps", item.read, table_input.truth_type)
    score_parts, index_parts = [np.empty(0)], [np.empty(0, np.int64)]
    with closing(read_checked_batches(table_input)) as batches:
        for rows in batches:
            scores = score_rows(scorer, item, rows)
            is_usable = ~np.isnan(scores)
            score_parts.append(scores if is_usable.all() else scores[is_usable])
            terms = [scorer.find_truth_indices(rows["truth"])] if threshold_count > 1 else []
            if table_input.group_names:
                groups = key_index.find_indices(select_columns(rows, table_input.group_names))
                terms.append(groups * np.int64(threshold_count))
            if terms:
                index_parts.append(np.sum(terms, axis=0)[is_usable])
    return np.concatenate(score_parts), np.concatenate(index_parts)


def _sort_by_cell(scores: Array, cell_indices: Array, cell_count: int) -> tuple[Array, Array]:
    """Also return each cell's row count."""
    if cell_count == 1:
        return scores, np.array([len(scores)])
    # NumPy's stable sort of narrow integers is a radix sort.
    order = np.argsort(cell_indices.astype(np.min_scalar_type(cell_count)), kind="stable")
    return scores[order], np.bincount(cell_indices, minlength=cell_count)


def _select_thresholds(scores: Array, row_counts: Array, coverage: float) -> Array:
    """`scores` has each cell's rows in turn, and is partitioned in place."""
    fraction = Fraction(str(coverage))  # so that 100 x 0.55 is 55
    distinct_counts, indices = np.unique(row_counts, return_inverse=True)
    ranks = np.array([math.ceil((count + 1) * fraction) for count in distinct_counts.tolist()])
    ranks, stops = ranks[indices], row_counts.cumsum()
    thresholds = np.full(len(row_counts), math.inf)
    for cell in np.flatnonzero(ranks <= row_counts):
        cell_scores = scores[stops[cell] - row_counts[cell] : stops[cell]]
        cell_scores.partition(ranks[cell] - 1)
        thresholds[cell] = cell_scores[ranks[cell] - 1]
    return thresholds
