"""The top share, bottom share, net share and mean of each item."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import Labels
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.intervals import (
    compute_t_interval,
    compute_wilson_interval,
)
from ordmap_polars._statistics.prediction_powered import estimate_with_predictions
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.summaries import (
    BOTTOM,
    NET,
    SUMMARY_NAMES,
    TOP,
    Summaries,
    parse_summaries,
)
from ordmap_polars._statistics.survey_sums import (
    aggregate_items,
    create_linear_map,
)
from ordmap_polars._statistics.table_input import IntoColumn, IntoColumns, open_table_input
from ordmap_polars._statistics.table_output import create_table, stack_values
from ordmap_polars._statistics.variance import (
    Estimates,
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
    by: IntoColumns | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    confidence: float = 0.95,
    reverse: IntoColumns | None = None,
    labels: Labels | pl.Enum | None = None,
    classes: Labels | pl.Enum | None = None,
    kind: Kind = "probabilities",
    strict: bool = True,
    missing: Labels | None = None,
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
        and otherwise 1 to K.
    data, columns, truth, weights, by, strata, clusters, confidence, reverse
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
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

    `top` and `bottom` get Wilson's interval, and the others estimate +- t * se.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"recommend": [10, 9, 9, 7, 3]})
    >>> table = om.summarize_items(df, "recommend", labels=range(11), top=2, bottom=7)
    >>> table.select("statistic", pl.col("estimate", "se").round(2)).rows()
    [('top', 0.6, 0.24), ('bottom', 0.2, 0.2), ('net', 0.4, 0.4), ('mean', 7.6, 1.25)]
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = parse_confidence(confidence)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        truth=truth,
        weights=weights,
        strata=strata,
        clusters=clusters,
    )
    summaries = parse_summaries(table_input.scale, top, bottom, scores)
    if truth is None:
        survey = aggregate_items(table_input)
        cells = survey.cells
        parts = [
            _list_values(estimates, summaries, confidence)
            for estimates in survey.estimate_items(create_linear_map(summaries.coefficients))
        ]
    else:
        cells, corrected = estimate_with_predictions(table_input, summaries.coefficients)
        parts = [
            _list_values(item.estimates, summaries, confidence, item.is_rare) for item in corrected
        ]
    axes = {"item": table_input.item_series, "statistic": pl.Series(SUMMARY_NAMES)}
    return create_table(table_input, cells.group_keys, axes, stack_values(parts))


def _list_values(
    estimates: Estimates, summaries: Summaries, confidence: float, is_rare: Array | bool = False
) -> dict[str, Array]:
    # A prediction-powered estimate can lie outside its range, and any other by rounding error.
    coefficients = summaries.coefficients
    estimate = estimates.estimate.clip(coefficients.min(1), coefficients.max(1)) + summaries.offsets
    estimate[:, NET] = estimate[:, TOP] - estimate[:, BOTTOM]
    estimates = replace(estimates, estimate=estimate)
    lower, upper = np.where(
        np.isin(range(len(SUMMARY_NAMES)), (TOP, BOTTOM)),
        compute_wilson_interval(estimates, confidence, is_rare),
        compute_t_interval(estimates, confidence),
    )
    return {
        "estimate": estimate,
        "se": estimates.standard_error,
        "lower": lower,
        "upper": upper,
        "n": estimates.totals.row_count,
    }
