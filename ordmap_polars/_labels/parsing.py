"""Turns the arguments `labels`, `classes` and `missing` into scales."""

from ordmap_polars._labels.scale import parse_labels as parse_labels
