"""Loads the shapes that name their labels: pairs, maps, answers and lists of raters' answers."""

from ordmap_polars._compiler.intrinsics import find_lowest_bit, select, slice_span
from ordmap_polars._compiler.language import Span, kernel, outlined_kernel
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.columns import find_nulls, is_null, locate_list, read_number, read_words
from ordmap_polars._kernels.entries import reserve_filled_masses, scatter_entries
from ordmap_polars._kernels.lookup import find_label, find_value
from ordmap_polars._kernels.records import (
    BLOCK_SIZE,
    ColumnView,
    KernelArguments,
    KeyCache,
    get_layout,
)
from ordmap_polars._kernels.spelling_filter import has_label_prefix


@outlined_kernel
def identify_rejected_labels(
    arguments: KernelArguments, labels: ColumnView, start: int, length: int
) -> int:
    """Pass an invalid row's unmatched labels to Python after all, for the error message."""
    for entry in range(length):
        if arguments.entry_indices[entry] == codes.OUTSIDE_INDEX:
            code = find_value(arguments.label_cache, labels, labels.storage, start + entry, False)
            if code == codes.FAILED_INDEX:
                return codes.CALLBACK_FAILED
            arguments.entry_indices[entry] = code
    return codes.OUTSIDE_SCALE


@kernel
def load_tokens(
    cache: KeyCache, entries: ColumnView, labels: ColumnView, start: int, indices: Span[int]
) -> bool:
    """Fill up to `BLOCK_SIZE` label indices. Return False if a callback has failed.

    Most of an LLM's tokens are outside the scale. A branch on each would be mispredicted, so a
    first pass sets a bit for each that needs a lookup.
    """
    remaining = 0
    for entry in range(len(indices)):
        view, _ = read_words(labels, codes.STRING_VIEW, start + entry)
        remaining |= select(has_label_prefix(cache.spellings, view), 1, 0) << entry
        indices[entry] = codes.OUTSIDE_INDEX
    if labels.validity:
        remaining |= find_nulls(labels, start, len(indices))
    if entries.validity:  # the label of a null entry is arbitrary
        remaining &= ~find_nulls(entries, start, len(indices))
    while remaining:
        entry = find_lowest_bit(remaining)
        remaining &= remaining - 1
        indices[entry] = find_label(cache, labels, codes.STRING_VIEW, start + entry)
        if indices[entry] == codes.FAILED_INDEX:
            return False
    return True


@kernel
def load_pairs(arguments: KernelArguments, row: int) -> int:
    layout, columns = get_layout(arguments), arguments.columns
    last = len(columns) - 1
    lists, entries, labels, values = columns[0], columns[last - 2], columns[last - 1], columns[last]
    if is_null(lists, row):
        return codes.NULL
    start, length = locate_list(layout, lists, row)
    if length > MAX_LABELS:
        return codes.TOO_LONG
    cache, null_count = arguments.label_cache, 0
    has_many_tokens = cache.filtered_keys == codes.STRING_KEYS
    if has_many_tokens:
        for first in range(0, length, BLOCK_SIZE):
            indices = slice_span(arguments.entry_indices, first, min(length - first, BLOCK_SIZE))
            if not load_tokens(cache, entries, labels, start + first, indices):
                return codes.CALLBACK_FAILED
    for entry in range(length):
        index = start + entry
        if is_null(entries, index) or is_null(values, index):
            arguments.entry_values[entry], arguments.entry_indices[entry] = 0.0, codes.BLANK_INDEX
            null_count += 1
            continue
        if not has_many_tokens:
            label_index = find_label(cache, labels, layout.label_storage, index)
            if label_index == codes.FAILED_INDEX:
                return codes.CALLBACK_FAILED
            arguments.entry_indices[entry] = label_index
        arguments.entry_values[entry] = read_number(values, layout.value_storage, index)
    status = scatter_entries(arguments, length, null_count, layout.is_logprobs != 0)
    if status == codes.OUTSIDE_SCALE and arguments.plan.is_strict:
        return identify_rejected_labels(arguments, labels, start, length)
    return status


@kernel
def count_answers(arguments: KernelArguments, start: int, count: int) -> int:
    """Give each answer one unit of mass. Null, blank and `missing` answers get none."""
    labels, storage = (
        arguments.columns[len(arguments.columns) - 1],
        get_layout(arguments).label_storage,
    )
    masses = reserve_filled_masses(arguments, 0.0)
    for index in range(start, start + count):
        label_index = find_label(arguments.label_cache, labels, storage, index)
        if label_index >= 0:
            masses[label_index] += 1
        elif label_index <= codes.OUTSIDE_INDEX:
            arguments.entry_indices[0], arguments.row_length = label_index, 1
            return codes.OUTSIDE_SCALE
        elif label_index == codes.FAILED_INDEX:
            return codes.CALLBACK_FAILED
    return codes.VALID


@kernel
def load_answer(arguments: KernelArguments, row: int) -> int:
    return count_answers(arguments, row, 1)


@kernel
def load_answer_list(arguments: KernelArguments, row: int) -> int:
    if is_null(arguments.columns[0], row):
        return codes.NULL
    start, length = locate_list(get_layout(arguments), arguments.columns[0], row)
    return count_answers(arguments, start, length)


# The unrolled path's abstract kernels. See `driver` for their contracts.


@kernel
def find_known_answers(
    arguments: KernelArguments, first_row: int, count: int
) -> tuple[int, bool, int]:
    labels, storage, known = arguments.columns[0], get_layout(arguments).label_storage, 0
    for index in range(count):
        label_index = find_label(arguments.label_cache, labels, storage, first_row + index)
        if label_index == codes.FAILED_INDEX:
            arguments.status = codes.CALLBACK_FAILED
            return 0, True, 0
        arguments.entry_indices[index] = label_index
        known |= select(label_index >= 0, 1, 0) << index
    return known, True, 0


@kernel
def gather_answer(arguments: KernelArguments, start: int, masses: Span[float]) -> None:
    label_index = arguments.entry_indices[start]
    for index in range(len(masses)):
        masses[index] = select(index == label_index, 1.0, 0.0)
