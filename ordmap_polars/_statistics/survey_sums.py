"""Each item's sums by cell and label, from which the survey tables take their estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ordmap_polars._core import shapes
from ordmap_polars._statistics.accumulators import (
    create_answer_accumulator,
    create_row_accumulator,
)
from ordmap_polars._statistics.aggregation import Accumulator, Cells, aggregate_cells
from ordmap_polars._statistics.arrays import Array, divide
from ordmap_polars._statistics.kernels.probabilities import accumulate_counted_pool
from ordmap_polars._statistics.kernels.sums import TOTALS_SIZE
from ordmap_polars._statistics.moments import Moments, Totals
from ordmap_polars._statistics.table_input import Item, TableInput
from ordmap_polars._statistics.variance import (
    Design,
    Domains,
    Estimates,
    create_design,
    create_group_domains,
    estimate_means,
)

#: Maps sums by label to sums by statistic, for coefficients that are raised to a power.
type LinearMap = Callable[[Array, int], Array]


@dataclass(frozen=True)
class ItemSums:
    """Arrays with a row for each cell. Reversed items are already in scale order."""

    totals: Totals
    weights: Array  #: Σw by label
    #: Σw² by label. Probabilities have none, as a variance would omit the model's own error.
    squared_weights: Array | None

    def select_cells(self, indices: Array) -> ItemSums:
        squares = None if self.squared_weights is None else self.squared_weights[indices]
        return ItemSums(Totals(self.totals.block[indices]), self.weights[indices], squares)

    def compute_moments(self, apply: LinearMap) -> Moments:
        squares = self.squared_weights
        if squares is None:
            squares = np.full_like(self.weights, np.nan)
        return Moments(self.totals, apply(self.weights, 1), apply(squares, 1), apply(squares, 2))


@dataclass(frozen=True)
class SurveySums:
    cells: Cells
    items: list[ItemSums]
    #: The totals of all rows. They are 0 if no item holds answers, as then there is no variance.
    sample_states: Array

    @cached_property
    def design(self) -> Design:
        return create_design(self.cells, self.sample_states)

    @cached_property
    def domains(self) -> Domains:
        return create_group_domains(self.cells, self.design)

    def estimate_items(self, apply: LinearMap) -> list[Estimates]:
        """Return each item's estimates, with a row for each group."""
        return [
            self._estimate_without_variance(item, apply)
            if item.squared_weights is None
            else estimate_means(self.domains, item.compute_moments(apply))
            for item in self.items
        ]

    def _estimate_without_variance(self, item: ItemSums, apply: LinearMap) -> Estimates:
        totals = Totals(self.cells.sum_groups(item.totals.block))
        estimate = divide(apply(self.cells.sum_groups(item.weights), 1), totals.weight)
        unknown = np.full((len(estimate), 1), np.nan)
        return Estimates(estimate, unknown, unknown, totals)


def create_linear_map(coefficients: Array) -> LinearMap:
    """`coefficients` is by statistic and label."""
    return lambda sums, power: np.einsum("ck,sk->cs", sums, coefficients**power)


def is_answer_item(item: Item) -> bool:
    return item.read.shape is shapes.ANSWER


def aggregate_items(table_input: TableInput, extras: Sequence[Accumulator] = ()) -> SurveySums:
    """The states of `extras` come last in the cells."""
    accumulators = [_create_accumulator(table_input, item) for item in table_input.items]
    cells = aggregate_cells(table_input, [*accumulators, *extras])
    item_states = list(zip(table_input.items, cells.states, strict=False))
    no_rows = np.zeros((len(cells.keys), TOTALS_SIZE))
    answer_states = next((states for item, states in item_states if is_answer_item(item)), no_rows)
    sums = [_view_sums(item, states) for item, states in item_states]
    return SurveySums(cells, sums, np.einsum("ckt->ct", _view_blocks(answer_states)))


def _view_blocks(states: Array) -> Array:
    return states.reshape(len(states), states.shape[1] // TOTALS_SIZE, TOTALS_SIZE)


def _create_accumulator(table_input: TableInput, item: Item) -> Accumulator:
    if is_answer_item(item):
        return create_answer_accumulator(table_input, item)
    state_size = len(table_input.scale) + 1
    return create_row_accumulator(
        table_input, item, accumulate_counted_pool, state_size, adds_counts=True
    )


def _view_sums(item: Item, states: Array) -> ItemSums:
    order = slice(None, None, -1 if item.is_reversed else 1)
    if is_answer_item(item):
        blocks = _view_blocks(states)[:, 1:][:, order]
        labels = Totals(blocks)
        totals = Totals(np.einsum("ckt->ct", blocks))
        return ItemSums(totals, labels.weight[..., 0], labels.squared_weight[..., 0])
    weights, row_counts = states[:, :-1], states[:, -1]
    block = [row_counts, row_counts, np.einsum("ck->c", weights), np.full(len(states), np.nan)]
    return ItemSums(Totals(np.column_stack(block)), weights[:, order], None)
