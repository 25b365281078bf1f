"""The data that DuckDB's callbacks share with Python."""

from ordmap_polars._compiler.language import Record, Span, UInt8, record, reinterpret
from ordmap_polars._kernels.aggregation import FinalizeTask
from ordmap_polars._kernels.records import ColumnView, KernelArguments, KeyCache

# What a kernel can ask of Python, through a call's `notify`.
CREATE_THREAD_STATE, GROW_BUFFER, SPECIALIZE = range(3)
REPORT_ROW, REPORT_MIXED_SCALES, REPORT_OVERFLOW, REPORT_CHAINED_OPTIONS = range(3, 7)


@record
class VectorPath(Record):
    """Where to find a vector: among the arguments, or among an earlier vector's children."""

    parent: int  #: negative for an argument
    index: int
    # For an option's vectors, whose children are consecutive.
    first_child: int
    child_count: int
    array_size: int


@record
class ResultField(Record):
    value_type: int
    first_child: int  #: a struct's children are consecutive
    child_count: int
    offset: int  #: among the floats of an aggregate's result


@record
class ResultFormat(Record):
    fields: Span[ResultField]  #: the root first
    label_values: Span[UInt8]
    label_width: int
    marks_lists: int  #: whether its lists are in the order of a known scale
    #: The text of result labels that do not fit a string's 16 bytes.
    long_labels: Span[UInt8]


@record
class Finalization(Record):
    """How an aggregate's states become results. All rows of a group must share one."""

    kernel: int
    task: FinalizeTask  #: without its spans
    result: ResultFormat
    #: The address of an `AllocationList`, or 0 where the sums lie inside DuckDB's states.
    allocations: int


@record
class BoundCall(Record):
    """The bind data of a call."""

    release_count: int  #: first, as the destructor increments the word at the record's address
    notify: int
    idle_thread_states: Span[int]
    paths: Span[VectorPath]
    #: How many options vary by row. If any does, `paths` leads to those, and each distinct
    #: combination of their values has its own call with the fields below.
    varying_count: int
    kernel: int
    rows_until_specialized: int
    # The indices of these arguments, or 0 where the kernel reads none.
    truth_argument: int
    weights_argument: int
    option_argument: int
    refuses_marked_lists: int
    result: ResultFormat
    finalization: int  #: for an aggregate, the address of a `Finalization`


@record
class ThreadState(Record):
    """One thread's memory for a call."""

    kernel_arguments: KernelArguments
    error: int  #: the current callback's error slot
    argument_vectors: Span[int]
    vectors: Span[int]  #: one for each of the call's paths
    columns: Span[ColumnView]
    #: The result's validity bitmap or, where options vary, the key of their values.
    buffer: Span[UInt8]
    required_size: int
    call_cache: KeyCache
    key_row: int


@reinterpret
def view_call(address: int) -> BoundCall: ...
@reinterpret
def view_thread_state(address: int) -> ThreadState: ...
@reinterpret
def view_finalization(address: int) -> Finalization: ...
