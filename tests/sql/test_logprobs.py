"""On log-probabilities, the macros refuse what the native functions refuse."""

import numpy as np
import pytest
from support.engines import create_engine

STARS = [1, 2, 3, 4, 5]


def create_tokens(probabilities):
    return [{"token": token, "logprob": float(np.log(p))} for token, p in probabilities.items()]


@pytest.mark.parametrize("options", [{}, {"kind": "logits"}])
def test_random_candidates_give_the_native_result(options):
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(500):
        masses = rng.dirichlet([3, 3, 3, 3, 3, 0.2, 0.2]) * rng.choice([1, 1, 1, 1.03, 0.99])
        rows.append(create_tokens(dict(zip([*"12345", "The"], masses + 1e-12, strict=False))))
    portable, native = (
        create_engine(name)("decide", rows, STARS, strict=False, **options)
        for name in ("portable", "native")
    )
    assert portable == native
    assert 100 < native.count(None) < 400


@pytest.mark.parametrize(
    ("row", "labels", "message"),
    [
        (create_tokens({"1": 0.03, "2": 0.015, "3": 0.005}), STARS, "lists only 5%"),
        (create_tokens({"1": 0.3, "4": 0.2, "2": 0.18}), STARS, "Request more candidates"),
        (create_tokens({"1": 1.0, " 1": 0.99}), STARS, "sum to 1.99"),
        ([{"token": "1", "logprob": -9999.0}], STARS, "lists only 0%"),
        (create_tokens({"pos": 0.6, "neg": 0.4}), ["negative", "positive"], "'pos' is a prefix"),
        (create_tokens({"1": 1.0}), [*range(1, 11)], "many tokenizers split"),
        ([{"5": -0.1, "4": -2.4}], STARS, "one map per position"),
        ([{"a": -0.1, "b": 7, "c": "5"}], STARS, "triples"),
        ([{"token": "5", "logprob": "-0.1"}], STARS, "stored as text"),
    ],
)
def test_the_error_names_the_cause(row, labels, message):
    engine = create_engine("portable")
    with engine.raises(message):
        engine.evaluate_row("decide", row, labels, kind="logits")
