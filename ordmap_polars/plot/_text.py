"""Passes users' text to Vega as data only, never as a field, an object key or an expression.

A category reaches a chart as a key: its zero-padded index, then its text. Keys sort in index order,
are distinct where texts are equal, and cannot be a JavaScript property such as `constructor`.
"""

import re
from collections.abc import Iterable
lazy import textwrap

#: An estimate of the mean width of a character, in pixels.
CHARACTER_WIDTH = 6
LINE_HEIGHT = 12
_MAX_LINE_COUNT = 3
_MAX_UNBROKEN_WORD_LENGTH = 30
_TITLE_LINE_LENGTH = 70
_INDEX_LENGTH = 7
_OBJECT_PROPERTY_PATTERN = (
    r"constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
    r"|__\w+__"
)
#: Control characters but tab and line breaks, surrogates, and XML's two forbidden noncharacters.
_UNPRINTABLE_PATTERN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"

#: The Vega expression for the index in a key.
INDEX_EXPRESSION = f"toNumber(slice(datum.value, 0, {_INDEX_LENGTH}))"
#: The Vega expression that turns a key into the lines of an axis, legend or header label.
LABEL_EXPRESSION = rf"split(replace(slice(datum.value, {_INDEX_LENGTH}), /<\u2060/g, '<'), '\n')"
#: The Vega expression that centres a label's lines on its band. Vega centres only the first.
OFFSET_EXPRESSION = f"{-LINE_HEIGHT / 2} * (length({LABEL_EXPRESSION}) - 1)"


def escape_text(text: str) -> str:
    """Return text that is valid in SVG and inert in HTML.

    A PNG is rendered from SVG, and a character that XML forbids aborts the process, so it becomes
    its Python escape sequence. Altair writes the specification into a script element unescaped,
    where `</` and `<!` are markup, so an invisible word joiner splits them.
    """
    text = re.sub(_UNPRINTABLE_PATTERN, lambda match: ascii(match[0])[1:-1], text)
    return re.sub(r"<(?=[/!])", "<\u2060", text)


def create_title(text: str, line_length: int = _TITLE_LINE_LENGTH) -> list[str] | None:
    """Return a title's lines. Vega fails on a property's name, so that gets a word joiner."""
    if re.fullmatch(_OBJECT_PROPERTY_PATTERN, text.strip()):
        return [f"{text.strip()}\u2060"]
    return wrap_text(text, line_length) or None


def create_keys(texts: Iterable[str], line_length: int) -> list[str]:
    """Return a key for each text, wrapped to `line_length` characters."""
    return [
        f"{index:0{_INDEX_LENGTH}}" + "\n".join(wrap_text(text, line_length))
        for index, text in enumerate(texts)
    ]


def count_lines(keys: Iterable[str]) -> int:
    """Return the greatest line count of any key."""
    return 1 + max(key.count("\n") for key in keys)


def measure_width(keys: Iterable[str]) -> int:
    """Return the estimated width of the longest line of any key, in pixels."""
    lines = [line for key in keys for line in key[_INDEX_LENGTH:].split("\n")]
    return CHARACTER_WIDTH * max(map(len, lines))


def wrap_text(text: str, line_length: int) -> list[str]:
    """Return escaped lines. Long text gets longer lines: truncation could make two labels equal."""
    words = escape_text(text).split()
    text = " ".join(words)
    word_length = min(max(map(len, words), default=0), _MAX_UNBROKEN_WORD_LENGTH)
    line_length = max(line_length, word_length, len(text) // _MAX_LINE_COUNT)
    while len(lines := textwrap.wrap(text, line_length)) > _MAX_LINE_COUNT:
        line_length += 1 + line_length // 4
    return lines
