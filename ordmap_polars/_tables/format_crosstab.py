"""Lays a crosstab out as the wide table of text that people read."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ordmap_polars._statistics.key_index import index_keys, select_columns
from ordmap_polars.exceptions import ArgumentError

_SUMMARY_NAMES = ("top", "bottom", "net", "mean")
_BASE_NAMES = frozendict(n="base", weighted_n="weighted base", effective_n="effective base")
_GROUP_NAMES = ("break", "group", "letter")
_VALUE_NAMES = ("statistic", *_GROUP_NAMES, "estimate", "higher_than", *_BASE_NAMES)


def format_crosstab(table: pl.DataFrame) -> pl.DataFrame:
    """Lay out the result of `crosstab` as text, with a column for each group.

    Parameters
    ----------
    table
        The result of `crosstab`, or a selection of its rows.

    Returns
    -------
    pl.DataFrame
        Columns of text: the `by` columns, `item` and `statistic`, then `Total`, and one such as
        `sex: Female (A)` for each group. Each item ends with the row `base`, its count of answers,
        and with `weighted base` and `effective base` if those differ from it.

    Notes
    -----
    A share reads `42%`, `net` reads `+12`, in points, and `mean` has two decimals. The letters of
    the groups that a figure exceeds follow it, as in `42% BC`. `*` stands for a figure whose base
    is too small, and `-` for one that has no base.

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"sex": ["f"] * 50 + ["m"] * 50, "q": [2] * 60 + [1] * 40})
    >>> banner = om.format_crosstab(om.crosstab(df, "q", breaks="sex", labels=[1, 2]))
    >>> banner.columns
    ['item', 'statistic', 'Total', 'sex: f (A)', 'sex: m (B)']
    >>> banner.row(1)
    ('q', '2', '60%', '100% B', '20%')
    """
    _validate_table(table)
    key_names = table.columns[: table.get_column_index("statistic")]
    item_indices, items = index_keys(select_columns(table, key_names))
    group_indices, groups = index_keys(select_columns(table, _GROUP_NAMES))
    rows = select_columns(table, _VALUE_NAMES).with_columns(
        pl.col("statistic").cast(pl.String), item_index=item_indices, group_index=group_indices
    )
    cells = pl.concat([_format_estimates(rows), *_format_bases(rows)])
    cells = cells.sort("item_index", maintain_order=True)
    row_indices, row_keys = index_keys(cells.select("item_index", "statistic", "occurrence"))

    # A group that a `by` group lacks has the last of `texts`.
    texts = pl.concat([cells["text"], pl.Series(["-"])])
    text_indices = np.full((len(groups), len(row_keys)), len(cells))
    text_indices[cells["group_index"].to_numpy(), row_indices] = np.arange(len(cells))
    columns = [
        *(_convert_to_text(keys).gather(row_keys["item_index"]) for keys in items),
        row_keys["statistic"],
        *map(texts.gather, text_indices),
    ]
    group_names = (
        group if letter is None else f"{name}: {group} ({letter})"
        for name, group, letter in groups.iter_rows()
    )
    names = _make_names_unique([*key_names, "statistic", *group_names])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _validate_table(table: object) -> None:
    if not isinstance(table, pl.DataFrame):
        raise ArgumentError(
            t"`table` must be the DataFrame that om.crosstab returns; got {type(table).__name__}"
        )
    if absent := [name for name in ("item", *_VALUE_NAMES) if name not in table.columns]:
        raise ArgumentError(
            t"`table` lacks the columns {absent!r}. Pass the result of om.crosstab, with all of "
            t"its columns"
        )
    if table.get_column_index("item") > table.get_column_index("statistic"):
        raise ArgumentError(t"`table` must have its columns in the order that om.crosstab gives")


def _format_estimates(rows: pl.DataFrame) -> pl.DataFrame:
    statistic, estimate = pl.col("statistic"), pl.col("estimate")
    # A label may be spelt like a summary, which then is the last row of that name.
    occurrence = pl.int_range(pl.len(), 0, -1).over("item_index", "group_index", "statistic")
    rows = rows.with_columns(occurrence=occurrence)
    if len(repeated := rows.filter(pl.col("occurrence") > 1 + statistic.is_in(_SUMMARY_NAMES))):
        raise ArgumentError(
            t"`table` has several rows for an item's statistic {repeated['statistic'][0]!r} in "
            t"the group {repeated['group'][0]!r}. Pass all `breaks` to one call of om.crosstab"
        )
    is_summary = pl.col("occurrence") == 1
    points = _round(100 * estimate)
    figure = (
        pl.when(is_summary & (statistic == "mean"))
        .then(_format_hundredths(points))
        .when(is_summary & (statistic == "net"))
        .then(pl.when(points > 0).then(pl.format("+{}", points)).otherwise(points.cast(pl.String)))
        .otherwise(pl.format("{}%", points))
    )
    text = (
        pl.when(estimate.is_not_null())
        .then(pl.format("{} {}", figure, pl.col("higher_than").fill_null("")).str.strip_chars_end())
        .when(pl.col("n") > 0)
        .then(pl.lit("*"))
        .otherwise(pl.lit("-"))
    )
    return rows.select("item_index", "group_index", "statistic", "occurrence", text=text)


def _format_bases(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Each item's bases are those of its first statistic."""
    rows = rows.unique(["item_index", "group_index"], keep="first", maintain_order=True)
    frames = []
    for name, statistic in _BASE_NAMES.items():
        counts = rows.select(_round(pl.col(name))).to_series()
        if counts.count() and (name == "n" or (counts != rows["n"]).any()):
            texts = ["-" if count is None else f"{count:,}" for count in counts]
            frames.append(
                rows.select(
                    "item_index",
                    "group_index",
                    statistic=pl.lit(statistic),
                    occurrence=pl.lit(0, pl.Int64),
                    text=pl.Series(texts),
                )
            )
    return frames


def _round(number: pl.Expr) -> pl.Expr:
    """Round a half away from zero, as spreadsheets do, even if it is off in its last bits."""
    nudged = number.cast(pl.Float64) * (1 + 1e-14)
    return nudged.round(mode="half_away_from_zero").cast(pl.Int128, strict=False)


def _format_hundredths(hundredths: pl.Expr) -> pl.Expr:
    digits = hundredths.cast(pl.String).str.zfill(3 + (hundredths < 0).cast(pl.UInt8))
    return pl.format("{}.{}", digits.str.head(-2), digits.str.tail(2))


def _convert_to_text(keys: pl.Series) -> pl.Series:
    return pl.Series([None if key is None else str(key) for key in keys.to_list()], dtype=pl.String)


def _make_names_unique(names: Iterable[str]) -> list[str]:
    """Excel refuses a table with two headings that differ only in case."""
    unique_names: dict[str, str] = {}
    for name in names:
        unique_name, count = name, 1
        while unique_name.lower() in unique_names:
            count += 1
            unique_name = f"{name} ({count})"
        unique_names[unique_name.lower()] = unique_name
    return list(unique_names.values())
