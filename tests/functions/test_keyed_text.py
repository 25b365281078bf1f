"""Maps and lists of pairs that were saved as text."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

LABELS = ["no", "yes"]


@pytest.mark.parametrize(
    "text",
    [
        '{"yes": 0.75, "no": 0.25}',
        '{"yes":7.5e-1,"no":0.25}',
        '\n{\n  "YES" : 0.5 ,\n  "no": 0.25, "yes": 0.25\n}\n',
        '{"\\u0079es": 0.75, "no": 0.25}',
        "{'yes': np.float32(0.75), np.str_('no'): 0.25}",
        '[{"label": "yes", "score": 0.75}, {"score": 0.25, "label": "no"}]',
        "[{'a': 'yes', 'b': 0.75}, {'a': 'no', 'b': 0.25}]",
        '[{"id": 7, "token": "yes", "more": {"x": ["]}", 1]}, "prob": 0.75},'
        ' {"token": "no", "prob": 0.25}]',
        '{"7": {"prob": 0.75, "rank": 1, "token": "yes"},'
        ' "8": {"prob": 0.25, "rank": 2, "token": "no"}}',
    ],
)
def test_each_spelling_is_read(core_engine, text):
    assert core_engine.evaluate_row("probs", text, LABELS) == [0.25, 0.75]


def test_python_s_number_keys_are_labels(core_engine):
    assert core_engine.evaluate_row("probs", "{2: 0.75, -1: 0.25}", [-1, 2]) == [0.25, 0.75]


@pytest.mark.parametrize(
    "text",
    [
        '{"yes": 0.75, "no": 0.25',
        '{"yes": 0.75 "no": 0.25}',
        '{"yes": 0,75, "no": 0,25}',
        '{"yes": "0.75", "no": "0.25"}',
        '{"yes": 1} x',
        '{"yes: 1}',
        '[{"label": "yes", "score": 1}, 0]',
        '[{"label": "yes"}]',
        "[{}]",
        "[{" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_malformed_text_is_invalid(core_engine, text):
    with core_engine.raises("is not the text of a list"):
        core_engine.evaluate_row("decide", text, LABELS)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "pass `labels`"), ({"labels": LABELS, "classes": LABELS}, "drop `classes`")],
)
def test_keys_need_labels_alone_whatever_strict_is(core_engine, options, message):
    with core_engine.raises(message):
        core_engine.evaluate_row("decide", '{"yes": 1}', strict=False, **options)


def test_the_error_names_an_unmatched_key(core_engine):
    with core_engine.raises(r"gives mass to \['maybe'\]"):
        core_engine.evaluate_row("decide", '{"yes": 0.5, "maybe": 0.5}', LABELS)


@given(st.lists(st.text("ab\"'\\{}[]:,é\n😀", min_size=1), min_size=1, max_size=5, unique=True))
def test_what_json_and_python_print_reads_back(core_engine, labels):
    row = {label: index + 1 for index, label in enumerate(labels)}
    pairs = [{"label": label, "count": count} for label, count in row.items()]
    texts = [write(value) for write in (json.dumps, repr) for value in (row, pairs)]
    expected = pytest.approx([count / sum(row.values()) for count in row.values()])
    assert core_engine("probs", texts, labels, kind="counts", missing=False) == [expected] * 4


def test_damaged_json_is_read_as_python_does_or_refused(core_engine):
    rng, original = np.random.default_rng(0), '{"no": 12, "yes": 3.5e1}'
    texts = []
    for _ in range(3000):
        start, length = rng.integers(len(original)), rng.integers(3)
        texts.append(
            original[:start] + rng.choice([*'{}[]":, 1\\', ""]) + original[start + length :]
        )
    results = core_engine(
        "probs", texts, LABELS, kind="counts", strict=False, unmatched_tolerance=0
    )
    checked_count = 0
    for text, actual in zip(texts, results, strict=True):
        try:
            row = {key.strip(): value for key, value in json.loads(text).items()}
        except ValueError:
            continue
        if set(row) == set(LABELS) and sum(row.values()) < np.inf:
            checked_count += 1
            assert actual == pytest.approx([row[label] / sum(row.values()) for label in LABELS])
    assert checked_count > 100
