"""Decodes the bytes that kernels look up: labels, and the field names of pairs in text."""

import ctypes
import struct
lazy import ast
lazy import json
lazy import re
lazy from decimal import Decimal

from ordmap_polars._core.column_types import UNSIGNED_STORAGES, ColumnType
from ordmap_polars._kernels import codes, text
from ordmap_polars._labels.pairs import FieldType, select_pair_fields

_FIELD_TYPES: dict[int, FieldType] = {
    text.TEXT_FIELD: "text",
    text.INTEGER_FIELD: "integer",
    text.FLOAT_FIELD: "float",
    text.OTHER_FIELD: "other",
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
    try:
        if token.startswith('"'):
            return json.loads(token, strict=False)
        # Any other escape would make Python's parser warn.
        is_literal = re.fullmatch(r"'([^'\\]|\\[\\'ntrxuU])*'", token)
        return ast.literal_eval(token) if is_literal else token
    except ValueError, SyntaxError:
        return token


def resolve_pair_fields(kind: str, key: bytes, _: bool) -> tuple[int, object]:
    """Select the label and the number among the fields that `text.scan_pair` lists."""
    fields = [
        (str(decode_token(name)), _FIELD_TYPES[type_code[0]])
        for name, type_code in re.findall(rb"([^\0-\3]+)([\0-\3])", key)
    ]
    label_index, number_index = select_pair_fields(fields, kind)
    return label_index * text.MAX_PAIR_FIELDS + number_index, None
