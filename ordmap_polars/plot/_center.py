"""Assigns each label of a scale to a side of a diverging chart's centre."""

from numbers import Real

from ordmap_polars._core.arguments import parse_label
from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars.exceptions import ArgumentError

type Center = Label | tuple[Label, Label] | list[Label]


def compute_sides(scale: Scale, center: Center | None) -> list[int]:
    """Return -1 for each label below `center`, 0 for a neutral one and 1 for one above."""
    last_low, first_high = _find_boundaries(scale, center)
    return [(index >= first_high) - (index <= last_low) for index in range(len(scale))]


def _find_boundaries(scale: Scale, center: Center | None) -> tuple[int, int]:
    """Return the indices of the last low label and the first high label."""
    if center is None:
        return len(scale) // 2 - 1, (len(scale) + 1) // 2
    if isinstance(center, tuple | list):
        indices = [scale.require(parse_label(label, "center"), "center") for label in center]
        if len(indices) != 2 or indices[0] >= indices[1]:
            raise ArgumentError(
                t"`center` must be one label, or the last low label and the first high label in "
                t"the order of {scale}; got {center!r}"
            )
        return indices[0], indices[1]
    if isinstance(parse_label(center, "center"), Real) and scale.find(center) is None:
        numbers = [float(x) for x in scale.codes or scale.labels if not isinstance(x, str)]
        for index in range(len(numbers) - 1):
            if min(numbers[index : index + 2]) < float(center) < max(numbers[index : index + 2]):
                return index, index + 1
    index = scale.require(center, "center")
    return index - 1, index + 1
