"""On seeded random names, the macros give the Python core's result, or an error."""

import random
from itertools import combinations, permutations

import pytest
from support.engines import connect_portable, create_engine, fetch_column
from support.public_scales import read_public_scales

from ordmap_polars._labels.common_scales import COMMON_SCALES, MODIFIER_STRENGTHS
from ordmap_polars._labels.fields import match_fields, validate_field_classes
from ordmap_polars._labels.inference import infer_scale, require_ascending
from ordmap_polars._labels.non_responses import GRADED_TERM_PATTERN, NON_RESPONSE_PATTERN
from ordmap_polars._labels.pairs import select_pair_fields, select_pair_kind
from ordmap_polars._labels.scale import Scale
from ordmap_polars._labels.validation import validate_scale
from ordmap_polars.exceptions import OrdmapError

CASE_COUNT = 600
AFFIXES = [
    *[("", "")] * 4,
    *[("p_", ""), ("", "_p"), ("P(", ")"), (".pred_", ""), ("p", ""), ("q1", ""), ("level-", "")],
    *[("", " stars"), ("Grade ", ""), ("high_school_", ""), ("", "0")],
]
VOCABULARIES = [
    *(scale.replace("<", "|").split("|") for scale in COMMON_SCALES.values()),
    [f"{modifier} likely" for modifier in MODIFIER_STRENGTHS],
    ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Agree strongly"],
    ["low", "High", "Don\u2019t know", "N/A", "Refused", "Not sure", "other", "Can't say"],
    ["Very easy", "Somewhat easy", "Easy", "Neither", "Hard", "A little hard", "Very hard"],
    ["Not sure at all", "Not very sure", "Pretty sure", "Very sure", "DK/Not sure", "A lot"],
    ["Weiß nicht", "NS/NC", "No response", "Partial response", "N0", "N1a", "Não sabe", " "],
    ["bas", "élevé", "Moyen", "Zinc", "bronze", "gold"],
    ["1-5", "6-10", "11-20", "21 or more", "None", "$5,000", "10 minutes", "2 hours", "3 days"],
    *[list("abcdef"), list("ABCDF")] * 2,
    *[["-2", "-1", "0", "1", "2", "3", "4", "10", "11"], ["1", "2", "3", "4", "5", "99"]] * 3,
    ["0.5", "1.0", "1.5", "2", "1e-05"],
]
EXTRA_NAMES = [
    *["Adequate", "Zero", "fair enough", "None", "No idea"] * 2,
    *["id", "userId", "index", "Unnamed: 0", "Total", "grand_total", "sum", "All", "valid"],
]
PAIR_NAMES = [
    *["label", "token", "token_str", "score", "logProbability", "prob", "Probability", "count"],
    *["tokenId", "rank", "n", "len", "votes", "top_logprobs", "topCandidates", "a", "b"],
]
SQL_TYPES = {"text": "VARCHAR", "integer": "INTEGER", "float": "DOUBLE", "other": "INTEGER[]"}


@pytest.fixture(scope="module")
def connection():
    with connect_portable() as connection:
        yield connection


def sample_names(rng, vocabulary, count):
    start = rng.randrange(len(vocabulary) - count + 1)
    names = (
        vocabulary[start : start + count] if rng.random() < 0.7 else rng.sample(vocabulary, count)
    )
    prefix, suffix = rng.choice(AFFIXES)
    names = [prefix + name + suffix for name in names]
    return rng.choice([names, names, names[::-1], sorted(names), rng.sample(names, count)])


def generate_cases():
    """Yield (fields, labels), mostly from one vocabulary."""
    rng = random.Random(0)
    for _ in range(CASE_COUNT):
        vocabulary = rng.choice(VOCABULARIES)
        other = vocabulary if rng.random() < 0.8 else rng.choice(VOCABULARIES)
        count = rng.randint(2, min(len(vocabulary), len(other), 6))
        fields = sample_names(rng, vocabulary, count - (rng.random() < 0.2))
        yield fields, sample_names(rng, other, count)


def generate_extended_scales():
    """Yield a common scale's names with one or two other names among them."""
    rng = random.Random(0)
    for _ in range(CASE_COUNT):
        vocabulary = rng.choice(VOCABULARIES[: len(COMMON_SCALES) + 2])
        names = [vocabulary[i] for i in sorted(rng.sample(range(len(vocabulary)), 3))]
        names = rng.choice([names, names[::-1], rng.sample(names, 3)])
        for extra in rng.sample(EXTRA_NAMES, rng.randint(1, 2)):
            names.insert(rng.randint(0, len(names)), extra)
        prefix, suffix = rng.choice(AFFIXES)
        yield [prefix + name + suffix for name in dict.fromkeys(names)]


CASES = list(generate_cases())


def evaluate_sql(connection, expression):
    query = f"SELECT {expression} FROM (SELECT unnest(?) AS fields, unnest(?) AS labels)"
    return fetch_column(connection, query, list(map(list, zip(*CASES, strict=True))))


def evaluate_python(function, *args):
    try:
        return function(*args)
    except OrdmapError:
        return None


def assert_parity(cases, actual, expected, min_accepted_share):
    """None stands for an error, which the macros may give for some valid inputs."""
    rows = list(zip(cases, actual, expected, strict=True))
    assert [row for row in rows if row[1] not in (None, row[2])] == []
    valid = [row for row in rows if row[2] is not None]
    assert 0.1 < len(valid) / len(rows) < 0.98
    refused = [row for row in valid if row[1] is None]
    assert len(refused) <= (1 - min_accepted_share) * len(valid), refused


@pytest.mark.parametrize(
    "cases",
    [[fields for fields, _ in CASES], list(generate_extended_scales())],
    ids=["one vocabulary", "extra names"],
)
def test_scale_inference(connection, cases):
    query = (
        "SELECT CASE WHEN _ordmap_check_inferred_scale('', fields, false) IS NULL "
        "THEN _ordmap_check_inferred_scale('', fields, true) IS NULL END "
        "FROM (SELECT unnest(?) AS fields)"
    )
    scales = [evaluate_python(infer_scale, fields, "fields", None) for fields in cases]
    expected = [scale and scale.has_direction for scale in scales]
    assert_parity(cases, fetch_column(connection, query, [cases]), expected, 0.98)


def validate_explicit(labels):
    validate_scale(Scale(tuple(labels)), None)
    return True


def validate_ascending(labels):
    require_ascending(Scale(tuple(labels)), "at_least")
    return True


def generate_codings():
    """Yield a run of codes with up to three others."""
    others = [-9, -3, -2, -1, 5, 6, 7, 8, 9, 10, 77, 99, 998]
    for run in ([1], [0, 1], [1, 2], [1, 2, 3], [4, 5, 6], [-1, 0, 1], [-3, -2]):
        for count in range(4):
            yield from (sorted({*run, *codes}) for codes in combinations(others, count))


@pytest.mark.parametrize(
    ("macro", "validate"),
    [("_ordmap_check_labels", validate_explicit), ("_ordmap_check_ascending", validate_ascending)],
)
@pytest.mark.parametrize(
    "cases",
    [
        [labels for _, labels in CASES],
        list(generate_extended_scales()),
        [scale.answers for scale in read_public_scales()],
    ],
    ids=["one vocabulary", "extra names", "public scales"],
)
def test_explicit_labels(connection, macro, validate, cases):
    query = f"SELECT {macro}(labels) IS NULL FROM (SELECT unnest(?) AS labels)"
    actual = fetch_column(connection, query, [cases])
    expected = [bool(evaluate_python(validate, labels)) for labels in cases]
    assert [case for case, a, b in zip(cases, actual, expected, strict=True) if a != b] == []
    assert any(expected)


@pytest.mark.parametrize("convert", [int, float, "p_{}".format], ids=["int", "float", "text"])
def test_missing_value_codes(connection, convert):
    cases = [[*map(convert, codes)] for codes in generate_codings()][:: 1 if convert is int else 5]
    query = "SELECT nullif(_ordmap_check_labels(x) IS NULL, false) FROM (SELECT unnest(?) AS x)"
    expected = [evaluate_python(validate_explicit, labels) for labels in cases]
    assert_parity(cases, fetch_column(connection, query, [cases]), expected, 1)


def test_field_matching(connection):
    actual = evaluate_sql(
        connection,
        "invoke(lambda f: list_transform(_ordmap_match_fields(f), lambda i: i - 1), "
        "_ordmap_parse_fields(fields, labels))",
    )
    expected = [
        evaluate_python(match_fields, fields, Scale(tuple(labels)), range(1, 7))
        for fields, labels in CASES
    ]
    assert_parity(CASES, actual, expected, 1)


def test_class_validation(connection):
    actual = evaluate_sql(
        connection,
        "invoke(lambda f, indices: nullif(_ordmap_check_field_classes(f, indices) IS NULL, false), "
        "_ordmap_parse_fields(fields, labels), range(1, len(fields) + 1))",
    )

    def validate_classes(fields, labels):
        validate_field_classes(fields, Scale(tuple(labels)), range(len(fields)))
        return True

    assert_parity(CASES, actual, [evaluate_python(validate_classes, *case) for case in CASES], 0.98)


def generate_pair_cases():
    """Yield (types, lists of names): every two names for two numbers, and samples of the rest."""
    rng = random.Random(0)
    for types in (["integer", "integer"], ["float", "integer"]):
        yield types, list(map(list, permutations(PAIR_NAMES, 2)))
    for _ in range(30):
        types = rng.choices(list(SQL_TYPES), [3, 2, 3, 1], k=rng.randint(2, 4))
        yield types, [rng.sample(PAIR_NAMES, len(types)) for _ in range(40)]


def select_fields_and_kind(fields, kind):
    label_index, number_index = select_pair_fields(fields, Scale(("a",)))
    return label_index, number_index, select_pair_kind(fields[number_index][0], kind)


@pytest.mark.parametrize("kind", ["counts", "logits"])
def test_pair_field_selection(connection, kind):
    cases, actual = [], []
    for types, name_lists in generate_pair_cases():
        pair = f"row({', '.join(f'NULL::{SQL_TYPES[name]}' for name in types)})"
        query = (
            f"SELECT _ordmap_select_pair_fields(names, [{pair}], ['a'], ?) "
            "FROM (SELECT unnest(?) AS names)"
        )
        for selected in fetch_column(connection, query, [kind, name_lists]):
            is_valid = selected["error_message"] is None
            indices = [index - 1 for index in selected["indices"]] if is_valid else None
            actual.append(indices and (*indices, selected["kind"]))
        cases += [list(zip(name_list, types, strict=True)) for name_list in name_lists]
    expected = [evaluate_python(select_fields_and_kind, case, kind) for case in cases]
    assert_parity(cases, actual, expected, 0.7)


def test_non_response_patterns_are_identical(connection):
    query = "SELECT _ordmap_non_response_pattern() || _ordmap_graded_pattern()"
    assert fetch_column(connection, query) == [NON_RESPONSE_PATTERN + GRADED_TERM_PATTERN]


def test_common_scales_are_identical(connection):
    expected = ";".join(COMMON_SCALES.values())
    assert fetch_column(connection, "SELECT _ordmap_common_scales()") == [expected]


def test_modifier_strengths_are_identical(connection):
    query = "SELECT _ordmap_get_strength(m) FROM (SELECT unnest(?) AS m)"
    strengths = fetch_column(connection, query, [list(MODIFIER_STRENGTHS)])
    assert strengths == list(MODIFIER_STRENGTHS.values())


@pytest.mark.parametrize(
    "call", ["ordmap_rps(p, 1, range(1, len(p) + 1))", "ordmap_conformal_interval(p, 1.5).upper"]
)
def test_scores_of_each_unrolled_length_are_the_native_ones(connection, call):
    rng = random.Random(0)
    counts = [[rng.randint(1, 9) ** 3 for _ in range(length)] for length in [*range(1, 14)] * 5]
    rows = [[count / sum(row) for count in row] for row in counts]
    query = f"SELECT {call} FROM (SELECT unnest(?) AS p)"
    expected = fetch_column(create_engine("native").connection, query, [rows])
    assert fetch_column(connection, query, [rows]) == pytest.approx(expected)
