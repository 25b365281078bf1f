"""The share of each label."""

from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._statistics.accumulators import create_row_accumulator, create_sample_accumulator
from ordmap_polars._statistics.aggregation import Accumulator
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.cells import Cells
from ordmap_polars._statistics.intervals import compute_wilson_intervals
from ordmap_polars._statistics.item_scales import join_labels
from ordmap_polars._statistics.kernels.probabilities import CountedPoolState, update_totals
from ordmap_polars._statistics.moments import view_totals
from ordmap_polars._statistics.prediction_powered import estimate_with_predictions
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.survey_sums import (
    SurveySums,
    aggregate_items,
    count_answers,
    is_observed,
)
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    IntoColumns,
    TableInput,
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
    concatenate_values,
    create_table,
)
from ordmap_polars._statistics.variance import (
    Estimates,
    SingleCluster,
    estimate_means,
    parse_single_cluster,
)


def shares(
    data: Data,
    columns: IntoColumns,
    *,
    truth: IntoColumn | None = None,
    weights: IntoColumn | None = None,
    frequencies: IntoColumn | None = None,
    by: IntoColumns | None = None,
    subset: IntoColumn | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    single_cluster: SingleCluster = "error",
    confidence: float | None = None,
    reverse: IntoColumns | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Estimate each label's weighted share, from answers or from a model's probabilities.

    Probabilities are pooled. Counting decided labels instead would underestimate the shares at
    the ends of the scale.

    Parameters
    ----------
    data
        A Polars DataFrame or LazyFrame, a pandas DataFrame, a pyarrow Table or a DuckDB relation.
    columns
        The items: a column's name, an expression, a selector or a list of those. A column of
        numbers, text, Booleans or categories is read as answers.
    truth
        For prediction-powered estimates: a column that holds the true label on a random subset
        of the rows, and null elsewhere. `columns` then holds a model's probabilities.
    weights
        A column of finite, non-negative weights. A row with a null weight is left out.
    frequencies
        A column of whole numbers: each row stands for that many answers. With kind="counts", the
        row is their observed distribution.
    by
        The columns that define groups. Null is a group too.
    subset
        A Boolean column or condition that selects a subpopulation. The other rows stay in the
        design.
    strata
        The column that names each row's stratum.
    clusters
        The column that names each row's cluster within its stratum. Without it, each row is one.
    single_cluster
        What a stratum with one cluster gives: an "error", or with "center" its squared deviation
        from the overall mean.
    confidence
        The level of the intervals, such as 0.95.
    reverse
        The items whose scale runs the other way. Their lowest label counts as the highest.
    labels, missing
        See `Ordmap`. Each may also be a mapping from item names to those.
    classes, kind, strict, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, item and label: the `by` columns, `item` if `columns` is a list or a
        selector, `label, share, se, n`, then `lower, upper` if `confidence` is passed, and
        `missing_share` if `missing` is. Probabilities without `truth` get a null `se` and interval.
        `label` is text if the items' labels differ.

    Notes
    -----
        share[k] = sum of w * p[k] / sum of w, over the answered rows
        with `truth`: mean of y[k] on labelled rows + lambda * (unlabelled - labelled mean of p[k])

    The interval is Wilson's, with the effective sample size share * (1 - share) / se^2, and
    is wider for a rare label.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"answer": [1, 3, 3, 3], "p": [[0.5, 0.25, 0.25]] * 4})
    >>> om.shares(df, "answer", labels=[1, 2, 3]).rows()
    [(1, 0.25, 0.25, 4), (2, 0.0, 0.0, 4), (3, 0.75, 0.25, 4)]
    >>> om.shares(df, "p", labels=[1, 2, 3]).row(0)
    (1, 0.5, None, 4)
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = None if confidence is None else parse_confidence(confidence)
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
    items, has_missing = table_input.items, missing is not None
    # The sums of answers include the unanswered rows. Those of other kinds do not.
    has_only_answers = truth is None and all(is_observed(table_input, item) for item in items)
    extras = (
        _create_response_accumulators(table_input) if has_missing and not has_only_answers else []
    )
    if truth is None:
        survey = aggregate_items(table_input, allows_single_cluster, extras)
        cells = survey.cells
        parts = [
            _estimate_item(survey, index, confidence, has_missing) for index in range(len(items))
        ]
    else:
        cells, corrected = estimate_with_predictions(table_input, [None] * len(items), extras)
        parts = [
            _list_values(_project_shares(item.estimates), item.inside_counts, confidence)
            for item in corrected
        ]
    for index, part in enumerate(parts if extras else []):
        sample, answered = (_sum_totals(cells, len(items) + offset) for offset in (0, 1 + index))
        part.setdefault("missing_share", _compute_missing_share(answered, sample))

    label_series, label_indices = join_labels(items)
    item_indices = np.arange(len(items)).repeat([len(item.scale) for item in items])
    keys = {
        "item": CodedArray(table_input.item_series, item_indices[None]),
        "label": CodedArray(label_series, np.concatenate(label_indices)[None]),
    }
    if not table_input.has_item_list:
        del keys["item"]
    return create_table(table_input, cells.group_keys, {}, {**keys, **concatenate_values(parts)})


def _estimate_item(
    survey: SurveySums, index: int, confidence: float | None, adds_missing_share: bool
) -> dict[str, Array]:
    item = survey.table_input.items[index]
    if not is_observed(survey.table_input, item):
        return _pool_item(survey, index, confidence is not None)
    sums = survey.load_item(index)
    estimates = estimate_means(sums.domains, sums.compute_share_moments())
    inside_counts = None if confidence is None else sums.sum_domains().positive_count
    values = _list_values(estimates, inside_counts, confidence)
    if adds_missing_share:
        unanswered = survey.cells.sum_groups(sums.states.unanswered.weight)[:, None]
        values["missing_share"] = divide(unanswered, unanswered + estimates.totals.weight)
    return values


def _pool_item(survey: SurveySums, index: int, has_interval: bool) -> dict[str, Array]:
    """Probabilities have no variance, as it would omit the model's own error."""
    item, cells = survey.table_input.items[index], survey.cells
    states = CountedPoolState(cells.sum_groups(cells.load_states(index)), len(item.scale))
    weights = cast(Array, states.pool.weights_by_label)[:, :: -1 if item.is_reversed else 1]
    unknown = np.full((len(weights), 1), np.nan)
    values = {
        "share": divide(weights, np.einsum("gk->g", weights)[:, None]),
        "se": unknown,
        "n": count_answers(survey.table_input, item, states.row_count[:, None]),
    }
    return values | {"lower": unknown, "upper": unknown} if has_interval else values


def _list_values(
    estimates: Estimates, inside_counts: Array | None, confidence: float | None
) -> dict[str, Array]:
    values = {
        "share": estimates.estimate,
        "se": estimates.standard_error,
        "n": estimates.totals.row_count,
    }
    if confidence is not None:
        assert inside_counts is not None
        values["lower"], values["upper"] = compute_wilson_intervals(
            estimates, inside_counts, confidence
        )
    return values


def _project_shares(estimates: Estimates) -> Estimates:
    clipped = estimates.estimate.clip(0)
    return replace(estimates, estimate=divide(clipped, clipped.sum(1, keepdims=True)))


def _create_response_accumulators(table_input: TableInput) -> list[Accumulator]:
    """Return that of the totals of all rows, and then those of each item's answered rows."""
    size = Totals.measure_size()
    answered = [
        create_row_accumulator(table_input, item, update_totals, size, requires_truth=False)
        for item in table_input.items
    ]
    return [create_sample_accumulator(table_input), *answered]


def _sum_totals(cells: Cells, accumulator_index: int) -> Totals:
    return view_totals(cells.sum_groups(cells.load_states(accumulator_index)))


def _compute_missing_share(answered: Totals, sample: Totals) -> Array:
    # The two sums differ by rounding even where every row has an answer.
    has_missing = answered.positive_count < sample.positive_count
    return divide(has_missing * np.maximum(sample.weight - answered.weight, 0), sample.weight)
