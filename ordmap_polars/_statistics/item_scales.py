"""The scale in which a survey table reports each item, and the statistics on that scale."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import polars as pl

from ordmap_polars._core.arguments import parse_numbers
from ordmap_polars._core.summaries import Summaries, parse_summaries
from ordmap_polars._labels.inference import require_ascending, require_direction
from ordmap_polars._labels.order import classify_words
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.table_input import Item


def list_result_scales(items: Sequence[Item]) -> list[Scale]:
    """`reverse` recodes an item's answers. But if it lists every item of a scale whose words
    descend, then it corrects that scale's order, and each label keeps its own answers."""
    forward_scales = {item.scale for item in items if not item.is_reversed}
    return [
        item.scale.select_labels(range(len(item.scale))[::-1])
        if item.scale not in forward_scales
        and classify_words(item.scale.texts).trend == "descending"
        else item.scale
        for item in items
    ]


def parse_item_summaries(
    items: Sequence[Item], top: object, bottom: object, scores: object
) -> list[Summaries]:
    if isinstance(scores, Iterator):  # each item reads it
        scores = parse_numbers(scores, "scores")
    parse_cached = cache(lambda scale: parse_summaries(scale, top, bottom, scores))
    summaries = []
    for item, scale in zip(items, list_result_scales(items), strict=True):
        require_order = require_direction if item.is_reversed else require_ascending
        with item.prefix_errors():
            require_order(item.scale, "a top share, a bottom share or a mean")
            summaries.append(parse_cached(scale))
    return summaries


def join_labels(items: Sequence[Item]) -> tuple[pl.Series, list[Array]]:
    """Return the labels of all items, and for each item the indices of its own among those.

    Different scales have no common type but text.
    """
    scales = list_result_scales(items)
    if len({repr(scale.labels) for scale in scales}) == 1:
        return create_label_series(scales[0]), [np.arange(len(scales[0]))] * len(scales)
    texts = [text for scale in scales for text in scale.texts]
    ends = np.cumsum([len(scale) for scale in scales])
    return pl.Series(texts), np.split(np.arange(len(texts)), ends[:-1])
