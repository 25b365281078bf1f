"""One item's sums by cell and label, and the moments of the statistics that are linear in them."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ordmap_polars._kernels.statistics.moments import Totals
from ordmap_polars._kernels.statistics.summary import SummaryState
from ordmap_polars._statistics.arrays import Array, attach_arrays, run_task, sum_by_index
from ordmap_polars._statistics.kernels.answers import StateTable
from ordmap_polars._statistics.kernels.labels import (
    LabelMomentTask,
    ShareMomentTask,
    run_label_moments,
    run_share_moments,
)
from ordmap_polars._statistics.moments import Moments, view_totals
from ordmap_polars._statistics.variance import Domains


@dataclass(frozen=True)
class LabelSums:
    domains: Domains
    states: SummaryState  #: for each cell, with the labels in the result's order

    def sum_domains(self) -> Totals:
        """Return the totals by domain and label, where each cell is one entry, in order."""
        count, floats = self.domains.count, self.states.floats
        indices = np.arange(count).repeat(np.diff(self.domains.starts))
        states = SummaryState(sum_by_index(floats, indices, count), self.states.entry_count)
        return view_labels(states)

    def compute_share_moments(self, is_cumulative: bool = False) -> Moments:
        """Return those of each label's indicator, where each cell is one entry, in order."""
        shape = (len(self.states), self.states.entry_count)
        totals = view_totals(np.empty((shape[0], Totals.measure_size())))
        weights, squares = np.empty(shape), None if self.domains.has_clusters else np.empty(shape)
        task = ShareMomentTask(is_cumulative=is_cumulative)
        task.attach(states=create_state_table(self.states))
        run_task(run_share_moments, task, totals=totals, weights=weights, squared_weights=squares)
        return Moments(totals, weights, squares, squares)

    def compute_moments(self, coefficients: Array) -> Moments:
        """`coefficients` is by statistic and label, or by domain, statistic and label."""
        domains, (value_count, label_count) = self.domains, coefficients.shape[-2:]
        shape = (len(domains.cell_indices), value_count)
        moments = Moments(
            view_totals(np.empty((shape[0], Totals.measure_size()))),
            np.empty(shape),
            *(None if domains.has_clusters else np.empty(shape) for _ in range(2)),
        )
        stride = value_count * label_count * (coefficients.ndim > 2)
        task = LabelMomentTask(value_count=value_count, coefficient_stride=stride)
        task.attach(states=create_state_table(self.states))
        run_task(
            run_label_moments,
            task,
            starts=domains.starts,
            cell_indices=domains.cell_indices,
            coefficients=np.ascontiguousarray(coefficients),
            totals=moments.totals,
            weighted_sums=moments.weighted_sum,
            cross_sums=moments.cross_sum,
            square_sums=moments.square_sum,
        )
        return moments


def create_state_table(states: SummaryState) -> StateTable:
    table = StateTable(state_size=states.floats.shape[1], label_count=states.entry_count)
    attach_arrays(table, floats=states.floats)
    return table


def reverse_labels(states: SummaryState) -> SummaryState:
    copy = SummaryState(states.floats.copy(), states.entry_count)
    view_labels(copy).floats[:] = view_labels(states).floats[:, ::-1]
    return copy


def view_labels(states: SummaryState) -> Totals:
    """Return the totals with each field by state and label."""
    return cast(Totals, states.labels)
