"""Reads each table of estimates into one form."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
lazy from statistics import NormalDist

import polars as pl

from ordmap_polars._core.arguments import parse_choice, parse_confidence
from ordmap_polars.exceptions import ArgumentError
from ordmap_polars.plot._statistic_formats import TITLES, StatisticFormat, create_format
from ordmap_polars.plot._tables import has_columns, split_table

_SOURCE = "om.summarize_items, om.shares, om.compare_groups or om.compare_models"


@dataclass(frozen=True)
class Intervals:
    #: The group columns and `item_column`.
    keys: pl.DataFrame
    #: `statistic, estimate, lower, upper`; `label`, `n` and `p_adjusted` if the table has them; and
    #: the text that names the `reference` if that differs by row.
    values: pl.DataFrame
    item_column: str = "item"
    #: For differences, the text that names the reference, or "" if the rows' references differ.
    comparison: str | None = None
    #: Each row's reference group, under the name of the column `between`.
    references: pl.Series | None = None

    def split_statistics(
        self, points: pl.DataFrame
    ) -> Iterator[tuple[StatisticFormat, pl.DataFrame]]:
        """Yield each statistic's format and its rows of `points`, in the order of the panels."""
        parts = {part["statistic"][0]: part for part in points.partition_by("statistic")}
        for name in [*filter(parts.__contains__, TITLES), *sorted(parts.keys() - TITLES.keys())]:
            yield create_format(name, parts[name], self.comparison), parts[name].drop("statistic")


def read_intervals(
    table: pl.DataFrame, difference: bool = False, confidence: float | None = None
) -> Intervals:
    """Return a table's own intervals, or else intervals from its standard errors."""
    has_intervals = has_columns(table, "lower", "upper")
    is_models = has_columns(table, "model", "metric") and not has_columns(
        table, "statistic", "lower"
    )
    if parse_choice(difference, "difference", (False, True)) and not is_models:
        raise ArgumentError(
            "`difference` applies only to the table of om.compare_models. Get differences between "
            "groups from om.compare_groups"
        )
    if confidence is not None and has_intervals and not is_models:
        raise ArgumentError(
            "`confidence` applies only to a table without intervals. Pass it to the function "
            "that computes the table"
        )
    level = parse_confidence(0.95 if confidence is None else confidence)
    quantile = -NormalDist().inv_cdf((1 - level) / 2)
    if is_models:
        intervals = _read_models(table, difference, quantile)
    elif has_columns(table, "label", "share") and not has_columns(table, "statistic", "estimate"):
        intervals = _read_shares(table, quantile)
    else:
        intervals = _read_statistics(table)
    number = pl.col("estimate", "lower", "upper").cast(pl.Float64)
    values = intervals.values.with_columns(
        pl.when(number.is_finite()).then(number), pl.col("statistic").cast(pl.String).fill_null("")
    )
    return replace(intervals, values=values)


def _read_statistics(table: pl.DataFrame) -> Intervals:
    optional = ["n", "p_adjusted", "p_value", "reference"]
    keys, values = split_table(
        table, _SOURCE, ["statistic", "estimate", "lower", "upper"], optional
    )
    if "reference" not in values.columns or not keys.width:
        is_difference = not {"p_value", "p_adjusted", "reference"}.isdisjoint(values.columns)
        return Intervals(keys, values, comparison="" if is_difference else None)
    references = values["reference"].alias(keys.columns[-1])
    descriptions = pl.Series([_describe_reference(reference) for reference in references])
    if descriptions.n_unique() == 1:
        return Intervals(keys, values.drop("reference"), "item", descriptions[0], references)
    return Intervals(keys, values.with_columns(reference=descriptions), "item", "", references)


def _describe_reference(reference: object) -> str:
    return f"vs. {'all others' if reference is None else reference}"


def _read_shares(table: pl.DataFrame, quantile: float) -> Intervals:
    keys, values = split_table(table, _SOURCE, ["label", "share"], ["se", "n", "lower", "upper"])
    share = pl.col("share")
    if not has_columns(values, "lower", "upper"):
        lower = upper = pl.lit(None)
        if has_columns(values, "se", "n"):
            # Wilson's interval, as a normal one has no width at a share of 0 or 1.
            se = pl.col("se")
            size = pl.when(se > 0).then(share * (1 - share) / se**2).when(se == 0).then("n")
            ratio = quantile**2 / size
            margin = (ratio * (share * (1 - share) + ratio / 4)).sqrt()
            lower, upper = ((share + ratio / 2 + sign * margin) / (1 + ratio) for sign in (-1, 1))
        values = values.with_columns(lower=lower, upper=upper)
    values = values.rename({"share": "estimate"})
    return Intervals(keys, values.with_columns(statistic=pl.lit("share")))


def _read_models(table: pl.DataFrame, difference: bool, quantile: float) -> Intervals:
    estimate, se = ("difference", "difference_se") if difference else ("estimate", "se")
    keys, values = split_table(table, _SOURCE, ["metric", estimate, se], ["n"])
    margin = quantile * pl.col(se).cast(pl.Float64)
    values = values.select(
        pl.selectors.by_name("n", require_all=False),
        statistic="metric",
        estimate=estimate,
        lower=pl.col(estimate) - margin,
        upper=pl.col(estimate) + margin,
    )
    models = table.schema["model"]
    first_model = models.categories[0] if isinstance(models, pl.Enum) else "the first model"
    return Intervals(
        keys, values, "model", _describe_reference(first_model) if difference else None
    )
