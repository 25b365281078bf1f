"""Python is asked once for each distinct key, within bounded memory."""

import polars as pl
import pytest

from ordmap_polars._core import resolvers


def read_answers(labels, repeat_count):
    """Read one row, and so on one thread."""
    frame = pl.DataFrame({"p": [repeat_count * labels]})
    result = frame.select(pl.col("p").ordmap.probs(labels, kind="answers"))
    assert result["p"].to_list() == [len(labels) * [1 / len(labels)]]


@pytest.mark.parametrize("prefix", ["grade ", "a grade that is not inlined "])
def test_growth_keeps_the_entries(resolved_values, prefix):
    labels = [f"{prefix}{index}" for index in range(3000)]
    read_answers(labels, 3)
    assert resolved_values == labels


def test_a_full_cache_is_cleared(resolved_values, monkeypatch):
    monkeypatch.setattr(resolvers, "_MAX_LABEL_COUNT", 50)
    labels = [f"a level that is not inlined {index}" for index in range(70)]
    read_answers(labels, 2)
    assert resolved_values == 2 * labels
