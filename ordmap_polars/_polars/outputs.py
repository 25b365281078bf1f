"""Allocates a kernel's output, and wraps it in a Series without a copy."""

from functools import cached_property
from typing import Any

import polars as pl
lazy import pyarrow as pa

from ordmap_polars._compiler.language import Span
from ordmap_polars._core import functions
from ordmap_polars._core.calls import CallPlan
from ordmap_polars._core.program import OutputFormat
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import KernelArguments
from ordmap_polars._polars.dtypes import create_label_series


class Output:
    """The result column of one plan."""

    def __init__(self, plan: CallPlan) -> None:
        self._result, self._label_count = plan.result, plan.read.label_count
        has_labels = plan.result in (functions.LABEL, functions.INTERVAL)
        labels = create_label_series(plan.read.scale) if has_labels and plan.read.scale else None
        self._scalar_dtype = pl.Int32() if labels is None else labels.dtype
        # The kernel writes a number itself. Only a gather builds an Enum quickly.
        self._enum_labels = labels if self._scalar_dtype == pl.Enum else None
        self._number_labels = labels if self._enum_labels is None else None

    @property
    def format(self) -> OutputFormat:
        labels = self._number_labels
        return OutputFormat(codes.OFFSETS, b"" if labels is None else labels.to_numpy().tobytes())

    @property
    def dtype(self) -> pl.DataType:
        match self._result:
            case functions.INTERVAL:
                return pl.Struct({"lower": self._scalar_dtype, "upper": self._scalar_dtype})
            case functions.NUMBER:
                return pl.Float64()
            case functions.LIST:
                return pl.List(pl.Float64)
            case functions.TERMS:
                return pl.Struct({str(index): pl.Float64 for index in range(self._label_count)})
        return self._scalar_dtype

    def allocate(self, arguments: KernelArguments, list_capacity: int) -> tuple[Any, int, int]:
        """Return a new buffer, and the offsets of its second output and of its bitmap."""
        row_count, result = arguments.stop, self._result
        size, second_size = row_count * self._row_width, 0
        if result is functions.INTERVAL:
            second_size = size
        elif result is functions.LIST:
            size, second_size = 8 * list_capacity, 8 * (row_count + 1)
        second_offset = (size + 63) & -64
        validity_offset = second_offset + ((second_size + 63) & -64)
        validity_size = (row_count + 7) >> 3
        # Arrow's pool reuses its pages, where NumPy's large arrays fault in new ones.
        buffer = pa.allocate_buffer(validity_offset + validity_size)
        arguments.output = address = buffer.address
        arguments.second_output = address + second_offset
        arguments.output_validity = Span(address + validity_offset, validity_size)
        arguments.output_capacity, arguments.output_count = list_capacity, 0
        return buffer, second_offset, validity_offset

    def wrap(self, arguments: KernelArguments, allocation: tuple[Any, int, int]) -> pl.Series:
        row_count, null_count, result = arguments.stop, arguments.null_count, self._result
        buffer, second_offset, validity_offset = allocation
        validity = buffer.slice(validity_offset) if null_count else None

        def create_array(arrow_type: Any, data: Any, children: Any = None) -> Any:
            return pa.Array.from_buffers(
                arrow_type, row_count, [validity, data], null_count, 0, children
            )

        def wrap_scalars(data: Any) -> pl.Series:
            series = pl.Series("", create_array(self._arrow_type, data))
            return series if self._enum_labels is None else self._enum_labels[series]

        if result is functions.LIST:
            values = pa.Array.from_buffers(pa.float64(), arguments.output_count, [None, buffer])
            offsets = buffer.slice(second_offset)
            return pl.Series("", create_array(pa.large_list(values.type), offsets, [values]))
        if result is functions.INTERVAL:
            lower, upper = wrap_scalars(buffer), wrap_scalars(buffer.slice(second_offset))
            structs = pl.DataFrame({"lower": lower, "upper": upper}).to_struct()
            if not null_count:
                return structs
            return structs.zip_with(lower.is_not_null(), pl.Series([None], dtype=structs.dtype))
        if result is functions.TERMS:
            indices = range(self._label_count)
            fields = [create_array(pa.float64(), buffer.slice(8 * row_count * k)) for k in indices]
            return pl.Series("", pa.StructArray.from_arrays(fields, list(map(str, indices))))
        return wrap_scalars(buffer)

    @cached_property
    def _arrow_type(self) -> Any:
        if self._enum_labels is not None:
            return pa.uint32()
        if self._result in (functions.NUMBER, functions.TERMS) or self._scalar_dtype == pl.Float64:
            return pa.float64()
        return pa.int32() if self._number_labels is None else pa.int64()

    @cached_property
    def _row_width(self) -> int:
        field_count = self._label_count if self._result is functions.TERMS else 1
        return int(self._arrow_type.byte_width) * field_count
