"""Runs random and damaged JSON through both engines' text parsers, against `json.loads`."""

import json
import math
import random

import pytest
from support.engines import create_engine

from ordmap_polars._labels.scale import Scale

LABELS = ["no", "sí", 'a "long" label \\ 😀']
DAMAGE = [
    *"{}[]():,\"'\\ \n.-+e0\0\1\2\3\x7fé😀",
    "",
    "null",
    "\\u",
    "\\ud83d",
    9 * "9",
    3000 * "x",
]
UNKNOWN = object()


class Members(list):
    """An object's names and values, with any repeats."""


def generate_number(rng):
    return rng.choice([0, rng.randrange(10**20), rng.random(), 10 ** rng.uniform(-25, 25)])


def generate_extra_value(rng, depth=0):
    values = [None, True, 7, -0.5, "".join(rng.choices(DAMAGE[:-1], k=3))]
    if depth < 2:
        child = generate_extra_value(rng, depth + 1)
        values += [[child, child], {"k]": child}]
    return rng.choice(values)


def generate_pair(rng, label):
    fields = [("label", label), ("count", generate_number(rng))]
    fields += [(f"x{rng.choice(DAMAGE[:-1])}", generate_extra_value(rng)) for _ in range(2)]
    return dict(rng.sample(fields, len(fields)))


def generate_text(rng):
    labels = rng.sample(LABELS, rng.randint(1, 3))
    row = rng.choice(
        [
            [generate_number(rng) for _ in LABELS],
            {label: generate_number(rng) for label in labels},
            [generate_pair(rng, label) for label in labels],
            {index: generate_pair(rng, label) for index, label in enumerate(labels)},
        ]
    )
    separators = rng.choice([(",", ":"), (", ", ": "), (" ,\n", "\t: ")])
    return json.dumps(row, separators=separators, ensure_ascii=rng.random() < 0.5)


def damage_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(text))
        stop = rng.choice([start, start + 1, start + 2, start + 1, len(text)])
        text = text[:start] + rng.choice(DAMAGE) + text[stop:]
    return text


def is_number(value):
    return type(value) in (int, float)


def list_entries(row):
    """Return each label and number of a parsed row, or UNKNOWN where fields are found by type."""
    if not isinstance(row, list):
        return [(None, None)]
    values = [value for _, value in row] if isinstance(row, Members) else row
    if not any(isinstance(value, Members) for value in values):
        if isinstance(row, Members):
            return row
        return list(zip(LABELS, row, strict=True)) if len(row) == len(LABELS) else [(None, None)]
    pairs = [dict(value) if isinstance(value, Members) else {} for value in values]
    if not all("label" in pair and "count" in pair for pair in pairs):
        return UNKNOWN
    return [(pair["label"], pair["count"]) for pair in pairs]


def compute_expected(text):
    """Return the probabilities, None for an invalid row, or UNKNOWN for text that is not JSON."""
    try:
        entries = list_entries(json.loads(text, object_pairs_hook=Members))
    except ValueError:
        return UNKNOWN
    if entries is UNKNOWN or len(text) > 2048:  # the limit on a pair's field names
        return UNKNOWN
    counts = [0.0] * len(LABELS)
    for label, count in entries:
        index = Scale(tuple(LABELS)).find(label)
        if count is None or (count == 0 and is_number(count)):
            continue
        if not is_number(count) or count < -1e-6:
            return None
        if count > 0 and index is None:  # within the tolerance only beside a far larger count
            return UNKNOWN
        if count > 0:
            counts[index] += count
    return [count / sum(counts) for count in counts] if 0 < sum(counts) < math.inf else None


def read_texts(engine, texts):
    return engine("probs", texts, LABELS, kind="counts", strict=False, unmatched_tolerance=0)


def check_parsers(row_count=1500):
    rng = random.Random(0)
    intact = [generate_text(rng) for _ in range(row_count)]
    texts = intact + [damage_text(rng, text) for text in intact for _ in range(3)]
    results = read_texts(create_engine("eager"), texts)
    # A result depends on its row alone, and not on the engine or on what a previous row left.
    assert read_texts(create_engine("native"), texts[::-1]) == results[::-1]

    checked_count = 0
    for text, actual in zip(texts, results, strict=True):
        if (expected := compute_expected(text)) is not UNKNOWN:
            checked_count += 1
            assert actual == (expected and pytest.approx(expected, rel=1e-14, abs=0)), text
    assert checked_count > 1.1 * row_count
