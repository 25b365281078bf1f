"""Turns a function's arguments into the record that its kernel reads."""

from collections.abc import Sequence
from itertools import pairwise

from ordmap_polars._compiler.language import RecordValue, describe_record
from ordmap_polars._constants import TIE_TOLERANCE
from ordmap_polars._core.calibrator import Calibrator, compute_calibrator_parameters
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._kernels.functions.expectations import LossParameters, ScoreParameters
from ordmap_polars._kernels.functions.probabilities import ReweightParameters
from ordmap_polars._kernels.functions.quantiles import TieParameters
from ordmap_polars._labels.scale import Label
from ordmap_polars.exceptions import ScaleError


def get_tie_offset(ties: str) -> float:
    return TIE_TOLERANCE if ties == "upper" else -TIE_TOLERANCE


def prepare_ties(_: ReadPlan | None, ties: str) -> RecordValue:
    return describe_record(TieParameters, tie_offset=get_tie_offset(ties))


def prepare_loss(_: ReadPlan, loss: Sequence[Sequence[float]], ties: str) -> RecordValue:
    largest_step = max((abs(b - a) for row in loss for a, b in pairwise(row)), default=0.0)
    columns = range(len(loss)) if ties == "upper" else reversed(range(len(loss)))
    return describe_record(
        LossParameters,
        prefers_upper=ties == "upper",
        tie_width=2 * TIE_TOLERANCE * largest_step,
        # A constant added to a row moves no decision, but its rounding error could.
        columns=tuple(row[column] - row[0] for column in columns for row in loss),
    )


def prepare_scores(read: ReadPlan, scores: tuple[float, ...] | None) -> RecordValue:
    if scores is None:
        if read.scale is None:
            raise ScaleError(
                t"a list's positions have no values: pass `labels`, lowest first, or `scores`"
            )
        scores = read.scale.default_scores
    return describe_record(ScoreParameters, scores=scores)


def prepare_at_least(read: ReadPlan, label: Label) -> RecordValue:
    assert read.scale is not None
    lowest = read.scale.require(label, "label")
    return prepare_scores(read, tuple(float(index >= lowest) for index in range(len(read.scale))))


def prepare_factors(_: ReadPlan, factors: Sequence[float]) -> RecordValue:
    largest = max(factors)
    return describe_record(ReweightParameters, factors=tuple(f / largest for f in factors))


def prepare_calibrator(read: ReadPlan, calibrator: Calibrator) -> RecordValue:
    assert read.scale is not None
    return compute_calibrator_parameters(calibrator, read.scale)
