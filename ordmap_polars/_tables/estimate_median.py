"""The median label of each item."""

import polars as pl

from ordmap_polars._core.arguments import Ties, parse_confidence, parse_ties
from ordmap_polars._core.parameters import get_tie_offset
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.intervals import find_medians
from ordmap_polars._statistics.item_scales import join_labels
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
    CodedArray,
    create_table,
    stack_values,
)
from ordmap_polars._statistics.variance import (
    SingleCluster,
    estimate_means,
    parse_single_cluster,
)


def estimate_median(
    data: Data,
    columns: IntoColumns,
    *,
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
    ties: Ties = "upper",
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Estimate each item's weighted median label, with an interval.

    Parameters
    ----------
    ties
        Which of several equally good labels to take: "upper" or "lower".
    data, columns, weights, frequencies, by, subset
        See `shares`.
    strata, clusters, single_cluster, confidence, reverse, labels, missing
        See `shares`.
    classes, kind, strict, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group and item: the `by` columns, and `item, median, lower, upper, n`.
        The median and its bounds are labels, as text if the items' labels differ.

    Notes
    -----
    With F(k) the estimated share of the labels up to k:

        median = the first k with F(k) > 0.5, or F(k) >= 0.5 for ties="lower"
        lower = the first k at which the interval of F(k) ends at 0.5 or above
        upper = the first k at which it starts above 0.5, or else the highest label

    F(k) has the interval of a share.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"stars": [1, 2, 3, 3, 4, 4, 4, 5, 5] * 5})
    >>> om.estimate_median(df, "stars", labels=range(1, 6)).rows()
    [('stars', 4, 3, 4, 45)]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence, tie_offset = parse_confidence(confidence), get_tie_offset(parse_ties(ties))
    allows_single_cluster = parse_single_cluster(single_cluster)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        weights=weights,
        frequencies=frequencies,
        subset=subset,
        strata=strata,
        clusters=clusters,
    )
    for item in table_input.items:
        with item.prefix_errors():
            require_direction(item.scale, "the interval of `estimate_median`")
    survey = aggregate_items(table_input, allows_single_cluster)
    label_series, label_indices = join_labels(table_input.items)
    values = stack_values(
        [
            _estimate_item(survey, index, indices[0], tie_offset, confidence)
            for index, indices in enumerate(label_indices)
        ]
    )
    outputs: dict[str, Array | CodedArray] = {
        name: array if name == "n" else CodedArray(label_series, array)
        for name, array in values.items()
    }
    axes = {"item": table_input.item_series}
    return create_table(table_input, survey.cells.group_keys, axes, outputs)


def _estimate_item(
    survey: SurveySums, index: int, first_label_index: int, tie_offset: float, confidence: float
) -> dict[str, Array]:
    sums, item = survey.load_item(index), survey.table_input.items[index]
    cumulative = estimate_means(sums.domains, sums.compute_share_moments(is_cumulative=True))
    medians = find_medians(sums.sum_domains(), cumulative, tie_offset, confidence)
    return {
        name: first_label_index + getattr(medians, name) for name in ("median", "lower", "upper")
    } | {"n": count_answers(survey.table_input, item, cumulative.totals.row_count[:, 0])}
