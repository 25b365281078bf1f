"""Runs an update that is split in two: a row's terms are computed, and then added to a state."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Record, Span, abstract_kernel, kernel
from ordmap_polars._compiler.states import State
from ordmap_polars._kernels.aggregation import locate_state, view_state
from ordmap_polars._kernels.columns import is_null, read_string
from ordmap_polars._kernels.records import BLOCK_SIZE, KernelArguments, Row, get_layout
from ordmap_polars._kernels.results import PREFETCH_ROW_COUNT


@abstract_kernel
def compute_terms(row: Row, parameters: Record, terms: State) -> None:
    """The first half of a split update. Like a row function, it runs with SIMD across rows, and
    so also receives rows that then fail validation."""


@abstract_kernel
def update_state_with_terms(terms: State, state: State) -> None:
    """The second half, which receives valid rows only."""


@kernel
def emit_terms(
    arguments: KernelArguments, row: Row, row_index: int, block_index: int, offset: int
) -> None:
    layout = get_layout(arguments)
    terms = memory.reserve_floats(arguments.scratch, layout.term_count)
    compute_terms(
        row, arguments.plan.parameters, view_state(memory.get_address(terms), layout.entry_count)
    )
    for index in range(len(terms)):
        arguments.block_terms[index * BLOCK_SIZE + block_index] = terms[index]
    arguments.indices[block_index] = 1


@kernel
def copy_terms(arguments: KernelArguments, block_index: int, terms: Span[float]) -> None:
    for index in range(len(terms)):
        terms[index] = arguments.block_terms[index * BLOCK_SIZE + block_index]


@kernel
def add_terms(arguments: KernelArguments, terms_address: int, row_index: int) -> None:
    terms = view_state(terms_address, get_layout(arguments).entry_count)
    update_state_with_terms(terms, locate_state(arguments, row_index))


@kernel
def add_block_terms(arguments: KernelArguments, first_row: int, count: int) -> None:
    terms = memory.reserve_floats(arguments.scratch, get_layout(arguments).term_count)
    for index in range(count):
        if arguments.indices[index]:
            copy_terms(arguments, index, terms)
            add_terms(arguments, memory.get_address(terms), first_row + index)


@kernel
def pack_block_terms(arguments: KernelArguments, first_row: int, count: int) -> None:
    """Write each row's terms side by side, for an engine that groups the rows afterwards."""
    size = get_layout(arguments).term_count
    output = memory.view_floats(arguments.output, arguments.stop * size)
    for index in range(count):
        copy_terms(arguments, index, memory.slice_span(output, (first_row + index) * size, size))


@kernel
def add_packed_terms(arguments: KernelArguments, first_row: int, count: int) -> int:
    """Add a block of a binary column that `pack_block_terms` wrote. No row remains."""
    column, size = arguments.columns[0], 8 * get_layout(arguments).term_count
    for row in range(first_row, first_row + count):
        later_row = min(row + PREFETCH_ROW_COUNT, arguments.stop - 1)
        if not is_null(column, later_row):  # a group's rows lie far apart
            later_address = memory.get_address(read_string(column, later_row))
            memory.prefetch(later_address)
            memory.prefetch(later_address + size - 1)
        if not is_null(column, row):
            terms = memory.slice_span(read_string(column, row), 0, size)
            add_terms(arguments, memory.get_address(terms), row)
    return 0
