"""Aggregates a survey's items, and gives each one's sums by cell and label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from ordmap_polars._core import shapes
from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._kernels.statistics.summary import SummaryState
from ordmap_polars._statistics.accumulators import (
    create_answer_accumulator,
    create_distribution_accumulator,
    create_row_accumulator,
)
from ordmap_polars._statistics.aggregation import (
    Accumulator,
    CellPlan,
    aggregate_cell_sets,
    plan_cells,
)
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.cells import Cells, Regrouping, regroup_cells
from ordmap_polars._statistics.kernels.probabilities import CountedPoolState, update_counted_pool
from ordmap_polars._statistics.label_sums import LabelSums, reverse_labels, view_labels
from ordmap_polars._statistics.table_input import Item, TableInput
from ordmap_polars._statistics.variance import Design, Domains, create_design, create_group_domains


@dataclass(frozen=True)
class SurveySums:
    table_input: TableInput
    cells: Cells  #: the items' states come first
    load_design: Callable[[], Design]

    @cached_property
    def domains(self) -> Domains:
        """One for each group."""
        return create_group_domains(self.cells, self.load_design())

    def regroup(self, regrouping: Regrouping) -> SurveySums:
        return SurveySums(
            self.table_input, regrouping.cells, lambda: self.load_design().regroup_cells(regrouping)
        )

    def load_item(self, index: int) -> LabelSums:
        """Return an item's sums. They can be large, so keep only one item's at a time."""
        domains, floats = self.domains, self.cells.load_states(index)
        return LabelSums(domains, view_item_states(self.table_input, index, floats))


def view_item_states(table_input: TableInput, index: int, floats: Array) -> SummaryState:
    """Return the states of an item's accumulator, with the labels in the result's order."""
    item = table_input.items[index]
    label_count = len(item.scale)
    if is_observed(table_input, item):
        states = SummaryState(floats, label_count)
    else:
        states = _convert_pooled_states(CountedPoolState(floats, label_count))
    return reverse_labels(states) if item.is_reversed else states


def is_observed(table_input: TableInput, item: Item) -> bool:
    """Return whether the item holds answers, and so has standard errors."""
    is_distribution = item.read.kind.name == "counts" and "frequencies" in table_input.schema
    return item.read.shape is shapes.ANSWER or is_distribution


def count_answers(table_input: TableInput, item: Item, row_counts: Array) -> Array:
    """Return a table's `n`. The number of rows of counts says nothing about it."""
    is_known = item.read.kind.name != "counts" or {"frequencies", "truth"} & {*table_input.schema}
    return row_counts if is_known else np.full_like(row_counts, np.nan)


def aggregate_items(
    table_input: TableInput, allows_single_cluster: bool, extras: Sequence[Accumulator] = ()
) -> SurveySums:
    """Return the sums of the subset's groups. The states of `extras` follow the items'."""
    [survey] = aggregate_item_sets(table_input, allows_single_cluster, extras)
    if "subset" in table_input.schema:
        return survey.regroup(regroup_cells(survey.cells, survey.cells.group_names))
    return survey


def aggregate_item_sets(
    table_input: TableInput,
    allows_single_cluster: bool,
    extras: Sequence[Accumulator] = (),
    plan_groups: Callable[[pl.DataFrame], list[list[str]]] | None = None,
) -> list[SurveySums]:
    """Return the sums of each set of groups, with the cells outside the subset.

    `plan_groups` receives the first batch, and returns the keys of each set's groups.
    """
    accumulators = [
        *(_create_accumulator(table_input, item) for item in table_input.items),
        *extras,
    ]

    def plan_sets(rows: pl.DataFrame) -> list[CellPlan]:
        name_sets = plan_groups(rows) if plan_groups else [list(table_input.group_names)]
        return [plan_cells(table_input, names, accumulators) for names in name_sets]

    return [
        SurveySums(
            table_input,
            cells,
            cache(partial(_create_survey_design, table_input, cells, allows_single_cluster)),
        )
        for cells in aggregate_cell_sets(table_input, plan_sets)
    ]


def _create_accumulator(table_input: TableInput, item: Item) -> Accumulator:
    if item.read.shape is shapes.ANSWER:
        return create_answer_accumulator(table_input, item)
    if is_observed(table_input, item):
        return create_distribution_accumulator(table_input, item)
    label_count = len(item.scale)
    return create_row_accumulator(
        table_input,
        item,
        update_counted_pool,
        CountedPoolState.measure_size(label_count),
        entry_count=label_count,
        adds_counts=True,
    )


def _create_survey_design(
    table_input: TableInput, cells: Cells, allows_single_cluster: bool
) -> Design:
    """Any item of answers has sums for all rows. Without one, there is no variance."""
    size = Totals.measure_size()
    sample = np.zeros((len(cells.keys), size))
    for index, item in enumerate(table_input.items):
        if is_observed(table_input, item):
            blocks = cells.load_states(index).reshape(len(sample), len(item.scale) + 1, size)
            sample = np.einsum("ckt->ct", blocks)
            break
    return create_design(cells, sample, allows_single_cluster)


def _convert_pooled_states(pooled: CountedPoolState) -> SummaryState:
    """Return the states that `update_summary` would give."""
    label_count = pooled.entry_count
    states = SummaryState(
        np.zeros((len(pooled), SummaryState.measure_size(label_count))), label_count
    )
    labels = view_labels(states)
    labels.weight, labels[:, 0].row_count = pooled.pool.weights_by_label, pooled.row_count
    return states
