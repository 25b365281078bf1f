"""`summarize` equals `summarize_items` and `estimate_median` on each group's rows."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.engines import Column
from support.tables import STARS, set_nulls, simulate_rows

import ordmap_polars as om

STATISTICS = ["top", "bottom", "net", "mean"]
FIGURES = ["estimate", "se", "lower", "upper"]


def assert_equals_tables(result, frame, column, summary_options=frozendict(), **options):
    assert list(result) == ["n", "median", *STATISTICS]
    table = om.summarize_items(frame, column, **summary_options, **options)
    for row in table.iter_rows(named=True):
        assert result["n"] == row["n"]
        assert result[row["statistic"]] == pytest.approx({name: row[name] for name in FIGURES})
    assert result["median"] == om.estimate_median(frame, column, **options)["median"].item()


@pytest.mark.parametrize("row_count", [12, 60_000])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_answers_equal_the_tables(core_engine, row_count, is_weighted):
    frame = set_nulls(set_nulls(simulate_rows(row_count), "y", 7), "w", 11)
    weights = {"weights": Column(frame["w"])} if is_weighted else {}
    results = core_engine("summarize", frame["y"], STARS, by=Column(frame["g"]), **weights)
    options = {"labels": STARS, "weights": "w" if is_weighted else None}
    for group, result in zip(frame["g"].unique().sort(), results, strict=True):
        assert_equals_tables(result, frame.filter(g=group), "y", **options)


def test_each_option_equals_the_tables(core_engine):
    frame = simulate_rows(200)
    summary = {"top": 1, "bottom": 3, "scores": [0, 10, 50, 100], "confidence": 0.8}
    options = {"labels": {1: "Never", 2: "Rarely", 3: "Often", 4: "Always", 5: "Refused"}}
    options |= {"missing": [5]}
    (result,) = core_engine("summarize", frame["y"], **summary, **options)
    assert_equals_tables(result, frame, "y", summary, **options)


def test_the_mean_has_the_textbook_standard_error(core_engine):
    answers = simulate_rows(50)["y"]
    (result,) = core_engine("summarize", answers, STARS)
    assert result["mean"]["estimate"] == pytest.approx(answers.mean())
    assert result["mean"]["se"] == pytest.approx(stats.sem(answers))
    assert result["top"]["estimate"] == pytest.approx((answers >= 4).mean())


@pytest.mark.parametrize("kind", ["probabilities", "counts", "logits", "cumulative"])
@pytest.mark.parametrize("shape", ["list", "struct"])
def test_other_kinds_get_estimates_only(core_engine, kind, shape):
    frame = simulate_rows(40)
    p = frame["p"].to_numpy()
    values = {"counts": (9 * p).round(), "logits": np.log(p), "cumulative": p.cumsum(1)}.get(
        kind, p
    )
    arrays = pl.Series(values).arr
    frame = frame.with_columns(
        p=arrays.to_list() if shape == "list" else arrays.to_struct([*"abcde"])
    )
    (result,) = core_engine("summarize", frame["p"], STARS, kind=kind, weights=Column(frame["w"]))
    assert result["mean"]["se"] is None
    assert_equals_tables(result, frame, "p", labels=STARS, kind=kind, weights="w")


@pytest.mark.parametrize("dtype", [pl.String, pl.Enum(["no", "yes"])])
def test_text_is_read_as_answers(core_engine, dtype):
    answers = pl.Series(["yes", "no", "yes", "yes"], dtype=dtype)
    (result,) = core_engine("summarize", answers, ["no", "yes"])
    assert (result["n"], result["median"], result["top"]["estimate"]) == (4, "yes", 0.75)


def test_a_group_without_answers_has_null_figures(core_engine):
    (result,) = core_engine("summarize", pl.Series([None], dtype=int), STARS)
    assert result == {"n": 0, "median": None} | dict.fromkeys(STATISTICS, dict.fromkeys(FIGURES))


def test_an_answer_outside_the_scale_is_an_error_unless_not_strict(core_engine):
    with core_engine.raises("answer 7 is outside the scale"):
        core_engine("summarize", [1, 7, 2], STARS)
    assert core_engine("summarize", [1, 7, 2], STARS, strict=False)[0]["n"] == 2


def test_a_descending_scale_is_refused(core_engine):
    with core_engine.raises("classes"):
        core_engine("summarize", ["Agree"], ["Agree", "Neutral", "Disagree"])


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_weights_whose_squares_do_not_fit_are_an_error(core_engine, weight):
    with core_engine.raises("one constant"):
        core_engine("summarize", [1, 2], STARS, weights=Column([weight, weight]))
