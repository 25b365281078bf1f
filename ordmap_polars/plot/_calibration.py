"""Reliability curves of cumulative probabilities."""

import polars as pl
lazy import altair as alt

from ordmap_polars._labels.scale import Labels
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._categories import find_categories
from ordmap_polars.plot._colors import create_sequential_colors
from ordmap_polars.plot._text import create_keys

_MAX_PANEL_COLUMNS = 5


def calibration(
    calibration: pl.DataFrame, *, labels: Labels | pl.Enum | None = None, width: int | None = None
) -> alt.LayerChart | alt.FacetChart:
    """Draw a reliability curve for each label, with a panel for each group.

    A calibrated model follows the diagonal. A point's area grows with its row count.

    Parameters
    ----------
    calibration
        The table of `om.calibration`.
    labels
        The scale, lowest first. The default is an Enum's categories, or numbers in ascending
        order.
    width
        The width and height of each panel, in pixels.

    Returns
    -------
    alt.LayerChart or alt.FacetChart
        A FacetChart if there are several groups.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.4, 0.25, 0.35], [0.1, 0.2, 0.7]], "y": [2, 3]})
    >>> table = om.calibration(df, "p", truth="y", labels=[1, 2, 3])
    >>> type(om.plot.calibration(table)).__name__
    'LayerChart'
    """
    _vega.require_altair()
    keys, table = _tables.split_table(
        calibration, "om.calibration", ["label", "predicted", "observed", "n"]
    )
    scale = _tables.resolve_scale(table["label"], labels)
    groups = find_categories(keys.get_columns(), len(table))
    width = _vega.parse_width(width, default=320 if len(groups) == 1 else 180)
    points = table.with_columns(
        label=_tables.find_label_indices(table["label"], scale), group=groups.indices
    )

    label_keys = create_keys(scale.texts, _vega.LEGEND_LINE_LENGTH)
    group_keys = _vega.create_panel_keys(groups.texts, width)
    records = points.drop_nulls().sort("group", "label", "predicted").to_dicts()
    for record in records:
        value = "predicted {predicted:.3f}, observed {observed:.3f}, n = {n:,}".format_map(record)
        record |= {
            "group": group_keys[record["group"]],
            "label": label_keys[record["label"]],
            "description": _vega.format_description([scale.texts[record["label"]]], value),
        }

    curve_keys = [label_keys[index] for index in points["label"].unique().sort()]
    unit = alt.Scale(domain=[0, 1])
    axis = alt.Axis(tickCount=5, grid=True, gridColor=_vega.GRID_COLOR)
    diagonal = (
        _vega.select_one_row()
        .mark_rule(color="#888888", strokeDash=[4, 4], aria=False)
        .encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1))
    )
    curves = alt.Chart().encode(
        x=alt.X("predicted:Q", title="Predicted P(Y ≤ label)", scale=unit, axis=axis),
        y=alt.Y("observed:Q", title="Observed", scale=unit, axis=axis),
        color=alt.Color("label:O", title="Label")
        .scale(domain=curve_keys, range=create_sequential_colors(len(curve_keys)))
        .legend(**_vega.LABEL_STYLE, symbolLimit=0),
    )
    size = alt.Size("n:Q", title="Rows").scale(range=[10, width / 2]).legend(tickCount=4)
    markers = curves.mark_circle(opacity=1).encode(size=size, **_vega.DESCRIPTION)
    chart = alt.LayerChart(
        data=_vega.create_data(records),
        layer=[diagonal, curves.mark_line(aria=False), markers],
        width=width,
        height=width,
    )
    column_count = _vega.count_columns(len(groups), _MAX_PANEL_COLUMNS)
    return _vega.add_title(_vega.wrap_panels(chart, groups, column_count), None, groups)
