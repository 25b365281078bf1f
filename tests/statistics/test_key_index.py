import numpy as np
import polars as pl
import pytest

from ordmap_polars._statistics.key_index import KeyIndex

VALUES = np.random.default_rng(0).integers(-3_000, 3_000, 20_000)


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param([VALUES], id="consecutive"),
        pytest.param([VALUES << 20], id="equal low bits"),
        pytest.param([VALUES << 50], id="only high bits"),
        pytest.param([VALUES // 50, VALUES % 50, VALUES % 7], id="three columns"),
        pytest.param([VALUES / 4, VALUES.astype(str)], id="hashed types"),
        pytest.param([[*VALUES[:9_000].tolist(), None, 0, None]], id="nulls in one batch"),
    ],
)
def test_keys_are_numbered_in_order_of_appearance(columns):
    keys, index, expected = pl.DataFrame(dict(zip("abc", columns, strict=False))), KeyIndex(), {}
    actual = np.concatenate([index.find_indices(batch) for batch in keys.iter_slices(700)])
    assert actual.tolist() == [expected.setdefault(row, len(expected)) for row in keys.rows()]
    assert pl.concat(index.key_frames).rows() == list(expected)
