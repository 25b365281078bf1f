"""Heat maps of the confusion matrices of MAP and Ord-MAP."""

import polars as pl
lazy import altair as alt

from ordmap_polars._labels.scale import Labels
from ordmap_polars.plot import _tables, _vega
from ordmap_polars.plot._categories import find_categories
from ordmap_polars.plot._rows import compute_row_height, create_row_encoding
from ordmap_polars.plot._text import (
    LINE_HEIGHT,
    OFFSET_EXPRESSION,
    create_keys,
    measure_width,
)

_RULE_NAMES = frozendict(map="MAP", ordmap="Ord-MAP")
_LABEL_LINE_LENGTH = 12
_CELL_WIDTH = 44
_MAX_CELL_WIDTH = 84


def confusion(confusion: pl.DataFrame, *, labels: Labels | pl.Enum | None = None) -> alt.FacetChart:
    """Draw MAP's confusion matrix beside Ord-MAP's, with a row of panels for each group.

    A cell shows its share of its true label's weight in the table.

    Parameters
    ----------
    confusion
        The table of `om.confusion`.
    labels
        The scale, lowest first. The default is an Enum's categories, or numbers in ascending
        order.

    Returns
    -------
    alt.FacetChart
        The chart.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.4, 0.25, 0.35], [0.1, 0.2, 0.7]], "y": [2, 3]})
    >>> table = om.confusion(df, "p", truth="y", labels=[1, 2, 3])
    >>> type(om.plot.confusion(table)).__name__
    'FacetChart'
    """
    _vega.require_altair()
    keys, table = _tables.split_table(
        confusion, "om.confusion", ["rule", "truth", "predicted", "weight"]
    )
    scale = _tables.resolve_scale(pl.concat([table["truth"], table["predicted"]]), labels)
    groups = find_categories(keys.get_columns(), len(table))
    rules = find_categories([table["rule"]], len(table))
    cells = table.with_columns(
        truth=_tables.find_label_indices(table["truth"], scale),
        predicted=_tables.find_label_indices(table["predicted"], scale),
        group=groups.indices,
        rule=rules.indices,
    )
    _tables.require_distinct_rows(cells.drop("weight"), "rule")
    weight = pl.col("weight")
    cells = cells.with_columns(share=weight / weight.sum().over("group", "rule", "truth"))

    label_keys = create_keys(scale.texts, _LABEL_LINE_LENGTH)
    group_keys = create_keys(groups.texts, _vega.LEGEND_LINE_LENGTH)
    rule_names = (_RULE_NAMES.get(text, text) for text in rules.texts)
    rule_keys = create_keys(rule_names, _vega.LEGEND_LINE_LENGTH)
    records = cells.filter(pl.col("share").is_finite()).to_dicts()
    for record in records:
        truth, predicted = record["truth"], record["predicted"]
        names = [f"true {scale.texts[truth]}", f"predicted {scale.texts[predicted]}"]
        record |= {
            "group": group_keys[record["group"]],
            "rule": rule_keys[record["rule"]],
            "truth": label_keys[truth],
            "predicted": label_keys[predicted],
            "description": _vega.format_description(
                names, f"{record['share']:.1%}, weight {record['weight']:,.6g}"
            ),
        }

    cell_width = max(_CELL_WIDTH, measure_width(label_keys) + 10)
    is_rotated = cell_width > _MAX_CELL_WIDTH
    x_axis = alt.Axis(
        **_vega.LABEL_STYLE,
        labelAngle=-90 if is_rotated else 0,
        labelLineHeight=LINE_HEIGHT,
        labelOffset=alt.ExprRef(OFFSET_EXPRESSION) if is_rotated else 0,
        ticks=False,
        labelPadding=6,
        domain=False,
    )
    base = alt.Chart().encode(
        x=alt.X("predicted:N", title="Predicted", axis=x_axis).scale(domain=label_keys),
        y=create_row_encoding("truth", label_keys, "True"),
        **_vega.DESCRIPTION,
    )
    color = alt.Color("share:Q", title="Share of true label").legend(format=".0%")
    numbers = base.mark_text(fontSize=10, aria=False).encode(
        text=alt.Text("share:Q", format=".0%"),
        color=alt.condition("datum.share > 0.6", alt.value("white"), alt.value("black")),
    )
    chart = alt.LayerChart(
        data=_vega.create_data(records),
        layer=[base.mark_rect().encode(color=color.scale(domain=[0, 1], scheme="blues")), numbers],
        width=alt.Step(_CELL_WIDTH if is_rotated else cell_width),
        height=alt.Step(compute_row_height(label_keys) + 6),
    )
    header = _vega.create_header("")
    row_header = _vega.create_header(groups.title, labelAngle=0, labelAlign="left")
    row = alt.Row("group:N", header=row_header) if groups.title else alt.Undefined
    return chart.facet(column=alt.Column("rule:N", header=header), row=row)
