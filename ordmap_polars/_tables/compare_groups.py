"""Differences between groups, with tests."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import Labels
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.intervals import (
    adjust_by_holm,
    compute_p_values,
    compute_t_interval,
)
from ordmap_polars._statistics.key_index import index_keys, select_columns
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.summaries import (
    SUMMARY_NAMES,
    Summaries,
    parse_summaries,
)
from ordmap_polars._statistics.survey_sums import (
    ItemSums,
    SurveySums,
    aggregate_items,
    create_linear_map,
)
from ordmap_polars._statistics.table_input import IntoColumn, IntoColumns, open_table_input
from ordmap_polars._statistics.table_output import create_table, stack_values
from ordmap_polars._statistics.variance import (
    Domains,
    estimate_differences,
)
from ordmap_polars.exceptions import ArgumentError

_STATISTIC_NAMES = (*SUMMARY_NAMES, "cliffs_delta")
#: The reference's cells repeat for each other group, so pairs go in parts of about this many sums.
_MAX_PART_SIZE = 2**20


def compare_groups(
    data: Data,
    columns: IntoColumns,
    *,
    between: IntoColumn,
    reference: object = None,
    top: int | None = None,
    bottom: int | None = None,
    scores: Iterable[Any] | None = None,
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
    """Test each group's difference from a reference group.

    To compare waves of the same respondents, pass the respondent's id as `clusters`.

    Parameters
    ----------
    between
        The column whose values are compared, within each group of `by`.
    reference
        The value of `between` that is subtracted. The default is the first in sort order.
    top, bottom, scores
        See `summarize_items`.
    data, columns, weights, by, strata, clusters, confidence, reverse
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group of `by`, item, other value of `between` and statistic: the `by`
        columns, `item`, the `between` column, and
        `statistic, estimate, se, lower, upper, p_value, p_adjusted, n`. The statistics are those of
        `summarize_items`, and "cliffs_delta". `n` counts the answered rows of both groups.

    Notes
    -----
        estimate = the group's statistic - the reference's
        cliffs_delta = P(group's answer > reference's) - P(group's answer < reference's)

    `p_value` is from a two-sided t test. `p_adjusted` is Holm's, over the rows of one statistic.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"wave": [1] * 6 + [2] * 6, "q": [1, 1, 2, 2, 2, 3, 2, 2, 3, 3, 3, 3]})
    >>> table = om.compare_groups(df, "q", between="wave", labels=[1, 2, 3])
    >>> table.select("wave", "statistic", pl.col("estimate", "p_value").round(3)).row(3)
    (2, 'mean', 0.833, 0.039)
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = parse_confidence(confidence)
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        reverse=reverse,
        between=parse_column(between, "between"),
        weights=weights,
        strata=strata,
        clusters=clusters,
    )
    summaries = parse_summaries(table_input.scale, top, bottom, scores)
    survey = aggregate_items(table_input)
    keys = survey.cells.group_keys
    pairs, by_indices = _find_pairs(keys, reference)

    parts = []
    for sides in _split_pairs(survey, pairs, len(table_input.scale)):
        items = [_compare_item(item, sides, summaries, confidence) for item in survey.items]
        parts.append(stack_values(items))
    values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    families = np.moveaxis(values["p_value"], -1, 0)
    values["p_adjusted"] = np.stack([adjust_by_holm(family) for family in families], axis=-1)
    values["n"] = values.pop("n")

    axes = {"item": table_input.item_series, "statistic": pl.Series(_STATISTIC_NAMES)}
    table = create_table(table_input, keys[pairs[:, 0]], axes, values)
    *by_names, between_name = table_input.group_names.values()
    names = [*by_names, "item", between_name, "statistic", *values]
    sort_keys = (
        table["item"].to_physical().to_numpy(),
        by_indices.repeat(len(survey.items) * len(_STATISTIC_NAMES)),
    )
    return select_columns(table, names)[np.lexsort(sort_keys)]


def _find_pairs(keys: pl.DataFrame, reference: object) -> tuple[Array, Array]:
    """Return each (group, reference) pair of indices into `keys`, and the index of its `by` group.

    Where a `by` group lacks the reference, that index is `len(keys)`.
    """
    by_indices = np.zeros(len(keys), np.int64)
    if keys.width > 1:
        by_indices, _ = index_keys(keys.drop("between"))
    is_reference = _match_reference(keys["between"], reference)
    references = np.full(len(keys), len(keys))
    references[by_indices[is_reference]] = np.flatnonzero(is_reference)
    others = np.flatnonzero(~is_reference)
    return np.column_stack([others, references[by_indices[others]]]), by_indices[others]


def _match_reference(between: pl.Series, reference: object) -> Array:
    values = between.to_list()
    if reference is None and values:
        reference = values[between.arg_sort(nulls_last=True)[0]]
    is_text = between.dtype in (pl.Enum, pl.Categorical, pl.String)  # an Enum of 1 and 2 has "1"
    expected = str(reference) if is_text and reference is not None else reference
    is_reference = np.array([value is expected or value == expected for value in values], bool)
    if values and not is_reference.any():
        raise ArgumentError(
            t"`reference` must be a value of `between`, "
            t"{between.unique(maintain_order=True).to_list()!r}; got {reference!r}"
        )
    return is_reference


def _split_pairs(survey: SurveySums, pairs: Array, label_count: int) -> Iterator[Domains]:
    """Yield domains that alternate between a group and its reference."""
    cells = survey.cells
    sizes = np.bincount(cells.group_indices, minlength=cells.group_count + 1)
    starts = sizes.cumsum() - sizes
    part_indices = sizes[pairs].sum(1).cumsum() * label_count // _MAX_PART_SIZE
    for part in np.split(pairs, np.flatnonzero(np.diff(part_indices)) + 1):
        groups = part.ravel()
        counts = sizes[groups]
        shifts = starts[groups] - (counts.cumsum() - counts)
        cell_indices = np.arange(counts.sum()) + shifts.repeat(counts)
        yield Domains(
            survey.design, cell_indices, np.arange(len(groups)).repeat(counts), len(groups)
        )


def _compare_item(
    item: ItemSums, sides: Domains, summaries: Summaries, confidence: float
) -> dict[str, Array]:
    entries = item.select_cells(sides.cell_indices)
    label_shares = divide(
        sides.sum_entries(entries.weights), sides.sum_entries(entries.totals.weight)
    )
    # For each label, P(the other side is lower) - P(it is higher). Its mean is delta or -delta.
    dominance = (2 * label_shares.cumsum(1) - label_shares - 1)[sides.domain_indices ^ 1]
    apply_summaries = create_linear_map(summaries.coefficients)

    def apply(sums: Array, power: int) -> Array:
        deltas = np.einsum("ck,ck->c", sums, dominance**power)
        return np.column_stack([apply_summaries(sums, power), deltas])

    estimates = estimate_differences(sides, entries.compute_moments(apply))
    estimates.estimate[:, -1] /= 2
    if item.squared_weights is None:
        estimates.variance.fill(np.nan)
    lower, upper = compute_t_interval(estimates, confidence)
    return {
        "estimate": estimates.estimate,
        "se": estimates.standard_error,
        "lower": lower,
        "upper": upper,
        "p_value": compute_p_values(estimates),
        "n": estimates.totals.row_count,
    }
