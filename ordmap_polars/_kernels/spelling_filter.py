"""Rejects most spellings that match no label, without a call to Python.

There are two tests, whose tables `_core/spelling_filter.py` derives from the spelling rules. One
reads a spelling's first two bytes. The other adds up its characters' weights: all spellings of a
label have the same sum, its signature.
"""

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel
from ordmap_polars._kernels import tokens
from ordmap_polars._kernels.records import SpellingFilter
from ordmap_polars._kernels.tokens import peek_byte

# A character's word: its weight, and three flags. A word of 0 rejects nothing.
WEIGHT_BIT_COUNT = 24
IS_KNOWN = 1 << 24
CAN_BE_IN_NUMBER = 1 << 25
CAN_BE_IN_INTEGER = 1 << 26
#: Planes 0 to 2 of Unicode. Any character past them reads the last word, which is 0.
CHARACTER_COUNT = 0x30001

_UNKNOWN_CHARACTER = CHARACTER_COUNT - 1
_SPACE, _LOWER_A, _LOWER_F, _LOWER_N, _LOWER_R, _LOWER_T, _LOWER_U = b" afnrtu"


@kernel
def get_character_word(spellings: SpellingFilter, code_point: int) -> int:
    return spellings.characters[min(code_point, _UNKNOWN_CHARACTER)]


@kernel
def has_label_prefix(spellings: SpellingFilter, view: int) -> bool:
    """Test the first word of a string view, which holds its size and its first four bytes."""
    first_bytes = (view >> 32) & ~(-1 << 8 * min(view & 0xFFFFFFFF, 4))
    first_bytes = select(first_bytes & 0xFF == _SPACE, first_bytes >> 8, first_bytes)
    return spellings.prefixes[first_bytes & 0xFFFF] != 0


@kernel
def decode_utf8(text: Span[UInt8], index: int) -> tuple[int, int]:
    """Return the code point and the size of a character that is not ASCII."""
    first = text[index]
    size = 2 + (first >= 0xE0) + (first >= 0xF0)
    code_point = first & (0x7F >> size)
    for offset in range(1, size):
        code_point = code_point << 6 | peek_byte(text, index + offset) & 0x3F
    return code_point, size


@kernel
def has_signature(spellings: SpellingFilter, total: int) -> bool:
    bit = total & (8 * len(spellings.signatures) - 1)
    return (spellings.signatures[bit >> 3] >> (bit & 7)) & 1 != 0


@kernel
def decode_escape(text: Span[UInt8], index: int, quote: int) -> tuple[int, int]:
    """Return the code point of a common escape after its backslash, and its size with that."""
    byte = peek_byte(text, index)
    if byte == quote or byte == tokens.BACKSLASH:
        return byte, 2
    if byte == _LOWER_N or byte == _LOWER_R or byte == _LOWER_T:
        return _SPACE, 2
    if byte != _LOWER_U:
        return _UNKNOWN_CHARACTER, 2
    code_point = 0
    for offset in range(1, 5):
        digit = peek_byte(text, index + offset)
        if tokens.ZERO <= digit <= tokens.ZERO + 9:
            code_point = 16 * code_point + digit - tokens.ZERO
        elif _LOWER_A <= digit <= _LOWER_F:
            code_point = 16 * code_point + digit - _LOWER_A + 10
        else:
            return _UNKNOWN_CHARACTER, 2
    return code_point, 6


@outlined_kernel
def is_unmatched_text(spellings: SpellingFilter, text: Span[UInt8], quote: int) -> bool:
    """`quote` is the byte that enclosed the text, which may then hold escapes, or else 0."""
    index, total, flags = 0, 0, -1
    while index < len(text):
        code_point, size = text[index], 1
        if code_point >= 0x80:
            code_point, size = decode_utf8(text, index)
        elif code_point == tokens.BACKSLASH and quote:
            code_point, size = decode_escape(text, index + 1, quote)
        word = get_character_word(spellings, code_point)
        total += word
        flags &= word
        index += size
    # Rounding and exponents change the digits of a number that is not a plain integer.
    can_be_float = flags & (CAN_BE_IN_NUMBER | CAN_BE_IN_INTEGER) == CAN_BE_IN_NUMBER
    return flags & IS_KNOWN != 0 and not can_be_float and not has_signature(spellings, total)


@kernel
def is_unmatched_integer(spellings: SpellingFilter, number: int) -> bool:
    """Test a token id. A number that is not positive is left to Python."""
    total = 0
    while number > 0:
        total += get_character_word(spellings, tokens.ZERO + number % 10)
        number //= 10
    return not has_signature(spellings, total)
