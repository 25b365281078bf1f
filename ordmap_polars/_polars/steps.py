"""The functions of batches that expressions run. Each can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import polars as pl
lazy import numpy as np

from ordmap_polars._core.calls import Call
from ordmap_polars._core.finalizer import Finalizer
from ordmap_polars._core.functions import Aggregate
from ordmap_polars._core.plans import Target, plan_call, plan_unpacking
from ordmap_polars._polars.dtypes import DataType, describe_dtype
from ordmap_polars._polars.outputs import convert_floats, get_result_dtype
lazy from ordmap_polars._polars.executor import Executor

PACKED_NAME = "terms"

#: The name and the dtype of each input.
type InputDtypes = tuple[tuple[str, DataType], ...]


@dataclass(frozen=True)
class Step:
    """A call on columns of known dtypes."""

    call: Call
    dtypes: InputDtypes
    target: ClassVar[Target] = Target.STATES

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.call, self.dtypes)

    @cached_property
    def executor(self) -> Executor:
        return _create_executor(self.call, self.dtypes, self.target)

    @property
    def dtype(self) -> pl.DataType:
        if self.target is not Target.STATES:
            return self.executor.output.dtype
        return get_result_dtype(self.call.function.result, self.executor.plan.read.scale)

    def __call__(self, columns: Sequence[pl.Series], **_: object) -> pl.Series:
        """Evaluate a row function."""
        names = (name for name, _ in self.dtypes)
        return self.executor.evaluate(dict(zip(names, columns, strict=True)))

    def apply(self, inputs: Sequence[pl.Expr]) -> pl.Expr:
        return pl.map_batches(inputs, self, self.dtype, is_elementwise=True)


class RowStateStep(Step):
    """Gives each row its own state of an aggregate, as a struct."""

    target = Target.ROW_STATES


class PackStep(Step):
    """Gives each row's terms of an aggregate as one binary value.

    Polars groups such a column several times as fast as lists, as it moves only their addresses.
    """

    target = Target.PACKED_TERMS


class FinalStep(Step):
    """Turns arrays of an aggregate's sums into its results."""

    def __call__(self, columns: Sequence[pl.Series], **_: object) -> pl.Series:
        return self.finalize_states(columns[0].to_numpy())

    def finalize_states(self, states: np.ndarray[Any, Any]) -> pl.Series:
        function, plan = self.call.function, self.executor.plan
        assert isinstance(function, Aggregate)
        assert plan.read.scale is not None
        floats = Finalizer(function, plan.parameters, plan.read.label_count).compute_results(states)
        return convert_floats(function.result, floats, plan.read.scale)


class GroupStep(FinalStep):
    """Aggregates each list of input rows, or of their packed terms."""

    def __call__(self, columns: Sequence[pl.Series], **_: object) -> pl.Series:
        return pl.concat(map(self._aggregate_chunk, columns[0].get_chunks()))

    def _aggregate_chunk(self, groups: pl.Series) -> pl.Series:
        lengths = groups.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        rows = groups.drop_nulls().explode(empty_as_null=False).struct.unnest().to_dict()
        if PACKED_NAME in rows:
            states = _create_unpacker(self.executor).sum_runs({"p": rows[PACKED_NAME]}, lengths)
        else:
            states = self.executor.sum_runs(rows, lengths)
        return self.finalize_states(states)


@lru_cache(maxsize=64)  # on a small frame, planning costs more than the rows do
def _create_executor(call: Call, dtypes: InputDtypes, target: Target) -> Executor:
    plan = plan_call(call, {name: describe_dtype(dtype) for name, dtype in dtypes})
    if plan.accumulation:
        plan = replace(plan, output=replace(plan.accumulation, target=target))
    return Executor(plan)


@lru_cache(maxsize=64)
def _create_unpacker(executor: Executor) -> Executor:
    # Binary values have the layout of text.
    return Executor(plan_unpacking(executor.plan, describe_dtype(pl.String())))
