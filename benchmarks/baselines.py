"""What a user could write instead. None of it checks its input or handles ties."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
from inputs import Input, Matrix

#: An unrolled expression has K² terms, and past this K it is never the fastest baseline.
MAX_UNROLLED_LABELS = 13


@dataclass(frozen=True)
class Baseline:
    """A function's arguments, and its equivalents. Labels are indexes from 0."""

    arguments: tuple[Any, ...]
    numpy: Callable[[Matrix, Matrix], Matrix]  #: of the probabilities and the truth's index
    polars: pl.Expr | None = None
    sql: str | None = None
    returns_labels: bool = False


def compute_quantile(p: Matrix, q: float = 0.5) -> Matrix:
    return np.asarray((p.cumsum(1) > q).argmax(1))


def compute_rps(p: Matrix, truth: Matrix) -> Matrix:
    return np.asarray(((p.cumsum(1) - (truth[:, None] <= np.arange(p.shape[1]))) ** 2).sum(1))


def compute_conformal_interval(p: Matrix, threshold: float) -> Matrix:
    cumulative = p.cumsum(1)
    slopes = 2 * cumulative - 1
    is_inside = ((1 - cumulative) ** 2).sum(1, keepdims=True) + slopes.cumsum(
        1
    ) - slopes <= threshold
    is_inside[np.arange(len(p)), compute_quantile(p)] = True
    return np.column_stack([is_inside.argmax(1), p.shape[1] - 1 - is_inside[:, ::-1].argmax(1)])


def recalibrate(p: Matrix, coefficients: list[float]) -> Matrix:
    (alpha, beta, gamma, *intercepts), indices = coefficients, np.arange(p.shape[1])
    logs, standardized = np.log(p + 1e-6), (indices - indices.mean()) / indices.std()
    mixing = alpha * np.eye(len(indices)) + gamma * np.outer(standardized, standardized) / len(
        indices
    )
    masses = np.exp(logs @ mixing - p @ (beta * abs(indices[:, None] - indices)) + intercepts)
    return np.asarray(masses / masses.sum(1, keepdims=True))


def create_calibrator(label_count: int) -> dict[str, Any]:
    coefficients = [0.8, 0.3, 0.1, *np.sin(np.arange(label_count)).tolist()]
    return {"version": 1, "labels": list(range(1, label_count + 1)), "coefficients": coefficients}


def unroll_polars_quantile(data: Input, q: float) -> pl.Expr | None:
    if data.label_count > MAX_UNROLLED_LABELS or not data.expressions:
        return None
    totals = accumulate(data.expressions[:-1])
    return pl.sum_horizontal((total <= q for total in totals), ignore_nulls=False)


def unroll_sql_quantile(data: Input, q: float) -> str | None:
    if data.label_count > MAX_UNROLLED_LABELS:
        return None
    totals = accumulate(data.sql_expressions[:-1], "{} + {}".format)
    branches = " ".join(f"WHEN {total} > {q} THEN {index}" for index, total in enumerate(totals))
    return f"CASE {branches} WHEN p IS NOT NULL THEN {data.label_count - 1} END"


def create_baselines(data: Input) -> dict[str, Baseline]:
    """Return one for each row function. All but `decide`'s assume a list column."""
    count, p = data.label_count, pl.col("p")
    scores = np.arange(count, dtype=float)
    loss, calibrator = abs(scores[:, None] - scores) ** 1.5, create_calibrator(count)
    median, sql_median = unroll_polars_quantile(data, 0.5), unroll_sql_quantile(data, 0.5)
    if data.options.get("kind") == "answers":  # whose median is the answer itself
        labels = data.options["labels"]
        median = p.cast(pl.Enum(labels)).to_physical()
        sql_median = f"list_position({labels}, p) - 1"
    return {
        "decide": Baseline((), lambda p, _: compute_quantile(p), median, sql_median, True),
        "mode": Baseline(
            (),
            lambda p, _: p.argmax(1),
            p.list.arg_max(),
            "list_position(p, list_max(p)) - 1",
            True,
        ),
        "quantile": Baseline(
            (0.8,),
            lambda p, _: compute_quantile(p, 0.8),
            unroll_polars_quantile(data, 0.8),
            unroll_sql_quantile(data, 0.8),
            True,
        ),
        "decide_by_loss": Baseline(
            (loss.tolist(),), lambda p, _: (p @ loss).argmin(1), returns_labels=True
        ),
        "risk": Baseline((), lambda p, _: np.minimum(f := p.cumsum(1), 1 - f).sum(1)),
        "mean": Baseline(
            (scores.tolist(),),
            lambda p, _: p @ scores,
            p.list.to_array(count).arr.dot(pl.lit(scores.tolist(), pl.Array(pl.Float64, count))),
            f"list_dot_product(p, {scores.tolist()})",
        ),
        "at_least": Baseline(
            (count - 1,),
            lambda p, _: p[:, -2] + p[:, -1],
            p.list.get(-2) + p.list.get(-1),
            f"p[{count - 1}] + p[{count}]",
        ),
        "interval": Baseline(
            (0.8,),
            lambda p, _: np.column_stack([compute_quantile(p, 0.1), compute_quantile(p, 0.9)]),
            returns_labels=True,
        ),
        "conformal_interval": Baseline(
            (1.0,), lambda p, _: compute_conformal_interval(p, 1.0), returns_labels=True
        ),
        "abs_error": Baseline(
            (pl.col("y"),),
            lambda p, truth: abs(compute_quantile(p) - truth),
            None if median is None else (median + 1 - pl.col("y")).abs(),
            sql_median and f"abs({sql_median} + 1 - y)",
        ),
        "rps": Baseline((pl.col("y"),), compute_rps),
        "log_loss": Baseline(
            (pl.col("y"),),
            lambda p, truth: -np.log(np.maximum(p[np.arange(len(p)), truth], 1e-15)),
            -p.list.get(pl.col("y") - 1).clip(1e-15).log(),
            "-ln(greatest(p[y], 1e-15))",
        ),
        "brier": Baseline(
            (pl.col("y"),),
            lambda p, truth: np.einsum("rk,rk->r", p, p) - 2 * p[np.arange(len(p)), truth] + 1,
            sql="list_dot_product(p, p) - 2 * p[y] + 1",
        ),
        "reweight": Baseline(
            ((scores + 1).tolist(),), lambda p, _: p * (scores + 1) / (p @ (scores + 1))[:, None]
        ),
        "probs": Baseline((), lambda p, _: p / p.sum(1, keepdims=True), p / p.list.sum()),
        "recalibrate": Baseline(
            (calibrator,),
            lambda p, _: compute_quantile(recalibrate(p, calibrator["coefficients"])),
            returns_labels=True,
        ),
    }
