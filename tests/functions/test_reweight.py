import numpy as np
import pytest
from support import oracles


@pytest.mark.parametrize("label_count", [1, 3, 50])
def test_reweight_applies_bayes_rule(core_engine, label_count):
    counts = oracles.generate_counts(200, label_count)
    factors = np.random.default_rng(0).random(label_count)
    expected = counts * factors / (counts @ factors)[:, None]
    actual = core_engine("reweight", counts.tolist(), factors, kind="counts")
    assert np.array(actual) == pytest.approx(expected)


def test_factors_are_in_scale_order_whatever_the_classes(core_engine):
    options = {"labels": ["low", "medium", "high"], "classes": ["high", "low", "medium"]}
    actual = core_engine.evaluate_row("reweight", [0.5, 0.25, 0.25], [4, 2, 1], **options)
    assert actual == [0.5, 0.25, 0.25]


def test_extreme_factors_keep_a_sure_row(core_engine):
    actual = core_engine.evaluate_row("reweight", [1e-29, 0], [1e51, 1e250], kind="counts")
    assert actual == [1, 0]


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ([0.0, 1.0], "must be positive"),
        ([-1.0, -1.0], "must be positive"),
        ([1e-250, 1.0], "within a ratio"),
        ([np.inf, 1.0], "finite"),
        ([1.0, 1.0, 1.0], "is for 3 labels, but the scale has 2"),
    ],
)
def test_wrong_factors_are_errors(core_engine, factors, message):
    with core_engine.raises(message):
        core_engine("reweight", [[0.5, 0.5]], factors, [1, 2])
