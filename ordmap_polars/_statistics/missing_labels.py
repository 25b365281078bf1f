"""Reads an item with its `missing` labels kept, as labels of their own."""

from dataclasses import replace
from functools import lru_cache

from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._labels.scale import Scale, is_blank
from ordmap_polars._statistics.table_input import Item
from ordmap_polars.exceptions import ScaleError


def keep_missing_labels(item: Item, is_strict: bool = True) -> Item:
    """Return the item with every label that a row can name, in the order of `labels` and then of
    `missing`. It is not reversed. An item that can hold no such label is returned as it is."""
    with item.prefix_errors():
        read = _extend_read(item.read, is_strict and item.read.options.strict)
    if read is None:
        return item
    assert read.scale is not None
    return replace(item, read=read, scale=read.scale, is_reversed=False)


@lru_cache(maxsize=256)
def _extend_read(read: ReadPlan, is_strict: bool) -> ReadPlan | None:
    scale = read.full_scale
    assert scale is not None
    if read.read_count > len(scale):
        raise ScaleError(
            t"each row has values for `missing` labels that `labels` lacks. List those in "
            t"`labels` too, after {scale.labels[-1]!r}"
        )
    if read.shape.is_keyed and read.options.missing:
        for label in read.options.missing.labels:
            if scale.find(label) is None and not is_blank(label):
                scale = _append_label(scale, label)
    has_kept_only = read.allows_kept_only and read.column_type.array_size == read.label_count
    if len(scale) == read.label_count or (has_kept_only and not read.shape.is_keyed):
        return None
    return replace(
        read,
        options=replace(read.options, strict=is_strict),
        full_scale=scale,
        kept_indices=tuple(range(len(scale))),
        read_count=len(scale),
    )


def _append_label(scale: Scale, label: str | int | float) -> Scale:
    if scale.codes is None:
        return Scale((*scale.labels, label))
    entries = (*scale.entries, (label, len(scale)))
    return Scale((*scale.labels, label), (*scale.codes, label), entries=entries)
