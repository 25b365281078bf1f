"""Diverging or stacked bars of the shares of each label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import polars as pl
lazy import altair as alt

from ordmap_polars._core.arguments import parse_choice
from ordmap_polars._labels.inference import require_ascending
from ordmap_polars._labels.scale import Scale
from ordmap_polars._statistics.table_options import ItemLabels, ItemMissing, parse_table_options
from ordmap_polars.exceptions import ArgumentError, ScaleError
from ordmap_polars.plot import _vega
from ordmap_polars.plot._bar_marks import BarStyle, draw_bars
from ordmap_polars.plot._bars import Bars, read_bars
from ordmap_polars.plot._colors import create_diverging_colors
from ordmap_polars.plot._sides import Center, compute_sides, create_side_titles

_NPS_NAMES = ("Detractors", "Passives", "Promoters")


def likert(
    shares: pl.DataFrame,
    *,
    layout: Literal["diverging", "stacked"] = "diverging",
    center: Center | None = None,
    sides: tuple[str, str] | None = None,
    nps: bool = False,
    sort: bool = False,
    colors: Sequence[str] | None = None,
    title: str | None = None,
    width: int | None = None,
    labels: ItemLabels = None,
    missing: ItemMissing = None,
) -> alt.LayerChart | alt.FacetChart | alt.VConcatChart:
    """Draw each label's share as a segment of a bar.

    Items are the rows and groups are panels; with one item, the groups are the rows. A crosstab
    has a panel for each item, with the Total first and a section for each break. Beside each bar
    are the total share of each side of the scale, the missing share and `n`.

    Parameters
    ----------
    shares
        The table of `om.shares` or `om.crosstab`.
    layout
        "diverging" aligns the bars at `center`, and "stacked" draws each from 0% to 100%.
    center
        The neutral label; a number between two numeric labels; or a pair of the last low label
        and the first high label, with any labels between them neutral. The default is the middle
        of the scale.
    sides
        The titles of the low and the high side. The default comes from their labels.
    nps
        Whether to merge a scale from 0 or 1 to 10 into detractors, passives and promoters, and
        print the Net Promoter Score.
    sort
        Whether to order the rows by net share, highest first: the high side minus the low side,
        averaged over the panels.
    colors
        Colours such as "#0072b2": one for each label, or two for the ends of the scale.
    title
        The title. The default is the name of the only item or group.
    width
        The width of each panel, in pixels.
    labels, missing
        The scale, lowest first, and its non-responses, as in `om.shares`. The default is an Enum's
        categories, numbers in ascending order, or the order of a crosstab's rows.

    Returns
    -------
    alt.LayerChart, alt.FacetChart or alt.VConcatChart
        A VConcatChart of a chart for each scale if the items' scales differ, else a FacetChart if
        there are several panels.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"price": [1, 2, 2, 5], "service": [3, 4, 5, 5]})
    >>> shares = om.shares(df, ["price", "service"], labels=[1, 2, 3, 4, 5])
    >>> type(om.plot.likert(shares, sides=("Bad", "Good"), sort=True)).__name__
    'LayerChart'
    """
    _vega.require_altair()
    is_stacked = parse_choice(layout, "layout", ("diverging", "stacked")) == "stacked"
    sort = parse_choice(sort, "sort", (False, True))
    if parse_choice(nps, "nps", (False, True)) and (center is not None or sides is not None):
        raise ArgumentError("nps=True sets `center` and `sides`. Omit them, or omit `nps`")
    bar_sets = read_bars(shares, parse_table_options(labels, missing=missing))
    charts = []
    for bars in bar_sets:
        require_ascending(bars.scale, "a Likert chart")
        if nps:
            bars = _merge_nps_labels(bars)
        label_sides = compute_sides(bars.scale, center)
        style = BarStyle(
            sides=label_sides,
            side_titles=() if nps else create_side_titles(bars.scale, label_sides, sides),
            colors=create_diverging_colors(label_sides, colors),
            is_stacked=is_stacked,
            is_sorted=sort,
            width=width,
        )
        charts.append(draw_bars(bars, style))
    if len(charts) == 1:
        return _vega.add_title(charts[0], title, bar_sets[0].panels)
    titled = [
        _vega.add_title(chart, None, bars.panels)
        for chart, bars in zip(charts, bar_sets, strict=True)
    ]
    stack: alt.VConcatChart = _vega.stack_charts(titled).resolve_scale(color="independent")
    return _vega.add_title(stack, title)


def _merge_nps_labels(bars: Bars) -> Bars:
    """Return bars of three labels: up to 6, 7 and 8, and 9 and 10."""
    scale = bars.scale
    first = 11 - len(scale)
    indices = [scale.find(score) for score in range(first, 11)]
    has_numbers = any(index is not None for index in indices)
    is_out_of_order = any(found not in (None, index) for index, found in enumerate(indices))
    if first not in (0, 1) or is_out_of_order or not has_numbers:
        raise ScaleError(
            t"nps=True needs the scale from 0 or 1 to 10, lowest first; got {scale}. For other "
            t"scales, pass `center`"
        )
    ranges = (f"{first}\N{EN DASH}6", "7\N{EN DASH}8", "9\N{EN DASH}10")
    names = tuple(f"{name} ({scores})" for name, scores in zip(_NPS_NAMES, ranges, strict=True))
    score, share = pl.col("label") + first, pl.col("share")
    merged = bars.segments.with_columns(label=(score >= 7).cast(pl.Int64) + (score >= 9))
    segments = merged.group_by("group", "row", "label").agg(
        pl.when(share.count() > 0).then(share.sum()), pl.exclude("share").first()
    )
    return replace(bars, scale=Scale(names), segments=segments)
