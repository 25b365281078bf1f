"""What every table does with its columns, rows and groups."""

from functools import partial

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal
from support.tables import LEVELS, STARS, simulate_rows

import ordmap_polars as om
from ordmap_polars._statistics import table_input
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError, InvalidRowError, ScaleError

TRUTH = {"truth": "y"}
MODEL_TABLES = [
    pytest.param(table, TRUTH, id=table.__name__)
    for table in (om.compare, om.confusion, om.calibration, om.compare_models)
]
PROBABILITY_TABLES = [*MODEL_TABLES, pytest.param(om.shares, {}, id="shares")]
SURVEY_TABLES = [
    om.shares,
    om.summarize_items,
    om.estimate_median,
    pytest.param(partial(om.compare_groups, between="c"), id="compare_groups"),
]


@pytest.mark.parametrize(("table", "truth"), PROBABILITY_TABLES)
def test_rows_with_nulls_are_left_out(to_source, table, truth):
    frame, options = simulate_rows(50), {**truth, "weights": "w", "labels": STARS}
    null_rows = [
        frame.head(3).with_columns(pl.when(False).then(name))
        for name in ["p", "w", *truth.values()]
    ]
    actual = table(to_source(pl.concat([frame, *null_rows])), "p", **options)
    # Unanswered rows count among the clusters, and so move a standard error.
    estimates = ~cs.ends_with("se")
    assert_frame_equal(actual.select(estimates), table(frame, "p", **options).select(estimates))


@pytest.mark.parametrize("table", [*SURVEY_TABLES, partial(om.compare, truth="y", kind="answers")])
def test_rows_with_a_null_weight_are_not_in_the_sample(table):
    frame, options = simulate_rows(50), {"weights": "w", "labels": STARS}
    extended = pl.concat([frame, frame.with_columns(pl.when(False).then("w"))])
    assert_frame_equal(table(extended, "y", **options), table(frame, "y", **options))


@pytest.mark.parametrize(("table", "truth"), PROBABILITY_TABLES)
def test_negative_weight_is_an_error_without_strict(to_source, table, truth):
    data = to_source(simulate_rows(5).with_columns(w=-1.0))
    with pytest.raises(InvalidRowError, match="negative or not finite"):
        table(data, "p", **truth, weights="w", labels=STARS, strict=False)


@pytest.mark.parametrize(("table", "truth"), PROBABILITY_TABLES)
def test_invalid_rows_raise_or_are_left_out(to_source, table, truth):
    frame, options = simulate_rows(5), {**truth, "weights": "w", "labels": STARS}
    invalid_rows = {"sums to 2": frame.with_columns(pl.col("p") * 2)}
    if truth:
        invalid_rows["truth 9. is outside the scale"] = frame.with_columns(pl.col("y") + 90)
    null_rows = frame.with_columns(pl.when(False).then("p"))
    expected = table(pl.concat([frame, null_rows]), "p", **options)
    for message, rows in invalid_rows.items():
        data = to_source(pl.concat([frame, rows]))
        with pytest.raises(InvalidRowError, match=message):
            table(data, "p", **options)
        assert_frame_equal(table(data, "p", **options, strict=False), expected)


@pytest.mark.parametrize(("table", "truth"), PROBABILITY_TABLES)
def test_empty_input_keeps_the_schema(to_source, table, truth):
    full = table(simulate_rows(9), "p", **truth, by="g", labels=STARS)
    empty = to_source(simulate_rows(9).clear())
    assert table(empty, "p", **truth, by="g", labels=STARS).schema == full.schema
    ungrouped = table(empty, "p", **truth, labels=STARS)
    assert ungrouped.schema == full.drop("g").schema
    assert ungrouped["weight" if table is om.confusion else "n"].sum() == 0


@pytest.mark.parametrize("table", SURVEY_TABLES)
@pytest.mark.parametrize("keys", [{}, {"by": "g"}, {"strata": "s", "clusters": "g"}])
@pytest.mark.parametrize("column", ["y", "p"])
def test_empty_survey_keeps_the_schema(table, keys, column):
    frame = simulate_rows(200)
    empty = table(frame.clear(), column, labels=STARS, **keys)
    assert empty.schema == table(frame, column, labels=STARS, **keys).schema
    assert empty["n"].sum() == 0


@pytest.mark.parametrize(("table", "truth"), PROBABILITY_TABLES)
def test_columns_may_have_internal_names(to_source, table, truth):
    frame = simulate_rows(50).with_columns(h=pl.col("g") % 2)
    options = {"labels": STARS, "by": ["by 1", "p"], "weights": "truth"}
    expected = table(
        frame, pl.col("p").alias("weights"), **truth, weights="w", by=["g", "h"], labels=STARS
    )
    renamed = to_source(
        frame.rename({"p": "weights", "y": "map", "w": "truth", "g": "by 1", "h": "p"})
    )
    options |= dict.fromkeys(truth, "map")
    actual = table(renamed, "weights", **options)
    assert_frame_equal(actual, expected.rename({"g": "by 1", "h": "p"}))
    with pytest.raises(ArgumentError, match="`by` names"):
        table(renamed, "weights", **options | {"by": pl.col("p").alias(actual.columns[-1])})


@pytest.mark.parametrize("table", SURVEY_TABLES)
@pytest.mark.parametrize("name", ["n", "item", "clusters", "*x", "^(.*$"])
def test_items_and_groups_may_have_any_name(table, name):
    frame = simulate_rows(90)
    expected = table(frame, ["y"], by="g", labels=STARS)
    renamed = frame.rename({"y": name, "g": "strata"})
    actual = table(renamed, [cs.by_index(1)], by="strata", labels=STARS)
    assert actual["item"].unique().to_list() == [name]
    assert actual.drop("item").rows() == expected.drop("item").rows()


@pytest.mark.parametrize("table", SURVEY_TABLES)
def test_result_does_not_depend_on_row_order(table):
    frame = simulate_rows(300).with_columns(pl.col("g").cast(pl.String))
    options = {"by": "g", "weights": "w", "strata": "s", "clusters": "c", "labels": STARS}
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(table(shuffled, "y", **options), table(frame, "y", **options), rel_tol=1e-9)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (om.summarize_items, "y"),
        (om.shares, "p"),
        (partial(om.compare, truth="y", clusters="c"), "p"),
        (partial(om.compare_models, truth="y"), ["p", pl.col("p").arr.reverse().alias("q")]),
    ],
)
def test_many_batches_equal_one(monkeypatch, table, column):
    frame = simulate_rows(3_000).with_columns(key=pl.int_range(pl.len()) ** 2 % 401)
    options = {"by": ["g", "key"], "weights": "w", "labels": STARS}
    expected = table(frame, column, **options)
    monkeypatch.setattr(table_input, "_MAX_BATCH_ROW_COUNT", 130)
    monkeypatch.setattr(table_input, "_MIN_BATCH_ROW_COUNT", 100)
    chunks = pl.concat(frame.iter_slices(70), rechunk=False)
    assert_frame_equal(table(chunks, column, **options), expected)


def test_all_items_take_one_pass():
    frame, row_counts = simulate_rows(100).with_columns(z="y"), []

    def count_rows(batch):
        row_counts.append(len(batch))
        return batch

    source = frame.lazy().map_batches(count_rows, streamable=True)
    om.shares(source, ["y", "z"], by="g", strata="s", missing=[9], labels=STARS)
    assert sum(row_counts) == 100


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series([float("nan"), 0.0, -0.0, None, float("nan")]),
        pl.Series(["x" * 20 + "b", "x" * 20 + "a", "x" * 20 + "a", None, "x" * 20 + "b"]),
        pl.Series(["z", "a", "a", None, "z"], dtype=pl.Categorical),
        pl.Series(["a", "z", "z", None, "a"], dtype=pl.Enum(["z", "a"])),
        pl.Series([True, False, False, None, True]),
        pl.Series([9, 1, 1, None, 9]).cast(pl.Date),
        pl.Series([[2], [1, 5], [1, 5], None, [2]]),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_groups_of_any_type_are_sorted_with_null_last(keys):
    frame = pl.DataFrame({"g": keys, "y": [1, 2, 2, 1, 2]})
    table = om.shares(frame, "y", by="g", labels=[1, 2]).filter(label=2)
    assert table["g"].dtype == keys.dtype
    assert table.select("share", "n").rows() == [(1, 2), (0.5, 2), (0, 1)]


def test_weights_may_be_text():
    frame = pl.DataFrame({"y": [1, 2, 2], "w": ["1", " 3.0", ""]})
    assert om.shares(frame, "y", weights="w", labels=[1, 2])["share"].to_list() == [0.25, 0.75]
    with pytest.raises(ColumnTypeError, match="holds 'n/a'"):
        om.shares(frame.with_columns(w=pl.lit("n/a")), "y", weights="w", labels=[1, 2])


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (-1.0, "negative"),
        (np.nan, "not finite"),
        (1e200, "overflow"),
        (1e120, "overflow"),
        (1e-200, "underflow"),
    ],
)
def test_unusable_weights_of_answers_are_errors(weight, message):
    with pytest.raises(InvalidRowError, match=message):
        om.shares(pl.DataFrame({"y": [1, 2], "w": weight}), "y", weights="w", labels=[1, 2])


def test_enum_truth_supplies_the_scale(to_source):
    truth = pl.Series(["high", "low"], dtype=pl.Enum(LEVELS))
    data = to_source(pl.DataFrame({"p": [[0.4, 0.25, 0.35]] * 2, "y": truth, "w": [3, 1]}))
    assert om.compare(data, "p", truth="y", weights="w").row(0)[:3] == ("mae", 1.5, 1.0)


@pytest.mark.parametrize(("table", "truth"), MODEL_TABLES)
def test_counts_weigh_as_one_row_in_model_tables(table, truth):
    frame = simulate_rows(20)
    counts = frame.with_columns(p=frame["p"].to_numpy() * np.arange(1, 21)[:, None])
    actual = table(counts, "p", **truth, labels=STARS, kind="counts")
    assert_frame_equal(actual, table(frame, "p", **truth, labels=STARS))


@pytest.mark.parametrize(
    "table",
    [
        om.summarize_items,
        om.estimate_median,
        partial(om.compare_groups, between="g"),
        partial(om.calibration, truth="y"),
        partial(om.fit_calibrator, truth="y"),
    ],
)
def test_descending_inferred_scale_needs_labels(table):
    frame = pl.DataFrame({"y": pl.Series(LEVELS, dtype=pl.Enum(LEVELS[::-1])), "g": 1})
    assert len(om.shares(frame, "y")) == 3
    with pytest.raises(ScaleError, match=r"which end.*Pass `labels`"):
        table(frame, "y")
    table(frame, "y", labels=LEVELS)


def test_unmatched_tolerance_applies_to_tables():
    frame = pl.DataFrame({"p": [[{"label": "1", "score": 0.9}, {"label": "?", "score": 0.1}]]})
    with pytest.raises(InvalidRowError, match="unmatched_tolerance"):
        om.shares(frame, "p", labels=[1, 2])
    assert om.shares(frame, "p", labels=[1, 2], unmatched_tolerance=0.2)["share"][0] == 1


def test_models_must_share_a_scale():
    frame = pl.DataFrame(schema={"a": pl.Enum(LEVELS), "b": pl.Enum(["no", "yes"])})
    with pytest.raises(ScaleError, match="one call for each scale"):
        om.compare_models(frame, ["a", "b"], truth=pl.lit("low"))


def test_error_names_the_item():
    frame = pl.DataFrame({"a": [1, 2], "b": [1, 9]})
    with pytest.raises(InvalidRowError, match="in the column 'b', the answer 9 is outside"):
        om.shares(frame, ["a", "b"], labels=[1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: om.compare(frame, "p", truth="y"), "pass `labels`"),
        (lambda frame: om.compare(frame, "p", truth="p", labels=STARS), "`truth` must be"),
        (lambda frame: om.compare(frame, "p", truth=None, labels=STARS), "`truth` must be"),
        (lambda frame: om.compare(frame, pl.col("p", "y"), truth="y"), "`column` must be one"),
        (lambda frame: om.shares(frame.to_dict(), "p"), "`data` must be"),
        (lambda frame: om.shares(frame, "p", by=pl.col("g", "y"), labels=STARS), "one column"),
        (lambda frame: om.shares(frame, "p", weights="p", labels=STARS), "`weights` must be"),
        (lambda frame: om.shares(frame, "p", strata="x", labels=STARS), "`strata` names.*x"),
        (lambda frame: om.shares(frame, [], labels=STARS), "selects no column"),
        (lambda frame: om.shares(frame, ["y", "y"], labels=STARS), "repeats"),
        (lambda frame: om.shares(frame, "y", reverse=["g"], labels=STARS), "`reverse` must"),
        (lambda frame: om.shares(frame, "y", confidence=95), "`confidence`"),
        (lambda frame: om.estimate_median(frame, "y", confidence=1), "`confidence`"),
        (lambda frame: om.calibration(frame, "p", truth="y", bins=0), "`bins`"),
        (lambda frame: om.conformal_threshold(frame, "p", truth="y", coverage=90), "`coverage`"),
    ],
)
def test_invalid_arguments(call, message):
    with pytest.raises(om.exceptions.OrdmapError, match=message):
        call(simulate_rows(5))


@pytest.mark.parametrize(
    ("table", "column"),
    [
        *((table, "y") for table in (om.shares, om.summarize_items, om.estimate_median)),
        (partial(om.compare_groups, between="c"), "y"),
        (partial(om.crosstab, breaks="c"), "y"),
        *(
            (partial(table, truth="y"), "p")
            for table in (om.compare, om.confusion, om.calibration, om.compare_models)
        ),
        (partial(om.conformal_threshold, truth="y"), "p"),
    ],
)
def test_long_data_may_name_its_groups_item(table, column):
    frame = simulate_rows(200)
    expected = table(frame, column, by="g", labels=STARS).drop("item", strict=False)
    actual = table(frame.rename({"g": "item"}), column, by="item", labels=STARS)
    assert_frame_equal(actual, expected.rename({"g": "item"}))
