"""The registry: one entry for each function, which drives both engines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._core import arguments
from ordmap_polars._core.calibrator import compute_calibrator_parameters, parse_calibrator
from ordmap_polars._kernels import functions as kernels
from ordmap_polars._kernels import results
from ordmap_polars._labels.scale import Scale


@dataclass(frozen=True)
class Result:
    """A result type."""

    name: str
    abstract_compute: Callable[..., Any]
    emit: Callable[..., None]
    store: Callable[..., None]


LABEL = Result("label", results.compute_index, results.emit_index, results.store_labels)
STEPS = Result("steps", results.compute_index, results.emit_index, results.store_labels)
INTERVAL = Result(
    "interval", results.compute_index_pair, results.emit_index_pair, results.store_intervals
)
NUMBER = Result("number", results.compute_number, results.emit_number, results.store_numbers)
LIST = Result("list", results.compute_floats, results.emit_list, results.store_list_extents)
#: An aggregate adds each row to its group's sums.
SUMS = Result("sums", results.compute_floats, results.emit_to_state, results.store_nothing)
#: Or it gives each row's terms, for an engine that adds them up itself.
TERMS = Result("terms", results.compute_floats, results.emit_fields, results.store_nothing)


@dataclass(frozen=True)
class Parameter:
    name: str
    parse: Callable[[Any, str], Any]
    has_entry_per_label: bool = False


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    kernel: Callable[..., Any]
    result: Result
    description: str = ""
    example: str = ""  #: the arguments of an example in SQL
    parameter: Parameter | None = None  #: the one that precedes `labels`
    #: Gives the kernel's parameters, from that argument, `ties` and the scale.
    prepare: Callable[[Any, str, Any], Sequence[float]] = lambda *_: ()
    has_ties: bool = False
    has_truth: bool = False
    needs_scale: bool = False
    needs_direction: bool = False
    #: Whether further labels of probability 0 leave the result as it is.
    ignores_padding: bool = False
    #: For an aggregate, the row function that turns a group's sums into its result.
    finalizer: Function | None = None

    @property
    def final_result(self) -> Result:
        """The result that the caller receives: for an aggregate, its finalizer's."""
        return (self.finalizer or self).result

    def __reduce__(self) -> tuple[Any, ...]:
        return get_function, (self.name,)


def get_function(name: str) -> Function:
    return FUNCTIONS[name]


def compute_threshold(q: float, ties: str) -> float:
    """Return the cumulative probability that the q-quantile is the first label to exceed."""
    if q in (0, 1):
        return q
    return max(q + TIE_TOLERANCE if ties == "upper" else q - TIE_TOLERANCE, 0.0)


def _prepare_median(_: None, ties: str, scale: Scale | None) -> list[float]:
    return [compute_threshold(0.5, ties)]


def _prepare_interval(coverage: float, ties: str, scale: Scale | None) -> list[float]:
    tail = (1 - coverage) / 2
    return [compute_threshold(tail, "upper"), compute_threshold(1 - tail, "lower")]


def _prepare_loss(loss: Sequence[Sequence[float]], ties: str, scale: Scale | None) -> list[float]:
    largest_step = max((abs(b - a) for row in loss for a, b in pairwise(row)), default=0.0)
    columns = range(len(loss)) if ties == "upper" else reversed(range(len(loss)))
    # A constant added to a row moves no decision, but its rounding error could.
    costs = (row[column] - row[0] for column in columns for row in loss)
    return [ties == "upper", 2 * TIE_TOLERANCE * largest_step, *costs]


def _prepare_at_least(label: object, ties: str, scale: Scale) -> list[float]:
    lowest = scale.require(label, "label")
    return [index >= lowest for index in range(len(scale))]


_ROW, _LABELS = "[0.4, 0.25, 0.35]", "['low', 'mid', 'high']"

_DECIDE = Function(
    "decide",
    kernels.compute_median,
    LABEL,
    "The Ord-MAP label: the first whose cumulative probability exceeds 0.5.",
    f"{_ROW}, {_LABELS}",
    prepare=_prepare_median,
    has_ties=True,
    ignores_padding=True,
)
_PROBS = Function(
    "probs",
    kernels.compute_probabilities,
    LIST,
    "The probabilities, as a list in scale order.",
    "[3, 1], kind := 'counts'",
)

FUNCTIONS: frozendict[str, Function] = frozendict(
    (function.name, function)
    for function in (
        _DECIDE,
        Function(
            "mode",
            kernels.compute_mode,
            LABEL,
            "The MAP label: the first of the most probable.",
            f"{_ROW}, {_LABELS}",
            ignores_padding=True,
        ),
        Function(
            "quantile",
            kernels.compute_quantile,
            LABEL,
            "The first label whose cumulative probability exceeds q.",
            f"{_ROW}, 0.9, {_LABELS}",
            Parameter("q", arguments.parse_probability),
            lambda q, ties, _: [compute_threshold(q, ties)],
            ignores_padding=True,
            has_ties=True,
            needs_direction=True,
        ),
        Function(
            "decide_by_loss",
            kernels.compute_least_loss,
            LABEL,
            "The label of least expected loss, for a K x K loss[true][predicted].",
            "[0.7, 0.3], [[0, 1], [5, 0]], ['pass', 'fail']",
            Parameter("loss", arguments.parse_loss, has_entry_per_label=True),
            _prepare_loss,
            has_ties=True,
            needs_direction=True,
        ),
        Function(
            "risk",
            kernels.compute_risk,
            NUMBER,
            "The Ord-MAP label's expected distance to the truth, in steps.",
            _ROW,
            ignores_padding=True,
        ),
        Function(
            "mean",
            kernels.compute_mean,
            NUMBER,
            "The expected score, given one score per label.",
            f"{_ROW}, [0, 50, 100]",
            Parameter("scores", arguments.parse_numbers, has_entry_per_label=True),
            lambda scores, *_: scores,
            needs_direction=True,
        ),
        Function(
            "at_least",
            kernels.compute_mean,
            NUMBER,
            "P(Y >= label), the top-box share.",
            f"{_ROW}, 'mid', {_LABELS}",
            Parameter("label", arguments.parse_label),
            _prepare_at_least,
            needs_scale=True,
            needs_direction=True,
        ),
        Function(
            "interval",
            kernels.compute_interval,
            INTERVAL,
            "The narrowest {lower, upper} that leaves at most (1 - coverage) / 2 in each tail.",
            f"[0.05, 0.6, 0.35], 0.8, {_LABELS}",
            Parameter("coverage", arguments.parse_coverage),
            _prepare_interval,
            ignores_padding=True,
            needs_direction=True,
        ),
        Function(
            "conformal_interval",
            kernels.compute_conformal_interval,
            INTERVAL,
            "The {lower, upper} of the Ord-MAP label and those whose rps is at most the threshold.",
            f"{_ROW}, 0.5, {_LABELS}",
            Parameter("threshold", arguments.parse_threshold),
            lambda threshold, ties, _: [compute_threshold(0.5, ties), threshold],
            has_ties=True,
            needs_direction=True,
        ),
        Function(
            "abs_error",
            kernels.compute_abs_error,
            STEPS,
            "The steps between the Ord-MAP label and the true label.",
            f"{_ROW}, 'high', {_LABELS}",
            prepare=_prepare_median,
            has_ties=True,
            has_truth=True,
            needs_scale=True,
        ),
        Function(
            "rps",
            kernels.compute_rps,
            NUMBER,
            "The ranked probability score, not divided by K - 1.",
            f"{_ROW}, 'high', {_LABELS}",
            has_truth=True,
            needs_scale=True,
        ),
        _PROBS,
        Function(
            "recalibrate",
            kernels.compute_recalibrated,
            LIST,
            "The probabilities after a calibrator from om.fit_calibrator, in scale order.",
            "[0.9, 0.1], {version: 1, labels: ['no', 'yes'], coefficients: [0.5, 0, 0, 0, 0]}",
            Parameter("calibrator", parse_calibrator),
            lambda calibrator, _, scale: compute_calibrator_parameters(calibrator, scale),
            needs_scale=True,
        ),
        Function(
            "pool",
            kernels.accumulate_pool,
            SUMS,
            "An aggregate: the weighted mean of the rows' probabilities, in scale order.",
            f"{_ROW}, {_LABELS}, weights := 2",
            finalizer=_PROBS,
        ),
        Function(
            "median",
            kernels.accumulate_pool,
            SUMS,
            "An aggregate: the Ord-MAP label of the pooled rows.",
            f"{_ROW}, {_LABELS}, weights := 2",
            has_ties=True,
            finalizer=_DECIDE,
        ),
    )
)
