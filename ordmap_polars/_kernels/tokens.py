"""Scans the tokens of JSON and of Python's and NumPy's printed lists.

Each kernel takes an index into the text and returns the index after its token, or NO_MATCH.
"""

import math

from ordmap_polars._compiler.intrinsics import load_word, select
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel

NO_MATCH = -1
END = -1

COMMA, COLON, POINT, MINUS, PLUS, BACKSLASH, ZERO = b",:.-+\\0"
DOUBLE_QUOTE, SINGLE_QUOTE = b"\"'"
OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE, OPEN_PARENTHESIS, CLOSE_PARENTHESIS = (
    b"[]{}()"
)
_SPACE, _TAB, _CARRIAGE_RETURN, _LOWER_A, _LOWER_E, _LOWER_Z = b" \t\raez"
_LOWER_CASE_BIT = 0x20
_EACH_BYTE = 0x0101010101010101
_INF, _INFINITY, _NAN, _NONE, _NULL, _NP, _NUMPY = (
    int.from_bytes(word)
    for word in (b"inf", b"infinity", b"nan", b"none", b"null", b"np", b"numpy")
)
_POWERS_OF_TEN = tuple(10.0**exponent for exponent in range(23))


@kernel
def peek_byte(text: Span[UInt8], index: int) -> int:
    return text[index] if 0 <= index < len(text) else END


@kernel
def is_space(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _CARRIAGE_RETURN


@kernel
def skip_spaces(text: Span[UInt8], index: int) -> int:
    while is_space(peek_byte(text, index)):
        index += 1
    return index


@kernel
def is_quote(byte: int) -> bool:
    return byte == DOUBLE_QUOTE or byte == SINGLE_QUOTE


@outlined_kernel
def scan_word(text: Span[UInt8], index: int) -> tuple[int, int]:
    """Scan letters, and return them in lower case as an integer; 0 if there are over 8."""
    word, start = 0, index
    while _LOWER_A <= peek_byte(text, index) | _LOWER_CASE_BIT <= _LOWER_Z:
        word = word << 8 | text[index] | _LOWER_CASE_BIT
        index += 1
    return index, select(index - start > 8, 0, word)


@kernel
def scan_digits(text: Span[UInt8], index: int, number: int) -> tuple[int, int, int]:
    """Append digits to `number`. Also return how many were left out, as it was full."""
    skipped_count = 0
    while index + 8 <= len(text) and index >= 0 and number < 10**10:
        # Eight digits at once: each byte is a digit if neither test sets its high half.
        digits = load_word(text, index) ^ (ZERO * _EACH_BYTE)
        if (digits | (digits + 6 * _EACH_BYTE)) & ~(0x0F * _EACH_BYTE):
            break
        pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
        quads = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF
        number = number * 10**8 + ((quads * 10_000 + (quads >> 32)) & 0xFFFFFFFF)
        index += 8
    while ZERO <= peek_byte(text, index) <= ZERO + 9:
        if number < 10**17:
            number = number * 10 + text[index] - ZERO
        else:
            skipped_count += 1
        index += 1
    return index, number, skipped_count


@kernel
def has_only_digits(text: Span[UInt8], start: int, stop: int) -> bool:
    index, _, _ = scan_digits(text, start, 0)
    return index == stop


@kernel
def scan_sign(text: Span[UInt8], index: int) -> tuple[int, int]:
    byte = peek_byte(text, index)
    return index + (byte == MINUS or byte == PLUS), select(byte == MINUS, -1, 1)


@outlined_kernel
def scan_number(text: Span[UInt8], index: int) -> tuple[int, float]:
    """Scan a decimal number, infinity or NaN. The value is within two units in the last place."""
    start, sign = scan_sign(text, index)
    index, mantissa, exponent = scan_digits(text, start, 0)
    digit_count = index - start
    if peek_byte(text, index) == POINT:
        stop, mantissa, skipped_count = scan_digits(text, index + 1, mantissa)
        digit_count += stop - index - 1
        exponent -= stop - index - 1 - skipped_count
        index = stop
    if digit_count == 0:
        index, word = scan_word(text, start)
        if word == _INF or word == _INFINITY:
            return index, sign * math.inf
        return select(word == _NAN, index, NO_MATCH), math.nan
    if peek_byte(text, index) | _LOWER_CASE_BIT == _LOWER_E:
        start, exponent_sign = scan_sign(text, index + 1)
        index, written_exponent, _ = scan_digits(text, start, 0)
        if index == start:
            return NO_MATCH, math.nan
        exponent += exponent_sign * written_exponent

    value = float(sign * mantissa)
    if mantissa == 0:
        return index, 0.0
    if -len(_POWERS_OF_TEN) < exponent <= 0:
        return index, value / _POWERS_OF_TEN[-exponent]
    # In two steps, as one power could underflow where the value does not.
    first_exponent = select(exponent < -300, -300, exponent)
    return index, value * 10.0 ** float(exponent - first_exponent) * 10.0 ** float(first_exponent)


@kernel
def scan_value(text: Span[UInt8], index: int) -> tuple[int, float, bool]:
    """Scan a number, a NumPy scalar such as np.float64(0.5), or a null. Also return if null."""
    stop, value = scan_number(text, index)
    if stop != NO_MATCH:
        return stop, value, False
    stop, word = scan_word(text, index)
    if word == _NONE or word == _NULL:
        return stop, 0.0, True
    if (word == _NP or word == _NUMPY) and peek_byte(text, stop) == POINT:
        stop, _ = scan_word(text, stop + 1)
        stop, _, _ = scan_digits(text, stop, 0)
        if peek_byte(text, stop) == OPEN_PARENTHESIS:
            stop, value = scan_number(text, stop + 1)
            if peek_byte(text, stop) == CLOSE_PARENTHESIS:
                return stop + 1, value, False
    return NO_MATCH, 0.0, False


@kernel
def skip_string(text: Span[UInt8], index: int) -> int:
    quote = text[index]
    index += 1
    while peek_byte(text, index) != quote:
        if index >= len(text):
            return NO_MATCH
        index += 1 + (text[index] == BACKSLASH)
    return index + 1


@outlined_kernel
def skip_token(text: Span[UInt8], start: int) -> int:
    """Skip a string, a bare word or number, or a nested value, whose content is not checked."""
    index = stop = start
    depth = 0
    while True:
        index = skip_spaces(text, index)
        byte = peek_byte(text, index)
        is_closing = byte == CLOSE_BRACKET or byte == CLOSE_BRACE or byte == CLOSE_PARENTHESIS
        if byte == END:
            return NO_MATCH
        if depth == 0 and (is_closing or byte == COMMA or byte == COLON):
            return select(stop > start, stop, NO_MATCH)
        depth += byte == OPEN_BRACKET or byte == OPEN_BRACE or byte == OPEN_PARENTHESIS
        depth -= is_closing
        index = stop = skip_string(text, index) if is_quote(byte) else index + 1
