"""Fits the calibrator that `recalibrate` applies."""

from contextlib import closing
from typing import Any

import numpy as np

from ordmap_polars._core.calibrator import (
    Calibrator,
    compute_calibrator_parameters,
    serialize_calibrator,
)
from ordmap_polars._kernels.calibrator import SLOPE_COUNT, FeatureRow, Slopes, write_features
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._statistics.accumulators import create_row_accumulator, evaluate_rows
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.calibrator_fit import Block, fit_coefficients
from ordmap_polars._statistics.reading_check import read_checked_batches
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import IntoColumn, TableInput, open_model_input
from ordmap_polars._statistics.table_options import (
    ItemClasses,
    ItemKind,
    ItemLabels,
    ItemMissing,
    parse_table_options,
)
from ordmap_polars.exceptions import InvalidRowError, LimitError

#: A Newton step costs rows x K squared.
_MAX_LABEL_COUNT = 1_000
#: The values of each block's arrays, so that its temporaries stay in the processor's cache.
_BLOCK_SIZE = 2**15


def fit_calibrator(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    weights: IntoColumn | None = None,
    labels: ItemLabels = None,
    classes: ItemClasses = None,
    kind: ItemKind = None,
    strict: bool = True,
    missing: ItemMissing = None,
    unmatched_tolerance: float | None = None,
) -> dict[str, Any]:
    """Fit a correction of a model's probabilities, for `recalibrate`.

    The rows must be ones that the model was not fitted to. The scale may have at most 1,000
    labels, and memory is linear in rows x labels.

    Parameters
    ----------
    column, truth
        See `compare`.
    data, weights
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    dict
        `version` (2), `labels`, `classes`, `kind` and `coefficients`, which is
        `[alpha, beta, gamma, delta, b[0], ...]`. `recalibrate` defaults to this `labels`, `classes`
        and `kind`. It can be stored as JSON, and passed as a SQL parameter.

    Notes
    -----
        L[k] = max(ln(p[k] + 1e-30), ln(1e-6))
        E[k] = ln(p[k] + 1e-30) - L[k]
        D[k] = sum over j of p[j] * |j - k|
        u[k] = (k - (K - 1) / 2) / sqrt((K^2 - 1) / 12)
        T = sum over j of u[j] * L[j] / K
        q = softmax(alpha * L - beta * D + gamma * T * u + delta * E + b)

    With the weights w scaled to mean 1, Newton's method minimises this, for delta >= 0:

        -sum of w * ln(q[truth]) + 2 * ((alpha - 1)^2 + beta^2 + gamma^2 + delta^2 + sum of b[k]^2)

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.9, 0.1]] * 100, "y": ["no"] * 30 + ["yes"] * 70})
    >>> calibrator = om.fit_calibrator(df, "p", truth="y", labels=["no", "yes"])
    >>> df.select(pl.col("p").ordmap.recalibrate(calibrator).ordmap.decide())["p"][0]
    'yes'
    """
    options = parse_table_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    table_input = open_model_input(data, column, options, truth, weights=weights)
    scale = table_input.scale
    require_direction(scale, "`fit_calibrator`, which stores the labels in order,")
    if len(scale) > _MAX_LABEL_COUNT:
        raise LimitError(
            t"`fit_calibrator` takes at most {_MAX_LABEL_COUNT:,} labels; got {len(scale):,}. "
            t"Use a coarser scale"
        )
    coefficients = fit_coefficients(_read_blocks(table_input)).tolist()
    item_options = table_input.items[0].read.options
    return serialize_calibrator(scale, item_options.classes, item_options.kind, coefficients)


def _read_blocks(table_input: TableInput) -> list[Block]:
    scale, label_count = table_input.scale, len(table_input.scale)
    unfitted = Calibrator(scale, Slopes(0.0, 0.0, 0.0, 0.0), (0.0,) * label_count)
    reader = create_row_accumulator(
        table_input,
        table_input.items[0],
        write_features,
        FeatureRow.measure_size(label_count),
        compute_calibrator_parameters(unfitted, scale),
        entry_count=label_count,
    )
    blocks = []
    with closing(read_checked_batches(table_input)) as batches:
        for batch in batches:
            for rows in batch.iter_slices(max(_BLOCK_SIZE // label_count, 512)):
                output = np.empty((len(rows), reader.state_size))
                evaluate_rows(reader, rows, output)
                used = FeatureRow(output, label_count)
                used = used[used.is_usable > 0]
                features = used.features.T.reshape(SLOPE_COUNT, label_count, -1).copy()
                blocks.append(Block(features, used.truth_index.astype(np.intp), used.weight.copy()))
    _normalize_weights([block.weights for block in blocks])
    return blocks


def _normalize_weights(parts: list[Array]) -> None:
    largest = max((part.max(initial=0) for part in parts), default=0)
    if largest == 0:
        raise InvalidRowError(
            t"`fit_calibrator` needs a row with probabilities, a truth and a positive weight, but "
            t"`data` has none. Check `column`, `truth` and `weights` for nulls"
        )
    mean = sum((part / largest).sum() for part in parts) / sum(map(len, parts))
    for part in parts:
        part[:] = part / largest / mean
