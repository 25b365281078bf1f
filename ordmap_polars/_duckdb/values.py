"""Converts DuckDB's values to Python's, and labels to their bytes in a vector."""

import ctypes
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ordmap_polars._compiler.language import Span, create_span
from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.column_types import STORAGE_WIDTHS, UNSIGNED_STORAGES, ColumnType
from ordmap_polars._duckdb.library import String, get_output, own_handle, render_text
from ordmap_polars._kernels import codes

#: A longer list is refused whatever its further elements are, so they are not read.
_MAX_ELEMENT_COUNT = MAX_LABELS + 10


@dataclass(frozen=True, repr=False)
class SqlText:
    """A value that no argument accepts, or a row, as DuckDB prints it."""

    text: str

    def __repr__(self) -> str:
        return self.text


def read_value(handle: int, value_type: ColumnType) -> Any:
    """Return a hashable value: a list becomes a tuple, and a map or struct a frozendict."""
    if get_output("value_is_null", handle, output_type=ctypes.c_bool):
        return None
    if value_type.children:
        return _read_nested(handle, value_type)
    if value_type.category == "text":
        return get_output("value_get_varchar", handle, output_type=String)
    if value_type.storage == codes.FLOAT64:
        return get_output("value_get_double", handle, output_type=ctypes.c_double)
    text = render_text("value_to_string", handle)
    match value_type.category:
        case "integer":
            return int(text)
        case "float":
            return Decimal(text) if value_type.decimal_scale else float(text)
        case "enum":
            return text
        case "boolean":
            return text == "true"
    return SqlText(text)


def _read_nested(handle: int, value_type: ColumnType) -> Any:
    is_map = value_type.category == "map"
    types = value_type.children[0].children if is_map else value_type.children
    children = []
    count = get_output("value_get_child_count", handle)
    for index in range(min(count, _MAX_ELEMENT_COUNT * len(types))):
        with own_handle("value", get_output("value_get_child", handle, index)) as child:
            children.append(read_value(child, types[index % len(types)]))
    if is_map:
        return frozendict(zip(children[::2], children[1::2], strict=True))
    if value_type.category == "struct":
        return frozendict(zip(value_type.names, children, strict=True))
    return tuple(children)


def read_cell(vector: int, row: int, value_type: ColumnType) -> Any:
    with own_handle("value", get_output("vector_get_value", vector, row)) as value:
        return read_value(value, value_type)


def format_cell(vector: int, row: int, value_type: ColumnType) -> object:
    """Return a value whose repr shows the cell in a message."""
    with own_handle("value", get_output("vector_get_value", vector, row)) as value:
        text = render_text("value_to_string", value)
    return text if value_type.category == "text" else SqlText(text)


def encode_labels(labels: Sequence[Any], label_type: ColumnType) -> tuple[bytes, Span[Any]]:
    """Return the labels' bytes, and the text that the long strings among them point to."""
    if label_type.category != "text":
        if label_type.category == "enum":
            indices = {name: index for index, name in enumerate(label_type.names)}
            labels = [indices[label] for label in labels]
        return b"".join(_encode_number(label, label_type) for label in labels), create_span(
            "B", b""
        )
    texts = [label.encode() for label in labels]
    long_texts = create_span(
        "B", b"".join(text for text in texts if len(text) > codes.MAX_INLINE_STRING_SIZE)
    )
    encoded, address = [], long_texts.address
    for text in texts:
        if len(text) <= codes.MAX_INLINE_STRING_SIZE:
            encoded.append(struct.pack("<I12s", len(text), text))
        else:
            encoded.append(struct.pack("<I4sq", len(text), text[:4], address))
            address += len(text)
    return b"".join(encoded), long_texts


def _encode_number(number: Any, number_type: ColumnType) -> bytes:
    storage = number_type.storage
    if storage in (codes.FLOAT64, codes.FLOAT32):
        return struct.pack("<d" if storage == codes.FLOAT64 else "<f", number)
    unscaled = int(Fraction(number) * 10**number_type.decimal_scale)
    return unscaled.to_bytes(
        STORAGE_WIDTHS[storage], "little", signed=storage not in UNSIGNED_STORAGES
    )
