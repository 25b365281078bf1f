"""Python's side of a bound call: it owns the call's memory, and answers its kernels' requests."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Sequence

from ordmap_polars._compiler.language import allocate_span, create_callback
from ordmap_polars._core import program
from ordmap_polars._core.program import Program
from ordmap_polars._core.row_errors import create_overflow_error
from ordmap_polars._core.workspace import Workspace
from ordmap_polars._duckdb.kernels import records
from ordmap_polars._duckdb.kernels.records import BoundCall, Finalization, ThreadState, VectorPath
from ordmap_polars._duckdb.library import fill_error_slot
from ordmap_polars._duckdb.values import format_cell, read_cell
from ordmap_polars._kernels import codes
from ordmap_polars.exceptions import ArgumentError, ScaleError

#: The most threads whose states a call keeps for reuse.
_MAX_THREAD_COUNT = 512
#: The bitmap of a chunk of the default size.
_INITIAL_BUFFER_SIZE = 256


class CallHandler(ABC):
    def __init__(self, paths: Sequence[VectorPath], argument_count: int) -> None:
        self._argument_count = argument_count
        self._thread_states: dict[int, ThreadState] = {}
        path_span = allocate_span(VectorPath, len(paths))
        path_span.owner[:] = paths
        self.record = BoundCall()
        self.record.attach(notify=create_callback(self._answer_request), paths=path_span)
        self._drop_thread_states()
        self.address = ctypes.addressof(self.record)

    @abstractmethod
    def reset(self) -> None:
        """Forget what past queries left behind. No query uses the call at this time."""

    @abstractmethod
    def _complete_thread_state(self, thread: ThreadState) -> None: ...

    @abstractmethod
    def _create_error(self, thread: ThreadState) -> BaseException: ...

    def _specialize(self, thread: ThreadState) -> None:
        raise NotImplementedError

    def _answer_request(self, event: int, address: int) -> None:
        _, thread_address, error_slot = request = (ctypes.c_int64 * 3).from_address(address)
        try:
            answer = self._handle_event(event, thread_address)
            fill_error_slot(error_slot, None)
            request[0] = answer
        except BaseException as error:  # ctypes would print and discard it
            fill_error_slot(error_slot, error)

    def _handle_event(self, event: int, thread_address: int) -> int:
        match event:
            case records.CREATE_THREAD_STATE:
                return self._create_thread_state()
            case records.GROW_BUFFER:
                thread = self._thread_states[thread_address]
                thread.attach(buffer=allocate_span(ctypes.c_uint8, 2 * thread.required_size))
            case records.SPECIALIZE:
                self._specialize(self._thread_states[thread_address])
            case records.REPORT_ROW:
                raise self._create_error(self._thread_states[thread_address])
            case records.REPORT_OVERFLOW:
                raise create_overflow_error()
            case records.REPORT_CHAINED_OPTIONS:
                raise ArgumentError(
                    t"the column is another call's probabilities in scale order, so `classes` or "
                    t"`kind` would apply twice. Pass them to the first call alone; to override a "
                    t"calibrator's own, pass `classes` equal to its labels, and "
                    t'kind="probabilities"'
                )
            case records.REPORT_MIXED_SCALES:
                raise ScaleError(
                    t"`labels` or other options differ within a group, so its rows cannot be "
                    t"added up. Pass one scale, or group by it too"
                )
        return 1

    def _drop_thread_states(self) -> None:
        self.record.attach(idle_thread_states=allocate_span(ctypes.c_int64, _MAX_THREAD_COUNT))
        self._thread_states.clear()

    def _create_thread_state(self) -> int:
        thread = ThreadState()
        thread.attach(
            argument_vectors=allocate_span(ctypes.c_int64, self._argument_count),
            vectors=allocate_span(ctypes.c_int64, self.record.paths.size),
            buffer=allocate_span(ctypes.c_uint8, _INITIAL_BUFFER_SIZE),
        )
        self._complete_thread_state(thread)
        self._thread_states[ctypes.addressof(thread)] = thread
        return ctypes.addressof(thread)


class PlannedCallHandler(CallHandler):
    """A call whose options are known."""

    def __init__(self, call_program: Program, argument_names: Sequence[str]) -> None:
        self.plan = plan = call_program.call_plan
        paths = [VectorPath(parent, index) for parent, index in plan.read.column_paths]
        super().__init__(paths, len(argument_names))
        self._program = call_program
        self.finalization: Finalization | None = None
        self._argument_names = argument_names
        for name in plan.column_types.keys() - {"p"}:
            role = name if name in ("truth", "weights") else "option"
            setattr(self.record, f"{role}_argument", argument_names.index(name))
        self._use_general_kernel()

    def set_finalization(self, finalization: Finalization) -> None:
        self.finalization = finalization
        self.record.attach(finalization=finalization)

    def reset(self) -> None:
        if len(self.plan.read.lengths) > 2:  # the next query's rows may differ
            self._use_general_kernel()

    def _use_general_kernel(self) -> None:
        self.record.kernel = self._program.link_general_kernel()
        self.record.rows_until_specialized = program.SPECIALIZATION_ROW_COUNT

    def _specialize(self, thread: ThreadState) -> None:
        arguments = thread.workspace.arguments
        length, arguments.max_narrow_length = arguments.max_narrow_length, 0
        self.record.kernel = self._program.link_specialized_kernel(length)

    def _complete_thread_state(self, thread: ThreadState) -> None:
        thread.workspace = workspace = Workspace(self._program)
        thread.attach(kernel_arguments=workspace.arguments, columns=workspace.arguments.columns)
        workspace.state_keys.storage, workspace.arguments.state_stride = codes.INT64, 1

    def _create_error(self, thread: ThreadState) -> BaseException:
        def read_value(name: str, row: int) -> object:
            vector = get_argument_vector(thread, self._argument_names.index(name))
            read = format_cell if name in ("p", "weights") else read_cell
            return read(vector, row, self.plan.column_types[name])

        workspace: Workspace = thread.workspace
        return workspace.create_error(read_value)


def get_argument_vector(thread: ThreadState, index: int) -> int:
    return ctypes.c_int64.from_address(thread.argument_vectors.address + 8 * index).value
