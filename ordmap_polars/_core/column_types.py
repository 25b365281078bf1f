"""A column's type, in terms that both engines map their own to."""

from dataclasses import dataclass, field
from typing import Literal

from ordmap_polars._kernels import codes

type Category = Literal[
    "null", "boolean", "integer", "float", "text", "enum", "list", "map", "struct", "other"
]
#: A flat array within a column: the index of its parent's path or -1, and its child index.
type ColumnPath = tuple[int, int]

#: The bytes of one value.
STORAGE_WIDTHS = frozendict(
    {
        storage: width
        for width, storages in {
            1: (codes.INT8, codes.UINT8),
            2: (codes.INT16, codes.UINT16),
            4: (codes.INT32, codes.UINT32, codes.FLOAT32),
            8: (codes.INT64, codes.UINT64, codes.FLOAT64),
            16: (codes.INT128, codes.UINT128, codes.STRING_VIEW, codes.STRING_POINTER),
        }.items()
        for storage in storages
    }
)
UNSIGNED_STORAGES = (codes.UINT8, codes.UINT16, codes.UINT32, codes.UINT64, codes.UINT128)


@dataclass(frozen=True)
class ColumnType:
    """A decimal is a "float", an array a "list", and a map's child a struct of key and value."""

    category: Category
    name: str = field(repr=False)  #: the engine's own, for messages
    storage: int = codes.ANY_STORAGE
    children: tuple[ColumnType, ...] = ()
    names: tuple[str, ...] = ()  #: a struct's fields or an enum's categories
    array_size: int | None = None
    decimal_scale: int = 0

    def __str__(self) -> str:
        return self.name

    @property
    def is_number(self) -> bool:
        return self.category in ("null", "integer", "float")

    @property
    def is_label(self) -> bool:
        return self.is_number or self.category in ("boolean", "text", "enum")


def resolve_paths(root: ColumnType, paths: tuple[ColumnPath, ...]) -> list[ColumnType]:
    """Return the type at each path."""
    types: list[ColumnType] = []
    for parent, child_index in paths:
        types.append(root if parent < 0 else types[parent].children[child_index])
    return types
