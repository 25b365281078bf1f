"""Loads the text of a map or of a list of pairs, in JSON or Python syntax."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._kernels import codes, tokens
from ordmap_polars._kernels.entries import scatter_entries
from ordmap_polars._kernels.lookup import find_bytes, find_text
from ordmap_polars._kernels.records import KernelArguments, get_layout
from ordmap_polars._kernels.tokens import (
    NO_MATCH,
    has_only_digits,
    peek_byte,
    scan_value,
    skip_spaces,
    skip_token,
)

#: The most fields that a pair may have.
MAX_PAIR_FIELDS = memory.STACK_WORD_COUNT
#: In a key of `field_cache`, a field is one of these bytes, two bytes of size, and its name.
TEXT_FIELD, INTEGER_FIELD, FLOAT_FIELD, OTHER_FIELD = range(4)
FIELD_HEADER_SIZE = 3
#: A value of `field_cache` has the indices of the number and the label as bytes, then this flag.
IS_LOGPROB_PAIR = 1 << 16


@kernel
def skip_separator(text: Span[UInt8], index: int, closing: int) -> int:
    """Return the index of the next element or of the closing bracket."""
    if index == NO_MATCH:
        return NO_MATCH
    index = skip_spaces(text, index)
    if peek_byte(text, index) == tokens.COMMA:
        return skip_spaces(text, index + 1)
    return memory.select(peek_byte(text, index) == closing, index, NO_MATCH)


@kernel
def scan_key(text: Span[UInt8], index: int) -> tuple[int, int]:
    """Return the end of a key, and the start of its value or NO_MATCH."""
    is_string = tokens.is_quote(peek_byte(text, index))
    stop = tokens.skip_string(text, index) if is_string else skip_token(text, index)
    colon = skip_spaces(text, stop)
    if peek_byte(text, colon) != tokens.COLON:
        return stop, NO_MATCH
    return stop, skip_spaces(text, colon + 1)


@kernel
def classify_field(text: Span[UInt8], start: int, stop: int) -> int:
    if tokens.is_quote(text[start]):
        return TEXT_FIELD
    if has_only_digits(text, start + (text[start] == tokens.MINUS), stop):
        return INTEGER_FIELD
    value_stop, _, _ = scan_value(text, start)
    return memory.select(value_stop == stop, FLOAT_FIELD, OTHER_FIELD)


@kernel
def scan_pair(
    arguments: KernelArguments, text: Span[UInt8], index: int
) -> tuple[int, int, int, bool]:
    """Return the end of an object or a negated status, and where its label and number start.

    Also return whether the number is named as a log-probability.
    """
    starts = memory.view_integers(memory.allocate_stack(), MAX_PAIR_FIELDS)
    key, size, field_count = arguments.text_buffer, 0, 0
    index = skip_spaces(text, index + 1)
    while peek_byte(text, index) != tokens.CLOSE_BRACE:
        name_stop, start = scan_key(text, index)
        stop = skip_token(text, start)
        name_size, name_offset = name_stop - index, size + FIELD_HEADER_SIZE
        if stop == NO_MATCH or field_count == MAX_PAIR_FIELDS or name_offset + name_size > len(key):
            return -codes.UNREADABLE_TEXT, 0, 0, False
        key[size] = classify_field(text, start, stop)
        key[size + 1], key[size + 2] = name_size & 0xFF, name_size >> 8
        for offset in range(name_size):
            key[name_offset + offset] = text[index + offset]
        size = name_offset + name_size
        starts[field_count] = start
        field_count += 1
        index = skip_separator(text, stop, tokens.CLOSE_BRACE)
    if field_count < 2:
        return -codes.UNREADABLE_TEXT, 0, 0, False
    fields = find_bytes(arguments.field_cache, memory.slice_span(key, 0, size))
    if fields < 0:
        arguments.entry_indices[0], is_failure = fields, fields == codes.FAILED_INDEX
        return -memory.select(is_failure, codes.CALLBACK_FAILED, codes.MALFORMED_PAIR), 0, 0, False
    return index + 1, starts[fields >> 8 & 0xFF], starts[fields & 0xFF], fields >= IS_LOGPROB_PAIR


@outlined_kernel
def load_keyed_text(
    arguments: KernelArguments, text: Span[UInt8], index: int, closing: int, can_reject: bool
) -> int:
    """Load {label: number, ...}, [pair, ...] or {key: pair, ...}."""
    length = null_count = logprob_count = 0
    while peek_byte(text, index) != closing:
        label_start = value_start = label_stop = index
        if closing == tokens.CLOSE_BRACE:
            label_stop, value_start = scan_key(text, index)
        if peek_byte(text, value_start) == tokens.OPEN_BRACE:
            stop, label_start, value_start, is_logprob = scan_pair(arguments, text, value_start)
            if stop < 0:
                return -stop
            logprob_count += is_logprob
            label_stop = skip_token(text, label_start)
            value_stop, value, is_null_value = scan_value(text, value_start)
        else:
            value_stop, value, is_null_value = scan_value(text, value_start)
            stop = value_stop
        index = skip_separator(text, stop, closing)
        if index == NO_MATCH or value_stop == NO_MATCH or label_stop <= label_start:
            return codes.UNREADABLE_TEXT
        if not get_layout(arguments).accepts_keys:
            return codes.UNEXPECTED_KEYS
        if length == MAX_LABELS:
            return codes.TOO_LONG
        label = memory.slice_span(text, label_start, label_stop - label_start)
        label_index = find_text(arguments.label_cache, label, can_reject)
        if label_index == codes.FAILED_INDEX:
            return codes.CALLBACK_FAILED
        arguments.entry_indices[length], arguments.entry_values[length] = label_index, value
        length += 1
        null_count += is_null_value
    if skip_spaces(text, index + 1) != len(text) or 0 < logprob_count < length:
        return codes.UNREADABLE_TEXT
    arguments.has_logprob_pairs = logprob_count > 0
    is_logprobs = logprob_count > 0 or get_layout(arguments).is_logprobs != 0
    return scatter_entries(arguments, length, null_count, is_logprobs)
