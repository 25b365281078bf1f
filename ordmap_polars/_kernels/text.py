"""Loads text: a printed list of numbers, or else what `keyed_text` reads."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._kernels import codes, tokens
from ordmap_polars._kernels.columns import is_null, read_string
from ordmap_polars._kernels.keyed_text import load_keyed_text, scan_key
from ordmap_polars._kernels.positional import gather_list, reserve_masses
from ordmap_polars._kernels.records import KernelArguments
from ordmap_polars._kernels.tokens import (
    NO_MATCH,
    has_only_digits,
    peek_byte,
    scan_value,
    skip_spaces,
)
from ordmap_polars._kernels.validation import validate_length


@outlined_kernel
def load_number_list(
    arguments: KernelArguments, text: Span[UInt8], index: int, closing: int
) -> int:
    length = null_count = comma_count = previous_start = 0
    while peek_byte(text, index) != closing:
        stop, value, is_null_value = scan_value(text, index)
        if stop == NO_MATCH:
            return codes.UNREADABLE_TEXT
        if length == MAX_LABELS:
            return codes.TOO_LONG
        arguments.entry_values[length] = value
        length += 1
        null_count += is_null_value

        following = skip_spaces(text, stop)
        if stop - index == 3 and text[index - 1] == tokens.COMMA:
            # In [1,200, 300] and [300, 1,200], a comma may be a thousands separator.
            precedes_space = peek_byte(text, stop) == tokens.COMMA and (
                skip_spaces(text, stop + 1) > stop + 1
            )
            follows_space = (
                length > 2
                and text[previous_start - 1] != tokens.COMMA
                and has_only_digits(text, previous_start, index - 1)
            )
            if (precedes_space or follows_space) and has_only_digits(text, index, stop):
                return codes.UNREADABLE_TEXT
        has_comma = peek_byte(text, following) == tokens.COMMA
        if has_comma or peek_byte(text, following) != closing:
            comma_count += has_comma
            # One kind of separator per list: in [0,1 0,9] the commas are decimal points.
            if comma_count != length * has_comma or (following == stop and not has_comma):
                return codes.UNREADABLE_TEXT
        previous_start, index = index, skip_spaces(text, following + has_comma)
    if skip_spaces(text, index + 1) != len(text):
        return codes.UNREADABLE_TEXT
    status = validate_length(arguments, length, null_count, True)
    if status == codes.VALID:
        gather_list(
            arguments, arguments.parsed_values, 0, length, False, reserve_masses(arguments, length)
        )
    return status


@kernel
def load_text(arguments: KernelArguments, row: int) -> int:
    if is_null(arguments.columns[0], row):
        return codes.NULL
    arguments.has_logprob_pairs = 0
    text = read_string(arguments.columns[0], row)
    index = skip_spaces(text, 0)
    opening = peek_byte(text, index)
    index = skip_spaces(text, index + 1)
    if opening == tokens.OPEN_BRACE:
        _, value_start = scan_key(text, index)
        closing, is_keyed = tokens.CLOSE_BRACE, value_start != NO_MATCH
    elif opening == tokens.OPEN_BRACKET:
        closing, is_keyed = tokens.CLOSE_BRACKET, peek_byte(text, index) == tokens.OPEN_BRACE
    elif opening == tokens.OPEN_PARENTHESIS:
        closing, is_keyed = tokens.CLOSE_PARENTHESIS, False
    else:
        return memory.select(opening == tokens.END, codes.NULL, codes.UNREADABLE_TEXT)
    if not is_keyed:
        return load_number_list(arguments, text, index, closing)
    status = load_keyed_text(arguments, text, index, closing, True)
    if status == codes.OUTSIDE_SCALE and arguments.plan.is_strict:
        # The error message names the labels that the spelling filter has rejected.
        return load_keyed_text(arguments, text, index, closing, False)
    return status
