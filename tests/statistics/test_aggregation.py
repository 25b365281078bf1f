import tracemalloc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import STARS, simulate_rows

import ordmap_polars as om
from ordmap_polars._statistics import table_input


@pytest.mark.parametrize("rows_per_group", [1, 12, 400])
def test_batches_equal_one_batch(monkeypatch, rows_per_group):
    """Sorted groups make the sums grow. Small groups keep some batches pending, or all."""
    frame = simulate_rows(20_000).with_columns(g=pl.int_range(pl.len()) // rows_per_group)
    options = {"weights": "w", "by": "g", "labels": STARS, "missing": [9]}
    expected = om.shares(frame, ["y", "p"], **options)
    monkeypatch.setattr(table_input, "_MAX_BATCH_ROW_COUNT", 900)
    assert_frame_equal(om.shares(frame, ["y", "p"], **options), expected)


def test_memory_of_a_paired_test_does_not_grow_with_items():
    rng, person_count = np.random.default_rng(0), 10_000
    answers = {f"q{index}": rng.integers(1, 6, 2 * person_count, np.int8) for index in range(20)}
    wave, person = np.divmod(np.arange(2 * person_count), person_count)
    frame = pl.DataFrame(answers | {"wave": wave, "person": person})

    def measure_peak(names):
        tracemalloc.start()
        try:
            om.compare_groups(frame, names, between="wave", clusters="person", labels=STARS)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    om.compare_groups(frame[::100], "q0", between="wave", clusters="person", labels=STARS)
    assert measure_peak(list(answers)) < 1.3 * measure_peak(["q0"])
