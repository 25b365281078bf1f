"""Differences between groups, with tests."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_choice, parse_confidence
from ordmap_polars._core.summaries import SUMMARY_NAMES, Summaries
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.contrasts import Comparison, Contrast, Sides
from ordmap_polars._statistics.differences import Contrasts, adjust_by_holm, estimate_differences
from ordmap_polars._statistics.item_scales import parse_item_summaries
from ordmap_polars._statistics.key_index import select_columns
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
    linearize_means,
    parse_single_cluster,
)
from ordmap_polars.exceptions import ArgumentError

_STATISTIC_NAMES = (*SUMMARY_NAMES, "cliffs_delta")
_FIGURE_NAMES = ("estimate", "se", "lower", "upper", "p_value")


def compare_groups(
    data: Data,
    columns: IntoColumns,
    *,
    between: IntoColumn,
    contrast: Contrast = "reference",
    reference: object = None,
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
    """Test each group's difference from a reference group, the previous group or all others.

    To compare waves of the same respondents, pass the respondent's id as `clusters`.

    Parameters
    ----------
    between
        The column whose values are compared, within each group of `by`. Rows with a null are not.
    contrast
        What is subtracted from each group: the "reference", the "previous" group in sort order that
        has answers to the item, or the "rest", which is all other groups together.
    reference
        For contrast="reference", the value of `between` that is subtracted. The default is the
        first in sort order that has answers to the item.
    top, bottom, scores
        See `summarize_items`.
    data, columns, weights, frequencies, by, subset
        See `shares`.
    strata, clusters, single_cluster, confidence, reverse, labels, missing
        See `shares`.
    classes, kind, strict, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group of `by`, item, compared value of `between` and statistic: the `by`
        columns, `item`, the `between` column, and `statistic, estimate, se, lower, upper, p_value,
        p_adjusted, n, reference, n_reference`. The statistics are those of `summarize_items`, and
        "cliffs_delta". `n` counts the answers of both sides, and `n_reference` those of the side
        that is subtracted. `reference` is that side's value of `between`, or null for the rest.

    Notes
    -----
        estimate = the group's statistic - the reference's
        cliffs_delta = P(group's answer > reference's) - P(group's answer < reference's)

    The interval and the two-sided t test add one answer at each end of each side's scale.
    `p_adjusted` is Holm's, over the rows of one statistic.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"wave": [1] * 6 + [2] * 6, "q": [1, 1, 2, 2, 2, 3, 2, 2, 3, 3, 3, 3]})
    >>> table = om.compare_groups(df, "q", between="wave", labels=[1, 2, 3])
    >>> table.select("wave", "statistic", pl.col("estimate", "p_value").round(3)).row(3)
    (2, 'mean', 0.833, 0.128)
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = parse_confidence(confidence)
    allows_single_cluster = parse_single_cluster(single_cluster)
    contrast = parse_choice(contrast, "contrast", ("reference", "previous", "rest"))
    if reference is not None and contrast != "reference":
        raise ArgumentError(t"contrast={contrast!r} has no fixed reference. Drop `reference`")
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        between=parse_column(between, "between"),
        weights=weights,
        frequencies=frequencies,
        subset=subset,
        strata=strata,
        clusters=clusters,
    )
    summaries = parse_item_summaries(table_input.items, top, bottom, scores)
    survey = aggregate_items(table_input, allows_single_cluster)
    comparison = Comparison(survey, contrast, reference)
    values = stack_values(
        [_compare_item(survey, comparison, *entry, confidence) for entry in enumerate(summaries)]
    )
    mask, p_values = values.pop("is_compared")[..., :1], values["p_value"]
    families = p_values.reshape(-1, len(_STATISTIC_NAMES)).T
    keys = survey.cells.group_keys
    outputs: dict[str, Array | CodedArray] = {
        **{name: values[name] for name in _FIGURE_NAMES},
        "p_adjusted": adjust_by_holm(families).T.reshape(p_values.shape),
        "n": values["n"],
        "reference": CodedArray(keys["between"], values["reference"]),
        "n_reference": values["n_reference"],
    }
    axes = {"item": table_input.item_series, "statistic": pl.Series(_STATISTIC_NAMES)}
    table = create_table(table_input, keys, axes, outputs, mask)

    *by_names, between_name = table_input.group_names.values()
    names = dict.fromkeys([*by_names, "item", between_name, "statistic", *outputs])
    group_indices, item_indices, _ = np.nonzero(np.broadcast_to(mask, p_values.shape))
    order = np.lexsort((item_indices, comparison.family_indices[group_indices]))
    return select_columns(table, names)[order]


def _compare_item(
    survey: SurveySums, comparison: Comparison, index: int, summaries: Summaries, confidence: float
) -> dict[str, Array]:
    """Return arrays with a row for each group."""
    sums, group_count = survey.load_item(index), survey.cells.group_count
    label_weights = sums.sum_domains().weight
    pairs = comparison.find_pairs(label_weights.any(1))
    values = {name: np.full((group_count, len(_STATISTIC_NAMES)), np.nan) for name in _FIGURE_NAMES}
    values |= {name: np.zeros((group_count, 1)) for name in ("n", "n_reference")}
    coefficients = np.array(summaries.list_coefficients())
    for sides in comparison.split_sides(sums, label_weights, pairs):
        for name, array in _compare_sides(sides, coefficients, confidence).items():
            values[name][sides.group_indices] = array
    item = survey.table_input.items[index]
    for name in ("n", "n_reference"):
        values[name] = count_answers(survey.table_input, item, values[name])
    references = comparison.find_reference_values(pairs)
    return values | {"reference": references[:, None], "is_compared": pairs.is_compared[:, None]}


def _compare_sides(
    sides: Sides, summary_coefficients: Array, confidence: float
) -> dict[str, Array]:
    domains, weights = sides.sums.domains, sides.label_weights
    shares = divide(weights, weights.sum(1, keepdims=True))
    coefficients = np.empty((domains.count, len(_STATISTIC_NAMES), shares.shape[1]))
    coefficients[:, :-1] = summary_coefficients
    # For each label, P(the other side is lower) - P(it is higher). Its mean is delta or -delta.
    other_shares = shares[np.arange(domains.count) ^ 1]
    dominance = coefficients[:, -1] = 2 * other_shares.cumsum(1) - other_shares - 1
    estimates, linearization = linearize_means(domains, sides.sums.compute_moments(coefficients))
    differences = estimates.estimate[::2] - estimates.estimate[1::2]
    differences[:, -1] /= 2

    lowest, highest = (np.empty(coefficients.shape[:2]) for _ in range(2))
    lowest[:, :-1], highest[:, :-1] = summary_coefficients.min(1), summary_coefficients.max(1)
    lowest[:, -1], highest[:, -1] = dominance[:, 0], dominance[:, -1]
    max_differences = np.append(np.ptp(summary_coefficients, axis=1), 1.0)
    differences = differences.clip(-max_differences, max_differences)  # removes rounding error
    firsts = np.arange(0, domains.count, 2)
    contrasts = Contrasts(firsts, firsts + 1, differences, (lowest, highest), max_differences)
    tests = estimate_differences(linearization, contrasts, confidence)
    row_counts = estimates.totals.row_count
    return {
        "estimate": differences,
        "se": tests.standard_error,
        "lower": tests.lower,
        "upper": tests.upper,
        "p_value": tests.compute_p_values(),
        "n": row_counts[::2] + row_counts[1::2],
        "n_reference": row_counts[1::2],
    }
