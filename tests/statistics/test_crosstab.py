import itertools

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from statsmodels.stats.multitest import multipletests
from support.tables import (
    COEFFICIENTS,
    DESIGNS,
    LEVELS,
    STARS,
    compare_rows,
    compute_kish_size,
    estimate_mean,
    score_answers,
    set_nulls,
    simulate_rows,
)

import ordmap_polars as om
from ordmap_polars._statistics import banner
from ordmap_polars.exceptions import ArgumentError, LimitError

STATISTICS = {str(label): np.eye(5)[label - 1].tolist() for label in STARS} | dict(COEFFICIENTS)


def simulate_banner_rows(row_count=600):
    """The answers rise with g, and do not depend on h."""
    frame = simulate_rows(row_count).with_columns(
        y=(pl.col("y") + pl.col("g") - 1).clip(1, 5), h=pl.int_range(pl.len()) % 2 == 0
    )
    return set_nulls(set_nulls(frame, "y", 7), "g", 11)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_figures_equal_the_row_by_row_formula(design):
    frame = simulate_banner_rows()
    table = om.crosstab(frame, "y", breaks=["g", "h"], weights="w", labels=STARS, **design)
    members = {("Total", "Total"): np.ones(len(frame), bool)} | {
        (name, value): (frame[name].cast(pl.String) == value).fill_null(False).to_numpy()
        for name, values in {"g": "012", "h": ["false", "true"]}.items()
        for value in values
    }
    assert table["statistic", "break", "group"].rows() == [
        (statistic, *key) for statistic in STATISTICS for key in members
    ]
    for row in table.iter_rows(named=True):
        is_member = members[row["break"], row["group"]]
        values = score_answers(frame["y"], STATISTICS[row["statistic"]])
        mean, se, _ = estimate_mean(frame, values, is_member, **design)
        weights = frame["w"].to_numpy()[is_member & ~np.isnan(values)]
        expected = [mean, se, len(weights), weights.sum(), compute_kish_size(weights)]
        names = ("estimate", "se", "n", "weighted_n", "effective_n")
        assert [row[name] for name in names] == pytest.approx(expected)


@pytest.mark.parametrize("confidence", [0.5, 0.95])
@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_letters_follow_holm_within_each_row_of_a_break(design, confidence):
    frame = simulate_banner_rows(300)
    options = {"weights": "w", "labels": STARS, "confidence": confidence, **design}
    table = om.crosstab(frame, "y", breaks=["h", "g"], **options).filter(pl.col("break") == "g")
    groups, pairs = frame["g"].to_numpy(), list(itertools.combinations(range(3), 2))
    assert table["higher_than"].str.len_chars().sum() > 5
    for statistic, coefficients in STATISTICS.items():
        tests = [
            compare_rows(frame, coefficients, groups == a, groups == b, **design) for a, b in pairs
        ]
        is_significant = multipletests([test[-1] for test in tests], 1 - confidence, "holm")[0]
        expected = [[], [], []]
        for pair, test in itertools.compress(zip(pairs, tests, strict=True), is_significant):
            higher, lower = pair if test[0] > 0 else pair[::-1]
            expected[higher].append("CDE"[lower])
        actual = table.filter(statistic=statistic)["higher_than"].to_list()
        assert actual == ["".join(sorted(letters)) for letters in expected]


def test_schema_is_the_same_for_each_source(to_source):
    frame = pl.DataFrame({"y": ["low", "high"], "sex": ["f", "m"]})
    table = om.crosstab(to_source(frame), "y", breaks="sex", labels=LEVELS, min_n=0)
    texts = dict.fromkeys(["statistic", "break", "group", "letter"], pl.String)
    assert table.schema == pl.Schema(
        {"item": pl.Enum(["y"]), **texts, "estimate": pl.Float64, "se": pl.Float64}
        | {"higher_than": pl.String, "n": pl.Int64}
        | {"weighted_n": pl.Float64, "effective_n": pl.Float64}
    )
    assert table["letter", "estimate"].rows()[:3] == [(None, 0.5), ("A", 1), ("B", 0)]


def test_small_base_is_suppressed_and_not_tested():
    groups = np.repeat(["a", "b", "c", "d"], [30, 29, 40, 5])
    answers = [1] * 30 + [2] * 69 + [None] * 5
    frame = pl.DataFrame({"y": answers, "g": groups, "w": [0.1] * 98 + [3.0] * 6})
    options = {"breaks": "g", "weights": "w", "labels": [1, 2]}
    top = om.crosstab(frame, "y", **options).filter(statistic="top")[1:]
    assert top["estimate", "se", "higher_than", "n"].rows() == [
        (0, 0, "", 30),
        (None, None, "", 29),
        (None, None, "", 40),  # one large weight leaves an effective size of 5
        (None, None, "", 0),
    ]
    top = om.crosstab(frame, "y", min_n=29, **options).filter(statistic="top")
    assert top["higher_than"].to_list() == ["", "", "A", "", ""]


@pytest.mark.parametrize("reverse", [None, "y"])
@pytest.mark.parametrize(
    ("labels", "missing", "names"),
    [
        (
            {8: "Refused", 1: "low", 2: "high", 9: "Unsure"},
            [9, "Refused", 8],
            ["Refused", "Unsure"],
        ),
        ({1: "low", 2: "high"}, [8, 9], ["8", "9"]),
    ],
)
def test_missing_labels_count_in_the_base_of_shares(labels, missing, names, reverse):
    answers = [1, 2, 2, 2, 8, 9, 9, 9, None]
    frame = pl.DataFrame({"y": answers, "g": 1})
    options = {"labels": labels, "missing": missing, "min_n": 0, "reverse": reverse}
    if reverse:
        frame = frame.with_columns(pl.col("y").replace({1: 2, 2: 1}))
    table = om.crosstab(frame, "y", breaks="g", include_missing=True, **options).filter(letter="A")
    assert table["statistic"].to_list() == ["low", "high", *COEFFICIENTS, *names]
    assert (8 * table["estimate"]).to_list() == [1, 3, 3, 1, 2, 14, 1, 3]
    assert table["n"].to_list() == [8, 8, 8, 8, 8, 4, 8, 8]


def test_missing_counts_are_included():
    frame = pl.DataFrame({"counts": [[1, 5, 4]], "size": 20})
    options = {"labels": [1, 2, 9], "missing": [9], "kind": "counts", "frequencies": "size"}
    table = om.crosstab(frame, "counts", include_missing=True, min_n=0, **options)
    assert table["estimate"].to_list() == pytest.approx([0.1, 0.5, 0.5, 0.1, 0.4, 11 / 6, 0.4])
    assert table["n"].to_list() == [20] * 5 + [12, 20]


def test_breaks_apart_equal_breaks_together(monkeypatch):
    frame = simulate_banner_rows().with_columns(z=6 - pl.col("y"))
    options = {"breaks": ["g", "h", "s"], "clusters": "c", "weights": "w", "labels": STARS}
    expected = om.crosstab(frame, ["y", "z"], **options)
    monkeypatch.setattr(banner, "_MAX_JOINT_CELL_COUNT", 1)
    assert_frame_equal(om.crosstab(frame, ["y", "z"], **options), expected)


def test_each_by_group_is_a_subset():
    frame = simulate_banner_rows()
    options = {"breaks": "g", "strata": "s", "weights": "w", "labels": STARS}
    table = om.crosstab(frame, "y", by="h", **options)
    for value in (False, True):
        expected = om.crosstab(frame, "y", subset=pl.col("h") == value, **options)
        assert_frame_equal(table.filter(h=value).drop("h"), expected)


def test_letters_stay_distinct_after_z():
    frame = pl.DataFrame({"g": np.arange(28).repeat(40)}).with_columns(y=(pl.col("g") == 0) + 1)
    top = om.crosstab(frame, "y", breaks="g", labels=[1, 2]).filter(statistic="top")
    assert top["letter"].to_list()[-3:] == ["Z", "A1", "B1"]
    assert top["higher_than"][1] == "BCDEFGHIJKLMNOPQRSTUVWXYZA1B1"


@pytest.mark.parametrize(
    ("values", "expected"),
    [([2024.0, 1.5], ["1.5", "2024"]), ([10, 9], ["9", "10"]), ([[2], [1]], ["[1]", "[2]"])],
)
def test_groups_are_sorted_and_then_written_as_text(values, expected):
    table = om.crosstab(pl.DataFrame({"y": 1, "g": values}), "y", breaks="g", labels=[1, 2])
    assert table["group"][1:3].to_list() == expected


def test_probabilities_get_no_letters():
    table = om.crosstab(simulate_rows(80), "p", breaks="g", labels=STARS)
    assert table["se", "effective_n"].count().row(0) == (0, 0)
    assert set(table["higher_than"]) == {""}
    assert (table["estimate"].is_null() == (table["n"] < 30)).all()


@pytest.mark.parametrize("row_count", [0, 2])
def test_break_without_values_leaves_the_total(row_count):
    frame = pl.DataFrame({"y": [1, 2], "g": None}, {"y": pl.Int8, "g": pl.String})[:row_count]
    table = om.crosstab(frame, "y", breaks="g", labels=[1, 2])
    assert table["group", "n"].rows() == [("Total", row_count)] * 6


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"breaks": "w"}, LimitError, "'w' has 300 values; the limit is 260"),
        ({"breaks": ["g", pl.col("g") > 0]}, ArgumentError, r"repeats the names \['g'\]"),
        ({"min_n": -1}, ArgumentError, "`min_n` must be a number"),
        ({"include_missing": 1}, ArgumentError, "`include_missing` must be"),
    ],
)
def test_invalid_arguments(options, error_type, message):
    with pytest.raises(error_type, match=message):
        om.crosstab(simulate_rows(300), "y", labels=STARS, **options)
