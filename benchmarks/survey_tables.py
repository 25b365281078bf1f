"""Times the survey tables beside their alternatives."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import svy
from measure import assert_agreement, measure_timings
from processes import measure_in_process
from table_cases import DESIGN, LABELS, ROW_COUNT, Array, Rows, compare_with_baseline, generate_rows

import ordmap_polars as om


def measure_survey_design() -> Rows:
    """5M rows, 10 groups, 50 strata and 2,000 clusters."""
    frame = generate_rows(ROW_COUNT).drop("p", "q", "subset")

    def estimate_with_svy() -> pl.DataFrame:
        sample = svy.Sample(frame, svy.Design(stratum="stratum", psu="cluster", wgt="w"))
        table = sample.estimation.prop("y", by="group").to_polars()
        return table.sort("group", "y").select("est", "se")

    yield compare_with_baseline(
        "`shares` with strata and clusters",
        "svy",
        lambda: om.shares(frame, "y", labels=LABELS, **DESIGN).select("share", "se"),
        estimate_with_svy,
    )


def measure_item_count() -> Rows:
    names = [f"item {index}" for index in range(20)]
    frame = generate_rows(ROW_COUNT).drop("p", "q")
    frame = frame.with_columns(pl.col("y").shuffle(seed).alias(x) for seed, x in enumerate(names))
    summarize = partial(om.summarize_items, frame, labels=LABELS, **DESIGN)
    together, alone = summarize(names).filter(item=names[-1]), summarize(names[-1])
    assert_agreement({"20 items": together["se"], "1 item": alone["se"]})
    one, twenty = measure_timings(
        {"one": partial(summarize, names[0]), "twenty": partial(summarize, names)}
    ).values()
    yield {"1 item ms": one, "20 items ms": twenty, "over 20 x 1 item": twenty / (20 * one)}


def measure_reading_cost() -> Rows:
    """`shares` of 5M rows of probabilities, beside a Polars sum of the same bytes."""
    frame = generate_rows(ROW_COUNT)
    columns = [frame["p"].explode(), frame["w"]]
    elapsed, reading = measure_timings(
        {
            "shares": lambda: om.shares(frame, "p", weights="w", labels=LABELS),
            "sum": lambda: [column.sum() for column in columns],
        }
    ).values()
    yield {"ms": elapsed, "reading ms": reading, "over reading": elapsed / reading}


def measure_many_groups() -> Rows:
    """5M rows in 100,000 groups."""
    frame = generate_rows(ROW_COUNT, group_count=100_000)
    p, answers, weights, groups = (frame[name].to_numpy() for name in ("p", "y", "w", "group"))
    estimate = partial(om.shares, frame, weights="w", by="group", labels=LABELS)

    def pool_with_numpy() -> Array:
        sums = np.column_stack([np.bincount(groups, weights * column) for column in p.T])
        return sums / sums.sum(1, keepdims=True)

    def sum_weights_with_numpy() -> Array:
        cells = groups * len(LABELS) + answers
        sums, squares = (
            np.bincount(cells, x).reshape(-1, len(LABELS)) for x in (weights, weights**2)
        )
        totals = sums.sum(1, keepdims=True)
        shares = sums / totals
        deviations = squares * (1 - 2 * shares) + squares.sum(1, keepdims=True) * shares**2
        return np.stack([shares, np.sqrt(deviations) / totals], axis=-1)

    def sum_weights_with_polars() -> pl.Series:
        sums = frame.lazy().group_by("group", "y").agg(pl.sum("w"), square=(pl.col("w") ** 2).sum())
        shares = sums.with_columns(share=pl.col("w") / pl.sum("w").over("group"))
        return shares.sort("group", "y").collect()["share"]

    yield compare_with_baseline(
        "`shares` of probabilities, 100,000 groups",
        "NumPy",
        lambda: estimate("p")["share"],
        pool_with_numpy,
    )
    yield compare_with_baseline(
        "`shares` of answers, 100,000 groups",
        "NumPy",
        lambda: estimate("y")["share", "se"],
        sum_weights_with_numpy,
    )
    yield compare_with_baseline(
        "`shares` of answers, 100,000 groups",
        "Polars",
        lambda: estimate("y").filter(pl.col("share") > 0)["share"],
        sum_weights_with_polars,
    )


def generate_banner_rows(row_count: int = 1_000_000) -> tuple[pl.DataFrame, list[str], list[str]]:
    """Return the rows, and the names of their 20 items and 5 breaks."""
    rng = np.random.default_rng(0)
    items = {f"q{index}": rng.integers(0, len(LABELS), row_count, np.int8) for index in range(20)}
    breaks = {
        name: pl.Series([f"{name} {index}" for index in range(count)])[
            rng.integers(0, count, row_count)
        ]
        for name, count in {"sex": 2, "age": 4, "region": 6, "education": 3, "income": 5}.items()
    }
    frame = pl.DataFrame(items | breaks | {"w": rng.uniform(0.5, 2, row_count)})
    return frame, list(items), list(breaks)


def measure_crosstab() -> Rows:
    """20 items and 5 breaks on 1M rows. The shares of the labels are compared."""
    frame, items, breaks = generate_banner_rows()
    options: dict[str, Any] = {"weights": "w", "labels": LABELS}

    def create_crosstab() -> pl.Series:
        table = om.crosstab(frame, items, breaks, **options)
        shares = table.filter(pl.col("statistic").is_in(list(map(str, LABELS))))
        return shares.sort("letter", maintain_order=True)["estimate"]

    def call_each_table() -> pl.Series:
        """It tests each group against the first only, where the crosstab tests every pair."""
        shares = []
        for name in (None, *breaks):
            shares.append(om.shares(frame, items, by=name, **options)["share"])
            om.summarize_items(frame, items, by=name, **options)
            if name:
                om.compare_groups(frame, items, between=name, **options)
        return pl.concat(shares)

    def group_with_polars() -> Array:
        """Shares and bases only, from one grouping of the rows for each item."""
        sums = pl.sum("w"), pl.sum("square"), pl.sum("n")
        rows = frame.lazy().with_columns(square=pl.col("w") ** 2, n=1)
        cells = pl.concat(
            pl.collect_all(
                rows.group_by(*breaks, label=item).agg(sums).with_columns(item=index)
                for index, item in enumerate(items)
            )
        )
        tables = [
            cells.group_by(*keys, "label")
            .agg(sums)
            .with_columns(share=pl.col("w") / pl.sum("w").over(keys))
            .sort(*keys, "label")
            for keys in (["item"], *([name, "item"] for name in breaks))
        ]
        return np.concatenate([table["share"] for table in tables])

    case = "`crosstab`, 20 items and 5 breaks"
    yield compare_with_baseline(case, "separate calls", create_crosstab, call_each_table)
    yield compare_with_baseline(case, "Polars, without tests", create_crosstab, group_with_polars)


def measure_paired_memory() -> Rows:
    """Two waves of 200,000 respondents and 20 items, with each respondent a cluster."""
    frame, items, _ = generate_banner_rows(400_000)
    index = pl.int_range(pl.len())
    call = f"om.compare_groups(data, {items}, between='wave', clusters='person', labels={LABELS})"
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "rows.parquet"))
        frame.select(*items, wave=index % 2, person=index // 2).write_parquet(path)
        # A first run on few rows loads the libraries and the kernels.
        setup = (
            f"import polars as pl, ordmap_polars as om\nrows = pl.read_parquet({path!r})\n"
            f"data = rows[:1000]\n{call}\ndata = rows"
        )
        (_, baseline), (seconds, peak) = (measure_in_process(setup, job) for job in ("", call))
    yield {"seconds": seconds, "peak MiB": peak, "of which the call's": peak - baseline}
