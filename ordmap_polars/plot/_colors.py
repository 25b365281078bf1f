"""Colours that stay distinct under the common colour vision deficiencies."""

import re
from collections.abc import Mapping, Sequence

from ordmap_polars.exceptions import ArgumentError
from ordmap_polars.plot._categories import Categories, format_category

type _Rgb = tuple[int, ...]
type _Ramp = tuple[_Rgb, ...]
type GroupColors = Mapping[object, str]

#: Each ramp runs from the scale's centre to its end, so lightness alone orders one side.
_LOW_RAMP = ((250, 206, 152), (236, 140, 56), (172, 72, 14))
_HIGH_RAMP = ((176, 211, 235), (92, 160, 208), (22, 82, 148))
_NEUTRAL_RAMP = ((228, 228, 228), (214, 214, 214), (192, 192, 192))
_SEQUENTIAL_RAMP = ((56, 16, 96), (32, 144, 160), (240, 184, 32))
_WHITE = (255, 255, 255)

#: Six from Okabe and Ito's palette, then four from Tol's "muted". All are legible as text.
GROUP_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00"),
    *("#332288", "#999933", "#882255", "#44aa99"),
)
#: For marks whose colour encodes no group.
DEFAULT_COLOR = "#3b4d61"


def create_diverging_colors(sides: list[int], colors: object) -> list[str]:
    """Return a colour for each label, from its side of the centre and the user's `colors`."""
    low_ramp: _Ramp = _LOW_RAMP
    high_ramp: _Ramp = _HIGH_RAMP
    if colors is not None:
        if not isinstance(colors, list | tuple) or len(colors) not in (2, len(sides)):
            raise ArgumentError(
                t"`colors` must be a list of 2 colours for the ends of the scale, or of "
                t"{len(sides)} for its labels, lowest first; got {colors!r}"
            )
        if len(parsed := [_parse_color(color) for color in colors]) == len(sides):
            return parsed
        low_ramp, high_ramp = map(_create_tints, parsed)
    low = _sample_ramp(low_ramp, sides.count(-1))
    neutral = _sample_ramp(_NEUTRAL_RAMP, sides.count(0))
    return [*reversed(low), *neutral, *_sample_ramp(high_ramp, sides.count(1))]


def create_sequential_colors(count: int) -> list[str]:
    """Return `count` colours, from dark to light."""
    return _sample_ramp(_SEQUENTIAL_RAMP, count)


def parse_group_colors(colors: object) -> dict[str, str]:
    """Return the user's colours by a category's text."""
    if not isinstance(colors, Mapping | None):
        raise ArgumentError(
            t"`colors` must map each group to a colour, as {{'north': '#0072b2'}}; got {colors!r}"
        )
    return {
        format_category(group if isinstance(group, tuple) else (group,)): _parse_color(color)
        for group, color in (colors or {}).items()
    }


def assign_group_colors(groups: Categories, user_colors: Mapping[str, str]) -> list[str]:
    """Return each group's colour: the user's, else that of its rank, else an unused one."""
    colors = {text: user_colors[text] for text in groups.texts if text in user_colors}
    unused = [color for color in GROUP_COLORS if color not in colors.values()]
    for text, rank in zip(groups.texts, groups.ranks, strict=True):
        if text not in colors and (color := GROUP_COLORS[rank % len(GROUP_COLORS)]) in unused:
            colors[text] = color
            unused.remove(color)
    remaining = iter(unused)
    return [colors.get(text) or next(remaining, DEFAULT_COLOR) for text in groups.texts]


def select_text_color(background: str) -> str:
    """Return black or white, whichever has more contrast with `background`."""
    red, green, blue = ((value / 255) ** 2.2 for value in bytes.fromhex(background[1:]))
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "white"


def _parse_color(color: object) -> str:
    if not isinstance(color, str) or not re.fullmatch(r"#[0-9a-fA-F]{6}", color):
        raise ArgumentError(t"`colors` must hold colours such as '#0072b2'; got {color!r}")
    return color.lower()


def _create_tints(color: str) -> _Ramp:
    channels = tuple(bytes.fromhex(color[1:]))
    return _mix_colors(channels, _WHITE, 0.65), channels


def _mix_colors(first: Sequence[int], second: Sequence[int], fraction: float) -> _Rgb:
    channels = zip(first, second, strict=True)
    return tuple(round(left + (right - left) * fraction) for left, right in channels)


def _sample_ramp(ramp: _Ramp, count: int) -> list[str]:
    """Return `count` evenly spaced colours. A single one is the ramp's second."""
    colors = []
    for index in range(count):
        position = (len(ramp) - 1) * index / (count - 1) if count > 1 else 1
        start = min(int(position), len(ramp) - 2)
        mixed = _mix_colors(ramp[start], ramp[start + 1], position - start)
        colors.append(f"#{bytes(mixed).hex()}")
    return colors
