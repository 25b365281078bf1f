"""Decodes the bytes that kernels look up: labels, and the field names of pairs in text."""

import ctypes
import struct
from contextlib import suppress
lazy import ast
lazy import json
lazy import re
lazy from decimal import Decimal

from ordmap_polars._core.column_types import UNSIGNED_STORAGES, ColumnType
from ordmap_polars._kernels import codes, keyed_text
from ordmap_polars._labels.pairs import Fields, FieldType

_FIELD_TYPES: dict[int, FieldType] = {
    keyed_text.TEXT_FIELD: "text",
    keyed_text.INTEGER_FIELD: "integer",
    keyed_text.FLOAT_FIELD: "float",
    keyed_text.OTHER_FIELD: "other",
}


def decode_value(column_type: ColumnType, key: bytes, is_inline: bool) -> object:
    """Decode what `read_words` or `read_string` gave for a column of labels."""
    storage = column_type.storage
    if storage in (codes.STRING_VIEW, codes.STRING_POINTER):
        return (key[4 : 4 + key[0]] if is_inline else key).decode(errors="replace")
    if storage == codes.FLOAT64:
        return struct.unpack_from("<d", key)[0]
    if storage == codes.FLOAT32:
        return shorten_float32(struct.unpack_from("<f", key)[0])
    size = 16 if storage in (codes.INT128, codes.UINT128) else 8
    number = int.from_bytes(key[:size], "little", signed=storage not in UNSIGNED_STORAGES)
    if column_type.category == "boolean":
        return bool(number)
    if column_type.category == "enum":
        return column_type.names[number]
    return (
        Decimal(f"{number}e-{column_type.decimal_scale}") if column_type.decimal_scale else number
    )


def shorten_float32(value: float) -> float:
    """Return the shortest decimal that rounds to this float32, so that 0.1 matches 0.1."""
    candidates = (float(f"{value:.{digit_count}g}") for digit_count in range(1, 10))
    return next((short for short in candidates if ctypes.c_float(short).value == value), value)


def decode_token(key: bytes, _: bool = False) -> object:
    """Decode a string or a bare word in JSON or Python syntax."""
    token = key.decode(errors="replace")
    if token in ("null", "None"):
        return None
    if scalar := re.fullmatch(r"(?:np|numpy)\.\w+\((.+)\)", token):
        token = scalar[1]
    if token.startswith('"'):
        with suppress(ValueError):
            return json.loads(token, strict=False)
    # Python prints text with an apostrophe in double quotes. Other escapes make its parser warn.
    if re.fullmatch(r"""(['"])(?:(?!\1)[^\\]|\\[\\'"ntrxuU])*+\1""", token):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(token)
    return token


def decode_pair_fields(key: bytes) -> Fields:
    """Decode the names and types that `keyed_text.scan_pair` lists."""
    fields, offset = [], 0
    while offset < len(key):
        type_code, size = struct.unpack_from("<BH", key, offset)
        offset += keyed_text.FIELD_HEADER_SIZE + size
        fields.append((str(decode_token(key[offset - size : offset])), _FIELD_TYPES[type_code]))
    return fields
