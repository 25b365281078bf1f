"""One thread's `KernelArguments` record, with the memory and the lookups that it points to."""

import ctypes
from collections.abc import Callable
from functools import partial

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import allocate_span
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core import key_decoding, row_errors, shapes
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.key_cache import KeyResolver, create_label_resolver
from ordmap_polars._core.program import Program
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.options import INVALID_OPTION
from ordmap_polars._kernels.records import BLOCK_SIZE, TILE_SIZE, ColumnView, KernelArguments

#: The most bytes that the field names of a pair in text may have together.
_TEXT_BUFFER_SIZE = 2048


class Workspace:
    def __init__(self, program: Program) -> None:
        plan, read = program.call_plan, program.call_plan.read
        self.program = program
        self.arguments = arguments = KernelArguments()
        columns = allocate_span(ColumnView, len(read.column_types))
        self.columns: list[ColumnView] = list(columns.owner)
        for column, column_type in zip(self.columns, read.column_types, strict=True):
            describe_column(column, column_type)
        self.truth = describe_column(ColumnView(), plan.truth_type)
        self.weights = describe_column(ColumnView(), plan.weights_type)
        self.state_keys = ColumnView()
        option_type = plan.option.column_type if plan.option else None
        if plan.option and option_type:
            option_types = (option_type, *option_type.children)
            option_columns = allocate_span(ColumnView, len(option_types))
            for column, column_type in zip(option_columns.owner, option_types, strict=True):
                describe_column(column, column_type)
            self.option: ColumnView = option_columns.owner[0]
            row_options = allocate_span(ctypes.c_double, BLOCK_SIZE * plan.option.width)
            arguments.attach(option=option_columns, row_options=row_options)

        mass_count = read.read_count or MAX_LABELS
        entry_count = MAX_LABELS if read.shape in (shapes.PAIRS, shapes.TEXT) else BLOCK_SIZE
        entry_values = allocate_span(ctypes.c_double, entry_count)
        self._entry_indices = allocate_span(ctypes.c_int64, entry_count)
        arguments.attach(
            plan=program.plan,
            columns=columns,
            truth=self.truth,
            weights=self.weights,
            state_keys=self.state_keys,
            masses=allocate_span(ctypes.c_double, mass_count),
            scratch=allocate_span(ctypes.c_double, mass_count),
            entry_values=entry_values,
            entry_indices=self._entry_indices,
            truth_indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
            row_weights=allocate_span(ctypes.c_double, BLOCK_SIZE),
            numbers=allocate_span(ctypes.c_double, BLOCK_SIZE),
            indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
            upper_indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
        )
        self._resolvers = self._create_resolvers()
        arguments.attach(**{name: resolver.cache for name, resolver in self._resolvers.items()})
        if read.shape is shapes.STRUCT and mass_count > STACK_WORD_COUNT:
            arguments.attach(tile=allocate_span(ctypes.c_double, TILE_SIZE * mass_count))
        if read.shape is shapes.TEXT:
            arguments.attach(
                text_buffer=allocate_span(ctypes.c_uint8, _TEXT_BUFFER_SIZE),
                parsed_values=ColumnView(data=entry_values.address, size=entry_count),
            )

    def _create_resolvers(self) -> dict[str, KeyResolver]:
        plan, read, resolvers = self.program.call_plan, self.program.call_plan.read, {}
        if plan.truth_type:
            decode = partial(key_decoding.decode_value, plan.truth_type)
            resolvers["truth_cache"] = create_label_resolver(decode, read.find_result_index)
        if read.shape is shapes.TEXT:
            resolve_fields = partial(key_decoding.resolve_pair_fields, read.kind.name)
            resolvers["field_cache"] = KeyResolver(resolve_fields)
            resolvers["label_cache"] = create_label_resolver(
                key_decoding.decode_token, read.find_read_index
            )
        elif read.shape.is_keyed:
            label_type = read.column_types[-2 if read.shape is shapes.PAIRS else -1]
            decode = partial(key_decoding.decode_value, label_type)
            resolvers["label_cache"] = create_label_resolver(decode, read.find_read_index)
        return resolvers

    def create_error(self, read_value: Callable[[str, int], object]) -> BaseException:
        """Return the error for the arguments' `status`.

        `read_value` takes a name in the plan's `column_types` and a row index.
        """
        arguments = self.arguments
        if arguments.status == codes.CALLBACK_FAILED:
            return next(r for r in self._resolvers.values() if r.cache.has_failed).take_error()
        if arguments.status == INVALID_OPTION and (option := self.program.call_plan.option):
            return option.create_error(read_value(option.parameter.name, arguments.error_row))
        unmatched_labels = []
        if arguments.status in (codes.OUTSIDE_SCALE, codes.TRUTH_OUTSIDE_SCALE):
            name = "label_cache" if arguments.status == codes.OUTSIDE_SCALE else "truth_cache"
            unmatched_labels = [
                self._resolvers[name].objects.get(index) if index <= codes.OUTSIDE_INDEX else None
                for index in self._entry_indices.owner[: arguments.row_length]
                if index < 0 and index != codes.MISSING_INDEX
            ]
        source = (
            "weights"
            if arguments.status in (codes.UNREADABLE_WEIGHT, codes.INVALID_WEIGHT)
            else "p"
        )
        is_shown = arguments.status != codes.TOO_LONG
        row_value = read_value(source, arguments.error_row) if is_shown else None
        return row_errors.create_row_error(
            self.program.call_plan,
            row_errors.RowFailure(
                arguments.status,
                row_value,
                arguments.row_length,
                arguments.row_total,
                unmatched_labels,
            ),
        )


def describe_column(column: ColumnView, column_type: ColumnType | None) -> ColumnView:
    """Fill the fields of a view that depend only on its type."""
    if column_type:
        column.storage, column.divisor = column_type.storage, 10.0**column_type.decimal_scale
    return column
