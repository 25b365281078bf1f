"""The median label of each item."""

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import Ties, parse_confidence
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._labels.scale import Labels
from ordmap_polars._statistics.accumulators import (
    compute_median_threshold,
)
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.intervals import (
    compute_t_interval,
)
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.survey_sums import (
    aggregate_items,
)
from ordmap_polars._statistics.table_input import IntoColumn, IntoColumns, open_table_input
from ordmap_polars._statistics.table_output import create_table, stack_values


def estimate_median(
    data: Data,
    columns: IntoColumns,
    *,
    weights: IntoColumn | None = None,
    by: IntoColumns | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    confidence: float = 0.95,
    reverse: IntoColumns | None = None,
    labels: Labels | pl.Enum | None = None,
    classes: Labels | pl.Enum | None = None,
    kind: Kind = "probabilities",
    ties: Ties = "upper",
    strict: bool = True,
    missing: Labels | None = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Estimate each item's weighted median label, with an interval.

    Parameters
    ----------
    ties
        Which of several equally good labels to take: "upper" or "lower".
    data, columns, weights, by, strata, clusters, confidence, reverse
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group and item: the `by` columns, and `item, median, lower, upper, n`.
        The median and its bounds are labels.

    Notes
    -----
    With F(k) the estimated share of the labels up to k:

        median = the first k with F(k) > 0.5, or F(k) >= 0.5 for ties="lower"
        lower = the first k with F(k) + t * se(F(k)) >= 0.5
        upper = the first k with F(k) - t * se(F(k)) > 0.5

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"stars": [1, 2, 3, 3, 4, 4, 4, 5, 5] * 5})
    >>> om.estimate_median(df, "stars", labels=range(1, 6)).rows()
    [('stars', 4, 3, 4, 45)]
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence, threshold = parse_confidence(confidence), compute_median_threshold(ties)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        weights=weights,
        strata=strata,
        clusters=clusters,
    )
    require_direction(table_input.scale, "the interval of `estimate_median`")
    survey = aggregate_items(table_input)
    parts = []
    for cumulative in survey.estimate_items(lambda sums, _: sums.cumsum(1)):
        lower, upper = compute_t_interval(cumulative, confidence)
        parts.append(
            {
                "median": _find_first_above(cumulative.estimate, threshold),
                "lower": _find_first_above(upper, compute_median_threshold("lower")),
                "upper": _find_first_above(lower, compute_median_threshold("upper")),
                "n": cumulative.totals.row_count[:, 0],
            }
        )
    axes = {"item": table_input.item_series}
    table = create_table(table_input, survey.cells.group_keys, axes, stack_values(parts))
    return table.with_columns(
        table_input.label_series.gather(table[name].cast(pl.UInt32)).alias(name)
        for name in ("median", "lower", "upper")
    )


def _find_first_above(cumulative: Array, threshold: float) -> Array:
    """Return each row's label index, or NaN for a row of NaN."""
    is_above = cumulative > threshold
    return np.where(is_above.any(1), is_above.argmax(1), np.nan)
