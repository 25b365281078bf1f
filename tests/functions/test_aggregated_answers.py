"""Several raters' answers in a list, and the `median` aggregate."""

import numpy as np
import pytest
from support.engines import Column

STARS = [1, 2, 3, 4, 5]


def test_a_list_of_answers_is_their_distribution(core_engine):
    rows = [[5, 5, 5, 4, 5], [1, None, 9, 2], [9], [], None]
    actual = core_engine("probs", rows, STARS, kind="answers", missing=[9])
    assert actual == [[0, 0, 0, 0.2, 0.8], [0.5, 0.5, 0, 0, 0], None, None, None]


def test_one_answer_outside_the_scale_invalidates_its_list(core_engine):
    with core_engine.raises("answer 6 is outside the scale"):
        core_engine.evaluate_row("decide", [5] * 99 + [6], STARS, kind="answers")


def test_each_list_of_answers_weighs_the_same_in_a_pool(core_engine):
    assert core_engine("pool", [[1], [2, 2, 2]], [1, 2], kind="answers") == [[0.5, 0.5]]


@pytest.mark.parametrize("ties", ["upper", "lower"])
def test_median_equals_that_of_repeated_answers(core_engine, ties):
    rng = np.random.default_rng(0)
    answers, weights, groups = rng.integers(1, 6, 200), rng.integers(1, 3, 200), np.arange(200) % 50
    method = {"upper": "higher", "lower": "lower"}[ties]
    expected = [
        np.quantile(answers[groups == g].repeat(weights[groups == g]), 0.5, method=method)
        for g in range(50)
    ]
    options = {"weights": Column(weights), "by": Column(groups), "ties": ties}
    assert core_engine("median", answers, STARS, kind="answers", **options) == expected


def test_weights_may_be_text(core_engine):
    weights = Column([" 1.5 ", "4.5e0", "", None])
    assert core_engine("pool", [1, 2, 1, 1], [1, 2], kind="answers", weights=weights) == [
        [0.25, 0.75]
    ]


@pytest.mark.parametrize("total", [1e-320, 1e-200, 1e200, 1e308])
def test_counts_of_any_magnitude_give_the_same_score(core_engine, total):
    row = [total / 4, total / 4 * 3]
    actual = core_engine("rps", [row], Column([1]), [1, 2], kind="counts")
    assert actual == pytest.approx([0.75**2])
