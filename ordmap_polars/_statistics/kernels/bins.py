"""The sums of a calibration curve."""

from ordmap_polars._compiler.language import Record, Span, kernel, record
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.indicators import indicate_at_most
from ordmap_polars._kernels.records import Row
from ordmap_polars._kernels.statistics.metrics import find_bin


@record
class BinParameters(Record):
    bin_count: int


class BinSums(State):
    row_count: float
    weight: float
    predicted_sum: float  #: Σw·F(k)
    observed_sum: float  #: Σw·[truth <= k]


class CalibrationState(State):
    bins: Span[BinSums]  #: by label k, but the last, and by bin of F(k)


@kernel
def update_bins(row: Row, parameters: BinParameters, state: CalibrationState) -> None:
    bin_count, inverse, cumulative = parameters.bin_count, 1 / row.total, 0.0
    for index in range(len(row.masses) - 1):
        cumulative += row.masses[index]
        predicted = cumulative * inverse
        sums = state.bins[index * bin_count + find_bin(predicted, bin_count)]
        sums.row_count += 1.0
        sums.weight += row.weight
        sums.predicted_sum += row.weight * predicted
        sums.observed_sum += row.weight * indicate_at_most(row.truth_index, index)
