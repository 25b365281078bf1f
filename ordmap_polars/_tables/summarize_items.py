"""The top share, bottom share, net share and mean of each item."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars._core.summaries import SUMMARY_NAMES
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.intervals import complete_summaries
from ordmap_polars._statistics.item_scales import parse_item_summaries
from ordmap_polars._statistics.prediction_powered import estimate_with_predictions
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.survey_sums import (
    SurveySums,
    aggregate_items,
    count_answers,
)
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    IntoColumns,
    open_table_input,
)
from ordmap_polars._statistics.table_options import (
    ItemClasses,
    ItemKind,
    ItemLabels,
    ItemMissing,
    parse_table_options,
)
from ordmap_polars._statistics.table_output import (
    create_table,
    stack_values,
)
from ordmap_polars._statistics.variance import (
    Estimates,
    SingleCluster,
    estimate_means,
    parse_single_cluster,
)


def summarize_items(
    data: Data,
    columns: IntoColumns,
    *,
    top: int | None = None,
    bottom: int | None = None,
    scores: Iterable[Any] | None = None,
    truth: IntoColumn | None = None,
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
    """Estimate each item's top, bottom and net share and its mean, with intervals.

    The Net Promoter Score is `net` with `top=2, bottom=7` on the scale 0 to 10.

    Parameters
    ----------
    top, bottom
        How many labels count from each end of the scale. The default is min(2, K // 2).
    scores
        One number per label, for the mean. The default is the labels' values if they are numbers,
        or else their codes if those are consecutive, or else 1 to K.
    data, columns, truth, weights, frequencies, by, subset
        See `shares`.
    strata, clusters, single_cluster, confidence, reverse, labels, missing
        See `shares`.
    classes, kind, strict, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, item and statistic: the `by` columns, and
        `item, statistic, estimate, se, lower, upper, n`. The statistics are "top", "bottom", "net"
        and "mean".

    Notes
    -----
        top, bottom = sum of share[k] over the labels at that end
        net = top - bottom
        mean = sum of scores[k] * share[k]

    `top` and `bottom` get Wilson's interval. `net` and `mean` get a t interval, after one answer
    is added at each end of the scale.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"recommend": [10, 9, 9, 7, 3]})
    >>> table = om.summarize_items(df, "recommend", labels=range(11), top=2, bottom=7)
    >>> table.select("statistic", pl.col("estimate", "se").round(2)).rows()
    [('top', 0.6, 0.24), ('bottom', 0.2, 0.2), ('net', 0.4, 0.4), ('mean', 7.6, 1.25)]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = parse_confidence(confidence)
    allows_single_cluster = parse_single_cluster(single_cluster)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        truth=truth,
        weights=weights,
        frequencies=frequencies,
        subset=subset,
        strata=strata,
        clusters=clusters,
    )
    items = table_input.items
    summaries = parse_item_summaries(items, top, bottom, scores)
    coefficients = [np.array(entry.list_coefficients()) for entry in summaries]
    if truth is None:
        survey = aggregate_items(table_input, allows_single_cluster)
        cells = survey.cells
        results = [_estimate_item(survey, *entry) for entry in enumerate(coefficients)]
    else:
        cells, corrected = estimate_with_predictions(table_input, coefficients)
        results = [(item.estimates, item.inside_counts) for item in corrected]
    parts = []
    for item, item_summaries, (estimates, inside_counts) in zip(
        items, summaries, results, strict=True
    ):
        part = complete_summaries(estimates, inside_counts, item_summaries, confidence)
        parts.append(part | {"n": count_answers(table_input, item, estimates.totals.row_count)})
    axes = {"item": table_input.item_series, "statistic": pl.Series(SUMMARY_NAMES)}
    return create_table(table_input, cells.group_keys, axes, stack_values(parts))


def _estimate_item(survey: SurveySums, index: int, coefficients: Array) -> tuple[Estimates, Array]:
    """Also return how many rows of positive weight have a coefficient other than 0."""
    sums = survey.load_item(index)
    inside_counts = sums.sum_domains().positive_count @ (1.0 * (coefficients.T != 0))
    return estimate_means(sums.domains, sums.compute_moments(coefficients)), inside_counts
