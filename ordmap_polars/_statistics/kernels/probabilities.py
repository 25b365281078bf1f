"""The survey tables' sums of rows that hold no single answer."""

from ordmap_polars._compiler.language import Record, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.moments import Sum, Totals, add_totals
from ordmap_polars._kernels.statistics.pool import PoolState, update_pool


class CountedPoolState(State):
    pool: PoolState
    row_count: Sum


@kernel
def update_totals(row: Row, _: Record, totals: Totals) -> None:
    add_totals(totals, row.weight, 1.0)


@kernel
def update_counted_pool(row: Row, parameters: Record, state: CountedPoolState) -> None:
    update_pool(row, parameters, state.pool)
    state.row_count += 1.0
