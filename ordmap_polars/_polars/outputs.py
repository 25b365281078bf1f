"""Turns a result's fields into a dtype, and a kernel's output into a Series."""

from functools import cached_property
from typing import Any

import polars as pl
lazy import numpy as np
lazy import pyarrow as pa

from ordmap_polars._compiler.language import Span
from ordmap_polars._core import results
from ordmap_polars._core.plans import Accumulation, CallPlan, Target
from ordmap_polars._core.program import OutputFormat
from ordmap_polars._core.results import Field
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import KernelArguments
from ordmap_polars._kernels.value_types import ValueType
from ordmap_polars._labels.scale import Scale
from ordmap_polars._polars.dtypes import create_label_series


def get_result_dtype(field: Field, scale: Scale | None) -> pl.DataType:
    match field.value_type:
        case ValueType.STRUCT:
            return pl.Struct({part.name: get_result_dtype(part, scale) for part in field.children})
        case ValueType.LABEL if scale:
            return create_label_series(scale).dtype
        case ValueType.LABEL | ValueType.STEPS:
            return pl.Int32()
        case ValueType.COUNT:
            return pl.Int64()
        case ValueType.LIST:
            return pl.List(pl.Float64)
    return pl.Float64()


def convert_floats(field: Field, floats: np.ndarray[Any, Any], scale: Scale) -> pl.Series:
    """Return a field of an aggregate's results, which have a row of `floats` each."""
    if field.children:
        columns = {part.name: convert_floats(part, floats, scale) for part in field.children}
        return pl.DataFrame(columns).to_struct()
    start = field.offset.resolve(len(scale))
    if field.value_type is ValueType.LIST:
        values = pa.array(floats[:, start : start + len(scale)].ravel())
        offsets = np.arange(len(floats) + 1) * len(scale)
        is_null = pa.array(np.isnan(floats[:, start]))
        return pl.Series(pa.LargeListArray.from_arrays(offsets, values, mask=is_null))
    numbers = pl.Series(floats[:, start], nan_to_null=True)
    if field.value_type is ValueType.LABEL:
        return create_label_series(scale).gather(numbers.cast(pl.get_index_type()))
    return numbers if field.value_type is ValueType.NUMBER else numbers.cast(pl.Int64)


class Output:
    """The column that one plan's kernel writes, without a copy."""

    def __init__(self, plan: CallPlan) -> None:
        field, scale = plan.output, plan.read.scale
        self._has_row_states, self._packed_size = False, 0
        if isinstance(field, Accumulation) and field.target is Target.PACKED_TERMS:
            self._packed_size = 8 * field.term_count
            field = results.NUMBER
        elif isinstance(field, Accumulation):
            sums = (Field(ValueType.NUMBER, str(index)) for index in range(field.state_size))
            field, self._has_row_states = Field(ValueType.STRUCT, children=tuple(sums)), True
        self._field, self._scale = field, scale
        labels = create_label_series(scale) if scale and field.has_labels else None
        # The kernel writes a number itself. Only a gather builds an Enum quickly.
        is_enum = labels is not None and labels.dtype == pl.Enum
        self._enum_labels = labels if is_enum else None
        self._number_labels = None if is_enum else labels

    @property
    def format(self) -> OutputFormat:
        labels = self._number_labels
        return OutputFormat(codes.OFFSETS, b"" if labels is None else labels.to_numpy().tobytes())

    @cached_property
    def dtype(self) -> pl.DataType:
        return pl.Binary() if self._packed_size else get_result_dtype(self._field, self._scale)

    def allocate(self, arguments: KernelArguments, list_capacity: int) -> tuple[Any, int, int]:
        """Return a new buffer, and the offsets of its second output and of its bitmap."""
        row_count = arguments.stop
        if self._field is results.LIST:
            second_offset = 8 * list_capacity
            size = second_offset + 8 * (row_count + 1)
        else:  # each field's values follow those of the one before
            second_offset = row_count * self._arrow_type.byte_width
            size = second_offset * (len(self._field.children) or 1)
        validity_offset, validity_size = (size + 63) & -64, (row_count + 7) >> 3
        # Arrow's pool reuses its pages, where NumPy's large arrays fault in new ones.
        buffer = pa.allocate_buffer(validity_offset + validity_size)
        arguments.output = address = buffer.address
        arguments.second_output = address + second_offset
        arguments.output_validity = Span(address + validity_offset, validity_size)
        arguments.output_capacity, arguments.output_count = list_capacity, 0
        return buffer, second_offset, validity_offset

    def wrap(self, arguments: KernelArguments, allocation: tuple[Any, int, int]) -> pl.Series:
        row_count, null_count, fields = arguments.stop, arguments.null_count, self._field.children
        buffer, second_offset, validity_offset = allocation
        validity = buffer.slice(validity_offset) if null_count else None

        def create_array(arrow_type: Any, data: Any, children: Any = None) -> Any:
            return pa.Array.from_buffers(
                arrow_type, row_count, [validity, data], null_count, 0, children
            )

        if self._field is results.LIST:
            values = pa.Array.from_buffers(pa.float64(), arguments.output_count, [None, buffer])
            offsets = buffer.slice(second_offset)
            return pl.Series("", create_array(pa.large_list(values.type), offsets, [values]))
        if not fields:
            return self._convert_scalars(create_array(self._arrow_type, buffer))
        arrays = {
            field.name: create_array(self._arrow_type, buffer.slice(index * second_offset))
            for index, field in enumerate(fields)
        }
        if self._has_row_states:
            return pl.Series("", pa.StructArray.from_arrays(arrays.values(), arrays))
        columns = pl.DataFrame({name: self._convert_scalars(x) for name, x in arrays.items()})
        structs = columns.to_struct()
        if not null_count:
            return structs
        is_valid = columns.to_series().is_not_null()
        return structs.zip_with(is_valid, pl.Series([None], dtype=structs.dtype))

    def _convert_scalars(self, array: Any) -> pl.Series:
        series = pl.Series("", array)
        return series if self._enum_labels is None else self._enum_labels[series]

    @cached_property
    def _arrow_type(self) -> Any:
        if self._packed_size:
            return pa.binary(self._packed_size)
        if self._enum_labels is not None:
            return pa.uint32()
        dtype = get_result_dtype(self._field.list_leaves()[0], self._scale)
        return pl.Series(dtype=dtype).to_arrow().type
