"""Minimises a calibrator's penalised log loss, by Newton's method."""

from dataclasses import dataclass
from itertools import batched

import numpy as np

from ordmap_polars._kernels.calibrator import SLOPE_COUNT, Slopes
from ordmap_polars._statistics.arrays import Array

_PENALTY = 2.0
_MAX_STEP_COUNT = 200
#: A fit to one row in this many gives the start, which saves most of the passes over all rows.
_SAMPLE_STRIDE = 11
_ALPHA_INDEX, _DELTA_INDEX = map(Slopes._fields.index, ("alpha", "delta"))


@dataclass(frozen=True)
class Block:
    """The last axis of each array is the rows."""

    features: Array  #: by slope and label
    truth_indices: Array
    weights: Array


def fit_coefficients(blocks: list[Block]) -> Array:
    """Return the slopes, and then the intercepts."""
    if len(blocks) > 2:
        coefficients = fit_coefficients(_sample_blocks(blocks))
    else:  # uniform probabilities, whose curvature is never near 0
        coefficients = np.zeros(SLOPE_COUNT + blocks[0].features.shape[1])
    loss, gradient, hessian = _differentiate_loss(blocks, coefficients)
    for _ in range(_MAX_STEP_COUNT):
        step = _compute_step(coefficients, gradient, hessian)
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


def _sample_blocks(blocks: list[Block]) -> list[Block]:
    def sample_arrays(arrays: list[Array]) -> Array:
        return np.concatenate([array[..., ::_SAMPLE_STRIDE] for array in arrays], axis=-1)

    return [
        Block(
            sample_arrays([block.features for block in group]),
            sample_arrays([block.truth_indices for block in group]),
            sample_arrays([block.weights for block in group]),
        )
        for group in batched(blocks, _SAMPLE_STRIDE, strict=False)
    ]


def _compute_step(coefficients: Array, gradient: Array, hessian: Array) -> Array:
    """Keep delta at 0 or above: a negative one can make a probability of 0 the largest."""
    delta_axis = np.arange(len(coefficients)) == _DELTA_INDEX
    step, direction = np.linalg.solve(hessian, np.column_stack([-gradient, delta_axis])).T
    if (shortfall := -(coefficients + step)[_DELTA_INDEX]) > 0:
        step = step + direction * (shortfall / direction[_DELTA_INDEX])
        step[_DELTA_INDEX] = -coefficients[_DELTA_INDEX]  # without rounding error
    return np.asarray(step)


def _differentiate_loss(blocks: list[Block], coefficients: Array) -> tuple[float, Array, Array]:
    """Return the penalised loss, its gradient and its Hessian."""
    deviation = coefficients - (np.arange(len(coefficients)) == _ALPHA_INDEX)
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
