"""Runs the kernels of intervals and medians over arrays with a row for each group."""

import math

from ordmap_polars._compiler.intrinsics import slice_span
from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.statistics.intervals import (
    Sample,
    compute_wilson_interval,
    find_median_interval,
    find_t_quantile,
)
from ordmap_polars._kernels.statistics.moments import Totals, compute_kish_size
from ordmap_polars._kernels.statistics.summary import (
    SummaryParameters,
    SummaryResult,
    complete_summary,
    find_median_label,
)


@record
class SampleTable(Record):
    totals: Span[Totals]
    degrees_of_freedom: Span[float]
    quantiles: Span[float]
    is_prediction_powered: int


@record
class WilsonTask(Record):
    samples: SampleTable
    share_count: int
    # By group and share. The last two are outputs.
    shares: Span[float]
    variances: Span[float]
    inside_counts: Span[float]
    lower: Span[float]
    upper: Span[float]


@record
class SummaryTask(Record):
    samples: SampleTable
    parameters: SummaryParameters
    top_counts: Span[float]
    bottom_counts: Span[float]
    results: Span[SummaryResult]  #: each `estimate` and `se` is already filled


class MedianInterval(State):
    median: float
    lower: float
    upper: float


@record
class MedianTask(Record):
    label_count: int
    tie_offset: float
    # By group and label.
    labels: Span[Totals]
    lower_shares: Span[float]
    upper_shares: Span[float]
    results: Span[MedianInterval]  #: output: label indices, or NaN


@kernel
def get_sample(samples: SampleTable, group: int) -> Sample:
    totals = samples.totals[group]
    return Sample(
        totals.positive_count,
        compute_kish_size(totals.weight, totals.squared_weight),
        find_t_quantile(samples.quantiles, samples.degrees_of_freedom[group]),
        samples.is_prediction_powered != 0,
    )


@kernel
def run_wilson_intervals(task: WilsonTask, _: int) -> None:
    for group in range(len(task.samples.totals)):
        sample = get_sample(task.samples, group)
        for index in range(group * task.share_count, (group + 1) * task.share_count):
            task.lower[index], task.upper[index] = compute_wilson_interval(
                task.shares[index], task.variances[index], task.inside_counts[index], sample
            )


@kernel
def run_summaries(task: SummaryTask, _: int) -> None:
    for group in range(len(task.results)):
        inside_counts = task.top_counts[group], task.bottom_counts[group]
        sample = get_sample(task.samples, group)
        complete_summary(task.results[group], task.parameters, inside_counts, sample)


@kernel
def run_medians(task: MedianTask, _: int) -> None:
    for group in range(len(task.results)):
        result, start, count = task.results[group], group * task.label_count, task.label_count
        result.median = find_median_label(slice_span(task.labels, start, count), task.tie_offset)
        result.lower = result.upper = math.nan
        if not math.isnan(task.lower_shares[start]):
            result.lower, result.upper = find_median_interval(
                slice_span(task.lower_shares, start, count),
                slice_span(task.upper_shares, start, count),
            )
