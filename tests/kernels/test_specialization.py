"""Large inputs run a specialised kernel. Each must agree with the general one, in both engines."""

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_series_equal
from support.processes import run_python
from support.special_values import check_special_values, encode_probabilities

import ordmap_polars as om
from ordmap_polars._core.program import SPECIALIZATION_ROW_COUNT

DISTINCT_ROW_COUNT = 640
LOSS = [[0, 1, 2, 3], [4, 0, 1, 2], [8, 4, 0, 1], [12, 8, 4, 0]]
CALIBRATOR = {"version": 1, "labels": [1, 2, 3, 4], "coefficients": [0.7, 0.2, 0.1, 0, 1, 0, -1]}


def generate_rows(label_count, kind, shape, dtype):
    """Return rows with ties. The second half also has nulls, noise and invalid values."""
    rng = np.random.default_rng(label_count)
    counts = rng.integers(0, 4, (DISTINCT_ROW_COUNT, label_count))
    counts[:, 0] += counts.sum(1) == 0
    p = counts / counts.sum(1, keepdims=True)
    values = (counts if kind == "counts" else encode_probabilities(p, kind)).tolist()
    for row in rng.integers(DISTINCT_ROW_COUNT // 2, DISTINCT_ROW_COUNT, 60):
        special = [None, -1, 9] if kind == "counts" else [None, -1e-9, -1.0, 9.0, np.nan, np.inf]
        values[row][rng.integers(len(values[row]))] = special[rng.integers(len(special))]
    values[-40::7] = [None] * len(values[-40::7])
    arrays = pl.Series("p", values, pl.Array(dtype, len(values[0])))
    if shape == "struct":
        names = [f"p{index + 1}" for index in range(arrays.dtype.size)]
        return arrays.arr.to_struct(names).struct.unnest().select(names[::-1]).to_struct("p")
    return arrays if shape == "array" else pl.Series("p", values, pl.List(dtype))


def assert_large_equals_small(column, function, *arguments, **options):
    small = column.to_frame().with_columns(y=pl.when(pl.row_index() % 9 > 0).then(2))
    indices = np.arange(3 * SPECIALIZATION_ROW_COUNT) % len(small)
    expression = getattr(om.Ordmap("p"), function)(*arguments, **options, strict=False)
    expected, large = small.select(expression)["p"][indices], small[indices]
    assert_series_equal(large.select(expression)["p"], expected, rel_tol=1e-14, abs_tol=1e-15)

    words = ["y" if argument == "y" else repr(argument) for argument in arguments]
    words += [f"{name} := {value!r}" for name, value in options.items()]
    with duckdb.connect() as connection:
        connection.register("source", large.to_arrow())
        query = f"SELECT ordmap_{function}(p, {', '.join(words)}, strict := false) AS p FROM source"
        actual = connection.sql(query).pl()["p"].cast(expected.dtype)
    is_position = function in ("decide", "mode") and not arguments
    assert_series_equal(
        actual - 1 if is_position else actual, expected, rel_tol=1e-14, abs_tol=1e-15
    )


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("mode", []),
        ("quantile", [1]),
        ("decide_by_loss", [LOSS]),
        ("risk", []),
        ("at_least", [2]),
        ("interval", [0.5]),
        ("conformal_interval", [0.5]),
        ("abs_error", ["y"]),
        ("rps", ["y"]),
        ("probs", []),
        ("recalibrate", [CALIBRATOR]),
    ],
)
def test_each_function(function, arguments):
    column = generate_rows(4, "probabilities", "list", pl.Float64)
    assert_large_equals_small(column, function, *arguments, [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("label_count", "kind", "shape", "dtype"),
    [
        (2, "probabilities", "struct", pl.Float64),
        (40, "probabilities", "array", pl.Float32),
        (41, "probabilities", "list", pl.Float64),
        (43, "probabilities", "struct", pl.Float64),
        (5, "counts", "list", pl.Int64),
        (5, "counts", "struct", pl.Int16),
        (6, "logits", "array", pl.Float64),
        (3, "cumulative", "list", pl.Float64),
        (7, "exceedance", "struct", pl.Float64),
    ],
)
def test_each_kind_and_shape(label_count, kind, shape, dtype):
    column = generate_rows(label_count, kind, shape, dtype)
    assert_large_equals_small(column, "decide", list(range(1, label_count + 1)), kind=kind)


@pytest.mark.parametrize(
    ("label_count", "kind", "shape", "dtype"),
    [
        (3, "probabilities", "array", pl.Float32),
        (5, "logprobs", "list", pl.Float64),
        (5, "logprobs", "pairs", pl.Float64),
        (4, "logits", "struct", pl.Float32),
        (4, "cumulative", "text", None),
        (40, "cumulative", "list", pl.Float32),
        (48, "exceedance", "struct", pl.Float64),
    ],
)
def test_each_special_value_at_each_index(label_count, kind, shape, dtype):
    check_special_values(label_count, kind, shape, dtype)


def test_nan_in_a_wide_cumulative_struct_is_invalid():
    """With bounds checks, LLVM unrolls this row. Reassociation would cancel its differences."""
    code = """
import polars as pl
from support.special_values import check_special_values
check_special_values(41, "cumulative", "struct", pl.Float32)
print(1)
"""
    assert run_python(code, NUMBA_BOUNDSCHECK=1) == "1"


@pytest.mark.parametrize("kind", ["probabilities", "exceedance"])
def test_lists_without_labels(kind):
    columns = [generate_rows(label_count, kind, "list", pl.Float64) for label_count in (4, 6)]
    assert_large_equals_small(pl.concat(columns), "decide", kind=kind)


@pytest.mark.parametrize(
    "options", [{"classes": [4, 1, 2]}, {"classes": [3, 1, 2], "missing": [2]}]
)
def test_classes_and_missing_labels(options):
    column = generate_rows(3, "probabilities", "list", pl.Float64)
    assert_large_equals_small(column, "probs", [1, 2, 3, 4], **options)


@pytest.mark.parametrize(("function", "kind"), [("risk", "probabilities"), ("mode", "logits")])
def test_short_rows_are_padded_without_effect(function, kind):
    columns = [generate_rows(label_count, kind, "list", pl.Float64) for label_count in (1, 3, 7)]
    column = pl.concat(columns).shuffle(0)
    assert_large_equals_small(column, function, kind=kind)


def test_answers():
    column = pl.Series("p", ["a", " B", None, "", "other", "a label that is not inlined"] * 11)
    assert_large_equals_small(
        column, "mode", ["a", "b", "a label that is not inlined"], kind="answers"
    )
