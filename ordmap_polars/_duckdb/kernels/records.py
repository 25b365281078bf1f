"""The data that DuckDB's callbacks share with Python."""

from ordmap_polars._compiler.language import Record, Span, UInt8, record, reinterpret
from ordmap_polars._kernels.records import ColumnView, KernelArguments, KeyCache

# What a kernel can ask of Python, through a site's `notify`.
CREATE_WORKER, GROW_BUFFERS, SPECIALIZE, REPORT_ROW, REPORT_MIXED_SCALES = range(5)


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
class BoundCall(Record):
    """The bind data of a call."""

    release_count: int  #: first, as the destructor increments the word at the record's address
    notify: int
    idle_workers: Span[int]
    paths: Span[VectorPath]
    #: How many options vary by row. If any does, `paths` leads to those, and each distinct
    #: combination of their values has its own site with the fields below.
    varying_count: int
    kernel: int
    rows_until_specialized: int
    truth_argument: int  #: 0 if there is none
    weights_argument: int
    has_two_outputs: int
    #: The text of result labels that do not fit a string's 16 bytes.
    long_labels: Span[UInt8]
    finalizer: int  #: for an aggregate, the address of the site that reads its sums
    options_hash: int  #: of the labels and `ties`, which all rows of a group must share
    sum_count: int


@record
class ThreadState(Record):
    """One thread's memory for a site."""

    batch: KernelArguments
    error: int  #: the current callback's error slot
    arguments: Span[int]
    vectors: Span[int]  #: one for each of the site's paths
    columns: Span[ColumnView]
    #: The three buffers below have this many elements.
    capacity: int
    required_capacity: int
    validity: Span[UInt8]
    sum_addresses: Span[int]
    key: Span[UInt8]
    site_cache: KeyCache
    key_row: int


@record
class State(Record):
    """An aggregate's state. Both fields are 0 until a row arrives."""

    finalizer: int
    sums: int


@reinterpret
def view_site(address: int) -> BoundCall: ...
@reinterpret
def view_worker(address: int) -> ThreadState: ...
@reinterpret
def view_state(address: int) -> State: ...
