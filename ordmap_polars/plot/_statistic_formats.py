"""The title, unit and precision with which a chart prints each statistic."""

import math
from dataclasses import dataclass
from typing import Any

import polars as pl
lazy import altair as alt

from ordmap_polars.plot._text import create_title
from ordmap_polars.plot._vega import VALUE_AXIS_STYLE

#: Each statistic's title, in the order of the panels.
TITLES = frozendict(
    share="Share",
    top="Top share",
    bottom="Bottom share",
    net="Net share",
    mean="Mean",
    cliffs_delta="Cliff's delta",
    mae="MAE",
    amae="Average MAE by label",
    mmae="Maximum MAE by label",
    accuracy="Accuracy",
    within_one="Within one step",
    qwk="Quadratic weighted kappa",
    rps="RPS",
    log_loss="Log loss",
    brier="Brier score",
    calibration_error="Calibration error",
)
_SHARE_STATISTICS = frozenset({"share", "top", "bottom", "net", "accuracy", "within_one"})
_MAX_EXTRA_DECIMALS = 2


@dataclass(frozen=True)
class StatisticFormat:
    title: list[str]
    #: Whether values have a sign, and the chart a line at zero.
    is_signed: bool
    #: 100 for percentages and percentage points.
    factor: int
    suffix: str
    decimals: int

    def format_value(self, value: float, extra_decimals: int = 0) -> str:
        decimals = self.decimals + extra_decimals
        number = round(value * self.factor, decimals)
        text = f"{number:{'+' if self.is_signed and number else ''}z,.{decimals}f}{self.suffix}"
        return text.replace("-", "\N{MINUS SIGN}")

    def format_estimate(self, record: dict[str, Any]) -> str:
        """Return a point's value, with its reference where that differs by point."""
        if record["estimate"] is None:
            return ""
        return f"{self.format_value(record['estimate'])} {record.get('reference', '')}".strip()

    def format_interval(self, record: dict[str, Any]) -> str:
        """Return the figures of a point's tooltip."""
        estimate, lower, upper = (
            None if record[name] is None else self.format_value(record[name], extra_decimals=1)
            for name in ("estimate", "lower", "upper")
        )
        parts = [estimate, lower and upper and f"interval {lower} to {upper}"]
        if record.get("p_adjusted") is not None:
            parts.append(f"adjusted p = {record['p_adjusted']:.2g}")
        if record.get("n") is not None:
            parts.append(f"n = {record['n']:,}")
        return ", ".join(filter(None, parts))

    def create_axis(self, tick_count: int) -> alt.Axis:
        number = f"format(datum.value * {self.factor}, '{'+' * self.is_signed},.6~f')"
        label = f"(datum.value ? {number} : '0') + '{self.suffix}'"
        return alt.Axis(**VALUE_AXIS_STYLE, title=self.title, labelExpr=label, tickCount=tick_count)


def create_format(statistic: str, points: pl.DataFrame, comparison: str | None) -> StatisticFormat:
    """Return the format of the statistic's `points`.

    `comparison` is None for plain estimates. For differences, it names the reference or is "".
    """
    is_share = statistic in _SHARE_STATISTICS
    is_signed = comparison is not None or statistic == "net"
    title = TITLES.get(statistic, statistic)
    if comparison is not None and statistic != "cliffs_delta":
        title += ", difference in points" if is_share else ", difference"
    elif statistic == "net":
        title += ", in points"
    lines = [*(create_title(title) or []), *(create_title(comparison or "", 30) or [])]

    factor, decimals = (100, 0) if is_share else (1, 2)
    # Rounding must not hide differences that the intervals resolve.
    widths = (points["upper"] - points["lower"]) * factor
    if isinstance(width := widths.filter(widths > 0).median(), float):
        decimals = min(
            max(decimals, -math.floor(math.log10(width / 2))), decimals + _MAX_EXTRA_DECIMALS
        )
    return StatisticFormat(lines, is_signed, factor, "%" * (is_share and not is_signed), decimals)
