import numpy as np
import polars as pl
import pytest
import svy
from polars.testing import assert_frame_equal
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support.tables import (
    COEFFICIENTS,
    DESIGNS,
    STARS,
    compare_rows,
    read_ces11,
    read_ces11_estimates,
    set_nulls,
    simulate_rows,
)

import ordmap_polars as om
from ordmap_polars._statistics import contrasts
from ordmap_polars.exceptions import ArgumentError


@pytest.mark.parametrize("design", ["weights", "clusters"])
def test_differences_equal_those_of_r(reference, design):
    frame, options = read_ces11(reference)
    table = om.compare_groups(frame, "truth", between="group", **options[design])
    expected = read_ces11_estimates(reference, design, "difference")
    expected = expected.select(pl.exclude("lower", "upper", "p_value"))
    assert_frame_equal(
        table.select(expected.columns), expected, check_row_order=False, rel_tol=0, abs_tol=1e-9
    )


@pytest.mark.parametrize("contrast", ["reference", "previous", "rest"])
@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_differences_equal_the_row_by_row_formula(design, contrast):
    frame = set_nulls(set_nulls(simulate_rows(240), "y", 5), "g", 13)
    frame = frame.with_columns(half=pl.int_range(pl.len()) % 2)
    options = {"between": "g", "by": "half", "weights": "w", "labels": STARS, "contrast": contrast}
    table = om.compare_groups(frame, "y", **options, **design)
    assert len(table) == 2 * 5 * (3 if contrast == "rest" else 2)
    groups, is_answered = frame["g"].to_numpy(), frame["y"].is_not_null().to_numpy()
    for row in table.iter_rows(named=True):
        reference = {"reference": 0, "previous": row["g"] - 1, "rest": None}[contrast]
        is_other = (
            (groups != row["g"]) & (groups >= 0) if reference is None else groups == reference
        )
        is_in_half = frame["half"].to_numpy() == row["half"]
        sides = [side & is_in_half & is_answered for side in (groups == row["g"], is_other)]
        expected = compare_rows(frame, row["statistic"], *sides, **design)
        names = ("estimate", "se", "lower", "upper", "p_value")
        assert [row[name] for name in names] == pytest.approx(expected)
        counts = (np.sum(sides), reference, sides[1].sum())
        assert (row["n"], row["reference"], row["n_reference"]) == counts


@pytest.mark.parametrize("case", ["unchanged pairs", "concentrated weights"])
def test_unstable_variances_equal_the_row_by_row_formula(case):
    wave, design = simulate_rows(60).with_row_index("id"), {}
    frame = pl.concat([wave.with_columns(g=0), wave.with_columns(g=1)])
    if case == "unchanged pairs":
        design = {"clusters": "id"}
    else:
        frame = frame.with_columns(w=pl.col("w") ** (1 + 5 * pl.col("g")))
    table = om.compare_groups(frame, "y", between="g", weights="w", labels=STARS, **design)
    groups = frame["g"].to_numpy()
    for statistic, *actual in table[
        "statistic", "estimate", "se", "lower", "upper", "p_value"
    ].rows():
        expected = compare_rows(frame, statistic, groups == 1, groups == 0, **design)
        assert actual == pytest.approx(expected, abs=1e-9)


def test_mean_difference_equals_svy():
    frame = simulate_rows(300).with_columns(pl.col("g") % 2)
    sample = svy.Sample(frame, svy.Design(stratum="s", psu="c", wgt="w"))
    expected = sample.categorical.ttest("y", group="g").to_polars()["diff", "se"].row(0)
    design = {"weights": "w", "strata": "s", "clusters": "c"}
    table = om.compare_groups(frame, "y", between="g", labels=STARS, **design)
    assert table.filter(statistic="mean")["estimate", "se"].row(0) == pytest.approx(expected)


def test_respondents_as_clusters_give_the_paired_standard_error():
    before, after = (simulate_rows(30, seed)["y"].to_numpy() for seed in (0, 1))
    frame = pl.DataFrame(
        {"y": [*before, *after], "wave": [1] * 30 + [2] * 30, "id": [*range(30)] * 2}
    )
    table = om.compare_groups(frame, "y", between="wave", clusters="id", labels=STARS)
    estimate, se = table.filter(statistic="mean")["estimate", "se"].row(0)
    assert estimate / se == pytest.approx(stats.ttest_rel(after, before).statistic)


def test_holm_adjusts_each_statistic_across_groups_and_items():
    frame = simulate_rows(600).with_columns(z=pl.max_horizontal("y", pl.col("g") + 1), empty=9)
    table = om.compare_groups(
        frame, ["y", "z", "empty"], between="g", by="s", labels=STARS, missing=[9]
    )
    assert table.filter(item="empty")["p_adjusted"].is_null().all()
    for _, rows in table.drop_nulls("p_value").group_by("statistic"):
        expected = multipletests(rows["p_value"].to_numpy(), method="holm")[1]
        assert rows["p_adjusted"].to_numpy() == pytest.approx(expected)


def test_rows_are_ordered_by_group_item_and_level():
    frame = simulate_rows(200).with_columns(z="y")
    table = om.compare_groups(frame, ["z", "y"], between="g", by="s", labels=STARS)
    assert " ".join(table.columns) == (
        "s item g statistic estimate se lower upper p_value p_adjusted n reference n_reference"
    )
    assert table["statistic"].to_list() == [*COEFFICIENTS, "cliffs_delta"] * 16
    assert_frame_equal(table, table.sort("s", "item", "g", maintain_order=True))


@pytest.mark.parametrize("contrast", ["reference", "rest"])
def test_pairs_in_parts_equal_all_at_once(monkeypatch, contrast):
    frame, options = simulate_rows(200), {"between": "c", "clusters": "s", "labels": STARS}
    options["contrast"] = contrast
    expected = om.compare_groups(frame, "y", by="g", **options)
    monkeypatch.setattr(contrasts, "_MAX_PART_SIZE", 90)
    assert_frame_equal(om.compare_groups(frame, "y", by="g", **options), expected)


def test_default_reference_is_the_first_enum_value_that_occurs():
    waves = pl.Series(["after", "before", None], dtype=pl.Enum(["pilot", "before", "after"]))
    frame = pl.DataFrame({"y": [5, 2, 1], "wave": waves})
    table = om.compare_groups(frame, "y", between="wave", labels=STARS).filter(statistic="mean")
    assert table["wave", "estimate"].rows() == [("after", 3)]


def test_group_without_the_reference_has_null_differences():
    frame = pl.DataFrame({"y": [1, 2, 3], "wave": [2, 1, 2], "g": ["a", "b", "b"]})
    table = om.compare_groups(frame, "y", between="wave", reference=1, by="g", labels=STARS)
    actual = table.filter(statistic="mean")["g", "estimate", "reference", "n_reference"]
    assert actual.rows() == [("a", None, 1, 0), ("b", 1, 1, 1)]


@pytest.mark.parametrize(
    ("contrast", "expected"),
    [
        ("reference", [("a", 1, None, 2), ("a", 3, None, 2), ("a", 4, 3, 2)]),
        ("previous", [("a", 3, None, 2), ("a", 4, 3, 2)]),
        (
            "rest",
            [("a", 1, None, None), ("a", 2, -3, None), ("a", 3, None, None), ("a", 4, 3, None)],
        ),
    ],
)
def test_wave_without_answers_to_an_item_is_no_reference(contrast, expected):
    frame = pl.DataFrame({"a": [None, 1, None, 4], "b": [1, 2, 4, 5], "wave": [1, 2, 3, 4]})
    table = om.compare_groups(frame, ["a", "b"], between="wave", contrast=contrast, labels=STARS)
    rows = table.filter(statistic="mean")["item", "wave", "estimate", "reference"]
    assert rows.filter(item="a").rows() == expected
    assert rows.filter(item="b")["estimate"].null_count() == 0


@pytest.mark.parametrize("contrast", ["reference", "previous", "rest"])
@pytest.mark.parametrize("waves", [[], [None, None], [1, 1]], ids=str)
def test_nothing_to_compare_gives_no_estimate(contrast, waves):
    frame = pl.DataFrame({"y": [1] * len(waves), "wave": waves}, {"y": pl.Int8, "wave": pl.Int8})
    table = om.compare_groups(frame, "y", between="wave", contrast=contrast, labels=STARS)
    assert len(table) == 5 * (contrast == "rest" and 1 in waves)
    assert table["estimate"].count() == 0


def test_one_row_group_is_not_tested():
    frame = simulate_rows(50).with_columns(g=pl.int_range(50) == 0)
    table = om.compare_groups(frame, "y", between="g", labels=STARS)
    assert table["estimate", "se", "p_value"].null_count().row(0) == (0, 5, 5)


def test_two_constant_pairs_are_not_significant():
    frame = pl.DataFrame({"y": [1, 1, 5, 5], "g": [0, 0, 1, 1]})
    table = om.compare_groups(frame, "y", between="g", labels=STARS)
    assert table["estimate", "se", "upper"].row(-1) == (1, 0, 1)
    assert table["p_value"].min() > 0.1


def test_unanimous_small_group_is_not_significant():
    frame = pl.DataFrame({"y": [2] * 860 + [1] * 150, "g": [1] * 10 + [0] * 1000})
    table = om.compare_groups(frame, "y", between="g", labels=[1, 2])
    assert table["estimate"][0] == pytest.approx(0.15)
    assert table["p_value"].min() > 0.3


@pytest.mark.parametrize("clusters", [None, "y"])
def test_probabilities_get_differences_only(clusters):
    frame = pl.DataFrame({"p": [[0.5, 0.5], [0.25, 0.75]] * 2, "g": [0, 1] * 2, "y": [1, 1, 2, 2]})
    table = om.compare_groups(frame, ["p", "y"], between="g", clusters=clusters, labels=[1, 2])
    table = table.filter(item="p")
    assert table["estimate"].to_list() == [0.25, -0.25, 0.5, 0.25, 0.25]
    assert table["se", "lower", "p_value"].null_count().row(0) == (5, 5, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": 7}, r"a value of `between`, \[0, 1, 2\]; got 7"),
        ({"contrast": "first"}, "`contrast` must be one of"),
        ({"contrast": "rest", "reference": 1}, "Drop `reference`"),
        ({"by": "g"}, "`between` names 'g'"),
        ({"between": None}, "`between` must be"),
    ],
)
def test_invalid_arguments(options, message):
    with pytest.raises(ArgumentError, match=message):
        om.compare_groups(simulate_rows(30), "y", labels=STARS, **{"between": "g"} | options)
