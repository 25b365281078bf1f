"""Several models' metrics, with paired differences."""

from typing import cast

import numpy as np
import polars as pl

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._compiler.states import list_fields
from ordmap_polars._core.arguments import Ties, parse_ties
from ordmap_polars._core.finalizer import Finalizer
from ordmap_polars._core.functions import Aggregate
from ordmap_polars._core.parameters import prepare_ties
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._kernels.statistics.metrics import MetricsResult, MetricsState
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    create_sample_accumulator,
    evaluate_rows,
)
from ordmap_polars._statistics.aggregation import Accumulator, RowBatch, aggregate_cells
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.kernels.scores import (
    SCORE_COUNT,
    SCORE_NAMES,
    PairingState,
    PairingTask,
    ScoredRow,
    run_pairing,
    write_scored_row,
)
from ordmap_polars._statistics.moments import view_moments
from ordmap_polars._statistics.sources import Data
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
from ordmap_polars._statistics.table_output import create_table
from ordmap_polars._statistics.variance import create_design, create_group_domains, estimate_means

_METRIC_NAMES = [name for name in list_fields(MetricsResult) if name != "n"]
_SCORE_INDICES = [_METRIC_NAMES.index(name) for name in SCORE_NAMES]
#: This many floats of a model's scored rows stay in the processor's cache until they are paired.
_BLOCK_SIZE = 2**18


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
    accumulators = [
        _create_pairing_accumulator(table_input, parameters),
        create_sample_accumulator(table_input),
    ]
    cells = aggregate_cells(table_input, accumulators)
    states, sample_states = cells.states
    pairing_states, metrics_states = np.hsplit(states, [PairingState.measure_size(model_count)])
    domains = create_group_domains(cells, create_design(cells, sample_states))
    means = estimate_means(domains, view_moments(pairing_states))

    finalizer = Finalizer(cast(Aggregate, FUNCTIONS["metrics"]), parameters, label_count)
    sums = cells.sum_groups(metrics_states).reshape(-1, finalizer.state_size)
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
        "n": means.totals.row_count[:, None],
    }
    axes = {"model": table_input.item_series, "metric": pl.Series(_METRIC_NAMES)}
    return create_table(table_input, cells.group_keys, axes, values)


def _create_pairing_accumulator(table_input: TableInput, parameters: RecordValue) -> Accumulator:
    model_count, label_count = len(table_input.items), len(table_input.scale)
    row_size = ScoredRow.measure_size(label_count)
    scorers = [
        create_row_accumulator(
            table_input, item, write_scored_row, row_size, parameters, entry_count=label_count
        )
        for item in table_input.items
    ]
    pairing_size = PairingState.measure_size(model_count)
    metrics_size = MetricsState.measure_size(label_count)
    block_row_count = max(_BLOCK_SIZE // row_size, 64)

    def add_batch(batch: RowBatch, states: Array) -> None:
        for start in range(0, len(batch.rows), block_row_count):
            rows, indices = batch.rows.slice(start, block_row_count), batch.cell_indices
            scored_rows = np.empty((model_count, len(rows), row_size))
            for scorer, output in zip(scorers, scored_rows, strict=True):
                evaluate_rows(scorer, rows, output)
            task = PairingTask(
                row_count=len(rows),
                model_count=model_count,
                label_count=label_count,
                scored_row_size=row_size,
                pairing_state_size=pairing_size,
                metrics_state_size=metrics_size,
            )
            cell_indices = None if indices is None else indices[start:]
            run_task(
                run_pairing, task, scored_rows=scored_rows, cell_indices=cell_indices, states=states
            )

    return Accumulator(pairing_size + model_count * metrics_size, add_batch)
