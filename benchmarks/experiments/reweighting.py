"""Measures `reweight` with known shares, and with shares estimated from unlabelled rows."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

import ordmap_polars as om
from benchmarks.experiments.cases import Case, fit_cases

EM_STEP_COUNT = 200
#: A shift makes one end of the scale, or of a feature, this many times as likely as the other.
SHIFT_RATIO = 8

#: The test rows' weights, and the factors that a user who knows the change would pass.
type Scenario = Callable[[Case], tuple[np.ndarray, np.ndarray]]


def run_reweighting() -> Iterator[dict[str, object]]:
    scenarios = {
        "class-balanced model": (restore_shares, ["balanced"]),
        "the labels shift": (shift_labels, ["logit", "forest"]),
        "a feature shifts": (shift_feature, ["logit", "forest"]),
    }
    for title, (scenario, model_names) in scenarios.items():
        cases = [case for name in model_names for case in fit_cases(name)]
        unchanged, known, estimated = np.mean([score_case(case, scenario) for case in cases], 0)
        yield {
            "situation": title,
            "unchanged": f"{unchanged:.3f}",
            "known factors": f"{known:.3f} ({known / unchanged - 1:+.0%})",
            "factors from EM": f"{estimated:.3f} ({estimated / unchanged - 1:+.0%})",
        }


def compute_train_shares(case: Case) -> np.ndarray:
    return np.bincount(case.train[1]) / len(case.train[1])


def compute_shift(positions: np.ndarray, seed: int) -> np.ndarray:
    """`positions` run from 0 to 1. The splits alternate between the two directions."""
    return SHIFT_RATIO ** (positions if seed % 2 else -positions)


def restore_shares(case: Case) -> tuple[np.ndarray, np.ndarray]:
    return np.ones(len(case.test[1])), compute_train_shares(case)


def shift_labels(case: Case) -> tuple[np.ndarray, np.ndarray]:
    factors = compute_shift(np.linspace(0, 1, len(case.model.classes_)), case.seed)
    return factors[case.test[1]], factors


def shift_feature(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Shift the feature that correlates most with the truth. The probabilities stay right."""
    features, truth = case.train
    values = case.test[0][:, abs((truth - truth.mean()) @ features).argmax()]
    positions = (pl.Series(values).rank() / len(values)).to_numpy()
    return compute_shift(positions, case.seed), np.ones(len(case.model.classes_))


def estimate_factors(p: np.ndarray, weights: np.ndarray, old_shares: np.ndarray) -> np.ndarray:
    """Estimate new shares / old shares without the truth, by expectation maximisation."""
    factors = np.ones(len(old_shares))
    for _ in range(EM_STEP_COUNT):
        new_shares = factors * ((weights / (p @ factors)) @ p) / weights.sum()
        factors = (new_shares / old_shares).clip(1e-12)
    return factors


def score_case(case: Case, scenario: Scenario) -> np.ndarray:
    """Return the MAE unchanged, with the known factors and with estimated ones."""
    weights, known = scenario(case)
    rows = case.predict_rows(case.test).with_columns(weight=weights)
    is_balanced = case.model_name == "balanced"
    old_shares = np.full(len(known), 1 / len(known)) if is_balanced else compute_train_shares(case)
    estimated = estimate_factors(rows["p"].to_numpy(), weights, old_shares)
    models = [
        "p",
        om.Ordmap("p").reweight(known).alias("known"),
        om.Ordmap("p").reweight(estimated).alias("estimated"),
    ]
    table = om.compare_models(rows, models, weights="weight", **case.options)
    return table.filter(metric="mae")["estimate"].to_numpy()
