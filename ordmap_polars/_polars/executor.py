"""Runs a plan's kernel on Series."""

import ctypes
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import polars as pl
lazy import numpy as np

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import Callback
from ordmap_polars._core import program, shapes
from ordmap_polars._core.plans import CallPlan
from ordmap_polars._core.program import OutputFormat, Program
from ordmap_polars._core.workspace import Workspace
from ordmap_polars._kernels import codes
from ordmap_polars._polars.outputs import Output
from ordmap_polars._polars.views import SeriesView
from ordmap_polars.exceptions import ArgumentError

#: Fewer narrow rows than this do not repay a thread. A streaming query's batches stay below it.
_ROWS_PER_THREAD = 100_000
#: An aggregate adds up parts of this length, so that its rounding does not depend on the threads.
_ROWS_PER_PART = 2**17
#: Shorter chunks are cheaper to copy together than to run one by one.
_ROWS_PER_CHUNK = 10_000
#: The most labels of a narrow row, and the space reserved for a list of unknown length.
_ASSUMED_LENGTH = 16

#: The columns "p", "truth", "weights" and a numeric option, as far as the plan has them.
type Inputs = dict[str, pl.Series]
type _Kernel = Callable[[int, int], None]


class ThreadState:
    """One thread's workspace, with a view for each input."""

    def __init__(self, call_program: Program) -> None:
        plan = call_program.call_plan
        self.workspace = workspace = Workspace(call_program)
        self.arguments, self._address = workspace.arguments, ctypes.addressof(workspace.arguments)
        workspace.state_keys.storage = codes.UINT32
        self._views = {
            "p": SeriesView(plan.read.column_type, workspace.columns[0], plan.read.column_paths)
        }
        for name, column_type in plan.column_types.items():
            if name in ("truth", "weights"):
                self._views[name] = SeriesView(column_type, getattr(workspace, name))
            elif name != "p":
                paths = [shapes.ROOT_PATH, *[(0, 0)] * len(column_type.children)]
                self._views[name] = SeriesView(column_type, workspace.option, paths)

    def open(self, inputs: Inputs) -> None:
        for name, series in inputs.items():
            self._views[name].open(series)
        self.arguments.stop = len(series)

    def close(self) -> None:
        for view in self._views.values():
            view.close()

    def run(self, kernel: _Kernel, inputs: Inputs) -> None:
        kernel(self._address, 0)
        if self.arguments.status != codes.VALID:
            raise self.workspace.create_error(
                lambda name, row: (
                    inputs[name].slice(row, 1).to_list()[0] if name in inputs else None
                )
            )

    def sample_length(self) -> int:
        """Return the greatest length among the first lists that fit the unrolled path, or 0."""
        count = min(self.arguments.stop, 32) + 1
        offsets = (ctypes.c_int64 * count).from_address(self.workspace.columns[0].data)[:]
        lengths = set(map(operator.sub, offsets[1:], offsets, strict=False))
        return max((length for length in lengths if length <= STACK_WORD_COUNT), default=0)


class Executor:
    """Serves one plan, from any number of threads."""

    def __init__(self, plan: CallPlan) -> None:
        self.plan = plan
        self._idle_thread_states: list[ThreadState] = []
        self._kernels: dict[int | None, _Kernel] = {}
        self._row_count = 0
        read = plan.read
        self._rows_per_thread = _ROWS_PER_THREAD // max(read.read_count // _ASSUMED_LENGTH, 1)
        self._has_unknown_length = (
            read.shape is shapes.LIST and not read.column_type.array_size and len(read.lengths) > 1
        )

    @cached_property
    def output(self) -> Output:
        return Output(self.plan)

    @cached_property
    def _program(self) -> Program:
        is_aggregate = self.plan.accumulation is not None
        return Program(
            self.plan, OutputFormat(codes.OFFSETS) if is_aggregate else self.output.format
        )

    def evaluate(self, inputs: Inputs) -> pl.Series:
        """Return a row function's result."""
        inputs = _broadcast(inputs)
        column = inputs["p"]
        if not (row_count := len(column)):
            return pl.Series(dtype=self.output.dtype)
        self._row_count += row_count
        thread_count = max(min(_get_thread_count(), row_count // self._rows_per_thread), 1)
        if thread_count == 1 and (row_count < _ROWS_PER_CHUNK or column.n_chunks() == 1):
            return self._use_thread_state(inputs, self._compute_result)
        parts = [
            {name: series.slice(start, length) for name, series in inputs.items()}
            for start, length in _split_rows(column.chunk_lengths(), thread_count)
        ]
        evaluate_part = partial(self._use_thread_state, action=self._compute_result)
        return pl.concat(_map_in_threads(evaluate_part, parts, thread_count), rechunk=False)

    def accumulate(
        self,
        inputs: Inputs,
        states: np.ndarray[Any, Any],
        group_indices: np.ndarray[Any, Any] | None = None,
    ) -> None:
        """Add each row to `states[group index]`, or to `states[0]`.

        `states` is a C-contiguous float64 array of shape (group count, `state_size`), which no
        other thread uses meanwhile. `group_indices` is a contiguous uint32 array.
        """
        inputs = _broadcast(inputs)
        if not (row_count := len(inputs["p"])):
            return
        assert self.plan.accumulation is not None
        assert (states.dtype, states.flags.carray) == (np.float64, True)
        assert states[0].shape == (self.plan.accumulation.state_size,)
        if group_indices is not None:
            assert (group_indices.dtype, group_indices.flags.c_contiguous) == (np.uint32, True)
            assert len(group_indices) == row_count
            assert group_indices.max() < len(states)
        self._row_count += row_count

        def add_rows(thread: ThreadState, inputs: Inputs) -> None:
            arguments, keys = thread.arguments, thread.workspace.state_keys
            arguments.state_base, arguments.state_stride = states.ctypes.data, 0
            if group_indices is not None:
                arguments.state_stride = states[0].nbytes
                keys.data, keys.size = group_indices.ctypes.data, row_count
            thread.run(self._select_kernel(thread), inputs)

        self._use_thread_state(inputs, add_rows)

    def sum_runs(self, inputs: Inputs, lengths: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """Return a state for each run of consecutive rows, given the runs' lengths."""
        assert self.plan.accumulation is not None
        state_size, stops = self.plan.accumulation.state_size, lengths.cumsum()

        def sum_part(start: int) -> tuple[int, np.ndarray[Any, Any]]:
            stop = min(start + _ROWS_PER_PART, row_count)
            first, last = stops.searchsorted([start, stop - 1], "right")
            part_lengths = np.diff(np.minimum(stops[first : last + 1], stop), prepend=start)
            sums = np.zeros((len(part_lengths), state_size))
            indices = np.arange(len(sums), dtype=np.uint32).repeat(part_lengths)
            part = {name: series[start:stop] for name, series in inputs.items()}
            self.accumulate(part, sums, indices if last > first else None)
            return first, sums

        row_count, states = len(inputs["p"]), np.zeros((len(lengths), state_size))
        starts = range(0, row_count, _ROWS_PER_PART)
        for first, sums in _map_in_threads(sum_part, starts, min(_get_thread_count(), len(starts))):
            states[first : first + len(sums)] += sums
        return states

    def find_truth_indices(self, truth: pl.Series) -> np.ndarray[Any, Any]:
        """Return each label's index as an int32. It is negative where there is no answer."""
        address = self._program.link_label_lookup()
        return self._convert_side_input(address, {"truth": truth}, np.empty(len(truth), np.int32))

    def convert_weights(self, weights: pl.Series) -> np.ndarray[Any, Any]:
        """Return each validated weight as a float64. It is negative for a null."""
        address = self._program.link_weight_conversion()
        return self._convert_side_input(address, {"weights": weights}, np.empty(len(weights)))

    def _convert_side_input(
        self, kernel_address: int, inputs: Inputs, output: np.ndarray[Any, Any]
    ) -> np.ndarray[Any, Any]:
        def fill_output(thread: ThreadState, inputs: Inputs) -> None:
            thread.arguments.output = output.ctypes.data
            thread.run(Callback(kernel_address), inputs)

        if len(output):
            self._use_thread_state(inputs, fill_output)
        return output

    def _compute_result(self, thread: ThreadState, inputs: Inputs) -> pl.Series:
        arguments, kernel = thread.arguments, self._select_kernel(thread)
        capacity = arguments.stop * (self.plan.read.label_count or _ASSUMED_LENGTH)
        while True:
            buffers = self.output.allocate(arguments, capacity)
            thread.run(kernel, inputs)
            if arguments.output_count <= capacity:
                return self.output.wrap(arguments, buffers)
            capacity = arguments.output_count

    def _use_thread_state[T](self, inputs: Inputs, action: Callable[[ThreadState, Inputs], T]) -> T:
        try:
            thread = self._idle_thread_states.pop()
        except IndexError:
            thread = ThreadState(self._program)
        try:
            thread.open(inputs)
            return action(thread, inputs)
        finally:
            thread.close()
            self._idle_thread_states.append(thread)

    def _select_kernel(self, thread: ThreadState) -> _Kernel:
        length: int | None = None
        if self._row_count >= program.SPECIALIZATION_ROW_COUNT:
            length = thread.sample_length() if self._has_unknown_length else 0
        if (kernel := self._kernels.get(length)) is None:
            kernel = self._kernels[length] = Callback(
                self._program.link_general_kernel()
                if length is None
                else self._program.link_specialized_kernel(length)
            )
        return kernel


@cache
def _get_thread_count() -> int:
    return pl.thread_pool_size()


def _map_in_threads[T, R](
    function: Callable[[T], R], parts: Iterable[T], thread_count: int
) -> Iterator[R]:
    if thread_count <= 1:
        yield from map(function, parts)
        return
    # Threads of our own: Polars' pool may be waiting for this call, or be gone after a fork.
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(function, parts, buffersize=2 * thread_count)


def _broadcast(inputs: Inputs) -> Inputs:
    if len(inputs) == 1 or len(lengths := {len(series) for series in inputs.values()}) == 1:
        return inputs
    if len(lengths - {1}) > 1:
        raise ArgumentError(t"the columns differ in length: {sorted(lengths)} rows")
    (row_count,) = lengths - {1}
    return {
        name: series if len(series) == row_count else series.new_from_index(0, row_count)
        for name, series in inputs.items()
    }


def _split_rows(chunk_lengths: list[int], thread_count: int) -> Iterator[tuple[int, int]]:
    """Yield a start and a length for at least one part per thread, cut at the ends of chunks."""
    row_count = sum(chunk_lengths)
    max_length = -(-row_count // thread_count)
    if row_count < _ROWS_PER_CHUNK * len(chunk_lengths):
        chunk_lengths, max_length = [row_count], min(max_length, _ROWS_PER_THREAD)
    stop = 0
    for length in chunk_lengths:
        start, stop = stop, stop + length
        for part_start in range(start, stop, max_length):
            yield part_start, min(max_length, stop - part_start)
