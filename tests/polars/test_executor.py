"""Chunks, threads and the dtypes that only Polars has."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import ordmap_polars as om


@pytest.mark.parametrize("chunk_size", [700, 30_000, 10**6])
def test_large_frames_keep_their_order_across_threads(chunk_size):
    counts = np.random.default_rng(0).integers(1, 5, (250_000, 4))
    frame = pl.DataFrame({"p": counts, "y": np.arange(len(counts)) % 4})
    frame = pl.concat(frame.iter_slices(chunk_size), rechunk=False)
    errors = frame.select(om.Ordmap("p").abs_error("y", range(4), kind="counts"))["p"]
    medians = (2 * counts.cumsum(1) > counts.sum(1, keepdims=True)).argmax(1)
    assert (errors.to_numpy() == abs(medians - frame["y"].to_numpy())).all()


@pytest.mark.parametrize("dtype", [pl.Float16, pl.Int128, pl.UInt128])
def test_types_that_pyarrow_or_numba_lack_are_read(dtype):
    frame = pl.DataFrame({"p": [[0, 1, 0]]}).cast(pl.List(dtype))
    assert frame.select(om.Ordmap("p").decide()).item() == 1


def test_a_fixed_shape_tensor_is_read_as_an_array():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[0.2, 0.8], [0.7, 0.3]]))
    frame = pl.DataFrame(pa.table({"p": tensors}))
    assert frame.select(om.Ordmap("p").decide(["no", "yes"]))["p"].to_list() == ["yes", "no"]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Float64, pl.Int8, pl.UInt64])
def test_a_spelling_that_first_comes_late_is_found(dtype):
    answers = pl.Series(["1"] * 5000 + [None, "120", "7"]).cast(dtype)
    actual = pl.select(om.Ordmap(pl.lit(answers)).decide([1, 120], kind="answers", strict=False))
    assert actual.to_series().to_list() == [1] * 5000 + [None, 120, None]


def test_more_spellings_than_the_cache_holds_are_found():
    answers = pl.select(p=pl.format("a long answer, number {}", pl.int_range(150_000)))
    labels = ["a long answer, number 7", "a long answer, number 149999"]
    decided = answers.select(om.Ordmap("p").decide(labels, kind="answers", strict=False))["p"]
    assert decided.is_not_null().arg_true().to_list() == [7, 149_999]


def test_a_list_of_enums_needs_neither_kind_nor_labels():
    rows = pl.Series("p", [["low", "high", "high"]], pl.List(pl.Enum(["low", "high"])))
    assert rows.to_frame().select(om.Ordmap("p").decide()).item() == "high"
