"""Builds a call's expression. Everything that an expression holds can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from ordmap_polars._core import results
from ordmap_polars._core.calls import Call, inherit_scale, validate_chained_call
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import DataType
from ordmap_polars._polars.steps import (
    PACKED_NAME,
    FinalStep,
    GroupStep,
    PackStep,
    RowStateStep,
    Step,
)
from ordmap_polars._polars.unstable import pipe_with_dtype
from ordmap_polars.exceptions import ArgumentError

#: Up to this many labels, a sum for each is a Polars sum. The plan grows with their square.
MAX_SUMMED_LABELS = 128
_MAX_PACKED_TERMS = 40


@dataclass(frozen=True)
class _Node:
    """A call with its inputs. Its column may be a call that returns a list of known scale."""

    call: Call
    source: _Node | None
    inputs: dict[str, pl.Expr]  #: "p" unless there is a source, then the side inputs

    @property
    def returns_list(self) -> bool:
        return self.call.function.result == results.LIST

    @property
    def has_labels(self) -> bool:
        return bool(self.call.options.scale or (self.source and self.source.has_labels))

    def list_inputs(self) -> list[pl.Expr]:
        return [*(self.source.list_inputs() if self.source else ()), *self.inputs.values()]


class _CallExpression(pl.Expr):
    """The expression of a call. Any other method returns a plain expression."""

    node: _Node | None = None  # not pickled
    #: Whether `alias` or `over` followed the call. A chained call then inherits no scale.
    is_wrapped: bool = False

    def alias(self, name: str) -> pl.Expr:
        return _attach_node(pl.Expr.alias(self, name), self.node, is_wrapped=True)

    def over(self, *arguments: Any, **options: Any) -> pl.Expr:
        # Polars shares no work among the sums of a window, and holds its rows in any case.
        node = None if self.is_wrapped else self.node
        expression = _create_expression(node, is_windowed=True) if node else self
        windowed = pl.Expr.over(expression, *arguments, **options)
        return _attach_node(windowed, self.node, is_wrapped=True)


def parse_column(value: object, argument: str) -> pl.Expr:
    if isinstance(value, str):
        return pl.col(value)
    if isinstance(value, pl.Series):
        return pl.lit(value)
    if isinstance(value, pl.Expr):
        return value
    if getattr(value, "ndim", 0) == 2:
        raise ArgumentError(
            t"`{argument}` must be a column's name or an expression, not a matrix. Add it to the "
            t'frame, as in df.with_columns(p=pl.Series(np.asarray(matrix))), and pass "p"'
        )
    if isinstance(value, list | tuple) and value and all(isinstance(x, str) for x in value):
        raise ArgumentError(
            t"`{argument}` must be one column. Gather one column per label in a struct: "
            t"pl.struct({list(value)!r})"
        )
    raise ArgumentError(
        t"`{argument}` must be a column's name or an expression; got {value!r}. "
        t"For a constant, use pl.lit()"
    )


def build_expression(column: pl.Expr, call: Call, **side_inputs: pl.Expr) -> pl.Expr:
    """`side_inputs` has any of `truth`, `weights` and a numeric option."""
    if source := _get_list_node(column):
        validate_chained_call(call, source.call.name, source.has_labels)
        if not column.is_wrapped:  # type: ignore[attr-defined]
            return _create_expression(_Node(call, source, side_inputs))
        call = inherit_scale(call, None)
    return _create_expression(_Node(call, None, {"p": column, **side_inputs}))


def gives_probabilities(expression: pl.Expr) -> bool:
    """Return whether the expression is a call that gives probabilities in scale order."""
    return _get_list_node(expression) is not None


def find_result_scale(expression: pl.Expr, frame: pl.LazyFrame) -> Scale | None:
    """Return the scale of an expression that `gives_probabilities`, on this frame."""
    node = _get_list_node(expression)
    assert node is not None
    inputs = [(x, frame.select(x).collect_schema().dtypes()[0]) for x in node.list_inputs()]
    return _plan_node(node, False, inputs)[1]


def _get_list_node(expression: pl.Expr) -> _Node | None:
    node = expression.node if isinstance(expression, _CallExpression) else None
    return node if node and node.returns_list else None


def _attach_node(expression: pl.Expr, node: _Node | None, is_wrapped: bool = False) -> pl.Expr:
    expression.__class__ = _CallExpression
    assert isinstance(expression, _CallExpression)
    expression.node, expression.is_wrapped = node, is_wrapped
    return expression


def _create_expression(node: _Node, is_windowed: bool = False) -> pl.Expr:
    resolve = partial(_resolve, node, is_windowed)
    return _attach_node(pipe_with_dtype(node.list_inputs(), resolve), node)


def _resolve(node: _Node, is_windowed: bool, inputs: Sequence[tuple[pl.Expr, DataType]]) -> pl.Expr:
    return _plan_node(node, is_windowed, inputs)[0]


def _plan_node(
    node: _Node, is_windowed: bool, inputs: Sequence[tuple[pl.Expr, DataType]]
) -> tuple[pl.Expr, Scale | None]:
    """Return the expression and its scale. The node's own inputs are the last of `inputs`."""
    own_start = len(inputs) - len(node.inputs)
    call, resolved = node.call, dict(zip(node.inputs, inputs[own_start:], strict=True))
    if node.source:
        column, source_scale = _plan_node(node.source, is_windowed, inputs[:own_start])
        resolved = {"p": (column, pl.List(pl.Float64)), **resolved}
        call = inherit_scale(call, source_scale)
    elif not node.inputs["p"].meta.has_multiple_outputs():
        # Polars hands over its own copy of the column, in which the sums share no work.
        resolved["p"] = node.inputs["p"], resolved["p"][1]

    step = Step(call, tuple((name, dtype) for name, (_, dtype) in resolved.items()))
    columns = {name: expression for name, (expression, _) in resolved.items()}
    plan = step.executor.plan
    if plan.accumulation is None:
        return step.apply(list(columns.values())), plan.read.scale
    # A state that is wider than its row is cheaper to sum in a kernel, which holds the rows.
    is_narrow = plan.accumulation.state_size <= min(plan.read.label_count, MAX_SUMMED_LABELS)
    aggregate = (_sum_row_states if is_narrow and not is_windowed else _sum_groups)(step, columns)
    name = columns["p"].meta.output_name(raise_if_undetermined=False)  # pl.element() has none
    return aggregate.alias(name or ""), plan.read.scale


def _sum_row_states(step: Step, columns: dict[str, pl.Expr]) -> pl.Expr:
    states = RowStateStep(step.call, step.dtypes).apply(list(columns.values()))
    # Plain sums keep memory constant, and a wildcard shares one run of the kernel among them.
    # To save bytes, a streaming group_by would still run it for each sum, 4,096 rows at a time.
    # It does store whatever feeds a step that is not elementwise, such as this `first`.
    states = pl.coalesce(states, pl.lit(None).first())
    return FinalStep(step.call, step.dtypes).apply([pl.concat_arr(states.struct.field("*").sum())])


def _sum_groups(step: Step, columns: dict[str, pl.Expr]) -> pl.Expr:
    accumulation = step.executor.plan.accumulation
    # Wider terms could take far more memory than sparse rows do.
    if accumulation and 0 < accumulation.term_count <= _MAX_PACKED_TERMS:
        columns = {PACKED_NAME: PackStep(step.call, step.dtypes).apply(list(columns.values()))}
    # In a struct, binary values are not copied.
    rows = pl.struct(column.alias(name) for name, column in columns.items())
    # With maintain_order=False, a streaming `over` would copy a group's list to each of its rows.
    return GroupStep(step.call, step.dtypes).apply([rows.implode()])
