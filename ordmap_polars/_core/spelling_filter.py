"""Derives the tables of `_kernels/spelling_filter.py` from `normalize_label`.

A spelling's skeleton is its normalised text, decomposed, without the characters in which two
spellings of a label can differ. It is also the skeletons of its characters, put together, which
lets a kernel test it with tables.
"""

import ctypes
import re
import unicodedata
import zlib
from functools import cache, lru_cache
from itertools import product

from ordmap_polars._compiler.language import allocate_span, create_span
from ordmap_polars._kernels import spelling_filter as words
from ordmap_polars._kernels.records import SpellingFilter
from ordmap_polars._labels.spelling import normalize_label

_PAGE_SIZE = 256
_DIGITS = frozenset("123456789")  # those that a skeleton keeps
#: So about one unmatched spelling in this many reaches Python, or fewer.
_BITS_PER_SPELLING = 512
#: Diacritical marks can turn a G into the word marker U+0120; surrogates come in pairs.
_CONTEXT_DEPENDENT_RANGES = (range(0x300, 0x370), range(0xD800, 0xE000))
#: All threads and scales share this table, whose words change only from 0 to their final value.
_CHARACTERS = allocate_span(ctypes.c_uint32, words.CHARACTER_COUNT)


@lru_cache(maxsize=16)
def create_spelling_filter(spellings: tuple[str, ...]) -> SpellingFilter:
    """Return a filter that passes each other spelling of these, and blank text."""
    skeletons = {*map(_extract_skeleton, spellings), ""}
    bit_count = 1 << (_BITS_PER_SPELLING * len(skeletons)).bit_length()
    bit_count = min(bit_count, 1 << words.WEIGHT_BIT_COUNT)
    signatures = bytearray(bit_count // 8)
    for skeleton in skeletons:
        bit = _compute_signature(skeleton) % bit_count
        signatures[bit // 8] |= 1 << bit % 8
    spelling_filter = SpellingFilter()
    spelling_filter.attach(
        characters=_CHARACTERS,
        prefixes=create_span("B", _tabulate_prefixes(skeletons)),
        signatures=create_span("B", signatures),
    )
    return spelling_filter


def describe_characters(text: str) -> None:
    """Fill the table for the characters of `text`. Until then, kernels reject none of them."""
    for page in {ord(character) // _PAGE_SIZE for character in text}:
        _describe_page(page)


@cache  # all of Unicode would take a second
def _describe_page(page: int) -> None:
    table = _CHARACTERS.owner
    for code_point in range(page * _PAGE_SIZE, min((page + 1) * _PAGE_SIZE, len(table) - 1)):
        if not any(code_point in excluded for excluded in _CONTEXT_DEPENDENT_RANGES):
            table[code_point] = _describe_character(chr(code_point))


def _describe_character(character: str) -> int:
    skeleton = _extract_skeleton(character)
    word = words.IS_KNOWN
    if character in ".eE":
        word |= words.CAN_BE_IN_NUMBER
    elif not skeleton or character in _DIGITS:
        word |= words.CAN_BE_IN_NUMBER | words.CAN_BE_IN_INTEGER
    return word | _compute_signature(skeleton)


def _extract_skeleton(text: str) -> str:
    return re.sub("[ 0+-]", "", unicodedata.normalize("NFD", normalize_label(text)))


def _compute_signature(skeleton: str) -> int:
    """Return a sum, as normalisation can reorder combining marks."""
    # A checksum is linear in its input, and its square is not.
    weights = (zlib.crc32(ord(character).to_bytes(4)) ** 2 >> 24 for character in skeleton)
    return sum(weights) % (1 << words.WEIGHT_BIT_COUNT)


def _tabulate_prefixes(skeletons: set[str]) -> bytearray:
    """Mark each first byte + 256 * second byte with which one of the skeletons can be spelled."""
    prefixes = {skeleton[:length] for skeleton in skeletons for length in range(3)}
    table = bytearray(1 << 16)
    for first in (*range(0x80), *range(0xF0, 0x100)):  # before a mark, and past the first plane
        table[0x8000 + first :: 256] = b"\1" * 0x80
    initials = _list_initials()
    for first, second in product(range(0x80), repeat=2):
        # With U+0307 as the next character, a G is a word marker.
        prefix = initials[first] + ("" if second == ord("G") else initials[second])
        is_undecided = first in (0, ord("0")) or prefix[:1] in _DIGITS  # padding, or a number
        table[first + 256 * second] = is_undecided or prefix in prefixes
    for code_point, initial in enumerate(initials[0x80:], 0x80):
        if initial in prefixes:
            first, second, *_ = chr(code_point).encode(errors="surrogatepass")
            table[first + 256 * second] = True
    return table


@cache
def _list_initials() -> list[str]:
    """Return the start of the skeleton of each character in the first plane.

    It is empty for a mark, which normalisation can move, and for NUL, which pads short text.
    """
    characters = map(chr, range(1, 1 << 16))
    skeletons = _extract_skeleton("\0" + "\0".join(characters)).split("\0")
    return [text[0] if text and not unicodedata.combining(text[0]) else "" for text in skeletons]
