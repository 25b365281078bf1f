"""Runs irregular Arrow layouts through both engines' kernels, against plain Python."""

import math

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import ordmap_polars as om
from ordmap_polars._core import program

GARBAGE_VALUES = [np.nan, np.inf, -5.0, 1e300]


def generate_column(rng, shape, label_count):
    """Return a sliced, chunked column with garbage beneath its nulls."""
    row_count = int(rng.integers(1, 400))
    lengths = np.full(row_count, label_count)
    if shape in ("list", "pairs"):
        is_irregular = rng.random(row_count) < rng.choice([0, 0.1, 1])
        lengths[is_irregular] = rng.choice([0, 1, 2, label_count + 1, 300], is_irregular.sum())
    is_null_row = rng.random(row_count) < rng.choice([0, 0.1, 0.9])
    values = rng.integers(0, 4, lengths.sum()).astype(float)
    is_null_value = rng.random(len(values)) < rng.choice([0, 0.05])
    is_garbage = is_null_value | np.repeat(is_null_row, lengths)
    values[is_garbage] = rng.choice(GARBAGE_VALUES, is_garbage.sum())
    items, mask = pa.array(values, mask=is_null_value), pa.array(is_null_row)
    offsets = pa.array(np.concatenate([[0], lengths.cumsum()]))
    if shape == "struct":
        fields = [items.take(np.arange(k, len(values), label_count)) for k in range(label_count)]
        array = pa.StructArray.from_arrays(fields, list(map(str, range(label_count))), mask=mask)
    elif shape == "array":
        array = pa.FixedSizeListArray.from_arrays(items, label_count, mask=mask)
    else:
        if shape == "pairs":
            keys = rng.integers(0, label_count, len(values))
            items = pa.StructArray.from_arrays([keys, items], ["label", "count"])
        array = pa.LargeListArray.from_arrays(offsets, items, mask=mask)
    whole = pl.Series(array)
    slices = rng.integers(0, row_count, (rng.integers(1, 4), 2))
    return pl.concat([whole.slice(start, length) for start, length in slices], rechunk=False)


def compute_probabilities(row, shape, label_count):
    if not row:
        return None
    if shape == "pairs":
        counts = [sum(e["count"] or 0 for e in row if e["label"] == k) for k in range(label_count)]
    else:
        counts = [count or 0 for count in (row.values() if shape == "struct" else row)]
    if not sum(counts) or len(counts) != (label_count or len(counts)):
        return None
    return [count / sum(counts) for count in counts]


def compute_logit_median(row, shape, label_count):
    if shape == "pairs":
        entries = [(entry["label"], entry["count"]) for entry in row or []]
    else:
        entries = list(enumerate(row.values() if isinstance(row, dict) else row or []))
        if label_count and len(entries) != label_count:
            return None
    if not entries or any(logit is None for _, logit in entries):
        return None
    total, cumulative = sum(math.exp(logit) for _, logit in entries), 0
    for label, logit in sorted(entries):
        cumulative += math.exp(logit)
        if cumulative > (0.5 + 5e-8) * total:
            return label
    raise AssertionError(row)


def check_column(connection, column, shape, labels):
    p, label_count = om.Ordmap("p"), labels and len(labels)
    frame = column.to_frame("p")
    in_polars = frame.select(
        probs=p.probs(labels, kind="counts", strict=False),
        median=p.decide(labels, kind="logits", strict=False),
    )
    connection.register("source", frame.to_arrow())
    query = f"""SELECT
        ordmap_probs(p, $labels, kind := 'counts', strict := false),
        ordmap_decide(p, $labels, kind := 'logits', strict := false) - {int(not labels)}
    FROM source"""
    expected = [
        (
            compute_probabilities(row, shape, label_count),
            compute_logit_median(row, shape, label_count),
        )
        for row in column.to_list()
    ]
    assert in_polars.rows() == expected
    assert connection.execute(query, {"labels": labels}).fetchall() == expected


def check_random_columns(is_specialized):
    rng, connection = np.random.default_rng(0), duckdb.connect()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(program, "SPECIALIZATION_ROW_COUNT", 1 if is_specialized else 10**9)
        for _ in range(120):
            shape = rng.choice(["list", "array", "struct", "pairs"])
            label_count = 3 if is_specialized else int(rng.integers(1, 20))
            labels = None if shape == "list" and rng.random() < 0.5 else list(range(label_count))
            check_column(connection, generate_column(rng, shape, label_count), shape, labels)
