"""One entry for each function, which drives both engines."""

import math
from collections.abc import Callable
from typing import Any

from ordmap_polars._core import arguments, parameters, results, summaries
from ordmap_polars._core.calibrator import parse_calibrator
from ordmap_polars._core.functions import Aggregate, Entry, Parameter, Requirement, RowFunction
from ordmap_polars._kernels.calibrator import compute_recalibrated
from ordmap_polars._kernels.functions import expectations, probabilities, quantiles, scores
from ordmap_polars._kernels.statistics import metrics, pool, summary

_ROW, _LABELS = "[0.4, 0.25, 0.35]", "['low', 'mid', 'high']"
_SCORES_TRUTH = Requirement.TRUTH | Requirement.SCALE


def _create_keyword(
    name: str, parse: Callable[[Any, str], Any], default: str | float | None = None
) -> Parameter:
    return Parameter(
        name,
        parse,
        is_leading=False,
        is_required=False,
        default=default,
        is_nullable=default is None,
    )


_TIES = _create_keyword("ties", arguments.parse_ties, "upper")

_ROW_FUNCTIONS = (
    RowFunction(
        "decide",
        "The Ord-MAP label: the first whose cumulative probability exceeds 0.5.",
        f"{_ROW}, {_LABELS}",
        kernel=quantiles.compute_median,
        result=results.LABEL,
        parameters=(_TIES,),
        prepare=parameters.prepare_ties,
        ignores_padding=True,
    ),
    RowFunction(
        "mode",
        "The MAP label: the first of the most probable.",
        f"{_ROW}, {_LABELS}",
        kernel=expectations.compute_mode,
        result=results.LABEL,
        ignores_padding=True,
    ),
    RowFunction(
        "quantile",
        "The first label whose cumulative probability exceeds q.",
        f"{_ROW}, 0.9, {_LABELS}",
        kernel=quantiles.compute_quantile,
        result=results.LABEL,
        parameters=(
            Parameter("q", arguments.parse_probability, is_nullable=True, row_range=(0, 1)),
            _TIES,
        ),
        prepare=parameters.prepare_ties,
        requirements=Requirement.ASCENT,
        ignores_padding=True,
    ),
    RowFunction(
        "decide_by_loss",
        "The label of least expected loss, for a K x K loss[true][predicted].",
        "[0.7, 0.3], [[0, 1], [5, 0]], ['pass', 'fail']",
        kernel=expectations.compute_least_loss,
        result=results.LABEL,
        parameters=(Parameter("loss", arguments.parse_loss, is_per_label=True), _TIES),
        prepare=parameters.prepare_loss,
        requirements=Requirement.DIRECTION,
    ),
    RowFunction(
        "risk",
        "The Ord-MAP label's expected distance to the truth, in steps.",
        _ROW,
        kernel=expectations.compute_risk,
        result=results.NUMBER,
        ignores_padding=True,
    ),
    RowFunction(
        "mean",
        "The expected score, given one score per label.",
        f"{_ROW}, [0, 50, 100]",
        kernel=expectations.compute_mean,
        result=results.NUMBER,
        parameters=(
            Parameter(
                "scores",
                arguments.parse_numbers,
                is_required=False,
                is_nullable=True,
                is_per_label=True,
            ),
        ),
        prepare=parameters.prepare_scores,
        requirements=Requirement.DIRECTION,
    ),
    RowFunction(
        "at_least",
        "P(Y >= label), the top-box share.",
        f"{_ROW}, 'mid', {_LABELS}",
        kernel=expectations.compute_mean,
        result=results.NUMBER,
        parameters=(Parameter("label", arguments.parse_label),),
        prepare=parameters.prepare_at_least,
        requirements=Requirement.SCALE | Requirement.ASCENT,
    ),
    RowFunction(
        "interval",
        "The narrowest {lower, upper} that leaves at most (1 - coverage) / 2 in each tail.",
        f"[0.05, 0.6, 0.35], 0.8, {_LABELS}",
        kernel=quantiles.compute_interval,
        result=results.INTERVAL,
        parameters=(
            Parameter(
                "coverage", arguments.parse_coverage, is_nullable=True, row_range=(math.ulp(0), 1)
            ),
        ),
        requirements=Requirement.DIRECTION,
        ignores_padding=True,
    ),
    RowFunction(
        "conformal_interval",
        "The {lower, upper} of the Ord-MAP label and those whose rps is at most the threshold.",
        f"{_ROW}, 0.5, {_LABELS}",
        kernel=scores.compute_conformal_interval,
        result=results.INTERVAL,
        parameters=(
            Parameter(
                "threshold",
                arguments.parse_threshold,
                is_nullable=True,
                is_per_label=True,
                row_range=(0, math.inf),
            ),
            _TIES,
        ),
        prepare=parameters.prepare_ties,
        requirements=Requirement.DIRECTION,
    ),
    RowFunction(
        "abs_error",
        "The steps between the Ord-MAP label and the true label.",
        f"{_ROW}, 'high', {_LABELS}",
        kernel=scores.compute_abs_error,
        result=results.STEPS,
        parameters=(_TIES,),
        prepare=parameters.prepare_ties,
        requirements=_SCORES_TRUTH,
    ),
    RowFunction(
        "rps",
        "The ranked probability score, not divided by K - 1.",
        f"{_ROW}, 'high', {_LABELS}",
        kernel=scores.compute_rps,
        result=results.NUMBER,
        requirements=_SCORES_TRUTH,
    ),
    RowFunction(
        "log_loss",
        "The negative logarithm of the true label's probability, which is floored at 1e-15.",
        f"{_ROW}, 'high', {_LABELS}",
        kernel=scores.compute_log_loss,
        result=results.NUMBER,
        requirements=_SCORES_TRUTH,
    ),
    RowFunction(
        "brier",
        "The squared error of the probabilities, summed over labels.",
        f"{_ROW}, 'high', {_LABELS}",
        kernel=scores.compute_brier,
        result=results.NUMBER,
        requirements=_SCORES_TRUTH,
    ),
    RowFunction(
        "probs",
        "The probabilities, as a list in scale order.",
        "[3, 1], kind := 'counts'",
        kernel=probabilities.compute_probabilities,
        result=results.LIST,
    ),
    RowFunction(
        "reweight",
        "The probabilities times one factor per label, renormalised, in scale order.",
        f"{_ROW}, [0.7, 0.2, 0.1]",
        kernel=probabilities.compute_reweighted,
        result=results.LIST,
        parameters=(Parameter("factors", arguments.parse_factors, is_per_label=True),),
        prepare=parameters.prepare_factors,
        requirements=Requirement.DIRECTION,
    ),
    RowFunction(
        "recalibrate",
        "The probabilities after a calibrator from om.fit_calibrator, in scale order.",
        "[0.9, 0.1], {version: 1, labels: ['no', 'yes'], coefficients: [0.5, 0, 0, 0, 0]}",
        kernel=compute_recalibrated,
        result=results.LIST,
        parameters=(Parameter("calibrator", parse_calibrator, is_nullable=True),),
        prepare=parameters.prepare_calibrator,
        default_kind=None,
        requirements=Requirement.SCALE,
    ),
)

_AGGREGATES = (
    Aggregate(
        "pool",
        "An aggregate: the weighted mean of the rows' probabilities, in scale order.",
        f"{_ROW}, {_LABELS}, weights := 2",
        state_type=pool.PoolState,
        update=pool.update_pool,
        update_with_answer=pool.update_pool_with_answer,
        finalize=pool.finalize_pool,
        result_type=pool.PoolResult,
    ),
    Aggregate(
        "median",
        "An aggregate: the Ord-MAP label of the pooled rows.",
        f"{_ROW}, {_LABELS}, weights := 2",
        state_type=pool.PoolState,
        update=pool.update_pool,
        update_with_answer=pool.update_pool_with_answer,
        finalize=pool.finalize_median,
        result_type=pool.MedianResult,
        parameters=(_TIES,),
        prepare=parameters.prepare_ties,
    ),
    Aggregate(
        "metrics",
        "An aggregate: the Ord-MAP label's errors, the proper scores and the calibration error.",
        f"{_ROW}, 'high', {_LABELS}",
        state_type=metrics.MetricsState,
        terms=(metrics.ScoredRow, metrics.score_row),
        update=metrics.update_metrics,
        finalize=metrics.finalize_metrics,
        result_type=metrics.MetricsResult,
        parameters=(_TIES,),
        prepare=parameters.prepare_ties,
        requirements=Requirement.TRUTH,
        max_label_count=1_000,
        adds_counts=False,
    ),
    Aggregate(
        "summarize",
        "An aggregate: the median, and the top, bottom and net shares and the mean with intervals.",
        "'high', " + _LABELS,
        state_type=summary.SummaryState,
        update=summary.update_summary,
        update_with_answer=summary.update_summary_with_answer,
        finalize=summary.finalize_summary,
        result_type=summary.SummaryResult,
        parameters=(
            _create_keyword("top", summaries.parse_label_count),
            _create_keyword("bottom", summaries.parse_label_count),
            _create_keyword("scores", arguments.parse_numbers),
            _create_keyword("confidence", arguments.parse_confidence, 0.95),
        ),
        prepare=summaries.prepare_summary,
        requirements=Requirement.ASCENT,
        default_kind=None,
    ),
)

FUNCTIONS: frozendict[str, Entry] = frozendict(
    (function.name, function) for function in (*_ROW_FUNCTIONS, *_AGGREGATES)
)
