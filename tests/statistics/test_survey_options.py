"""The options that all survey tables share."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import (
    DESIGNS,
    LEVELS,
    STARS,
    estimate_mean,
    score_answers,
    set_nulls,
    simulate_rows,
)

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError, InvalidRowError, ScaleError

TABLES = {
    "shares": partial(om.shares, confidence=0.9),
    "summarize_items": om.summarize_items,
    "estimate_median": om.estimate_median,
    "compare_groups": partial(om.compare_groups, between="g"),
    "compare_rest": partial(om.compare_groups, between="g", contrast="rest"),
    "crosstab": partial(om.crosstab, breaks="g", min_n=0),
}
DESCENDING = {1: "Strongly agree", 2: "Agree", 3: "Neutral", 4: "Disagree", 5: "Strongly disagree"}


@pytest.fixture(params=TABLES)
def create_table(request):
    return TABLES[request.param]


def add_frequencies(frame):
    return frame.with_columns(f=np.random.default_rng(1).integers(0, 5, len(frame)))


def expand_rows(frame):
    return frame[np.arange(len(frame)).repeat(frame["f"].to_numpy())]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_frequencies_equal_the_expanded_rows(create_table, design):
    frame = add_frequencies(set_nulls(set_nulls(simulate_rows(150), "y", 6), "w", 17))
    options = {"weights": "w", "labels": STARS, "missing": [9], **design}
    actual = create_table(frame, ["y", "p"], frequencies="f", **options)
    assert_frame_equal(actual, create_table(expand_rows(frame), ["y", "p"], **options))


@pytest.mark.parametrize("table", [om.shares, om.summarize_items])
def test_frequencies_with_truth_equal_the_expanded_rows(table):
    frame = add_frequencies(set_nulls(simulate_rows(200), "y", 2))
    options = {"truth": "y", "weights": "w", "by": "g", "labels": STARS, "confidence": 0.9}
    actual = table(frame, "p", frequencies="f", **options)
    assert_frame_equal(actual, table(expand_rows(frame), "p", **options))


@pytest.mark.parametrize("shape", ["list", "struct", "list without missing"])
@pytest.mark.parametrize("design", [{}, {"strata": "s", "clusters": "c"}], ids=str)
def test_counts_with_frequencies_equal_the_expanded_rows(create_table, design, shape):
    """The counts are percentages, so that only `frequencies` says how many answers there are."""
    labels, rows = [1, 2, 3, 9], simulate_rows(60).select("w", "g", "s", "c")
    counts = np.random.default_rng(0).integers(0, 4, (len(rows), len(labels)))
    counts[:, 0] += 1
    counts[0] = [0, 0, 0, 2]
    if shape == "list without missing":
        counts[:, -1], counts[0, 0] = 0, 1
    sizes = counts.sum(1)
    percentages = (100 * counts / sizes[:, None])[:, : 3 if "without" in shape else 4]
    column = pl.Series(percentages.tolist())
    if shape == "struct":
        column = pl.DataFrame(percentages, schema=list(map(str, labels))).to_struct()
    expanded = expand_rows(rows.with_columns(f=sizes))
    expanded = expanded.with_columns(y=np.tile(labels, len(rows)).repeat(counts.ravel()))
    options = {"weights": "w", "labels": labels, "missing": [9], **design}
    frame = rows.with_columns(y=column, f=sizes)
    actual = create_table(frame, "y", kind="counts", frequencies="f", **options)
    assert_frame_equal(actual, create_table(expanded, "y", **options))


def test_missing_share_of_counts_does_not_depend_on_other_items():
    frame = pl.DataFrame({"counts": [[2, 1, 1]], "p": [[0.5, 0.5, 0.0]], "f": 4})
    options = {
        "labels": [1, 2, 9],
        "missing": [9],
        "frequencies": "f",
        "kind": {"counts": "counts"},
    }
    table = om.shares(frame, ["counts", "p"], **options)
    assert table["missing_share"].to_list() == [0.25, 0.25, 0, 0]


def test_counts_without_frequencies_have_no_n(create_table):
    table = create_table(simulate_rows(30), "p", kind="counts", labels=STARS)
    assert table["n"].null_count() == len(table) > 0


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_subset_equals_a_by_group(create_table, design):
    frame = set_nulls(simulate_rows(200), "y", 6).with_columns(old=pl.col("c") >= 3)
    options = {"weights": "w", "labels": STARS, "missing": [9], **design}
    expected = create_table(frame, ["y", "p"], by="old", **options).filter("old").drop("old")
    invalid = frame.with_columns(y=pl.when("old").then("y").otherwise(77))
    actual = create_table(invalid, ["y", "p"], subset=pl.col("c") >= 3, **options)
    assert_frame_equal(*(table.select(pl.exclude("p_adjusted")) for table in (actual, expected)))


@pytest.mark.parametrize("truth", [None, "y"])
def test_group_outside_the_subset_is_left_out(truth):
    frame = set_nulls(simulate_rows(90), "y", 2)
    options = {"truth": truth, "by": "g", "labels": STARS, "missing": [9]}
    actual = om.shares(frame, "p", subset=pl.col("g") > 0, **options)
    assert_frame_equal(actual, om.shares(frame.filter(pl.col("g") > 0), "p", **options))


@pytest.mark.parametrize("design", [{}, {"clusters": "c"}], ids=str)
def test_empty_subset_gives_no_answers(create_table, design):
    table = create_table(simulate_rows(30), "y", subset=pl.col("g") > 9, labels=STARS, **design)
    assert table["n"].sum() == 0


@pytest.mark.parametrize("design", [{"strata": "s"}, {"strata": "s", "clusters": "c"}], ids=str)
def test_single_cluster_is_centred_on_the_overall_mean(design):
    frame = simulate_rows(60)
    frame = pl.concat(
        [frame, frame[: 1 + 2 * ("clusters" in design)].with_columns(s=9, c=0)],
        how="vertical_relaxed",
    )
    options = {"weights": "w", "labels": STARS, **design}
    with pytest.raises(InvalidRowError, match='or pass single_cluster="center"'):
        om.summarize_items(frame, "y", **options)
    table = om.summarize_items(frame, "y", single_cluster="center", **options)
    mean, se, _ = estimate_mean(frame, score_answers(frame["y"], STARS), True, **design)
    assert table["estimate", "se"].row(3) == pytest.approx((mean, se))


def test_items_with_different_scales_equal_separate_calls(create_table):
    frame = simulate_rows(90).with_columns(z=pl.col("y") % 3)
    scales = {"y": STARS, "z": dict(enumerate(LEVELS)), "other": [1, 2]}
    table = create_table(frame, ["y", "z"], labels=scales).select(pl.exclude("p_adjusted"))
    for name in ("y", "z"):
        expected = create_table(frame, [name], labels=scales[name]).select(table.columns)
        assert_frame_equal(table.filter(item=name), expected.cast(table.schema))
    assert {table.schema.get(name, pl.String) for name in ("label", "median")} <= {pl.String}


def test_items_with_equal_labels_keep_their_type():
    scales = {"a": dict(enumerate(LEVELS)), "b": LEVELS}
    table = om.shares(pl.DataFrame({"a": [0], "b": ["high"]}), ["a", "b"], labels=scales)
    assert table["label"].dtype == pl.Enum(LEVELS)


def test_long_data_names_its_own_items(create_table):
    wide = simulate_rows(90).select("g", "w", a="y", b=pl.col("y").reverse())
    long = wide.unpivot(["a", "b"], index=["g", "w"], variable_name="item", value_name="answer")
    options = {"weights": "w", "labels": STARS}
    actual = create_table(long, "answer", by="item", **options)
    expected = create_table(wide, ["a", "b"], **options).cast({"item": pl.String})
    assert actual.columns == expected.columns
    # The other item's rows count in m.
    names = [
        name for name in actual.columns if name in ("item", "share", "estimate", "median", "n")
    ]
    assert_frame_equal(actual[names], expected[names])
    with pytest.raises(ArgumentError, match="`by` names 'item'"):
        create_table(long, ["answer", pl.col("answer").alias("copy")], by="item", **options)


def test_items_of_long_data_can_be_compared():
    frame = pl.DataFrame({"item": ["a", "b"], "answer": [1, 4]})
    table = om.compare_groups(frame, "answer", between="item", labels=STARS)
    assert table.row(3)[:3] == ("b", "mean", 3)


@pytest.mark.parametrize("name", ["summarize_items", "compare_groups", "crosstab"])
def test_descending_scale_is_refused(name):
    with pytest.raises(ScaleError, match=r"descend.*`reverse`"):
        TABLES[name](simulate_rows(30), "y", labels=DESCENDING)


@pytest.mark.parametrize("column", ["y", "p"])
def test_reverse_corrects_a_descending_scale(create_table, column):
    frame, ascending = simulate_rows(90), dict(reversed(DESCENDING.items()))
    classes = list(DESCENDING) if column == "p" else None
    expected = create_table(frame, column, labels=ascending, classes=classes)
    assert_frame_equal(create_table(frame, column, labels=DESCENDING, reverse=column), expected)


def test_reverse_recodes_part_of_a_descending_battery():
    frame = pl.DataFrame({"easy": [1], "slow": [5]})
    table = om.shares(frame, ["easy", "slow"], labels=DESCENDING, reverse="slow")
    assert table.filter(share=1)["label"].to_list() == ["Strongly agree"] * 2
