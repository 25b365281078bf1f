"""One thread's `KernelArguments` record, with the memory and the lookups that it points to."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any
lazy import mmap

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import Span, allocate_span
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core import row_errors, shapes
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.kinds import KINDS
from ordmap_polars._core.program import Program
from ordmap_polars._core.resolvers import create_resolvers
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.options import INVALID_OPTION
from ordmap_polars._kernels.records import BLOCK_SIZE, TILE_SIZE, ColumnView, KernelArguments

#: The most bytes that the field names of a pair in text may have together, with their headers.
_TEXT_BUFFER_SIZE = 2176


class Workspace:
    def __init__(self, program: Program) -> None:
        plan, read = program.call_plan, program.call_plan.read
        self.program = program
        self.arguments = arguments = KernelArguments()
        columns = create_column_views(read.column_types)
        self.columns: list[ColumnView] = list(columns.owner)
        self.truth = describe_column(ColumnView(), plan.truth_type)
        self.weights = describe_column(ColumnView(), plan.weights_type)
        self.state_keys = ColumnView()
        option_type = plan.option.column_type if plan.option else None
        if plan.option and option_type:
            option_columns = create_column_views((option_type, *option_type.children))
            self.option: ColumnView = option_columns.owner[0]
            row_options = allocate_span(ctypes.c_double, BLOCK_SIZE * plan.option.width)
            arguments.attach(option=option_columns, row_options=row_options)

        mass_count, term_count = read.read_count or MAX_LABELS, program.layout.term_count
        entry_count = MAX_LABELS if read.shape in (shapes.PAIRS, shapes.TEXT) else BLOCK_SIZE
        self._entry_values = entry_values = _reserve_span(ctypes.c_double, entry_count)
        self._entry_indices = _reserve_span(ctypes.c_int64, entry_count)
        arguments.attach(
            plan=program.plan,
            columns=columns,
            truth=self.truth,
            weights=self.weights,
            state_keys=self.state_keys,
            masses=_reserve_span(ctypes.c_double, mass_count),
            scratch=_reserve_span(ctypes.c_double, max(mass_count, term_count)),
            block_terms=allocate_span(ctypes.c_double, BLOCK_SIZE * term_count),
            entry_values=entry_values,
            entry_indices=self._entry_indices,
            truth_indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
            row_weights=allocate_span(ctypes.c_double, BLOCK_SIZE),
            numbers=allocate_span(ctypes.c_double, BLOCK_SIZE),
            indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
            upper_indices=allocate_span(ctypes.c_int64, BLOCK_SIZE),
        )
        self._resolvers = create_resolvers(plan)
        arguments.attach(**{name: resolver.cache for name, resolver in self._resolvers.items()})
        if read.shape is shapes.STRUCT and mass_count > STACK_WORD_COUNT:
            arguments.attach(tile=allocate_span(ctypes.c_double, TILE_SIZE * mass_count))
        if read.shape is shapes.TEXT:
            arguments.attach(
                text_buffer=allocate_span(ctypes.c_uint8, _TEXT_BUFFER_SIZE),
                parsed_values=ColumnView(data=entry_values.address, size=entry_count),
            )

    def create_error(self, read_value: Callable[[str, int], object]) -> BaseException:
        """Return the error for the arguments' `status`.

        `read_value` takes a name in the plan's `column_types` and a row index.
        """
        arguments = self.arguments
        if arguments.status == codes.CALLBACK_FAILED:
            return next(r for r in self._resolvers.values() if r.cache.has_failed).take_error()
        if arguments.status == INVALID_OPTION and (option := self.program.call_plan.option):
            return option.create_error(read_value(option.parameter.name, arguments.error_row))
        is_weight = arguments.status in (codes.UNREADABLE_WEIGHT, codes.INVALID_WEIGHT)
        is_shown = arguments.status != codes.TOO_LONG
        plan = self.program.call_plan
        failure = row_errors.RowFailure(
            arguments.status,
            read_value("weights" if is_weight else "p", arguments.error_row) if is_shown else None,
            KINDS["logprobs"] if arguments.has_logprob_pairs else plan.read.kind,
            arguments.row_length,
            arguments.row_total,
            self._find_unmatched_masses(),
            self._get_malformed_fields(),
        )
        return row_errors.create_row_error(plan, failure)

    def _find_unmatched_masses(self) -> dict[object, float]:
        """Return the failed row's labels that are outside the scale. A blank one is None."""
        status, masses = self.arguments.status, dict[object, float]()
        if status in (codes.OUTSIDE_SCALE, codes.TRUTH_OUTSIDE_SCALE):
            name = "label_cache" if status == codes.OUTSIDE_SCALE else "truth_cache"
            for entry, code in enumerate(self._entry_indices.owner[: self.arguments.row_length]):
                if code < 0 and code != codes.MISSING_INDEX:
                    labels = self._resolvers[name].objects
                    label = labels.get(code) if code <= codes.OUTSIDE_INDEX else None
                    masses[label] = masses.get(label, 0.0) + self._entry_values.owner[entry]
        return masses

    def _get_malformed_fields(self) -> Any:
        if self.arguments.status != codes.MALFORMED_PAIR:
            return ()
        return self._resolvers["field_cache"].objects[self._entry_indices.owner[0]]


def _reserve_span(element_type: Any, size: int) -> Span[Any]:
    """Allocate zeroed elements. A large span takes memory only for the pages that rows use.

    DuckDB has a workspace for each distinct scale, and most rows are far below the limit.
    """
    if size < MAX_LABELS:
        return allocate_span(element_type, size)
    pages = mmap.mmap(-1, size * ctypes.sizeof(element_type), access=mmap.ACCESS_COPY)
    owner = (element_type * size).from_buffer(pages)
    span: Span[Any] = Span(ctypes.addressof(owner), size)
    span.owner = owner
    return span


def create_column_views(column_types: Sequence[ColumnType]) -> Span[ColumnView]:
    columns = allocate_span(ColumnView, len(column_types))
    for column, column_type in zip(columns.owner, column_types, strict=True):
        describe_column(column, column_type)
    return columns


def describe_column(column: ColumnView, column_type: ColumnType | None) -> ColumnView:
    """Fill the fields of a view that depend only on its type."""
    if column_type:
        column.storage, column.divisor = column_type.storage, 10.0**column_type.decimal_scale
    return column
