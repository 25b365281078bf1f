"""Builds a call's expression. Everything that an expression holds can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, cast

import polars as pl
lazy import numpy as np

from ordmap_polars._core import functions
from ordmap_polars._core.calls import Call, inherit_scale, plan_call, plan_finalizer
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import DataType, describe_dtype
from ordmap_polars.exceptions import ArgumentError
lazy from ordmap_polars._polars.executor import Executor

#: Up to this many labels, an aggregate is a Polars sum per label, whose plan grows with K squared.
MAX_SUMMED_LABELS = 128


@dataclass(frozen=True)
class _Node:
    """A call with its inputs. Its column may be a call that returns a list of known scale."""

    call: Call
    source: _Node | None
    inputs: dict[str, pl.Expr]  #: "p" unless there is a source, then "truth" or "weights"

    @property
    def returns_list(self) -> bool:
        return self.call.function.final_result is functions.LIST

    def list_inputs(self) -> list[pl.Expr]:
        return [*(self.source.list_inputs() if self.source else ()), *self.inputs.values()]


class _CallExpression(pl.Expr):
    """The expression of a call. Any other method returns a plain expression."""

    node: _Node | None = None  # not pickled

    def over(self, *arguments: Any, **options: Any) -> pl.Expr:
        # Polars shares no work among the sums of a window, and holds its rows in any case.
        expression = _create_expression(self.node, is_windowed=True) if self.node else self
        return pl.Expr.over(expression, *arguments, **options)


@dataclass(frozen=True)
class _Step:
    """A call on columns of known dtypes, as a function of batches."""

    call: Call
    dtypes: tuple[tuple[str, DataType], ...]
    result: str | None = None  #: "terms" or "groups" for an aggregate's first step
    finalized_scale: Scale | None = None  #: set for its last step

    @property
    def executor(self) -> Executor:
        if (executor := self.__dict__.get("_executor")) is None:
            executor = self.__dict__["_executor"] = _create_executor(self)
        return cast(Executor, executor)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Step, (self.call, self.dtypes, self.result, self.finalized_scale)

    def __call__(self, columns: Sequence[pl.Series], **_: object) -> pl.Series:
        if self.result == "groups":
            return _sum_groups(self.executor, columns[0])
        names = (name for name, _ in self.dtypes)
        return self.executor.evaluate(dict(zip(names, columns, strict=True)))

    def apply(self, inputs: Sequence[pl.Expr], dtype: DataType | None = None) -> pl.Expr:
        dtype = dtype or self.executor.output.dtype
        return pl.map_batches(inputs, self, dtype, is_elementwise=True)


def parse_column(value: object, argument: str) -> pl.Expr:
    if isinstance(value, str):
        return pl.col(value)
    if isinstance(value, pl.Series):
        return pl.lit(value)
    if isinstance(value, pl.Expr):
        return value
    raise ArgumentError(
        t"`{argument}` must be a column's name or an expression; got {value!r}. "
        t"For a constant, use pl.lit()"
    )


def build_expression(column: pl.Expr, call: Call, **side_inputs: pl.Expr) -> pl.Expr:
    """`side_inputs` is `truth` or `weights`."""
    source = column.node if isinstance(column, _CallExpression) else None
    if source and source.returns_list:
        return _create_expression(_Node(call, source, side_inputs))
    return _create_expression(_Node(call, None, {"p": column, **side_inputs}))


def _create_expression(node: _Node, is_windowed: bool = False) -> _CallExpression:
    expression = pl.pipe_with_dtype(node.list_inputs(), partial(_resolve, node, is_windowed))
    expression.__class__ = _CallExpression
    assert isinstance(expression, _CallExpression)
    expression.node = node
    return expression


def _resolve(node: _Node, is_windowed: bool, inputs: Sequence[tuple[pl.Expr, DataType]]) -> pl.Expr:
    return _plan_node(node, is_windowed, list(inputs))[0]


def _plan_node(
    node: _Node, is_windowed: bool, inputs: list[tuple[pl.Expr, DataType]]
) -> tuple[pl.Expr, Scale | None]:
    """Return the expression and its scale. The node's own inputs are the last of `inputs`."""
    own_start = len(inputs) - len(node.inputs)
    call, resolved = node.call, dict(zip(node.inputs, inputs[own_start:], strict=True))
    if node.source:
        column, source_scale = _plan_node(node.source, is_windowed, inputs[:own_start])
        resolved = {"p": (column, pl.List(pl.Float64)), **resolved}
        call = inherit_scale(call, source_scale) if source_scale else call
    elif not node.inputs["p"].meta.has_multiple_outputs():
        # Polars hands over its own copy of the column, in which the sums share no work.
        resolved["p"] = node.inputs["p"], resolved["p"][1]

    step = _Step(call, tuple((name, dtype) for name, (_, dtype) in resolved.items()))
    columns = {name: expression for name, (expression, _) in resolved.items()}
    scale = step.executor.plan.read.scale
    if call.function.finalizer and scale:
        return _plan_aggregate(step, columns, scale, is_windowed), scale
    return step.apply(list(columns.values())), scale


def _plan_aggregate(
    step: _Step, columns: dict[str, pl.Expr], scale: Scale, is_windowed: bool
) -> pl.Expr:
    sums_dtype = pl.Array(pl.Float64, len(scale))
    if len(scale) <= MAX_SUMMED_LABELS and not is_windowed:
        terms = replace(step, result="terms").apply(list(columns.values()))
        # Plain sums keep memory constant, and a wildcard shares one run of the kernel among them.
        # To save bytes, a streaming group_by would still run it for each sum, 4,096 rows at a time.
        # It does store whatever feeds a step that is not elementwise, such as this `first`.
        terms = pl.coalesce(terms, pl.lit(None).first())
        sums = pl.concat_arr(terms.struct.field("*").sum())
    else:
        rows = pl.struct(column.alias(name) for name, column in columns.items())
        sums = replace(step, result="groups").apply([rows.implode()], sums_dtype)
    finalizer = _Step(step.call, (("p", sums_dtype),), finalized_scale=scale)
    name = columns["p"].meta.output_name(raise_if_undetermined=False)  # pl.element() has none
    return finalizer.apply([sums]).alias(name or "")


def _sum_groups(executor: Executor, groups: pl.Series) -> pl.Series:
    """Return the sums of each list of input rows."""
    states = np.zeros((len(groups), executor.plan.state_size))
    lengths = groups.list.len().fill_null(0).to_numpy()
    group_indices = pl.Series(np.arange(len(groups), dtype=np.uint32).repeat(lengths))
    rows = groups.drop_nulls().explode(empty_as_null=False).struct.unnest()
    executor.accumulate(rows.to_dict(), states, group_indices)
    return pl.Series(states, dtype=pl.Array(pl.Float64, executor.plan.state_size))


@lru_cache(maxsize=64)  # on a small frame, planning costs more than the rows do
def _create_executor(step: _Step) -> Executor:
    types = {name: describe_dtype(dtype) for name, dtype in step.dtypes}
    if step.finalized_scale:
        return Executor(plan_finalizer(step.call, step.finalized_scale, types["p"]))
    plan = plan_call(step.call, types["p"], types.get("truth"), types.get("weights"))
    return Executor(replace(plan, result=functions.TERMS) if step.result == "terms" else plan)
