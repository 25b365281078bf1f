"""Named fields over consecutive floats: an aggregate's sums, or its result."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from ordmap_polars._compiler.language import Span


class Extent(NamedTuple):
    """A number of floats that grows with a state's entry count."""

    fixed: int
    per_entry: int

    def add(self, other: Extent) -> Extent:
        return Extent(self.fixed + other.fixed, self.per_entry + other.per_entry)

    def resolve(self, entry_count: int) -> int:
        return self.fixed + self.per_entry * entry_count


@dataclass(frozen=True)
class StateField:
    hint: Any  #: without `Annotated`
    offset: Extent
    #: For a span, how many elements it has for each entry, and their type.
    elements_per_entry: int = 0
    element: Any = None


class State:
    """A subclass declares its fields by annotations, each one of these:

    - `float`, or an alias of it;
    - another `State`, which lies inside this one;
    - `Span[T]`, with an element for each entry. T is `float`, or a `State` without spans;
    - `Annotated[Span[T], n]`, with n elements for each entry.

    An entry is usually a label. Kernels pass a state as its address and its entry count.
    """

    def __init__(self, floats: Any, entry_count: int) -> None:
        """View the last axis of a NumPy array. Each field is then a view of that array."""
        assert floats.shape[-1] == self.measure_size(entry_count)
        self.__dict__.update(floats=floats, entry_count=entry_count)

    @classmethod
    def measure_size(cls, entry_count: int = 0) -> int:
        """Return how many floats the state has."""
        return measure_extent(cls).resolve(entry_count)

    def __getattr__(self, name: str) -> Any:
        if (field := list_fields(type(self)).get(name)) is None:
            raise AttributeError(name)
        floats, entry_count = self.__dict__["floats"], self.__dict__["entry_count"]
        start, hint = field.offset.resolve(entry_count), field.element or field.hint
        size = measure_extent(hint).resolve(entry_count)
        if field.element:
            length = field.elements_per_entry * entry_count
            part = floats[..., start : start + length * size]
            part = part.reshape(*part.shape[:-1], length, size, copy=False)
        else:
            part = floats[..., start : start + size]
        return hint(part, entry_count) if is_state(hint) else part[..., 0][()]

    def __setattr__(self, name: str, value: Any) -> None:
        offset = list_fields(type(self))[name].offset
        self.__dict__["floats"][..., offset.resolve(self.__dict__["entry_count"])] = value

    def __getitem__(self, index: Any) -> Any:
        """Index the leading axes, such as a span's elements."""
        return type(self)(self.__dict__["floats"][index], self.__dict__["entry_count"])

    def __len__(self) -> int:
        return len(self.__dict__["floats"])


def is_state(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, State)


def list_fields(state_type: Any) -> dict[str, StateField]:
    return _lay_out(state_type)[0]


def measure_extent(hint: Any) -> Extent:
    return _lay_out(hint)[1] if is_state(hint) else Extent(1, 0)


@cache
def _lay_out(state_type: Any) -> tuple[dict[str, StateField], Extent]:
    fields, offset = {}, Extent(0, 0)
    for name, annotation in state_type.__annotations__.items():
        hint, count = (
            get_args(annotation) if hasattr(annotation, "__metadata__") else (annotation, 1)
        )
        if get_origin(hint) is Span:
            (element,) = get_args(hint)
            if measure_extent(element).per_entry:
                raise TypeError(f"{state_type.__name__}.{name} is a span of states with spans")
            fields[name] = StateField(hint, offset, count, element)
            size = Extent(0, count * measure_extent(element).fixed)
        else:
            fields[name], size = StateField(hint, offset), measure_extent(hint)
        offset = offset.add(size)
    return fields, offset
