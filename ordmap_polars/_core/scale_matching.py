"""Finds a column's scale, and the label index of each of its positions or fields."""

from ordmap_polars._core import shapes
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.kinds import InputKind
from ordmap_polars._core.options import (
    Options,
    validate_classes_have_labels,
)
from ordmap_polars._labels.fields import match_fields
from ordmap_polars._labels.inference import find_missing_names, infer_scale
from ordmap_polars._labels.scale import Scale, is_blank
from ordmap_polars._labels.spelling import normalize_label
from ordmap_polars.exceptions import ScaleError


def find_scale(
    column_type: ColumnType, options: Options, truth_type: ColumnType | None, kind: InputKind
) -> tuple[Scale | None, set[int], bool]:
    """Return the scale, the indices of its `missing` labels, and whether fields supplied it."""
    if options.scale:
        return options.scale, set(options.scale.find_missing_indices(options.missing)), False
    validate_classes_have_labels(options)
    if enum := (truth_type and shapes.get_enum_type(truth_type)) or shapes.get_enum_type(
        column_type
    ):
        names, source = [name for name in enum.names if not is_blank(name)], "the enum's values"
    elif column_type.category == "struct":
        if kind.implied_count:
            raise ScaleError(t"{kind.name} has no field for the last label: pass `labels`")
        names, source = list(column_type.names), "the struct's fields"
    else:
        return None, set(), False
    missing_indices = set(find_missing_names(names, options.missing))
    if len(missing_indices) == len(names) or not all(names):
        raise ScaleError(t"{source} {names!r} name no scale: pass `labels`, lowest first")
    return infer_scale(names, source, options.missing), missing_indices, enum is None


def match_struct(
    fields: tuple[str, ...],
    scale: Scale,
    missing_indices: set[int],
    options: Options,
    kind: InputKind,
) -> list[int | None]:
    """Match the fields to the whole scale or, failing that, to its labels that are kept."""
    if not any(fields) and len(fields) in kind.get_lengths(len(scale)):  # a tuple
        return list(range(len(fields)))
    try:
        indices = match_fields(fields, scale, kind.get_lengths(len(scale)), options.missing)
    except ScaleError:
        if not missing_indices:
            raise
    else:
        # A field that is a `missing` label's code or name is that label, whatever its position.
        matches = zip(map(scale.find, fields), indices, strict=True)
        if all(named == index for named, index in matches if named in missing_indices):
            return indices
    spellings = [
        *(options.missing.labels if options.missing else ()),
        *(scale.labels[index] for index in sorted(missing_indices)),
        *(code for code, index in scale.entries if index in missing_indices),
    ]
    # Scale.find ignores two spellings of one key, such as 9 and 9.0, so keep only one.
    missing = Scale(tuple({normalize_label(str(label)): label for label in spellings}.values()))
    kept = [index for index in range(len(scale)) if index not in missing_indices]
    indices = match_fields(fields, scale.remove(missing), kind.get_lengths(len(kept)), missing)
    return [None if index is None else kept[index] for index in indices]


def append_missing_labels(
    indices: list[int | None] | None, count: int, kind: InputKind
) -> tuple[int, tuple[int, ...] | None]:
    """Give each value that only `missing` lists an index after the scale's."""
    if indices is None:
        return count, None
    if kind.is_running and None in indices:
        raise ScaleError(
            t"{kind.name} values depend on the position of each `missing` label: "
            t"list those in `labels` too"
        )
    extra_indices = iter(range(count, count + len(indices)))
    complete = tuple(next(extra_indices) if index is None else index for index in indices)
    return count + indices.count(None), complete
