"""Which rows a table reads: blank rows, frequencies, subsets, and those that `strict` drops."""

import io
from functools import partial

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import LEVELS, STARS, simulate_rows

import ordmap_polars as om
from ordmap_polars._statistics import table_input
from ordmap_polars._statistics.table_options import parse_table_options
from ordmap_polars.exceptions import ColumnTypeError, InvalidRowError

TABLES = [
    pytest.param(partial(om.shares, missing=[9]), "y", id="shares"),
    pytest.param(partial(om.shares, missing=[9]), "p", id="shares of probabilities"),
    pytest.param(om.summarize_items, "y", id="summarize_items"),
    pytest.param(om.estimate_median, "y", id="estimate_median"),
    pytest.param(partial(om.compare_groups, between="c"), "y", id="compare_groups"),
    pytest.param(partial(om.crosstab, breaks="c", min_n=1), "y", id="crosstab"),
    *(
        pytest.param(partial(table, truth="y"), "p", id=table.__name__)
        for table in (om.compare, om.confusion, om.calibration, om.compare_models)
    ),
]


def append_blank_rows(frame, row_count=7):
    return pl.concat([frame.clear(1), frame, frame.clear(row_count)])


def read_rows(frame, columns, **side_columns):
    options = parse_table_options(labels=STARS)
    opened = table_input.open_table_input(frame, columns, options, **side_columns)
    return pl.concat(opened.read_batches())


@pytest.mark.parametrize(("table", "column"), TABLES)
@pytest.mark.parametrize("keys", [{}, {"by": "g"}])
def test_blank_rows_change_nothing(to_source, table, column, keys):
    frame = simulate_rows(60).with_columns(pl.col("g", "c").cast(pl.String))
    actual = table(to_source(append_blank_rows(frame)), column, labels=STARS, **keys)
    assert_frame_equal(actual, table(frame, column, labels=STARS, **keys))


@pytest.mark.parametrize(
    "arguments",
    [
        {"strata": "s", "clusters": "c"},
        {"weights": pl.lit(2)},
        {"by": pl.when(pl.col("g") > 0).then(pl.lit("old")).otherwise(pl.lit("young"))},
        {"columns": pl.struct("^p\\d$")},
        {"columns": pl.concat_list("y", "y"), "kind": "answers"},
    ],
    ids=["design", "constant", "otherwise", "struct", "list"],
)
def test_blank_rows_change_nothing_behind_expressions(arguments):
    frame = simulate_rows(200).with_columns(
        pl.col("p").arr.get(star - 1).alias(f"p{star}") for star in STARS
    )
    estimate = partial(om.shares, labels=STARS, missing=[9], **{"columns": "y"} | arguments)
    assert_frame_equal(estimate(append_blank_rows(frame)), estimate(frame))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["", " \t", "a", *LEVELS])])
def test_blank_text_is_blank(dtype):
    rows = [("low", "a"), ("", " \t"), (None, ""), ("high", "a"), ("", "a")]
    frame = pl.DataFrame(rows, dict.fromkeys("yg", dtype), orient="row")
    table = om.shares(frame, "y", by="g", labels=LEVELS, missing=False)
    assert table.select("g", "n", "missing_share").unique().rows() == [("a", 2, 1 / 3)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, 1 / 3),
        ({"weights": "w"}, 2 / 4),
        ({"weights": pl.Series([1] * 4)}, 2 / 4),
        ({"columns": ["y", "w"]}, 2 / 4),
        ({"columns": pl.col("y").fill_null(9)}, 2 / 4),
        ({"columns": pl.col("y").drop_nulls()}, 1 / 3),
    ],
)
def test_a_null_answer_is_missing_if_another_used_column_has_a_value(arguments, expected):
    frame = pl.DataFrame({"y": [1, 2, 9, None], "w": 1})
    table = om.shares(frame, labels=[1, 2], missing=[9], **{"columns": "y"} | arguments)
    assert table["missing_share"][0] == expected


@pytest.mark.parametrize(
    "frequencies", [[2, 0, None, 3], [2.0, 0.0, None, 3.0], [" 2", "0", "", "3"]]
)
def test_rows_that_stand_for_no_answer_are_dropped(frequencies):
    rows = read_rows(pl.DataFrame({"y": [1, 2, 3, 4], "f": frequencies}), "y", frequencies="f")
    assert rows.select("item y", "frequencies").rows() == [(1, 2.0), (4, 3.0)]
    assert rows["frequencies"].dtype == pl.Float64


@pytest.mark.parametrize("frequency", [-1, 0.5, float("nan"), float("inf"), 2**53 + 2, "many"])
def test_frequencies_must_be_whole_and_not_negative(frequency):
    with pytest.raises(InvalidRowError, match=f"whole numbers.*got '?{frequency}"):
        read_rows(pl.DataFrame({"y": [1], "f": [frequency]}), "y", frequencies="f")


def test_rows_outside_the_subset_stay_without_their_answers():
    frame = pl.DataFrame({"y": [1, 2, 3], "age": [80, 30, None]})
    rows = read_rows(frame, "y", subset=pl.col("age") >= 75)
    assert rows.select("item y", "subset").rows() == [(1, True), (None, False), (None, False)]


@pytest.mark.parametrize("arguments", [{"subset": "y"}, {"frequencies": pl.col("y") > 1}])
def test_subset_and_frequencies_need_their_types(arguments):
    with pytest.raises(ColumnTypeError, match=f"`{next(iter(arguments))}` must be"):
        read_rows(simulate_rows(3), "y", **arguments)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        *TABLES,
        pytest.param(partial(om.fit_calibrator, truth="y"), "p", id="fit_calibrator"),
        pytest.param(partial(om.conformal_threshold, truth="y"), "p", id="conformal_threshold"),
    ],
)
def test_an_item_without_a_valid_row_is_an_error_without_strict(table, column):
    frame = simulate_rows(40).with_columns(pl.col("p") * 2, y=pl.int_range(10, 50))
    message = "answer 10 is outside" if column == "y" else "sums to 2|truth 10 is outside"
    with pytest.raises(InvalidRowError, match=f"every row.*({message})") as caught:
        table(append_blank_rows(frame), column, labels=STARS, strict=False)
    assert "pass strict=False" not in str(caught.value)


def test_a_truth_without_a_valid_row_is_an_error_without_strict():
    frame = simulate_rows(40).with_columns(y=0)
    with pytest.raises(InvalidRowError, match="truth 0 is outside"):
        om.compare(frame, "p", truth="y", labels=STARS, strict=False)


@pytest.mark.parametrize("valid_index", [0, 299, 300, 899])
def test_one_valid_row_in_any_batch_suffices(monkeypatch, valid_index):
    monkeypatch.setattr(table_input, "_MAX_BATCH_ROW_COUNT", 300)
    monkeypatch.setattr(table_input, "_MIN_BATCH_ROW_COUNT", 300)
    frame = pl.DataFrame({"a": pl.int_range(10, 910, eager=True).scatter(valid_index, 2)})
    frame = frame.with_columns(unanswered=None, b=pl.col("a") + 100)
    estimate = partial(om.summarize_items, frame, labels=STARS, strict=False)
    assert estimate(["a", "unanswered"])["n"].unique().sort().to_list() == [0, 1]
    with pytest.raises(InvalidRowError, match=f"column 'b'.*answer {frame['b'][0]} is"):
        estimate(["a", "b"])


@pytest.mark.parametrize("label", ["None", "NA", "N/A", "null"])
@pytest.mark.parametrize("dtype", [None, "category"])
def test_a_label_that_pandas_read_as_null_is_an_error(label, dtype):
    text, labels = f"id,y\n1,{label}\n2,Some\n3,All\n4,\n", ["Some", label, "All"]
    options = {"labels": labels, "missing": False}
    frame = pd.read_csv(io.StringIO(text), dtype={"y": dtype} if dtype else None)
    with pytest.raises(InvalidRowError, match=f"{label!r} never occurs.*keep_default_na=False"):
        om.shares(frame, "y", **options)
    with pytest.raises(InvalidRowError, match=r"column 'y'.*keep_default_na=False"):
        om.confusion(
            frame.assign(p=[[1.0, 0, 0]] * 4), "p", truth="y", labels=labels, missing=False
        )

    corrected = pd.read_csv(io.StringIO(text), keep_default_na=False)
    assert om.shares(corrected, "y", **options)["share"].to_list() == [1 / 3] * 3
    assert om.shares(pl.from_pandas(frame), "y", **options)["share"].to_list() == [0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        pytest.param(["None", "Some", None], {"labels": ["None", "Some"]}, id="label occurs"),
        pytest.param(["Some", "Some"], {"labels": ["None", "Some"]}, id="no null"),
        pytest.param([2, 2, None], {"labels": {1: "None", 2: "Some"}}, id="codes"),
        pytest.param(
            ["No", "Yes", None], {"labels": ["No", "Yes", "N/A"], "missing": ["N/A"]}, id="missing"
        ),
    ],
)
def test_other_nulls_of_pandas_are_unanswered(answers, options):
    assert om.shares(pd.DataFrame({"y": answers}), "y", **options)["n"][0] == 2
