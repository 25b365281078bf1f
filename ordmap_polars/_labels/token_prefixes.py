"""Checks and remedies for labels that a tokenizer splits, so that a token is only their start."""

from collections.abc import Mapping
from itertools import pairwise
from string.templatelib import Template

from ordmap_polars._labels.literals import create_error
from ordmap_polars._labels.pairs import TOKEN_NAMES, matches_name
from ordmap_polars._labels.scale import Label, Scale
from ordmap_polars._labels.spelling import normalize_label, parse_integer
from ordmap_polars.exceptions import ScaleError

#: Prefixes with less of the unmatched mass than this are taken as other words, such as "A".
_MIN_PREFIX_SHARE = 0.1
_MAX_TOKEN_COUNT = 100  # each is compared with every label
_ONE_TOKEN_HINT = t"Ask the model for labels of one token each, such as 0 to 9 or letters"


def validate_token_labels(field_name: str, scale: Scale, missing: Scale | None) -> None:
    """Raise if a token could be one label, or the start of another. A mapping is trusted."""
    if scale.codes is not None or not matches_name(TOKEN_NAMES, field_name):
        return
    missing_codes = [code for code in (missing.texts if missing else ()) if code.isdigit()]
    texts = sorted({_spell_token(label) for label in (*scale.labels, *missing_codes)} - {""})
    for short, long in pairwise(texts):
        if long.startswith(short):
            mapping = dict(zip(scale.texts, scale.labels, strict=True))
            raise create_error(
                ScaleError,
                t"the label {long!r} starts with the label {short!r}, and many tokenizers split "
                t"it, so the token {short!r} could mean either. {_ONE_TOKEN_HINT}. If each label "
                t"is one token for this model, map the tokens to them: labels={mapping:literal}",
            )


def suggest_token_mapping(masses: Mapping[object, float], scale: Scale) -> Template | None:
    """Return the remedy if the unmatched tokens in `masses` are prefixes of labels, else None."""
    texts = [_spell_token(label) for label in scale.labels]
    matches: dict[str, list[int]] = {}
    prefix_mass = 0.0
    for token in sorted(masses, key=masses.__getitem__, reverse=True)[:_MAX_TOKEN_COUNT]:
        prefix = _spell_token(token) if isinstance(token, str) else ""
        if prefix and (indices := [i for i, text in enumerate(texts) if text.startswith(prefix)]):
            matches[prefix] = indices
            prefix_mass += masses[token]
    if not matches or prefix_mass < _MIN_PREFIX_SHARE * sum(masses.values()):
        return None
    prefix, indices = next(iter(matches.items()))
    labels = [scale.labels[index] for index in indices]
    if len(labels) > 1:
        return t"{prefix!r} is a prefix of each of the labels {labels!r}. {_ONE_TOKEN_HINT}"
    mapping = _create_mapping(scale, {p: found[0] for p, found in matches.items() if not found[1:]})
    return (
        t"{prefix!r} is a prefix of the label {labels[0]!r}, which a tokenizer may have split. "
        t"Map each label's first token to it: labels={mapping:literal}"
    )


def _spell_token(label: object) -> str:
    integer = parse_integer(str(label))
    return normalize_label(str(label)) if integer is None else str(integer)


def _create_mapping(scale: Scale, prefix_indices: dict[str, int]) -> dict[Label, Label]:
    """Return the scale's codes and the prefixes, in scale order. A label without any is its own."""
    entries = [*scale.entries, *prefix_indices.items()]
    mapped = {index for _, index in entries}
    entries += [(text, index) for index, text in enumerate(scale.texts) if index not in mapped]
    return {code: scale.labels[index] for code, index in sorted(entries, key=lambda e: e[1])}
