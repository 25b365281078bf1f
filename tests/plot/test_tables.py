"""The charts take the tables as the package returns them."""

import subprocess
import sys
from functools import partial

import polars as pl
import pytest

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError

DATA = pl.DataFrame(
    {
        "wave": [1, 1, 1, 2, 2, 2],
        "a": ["low", "mid", "high", "high", "high", "mid"],
        "b": ["low", "low", "mid", "high", None, "low"],
        "p": [[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.2, 0.7]] * 2,
        "q": [[0.4, 0.3, 0.3], [0.2, 0.2, 0.6], [0.3, 0.3, 0.4]] * 2,
    },
    schema_overrides=dict.fromkeys("ab", pl.Enum(["low", "mid", "high"])),
)
TREND = partial(om.plot.trend, x="wave")


@pytest.mark.parametrize(
    ("table_name", "columns", "options", "chart", "mark_type", "mark_count"),
    [
        ("shares", "a", {"by": "wave"}, om.plot.likert, "rect", 5),
        ("shares", ["a", "b"], {"by": "wave", "missing": ["n/a"]}, om.plot.likert, "rect", 9),
        ("summarize_items", ["a", "b"], {"by": "wave"}, om.plot.estimates, "symbol", 16),
        ("compare_groups", ["a", "b"], {"between": "wave"}, om.plot.estimates, "symbol", 10),
        ("compare_models", ["p", "q"], {"truth": "a"}, om.plot.estimates, "symbol", 20),
        ("crosstab", ["a", "b"], {"breaks": "wave", "min_n": 0}, om.plot.likert, "rect", 15),
        ("shares", ["a", "b"], {"by": "wave"}, om.plot.estimates, "symbol", 12),
        ("shares", "a", {"by": "wave"}, TREND, "symbol", 6),
        ("summarize_items", ["a", "b"], {"by": "wave"}, TREND, "symbol", 16),
        ("compare_groups", "a", {"between": "wave", "contrast": "rest"}, TREND, "symbol", 10),
        ("confusion", "p", {"truth": "a"}, om.plot.confusion, "rect", 18),
        ("calibration", "p", {"truth": "a", "bins": 1}, om.plot.calibration, "symbol", 2),
    ],
)
def test_each_row_is_drawn(render, table_name, columns, options, chart, mark_type, mark_count):
    table = getattr(om, table_name)(DATA, columns, **options)
    assert len(render(chart(table)).find_marks(mark_type)) == mark_count


def test_crosstab_keeps_included_missing_labels_off_the_scale(render):
    options = {"labels": ["low", "mid"], "missing": ["high"], "include_missing": True, "min_n": 0}
    scene = render(om.plot.likert(om.crosstab(DATA, "a", breaks="wave", **options)))
    assert scene.find_texts()[:4] == ["low", "mid", "Missing", "n"]
    assert scene.find_texts()[4:10] == ["17%", "17%", "33%", "33%", "50.0%", "6"]


def test_reverse_draws_a_descending_scale_in_ascending_order(render):
    data = pl.DataFrame({"q": ["Agree"] * 4 + ["Disagree"]})
    table = om.shares(data, "q", labels=["Agree", "Disagree"], reverse="q")
    texts = render(om.plot.likert(table)).find_texts()
    assert texts == ["Disagree", "Agree", "n", "20%", "20%", "80%", "80%", "5"]


def test_counts_show_n_only_with_frequencies(render):
    data = pl.DataFrame({"q": [[10, 30], [20, 40]], "total": [40, 60]})
    options = {"labels": ["no", "yes"], "kind": "counts"}
    assert "n" not in render(om.plot.likert(om.shares(data, "q", **options))).find_texts()
    table = om.shares(data, "q", frequencies="total", **options)
    assert render(om.plot.likert(table)).find_texts()[-1] == "100"


def test_differences_name_the_reference_of_the_table(render):
    table = om.compare_groups(DATA, "a", between="wave").filter(statistic="top")
    titles = render(om.plot.estimates(table)).find_texts("axis-title")
    assert "Top share, difference in points vs. 1" in titles


def test_one_item_chart_takes_a_title_and_a_width(render):
    chart = om.plot.likert(om.shares(DATA, "a", by="wave")).properties(title="Level", width=300)
    assert render(chart).find_texts("title-text") == ["Level"]


@pytest.mark.parametrize("name", om.plot.__all__)
@pytest.mark.parametrize("table", [DATA, DATA.lazy(), None])
def test_other_table_is_refused(name, table):
    with pytest.raises(ArgumentError, match=r"takes the table of om\."):
        getattr(om.plot, name)(table, **({"x": "wave"} if name == "trend" else {}))


def test_empty_table_is_refused():
    with pytest.raises(ArgumentError, match="no rows"):
        om.plot.likert(pl.DataFrame(schema=["label", "share"]))


def test_missing_altair_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "altair", None)
    with pytest.raises(ImportError, match='"plot" extra'):
        om.plot.likert(DATA)


def test_import_loads_neither_altair_nor_numpy():
    code = "import sys, ordmap_polars.plot; print({'altair', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
