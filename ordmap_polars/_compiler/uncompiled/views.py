"""Spans, records and states as typed views of raw memory. Every index is checked."""

import ctypes
from functools import cache
from typing import Any, TypeAliasType, TypeVar, get_args, get_origin

import numpy as np

from ordmap_polars._compiler.language import Record, Span
from ordmap_polars._compiler.states import State, is_state, list_fields
from ordmap_polars._compiler.uncompiled.arithmetic import truncate_float, wrap_integer

_PLAIN_TYPES: dict[Any, Any] = {int: np.int64, float: np.float64}


@cache
def get_storage_type(hint: Any) -> Any:
    """Return the ctypes type that a scalar or a record has in memory."""
    if _is_record(hint):
        return hint
    if is_state(hint):
        return ctypes.c_double * hint.measure_size()
    if isinstance(hint, TypeAliasType) and not hasattr(np, hint.__name__.lower()):
        return get_storage_type(hint.__value__)
    return np.ctypeslib.as_ctypes_type(_PLAIN_TYPES.get(hint) or hint.__name__.lower())


class SpanView:
    def __init__(self, element: Any, address: int, size: int, owner: object = None) -> None:
        self.element, self.address, self.size, self.owner = element, address, size, owner

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"Span({[self[index] for index in range(self.size)]})"

    def locate_elements(self, index: int, count: int = 1) -> int:
        if not 0 <= index <= index + count <= self.size:
            raise IndexError(f"{count} elements at index {index} exceed a span of {self.size}")
        return self.address + index * ctypes.sizeof(get_storage_type(self.element))

    def __getitem__(self, index: int) -> Any:
        return _load_value(self.element, self.locate_elements(index))

    def __setitem__(self, index: int, value: float) -> None:
        _store_value(self.element, self.locate_elements(index), value)


class StructView:
    """A record or a state. Its own attributes start with an underscore, which no field does."""

    def __init__(self, cls: Any, address: int, entry_count: int = 0, owner: object = None) -> None:
        vars(self).update(_cls=cls, _address=address, _entry_count=entry_count, _owner=owner)

    def __repr__(self) -> str:
        names = list_fields(self._cls) if is_state(self._cls) else self._cls.field_types
        return f"<{self._cls.__name__} at {self._address:#x} with {', '.join(names)}>"

    def _locate_field(self, name: str) -> tuple[Any, int]:
        try:
            if is_state(self._cls):
                field = list_fields(self._cls)[name]
                return field.hint, self._address + 8 * field.offset.resolve(self._entry_count)
            return self._cls.field_types[name], self._address + getattr(self._cls, name).offset
        except KeyError:
            raise AttributeError(f"{self._cls.__name__} has no field {name}") from None

    def __getattr__(self, name: str) -> Any:
        hint, address = self._locate_field(name)
        is_span = get_origin(hint) is Span
        if is_span and is_state(self._cls):
            size = self._entry_count * list_fields(self._cls)[name].elements_per_entry
            return SpanView(get_args(hint)[0], address, size)
        if is_span:
            return convert_value(hint, Span.from_address(address))
        if _is_record(hint):
            return StructView(hint, _load_value(int, address))
        return _load_value(hint, address, self._entry_count)

    def __setattr__(self, name: str, value: Any) -> None:
        hint, address = self._locate_field(name)
        if get_origin(hint) is Span:
            stored = Span.from_address(address)
            stored.address, stored.size = value.address, value.size
        elif _is_record(hint):
            _store_value(int, address, value._address)
        else:
            _store_value(hint, address, value)


def _is_record(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Record)


def _load_value(hint: Any, address: int, entry_count: int = 0) -> Any:
    if _is_record(hint) or is_state(hint):
        return StructView(hint, address, entry_count)
    return get_storage_type(hint).from_address(address).value


def _store_value(hint: Any, address: int, value: float) -> None:
    get_storage_type(hint).from_address(address).value = convert_value(hint, value)


def convert_value(hint: Any, value: Any) -> Any:
    """Give a value the type of its annotation, as a compiled call or return does."""
    if isinstance(hint, TypeAliasType):
        return convert_value(hint.__value__, value)
    if hint is int:
        return truncate_float(value) if isinstance(value, float) else wrap_integer(int(value))
    if hint in (float, bool):
        return hint(value)
    if get_origin(hint) is Span:
        return _convert_span(get_args(hint)[0], value)
    if _is_record(hint) or is_state(hint):
        return _convert_struct(hint, value)
    if get_origin(hint) is tuple:
        return tuple(map(convert_value, get_args(hint), value, strict=True))
    if isinstance(hint, type) and issubclass(hint, tuple):
        return hint(*map(convert_value, hint.__annotations__.values(), value, strict=True))
    return value


def _convert_span(element: Any, value: Any) -> Any:
    if isinstance(value, SpanView):
        return value
    if isinstance(element, TypeVar):
        raise TypeError("a generic kernel needs a SpanView, which knows its element type")
    if isinstance(value, np.ndarray):
        address = _get_array_address(value, get_storage_type(element))
        return SpanView(element, address, len(value), value)
    return SpanView(element, value.address, value.size, value)


def _convert_struct(cls: Any, value: Any) -> StructView:
    """An abstract kernel's `Record` or `State` becomes the subclass that its target declares."""
    if isinstance(value, Record):
        return StructView(cls, ctypes.addressof(value), 0, value)
    if isinstance(value, State):
        address = _get_array_address(value.floats, ctypes.c_double)
        return StructView(cls, address, value.entry_count, value)
    return StructView(cls, value._address, value._entry_count, value._owner)


def _get_array_address(array: Any, storage_type: Any) -> int:
    if array.ndim != 1 or array.dtype != storage_type or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous vector of {np.dtype(storage_type)}")
    return int(array.ctypes.data)
