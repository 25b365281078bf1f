"""Kernels reject most unmatched spellings without Python, and never one that Python matches."""

import itertools
import json
import random
import sys
import unicodedata

import polars as pl
import pytest
from support.engines import Column

from ordmap_polars._core import resolvers, spelling_filter
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import is_blank

MISSING = ["Don't know", -9]
#: The second has final sigmas, a Kelvin sign, İ, ß, marks in two orders, Hangul and Deseret.
SCALES = {
    "numbers": [-1, 0, 1e-05, 0.5, 1, 2, 10, 1e16, 2**53],
    "words": [
        *(
            "ok",
            "Good",
            "très bien",
            "ΚΑΛΟΣ",
            "ΟΔΟΣ Δ",
            "İyi",
            "straße",
            "Хорошо",
            "非常好",
            "좋음",
        ),
        *(
            "e",
            "ġid",
            "a-b",
            "inf",
            "?",
            "\u0e49\u0e38a",
            "ậ",
            "\U00010400",
            "👍",
            'a"\\b',
            "x 10",
            "\0x",
        ),
    ],
    "codes": {"A": "low", "B": "low", 3: "medium", "4": "high"},
}
SEPARATORS = [*" _.'\u2019\u00b4\u1ffd\t\n\x1c\x85\xa0\u2003\u3000\u2581\u0120", "G\u0307"]
NUMBER_SPELLINGS = [
    *(
        "+1",
        "01",
        "1.",
        "1.00",
        "1e0",
        "10e-1",
        "1E1",
        ".5",
        "5e-1",
        "0.00001",
        "-0",
        "000",
        "1e999",
    ),
    *("0.99999999999999999999", "9.99999999999999999999", "1_0", "-01", "-.9e1", "1" + 16 * "0"),
]


def respell_text(rng, text):
    """Return a variant that often matches the same label."""
    for _ in range(rng.randrange(4)):
        index = rng.choice([0, len(text), rng.randint(0, len(text))])
        text = rng.choice(
            [
                text[:index] + rng.choice(SEPARATORS) + text[index:],
                rng.choice([str.upper, str.lower, str.swapcase, str.title])(text),
                unicodedata.normalize(rng.choice(["NFC", "NFD"]), text),
                text.replace("k", "\u212a").replace(" ", rng.choice(SEPARATORS)),
                text[:index] + rng.choice("0e+-a\u0301好") + text[index + 1 :],
            ]
        )
    return text


def generate_spellings(labels):
    rng = random.Random(0)
    texts = [*map(str, [*labels, *MISSING, "", *NUMBER_SPELLINGS])]
    texts += labels.values() if isinstance(labels, dict) else []
    spellings = [respell_text(rng, rng.choice(texts)) for _ in range(6000)]
    spellings += map("".join, itertools.product(["", *"01e.+- "], repeat=4))
    return list(dict.fromkeys(spellings))


def generate_vocabulary(size):
    rng = random.Random(1)
    alphabets = ["bcdfhijlmnpqrstuvwyz", "бвгдежзиклмн", "的一是在不了有和人这"]
    tokens = (
        "".join(rng.choices(rng.choice(alphabets), k=rng.randint(3, 14))) for _ in range(size)
    )
    return [" " * (index % 2) + token for index, token in enumerate(tokens)]


@pytest.fixture
def immediate_filter(monkeypatch):
    """The filter starts at a thread's first unmatched spelling, and knows every test character."""
    monkeypatch.setattr(resolvers, "_UNFILTERED_SPELLING_COUNT", 1)
    for labels in SCALES.values():
        spelling_filter.describe_characters("".join(generate_spellings(labels)))


#: Each builds a row from tokens with their counts.
ROW_FORMATS = {
    "pairs": lambda row: [{"label": token, "count": count} for token, count in row],
    "JSON": lambda row: json.dumps(dict(row)),
    "unescaped JSON": lambda row: json.dumps(dict(row), ensure_ascii=False),
    "Python": lambda row: repr(dict(row)),
}


@pytest.mark.usefixtures("immediate_filter")
@pytest.mark.parametrize("row_format", ROW_FORMATS)
@pytest.mark.parametrize("scale_name", SCALES)
def test_no_label_or_missing_label_is_rejected(scale_name, row_format):
    labels = SCALES[scale_name]
    options, spellings = parse_options(labels, missing=MISSING), generate_spellings(labels)
    first = options.scale.texts[0]
    rows = [[("unmatched", 0), (first, 1), (text, 2)] for text in spellings if text != first]
    frame = pl.DataFrame({"p": [ROW_FORMATS[row_format](row) for row in rows]})
    mode = pl.col("p").ordmap.mode(labels, kind="counts", missing=MISSING, strict=False)

    def find_mode(text):
        index = 0 if options.missing.find(text) is not None else options.scale.find(text)
        return None if index is None else options.scale.labels[index]

    expected = [find_mode(row[-1][0]) for row in rows]
    assert sum(label is not None for label in expected) > 250
    results = zip(rows, frame.select(mode)["p"], expected, strict=True)
    assert [row[-1][0] for row, actual, label in results if actual != label] == []


@pytest.mark.usefixtures("immediate_filter")
def test_blank_answers_are_not_rejected(core_engine):
    blanks = [text for code in range(0x3001) if is_blank(text := chr(code))] + ["", " " * 20]
    column = [["unmatched", "b"], *([blank, "b"] for blank in blanks)]
    actual = core_engine("decide", column, ["a", "b"], kind="answers", strict=False)
    assert actual == [None] + len(blanks) * ["b"]


def test_a_skeleton_is_the_same_for_each_form_of_each_character():
    """The tables hold single characters, so they need this of every canonical equivalent."""
    extract = spelling_filter._extract_skeleton
    for character in map(chr, range(sys.maxunicode + 1)):
        decomposed = unicodedata.normalize("NFD", character)
        if decomposed != character and decomposed != "G\u0307":
            assert extract(character) == "".join(map(extract, decomposed)), hex(ord(character))


@pytest.mark.parametrize("row_format", ["pairs", "JSON"])
def test_few_tokens_of_a_vocabulary_reach_python(core_engine, resolved_values, row_format):
    tokens = generate_vocabulary(20_000)
    rows = [[("2", 99), *((token, 0.01) for token in tokens[i::200])] for i in range(200)]
    column = [*map(ROW_FORMATS[row_format], rows)]
    assert core_engine("decide", column, [1, 2, 3], kind="counts") == 200 * [2]
    assert len(resolved_values) < 1500


def test_few_token_ids_reach_python(core_engine, resolved_values):
    column = [[{"label": index, "score": 1.0}] for index in range(-20, 20_000)]
    labels = {-7: "low", 0: "medium", 19_075: "high"}
    actual = core_engine("decide", column[::-1], labels, strict=False)
    assert actual == [labels.get(row[0]["label"]) for row in column[::-1]]
    assert len(resolved_values) < 1500


def test_few_answers_and_truths_reach_python(core_engine, resolved_values):
    texts = [*generate_vocabulary(20_000), " B"]
    options = {"kind": "answers", "strict": False}
    actual = core_engine("abs_error", texts, Column(texts), ["a", "b"], **options)
    assert actual == 20_000 * [None] + [0]
    assert len(resolved_values) < 3000


@pytest.mark.parametrize("row_format", ["pairs", "JSON"])
def test_the_error_names_rejected_tokens(core_engine, row_format):
    rows = [[("2", 99), (token, 1)] for token in generate_vocabulary(1000)]
    rows.append([("2", 1), ("Sorry", 5), ("a token that is not inlined", 4)])
    with core_engine.raises(r"gives mass to \['Sorry', 'a token that is not inlined'\]"):
        core_engine("decide", [*map(ROW_FORMATS[row_format], rows)], [1, 2], kind="counts")


def test_null_tokens_and_pairs_are_not_looked_up(core_engine):
    rows = [
        [{"label": "2", "count": 99}, {"label": t, "count": 1}] for t in generate_vocabulary(600)
    ]
    rows.append(70 * [None] + [{"label": None, "count": 1}, {"label": "1", "count": 99}])
    assert core_engine("decide", rows, [1, 2], kind="counts") == 600 * [2] + [1]
