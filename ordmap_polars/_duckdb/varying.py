"""The handler of a call whose options are columns or subqueries."""

import ctypes
import weakref
from dataclasses import replace
from functools import partial

from ordmap_polars._compiler.language import Callback, allocate_span
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core.key_cache import KeyResolver
from ordmap_polars._core.workspace import describe_column
from ordmap_polars._duckdb.handlers import CallHandler, PlannedCallHandler, get_argument_vector
from ordmap_polars._duckdb.kernels.allocations import Allocation, AllocationList, free_all_sums
from ordmap_polars._duckdb.kernels.records import Finalization, ThreadState, VectorPath
from ordmap_polars._duckdb.planning import (
    SqlCall,
    create_handler,
    find_label_type,
    plan_sql_call,
)
from ordmap_polars._duckdb.values import read_cell
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import ColumnView
from ordmap_polars.exceptions import ArgumentError

#: How many distinct combinations of varying options each thread keeps a plan for.
_MAX_CACHED_PLANS = 2**14


class VaryingCallHandler(CallHandler):
    """Plans a call for each distinct combination of values."""

    def __init__(self, call: SqlCall, varying: list[str]) -> None:
        self._call, names = call, list(call.types)
        self.label_type = find_label_type(call, None)
        self._indices = {name: names.index(name) for name in varying}
        self._types = [call.types[name] for name in varying]
        paths = [VectorPath(-1, index) for index in self._indices.values()]
        for parent, column_type in enumerate(self._types):  # which grows as children are found
            if not column_type.children and column_type.storage == codes.ANY_STORAGE:
                raise ArgumentError(t"none of the options {varying} takes a {column_type}")
            path = paths[parent]
            path.first_child, path.child_count = len(paths), len(column_type.children)
            path.array_size = column_type.array_size or 0
            paths += [VectorPath(parent, index) for index in range(path.child_count)]
            self._types += column_type.children
        super().__init__(paths, len(names))
        self.record.varying_count = len(varying)
        #: Each thread's cache keeps its own alive.
        self._handlers = weakref.WeakValueDictionary[bytes, PlannedCallHandler]()
        #: States point to these, so they outlive the threads' caches.
        self._finalizations: dict[object, Finalization] = {}
        self._allocations = _create_allocation_list()

    def reset(self) -> None:
        self._drop_thread_states()
        self._handlers.clear()
        if self._finalizations:
            Callback(link_kernels([free_all_sums])[0])(ctypes.addressof(self._allocations), 0)
            self._finalizations.clear()

    def _complete_thread_state(self, thread: ThreadState) -> None:
        columns = allocate_span(ColumnView, len(self._types))
        for column, column_type in zip(columns.owner, self._types, strict=True):
            describe_column(column, column_type)
        # Through weak references, so that the call's memory is freed without a garbage collection.
        resolve = partial(VaryingCallHandler._resolve, weakref.proxy(self), weakref.proxy(thread))
        thread.resolver = KeyResolver(resolve, _MAX_CACHED_PLANS)
        thread.attach(columns=columns, call_cache=thread.resolver.cache)

    def _resolve(self, thread: ThreadState, key: bytes, _: bool) -> tuple[int, object]:
        if (handler := self._handlers.get(key)) is None:
            handler = self._handlers[key] = self._create_handler(thread)
        return handler.address, handler

    def _create_handler(self, thread: ThreadState) -> PlannedCallHandler:
        types = self._call.types
        values = {
            name: read_cell(get_argument_vector(thread, index), thread.key_row, types[name])
            for name, index in self._indices.items()
        }
        call = replace(self._call, constants=self._call.constants | values)
        plan = plan_sql_call(call)
        handler = create_handler(call, plan, self.label_type)
        if handler.finalization is not None:
            handler.finalization.attach(allocations=self._allocations)
            key = plan.read.scale, plan.parameters
            handler.set_finalization(self._finalizations.setdefault(key, handler.finalization))
        return handler

    def _create_error(self, thread: ThreadState) -> BaseException:
        resolver: KeyResolver = thread.resolver
        return resolver.take_error()


def _create_allocation_list() -> AllocationList:
    allocations, sentinel = AllocationList(), Allocation()
    sentinel.previous = sentinel.next = ctypes.addressof(sentinel)
    allocations.attach(sentinel=sentinel, lock=allocate_span(ctypes.c_int64, 1))
    return allocations
