"""Runs each function of the registry, and each way of reading a column, on seeded rows."""

import ast
import json
import re

import duckdb
import numpy as np
import polars as pl

import ordmap_polars as om
from ordmap_polars._core.registry import FUNCTIONS

ROW_COUNT = 70  # more than one block
LABELS = ["low", "a middle label that is not inlined", "high"]


def create_rows(label_count):
    """Eighths give zeros and exact ties."""
    return np.random.default_rng(0).multinomial(8, [1 / label_count] * label_count, ROW_COUNT) / 8


def evaluate_examples():
    """Replace the first argument of each example with a column of probabilities."""
    results = {}
    with duckdb.connect() as connection:
        for name, function in FUNCTIONS.items():
            first, other_arguments = re.fullmatch(r"(\[.*?\]|'.*?')(.*)", function.example).groups()
            row = ast.literal_eval(first)
            rows = create_rows(len(row if isinstance(row, list) else LABELS)).tolist()
            frame = pl.DataFrame({"p": [None, *rows]}).with_row_index()
            connection.register("source", frame.to_arrow())
            key = "index % 3" if hasattr(function, "state_type") else "index"
            query = f"SELECT {key}, ordmap_{name}(p{other_arguments}) FROM source"
            results[name] = connection.sql(f"{query} GROUP BY ALL ORDER BY 1").fetchall()
    return results


def evaluate_shapes():
    rows = create_rows(len(LABELS))
    records = [dict(zip(LABELS, row, strict=True)) for row in rows.tolist()]
    columns = {
        "array": (rows.astype(np.float32), "probabilities"),
        "struct": (records, "probabilities"),
        "pairs": (
            [[{"label": k, "score": v} for k, v in r.items()] for r in records],
            "probabilities",
        ),
        "text": ([json.dumps(record) for record in records], "probabilities"),
        "logits": (rows * 900, "logits"),
        "answers": (np.take(LABELS, rows.argmax(axis=1)), "answers"),
    }
    results, p = {}, om.Ordmap("p")
    for name, (values, kind) in columns.items():
        frame = pl.DataFrame({"p": pl.Series(values)})
        call = p.pool if kind == "answers" else p.probs
        results[name] = frame.select(call(LABELS, kind=kind)).rows()
    results["summarized answers"] = frame.select(p.summarize(LABELS, kind="answers")).rows()
    results["wide"] = pl.DataFrame({"p": create_rows(45)}).select(p.quantile(0.3)).rows()
    return results


def flatten_values(value):
    """Return the scalars in a result, in order."""
    if isinstance(value, dict | list | tuple):
        members = value.values() if isinstance(value, dict) else value
        return [leaf for member in members for leaf in flatten_values(member)]
    return [value]


def evaluate_all():
    results = evaluate_examples() | evaluate_shapes()
    return {name: flatten_values(result) for name, result in results.items()}
