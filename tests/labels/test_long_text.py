"""Inputs so long that a rule which takes quadratic time would run for hours."""

import pytest

from ordmap_polars._core.options import parse_options, validate_labels
from ordmap_polars._labels.inference import infer_scale, require_ascending
from ordmap_polars._labels.non_responses import is_non_response
from ordmap_polars._labels.scale import Scale

LENGTH = 200_000
PATTERNS = ["1", "0", "1.", " ", "a ", "not ", "neither a ", "-1", ",000", "dk", "\u0301\u0316"]


@pytest.mark.parametrize("pattern", PATTERNS, ids=ascii)
def test_a_long_label_passes_each_rule(pattern):
    text = "z" + pattern * (LENGTH // len(pattern)) + "x"
    options = parse_options(["b", text, "c"])
    validate_labels(options)
    require_ascending(infer_scale([text, "c"], "fields", Scale(("N/A",))), "`top`")
    assert not is_non_response(text)
    assert options.scale.find(text[1:]) is None
    assert options.scale.find_closest(text + "y") in (None, text)


def test_a_long_answer_matches_no_label(engine):
    answers = [pattern * (LENGTH // len(pattern)) + "x" for pattern in PATTERNS]
    actual = engine("decide", answers, [1, 2], kind="answers", strict=False)
    assert actual == [None] * len(answers)
    with engine.raises("outside the scale"):
        engine("decide", answers[:1], [1, 2], kind="answers")
