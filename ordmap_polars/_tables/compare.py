"""MAP beside Ord-MAP, on each metric."""

from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from ordmap_polars._compiler.states import list_fields
from ordmap_polars._core.arguments import Ties, parse_ties
from ordmap_polars._core.finalizer import Finalizer
from ordmap_polars._core.functions import NO_PARAMETERS, Aggregate
from ordmap_polars._core.parameters import prepare_ties
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._kernels.statistics.decisions import DecisionState
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    create_sample_accumulator,
)
from ordmap_polars._statistics.aggregation import aggregate_cells
from ordmap_polars._statistics.kernels.decisions import (
    ComparisonState,
    DecisionResult,
    DifferenceSums,
    finalize_decisions,
    update_comparison,
)
from ordmap_polars._statistics.moments import view_moments
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    IntoColumns,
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
from ordmap_polars._statistics.variance import create_design, create_group_domains, estimate_means

_METRIC_NAMES = list(list_fields(DecisionResult))
_MEAN_INDICES = [_METRIC_NAMES.index(name) for name in list(list_fields(DifferenceSums))[1:]]
#: The part of `metrics` that any rule's labels have.
_DECISION_METRICS = replace(
    cast(Aggregate, FUNCTIONS["metrics"]),
    state_type=DecisionState,
    finalize=finalize_decisions,
    result_type=DecisionResult,
)


def compare(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    weights: IntoColumn | None = None,
    by: IntoColumns | None = None,
    strata: IntoColumn | None = None,
    clusters: IntoColumn | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    ties: Ties = "upper",
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Score the MAP and the Ord-MAP labels against the truth.

    Parameters
    ----------
    column
        The column of probabilities, by name or as an expression.
    truth
        The column of true labels. A row with a null, blank or `missing` truth is left out.
    ties
        Which of several equally good labels to take: "upper" or "lower".
    data, weights, by, strata, clusters
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group and metric: the `by` columns, and
        `metric, map, ordmap, difference, se, n`. `difference` is ordmap - map, and `se` is its
        paired standard error, for "mae", "accuracy" and "within_one".

    Notes
    -----
    With e the steps between the predicted and the true label, and weighted means:

        mae = mean of e
        amae, mmae = the mean and the maximum of the mae of each true label that occurs
        smae = mae / mean of max(truth, K - 1 - truth)
        accuracy, within_one = mean of [e = 0], mean of [e <= 1]
        qwk = 1 - mean of e^2 / the same for independent labels with these shares

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.4, 0.25, 0.35]] * 3, "y": [1, 2, 3]})
    >>> table = om.compare(df, "p", truth="y", labels=[1, 2, 3])
    >>> table.select("metric", pl.col("map", "ordmap").round(2)).row(0)
    ('mae', 1.0, 0.67)
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    parameters = prepare_ties(None, parse_ties(ties))
    table_input = open_model_input(
        data, column, options, truth, by=by, weights=weights, strata=strata, clusters=clusters
    )
    label_count = len(table_input.scale)
    accumulator = create_row_accumulator(
        table_input,
        table_input.items[0],
        update_comparison,
        ComparisonState.measure_size(label_count),
        parameters,
        entry_count=label_count,
    )
    cells = aggregate_cells(table_input, [accumulator, create_sample_accumulator(table_input)])
    states, sample_states = ComparisonState(cells.states[0], label_count), cells.states[1]
    domains = create_group_domains(cells, create_design(cells, sample_states))
    differences = estimate_means(domains, view_moments(states.differences.floats))
    finalizer = Finalizer(_DECISION_METRICS, NO_PARAMETERS, label_count)
    map_metrics, ordmap_metrics = (
        finalizer.compute_results(cells.sum_groups(decisions.floats))
        for decisions in (states.map_decisions, states.ordmap_decisions)
    )
    standard_errors = np.full_like(map_metrics, np.nan)
    standard_errors[:, _MEAN_INDICES] = differences.standard_error
    values = {
        "map": map_metrics,
        "ordmap": ordmap_metrics,
        "difference": ordmap_metrics - map_metrics,
        "se": standard_errors,
        "n": differences.totals.row_count,
    }
    return create_table(table_input, cells.group_keys, {"metric": pl.Series(_METRIC_NAMES)}, values)
