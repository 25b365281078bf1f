"""Several models' metrics, with paired differences."""

from typing import cast

import numpy as np
import polars as pl

from ordmap_polars._compiler.states import list_fields
from ordmap_polars._core.arguments import Ties, parse_ties
from ordmap_polars._core.finalizer import Finalizer
from ordmap_polars._core.functions import Aggregate
from ordmap_polars._core.parameters import prepare_ties
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._kernels.statistics.metrics import MetricsResult
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.kernels.scores import (
    SCORE_COUNT,
    SCORE_NAMES,
)
from ordmap_polars._statistics.model_sums import aggregate_models
from ordmap_polars._statistics.moments import view_moments
from ordmap_polars._statistics.sources import Data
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
from ordmap_polars._statistics.table_output import create_table
from ordmap_polars._statistics.variance import create_design, create_group_domains, estimate_means

_METRIC_NAMES = [name for name in list_fields(MetricsResult) if name != "n"]
_SCORE_INDICES = [_METRIC_NAMES.index(name) for name in SCORE_NAMES]


def compare_models(
    data: Data,
    columns: IntoColumns,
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
    """Score several models on the same rows, each against the first.

    A row counts only if every model scored it.

    Parameters
    ----------
    columns
        The models' probabilities: a list of names or expressions, or a selector.
    truth, ties
        See `compare`.
    data, weights, by, strata, clusters
        See `shares`.
    classes, kind
        As in `Ordmap`, for every model, or mappings by model name. Neither applies to an expression
        that ends in `probs`, `pool`, `recalibrate` or `reweight`.
    labels, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, model and metric: the `by` columns, and
        `model, metric, estimate, se, difference, difference_se, n`. `difference` is the model's
        estimate less the first model's, and `difference_se` its paired standard error.

    Notes
    -----
    The metrics are those of `Ordmap.metrics`. `amae`, `mmae`, `qwk` and `calibration_error` have
    null standard errors. The others are weighted means over rows, with e the steps from the Ord-MAP
    label to the truth:

        mae = e
        accuracy, within_one = [e = 0], [e <= 1]
        rps = sum over k of (F(k) - [truth <= k])^2
        log_loss = -ln(max(p[truth], 1e-15))
        brier = sum over k of (p[k] - [truth = k])^2

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"old": [[0.6, 0.4]] * 4, "new": [[0.2, 0.8]] * 4, "y": [1, 2, 2, 2]})
    >>> table = om.compare_models(df, ["old", "new"], truth="y", labels=[1, 2])
    >>> table.filter(metric="mae").select("model", "estimate", "difference", "difference_se").rows()
    [('old', 0.75, 0.0, 0.0), ('new', 0.25, -0.5, 0.5)]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    parameters = prepare_ties(None, parse_ties(ties))
    table_input = open_table_input(
        data,
        columns,
        options,
        by=by,
        truth=parse_column(truth, "truth"),
        weights=weights,
        strata=strata,
        clusters=clusters,
    )
    model_count, label_count = len(table_input.items), len(table_input.scale)
    cells, pairing_states, metrics_states, sample_states = aggregate_models(table_input, parameters)
    domains = create_group_domains(cells, create_design(cells, sample_states))
    means = estimate_means(domains, view_moments(pairing_states))

    finalizer = Finalizer(cast(Aggregate, FUNCTIONS["metrics"]), parameters, label_count)
    sums = metrics_states.reshape(-1, finalizer.state_size)
    results = MetricsResult(finalizer.compute_results(sums), label_count)
    shape = (cells.group_count, model_count, len(_METRIC_NAMES))
    estimates = np.column_stack([getattr(results, name) for name in _METRIC_NAMES]).reshape(shape)
    errors = np.full((*shape, 2), np.nan)  # of the score, and of its difference
    errors[:, :, _SCORE_INDICES] = means.standard_error.reshape(*shape[:2], SCORE_COUNT, 2)
    values = {
        "estimate": estimates,
        "se": errors[..., 0],
        "difference": estimates - estimates[:, :1],
        "difference_se": errors[..., 1],
        "n": np.expand_dims(means.totals.row_count, 1),
    }
    axes = {"model": table_input.item_series, "metric": pl.Series(_METRIC_NAMES)}
    return create_table(table_input, cells.group_keys, axes, values)
