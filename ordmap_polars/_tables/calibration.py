"""Predicted cumulative probabilities against their observed frequencies."""

import numpy as np
import polars as pl

from ordmap_polars._compiler.language import describe_record
from ordmap_polars._core.arguments import parse_integer
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
)
from ordmap_polars._statistics.aggregation import aggregate_cells
from ordmap_polars._statistics.arrays import divide
from ordmap_polars._statistics.kernels.bins import BinParameters, CalibrationState, update_bins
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

_MAX_BIN_COUNT = 10_000
#: Each group holds the sums of every label and bin.
_MAX_TOTAL_BIN_COUNT = 2_000_000


def calibration(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    bins: int = 10,
    weights: IntoColumn | None = None,
    by: IntoColumns | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> pl.DataFrame:
    """Compare the predicted P(Y <= label) with its observed frequency.

    Parameters
    ----------
    bins
        The number of bins of equal width, from 1 to 10,000. They count from 0, and include their
        upper edge.
    column, truth
        See `compare`.
    data, weights, by
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    pl.DataFrame
        A row for each group, each label but the last, and each bin that has rows: the `by`
        columns, and `label, bin, predicted, observed, n`.

    Notes
    -----
    For the label k, over the rows whose F(k) lies in the bin:

        predicted = weighted mean of F(k)
        observed = weighted mean of [truth <= k]

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.25, 0.75]] * 2, "y": ["no", "yes"]})
    >>> om.calibration(df, "p", truth="y", labels=["no", "yes"]).rows()
    [('no', 2, 0.25, 0.5, 2)]
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    bins = parse_integer(bins, "bins", 1, _MAX_BIN_COUNT)
    table_input = open_model_input(data, column, options, truth, by=by, weights=weights)
    require_direction(table_input.scale, "`calibration`")
    label_count = len(table_input.scale)
    if label_count * bins > _MAX_TOTAL_BIN_COUNT:
        raise LimitError(
            t"`bins` times the label count must be at most {_MAX_TOTAL_BIN_COUNT:,}. For "
            t"{label_count:,} labels, pass at most bins={_MAX_TOTAL_BIN_COUNT // label_count}"
        )
    # A lone label has no bins, but a state cannot be empty.
    label_series = table_input.label_series.head(max(label_count - 1, 1))
    entry_count = len(label_series) * bins
    accumulator = create_row_accumulator(
        table_input,
        table_input.items[0],
        update_bins,
        CalibrationState.measure_size(entry_count),
        describe_record(BinParameters, bin_count=bins),
        entry_count=entry_count,
    )
    cells = aggregate_cells(table_input, [accumulator])
    sums = CalibrationState(cells.states[0], entry_count).bins
    values = {
        "predicted": divide(sums.predicted_sum, sums.weight),
        "observed": divide(sums.observed_sum, sums.weight),
        "n": sums.row_count,
    }
    shape = (cells.group_count, len(label_series), bins)
    values = {name: array.reshape(shape) for name, array in values.items()}
    axes = {"label": label_series, "bin": pl.Series(np.arange(bins, dtype=np.int32))}
    return create_table(table_input, cells.group_keys, axes, values, values["n"] > 0)
