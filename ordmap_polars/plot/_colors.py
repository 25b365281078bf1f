"""Colours that stay distinct under the common colour vision deficiencies."""

type _Rgb = tuple[int, int, int]

#: Each ramp runs from the scale's centre to its end, so lightness alone orders one side.
_LOW_RAMP = ((253, 216, 170), (236, 140, 56), (158, 62, 10))
_HIGH_RAMP = ((190, 219, 238), (92, 160, 208), (22, 82, 148))
_NEUTRAL_RAMP = ((228, 228, 228), (210, 210, 210), (192, 192, 192))
_SEQUENTIAL_RAMP = ((56, 16, 96), (32, 144, 160), (240, 184, 32))

#: From Okabe and Ito's palette.
GROUP_COLORS = ("#0072b2", "#e69f00", "#009e73", "#000000", "#cc79a7")


def create_diverging_colors(sides: list[int]) -> list[str]:
    """Return a colour for each label, from its side of the centre: -1, 0 or 1."""
    low = _sample_ramp(_LOW_RAMP, sides.count(-1))
    neutral = _sample_ramp(_NEUTRAL_RAMP, sides.count(0))
    return [*reversed(low), *neutral, *_sample_ramp(_HIGH_RAMP, sides.count(1))]


def create_sequential_colors(count: int) -> list[str]:
    """Return `count` colours, from dark to light."""
    return _sample_ramp(_SEQUENTIAL_RAMP, count)


def select_text_color(background: str) -> str:
    """Return black or white, whichever has more contrast with `background`."""
    red, green, blue = ((value / 255) ** 2.2 for value in bytes.fromhex(background[1:]))
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "white"


def _sample_ramp(ramp: tuple[_Rgb, _Rgb, _Rgb], count: int) -> list[str]:
    colors = []
    for index in range(count):
        position = 2 * index / (count - 1) if count > 1 else 1
        start = min(int(position), 1)
        channels = zip(ramp[start], ramp[start + 1], strict=True)
        mixed = (round(left + (right - left) * (position - start)) for left, right in channels)
        colors.append(f"#{bytes(mixed).hex()}")
    return colors
