"""Python's side of a call site: it owns the site's memory, and answers its kernels' requests."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Sequence

from ordmap_polars._compiler.language import allocate_span, create_callback
from ordmap_polars._core import program
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.program import Program
from ordmap_polars._core.workspace import Workspace
from ordmap_polars._duckdb.kernels import records
from ordmap_polars._duckdb.kernels.records import BoundCall, ThreadState, VectorPath
from ordmap_polars._duckdb.library import fill_error_slot
from ordmap_polars._duckdb.values import format_cell
from ordmap_polars._kernels import codes
from ordmap_polars.exceptions import ScaleError

_MAX_IDLE_WORKERS = 1024
_CHUNK_SIZE = 2048


class CallSite(ABC):
    def __init__(self, paths: Sequence[VectorPath], argument_count: int) -> None:
        self._argument_count = argument_count
        self._workers: dict[int, ThreadState] = {}
        path_span = allocate_span(VectorPath, len(paths))
        path_span.owner[:] = paths
        self.record = BoundCall()
        self.record.attach(
            notify=create_callback(self._answer_request),
            idle_workers=allocate_span(ctypes.c_int64, _MAX_IDLE_WORKERS),
            paths=path_span,
        )
        self.address = ctypes.addressof(self.record)

    @abstractmethod
    def reset(self) -> None:
        """Forget what past queries left behind. No query uses the site at this time."""

    @abstractmethod
    def _complete_worker(self, worker: ThreadState) -> None: ...

    @abstractmethod
    def _create_error(self, worker: ThreadState) -> BaseException: ...

    def _specialize(self, worker: ThreadState) -> None:
        raise NotImplementedError

    def _answer_request(self, event: int, address: int) -> None:
        _, worker_address, error_slot = request = (ctypes.c_int64 * 3).from_address(address)
        try:
            answer = self._handle_event(event, worker_address)
            fill_error_slot(error_slot, None)
            request[0] = answer
        except BaseException as error:  # ctypes would print and discard it
            fill_error_slot(error_slot, error)

    def _handle_event(self, event: int, worker_address: int) -> int:
        match event:
            case records.CREATE_WORKER:
                return self._create_worker()
            case records.GROW_BUFFERS:
                worker = self._workers[worker_address]
                _allocate_buffers(worker, 2 * worker.required_capacity)
            case records.SPECIALIZE:
                self._specialize(self._workers[worker_address])
            case records.REPORT_ROW:
                raise self._create_error(self._workers[worker_address])
            case records.REPORT_MIXED_SCALES:
                raise ScaleError(
                    t"`labels`, `missing` or `ties` differ within a group, so its rows cannot be "
                    t"added up. Pass one scale, or group by it too"
                )
        return 1

    def _drop_workers(self) -> None:
        ctypes.memset(self.record.idle_workers.address, 0, 8 * _MAX_IDLE_WORKERS)
        self._workers.clear()

    def _create_worker(self) -> int:
        worker = ThreadState()
        worker.attach(
            arguments=allocate_span(ctypes.c_int64, self._argument_count),
            vectors=allocate_span(ctypes.c_int64, self.record.paths.size),
        )
        _allocate_buffers(worker, _CHUNK_SIZE)
        self._complete_worker(worker)
        self._workers[ctypes.addressof(worker)] = worker
        return ctypes.addressof(worker)


class PlannedSite(CallSite):
    """A call whose options are known."""

    def __init__(self, call_program: Program, argument_names: Sequence[str]) -> None:
        plan = call_program.call_plan
        paths = [VectorPath(parent, index) for parent, index in plan.read.column_paths]
        super().__init__(paths, len(argument_names))
        self._program = call_program
        self._argument_names = argument_names
        self.finalizer: PlannedSite | None = None
        if plan.truth_type:
            self.record.truth_argument = argument_names.index("truth")
        if plan.weights_type:
            self.record.weights_argument = argument_names.index("weights")
        self._use_general_kernel()

    def reset(self) -> None:
        if len(self._program.call_plan.read.lengths) > 2:  # the next query's rows may differ
            self._use_general_kernel()

    def _use_general_kernel(self) -> None:
        self.record.kernel = self._program.link_general_kernel()
        is_finalizer = self._program.call_plan.is_finalizer  # which takes one row at a time
        self.record.rows_until_specialized = 0 if is_finalizer else program.SPECIALIZATION_ROW_COUNT

    def _specialize(self, worker: ThreadState) -> None:
        batch = worker.workspace.arguments
        length, batch.max_narrow_length = batch.max_narrow_length, 0
        self.record.kernel = self._program.link_specialized_kernel(length)

    def _complete_worker(self, worker: ThreadState) -> None:
        worker.workspace = workspace = Workspace(self._program)
        worker.attach(batch=workspace.arguments, columns=workspace.arguments.columns)
        workspace.state_keys.storage, workspace.arguments.state_stride = codes.INT64, 1

    def _create_error(self, worker: ThreadState) -> BaseException:
        plan = self._program.call_plan
        types: dict[str, ColumnType] = {"p": plan.read.column_type}
        if plan.weights_type:
            types["weights"] = plan.weights_type
        workspace: Workspace = worker.workspace
        return workspace.create_error(
            lambda name, row: format_cell(
                get_argument_vector(worker, self._argument_names.index(name)), row, types[name]
            )
        )


def get_argument_vector(worker: ThreadState, index: int) -> int:
    return ctypes.c_int64.from_address(worker.arguments.address + 8 * index).value


def _allocate_buffers(worker: ThreadState, capacity: int) -> None:
    worker.attach(
        validity=allocate_span(ctypes.c_uint8, capacity),
        sum_addresses=allocate_span(ctypes.c_int64, capacity),
        key=allocate_span(ctypes.c_uint8, capacity),
    )
    worker.capacity = capacity
