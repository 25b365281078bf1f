"""The columns of a banner table: the Total, and the groups of each break."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from string import ascii_uppercase

import numpy as np
import polars as pl

from ordmap_polars._kernels.statistics.summary import SummaryState
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.cells import (
    DESIGN_NAMES,
    index_sorted_keys,
    regroup_cells,
    sort_keys,
)
from ordmap_polars._statistics.key_index import select_columns
from ordmap_polars._statistics.label_sums import LabelSums
from ordmap_polars._statistics.survey_sums import SurveySums, aggregate_item_sets, view_item_states
from ordmap_polars._statistics.table_input import TableInput
from ordmap_polars._statistics.variance import Domains, join_domains
from ordmap_polars.exceptions import ArgumentError, LimitError

TOTAL = "Total"
#: Each pair of a break's groups is tested.
MAX_GROUP_COUNT = 260
#: Breaks share one set of cells, and so one addition per answer, up to about this many cells
#: and sums.
_MAX_JOINT_CELL_COUNT, _MAX_JOINT_SIZE = 2**13, 2**22
#: The first batch of sorted rows can show too few values, so a break counts as at least this many.
_MIN_VALUE_COUNT = 3
_SAMPLE_ROW_COUNT = 2**12


@dataclass(frozen=True)
class Break:
    name: str
    values: list[str]
    letters: list[str]  #: empty for the Total
    #: By `by` group and value, the index of a group of its section, or -1 where there is none.
    group_indices: Array


@dataclass(frozen=True)
class Section:
    """Consecutive breaks that are estimated together, as they come from one set of cells."""

    breaks: list[Break]
    parts: list[SurveySums]  #: for each break

    @cached_property
    def _domains(self) -> Domains:
        return join_domains([part.domains for part in self.parts])

    @cached_property
    def column_pairs(self) -> tuple[Array, Array, Array]:
        """Each pair of one break's groups, as two arrays of indices among the section's groups, and
        the index at which each break's pairs stop."""
        sizes = [len(entry.values) for entry in self.breaks]
        pairs = [
            np.add(np.triu_indices(size, 1), start)
            for size, start in zip(sizes, np.cumsum(sizes) - sizes, strict=True)
        ]
        firsts, seconds = np.hstack(pairs)
        return firsts, seconds, np.cumsum([entry.shape[1] for entry in pairs])

    def load_item(self, index: int) -> LabelSums:
        """Return an item's sums, with the groups of each break in turn."""
        domains = self._domains
        floats = np.vstack([part.cells.load_states(index) for part in self.parts])
        return LabelSums(domains, view_item_states(self.parts[0].table_input, index, floats))


@dataclass(frozen=True)
class Banner:
    table_input: TableInput
    by_keys: pl.DataFrame
    sections: list[Section]

    @property
    def breaks(self) -> list[Break]:
        """The Total, and then each break."""
        return [entry for section in self.sections for entry in section.breaks]


def aggregate_banner(table_input: TableInput, allows_single_cluster: bool) -> Banner:
    names = list(table_input.break_names.values())
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ArgumentError(
            t"`breaks` repeats the names {repeated!r}. Give each its own with `alias`"
        )
    by_names = list(table_input.group_names)
    surveys = aggregate_item_sets(
        table_input, allows_single_cluster, plan_groups=partial(_pack_breaks, table_input)
    )
    total = regroup_cells(surveys[0].cells, by_names)
    family_count, letter_count = total.cells.group_count, 0
    sections: list[Section] = []
    for survey in surveys:
        regroupings, breaks = [], []
        if not sections:
            regroupings.append(total)
            breaks.append(Break(TOTAL, [TOTAL], [], np.arange(family_count)[:, None]))
        for key in survey.cells.group_names[len(by_names) :]:
            first_group = sum(entry.cells.group_count for entry in regroupings)
            regroupings.append(regroup_cells(survey.cells, [*by_names, key]))
            name, keys = table_input.break_names[key], regroupings[-1].cells.group_keys
            values, group_indices = _index_groups(name, keys, family_count, first_group)
            letters = [_format_letter(letter_count + index) for index in range(len(values))]
            letter_count += len(letters)
            breaks.append(Break(name, values, letters, group_indices))
        sections.append(Section(breaks, list(map(survey.regroup, regroupings))))
    return Banner(table_input, total.cells.group_keys, sections)


def _pack_breaks(table_input: TableInput, rows: pl.DataFrame) -> list[list[str]]:
    """Return the group keys of each set of cells. The choice affects only time and memory."""
    rows = rows.gather_every(len(rows) // _SAMPLE_ROW_COUNT + 1)
    by_names = list(table_input.group_names)
    shared_names = by_names + [name for name in DESIGN_NAMES if name in table_input.schema]
    shared_count = select_columns(rows, shared_names).n_unique() if shared_names else 1
    cell_size = sum(SummaryState.measure_size(len(item.scale)) for item in table_input.items)
    max_cell_count = min(_MAX_JOINT_SIZE // cell_size, _MAX_JOINT_CELL_COUNT)
    key_sets: list[dict[str, int]] = [{}]
    for key in table_input.break_names:
        value_count = max(rows[key].n_unique(), _MIN_VALUE_COUNT)
        cell_count = shared_count * value_count * math.prod(key_sets[-1].values())
        if key_sets[-1] and cell_count > max_cell_count:
            key_sets.append({})
        key_sets[-1][key] = value_count
    return [[*by_names, *keys] for keys in key_sets]


def _index_groups(
    name: str, keys: pl.DataFrame, family_count: int, first_group: int
) -> tuple[list[str], Array]:
    """Return a break's values, and its `group_indices`."""
    *by_names, key = keys.columns
    value_indices, distinct = sort_keys(keys, [key])
    values = distinct[key].drop_nulls()  # a null sorts last
    if len(values) > MAX_GROUP_COUNT:
        raise LimitError(
            t"the break {name!r} has {len(values):,} values; the limit is {MAX_GROUP_COUNT}. Merge "
            t"them into fewer groups, or pass the column as `by`"
        )
    group_indices = np.full((family_count, len(distinct)), -1)
    family_indices, _ = index_sorted_keys(keys, by_names)
    group_indices[family_indices, value_indices] = first_group + np.arange(len(keys))
    return _format_values(values), group_indices[:, : len(values)]


def _format_values(values: pl.Series) -> list[str]:
    if values.dtype.is_nested() or values.dtype in (pl.Duration, pl.Binary):  # which have no cast
        return list(map(str, values.to_list()))
    texts = values.cast(pl.String)
    # SPSS stores every code as a float.
    return (texts.str.strip_suffix(".0") if values.dtype.is_float() else texts).to_list()


def _format_letter(index: int) -> str:
    """A to Z, then A1 to Z1 and so on, which stay distinct when they are joined."""
    cycle, position = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[position]}{cycle or ''}"
