import numpy as np
import polars as pl
import polars.selectors as cs
import pyreadstat
import pytest
from polars.testing import assert_frame_equal
from support.tables import LEVELS, STARS, simulate_rows, solve_wilson_interval

import ordmap_polars as om
from ordmap_polars.exceptions import ScaleError


def test_shares_of_answers(to_source):
    answers = pl.Series(["high", "low", "high", "high"], dtype=pl.Enum(LEVELS))
    table = om.shares(to_source(pl.DataFrame({"y": answers})), "y")
    assert table["label"].dtype == pl.Enum(LEVELS)
    assert table.rows() == [("low", 0.25, 0.25, 4), ("medium", 0, 0, 4), ("high", 0.75, 0.25, 4)]


def test_blank_answers_are_left_out():
    frame = pl.DataFrame({"y": ["low", " ", None, "high"]})
    table = om.shares(frame, "y", labels=LEVELS, kind="answers")
    assert table["share", "n"].rows() == [(0.5, 2), (0, 2), (0.5, 2)]


def test_counts_are_added_up(to_source):
    data = to_source(pl.DataFrame({"n": [[0, 1], [8, 1], [0, 0]]}))
    table = om.shares(data, "n", labels=[1, 2], kind="counts")
    assert table.rows() == [(1, 0.8, None, None), (2, 0.2, None, None)]


@pytest.mark.parametrize("row_count", [100, 300_000])
def test_probabilities_are_pooled_without_an_interval(row_count):
    frame = simulate_rows(row_count)
    table = om.shares(frame, "p", weights="w", labels=STARS, confidence=0.9)
    expected = np.average(frame["p"].to_numpy(), axis=0, weights=frame["w"].to_numpy())
    assert table["share"].to_numpy() == pytest.approx(expected)
    assert table["se", "lower", "upper"].null_count().row(0) == (5, 5, 5)


@pytest.mark.parametrize("label_count", [101, 10_000])
def test_wide_scale(to_source, label_count):
    p = np.random.default_rng(0).dirichlet(np.ones(label_count), 10)
    data = to_source(pl.DataFrame({"p": p, "y": range(10)}).cast({"p": pl.List(pl.Float64)}))
    table = om.shares(data, ["p", "y"], labels=range(label_count))
    assert table.filter(item="p")["share"].to_numpy() == pytest.approx(p.mean(0))
    assert table.filter(item="y")["share"].to_list() == [0.1] * 10 + [0] * (label_count - 10)


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ("y", {}, "g label share se n"),
        (pl.struct(cs.by_name("w")), {"kind": "counts", "labels": ["w"]}, "g label share se n"),
        (["y"], {}, "g item label share se n"),
        (cs.starts_with("y"), {}, "g item label share se n"),
        ("y", {"confidence": 0.9, "missing": [9]}, "g label share se n lower upper missing_share"),
    ],
)
def test_columns_follow_the_options(columns, options, expected):
    table = om.shares(simulate_rows(9), columns, by="g", **{"labels": STARS} | options)
    assert table.columns == expected.split()


def test_items_keep_their_given_order():
    table = om.shares(pl.DataFrame({"a": [1], "b": [2]}), ["b", "a"], labels=[1, 2])
    assert table["item"].dtype == pl.Enum(["b", "a"])
    assert table["item", "share"].rows() == [("b", 0), ("b", 1), ("a", 1), ("a", 0)]


def test_reverse_equals_recoding():
    frame = simulate_rows(40).with_columns(z="y")
    recoded = frame.with_columns(pl.col("p").arr.reverse(), y=6 - pl.col("y"))
    options = {"weights": "w", "labels": STARS, "confidence": 0.9}
    actual = om.shares(frame, ["y", "z", "p"], reverse=["y", "p"], **options)
    assert_frame_equal(actual, om.shares(recoded, ["y", "z", "p"], **options))


def test_label_that_never_occurs_gets_an_interval_from_kish_size():
    frame = pl.DataFrame({"y": 1, "w": [1, 2, 3, 4]})
    table = om.shares(frame, "y", weights="w", labels=[1, 2], confidence=0.8)
    for share, *interval in table["share", "lower", "upper"].rows():
        assert interval == pytest.approx(solve_wilson_interval(share, 100 / 30, 3, 0.8))


def test_non_response_in_an_enum_needs_missing(to_source):
    answers = pl.Series(["low", "high", "Don't know", None], dtype=pl.Enum([*LEVELS, "Don't know"]))
    data = to_source(pl.DataFrame({"y": answers, "w": [1, 3, 2, 2]}))
    with pytest.raises(ScaleError, match="Pass missing="):
        om.shares(data, "y")
    table = om.shares(data, "y", weights="w", missing=["Don't know"])
    assert table["label"].to_list() == LEVELS
    assert table["share", "missing_share"].rows() == [(0.25, 0.5), (0, 0.5), (0.75, 0.5)]


def test_item_without_answers_has_null_shares():
    frame = pl.DataFrame({"a": [1, 2], "b": [9, None], "c": None})
    table = om.shares(frame, pl.all(), labels=[1, 2], missing=[9], kind="answers").filter(label=1)
    expected = [(0.5, 0.5, 2, 0), (None, None, 0, 1), (None, None, 0, 1)]
    assert table["share", "se", "n", "missing_share"].rows() == expected


def test_missing_share_of_counts_is_a_share_of_rows():
    frame = pl.DataFrame({"n": [[6, 2, 5], [0, 0, 9]]})
    table = om.shares(frame, "n", labels=[1, 2, 9], missing=[9], kind="counts")
    assert table["share", "missing_share"].rows() == [(0.75, 0.5), (0.25, 0.5)]


def test_stata_file_with_value_labels(tmp_path):
    path, names = tmp_path / "survey.dta", {1: "Never", 2: "Sometimes", 3: "Always", 9: "Refused"}
    rows = pl.DataFrame({"q": [1, 3, 3, 9]}, {"q": pl.Int32})
    pyreadstat.write_dta(rows, path, variable_value_labels={"q": names})
    frame, metadata = pyreadstat.read_dta(path, output_format="polars")
    table = om.shares(frame, "q", labels=metadata.variable_value_labels["q"], missing=[9])
    assert table["label", "share", "missing_share"].rows() == [
        ("Never", 1 / 3, 0.25),
        ("Sometimes", 0, 0.25),
        ("Always", 2 / 3, 0.25),
    ]
