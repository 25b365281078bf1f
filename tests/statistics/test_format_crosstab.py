import contextlib

import numpy as np
import openpyxl
import polars as pl
import pytest
from bs4 import BeautifulSoup
from support.pages import ROOT, run_page

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError

#: 40 women, 40 men and 2 others. The men did not answer q2.
ROWS = pl.DataFrame(
    {
        "sex": ["f"] * 40 + ["m"] * 40 + ["x"] * 2,
        "q1": [1] * 5 + [2] * 35 + [1] * 30 + [2] * 10 + [1, 2],
        "q2": [-1] * 30 + [0] * 5 + [1] * 5 + [None] * 40 + [9, 9],
    }
)
OPTIONS = {"labels": {"q1": [1, 2], "q2": [-1, 0, 1]}, "missing": {"q2": [9]}, "breaks": "sex"}


def format_banner(rows=ROWS, columns=("q1", "q2"), **options):
    return om.format_crosstab(om.crosstab(rows, columns, **OPTIONS | options))


def test_items_with_different_scales_share_one_table():
    banner = format_banner()
    assert banner.schema == dict.fromkeys(
        ["item", "statistic", "Total", "sex: f (A)", "sex: m (B)", "sex: x (C)"], pl.String
    )
    assert banner.rows() == [
        ("q1", "1", "44%", "13%", "75% A", "*"),
        ("q1", "2", "56%", "88% B", "25%", "*"),
        ("q1", "top", "56%", "88% B", "25%", "*"),
        ("q1", "bottom", "44%", "13%", "75% A", "*"),
        ("q1", "net", "+12", "+75 B", "-50", "*"),
        ("q1", "mean", "1.56", "1.88 B", "1.25", "*"),
        ("q1", "base", "82", "40", "40", "2"),
        ("q2", "-1", "75%", "75%", "-", "-"),
        ("q2", "0", "13%", "13%", "-", "-"),
        ("q2", "1", "13%", "13%", "-", "-"),
        ("q2", "top", "13%", "13%", "-", "-"),
        ("q2", "bottom", "75%", "75%", "-", "-"),
        ("q2", "net", "-63", "-63", "-", "-"),
        ("q2", "mean", "-0.63", "-0.63", "-", "-"),
        ("q2", "base", "40", "40", "0", "0"),
    ]


def test_weights_add_base_rows():
    weights = pl.when(pl.col("sex") == "f").then(300).otherwise(100)
    bases = format_banner(columns="q1", weights=weights).tail(3)
    effective_count = (40 * 3 + 42) ** 2 / (40 * 9 + 42)
    assert bases.select("statistic", "Total", "sex: f (A)").rows() == [
        ("base", "82", "40"),
        ("weighted base", "16,200", "12,000"),
        ("effective base", f"{effective_count:.0f}", "40"),
    ]


def test_missing_labels_get_rows_and_count_in_the_base():
    banner = format_banner(columns="q2", include_missing=True)
    assert banner.select("statistic", "Total").rows()[-3:] == [
        ("mean", "-0.63"),
        ("9", "5%"),
        ("base", "42"),
    ]


def test_a_label_may_be_spelt_like_a_summary():
    labels = {1: "mean", 2: "net"}
    banner = format_banner(columns="q1", labels=labels)
    assert banner["Total"].to_list() == ["44%", "56%", "56%", "44%", "+12", "1.56", "82"]


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [(-0.001, "0.00"), (-0.05, "-0.05"), (0.285, "0.29"), (1234.5, "1234.50")],
)
def test_a_selection_of_rows_keeps_its_format(estimate, expected):
    table = om.crosstab(ROWS, "q1", **OPTIONS).filter(statistic="mean", group="Total")
    banner = om.format_crosstab(table.with_columns(estimate=estimate))
    assert banner.rows() == [("q1", "mean", expected), ("q1", "base", "82")]


def test_by_columns_come_first_and_all_names_differ():
    rows = pl.concat([ROWS.with_columns(TOTAL=2024), ROWS.head(40).with_columns(TOTAL=2025)])
    banner = format_banner(rows, "q1", by="TOTAL").filter(statistic="1")
    assert banner.columns[:4] == ["TOTAL", "item", "statistic", "Total (2)"]
    assert banner.select("TOTAL", "Total (2)", "sex: m (B)").rows() == [
        ("2024", "44%", "75% A"),
        ("2025", "13%", "-"),
    ]


def test_an_empty_table_has_no_rows():
    table = om.crosstab(ROWS, "q1", **OPTIONS).clear()
    assert om.format_crosstab(table).schema == dict.fromkeys(["item", "statistic"], pl.String)


def test_other_tables_are_refused():
    table = om.crosstab(ROWS, "q1", **OPTIONS)
    for other, message in [
        (table.lazy(), "got LazyFrame"),
        (table.drop("letter"), r"lacks the columns \['letter'\]"),
        (table.select(reversed(table.columns)), "order"),
        (pl.concat([table, table]), "one call"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            om.format_crosstab(other)


def test_labels_stay_text_in_the_page_s_excel_file_and_html_table(tmp_path):
    texts = ["=1+1", "<b>", "{=1+1}", "mailto:a@b", '"><i>&amp;']
    with contextlib.chdir(tmp_path):
        page = run_page(ROOT / "docs" / "banner_tables.md")[0]
    frame = pl.DataFrame(dict.fromkeys(["=2+2", "<u>"], np.resize(texts, 200)))
    labels = dict(enumerate(texts))
    banner = om.format_crosstab(om.crosstab(frame, ["=2+2", "<u>"], breaks="=2+2", labels=labels))
    assert set(texts) < set(banner["statistic"])

    page["write_banner"](banner, tmp_path / "texts.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "texts.xlsx").active.iter_rows())
    assert [tuple(cell.value for cell in row) for row in rows] == [
        tuple(banner.columns),
        *banner.rows(),
    ]
    assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}

    html = BeautifulSoup(page["render_banner"](banner), "html.parser")
    assert not html.find_all(["b", "i", "u"])
    cells = {cell.get_text() for cell in html.find_all(["td", "th"])}
    assert cells >= {*texts, "=2+2", "<u>", *banner.columns[2:]}
