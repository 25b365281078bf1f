"""The recipe for SPSS and Stata in `docs/survey_data.md`, on the files that users have."""

import ast
import contextlib
import re

import pandas as pd
import pyreadstat
import pytest
from support.pages import ROOT, run_page

import ordmap_polars as om
from ordmap_polars.exceptions import InvalidRowError, ScaleError

FREQUENCY = {1: "Never", 2: "Sometimes", 3: "Always"}


@pytest.fixture(scope="module")
def read_survey(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("survey_data")):
        return run_page(ROOT / "docs" / "survey_data.md")[0]["read_survey"]


@pytest.fixture(params=["sav", "dta"])
def extension(request):
    return request.param


@pytest.fixture
def reopen(read_survey, extension, tmp_path):
    """Writes the item q to a file, and reads that with the recipe."""

    def write_and_read(answers, labels, **metadata):
        path = str(tmp_path / f"survey.{extension}")
        write_file = getattr(pyreadstat, f"write_{extension}")
        write_file(
            pd.DataFrame({"q": answers}), path, variable_value_labels={"q": labels}, **metadata
        )
        return read_survey(getattr(pyreadstat, f"read_{extension}"), path)

    return write_and_read


def summarize(rows, codebook, **options):
    table = om.summarize_items(rows, "q", **codebook | options)
    return dict(table.select("statistic", "estimate").rows())


def test_an_undeclared_non_response_is_refused(reopen):
    rows, codebook = reopen([1, 3, 3, 8], FREQUENCY | {8: "Don't know"})
    with pytest.raises(ScaleError, match="Don't know"):
        summarize(rows, codebook)
    assert summarize(rows, codebook, missing=[8])["mean"] == pytest.approx(7 / 3)


def test_codes_out_of_order_are_sorted(reopen):
    rows, codebook = reopen([1, 1, 3], {3: "c", 1: "z", 2: "m"})
    assert om.shares(rows, "q", **codebook)["label"].to_list() == ["z", "m", "c"]


def test_a_scale_from_0_to_10_keeps_its_mean(reopen):
    labels = {0: "Bad", **{code: str(code) for code in range(1, 10)}, 10: "Good"}
    assert summarize(*reopen([0, 5, 10, 9], labels))["mean"] == 6


def test_a_scale_with_only_its_ends_labelled_gets_the_filled_mapping(reopen):
    rows, codebook = reopen([0, 5, 10, 9], {0: "Bad", 10: "Good"})
    with pytest.raises(InvalidRowError) as caught:
        summarize(rows, codebook)
    labels = ast.literal_eval(re.search(r"\{.*\}", str(caught.value))[0])
    assert summarize(rows, codebook, labels=labels)["mean"] == 6


def test_a_descending_scale_needs_reverse(reopen):
    names = ["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"]
    rows, codebook = reopen([1, 1, 2, 2, 5], dict(enumerate(names, 1)))
    with pytest.raises(ScaleError, match="reverse"):
        summarize(rows, codebook)
    assert summarize(rows, codebook, reverse="q")["top"] == 0.8


@pytest.mark.parametrize("extension", ["sav"])
def test_a_missing_range_covers_unlabelled_codes(reopen):
    ranges = {"q": [{"lo": 90, "hi": 99}, -1]}
    rows, codebook = reopen([1, 3, 97, 99, -1], FREQUENCY | {99: "x"}, missing_ranges=ranges)
    assert om.shares(rows, "q", **codebook).select("n", "missing_share").row(0) == (2, 0.6)


@pytest.mark.parametrize("extension", ["dta"])
def test_extended_missing_values_are_missing(reopen):
    labels = FREQUENCY | {"a": "Don't know", "c": "Moved away"}
    declared = {"q": ["a", "b", "c"]}
    rows, codebook = reopen([1, 3, 3, "a", "b"], labels, missing_user_values=declared)
    table = om.shares(rows, "q", **codebook)
    assert table.select("label", "share", "missing_share").row(-1) == ("Always", 2 / 3, 0.4)
