"""Compares MAP with Ord-MAP on random probabilities that are exactly calibrated."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import ordmap_polars as om

ROW_COUNT = 2_000_000
LABELS = range(1, 7)


def run_simulation() -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    p = rng.random((ROW_COUNT, len(LABELS)))
    p /= p.sum(1, keepdims=True)
    truth = 1 + (p.cumsum(1)[:, :-1] < rng.random((ROW_COUNT, 1))).sum(1)
    entropy = -(p * np.log2(p)).sum(1)
    quartiles = np.quantile(entropy, [0.25, 0.5, 0.75])
    frame = pl.DataFrame({"p": p, "y": truth, "quarter": np.digitize(entropy, quartiles)})

    edges = [f"{bits:.2f}" for bits in (0, *quartiles, np.log2(len(LABELS)))]
    subsets = {f"{edges[i]} to {edges[i + 1]}": frame.filter(quarter=i) for i in range(4)}
    titles = [*(f"truth {label}" for label in LABELS), "all"]
    for name, subset in (subsets | {"all": frame}).items():
        tables = [om.compare(subset, "p", truth="y", labels=LABELS, by=by) for by in ("y", None)]
        gains = -pl.concat(table.filter(metric="mae")["difference"] for table in tables)
        cells = {title: f"{gain:+.2f}" for title, gain in zip(titles, gains, strict=True)}
        yield {"entropy, bits": name} | cells
