"""Fits the calibrator that `recalibrate` applies."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ordmap_polars._core.calibrator import (
    SLOPE_COUNT,
    compute_standardized_indices,
    serialize_calibrator,
)
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._kernels.calibrator import CALIBRATOR_FLOOR
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._labels.scale import Labels
from ordmap_polars._statistics.accumulators import (
    create_row_accumulator,
    evaluate_rows,
)
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.kernels.probabilities import copy_row
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import (
    IntoColumn,
    TableInput,
    open_model_input,
)
from ordmap_polars.exceptions import InvalidRowError, LimitError

#: A Newton step costs rows x K squared.
_MAX_LABEL_COUNT = 1_000
#: The values of each block's arrays, so that its temporaries stay in the processor's cache.
_BLOCK_SIZE = 2**15
_PENALTY = 2.0
_MAX_STEP_COUNT = 200


@dataclass(frozen=True)
class _Block:
    features: Array  #: L, -D and T·u, each by label and row
    truth_indices: Array
    weights: Array


def fit_calibrator(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    weights: IntoColumn | None = None,
    labels: Labels | pl.Enum | None = None,
    classes: Labels | pl.Enum | None = None,
    kind: Kind = "probabilities",
    strict: bool = True,
    missing: Labels | None = None,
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
        `{"version": 1, "labels": [...], "coefficients": [alpha, beta, gamma, b[0], ...]}`. It can
        be stored as JSON, and passed as a SQL parameter.

    Notes
    -----
        L[k] = ln(p[k] + 1e-6)
        D[k] = sum over j of p[j] * |j - k|
        u[k] = (k - (K - 1) / 2) / sqrt((K^2 - 1) / 12)
        T = sum over j of u[j] * L[j] / K
        q = softmax(alpha * L - beta * D + gamma * T * u + b)

    With the weights w scaled to mean 1, Newton's method minimises the strictly convex

        -sum of w * ln(q[truth]) + 2 * ((alpha - 1)^2 + beta^2 + gamma^2 + sum of b[k]^2)

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.9, 0.1]] * 100, "y": ["no"] * 30 + ["yes"] * 70})
    >>> calibrator = om.fit_calibrator(df, "p", truth="y", labels=["no", "yes"])
    >>> df.select(pl.col("p").ordmap.recalibrate(calibrator).ordmap.decide())["p"][0]
    'yes'
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    table_input = open_model_input(data, column, options, truth, weights=weights)
    scale = table_input.scale
    require_direction(scale, "`fit_calibrator`, which stores the labels in order,")
    if len(scale) > _MAX_LABEL_COUNT:
        raise LimitError(
            t"`fit_calibrator` takes at most {_MAX_LABEL_COUNT:,} labels; got {len(scale):,}. "
            t"Use a coarser scale"
        )
    return serialize_calibrator(scale, _minimize_loss(_read_blocks(table_input)).tolist())


def _read_blocks(table_input: TableInput) -> list[_Block]:
    label_count = len(table_input.scale)
    reader = create_row_accumulator(table_input, table_input.items[0], copy_row, label_count + 2)
    blocks = []
    with closing(table_input.read_batches()) as batches:
        for batch in batches:
            for rows in batch.iter_slices(max(_BLOCK_SIZE // label_count, 512)):
                output = np.empty((len(rows), reader.state_size))
                evaluate_rows(reader, rows, output)
                used = np.ascontiguousarray(output[output[:, -1] > 0].T)
                truth_indices = used[-1].astype(np.intp) - 1
                blocks.append(_Block(_compute_features(used[:-2]), truth_indices, used[-2].copy()))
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


def _compute_features(probabilities: Array) -> Array:
    """`probabilities` is by label and row."""
    label_count = len(probabilities)
    indices = np.array(compute_standardized_indices(label_count))
    logarithms = np.log(probabilities + CALIBRATOR_FLOOR)
    # D(k + 1) - D(k) = 2 F(k) - 1, and the softmax does not depend on D(0).
    steps = 2 * probabilities.cumsum(0) - 1
    tilts = np.outer(indices, indices @ logarithms / label_count)
    return np.stack([logarithms, steps - steps.cumsum(0), tilts])


def _minimize_loss(blocks: list[_Block]) -> Array:
    # The start gives uniform probabilities, whose curvature is never near 0.
    coefficients = np.zeros(SLOPE_COUNT + blocks[0].features.shape[1])
    loss, gradient, hessian = _differentiate_loss(blocks, coefficients)
    for _ in range(_MAX_STEP_COUNT):
        step = -np.linalg.solve(hessian, gradient)
        decrement = -gradient @ step
        if decrement <= 1e-11 * (1 + loss):  # a smaller change is lost in the loss's rounding
            return np.asarray(coefficients + step)
        for fraction in 0.5 ** np.arange(40):
            derivatives = _differentiate_loss(blocks, coefficients + fraction * step)
            if derivatives[0] <= loss - 1e-4 * fraction * decrement:
                break
        coefficients = coefficients + fraction * step
        loss, gradient, hessian = derivatives
    return coefficients


def _differentiate_loss(blocks: list[_Block], coefficients: Array) -> tuple[float, Array, Array]:
    """Return the penalised loss, its gradient and its Hessian."""
    deviation = coefficients - (np.arange(len(coefficients)) == 0)
    loss, gradient = _PENALTY * deviation @ deviation, 2 * _PENALTY * deviation
    hessian = 2 * _PENALTY * np.eye(len(coefficients))
    slopes, intercepts = slice(SLOPE_COUNT), slice(SLOPE_COUNT, None)
    for block in blocks:
        features, weights = block.features, block.weights
        truths = (block.truth_indices, np.arange(len(weights)))
        logits = np.einsum("f,fkr->kr", coefficients[slopes], features)
        logits += coefficients[intercepts, None]
        logits -= logits.max(0)
        fitted = np.exp(logits)
        totals = fitted.sum(0)
        fitted /= totals
        loss += weights @ (np.log(totals) - logits[truths])

        weighted = fitted * weights
        label_weights = weighted.sum(1)
        centered = features - np.einsum("fkr,kr->fr", features, fitted)[:, None]
        gradient[slopes] -= centered[:, *truths] @ weights
        gradient[intercepts] += label_weights - np.bincount(truths[0], weights, len(fitted))
        products = centered * weighted
        cross = products.sum(2)
        hessian[slopes, slopes] += np.einsum("fkr,gkr->fg", products, centered)
        hessian[slopes, intercepts] += cross
        hessian[intercepts, slopes] += cross.T
        hessian[intercepts, intercepts] += np.diag(label_weights) - weighted @ fitted.T
    return float(loss), gradient, hessian
