"""The options of a table. Four of them may be mappings by item name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import polars as pl

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import Options, parse_options
from ordmap_polars._labels.scale import Labels
from ordmap_polars.exceptions import ArgumentError

type ItemLabels = Labels | pl.Enum | Mapping[str, Labels | pl.Enum] | None
type ItemClasses = ItemLabels
type ItemKind = Kind | Mapping[str, Kind] | None
type ItemMissing = Labels | Literal[False] | Mapping[str, Labels | Literal[False]] | None


@dataclass(frozen=True)
class TableOptions:
    #: The arguments of `parse_options` that all items share.
    shared: Mapping[str, object]
    #: The other arguments, each a mapping by item name. An entry is parsed only when it is used.
    by_item: Mapping[str, Mapping[Any, object]]

    @property
    def has_labels(self) -> bool:
        return "labels" in self.by_item or self.shared["labels"] is not None

    def has_entry(self, argument: str, item_name: str) -> bool:
        return item_name in self.by_item.get(argument, ())

    def parse_item_options(self, item_name: str) -> Options:
        entries = {argument: values.get(item_name) for argument, values in self.by_item.items()}
        return parse_options(**self.shared, **entries)

    def validate_item_names(self, item_names: Sequence[str]) -> None:
        """A file's metadata has `labels` and `missing` for other columns too, so those may."""
        known_names = set(item_names)
        for argument in ("classes", "kind"):
            if unknown := [key for key in self.by_item.get(argument, ()) if key not in known_names]:
                raise ArgumentError(
                    t"`{argument}` has entries for {unknown!r}, but its keys must be among the "
                    t"names of the columns, {list(item_names)!r}"
                )


def parse_table_options(
    labels: object = None,
    classes: object = None,
    kind: object = None,
    strict: object = True,
    missing: object = None,
    unmatched_tolerance: object = None,
) -> TableOptions:
    arguments = {"labels": labels, "classes": classes, "kind": kind, "missing": missing}
    by_item = {
        argument: value
        for argument, value in arguments.items()
        if isinstance(value, Mapping) and (argument == "kind" or _has_list_values(value))
    }
    shared = {
        argument: _store_iterator(value)
        for argument, value in arguments.items()
        if argument not in by_item
    }
    shared |= {"strict": strict, "unmatched_tolerance": unmatched_tolerance}
    return TableOptions(shared, by_item)


def _has_list_values(mapping: Mapping[Any, object]) -> bool:
    """Distinguish a mapping by item from one of value labels, whose values are single labels."""
    return not mapping or any(
        value is False or (isinstance(value, Iterable | pl.Enum) and not isinstance(value, str))
        for value in mapping.values()
    )


def _store_iterator(value: object) -> object:
    """Each item parses the argument again, which an iterator does not allow."""
    return list(islice(value, MAX_LABELS + 1)) if isinstance(value, Iterator) else value
