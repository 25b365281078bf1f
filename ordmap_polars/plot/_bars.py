"""Reads the table of `shares` or `crosstab` into bars, one set for each scale."""

from dataclasses import dataclass, replace

import polars as pl

from ordmap_polars._core.options import Options, validate_labels
from ordmap_polars._labels.scale import Scale
from ordmap_polars._statistics.table_options import TableOptions
from ordmap_polars.exceptions import ScaleError
from ordmap_polars.plot import _tables
from ordmap_polars.plot._categories import (
    Categories,
    find_categories,
    find_items_and_groups,
    find_sections,
)

_SOURCE = "om.shares or om.crosstab"
_SUMMARY_NAMES = ("top", "bottom", "net", "mean")
_TOTAL = "Total"
_SUM_TOLERANCE = 1e-6
_INCOMPLETE_MESSAGE = (
    "the table has been filtered or sorted, so it does not determine the scale. Pass `labels`, "
    "lowest first, and any non-responses as `missing`; or pass the table as it was returned"
)


@dataclass(frozen=True)
class Bars:
    scale: Scale
    rows: Categories
    panels: Categories
    #: `group, row, label` as indices and `share`, then `n` and `missing_share` if they are known.
    segments: pl.DataFrame


def read_bars(table: pl.DataFrame, options: TableOptions) -> list[Bars]:
    """Return the bars of each scale, in the order of the items."""
    if _tables.has_columns(table, "statistic", "break", "group", "estimate"):
        keys, values = _read_crosstab(table)
    else:
        optional = ["n", "missing_share"]
        keys, values = _tables.split_table(table, _SOURCE, ["label", "share"], optional)
    items, _ = find_items_and_groups(keys, "item", len(values))
    values = values.with_row_index().with_columns(
        pl.col("share").cast(pl.Float64).fill_nan(None),
        item=items.indices,
        bar=_index_bars(keys, values),
    )
    parts: dict[Scale, list[pl.DataFrame]] = {}
    for part in values.sort("item", "index").partition_by("item"):
        item_options = options.parse_item_options(items.texts[part["item"][0]])
        scale, segments = _read_item(part, item_options)
        parts.setdefault(scale, []).append(segments)
    return [_arrange_bars(scale, keys, pl.concat(frames)) for scale, frames in parts.items()]


def _read_crosstab(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    columns = ["statistic", "break", "group", "estimate"]
    keys, values = _tables.split_table(table, _SOURCE, columns, ["n"])
    values = values.rename({"statistic": "label", "estimate": "share"})
    return keys, values.with_columns(pl.col("label", "break", "group").cast(pl.String))


def _index_bars(keys: pl.DataFrame, values: pl.DataFrame) -> pl.Series:
    banner = [column for column in values if column.name in ("break", "group")]
    return find_categories([*keys, *banner], len(values)).indices


def _read_item(rows: pl.DataFrame, options: Options) -> tuple[Scale, pl.DataFrame]:
    """Return an item's scale, and its segments with `label` as an index."""
    validate_labels(options)
    is_crosstab = "break" in rows.columns
    rows = rows.with_columns(is_missing=False)
    if is_crosstab:
        rows = _drop_summaries(rows, options.scale)
    if options.scale is not None:
        whole_scale = options.scale
    elif is_crosstab:
        whole_scale = Scale(tuple(rows.remove("is_missing")["label"].unique(maintain_order=True)))
    else:
        whole_scale = _tables.resolve_scale(rows["label"], None)
    if options.scale is None and not isinstance(rows["label"].dtype, pl.Enum):
        _require_complete_bars(rows)

    scale = whole_scale.remove(options.missing)
    missing_labels = [
        label
        for label in rows["label"].unique()
        if options.missing
        and scale.find(label) is None
        and (whole_scale.find(label), options.missing.find(label)) != (None, None)
    ]
    rows = rows.with_columns(pl.col("is_missing") | pl.col("label").is_in(missing_labels))
    segments = _add_missing_shares(rows).remove("is_missing")
    return scale, segments.with_columns(label=_tables.find_label_indices(segments["label"], scale))


def _add_missing_shares(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the share of each bar's missing labels, which are in its base, to `missing_share`."""
    share, outside = pl.col("share"), pl.col("missing_share")
    if "missing_share" not in rows.columns:
        rows = rows.with_columns(missing_share=pl.lit(None, pl.Float64))
    if not rows["is_missing"].any():
        return rows
    inside = pl.when(share.count() > 0).then(share.filter("is_missing").sum()).over("bar")
    return rows.with_columns(missing_share=1 - (1 - outside.fill_null(0)) * (1 - inside))


def _drop_summaries(rows: pl.DataFrame, scale: Scale | None) -> pl.DataFrame:
    """Drop a crosstab's summaries, which lie between the scale's labels and the missing ones.

    Their position identifies them, since a label can be spelled "top" too.
    """
    label, index = pl.col("label"), pl.int_range(pl.len())
    is_start = pl.all_horizontal(
        label.shift(-offset) == name for offset, name in enumerate(_SUMMARY_NAMES)
    )
    rows = rows.with_columns(offset=(index - index.filter(is_start).max()).over("bar"))
    if scale is None and rows["offset"].has_nulls():
        raise ScaleError(_INCOMPLETE_MESSAGE)
    offset, count = pl.col("offset"), len(_SUMMARY_NAMES)
    other_names = [name for name in _SUMMARY_NAMES if scale and scale.find(name) is None]
    is_summary = offset.is_between(0, count - 1).fill_null(False) | label.is_in(other_names)
    is_missing = (offset >= count).fill_null(False)
    return rows.filter(~is_summary).with_columns(is_missing=is_missing).drop("offset")


def _require_complete_bars(rows: pl.DataFrame) -> None:
    share = pl.col("share")
    # A crosstab's row order is its scale, so that must be the same in each bar.
    labels = pl.col("label") if "break" in rows.columns else pl.col("label").sort()
    bars = rows.group_by("bar").agg(
        labels, has_whole_sum=(share.count() == 0) | ((share.sum() - 1).abs() <= _SUM_TOLERANCE)
    )
    if bars["label"].n_unique() > 1 or not bars["has_whole_sum"].all():
        raise ScaleError(_INCOMPLETE_MESSAGE)


def _arrange_bars(scale: Scale, keys: pl.DataFrame, segments: pl.DataFrame) -> Bars:
    if keys.width:
        keys = keys[segments["index"]]
    if "break" in segments.columns:
        rows = _find_banner_rows(segments)
        panels = replace(find_categories(keys.get_columns(), len(segments)), title="")
    else:
        rows, panels = find_items_and_groups(keys, "item", len(segments))
        if len(rows) == 1 and panels.title:
            rows, panels = panels, rows
    known = [name for name in ("n", "missing_share") if name in segments and segments[name].count()]
    segments = segments.select("label", "share", *known, group=panels.indices, row=rows.indices)
    _tables.require_distinct_rows(segments.select("group", "row", "label"), "label")
    return Bars(scale, rows, panels, segments)


def _find_banner_rows(segments: pl.DataFrame) -> Categories:
    """Return the Total, and then a section for each break."""
    is_total = (pl.col("break") == _TOTAL) & (pl.col("group") == _TOTAL)
    headings = segments.select(pl.when(is_total).then(pl.lit("")).otherwise("break")).to_series()
    order = pl.Enum(list(dict.fromkeys(["", *headings.drop_nulls().unique(maintain_order=True)])))
    sections = find_categories([headings.cast(order)], len(segments))
    return find_sections(sections, segments["group"])
