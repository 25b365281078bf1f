"""What Python answers when a kernel looks up a label, a truth or the fields of a pair in text."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from ordmap_polars._core import key_decoding, shapes
from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.key_cache import KeyResolver
from ordmap_polars._core.plans import CallPlan
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._kernels import codes, keyed_text
from ordmap_polars._labels.pairs import find_pair_fields, select_pair_kind
from ordmap_polars._labels.token_prefixes import validate_token_labels
lazy from ordmap_polars._core import spelling_filter

#: The spellings that one thread keeps, in about 20 MB.
_MAX_LABEL_COUNT = 2**16
_MAX_FIELD_LIST_COUNT = 2**12
#: Resolving this many unmatched spellings takes about as long as creating the filter.
_UNFILTERED_SPELLING_COUNT = 512
_KEY_FORMATS = frozendict(text=codes.STRING_KEYS, integer=codes.INTEGER_KEYS)


def create_resolvers(plan: CallPlan) -> dict[str, KeyResolver]:
    """Return one thread's resolvers, by their fields in `KernelArguments`."""
    read, resolvers = plan.read, {}
    # A strict call stops at its first unmatched answer or truth, which the message must name.
    can_filter = not read.options.strict
    if plan.truth_type:
        resolvers["truth_cache"] = _create_column_resolver(
            read, plan.truth_type, read.find_result_index, can_filter
        )
    if read.shape is shapes.TEXT:
        resolve_fields = partial(_resolve_pair_fields, read, _generate_outside_codes())
        resolvers["field_cache"] = KeyResolver(resolve_fields, _MAX_FIELD_LIST_COUNT)
        resolvers["label_cache"] = _create_label_resolver(
            read, key_decoding.decode_token, read.find_read_index, codes.QUOTED_KEYS
        )
    elif read.shape.is_keyed:
        resolvers["label_cache"] = _create_column_resolver(
            read, read.label_type, read.find_read_index, can_filter or read.shape is shapes.PAIRS
        )
    return resolvers


def _generate_outside_codes() -> Iterator[int]:
    return count(codes.OUTSIDE_INDEX - 1, -1)


def _create_column_resolver(
    read: ReadPlan, column_type: ColumnType, find_index: Callable[[object], int], can_filter: bool
) -> KeyResolver:
    key_format = _KEY_FORMATS.get(column_type.category, codes.NO_KEYS)
    decode = partial(key_decoding.decode_value, column_type)
    return _create_label_resolver(
        read, decode, find_index, key_format if can_filter else codes.NO_KEYS, column_type.names
    )


def _create_label_resolver(
    read: ReadPlan,
    decode: Callable[[bytes, bool], object],
    find_index: Callable[[object], int],
    key_format: int,
    enum_values: tuple[str, ...] = (),
) -> KeyResolver:
    outside_codes = _generate_outside_codes()

    def resolve(key: bytes, is_inline: bool) -> tuple[int, object]:
        label = decode(key, is_inline)
        if (index := find_index(label)) != codes.OUTSIDE_INDEX:
            return index, label
        code = next(outside_codes)
        if cache.filtered_keys:
            spelling_filter.describe_characters(str(label))
        elif key_format and codes.OUTSIDE_INDEX - code >= _UNFILTERED_SPELLING_COUNT:
            cache.attach(spellings=spelling_filter.create_spelling_filter(read.list_spellings()))
            cache.filtered_keys = key_format
        return code, label

    resolver = KeyResolver(resolve, max(_MAX_LABEL_COUNT, len(enum_values)))
    cache = resolver.cache  # `resolve` must not refer to the resolver, which would be a cycle
    return resolver


def _resolve_pair_fields(
    read: ReadPlan, outside_codes: Iterator[int], key: bytes, _: bool
) -> tuple[int, object]:
    """A malformed pair makes its row invalid. What a whole column has wrong is an error."""
    fields = key_decoding.decode_pair_fields(key)
    if (indices := find_pair_fields(fields, read.full_scale)) is None:
        return next(outside_codes), fields
    label_index, number_index = indices
    if read.full_scale:
        validate_token_labels(fields[label_index][0], read.full_scale, read.options.missing)
    is_logprobs = select_pair_kind(fields[number_index][0], read.kind.name) == "logprobs"
    return is_logprobs * keyed_text.IS_LOGPROB_PAIR | label_index << 8 | number_index, None
