"""The data that kernels read and write. Engines fill it from their own buffers."""

from typing import NamedTuple

from ordmap_polars._compiler.language import (
    Int16,
    Record,
    Span,
    UInt8,
    UInt32,
    abstract_kernel,
    kernel,
    record,
)

#: Rows per block: one bit each in a 64-bit mask.
BLOCK_SIZE = 64
#: The float64 values in a cache line.
TILE_SIZE = 8
SMALL_CODE_COUNT = 256


@record
class ColumnView(Record):
    """A view of one flat array: its values, or the offsets of its lists."""

    data: int
    size: int
    validity: int  #: the address of a bitmap, or 0 where no value is null
    validity_offset: int  #: in bits
    storage: int
    divisor: float  #: 10 to the power of a decimal's scale
    string_buffers: Span[int]  #: for STRING_VIEW, the buffers' addresses
    string_buffer_sizes: Span[int]


@record
class Layout(Record):
    """The numbers that a specialised kernel takes as compile-time constants."""

    read_count: int  #: how many labels are read, `missing` ones included; 0 if it varies by row
    label_count: int  #: how many of those are kept
    implied_count: int  #: where `read_count` is 0, a row's labels less its values
    min_length: int
    max_length: int
    allows_kept_only: int  #: whether a row may hold just the kept labels' values
    list_storage: int
    array_size: int
    value_storage: int
    label_storage: int
    truth_storage: int
    is_permuted: int  #: whether `source_indices` is needed
    has_omitted_labels: int  #: whether one of `source_indices` lies outside the row
    loads_no_negatives: int  #: whether the loader has checked the masses' signs
    accepts_keys: int  #: whether text may name its labels
    # From the input kind.
    fill_before: float
    fill_after: float
    is_running: int
    sums_to_one: int
    is_counts: int
    is_logprobs: int
    # From the function.
    has_truth: int
    requires_truth: int  #: whether a null truth gives a null result
    has_weights: int
    #: How many values the numeric option has: 0 without one, else 1 or one for each label.
    option_width: int
    has_option_column: int
    weighs_by_total: int  #: whether a row's weight is multiplied by its total
    emits_valid_rows_only: int
    returns_list: int
    label_width: int  #: the bytes of one result label, or 0 for an int32 index
    first_index: int  #: what is added to such an index
    result_list_storage: int
    state_size: int  #: an aggregate's floats for each group
    entry_count: int  #: of that state
    term_count: int  #: the floats that a split update passes from its first half to its second
    # For the unrolled path.
    unrolled_length: int  #: how many values its rows have
    unrolled_stride: int
    pads_rows: int  #: whether it also takes shorter rows, padded with labels of probability 0


@record
class Plan(Record):
    """What all threads of one call share."""

    layout: Layout
    #: For each label, the index of its value in a row. One before the row's start reads
    #: `fill_before`, and one past its end `fill_after`.
    source_indices: Span[int]
    kept_indices: Span[int]  #: the labels that `missing` does not list
    result_indices: Span[int]  #: each label's index among those, or MISSING_INDEX
    padding_masks: Span[int]  #: `STACK_WORD_COUNT` words of ones, then as many of zeros
    parameters: Record  #: of the type that the function's kernel declares
    option: Span[float]  #: a constant numeric option; -1 for a null
    #: The range of a valid value in an option's column.
    min_option: float
    max_option: float
    label_values: Span[UInt8]  #: the result labels, in the engine's storage
    unmatched_tolerance: float
    is_strict: int


@record
class CacheEntry(Record):
    low: int
    high: int
    key_address: int
    key_size: int
    value: int
    is_used: int


@record
class SpellingFilter(Record):
    """What the spellings of one scale's labels have in common. See `spelling_filter`."""

    characters: Span[UInt32]  #: a word for each code point
    prefixes: Span[UInt8]  #: for each two bytes, whether a label's spelling can start so
    signatures: Span[UInt8]  #: a bit for each label's signature


@record
class KeyCache(Record):
    """One thread's hash table of Python's answers."""

    entries: Span[CacheEntry]
    #: For each integer below SMALL_CODE_COUNT, its value less FAILED_INDEX, or 0 for a miss.
    small_codes: Span[Int16]
    resolve: int  #: a C callback that fills an entry's `value`, or replaces `entries`
    has_failed: int
    filtered_keys: int  #: the format of the keys that `spellings` tests, or NO_KEYS
    spellings: SpellingFilter


@record
class KernelArguments(Record):
    """One thread's input, output and scratch memory."""

    plan: Plan
    start: int
    stop: int
    columns: Span[ColumnView]  #: in the order of the read plan's `column_paths`
    truth: ColumnView
    weights: ColumnView
    option: Span[ColumnView]  #: numbers; or lists, and their numbers
    #: An aggregate adds row i to the floats at `state_base + state_keys[i] * state_stride`.
    state_keys: ColumnView
    state_base: int
    state_stride: int

    output: int
    second_output: int  #: the upper ends of intervals, or the offsets of lists
    output_validity: Span[UInt8]  #: filled only once there is a null
    output_capacity: int
    output_count: int  #: list values so far. Above the capacity, the engine must run again.
    null_count: int

    status: int  #: VALID, or that of the row which stopped the run
    error_row: int
    row_length: int
    max_narrow_length: int  #: of the rows so far that would fit the unrolled path
    row_total: float

    masses: Span[float]
    mass_count: int
    dropped_mass: float
    has_logprob_pairs: int  #: whether a row of text names its numbers as log-probabilities
    scratch: Span[float]
    tile: Span[float]  #: `TILE_SIZE` rows of a wide struct
    entry_values: Span[float]
    entry_indices: Span[int]
    text_buffer: Span[UInt8]
    parsed_values: ColumnView  #: a view of `entry_values`
    label_cache: KeyCache
    truth_cache: KeyCache
    field_cache: KeyCache

    # One element for each row of a block.
    truth_indices: Span[int]
    row_weights: Span[float]
    row_options: Span[float]  #: `option_width` elements for each row
    numbers: Span[float]
    indices: Span[int]
    upper_indices: Span[int]
    block_terms: Span[float]  #: `term_count` such blocks


class Row(NamedTuple):
    """A validated row, as the functions receive it."""

    masses: Span[float]  #: in scale order: each probability times `total`
    total: float
    option: Span[float]  #: such as `q`
    truth_index: int  #: negative for a null truth
    weight: float  #: already multiplied by `total`, if the layout has `weighs_by_total`


@record
class NoParameters(Record):
    """For a kernel that takes none."""


@abstract_kernel
def get_layout(arguments: KernelArguments) -> Layout: ...


@kernel
def load_layout(arguments: KernelArguments) -> Layout:
    return arguments.plan.layout


@kernel
def count_block_rows(arguments: KernelArguments, first_row: int) -> int:
    return BLOCK_SIZE if first_row + BLOCK_SIZE < arguments.stop else arguments.stop - first_row
