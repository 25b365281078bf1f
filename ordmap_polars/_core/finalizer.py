"""Links an aggregate's finalize kernel, and runs it on arrays of states."""

import ctypes
from typing import Any

lazy import numpy as np

from ordmap_polars._compiler.language import Callback, RecordValue, Span
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core.functions import Aggregate
from ordmap_polars._core.row_errors import create_overflow_error
from ordmap_polars._kernels import aggregation
from ordmap_polars._kernels.aggregation import FinalizeTask


class Finalizer:
    def __init__(self, aggregate: Aggregate, parameters: RecordValue, label_count: int) -> None:
        self.aggregate, self.label_count = aggregate, label_count
        self.state_size = aggregate.state_type.measure_size(label_count)
        self.result_size = aggregate.result_type.measure_size(label_count)
        self._parameters = parameters.create_record()

    def link_kernel(self) -> int:
        """Return the address of a `run_finalizer`."""
        bindings = {aggregation.finalize_state: self.aggregate.finalize}
        return link_kernels([aggregation.run_finalizer], bindings)[0]

    def create_task(self) -> FinalizeTask:
        task = FinalizeTask(
            state_size=self.state_size, result_size=self.result_size, entry_count=self.label_count
        )
        task.attach(parameters=self._parameters)
        return task

    def compute_results(self, states: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        """Return a row of the result's floats for each row of sums."""
        states = np.ascontiguousarray(states, np.float64)
        assert states.shape[1:] == (self.state_size,)
        results, task = np.empty((len(states), self.result_size)), self.create_task()
        task.states = Span(states.ctypes.data, states.size)
        task.results = Span(results.ctypes.data, results.size)
        Callback(self.link_kernel())(ctypes.addressof(task), len(states))
        if not task.is_accurate:
            raise create_overflow_error()
        return results
