"""A call of a function, with its arguments validated as far as they can be without a column."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ordmap_polars._core.functions import Entry, Parameter
from ordmap_polars._core.options import Options, validate_classes_have_labels
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._labels.scale import Scale
from ordmap_polars.exceptions import ArgumentError


@dataclass(frozen=True)
class Call:
    name: str
    options: Options
    #: The function's own arguments, but for one that is a column.
    arguments: frozendict[str, Any]
    is_chained: bool = False  #: whether its column is another call's list of probabilities

    @property
    def function(self) -> Entry:
        return FUNCTIONS[self.name]


def parse_argument(parameter: Parameter, value: object) -> Any:
    if value is None and parameter.is_nullable:
        return None
    return parameter.parse(value, parameter.name)


def create_call(name: str, options: Options, values: Mapping[str, object] = frozendict()) -> Call:
    arguments = frozendict(
        (parameter.name, parse_argument(parameter, values[parameter.name]))
        for parameter in FUNCTIONS[name].parameters
        if parameter.name in values
    )
    if options.scale and "label" in arguments:  # so that a misspelling fails at the call
        options.scale.remove(options.missing).require(arguments["label"], "label")
    if (calibrator := arguments.get("calibrator")) and options.scale is None:
        options = replace(options, scale=calibrator.scale)
    validate_classes_have_labels(options)
    return Call(name, options, arguments)


def inherit_scale(call: Call, source_scale: Scale | None) -> Call:
    """Adapt a call to a list that is known to hold probabilities in the order of `source_scale`."""
    options = replace(call.options, kind="probabilities")
    scale = options.scale or source_scale
    # Other labels rename the positions, but the same labels in another order are matched.
    if options.scale and source_scale:
        indices = {options.scale.find(label) for label in source_scale.labels}
        if None not in indices and len(indices) == len(source_scale):
            options = replace(options, classes=source_scale)
    return replace(call, options=replace(options, scale=scale), is_chained=True)


def validate_chained_call(call: Call, source_name: str, source_has_labels: bool) -> None:
    """Raise if the call would reorder or convert the result of the function `source_name`."""
    options, calibrator = call.options, call.arguments.get("calibrator")
    if options.classes or options.kind not in (None, "probabilities"):
        name = "classes" if options.classes else "kind"
        raise ArgumentError(
            t"`{source_name}` gives probabilities in scale order, so a call that is chained on it "
            t"takes no `{name}`. Pass `{name}` to the first call alone"
        )
    if calibrator and calibrator.classes and not source_has_labels:
        raise ArgumentError(
            t"the calibrator was fitted with `classes`, but `{source_name}` has no `labels`, so "
            t"the order of its list is unknown. Pass `labels` and `classes` to the first call"
        )
