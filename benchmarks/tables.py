"""Times the tables beside their alternatives. Each case first checks that the answers agree."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import svy
from baselines import compute_quantile, compute_rps
from measure import assert_agreement, measure_timings
from numpy.typing import NDArray
from processes import measure_in_process
from sklearn import metrics

import ordmap_polars as om

type Rows = Iterator[dict[str, object]]
type Array = NDArray[Any]

ROW_COUNT = 5_000_000
LABELS = [0, 1, 2, 3, 4]
DESIGN = {"weights": "w", "by": "group", "strata": "stratum", "clusters": "cluster"}
#: A call of each table on `data`, as code, so that a fresh process can run it too.
CALLS = {
    "shares": "om.shares(data, 'y', confidence=0.95, labels=labels, **design)",
    "summarize_items": "om.summarize_items(data, 'y', labels=labels, **design)",
    "estimate_median": "om.estimate_median(data, 'y', labels=labels, **design)",
    "compare_groups": "om.compare_groups(data, 'y', between='group', labels=labels, "
    "**design | {'by': None})",
    "shares, probabilities": "om.shares(data, 'p', by='group', labels=labels)",
    "shares, prediction-powered": "om.shares(data, 'p', truth='subset', labels=labels)",
    "compare": "om.compare(data, 'p', truth='y', labels=labels)",
    "confusion": "om.confusion(data, 'p', truth='y', labels=labels)",
    "calibration": "om.calibration(data, 'p', truth='y', labels=labels)",
    "compare_models": "om.compare_models(data, ['p', 'q'], truth='y', labels=labels)",
}


def generate_rows(row_count: int, label_count: int = 5, group_count: int = 10) -> pl.DataFrame:
    """Return two models, their truth, a subset of that, and a design of 2,000 clusters."""
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(label_count), row_count)
    clusters = rng.integers(0, min(2_000, max(row_count // 10, 2)), row_count)
    return pl.DataFrame(
        {
            "p": p,
            "q": p**2 / (p**2).sum(1, keepdims=True),
            "y": (p.cumsum(1) > rng.random((row_count, 1))).argmax(1),
            "w": rng.uniform(0.5, 2, row_count),
            "group": rng.integers(0, group_count, row_count),
            "stratum": clusters // 40,
            "cluster": clusters,
        }
    ).with_columns(subset=pl.when(pl.int_range(pl.len()) % 10 == 0).then("y"))


def compare_with_baseline(
    case: str, baseline_name: str, compute: Callable[[], Any], compute_baseline: Callable[[], Any]
) -> dict[str, object]:
    implementations = {"ordmap": compute, baseline_name: compute_baseline}
    assert_agreement({name: function() for name, function in implementations.items()})
    elapsed, baseline_elapsed = measure_timings(implementations).values()
    speedup = baseline_elapsed / elapsed
    return {"case": case, "ms": elapsed, "baseline": baseline_name, "speedup": speedup}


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


def measure_small_input() -> Rows:
    """1,000 rows."""
    scope = {"om": om, "data": generate_rows(1_000), "labels": LABELS, "design": DESIGN}
    calls = CALLS | {
        "conformal_threshold": "om.conformal_threshold(data, 'p', truth='y', labels=labels)"
    }
    timings = measure_timings({name: partial(eval, call, scope) for name, call in calls.items()})
    return ({"table": name, "ms": elapsed} for name, elapsed in timings.items())


def measure_calibrator_fit() -> Rows:
    for row_count in (2_000, 100_000, 1_000_000):
        fit = partial(om.fit_calibrator, generate_rows(row_count), "q", truth="y", labels=LABELS)
        # q is p squared, so alpha = 1/2 undoes it.
        if abs(fit()["coefficients"][0] - 0.5) > 0.1:
            raise SystemExit("the calibrator does not recover the simulated distortion")
        (elapsed,) = measure_timings({"fit": fit}).values()
        yield {"rows": row_count, "ms": elapsed, "ms per 1,000 rows": elapsed * 1_000 / row_count}


def decide_with_numpy(p: Array) -> list[Array]:
    return [p.argmax(1), compute_quantile(p)]


def score_with_scikit_learn(models: list[Array], truth: Array, weights: Array) -> list[float]:
    scores = []
    for p in models:
        predicted = compute_quantile(p)
        scores += [
            metrics.mean_absolute_error(truth, predicted, sample_weight=weights),
            metrics.accuracy_score(truth, predicted, sample_weight=weights),
            np.average(abs(predicted - truth) <= 1, weights=weights),
            np.average(compute_rps(p, truth), weights=weights),
            metrics.log_loss(truth, p, sample_weight=weights),
            metrics.brier_score_loss(truth, p, sample_weight=weights),
        ]
    return scores


def correct_shares_with_numpy(p: Array, truth: Array) -> Array:
    """Return unweighted shares and standard errors. `truth` is NaN on unlabelled rows."""
    is_labelled = ~np.isnan(truth)
    labelled, unlabelled = p[is_labelled], p[~is_labelled]
    one_hot = truth[is_labelled, None] == np.arange(p.shape[1])

    def compute_variance(values: Array) -> Array:
        return values.var(0, ddof=1) / len(values)

    predicted, observed = labelled.cumsum(1), one_hot.cumsum(1)
    covariance = ((predicted - predicted.mean(0)) * observed).sum() / len(labelled) ** 2
    variance = compute_variance(predicted) + compute_variance(unlabelled.cumsum(1))
    factor = np.clip(covariance / variance.sum(), 0, 1)
    residuals = one_hot - factor * labelled
    errors = np.sqrt(compute_variance(residuals) + factor**2 * compute_variance(unlabelled))
    return np.column_stack([residuals.mean(0) + factor * unlabelled.mean(0), errors])


def compute_curves_with_numpy(p: Array, truth: Array, weights: Array) -> Array:
    curves = []
    for index, cumulative in enumerate(p.cumsum(1).T[:-1]):
        bins = np.minimum((cumulative * 10).astype(int), 9)
        total, *sums = (np.bincount(bins, weights * x) for x in (1, cumulative, truth <= index))
        curves.append(np.column_stack(sums)[total > 0] / total[total > 0, None])
    return np.vstack(curves)


def measure_model_tables() -> Rows:
    """5M rows of 5 labels."""
    frame = generate_rows(ROW_COUNT)
    p, q, truth, subset, weights = (frame[x].to_numpy() for x in ("p", "q", "y", "subset", "w"))
    options: dict[str, Any] = {"weights": "w", "labels": LABELS}
    yield compare_with_baseline(
        "`compare_models`, 2 models",
        "scikit-learn",
        lambda: om.compare_models(frame, ["p", "q"], truth="y", **options)["estimate"],
        lambda: score_with_scikit_learn([p, q], truth, weights),
    )
    yield compare_with_baseline(
        "prediction-powered `shares`",
        "NumPy",
        lambda: om.shares(frame, "p", truth="subset", labels=LABELS).select("share", "se"),
        lambda: correct_shares_with_numpy(p, subset),
    )
    yield compare_with_baseline(
        "`confusion`",
        "NumPy",
        lambda: om.confusion(frame, "p", truth="y", **options)["weight"],
        lambda: [np.bincount(truth * len(LABELS) + x, weights) for x in decide_with_numpy(p)],
    )
    yield compare_with_baseline(
        "`compare`, against its MAE alone",
        "NumPy",
        lambda: om.compare(frame, "p", truth="y", **options).select("map", "ordmap").row(0),
        lambda: [abs(x - truth) @ weights / weights.sum() for x in decide_with_numpy(p)],
    )
    rank = -(-9 * (ROW_COUNT + 1) // 10) - 1
    yield compare_with_baseline(
        "`conformal_threshold`",
        "NumPy",
        lambda: om.conformal_threshold(frame, "p", truth="y", labels=LABELS),
        lambda: np.partition(compute_rps(p, truth), rank)[rank],
    )
    yield compare_with_baseline(
        "`calibration`",
        "NumPy",
        lambda: om.calibration(frame, "p", truth="y", **options).select("predicted", "observed"),
        lambda: compute_curves_with_numpy(p, truth, weights),
    )
    yield compare_with_baseline(
        "`shares` of probabilities",
        "NumPy",
        lambda: om.shares(frame, "p", **options)["share"],
        lambda: weights @ p / weights.sum(),
    )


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


def measure_call(setup: str, call: str) -> tuple[float, float]:
    imports = f"import duckdb, polars as pl, ordmap_polars as om\ndesign = {DESIGN!r}"
    return measure_in_process(f"{imports}\n{setup}", call)


def measure_wide_scales() -> Rows:
    """10 rows of many labels, by group."""
    with tempfile.TemporaryDirectory() as directory:
        for name in ("shares", "shares, probabilities", "summarize_items", "calibration"):
            row: dict[str, object] = {"table": name}
            for label_count in (1_000, 10_000):
                path = str(Path(directory, "rows.parquet"))
                generate_rows(10, label_count).write_parquet(path)
                setup = (
                    f"data, labels = pl.read_parquet({path!r}), range({label_count})\n{CALLS[name]}"
                )
                seconds, peak = measure_call(setup, CALLS[name])
                row |= {f"{label_count:,} labels: ms": seconds * 1000, "peak MiB": peak}
            yield row


def measure_streaming(row_count: int = 200_000_000) -> Rows:
    """Each table on Parquet files, and two of them through a DuckDB relation."""
    readers = {"LazyFrame": "pl.scan_parquet", "relation": "duckdb.read_parquet"}
    cases = [
        *((name, "LazyFrame") for name in CALLS),
        ("shares", "relation"),
        ("compare", "relation"),
    ]
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "rows.parquet"))
        generate_rows(ROW_COUNT).write_parquet(path)
        for name, source in cases:
            # A first run on one file keeps compilation out of the time.
            setup = (
                f"labels, data = {LABELS}, {readers[source]}({path!r})\n{CALLS[name]}\n"
                f"data = {readers[source]}([{path!r}] * {row_count // ROW_COUNT})"
            )
            seconds, peak = measure_call(setup, CALLS[name])
            yield {"table": name, "source": source, "seconds": seconds, "peak MiB": peak}


#: The docs show these together.
COMPARISONS = (measure_survey_design, measure_model_tables, measure_many_groups)
OTHER_MEASUREMENTS = (
    measure_item_count,
    measure_small_input,
    measure_calibrator_fit,
    measure_reading_cost,
    measure_wide_scales,
    measure_streaming,
)
