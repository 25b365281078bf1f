"""Error messages with lists and mappings of labels that can be pasted into Python or SQL."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from string.templatelib import Interpolation, Template

from ordmap_polars.exceptions import OrdmapError

#: A longer literal is abridged, like any other value in a message.
_MAX_LITERAL_LENGTH = 4000


def create_error[E: OrdmapError](error_type: type[E], message: Template) -> E:
    """Return an error in which each `{value:literal}` is in the syntax of the message's engine."""
    error = error_type(Template(*_expand_literals(message, repr)))
    error.sql_message = error_type(Template(*_expand_literals(message, _format_sql))).sql_message
    return error


def _expand_literals(
    message: Template, format_literal: Callable[[object], str]
) -> Iterator[str | Interpolation[object]]:
    for part in message:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, Template):
            yield from _expand_literals(part.value, format_literal)
        elif part.format_spec != "literal":
            yield part
        elif len(text := format_literal(part.value)) > _MAX_LITERAL_LENGTH:
            yield Interpolation(text)
        else:  # each interpolation is abridged on its own
            yield from map(Interpolation, text)


def _format_sql(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, Mapping):
        entries = zip(_format_sql_items([*value]), map(_format_sql, value.values()), strict=True)
        return "MAP {" + ", ".join(f"{code}: {name}" for code, name in entries) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(_format_sql_items(value)) + "]"
    return str(value)


def _format_sql_items(items: Sequence[object]) -> list[str]:
    """The elements of a SQL list have one type, so numbers beside text become text."""
    has_text = any(isinstance(item, str) for item in items)
    return [_format_sql(str(item) if has_text else item) for item in items]
