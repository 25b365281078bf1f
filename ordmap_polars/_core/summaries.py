"""The statistics `top`, `bottom`, `net` and `mean`, as coefficients of the labels' shares."""

from dataclasses import dataclass
from functools import lru_cache

lazy from scipy import special

from ordmap_polars._compiler.language import RecordValue, describe_record
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.arguments import parse_integer, parse_numbers
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._kernels.statistics.summary import SummaryParameters
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ArgumentError

SUMMARY_NAMES = ("top", "bottom", "net", "mean")
_MAX_SCORE = 1e50  #: a variance holds its square
#: From this many degrees of freedom on, the kernels' series is within 1e-13 at 95% confidence.
_QUANTILE_COUNT = 512


@dataclass(frozen=True)
class Summaries:
    top_count: int
    bottom_count: int
    scores: tuple[float, ...]

    @property
    def score_offset(self) -> float:
        """The point of the scores' range that is nearest to 0."""
        return min(max(min(self.scores), 0.0), max(self.scores))

    def list_coefficients(self) -> list[tuple[float, ...]]:
        """Return those of each statistic. The mean's are the scores less `score_offset`."""
        indices, offset = range(len(self.scores)), self.score_offset
        top = tuple(float(index >= len(indices) - self.top_count) for index in indices)
        bottom = tuple(float(index < self.bottom_count) for index in indices)
        net = tuple(top[index] - bottom[index] for index in indices)
        return [top, bottom, net, tuple(score - offset for score in self.scores)]

    def describe_parameters(self, confidence: float, has_row_count: bool = True) -> RecordValue:
        top, bottom, net, mean = self.list_coefficients()
        return describe_record(
            SummaryParameters,
            top_coefficients=top,
            bottom_coefficients=bottom,
            net_coefficients=net,
            mean_coefficients=mean,
            score_offset=self.score_offset,
            lowest_net=min(net),
            highest_net=max(net),
            lowest_score=min(self.scores),
            highest_score=max(self.scores),
            quantiles=list_quantiles(confidence),
            has_row_count=has_row_count,
        )


def parse_label_count(value: object, argument: str) -> int:
    """Validate `top` or `bottom`, before the scale is known."""
    return parse_integer(value, argument, 0, MAX_LABELS)


def parse_summaries(scale: Scale, top: object, bottom: object, scores: object) -> Summaries:
    label_count = len(scale)
    top_count, bottom_count = (
        min(2, label_count // 2) if value is None else parse_integer(value, name, 0, label_count)
        for name, value in (("top", top), ("bottom", bottom))
    )
    if top_count + bottom_count > label_count:
        raise ArgumentError(
            t"top={top_count} and bottom={bottom_count} overlap on a scale of {label_count} "
            t"labels. Pass both, with a sum of at most {label_count}"
        )
    values = scale.default_scores if scores is None else parse_numbers(scores, "scores")
    if len(values) != label_count:
        raise ArgumentError(
            t"`scores` is for {len(values)} labels, but the scale has {label_count}"
        )
    if max(map(abs, values)) > _MAX_SCORE:
        raise ArgumentError(t"`scores` must be at most {_MAX_SCORE} in magnitude. Rescale them")
    return Summaries(top_count, bottom_count, values)


def prepare_summary(
    read: ReadPlan, top: object, bottom: object, scores: object, confidence: float
) -> RecordValue:
    assert read.scale is not None
    summaries = parse_summaries(read.scale, top, bottom, scores)
    return summaries.describe_parameters(confidence, read.kind.name != "counts")


@lru_cache(maxsize=16)
def list_quantiles(confidence: float) -> tuple[float, ...]:
    """Return the table of `find_t_quantile`, for a two-sided interval."""
    tail = (1 - confidence) / 2
    quantiles = -special.stdtrit(range(1, _QUANTILE_COUNT), tail)
    return (-float(special.ndtri(tail)), *quantiles.tolist())
