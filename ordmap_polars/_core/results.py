"""A function's result, as fields from which each engine derives its type and its column."""

from dataclasses import dataclass, replace
from typing import Any

from ordmap_polars._compiler.states import Extent, State, is_state, list_fields
from ordmap_polars._kernels import results
from ordmap_polars._kernels.aggregation import Count, LabelIndex
from ordmap_polars._kernels.value_types import ValueType


@dataclass(frozen=True)
class Field:
    value_type: ValueType
    name: str = ""
    children: tuple[Field, ...] = ()
    offset: Extent = Extent(0, 0)  # noqa: RUF009  (among the floats of an aggregate's result)

    def list_leaves(self) -> list[Field]:
        return [leaf for child in self.children for leaf in child.list_leaves()] or [self]

    @property
    def has_labels(self) -> bool:
        return any(leaf.value_type is ValueType.LABEL for leaf in self.list_leaves())


NUMBER, STEPS = Field(ValueType.NUMBER), Field(ValueType.STEPS)
LABEL, LIST = Field(ValueType.LABEL), Field(ValueType.LIST)
INTERVAL = Field(
    ValueType.STRUCT, children=(replace(LABEL, name="lower"), replace(LABEL, name="upper"))
)

#: For each result of a row function: the abstract kernel that the function's own binds, the
#: `emit_result` and the `store_results`.
ROW_KERNELS: frozendict[Field, tuple[Any, Any, Any]] = frozendict(
    {
        NUMBER: (results.compute_number, results.emit_number, results.store_numbers),
        STEPS: (results.compute_index, results.emit_index, results.store_labels),
        LABEL: (results.compute_index, results.emit_index, results.store_labels),
        LIST: (results.compute_floats, results.emit_list, results.store_list_extents),
        INTERVAL: (results.compute_index_pair, results.emit_index_pair, results.store_intervals),
    }
)

_SCALAR_TYPES = {float: ValueType.NUMBER, Count: ValueType.COUNT, LabelIndex: ValueType.LABEL}


def describe_result(result_type: type[State]) -> Field:
    """Describe what a finalize kernel fills. A sole field is the result itself, not a struct."""
    root = _describe_field("", result_type, Extent(0, 0))
    return replace(root.children[0], name="") if len(root.children) == 1 else root


def _describe_field(name: str, hint: Any, offset: Extent) -> Field:
    if not is_state(hint):
        return Field(_SCALAR_TYPES.get(hint, ValueType.LIST), name, offset=offset)
    children = tuple(
        _describe_field(child_name, child.hint, offset.add(child.offset))
        for child_name, child in list_fields(hint).items()
    )
    return Field(ValueType.STRUCT, name, children, offset)
