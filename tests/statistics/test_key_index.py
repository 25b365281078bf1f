import numpy as np
import polars as pl
import pytest

import ordmap_polars as om
from ordmap_polars._statistics import key_index

VALUES = np.random.default_rng(0).integers(-3_000, 3_000, 20_000)


def assert_exact_indices(columns, batch_size=700):
    keys = pl.DataFrame(dict(zip("abcde", columns, strict=False)))
    index, expected = key_index.KeyIndex(), {}
    actual = np.concatenate([index.find_indices(batch) for batch in keys.iter_slices(batch_size)])
    assert actual.tolist() == [expected.setdefault(repr(row), len(expected)) for row in keys.rows()]
    assert list(map(repr, pl.concat(index.key_frames).rows())) == list(expected)
    assert index.key_count == len(expected)


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param([VALUES], id="consecutive"),
        pytest.param([VALUES << 20], id="equal low bits"),
        pytest.param([VALUES << 50], id="only high bits"),
        pytest.param([VALUES // 50, VALUES % 50, VALUES % 7], id="three columns"),
        pytest.param([VALUES % divisor for divisor in (2, 3, 5, 7, 11)], id="five columns"),
        pytest.param([VALUES // 1_000, VALUES[::-1] // 100 * 100], id="overlapping ranges"),
        pytest.param([VALUES / 4, VALUES.astype(str)], id="hashed types"),
        pytest.param([[*VALUES[:9_000].tolist(), None, 0, None]], id="nulls in one batch"),
    ],
)
def test_keys_are_numbered_in_order_of_appearance(columns):
    assert_exact_indices(columns)


@pytest.mark.parametrize("last_values", [(2685821657736338717, 0), (1_000, 0), (2**31 + 1, 0)])
def test_keys_whose_mixed_values_are_equal_are_two_groups(last_values):
    frame = pl.DataFrame({"a": [0, 1], "b": last_values, "y": [1, 2]})
    table = om.shares(frame, "y", by=["a", "b"], labels=[1, 2])
    assert table["share"].to_list() == [1, 0, 0, 1]


def test_a_small_key_differs_from_an_earlier_one_with_its_hash():
    assert_exact_indices([[0, 1, 1, 0], [2**31 + 1, 0, 0, 2**31 + 1]], batch_size=1)


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.UInt64, pl.Duration("us")])
def test_a_null_differs_from_the_value_that_has_its_word(batch_size, dtype):
    words = pl.Series([key_index._NULL_WORD + 1, key_index._NULL_WORD, None, key_index._NULL_WORD])
    values = words.cast(dtype, wrap_numerical=True)
    assert_exact_indices([values], batch_size)
    assert_exact_indices([values.reverse()[1:]], batch_size)


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(
    "values",
    [
        pl.Series(["a", "x" * 20, None, "x" * 20 + "y"]),
        pl.Series([b"a", b"", None, b"b"]),
        pl.Series([0.5, float("nan"), None, 1.5]),
        pl.Series([0.5, float("nan"), None, 1.5], dtype=pl.Float16),
        pl.Series([1, 2**64 + 1, None, 0], dtype=pl.Int128),
        pl.Series(["1.5", "2", None, "0"]).cast(pl.Decimal(30, 2)),
        pl.Series([[1], [], None, [None]]),
        pl.Series([["a"], [], None, ["b"]], dtype=pl.List(pl.Categorical)),
        pl.Series([[1, 2], [2, 1], None, [None, None]], dtype=pl.Array(pl.Int8, 2)),
        pl.Series([{"x": 1.0}, {"x": None}, None, {"x": float("nan")}]),
        pl.Series([{"a": 1}, {"a": 2}, None, {}], dtype=pl.Map(pl.String, pl.Int8)),
        pl.Series(["a", "b", None, ""]).ext.to(pl.Extension("code", pl.String)),
        pl.Series([None] * 4),
    ],
    ids=lambda values: str(values.dtype),
)
def test_values_with_equal_hashes_are_compared(monkeypatch, values, batch_size):
    hash_values = key_index._hash_values
    monkeypatch.setattr(
        key_index, "_hash_values", lambda column, seed: hash_values(column, seed) * (seed > 1)
    )
    column = values.gather([0, 0, 1, 2, 1, 3, 2])
    assert_exact_indices([column], batch_size)
    assert_exact_indices([column, [1] * 7], batch_size)
