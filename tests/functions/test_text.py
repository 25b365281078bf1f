"""Lists that were saved as text."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    "text",
    [
        "[0.1, 0.9]",
        "[0.1,0.9]",
        "[0.1 0.9]",
        "[ 0.1\n  0.9 ]",
        " [.1,\r\n\t9e-1,] ",
        "[1.e-01 9.E-01]",
        "(0.1, 0.9)",
        "{0.1,0.9}",
        "[np.float64(0.1), np.float32(0.9)]",
    ],
)
def test_list_formats_are_parsed(engine, text):
    assert engine.evaluate_row("probs", text) == pytest.approx([0.1, 0.9])


def test_text_without_values_gives_null(engine):
    assert engine("decide", ["[0. 1.]", None, "", " ", "[]", "[None, null]"]) == [1] + [None] * 5


def test_infinity_is_parsed(engine):
    assert engine("decide", ["[-inf 0.]", "[0, -Infinity]"], kind="logits") == [1, 0]


def test_none_among_counts_is_zero(engine):
    assert engine.evaluate_row("decide", "[None, 3, 1]", kind="counts") == 1


def test_nan_is_invalid(engine):
    with engine.raises("NaN"):
        engine.evaluate_row("decide", "[nan 1.]")


@pytest.mark.parametrize(
    "text",
    [
        "[0,1 0,9]",
        "[1,200, 300]",
        "[0.1 ... 0.9]",
        "[0.1, 0.9",
        "[0.1,, 0.9]",
        "[[0.1, 0.9]]",
        "agree",
        "[1_0, 5]",
    ],
)
def test_other_text_is_invalid(engine, text):
    with engine.raises("is not the text of a list"):
        engine.evaluate_row("decide", text, kind="counts")
    assert engine("decide", [text, "[1, 2]"], kind="counts", strict=False) == [None, 1]


@given(st.lists(st.lists(st.floats(1e-9, 1e9), min_size=1, max_size=30), min_size=1, max_size=10))
def test_printed_lists_and_arrays_round_trip(engine, rows):
    arrays = [np.array(row) for row in rows]
    with np.printoptions(precision=17, floatmode="unique"):
        texts = [*map(str, rows), *map(str, arrays), *(str(list(array)) for array in arrays)]
    for actual, array in zip(engine("probs", texts, kind="counts"), arrays * 3, strict=True):
        assert actual == pytest.approx(array / array.sum())


def compute_expected(text):
    match = re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL)
    content = match[1].strip() if match else ""
    words = content.removesuffix(",").split(",") if "," in content else content.split()
    try:
        numbers = np.array([float(word) for word in words])
    except ValueError:
        return None
    return numbers / numbers.sum() if numbers.sum() > 0 and numbers.min() >= 0 else None


def test_fuzzed_text_is_parsed_correctly_or_refused(engine):
    rng = np.random.default_rng(0)
    tokens = ["1", "25", "0.5", ".", ",", ", ", " ", "\n", "e1", "-", "+", "[", "]", "x", "é", ";"]
    weights = np.array([6, 4, 6, 1, 4, 6, 4, 1, 1, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3])
    texts = [
        "[" + "".join(rng.choice(tokens, rng.integers(7), p=weights / weights.sum())) + "]"
        for _ in range(5000)
    ]
    results = engine("probs", texts, kind="counts", strict=False)
    assert sum(result is not None for result in results) > 1000
    for text, result in zip(texts, results, strict=True):
        expected = compute_expected(text)
        if result is not None or not re.search(r",\d{3}", text):  # maybe a thousands separator
            assert result == (None if expected is None else pytest.approx(expected)), text
