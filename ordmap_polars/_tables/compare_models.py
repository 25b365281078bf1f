"""Several models' metrics, with paired differences."""

import numpy as np
import polars as pl

from ordmap_polars._compiler.language import RecordValue
from ordmap_polars._core.arguments import Ties, parse_ties
from ordmap_polars._core.parameters import prepare_ties
from ordmap_polars._polars.expressions import parse_column
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    create_sample_accumulator,
    evaluate_rows,
)
from ordmap_polars._statistics.aggregation import Accumulator, RowBatch, aggregate_cells
from ordmap_polars._statistics.arrays import Array, run_task
from ordmap_polars._statistics.kernels.scores import (
    METRIC_COUNT,
    SCORES_SIZE,
    PairingTask,
    run_pairing,
    write_scores,
)
from ordmap_polars._statistics.kernels.sums import MOMENTS_SIZE, TOTALS_SIZE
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
from ordmap_polars._statistics.variance import (
    create_design,
    create_group_domains,
    estimate_means,
)

_METRIC_NAMES = ("mae", "accuracy", "within_one", "rps", "log_loss", "brier")
#: This many rows' scores stay in the processor's cache until they are paired.
_SCORED_ROW_COUNT = 2**15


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
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, model and metric: the `by` columns, and
        `model, metric, estimate, se, difference, difference_se, n`. `difference` is the model's
        estimate less the first model's, and `difference_se` its paired standard error.

    Notes
    -----
    Each metric is a weighted mean over rows, with e the steps from the Ord-MAP label to the truth:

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
    accumulators = [
        _create_pairing_accumulator(table_input, parameters),
        create_sample_accumulator(table_input),
    ]
    cells = aggregate_cells(table_input, accumulators)
    states, sample_states = cells.states
    domains = create_group_domains(cells, create_design(cells, sample_states))
    estimates = estimate_means(domains, view_moments(states))

    shape = (cells.group_count, len(table_input.items), METRIC_COUNT, 2)
    means, errors = estimates.estimate.reshape(shape), estimates.standard_error.reshape(shape)
    values = {
        "estimate": means[..., 0],
        "se": errors[..., 0],
        "difference": means[..., 1],
        "difference_se": errors[..., 1],
        "n": estimates.totals.row_count[:, None],
    }
    axes = {"model": table_input.item_series, "metric": pl.Series(_METRIC_NAMES)}
    return create_table(table_input, cells.group_keys, axes, values)


def _create_pairing_accumulator(table_input: TableInput, parameters: RecordValue) -> Accumulator:
    scorers = [
        create_row_accumulator(table_input, item, write_scores, SCORES_SIZE, parameters)
        for item in table_input.items
    ]
    state_size = TOTALS_SIZE + len(scorers) * METRIC_COUNT * 2 * MOMENTS_SIZE

    def add_batch(batch: RowBatch, states: Array) -> None:
        for start in range(0, len(batch.rows), _SCORED_ROW_COUNT):
            rows, indices = batch.rows.slice(start, _SCORED_ROW_COUNT), batch.cell_indices
            scores = np.empty((len(scorers), len(rows), SCORES_SIZE))
            for scorer, output in zip(scorers, scores, strict=True):
                evaluate_rows(scorer, rows, output)
            run_task(
                run_pairing,
                PairingTask(row_count=len(rows), model_count=len(scorers), state_size=state_size),
                scores=scores,
                cell_indices=None if indices is None else indices[start:],
                states=states,
            )

    return Accumulator(state_size, add_batch)
