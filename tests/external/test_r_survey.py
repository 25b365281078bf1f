"""The survey tables against R's `survey` package, which Debian has as r-cran-survey."""

import io
import subprocess

import numpy as np
import polars as pl
import pytest
from support.tables import COEFFICIENTS, STARS, set_nulls, simulate_rows

import ordmap_polars as om

pytestmark = pytest.mark.external

DESIGNS = {"ids = ~1": {}, "ids = ~c, strata = ~s": {"strata": "s", "clusters": "c"}}
_PRELUDE = """
suppressMessages(library(survey))
options(survey.lonely.psu = "adjust")
rows <- read.csv("rows.csv")
rows <- rows[rep(seq_len(nrow(rows)), rows$f), ]
design <- svydesign({design}, weights = ~w, data = rows, nest = TRUE)
report <- function(result) cat(sprintf("%.15g,%.15g\\n", coef(result), SE(result)), sep = "")
report_means <- function(domain) report(svymean(~top + bottom + net + mean, domain, na.rm = TRUE))
report_differences <- function(domain) for (name in c("top", "bottom", "net", "mean")) {{
  model <- svyglm(reformulate("side", name), domain)
  cat(sprintf("%.15g,%.15g\\n", coef(model)[2], SE(model)[2]))
}}
"""


@pytest.fixture(params=DESIGNS)
def design(request):
    return request.param


@pytest.fixture
def frame():
    """Stratum 9 has a single cluster. Each row stands for f answers."""
    rows = set_nulls(simulate_rows(400), "y", 9)
    is_single = pl.int_range(pl.len()) < 12
    return rows.drop("p").with_columns(
        s=pl.when(is_single).then(9).otherwise("s"),
        c=pl.when(is_single).then(0).otherwise("c"),
        f=np.random.default_rng(0).integers(1, 4, len(rows)),
        z=pl.col("y") % 3,
    )


@pytest.fixture
def options(design):
    return {"weights": "w", "frequencies": "f", "single_cluster": "center", **DESIGNS[design]}


@pytest.fixture
def run_r(frame, design, tmp_path):
    """Returns the estimates and standard errors that R code reports for the expanded rows."""
    scores = {
        name: pl.col("y").replace_strict(STARS, values) for name, values in COEFFICIENTS.items()
    }
    frame.with_columns(**scores).write_csv(tmp_path / "rows.csv")

    def run(code):
        (tmp_path / "script.R").write_text(_PRELUDE.format(design=design) + code)
        printed = subprocess.check_output(["Rscript", "script.R"], cwd=tmp_path)
        return pytest.approx(np.loadtxt(io.BytesIO(printed), delimiter=","), abs=1e-9)

    return run


def test_shares_of_items_with_different_scales(frame, options, run_r):
    table = om.shares(frame, ["y", "z"], labels={"y": STARS, "z": [0, 1, 2]}, **options)
    assert table["share", "se"].to_numpy() == run_r(
        "report(svymean(~factor(y), design, na.rm = TRUE))\n"
        "report(svymean(~factor(z), design, na.rm = TRUE))"
    )


def test_subset(frame, options, run_r):
    table = om.summarize_items(frame, "y", subset=pl.col("c") < 3, labels=STARS, **options)
    assert table["estimate", "se"].to_numpy() == run_r("report_means(subset(design, c < 3))")


def test_long_data(frame, options, run_r):
    table = om.summarize_items(frame.rename({"g": "item"}), "y", by="item", labels=STARS, **options)
    expected = run_r("for (value in 0:2) report_means(subset(design, g == value))")
    assert table["estimate", "se"].to_numpy() == expected


def test_counts(frame, options, run_r):
    is_label = [(pl.col("y").fill_null(9) == label) * pl.col("f") for label in (*STARS, 9)]
    counts = frame.with_columns(y=pl.concat_list(is_label))
    table = om.summarize_items(
        counts, "y", kind="counts", labels=[*STARS, 9], missing=[9], **options
    )
    assert table["estimate", "se"].to_numpy() == run_r("report_means(design)")


@pytest.mark.parametrize(
    ("contrast", "values", "other"),
    [
        ("reference", "1:2", "g == 0"),
        ("previous", "1:2", "g == value - 1"),
        ("rest", "0:2", "TRUE"),
    ],
)
def test_contrasts(frame, options, run_r, contrast, values, other):
    table = om.compare_groups(frame, "y", between="g", contrast=contrast, labels=STARS, **options)
    assert table.filter(pl.col("statistic") != "cliffs_delta")[
        "estimate", "se"
    ].to_numpy() == run_r(
        f"for (value in {values}) report_differences("
        f"subset(update(design, side = g == value), g == value | {other}))"
    )


def test_crosstab(frame, options, run_r):
    breaks = ["g", (pl.col("c") < 3).alias("low")]
    table = om.crosstab(frame, "y", breaks=breaks, labels=STARS, **options)
    table = table.filter(pl.col("statistic").is_in(list(COEFFICIENTS)))
    assert table.sort("letter", maintain_order=True)["estimate", "se"].to_numpy() == run_r(
        "report_means(design)\n"
        "for (value in 0:2) report_means(subset(design, g == value))\n"
        "for (value in c(FALSE, TRUE)) report_means(subset(design, (c < 3) == value))"
    )
