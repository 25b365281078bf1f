"""The statistics `top`, `bottom`, `net` and `mean`, as coefficients of the labels' shares."""

from dataclasses import dataclass

import numpy as np

from ordmap_polars._core.arguments import parse_integer, parse_numbers
from ordmap_polars._labels.inference import require_direction
from ordmap_polars._labels.scale import Scale
from ordmap_polars._statistics.arrays import Array
from ordmap_polars.exceptions import ArgumentError

SUMMARY_NAMES = ("top", "bottom", "net", "mean")
TOP, BOTTOM, NET = range(3)
_MAX_SCORE = 1e50  #: a variance holds its square


@dataclass(frozen=True)
class Summaries:
    coefficients: Array  #: by statistic and label
    #: What to add to each statistic. Without it, large scores would cancel in their variance.
    offsets: Array


def parse_summaries(scale: Scale, top: object, bottom: object, scores: object) -> Summaries:
    require_direction(scale, "a top share, a bottom share or a mean")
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
    values = np.array(scale.default_scores if scores is None else parse_numbers(scores, "scores"))
    if len(values) != label_count:
        raise ArgumentError(
            t"`scores` is for {len(values)} labels, but the scale has {label_count}"
        )
    if abs(values).max() > _MAX_SCORE:
        raise ArgumentError(t"`scores` must be at most {_MAX_SCORE} in magnitude. Rescale them")
    indices, offset = np.arange(label_count), np.clip(0, values.min(), values.max())
    is_top, is_bottom = 1.0 * (indices >= label_count - top_count), 1.0 * (indices < bottom_count)
    coefficients = np.array([is_top, is_bottom, is_top - is_bottom, values - offset])
    return Summaries(coefficients, np.array([0, 0, 0, offset]))
