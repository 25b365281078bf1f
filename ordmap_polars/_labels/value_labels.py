"""Checks and remedies for `labels` that map codes to names."""

from itertools import pairwise

from ordmap_polars._constants import MAX_LABELS
from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars._labels.spelling import parse_integer
from ordmap_polars.exceptions import ArgumentError, InvalidRowError


def validate_shared_names(scale: Scale, missing: Scale | None) -> None:
    """Raise unless the codes of one name are adjacent, and `missing` lists all or none of them."""
    if len(scale.entries) <= len(scale):
        return
    kept = scale.remove(missing)
    for (_, previous), (code, index) in pairwise(kept.entries):
        if index < previous:
            raise ArgumentError(
                t"`labels` repeats the name {kept.labels[index]!r} at the code {code!r}, after "
                t"another name. Put the codes of one name next to each other, or rename one"
            )
    # Some files name every unlabelled point "..", which does not make those points one label.
    if any(
        index == previous and _is_placeholder(kept.texts[index])
        for (_, previous), (_, index) in pairwise(kept.entries)
    ):
        mapping = {
            code: str(code) if _is_placeholder(scale.texts[index]) else scale.labels[index]
            for code, index in scale.entries
        }
        raise create_error(
            ArgumentError,
            t"`labels` gives several codes one placeholder as their name. Name each point: "
            t"labels={mapping:literal}",
        )
    removed = set(scale.find_missing_indices(missing))
    for code, index in scale.entries:
        name = scale.labels[index]
        if missing and index in removed and missing.find(code) is missing.find(name) is None:
            raise ArgumentError(
                t"`missing` lists a code of {name!r}, but not its code {code!r}. List that too, "
                t"or give it another name in `labels`"
            )


def fill_value_labels(scale: Scale, value: object) -> dict[Label, Label] | None:
    """Return the mapping with every code between its ends, if `value` is an unlabelled one."""
    number = parse_integer(str(value))
    codes = [n for code, _ in scale.entries if (n := parse_integer(str(code))) is not None]
    if number is None or not codes or len(codes) < len(scale.entries):
        return None
    step = 1 if codes[0] < codes[-1] else -1
    span = range(codes[0], codes[-1] + step, step)
    if number not in span or span[MAX_LABELS:] or codes != sorted(codes)[::step]:
        return None
    full = scale.full_scale
    if not isinstance(full.labels[0], str) or full.find(number) is not None:
        return None
    names = {n: scale.labels[index] for n, (_, index) in zip(codes, scale.entries, strict=True)}
    filled: dict[Label, Label] = {
        code: names.get(code, str(code))
        for code in span
        if code in names or full.find(code) is None
    }
    return filled | {c: full.labels[i] for c, i in full.entries if scale.find(c) is None}


def create_unlabelled_code_error(role: str, value: object, scale: Scale) -> InvalidRowError | None:
    """Return the error for an answer or truth between labelled codes, or None for another."""
    if (filled := fill_value_labels(scale, value)) is None:
        return None
    return create_error(
        InvalidRowError,
        t"the {role} {value!r} lies between the codes of `labels`, but has no name there. If it "
        t"stands for no answer, list it in `missing`. Otherwise name every point of the scale: "
        t"labels={filled:literal}",
    )


def _is_placeholder(name: str) -> bool:
    return not any(map(str.isalnum, name))
