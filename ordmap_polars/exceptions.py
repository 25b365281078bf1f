"""The errors that this package raises. All derive from `ValueError`."""

import re
from collections.abc import Callable
from string.templatelib import Template

__all__ = [
    "ArgumentError",
    "ColumnTypeError",
    "InvalidRowError",
    "LimitError",
    "OrdmapError",
    "ScaleError",
]

_MAX_VALUE_LENGTH = 200


class OrdmapError(ValueError):
    """The base class. The message names the cause and a remedy.

    A template's literal text is in Python's syntax, and `sql_message` respells it for SQL. Its
    interpolations are users' data: they are abridged, and never respelled.
    """

    def __init__(self, message: str | Template) -> None:
        super().__init__(_render_message(message, str))
        self.sql_message = _render_message(message, _respell_for_sql)


class ArgumentError(OrdmapError):
    """An argument has a wrong type or value."""


class ColumnTypeError(OrdmapError):
    """A column's type does not fit the function or its `kind`."""


class ScaleError(OrdmapError):
    """The scale is absent, has an ambiguous order, or does not match the column."""


class InvalidRowError(OrdmapError):
    """A row's values, answer, truth or weight are invalid."""


class LimitError(OrdmapError):
    """The input exceeds a documented limit."""


def _render_message(message: str | Template, respell: Callable[[str], str]) -> str:
    if isinstance(message, str):
        return message
    parts = []
    for part in message:
        if isinstance(part, str):
            parts.append(respell(part))
        elif isinstance(part.value, Template):
            parts.append(_render_message(part.value, respell))
        else:
            value = repr(part.value) if part.conversion == "r" else part.value
            text = format(value, part.format_spec)
            is_long = len(text) > _MAX_VALUE_LENGTH
            parts.append(text[:_MAX_VALUE_LENGTH] + "..." if is_long else text)
    return "".join(parts)


def _respell_for_sql(text: str) -> str:
    text = re.sub(r"(?<=[a-z])=(?=\S|$)", " := ", text).replace('"', "'")
    return text.replace(":= False", ":= false").replace("get null", "get NULL")
