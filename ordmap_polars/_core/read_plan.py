"""Decides from a column's type and the options how each row's values meet the scale."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from string.templatelib import Template

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._core import shapes
from ordmap_polars._core.column_types import ColumnPath, ColumnType, resolve_paths
from ordmap_polars._core.kinds import KINDS, InputKind
from ordmap_polars._core.options import (
    Options,
    find_class_indices,
    validate_labels,
)
from ordmap_polars._core.scale_matching import append_missing_labels, find_scale, match_struct
from ordmap_polars._kernels import codes
from ordmap_polars._labels.fields import validate_field_classes
from ordmap_polars._labels.pairs import select_pair_fields, select_pair_kind
from ordmap_polars._labels.scale import Scale, is_blank
from ordmap_polars._labels.token_prefixes import validate_token_labels
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError, LimitError, ScaleError


@dataclass(frozen=True, eq=False)
class ReadPlan:
    column_type: ColumnType
    options: Options
    shape: shapes.Shape
    column_paths: tuple[ColumnPath, ...]
    kind: InputKind
    #: The labels that a row can name, with any that `missing` lists.
    full_scale: Scale | None
    kept_indices: tuple[int, ...]  #: the indices in `full_scale` of the other labels
    read_count: int  #: how many labels are read; 0 where each row has its own count
    lengths: range  #: how many values a row may have
    #: The label index of each position or field, where that is not its own index.
    label_indices: tuple[int, ...] | None

    @cached_property
    def scale(self) -> Scale | None:
        """The scale of the results, without `missing` labels."""
        full = self.full_scale
        if full is None or len(full) == len(self.kept_indices):
            return full
        return full.select_labels(self.kept_indices)

    @property
    def label_count(self) -> int:
        """K, or 0 where each row has its own."""
        return len(self.kept_indices)

    @property
    def allows_kept_only(self) -> bool:
        """Whether a list may leave out the values of `missing` labels."""
        is_in_order = self.label_indices is None and not self.kind.is_running
        return is_in_order and self.label_count < self.read_count

    @cached_property
    def column_types(self) -> list[ColumnType]:
        return resolve_paths(self.column_type, self.column_paths)

    @property
    def label_type(self) -> ColumnType:
        """The type of the keys or the answers, for a keyed shape."""
        return self.column_types[-2 if self.shape is shapes.PAIRS else -1]

    def list_spellings(self) -> tuple[str, ...]:
        """Return each name and code, other than blank text, that `find_read_index` matches."""
        scales = filter(None, (self.full_scale, self.options.missing))
        return tuple(str(key) for scale in scales for key in (*scale.labels, *dict(scale.entries)))

    def find_read_index(self, value: object) -> int:
        """Return the index in `full_scale` of a key or an answer, or a negative index code."""
        if self.full_scale and (index := self.full_scale.find(value)) is not None:
            return index
        if is_blank(value):
            return codes.BLANK_INDEX
        is_missing = self.options.missing and self.options.missing.find(value) is not None
        return codes.MISSING_INDEX if is_missing else codes.OUTSIDE_INDEX

    def find_result_index(self, value: object) -> int:
        """Return the index in `scale` of a truth, or a negative index code."""
        index = self.find_read_index(value)
        return index if index < 0 else self._result_indices.get(index, codes.MISSING_INDEX)

    @cached_property
    def _result_indices(self) -> dict[int, int]:
        return {read_index: index for index, read_index in enumerate(self.kept_indices)}


@lru_cache(maxsize=64)  # on a small frame, planning costs more than the rows do
def plan_read(
    column_type: ColumnType,
    options: Options,
    truth_type: ColumnType | None = None,
    label_count: int | None = None,
) -> ReadPlan:
    """`label_count` is the K that an argument with one entry per label implies."""
    if truth_type and not truth_type.is_label:
        raise ColumnTypeError(t"`truth` must be a column of labels; got {truth_type}")
    validate_labels(options)
    kind = select_kind(column_type, options)
    shape, paths = shapes.detect_shape(column_type, kind.name)
    is_struct = column_type.category == "struct"
    length = len(column_type.names) if is_struct else column_type.array_size
    if not shape.is_keyed and length and length + kind.implied_count > MAX_LABELS:
        raise LimitError(t"each row has {length:,} values; the limit is {MAX_LABELS:,} labels")

    scale, missing_indices, is_from_fields = find_scale(column_type, options, truth_type, kind)
    if shape.is_keyed and scale is None:
        raise ScaleError(t"a column of {column_type} has no order: pass `labels`, lowest first")
    if shape.is_keyed and options.classes:
        raise ArgumentError(t"a column of {column_type} names its own labels: drop `classes`")
    if scale is None and options.missing:
        raise ArgumentError(
            t"a list's positions have no names, so `missing` needs `labels`, lowest first"
        )
    if scale and shape is shapes.PAIRS and not _is_map_of_numbers(column_type):
        fields = shapes.describe_pair_fields(resolve_paths(column_type, paths)[-3])
        label_index, number_index = select_pair_fields(fields, scale)
        validate_token_labels(fields[label_index][0], scale, options.missing)
        kind = KINDS[select_pair_kind(fields[number_index][0], kind.name)]

    indices = find_class_indices(options, scale) if scale else None
    if scale and is_struct and indices is not None:
        validate_field_classes(column_type.names, scale, indices)
    elif scale and is_struct and not is_from_fields:
        indices = match_struct(column_type.names, scale, missing_indices, options, kind)

    count = len(scale) if scale else label_count or 0
    kept_indices = tuple(index for index in range(count) if index not in missing_indices)
    read_count, label_indices = append_missing_labels(indices, count, kind)
    if shape.is_keyed or not count:
        lengths = range(MAX_LABELS + 1)
    elif label_indices is None:
        lengths = kind.get_lengths(count)
    else:  # the last class of a running total may go without a value
        lengths = range(len(label_indices) - kind.is_running, len(label_indices) + 1)
    if label_indices == tuple(range(read_count)):
        label_indices = None

    plan = ReadPlan(
        *(column_type, options, shape, paths, kind),
        *(scale, kept_indices, read_count, lengths, label_indices),
    )
    if (
        length
        and length not in lengths
        and not (plan.allows_kept_only and length == plan.label_count)
    ):
        raise ScaleError(t"each row {describe_wrong_length(length, lengths)}")
    return plan


def select_kind(column_type: ColumnType, options: Options) -> InputKind:
    is_enum = shapes.get_enum_type(column_type) is not None
    name = options.kind or "probabilities"
    return KINDS["answers" if is_enum and name == "probabilities" else name]


def describe_wrong_length(length: int, lengths: range) -> Template:
    return (
        t"has {length} values, not {' or '.join(map(str, lengths))}. Check `labels`; pass "
        t'`classes` if the model lacks some labels, kind="exceedance" for P(Y > k), or '
        t'kind="answers" for a list of raters\' labels'
    )


def _is_map_of_numbers(column_type: ColumnType) -> bool:
    return column_type.category == "map" and column_type.children[0].children[1].is_number
