"""A banner table: each item's figures for the whole sample and for the groups of several breaks."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_choice, parse_confidence, parse_number
from ordmap_polars._core.summaries import SUMMARY_NAMES
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.banner import Break, aggregate_banner
from ordmap_polars._statistics.banner_figures import BannerRows, BannerSettings, compute_figures
from ordmap_polars._statistics.item_scales import list_result_scales, parse_item_summaries
from ordmap_polars._statistics.missing_labels import keep_missing_labels
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import IntoColumn, IntoColumns, Item, open_table_input
from ordmap_polars._statistics.table_options import (
    ItemClasses,
    ItemKind,
    ItemLabels,
    ItemMissing,
    parse_table_options,
)
from ordmap_polars._statistics.table_output import CodedArray, concatenate_values, create_table
from ordmap_polars._statistics.variance import SingleCluster, parse_single_cluster


def crosstab(
    data: Data,
    columns: IntoColumns,
    breaks: IntoColumns | None = None,
    *,
    min_n: float = 30,
    include_missing: bool = False,
    top: int | None = None,
    bottom: int | None = None,
    scores: Iterable[Any] | None = None,
    weights: IntoColumn | None = None,
    frequencies: IntoColumn | None = None,
    by: IntoColumns | None = None,
    subset: IntoColumn | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    single_cluster: SingleCluster = "error",
    confidence: float = 0.95,
    reverse: IntoColumns | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Compute a banner table, with significance letters, in one pass.

    `format_crosstab` turns it into the wide table that people read.

    Parameters
    ----------
    breaks
        The columns whose groups stand side by side. A row with a null counts only in the Total.
    min_n
        A group with a smaller `effective_n` has null estimates, and is not tested.
    include_missing
        Whether each `missing` label gets a row, and counts in the base of all shares. Nulls stay
        out, and the mean leaves out both.
    confidence
        The level of the tests.
    top, bottom, scores
        See `summarize_items`.
    data, columns, weights, frequencies, by, subset
        See `shares`.
    strata, clusters, single_cluster, reverse, labels, missing
        See `shares`.
    classes, kind, strict, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group of `by`, item, statistic and group of a break: the `by` columns, and
        `item, statistic, break, group, letter, estimate, se, higher_than, n, weighted_n,
        effective_n`. The statistics are each label, "top", "bottom", "net" and "mean", and then any
        `missing` labels. The whole sample comes first, with "Total" as its `break` and `group`.

    Notes
    -----
    `higher_than` joins the letters of the same break's groups that this group exceeds, by the test
    of `compare_groups`, with Holm's correction over that statistic's pairs in the break.
    `effective_n` is Kish's: (sum of w)^2 / sum of w^2.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"age": ["old"] * 40 + ["young"] * 40, "q": [1] * 30 + [2] * 50})
    >>> table = om.crosstab(df, "q", breaks="age", labels=[1, 2]).filter(statistic="top")
    >>> table.select("group", "letter", "estimate", "higher_than").rows()
    [('Total', None, 0.625, ''), ('old', 'A', 0.25, ''), ('young', 'B', 1.0, 'A')]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    settings = BannerSettings(parse_number(min_n, "min_n", 0, np.inf), parse_confidence(confidence))
    include_missing = parse_choice(include_missing, "include_missing", (True, False))
    allows_single_cluster = parse_single_cluster(single_cluster)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        breaks=breaks,
        reverse=reverse,
        weights=weights,
        frequencies=frequencies,
        subset=subset,
        strata=strata,
        clusters=clusters,
    )
    items = table_input.items
    summaries = parse_item_summaries(items, top, bottom, scores)
    # An item with its `missing` labels has another base, and so sums of its own.
    wholes = {
        index: keep_missing_labels(item) for index, item in enumerate(items) if include_missing
    }
    wholes = {index: whole for index, whole in wholes.items() if whole is not items[index]}
    all_items = (*items, *wholes.values())
    banner = aggregate_banner(replace(table_input, items=all_items), allows_single_cluster)

    whole_indices = {index: len(items) + offset for offset, index in enumerate(wholes)}
    names, parts = [], []
    for index, scale in enumerate(list_result_scales(items)):
        names.append([*scale.texts, *SUMMARY_NAMES])
        rows = BannerRows.create(index, summaries[index])
        parts.append(compute_figures(banner, rows, settings))
        if whole := wholes.get(index):
            whole_rows, missing_names = _include_missing_rows(items[index], whole, rows)
            whole_rows = replace(whole_rows, item_index=whole_indices[index])
            figures, mean_index = compute_figures(banner, whole_rows, settings), len(names[-1]) - 1
            for name, array in figures.items():
                array[:, mean_index] = parts[-1][name][:, mean_index]
            parts[-1] = figures
            names[-1] += missing_names
    values = _list_columns(table_input.item_series, names, banner.breaks, concatenate_values(parts))
    return create_table(table_input, banner.by_keys, {}, values)


def _include_missing_rows(
    item: Item, whole: Item, rows: BannerRows
) -> tuple[BannerRows, list[str]]:
    """Return the rows for the sums of `whole`, and the names of those that it adds."""
    kept = np.array(item.read.kept_indices[:: -1 if item.is_reversed else 1])
    missing = np.setdiff1d(np.arange(len(whole.scale)), kept)
    coefficients = np.zeros((len(SUMMARY_NAMES), len(whole.scale)))
    coefficients[:, kept] = rows.coefficients
    order = np.concatenate([kept, len(whole.scale) + np.arange(len(SUMMARY_NAMES)), missing])
    missing_names = [whole.scale.texts[index] for index in missing]
    return replace(rows, coefficients=coefficients, order=order), missing_names


def _list_columns(
    item_series: pl.Series, names: list[list[str]], breaks: list[Break], figures: dict[str, Array]
) -> dict[str, Array | CodedArray]:
    """`figures` are by `by` group, statistic of any item, and group of any break."""

    def create_axis(values: list[Any], shape: tuple[int, ...]) -> CodedArray:
        return CodedArray(pl.Series(values, dtype=pl.String), np.arange(len(values)).reshape(shape))

    item_indices = np.arange(len(names)).repeat(list(map(len, names)))
    higher_than = figures["higher_than"]
    return {
        "item": CodedArray(item_series, item_indices[None, :, None]),
        "statistic": create_axis([name for entry in names for name in entry], (1, -1, 1)),
        "break": create_axis([entry.name for entry in breaks for _ in entry.values], (1, 1, -1)),
        "group": create_axis([value for entry in breaks for value in entry.values], (1, 1, -1)),
        "letter": create_axis([None, *(x for entry in breaks for x in entry.letters)], (1, 1, -1)),
        **figures,
        "higher_than": create_axis(higher_than.ravel().tolist(), higher_than.shape),
    }
