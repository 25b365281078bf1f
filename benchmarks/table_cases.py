"""The input of the tables' benchmarks, and the comparison with a baseline."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from measure import assert_agreement, measure_timings
from numpy.typing import NDArray

type Rows = Iterator[dict[str, object]]
type Array = NDArray[Any]

ROW_COUNT = 5_000_000
LABELS = [0, 1, 2, 3, 4]
DESIGN = {"weights": "w", "by": "group", "strata": "stratum", "clusters": "cluster"}


def generate_rows(row_count: int, label_count: int = 5, group_count: int = 10) -> pl.DataFrame:
    """Return two models, their truth, a subset of that, and a design of 2,000 clusters."""
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(label_count), row_count)
    clusters = rng.integers(0, min(2_000, max(row_count // 10, 2)), row_count)
    return pl.DataFrame(
        {
            "p": p,
            "q": p**2 / (p**2).sum(1, keepdims=True),
            "y": (p.cumsum(1) > rng.random((row_count, 1))).argmax(1),
            "w": rng.uniform(0.5, 2, row_count),
            "group": rng.integers(0, group_count, row_count),
            "stratum": clusters // 40,
            "cluster": clusters,
        }
    ).with_columns(subset=pl.when(pl.int_range(pl.len()) % 10 == 0).then("y"))


def compare_with_baseline(
    case: str, baseline_name: str, compute: Callable[[], Any], compute_baseline: Callable[[], Any]
) -> dict[str, object]:
    """Check that the answers agree, and then time both."""
    implementations = {"ordmap": compute, baseline_name: compute_baseline}
    assert_agreement({name: function() for name, function in implementations.items()})
    elapsed, baseline_elapsed = measure_timings(implementations).values()
    speedup = baseline_elapsed / elapsed
    return {"case": case, "ms": elapsed, "baseline": baseline_name, "speedup": speedup}
