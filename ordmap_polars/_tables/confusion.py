"""The confusion matrices of MAP and Ord-MAP."""

import polars as pl

from ordmap_polars._core.arguments import Ties, parse_ties
from ordmap_polars._core.parameters import prepare_ties
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
)
from ordmap_polars._statistics.aggregation import aggregate_cells
from ordmap_polars._statistics.kernels.decisions import ConfusionState, update_confusion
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
from ordmap_polars.exceptions import LimitError

_MAX_LABEL_COUNT = 2_000


def confusion(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    weights: IntoColumn | None = None,
    by: IntoColumns | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    ties: Ties = "upper",
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Tabulate the MAP and the Ord-MAP labels against the truth, for at most 2,000 labels.

    Parameters
    ----------
    column, truth, ties
        See `compare`.
    data, weights, by
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, rule, true label and predicted label, zeros included: the `by`
        columns, and `rule, truth, predicted, weight`.

    Notes
    -----
        weight = sum of w over the rows with this true and this predicted label

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.4, 0.25, 0.35]], "y": [3]})
    >>> om.confusion(df, "p", truth="y", labels=[1, 2, 3]).filter(pl.col("weight") > 0).rows()
    [('map', 3, 1, 1.0), ('ordmap', 3, 2, 1.0)]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    parameters = prepare_ties(None, parse_ties(ties))
    table_input = open_model_input(data, column, options, truth, by=by, weights=weights)
    label_series = table_input.label_series
    if len(label_series) > _MAX_LABEL_COUNT:
        raise LimitError(
            t"`confusion` has a row for each pair of labels, and takes at most "
            t"{_MAX_LABEL_COUNT:,} labels; got {len(label_series):,}. Use a coarser scale"
        )
    pair_count = len(label_series) ** 2
    accumulator = create_row_accumulator(
        table_input,
        table_input.items[0],
        update_confusion,
        ConfusionState.measure_size(pair_count),
        parameters,
        entry_count=pair_count,
    )
    cells = aggregate_cells(table_input, [accumulator])
    axes = {"rule": pl.Series(["map", "ordmap"]), "truth": label_series, "predicted": label_series}
    values = {"weight": cells.states[0].reshape(cells.group_count, *map(len, axes.values()))}
    return create_table(table_input, cells.group_keys, axes, values)
