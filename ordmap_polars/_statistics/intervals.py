"""Gives estimates their intervals, by the kernels that the `summarize` aggregate uses."""

from functools import lru_cache

import numpy as np

from ordmap_polars._core.summaries import SUMMARY_NAMES, Summaries, list_quantiles
from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._kernels.statistics.summary import SummaryResult
from ordmap_polars._statistics.arrays import Array, attach_arrays, run_task
from ordmap_polars._statistics.kernels import intervals as kernels
from ordmap_polars._statistics.moments import view_totals
from ordmap_polars._statistics.variance import Estimates


@lru_cache(maxsize=16)
def get_quantiles(confidence: float) -> Array:
    return np.array(list_quantiles(confidence))


def compute_wilson_intervals(
    shares: Estimates, inside_counts: Array, confidence: float
) -> tuple[Array, Array]:
    """`inside_counts` counts each category's rows of positive weight."""
    lower, upper = np.empty(shares.estimate.shape), np.empty(shares.estimate.shape)
    task = kernels.WilsonTask(share_count=shares.estimate.shape[1])
    task.attach(samples=_create_sample_table(shares, confidence))
    run_task(
        kernels.run_wilson_intervals,
        task,
        shares=np.ascontiguousarray(shares.estimate),
        variances=np.ascontiguousarray(shares.get_interval_variance()),
        inside_counts=np.ascontiguousarray(inside_counts),
        lower=lower,
        upper=upper,
    )
    return lower, upper


def complete_summaries(
    estimates: Estimates, inside_counts: Array, summaries: Summaries, confidence: float
) -> dict[str, Array]:
    """Return `estimate, se, lower, upper`, each by group and statistic."""
    results = SummaryResult(np.zeros((len(inside_counts), SummaryResult.measure_size())), 0)
    statistics = [getattr(results, name) for name in SUMMARY_NAMES]
    errors = np.sqrt(estimates.get_interval_variance())
    for index, statistic in enumerate(statistics):
        statistic.estimate, statistic.se = estimates.estimate[:, index], errors[:, index]
    task = kernels.SummaryTask()
    task.attach(
        samples=_create_sample_table(estimates, confidence),
        parameters=summaries.describe_parameters(confidence).create_record(),
    )
    run_task(
        kernels.run_summaries,
        task,
        top_counts=inside_counts[:, SUMMARY_NAMES.index("top")].copy(),
        bottom_counts=inside_counts[:, SUMMARY_NAMES.index("bottom")].copy(),
        results=results,
    )

    def get_field(name: str) -> Array:
        return np.column_stack([getattr(statistic, name) for statistic in statistics])

    bounds = {name: get_field(name) for name in ("lower", "upper")}
    return {"estimate": get_field("estimate"), "se": estimates.standard_error} | bounds


def find_medians(
    labels: Totals, cumulative: Estimates, tie_offset: float, confidence: float
) -> kernels.MedianInterval:
    """`labels` and the cumulative shares are by group and label."""
    floats = np.ascontiguousarray(labels.floats)
    inside_counts = np.cumsum(labels.positive_count, axis=1)
    lower, upper = compute_wilson_intervals(cumulative, inside_counts, confidence)
    size = kernels.MedianInterval.measure_size()
    results = kernels.MedianInterval(np.empty((len(floats), size)), 0)
    run_task(
        kernels.run_medians,
        kernels.MedianTask(label_count=floats.shape[1], tie_offset=tie_offset),
        labels=Totals(floats, 0),
        lower_shares=lower,
        upper_shares=upper,
        results=results,
    )
    return results


def _create_sample_table(estimates: Estimates, confidence: float) -> kernels.SampleTable:
    table = kernels.SampleTable(is_prediction_powered=estimates.interval_variance is not None)
    attach_arrays(
        table,
        totals=view_totals(np.ascontiguousarray(estimates.totals.floats)),
        degrees_of_freedom=np.ascontiguousarray(estimates.degrees_of_freedom),
        quantiles=get_quantiles(confidence),
    )
    return table
