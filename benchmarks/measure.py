"""Times several implementations of one computation."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np


def measure_timings(implementations: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Return each one's best time in ms, after a warm-up. Runs alternate, to share the noise."""
    best, spent = dict.fromkeys(implementations, np.inf), dict.fromkeys(implementations, 0.0)
    for run_index in range(31):
        for name, implementation in implementations.items():
            if spent[name] > (0.5 if run_index > 2 else 2):
                continue
            start = time.perf_counter()
            implementation()
            seconds = time.perf_counter() - start
            if run_index:
                best[name], spent[name] = min(best[name], seconds * 1000), spent[name] + seconds
    return best


def assert_agreement(results: dict[str, Any]) -> None:
    """Exit unless all agree, but for rare near-ties, where a baseline follows rounding error."""
    (_, first), *others = ((name, np.asarray(x, float)) for name, x in results.items())
    for name, other in others:
        agreement = np.isclose(first, other.reshape(first.shape), 1e-4, 1e-5, equal_nan=True).mean()
        if agreement < 0.9999:
            raise SystemExit(f"{name} agrees with {next(iter(results))} on {agreement:.2%} only")
