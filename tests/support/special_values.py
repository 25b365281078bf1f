"""Compares the general and the specialised kernel on rows with each special value at each index."""

import json
import math

import numpy as np
import polars as pl
import pytest

import ordmap_polars as om
from ordmap_polars._core import program

SPECIAL_VALUES = [math.nan, math.inf, -math.inf, None, 0.0, -1e-9, -1e-3, 1e-35, 1.03, 3e38, -3e38]


def encode_probabilities(p, kind):
    """Return the rows of a matrix as that kind, which must not be counts or answers."""
    with np.errstate(divide="ignore"):
        logarithms = np.log(p)
    return {
        "probabilities": p,
        "logits": logarithms,
        "logprobs": logarithms,
        "cumulative": p.cumsum(1),
        "exceedance": 1 - p.cumsum(1)[:, :-1],
    }[kind]


def create_column(rows, shape, dtype):
    """Return the rows in a shape whose labels are 1 to K."""
    labels = range(1, len(rows[0]) + 1)
    if shape == "text":
        return pl.Series("p", [json.dumps(dict(zip(labels, row, strict=True))) for row in rows])
    if shape == "pairs":
        pairs = [[{"label": k, "score": row[k - 1]} for k in labels] for row in rows]
        return pl.Series("p", pairs, pl.List(pl.Struct({"label": pl.Int64, "score": dtype})))
    if shape == "struct":
        return pl.DataFrame(rows, {f"p{k}": dtype for k in labels}, orient="row").to_struct("p")
    return pl.Series(
        "p", rows, pl.Array(dtype, len(labels)) if shape == "array" else pl.List(dtype)
    )


def evaluate_column(column, is_specialized, labels, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(program, "SPECIALIZATION_ROW_COUNT", 1 if is_specialized else 10**18)
        return column.to_frame().select(om.Ordmap("p").decide(labels, **options))["p"].to_list()


def check_special_values(label_count, kind, shape, dtype):
    p = np.random.default_rng(0).dirichlet(np.ones(label_count), 8)
    clean_rows, labels = encode_probabilities(p, kind).tolist(), list(range(1, label_count + 1))
    cases = [(value, index) for value in SPECIAL_VALUES for index in range(len(clean_rows[0]))]
    rows = [
        [*row[:index], value, *row[index + 1 :]] for value, index in cases for row in clean_rows
    ]
    column = create_column(rows + clean_rows, shape, dtype)

    general, specialized = (
        evaluate_column(column, is_specialized, labels, kind=kind, strict=False)
        for is_specialized in (False, True)
    )
    assert specialized == general
    assert None not in general[len(rows) :]
    nan_rows = general[: len(clean_rows) * len(clean_rows[0])]
    assert set(nan_rows) == {None}
