"""The columns of a banner table: the Total, and the groups of each break."""

import math
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

import numpy as np
import polars as pl

from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.cells import (
    DESIGN_NAMES,
    index_sorted_keys,
    regroup_cells,
    sort_keys,
)
from ordmap_polars._statistics.key_index import select_columns
from ordmap_polars._statistics.survey_sums import SurveySums, aggregate_item_sets
from ordmap_polars._statistics.table_input import TableInput
from ordmap_polars.exceptions import ArgumentError, LimitError

TOTAL = "Total"
#: Each pair of a break's groups is tested.
MAX_GROUP_COUNT = 260
#: Breaks share one set of cells, and so one addition per answer, up to about this many cells.
_MAX_JOINT_CELL_COUNT = 2**13
#: The first batch of sorted rows can show too few values, so a break counts as at least this many.
_MIN_VALUE_COUNT = 3
_SAMPLE_ROW_COUNT = 2**12


@dataclass(frozen=True)
class Break:
    name: str
    values: list[str]
    letters: list[str]  #: empty for the Total
    survey: SurveySums
    #: By `by` group and value, the index of the survey's group, or -1 where there is none.
    group_indices: Array


def aggregate_breaks(table_input: TableInput, allows_single_cluster: bool) -> list[Break]:
    """Return the Total, and then each break, from one pass."""
    names = list(table_input.break_names.values())
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ArgumentError(
            t"`breaks` repeats the names {repeated!r}. Give each its own with `alias`"
        )
    by_names = list(table_input.group_names)
    surveys = aggregate_item_sets(
        table_input, allows_single_cluster, plan_groups=partial(_pack_breaks, table_input)
    )
    total = surveys[0].regroup(regroup_cells(surveys[0].cells, by_names))
    breaks = [Break(TOTAL, [TOTAL], [], total, np.arange(total.cells.group_count)[:, None])]
    for key, name in table_input.break_names.items():
        joint = next(survey for survey in surveys if key in survey.cells.keys)
        survey = joint.regroup(regroup_cells(joint.cells, [*by_names, key]))
        letter_count = sum(len(entry.letters) for entry in breaks)
        breaks.append(_create_break(name, survey, total.cells.group_count, letter_count))
    return breaks


def _pack_breaks(table_input: TableInput, rows: pl.DataFrame) -> list[list[str]]:
    """Return the group keys of each set of cells. The choice affects only time and memory."""
    rows, by_names = (
        rows.gather_every(len(rows) // _SAMPLE_ROW_COUNT + 1),
        list(table_input.group_names),
    )
    shared_names = by_names + [name for name in DESIGN_NAMES if name in table_input.schema]
    shared_count = select_columns(rows, shared_names).n_unique() if shared_names else 1
    key_sets: list[dict[str, int]] = [{}]
    for key in table_input.break_names:
        value_count = max(rows[key].n_unique(), _MIN_VALUE_COUNT)
        cell_count = shared_count * value_count * math.prod(key_sets[-1].values())
        if key_sets[-1] and cell_count > _MAX_JOINT_CELL_COUNT:
            key_sets.append({})
        key_sets[-1][key] = value_count
    return [[*by_names, *keys] for keys in key_sets]


def _create_break(name: str, survey: SurveySums, family_count: int, first_letter: int) -> Break:
    keys = survey.cells.group_keys
    *by_names, key = keys.columns
    value_indices, distinct = sort_keys(keys, [key])
    values = distinct[key].drop_nulls()  # a null sorts last
    if len(values) > MAX_GROUP_COUNT:
        raise LimitError(
            t"the break {name!r} has {len(values):,} values; the limit is {MAX_GROUP_COUNT}. Merge "
            t"them into fewer groups, or pass the column as `by`"
        )
    group_indices = np.full((family_count, len(distinct)), -1)
    group_indices[index_sorted_keys(keys, by_names)[0], value_indices] = np.arange(len(keys))
    has_text_form = not (values.dtype.is_nested() or values.dtype in (pl.Duration, pl.Binary))
    texts = values.cast(pl.String) if has_text_form else map(str, values.to_list())
    letters = [_format_letter(first_letter + index) for index in range(len(values))]
    return Break(name, list(texts), letters, survey, group_indices[:, : len(values)])


def _format_letter(index: int) -> str:
    """A to Z, then A1 to Z1 and so on, which stay distinct when they are joined."""
    cycle, position = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[position]}{cycle or ''}"
