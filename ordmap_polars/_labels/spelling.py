"""Text operations on labels and field names. `sql/ordmap.sql` restates these rules."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

#: How many texts a cache holds. The scales of a `labels` column share most of their labels.
LABEL_CACHE_SIZE = 4096

_NUMBER = r"(?ai)[+-]?(\d++\.?+\d*+|\.\d++)(e[+-]?\d++)?"  # possessive, so linear
_INTEGER = r"(?a)(?:\+|(-))?0*([1-9]\d*)(?:\.0*)?"
_APOSTROPHES = "['`\u00b4\u02bc\u2018\u2019]"
# SentencePiece and byte-level BPE tokenizers write a space as one of these.
_WORD_MARKERS = "[\u2581\u0120]"


def normalize_label(text: str) -> str:
    """Return a key that is equal for all spellings of a label."""
    text = re.sub(_WORD_MARKERS, " ", unicodedata.normalize("NFC", text)).strip()
    if integer := re.fullmatch(_INTEGER, text):
        text = f"{integer[1] or ''}{integer[2]}.0"  # float() would merge large integers
    elif re.fullmatch(_NUMBER, text):
        text = repr(float(text) + 0.0)  # adding zero turns -0.0 into 0.0
    text = re.sub(_APOSTROPHES, "", text.lower()).replace("\u03c2", "\u03c3")  # final sigma
    return re.sub(r"[\s_.]+", " ", text).strip()


def fold_text(text: str) -> str:
    """Return `text` without case and accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(char for char in decomposed if not unicodedata.combining(char)).lower()


@lru_cache(maxsize=LABEL_CACHE_SIZE)
def extract_words(text: str) -> str:
    """Return the letters of `text` as lowercase words: `P(veryLow)` gives `p very low`."""
    text = re.sub("([a-z])([A-Z])", r"\1 \2", re.sub(_APOSTROPHES, "", text))
    return re.sub(r"[\W\d_]+", " ", text.lower()).strip()


def measure_affixes(names: Sequence[str]) -> tuple[int, int]:
    """Return the lengths of the common prefix and the common suffix."""
    keys = [name.lower().replace("_", " ").replace(".", " ") for name in names]
    return _measure_prefix(keys), _measure_prefix([key[::-1] for key in keys])


def strip_affixes(names: Sequence[str]) -> list[str]:
    """Return each name without the common prefix and the common suffix."""
    prefix_length, suffix_length = measure_affixes(names)
    return [name[prefix_length : max(len(name) - suffix_length, 0)] for name in names]


def strip_common_words(phrases: Sequence[str]) -> list[str]:
    """Return each phrase without the words that all start or end with."""
    padded = [f" {phrase} " for phrase in phrases]
    prefix_length, suffix_length = measure_affixes(padded)
    start = padded[0].rindex(" ", 0, prefix_length)
    suffix = padded[0][-suffix_length:]
    end = suffix.index(" ") - len(suffix)
    return [text[start:end].strip() for text in padded]


def parse_integer(text: str) -> int | None:
    """Return the integer that `text` spells, as `4` and `4.0` do, or None."""
    match = re.fullmatch(r"([+-]?[0-9]{1,18})(\.0*)?", text.strip())
    return int(match[1]) if match else None


def find_numbers(text: str) -> list[float]:
    """Return the numbers in `text`. A hyphen after a letter or digit is not a sign."""
    if re.fullmatch(_NUMBER, text):
        return [float(text)]
    text = re.sub(r"([^\W_])-", r"\1 ", re.sub(r",([0-9]{3})", r"\1", text))
    return [float(number) for number in re.findall(r"-?[0-9]+(?:\.[0-9]+)?", text)]


def extract_numbers(names: Sequence[str]) -> list[float | None]:
    """Return each name's first number after the common prefix."""
    prefix = names[0][: measure_affixes(names)[0]].rstrip("0123456789.,")
    start = len(re.sub(r"(^|[\W_])-$", r"\1", prefix))
    return [next(iter(find_numbers(name[start:])), None) for name in names]


def extract_letters(names: Sequence[str]) -> list[str] | None:
    """Return the single letter in which the names differ, or None if they differ otherwise."""
    letters = [stem.lower() for stem in strip_affixes(names)]
    return letters if all(re.fullmatch("[a-z]", letter) for letter in letters) else None


def is_consecutive(numbers: Sequence[float]) -> bool:
    """Return whether each number is one more than its predecessor."""
    return all(number == numbers[0] + index for index, number in enumerate(numbers))


def is_alphabetical(names: Sequence[str]) -> bool:
    """Return whether `names` is sorted by code point, or without case and accents."""
    return any(keys == sorted(keys) for keys in (list(names), [*map(fold_text, names)]))


def _measure_prefix(texts: list[str]) -> int:
    characters = zip(min(texts), max(texts), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], characters))
