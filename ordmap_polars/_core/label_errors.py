"""The cause and the remedy for an answer, a truth or a key that is outside the scale."""

import re
from collections.abc import Mapping
from string.templatelib import Template

from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._labels.non_responses import is_non_response
from ordmap_polars._labels.scale import is_blank
from ordmap_polars._labels.token_prefixes import suggest_token_mapping
from ordmap_polars._labels.value_labels import create_unlabelled_code_error
from ordmap_polars.exceptions import InvalidRowError

STRICT_HINT = t"Or pass strict=False to get null for such rows"


def create_label_error(role: str, label: object, read: ReadPlan) -> InvalidRowError:
    if read.scale and (error := create_unlabelled_code_error(role, label, read.scale)):
        return error
    return InvalidRowError(
        t"the {role} {label!r} is outside the scale {read.scale}. "
        t"{_suggest_remedy(label, read)}. {STRICT_HINT}"
    )


def describe_unmatched(read: ReadPlan, masses: Mapping[object, float]) -> Template:
    """Describe a row of a map or of pairs. `masses` has its keys that are outside the scale."""
    named = [label for label in masses if not is_blank(label)]
    label = next(filter(is_non_response, named), next(iter(named), None))
    cause = t"gives mass to {[*masses] or 'a `missing` label'}, outside the scale {read.scale}"
    if read.kind.is_running:
        if label is None or is_non_response(label):
            return (
                t"{cause}. {read.kind.name} values cannot skip a label: convert them to "
                t"probabilities, and list each non-response in `missing`"
            )
        return t"{cause}. {_suggest_remedy(label, read)}"
    # A higher tolerance would drop the mass of the labels that these tokens start.
    if read.full_scale and (mapping_remedy := suggest_token_mapping(masses, read.full_scale)):
        return t"{cause}. {mapping_remedy}"
    remedy = t"Give each value a label" if label is None else _suggest_remedy(label, read)
    return t"{cause}. {remedy}. To drop such mass, raise `unmatched_tolerance`"


def _suggest_remedy(label: object, read: ReadPlan) -> Template:
    if is_non_response(label):
        return t"{label!r} is a non-response: list it in `missing`"
    if isinstance(label, bool):
        return (
            t"Booleans match the labels No and Yes, false and true, or 0 and 1: pass such `labels`"
        )
    if isinstance(label, str) and label.lstrip()[:1] + label.rstrip()[-1:] in ("[]", "{}", "()"):
        return (
            t'If it is the text of probabilities, pass kind="probabilities"; if of several '
            t"raters' labels, parse it into a list first"
        )
    if isinstance(label, str) and re.fullmatch(r"LABEL_\d+", label):
        return t"Pass `labels` as a map from each of the model's labels to its name, lowest first"
    if read.scale and (closest := read.scale.find_closest(label)) is not None:
        return (
            t"The closest label is {closest!r}: if that is meant, correct the spelling; if "
            t"{label!r} is another point on the scale, correct `labels`"
        )
    return (
        t"If {label!r} stands for no answer, list it in `missing`; if it is a point on the scale, "
        t"correct `labels`"
    )
