"""The share of each label."""

from dataclasses import replace

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import Labels
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    create_sample_accumulator,
)
from ordmap_polars._statistics.aggregation import Accumulator, Cells
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.intervals import (
    compute_wilson_interval,
)
from ordmap_polars._statistics.kernels.probabilities import accumulate_totals
from ordmap_polars._statistics.kernels.sums import TOTALS_SIZE
from ordmap_polars._statistics.moments import Totals
from ordmap_polars._statistics.prediction_powered import estimate_with_predictions
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.survey_sums import (
    aggregate_items,
    is_answer_item,
)
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    IntoColumns,
    TableInput,
    open_table_input,
)
from ordmap_polars._statistics.table_output import create_table, stack_values
from ordmap_polars._statistics.variance import (
    Estimates,
)


def shares(
    data: Data,
    columns: IntoColumns,
    *,
    truth: IntoColumn | None = None,
    weights: IntoColumn | None = None,
    by: IntoColumns | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    confidence: float | None = None,
    reverse: IntoColumns | None = None,
    labels: Labels | pl.Enum | None = None,
    classes: Labels | pl.Enum | None = None,
    kind: Kind = "probabilities",
    strict: bool = True,
    missing: Labels | None = None,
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
        The items: a column's name, an expression, a selector or a list of those. They must have
        one scale. A column of numbers, an Enum or a Categorical is read as answers.
    truth
        For prediction-powered estimates: a column that holds the true label on a random subset
        of the rows, and null elsewhere. `columns` then holds a model's probabilities.
    weights
        A column of finite, non-negative weights. A row with a null weight is left out.
    by
        The columns that define groups. Null is a group too.
    strata
        The column that names each row's stratum.
    clusters
        The column that names each row's cluster within its stratum. Without it, each row is one.
    confidence
        The level of the intervals, such as 0.95.
    reverse
        The items whose scale runs the other way. Their lowest label counts as the highest.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, item and label: the `by` columns, `item` if `columns` is a list or a
        selector, `label, share, se, n`, then `lower, upper` if `confidence` is passed, and
        `missing_share` if `missing` is. Probabilities without `truth` get a null `se` and interval.

    Notes
    -----
        share[k] = sum of w * p[k] / sum of w, over the answered rows
        with `truth`: mean of y[k] on labelled rows + lambda * (unlabelled - labelled mean of p[k])

    The interval is Wilson's, with the effective sample size share * (1 - share) / se^2.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"answer": [1, 3, 3, 3], "p": [[0.5, 0.25, 0.25]] * 4})
    >>> om.shares(df, "answer", labels=[1, 2, 3]).rows()
    [(1, 0.25, 0.25, 4), (2, 0.0, 0.0, 4), (3, 0.75, 0.25, 4)]
    >>> om.shares(df, "p", labels=[1, 2, 3]).row(0)
    (1, 0.5, None, 4)
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    confidence = None if confidence is None else parse_confidence(confidence)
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
    # The sums of answers include the weight of the answered rows. Those of other kinds may not.
    has_only_answers = truth is None and all(map(is_answer_item, table_input.items))
    response = (
        [] if missing is None or has_only_answers else _create_response_accumulators(table_input)
    )
    if truth is None:
        survey = aggregate_items(table_input, response)
        cells = survey.cells
        parts = [
            _list_values(estimates, confidence)
            for estimates in survey.estimate_items(lambda sums, _: sums)
        ]
    else:
        cells, corrected = estimate_with_predictions(table_input, None, response)
        parts = [
            _list_values(_project_shares(item.estimates), confidence, item.is_rare)
            for item in corrected
        ]
    values = stack_values(parts)
    if response:
        *answered, sample = cells.states[-len(response) :]
        values["missing_share"] = _compute_missing_shares(cells, answered, sample)
    elif missing is not None:
        answered = [item.totals.block for item in survey.items]
        values["missing_share"] = _compute_missing_shares(cells, answered, survey.sample_states)

    axes = {"item": table_input.item_series, "label": table_input.label_series}
    if not table_input.has_item_list:
        del axes["item"]
        values = {name: array[:, 0] for name, array in values.items()}
    return create_table(table_input, cells.group_keys, axes, values)


def _list_values(
    estimates: Estimates, confidence: float | None, is_rare: Array | bool = False
) -> dict[str, Array]:
    values = {
        "share": estimates.estimate,
        "se": estimates.standard_error,
        "n": estimates.totals.row_count,
    }
    if confidence is not None:
        values["lower"], values["upper"] = compute_wilson_interval(estimates, confidence, is_rare)
    return values


def _project_shares(estimates: Estimates) -> Estimates:
    clipped = estimates.estimate.clip(0)
    return replace(estimates, estimate=divide(clipped, clipped.sum(1, keepdims=True)))


def _create_response_accumulators(table_input: TableInput) -> list[Accumulator]:
    """Return those of the totals of each item's answered rows, and then of all rows."""
    answered = [
        create_row_accumulator(
            table_input, item, accumulate_totals, TOTALS_SIZE, requires_truth=False
        )
        for item in table_input.items
    ]
    return [*answered, create_sample_accumulator(table_input)]


def _compute_missing_shares(
    cells: Cells, answered_states: list[Array], sample_states: Array
) -> Array:
    sample = Totals(cells.sum_groups(sample_states))
    parts = []
    for states in answered_states:
        answered = Totals(cells.sum_groups(states))
        # The two sums differ by rounding even where every row has an answer.
        has_missing = answered.positive_count < sample.positive_count
        parts.append(divide(has_missing * (sample.weight - answered.weight).clip(0), sample.weight))
    return np.stack(parts, axis=1)
