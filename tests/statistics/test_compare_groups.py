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
    compute_standard_error,
    linearize,
    read_ces11,
    read_ces11_estimates,
    score_answers,
    set_nulls,
    simulate_rows,
)

import ordmap_polars as om
from ordmap_polars._tables import compare_groups as module
from ordmap_polars.exceptions import ArgumentError


@pytest.mark.parametrize("design", ["weights", "clusters"])
def test_differences_equal_those_of_r(reference, design):
    frame, options = read_ces11(reference)
    table = om.compare_groups(frame, "truth", between="group", **options[design])
    expected = read_ces11_estimates(reference, design, "difference").drop("lower", "upper")
    assert_frame_equal(
        table.select(expected.columns), expected, check_row_order=False, rel_tol=0, abs_tol=1e-9
    )


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_differences_equal_the_row_by_row_formula(design):
    frame = set_nulls(simulate_rows(120), "y", 5)
    table = om.compare_groups(
        frame, "y", between="g", reference=1, weights="w", labels=STARS, **design
    )
    answers, weights, groups = (frame[name].to_numpy() for name in "ywg")
    signs = np.nan_to_num(np.sign(answers[:, None] - answers))
    for row in table.iter_rows(named=True):
        sides = [(groups == group) & ~np.isnan(answers) for group in (row["g"], 1)]
        if row["statistic"] == "cliffs_delta":
            values = [np.average(signs, axis=1, weights=weights * side) for side in sides[::-1]]
        else:
            values = [score_answers(frame["y"], COEFFICIENTS[row["statistic"]])] * 2
        (mean, z), (other_mean, other_z) = map(linearize, values, [weights] * 2, sides, strict=True)
        estimate = mean if row["statistic"] == "cliffs_delta" else mean - other_mean
        se, degrees = compute_standard_error(frame, z - other_z, sides[0] | sides[1], **design)
        expected = [estimate, se, *stats.t.interval(0.95, degrees, estimate, se)]
        expected += [2 * stats.t.sf(abs(estimate) / se, degrees), np.sum(sides)]
        names = ("estimate", "se", "lower", "upper", "p_value", "n")
        assert [row[name] for name in names] == pytest.approx(expected)


def test_mean_difference_equals_svy():
    frame = simulate_rows(300).with_columns(pl.col("g") % 2)
    sample = svy.Sample(frame, svy.Design(stratum="s", psu="c", wgt="w"))
    expected = sample.categorical.ttest("y", group="g").to_polars()["diff", "se"].row(0)
    design = {"weights": "w", "strata": "s", "clusters": "c"}
    table = om.compare_groups(frame, "y", between="g", labels=STARS, **design)
    assert table.filter(statistic="mean")["estimate", "se"].row(0) == pytest.approx(expected)


def test_respondents_as_clusters_give_the_paired_t_test():
    before, after = (simulate_rows(30, seed)["y"].to_numpy() for seed in (0, 1))
    frame = pl.DataFrame(
        {"y": [*before, *after], "wave": [1] * 30 + [2] * 30, "id": [*range(30)] * 2}
    )
    table = om.compare_groups(frame, "y", between="wave", clusters="id", labels=STARS)
    expected = stats.ttest_rel(after, before).pvalue
    assert table.filter(statistic="mean")["p_value"].item() == pytest.approx(expected)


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
        "s item g statistic estimate se lower upper p_value p_adjusted n"
    )
    assert table["statistic"].to_list() == [*COEFFICIENTS, "cliffs_delta"] * 16
    assert_frame_equal(table, table.sort("s", "item", "g", maintain_order=True))


def test_pairs_in_parts_equal_all_at_once(monkeypatch):
    frame, options = simulate_rows(200), {"between": "c", "clusters": "s", "labels": STARS}
    expected = om.compare_groups(frame, "y", by="g", **options)
    monkeypatch.setattr(module, "_MAX_PART_SIZE", 90)
    assert_frame_equal(om.compare_groups(frame, "y", by="g", **options), expected)


def test_default_reference_is_the_first_enum_value_that_occurs():
    waves = pl.Series(["after", "before", None], dtype=pl.Enum(["pilot", "before", "after"]))
    frame = pl.DataFrame({"y": [5, 2, 1], "wave": waves})
    table = om.compare_groups(frame, "y", between="wave", labels=STARS).filter(statistic="mean")
    assert table["wave", "estimate"].rows() == [("after", 3), (None, -1)]


def test_group_without_the_reference_has_null_differences():
    frame = pl.DataFrame({"y": [1, 2, 3], "wave": [2, 1, 2], "g": ["a", "b", "b"]})
    table = om.compare_groups(frame, "y", between="wave", by="g", labels=STARS)
    assert table.filter(statistic="mean")["g", "estimate"].rows() == [("a", None), ("b", 1)]


def test_one_row_group_is_not_tested():
    frame = simulate_rows(50).with_columns(g=pl.int_range(50) == 0)
    table = om.compare_groups(frame, "y", between="g", labels=STARS)
    assert table["estimate", "se", "p_value"].null_count().row(0) == (0, 5, 5)


def test_constant_groups_have_no_p_value():
    frame = pl.DataFrame({"y": [1, 1, 5, 5], "g": [0, 0, 1, 1]})
    table = om.compare_groups(frame, "y", between="g", labels=STARS)
    assert table["estimate", "se", "p_value"].row(-1) == (1, 0, None)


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
        ({"by": "g"}, "`between` names 'g'"),
        ({"between": None}, "`between` must be"),
    ],
)
def test_invalid_arguments(options, message):
    with pytest.raises(ArgumentError, match=message):
        om.compare_groups(simulate_rows(30), "y", labels=STARS, **{"between": "g"} | options)
