"""Reads each table of estimates into one form."""

from dataclasses import dataclass
lazy from statistics import NormalDist

import polars as pl

from ordmap_polars._core.arguments import parse_confidence
from ordmap_polars.exceptions import ArgumentError
from ordmap_polars.plot._tables import split_table

_SOURCE = "om.summarize_items, om.compare_groups or om.compare_models"


@dataclass(frozen=True)
class Intervals:
    #: The group columns and `item_column`.
    keys: pl.DataFrame
    item_column: str
    #: `statistic, estimate, lower, upper`, then `n` and `p_adjusted` if the table has them.
    values: pl.DataFrame
    is_difference: bool


def read_intervals(table: pl.DataFrame, difference: bool, confidence: float | None) -> Intervals:
    """Return a table's own intervals, or normal intervals for the table of `compare_models`."""
    names = set(table.columns) if isinstance(table, pl.DataFrame) else set()
    if {"model", "metric"} <= names and not {"statistic", "lower", "upper"} <= names:
        return _read_models(table, difference, 0.95 if confidence is None else confidence)
    keys, values = split_table(
        table, _SOURCE, ["statistic", "estimate", "lower", "upper"], ["n", "p_adjusted", "p_value"]
    )
    if difference or confidence is not None:
        raise ArgumentError(
            "`difference` and `confidence` apply only to the table of om.compare_models. Pass "
            "`confidence` to the table's function, and get differences from om.compare_groups"
        )
    return Intervals(keys, "item", values, not {"p_value", "p_adjusted"}.isdisjoint(values.columns))


def _read_models(table: pl.DataFrame, difference: bool, confidence: float) -> Intervals:
    level = parse_confidence(confidence)
    estimate, se = ("difference", "difference_se") if difference else ("estimate", "se")
    keys, values = split_table(table, _SOURCE, ["metric", estimate, se], ["n"])
    margin = -NormalDist().inv_cdf((1 - level) / 2) * pl.col(se)
    values = values.select(
        pl.selectors.by_name("n", require_all=False),
        statistic="metric",
        estimate=estimate,
        lower=pl.col(estimate) - margin,
        upper=pl.col(estimate) + margin,
    )
    return Intervals(keys, "model", values, difference)
