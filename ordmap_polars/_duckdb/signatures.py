"""A function's parameters in SQL, derived from its registry entry."""

from dataclasses import dataclass
from functools import cache

from ordmap_polars._core.functions import Aggregate, Function, Parameter, Requirement


@dataclass(frozen=True)
class SqlParameter:
    name: str
    is_required: bool = False
    is_named_only: bool = False
    default: str | bool | float | None = None
    #: Whether a kernel reads a column of it. For any other, each distinct value is planned.
    is_read_per_row: bool = False


@cache
def list_parameters(function: Function) -> tuple[SqlParameter, ...]:
    def convert_parameter(parameter: Parameter) -> SqlParameter:
        return SqlParameter(
            parameter.name,
            parameter.is_required,
            not parameter.is_leading,
            parameter.default,
            parameter.row_range is not None,
        )

    def create_keywords(**defaults: str | bool | None) -> list[SqlParameter]:
        return [SqlParameter(name, False, True, value) for name, value in defaults.items()]

    columns = ["p", "truth"] if Requirement.TRUTH in function.requirements else ["p"]
    weights = SqlParameter("weights", default=1, is_read_per_row=True)
    own = list(map(convert_parameter, function.parameters))
    return (
        *(SqlParameter(name, is_required=True, is_read_per_row=True) for name in columns),
        *(parameter for parameter in own if not parameter.is_named_only),
        SqlParameter("labels"),
        *([weights] if isinstance(function, Aggregate) else []),
        *create_keywords(classes=None, kind=function.default_kind),
        *(parameter for parameter in own if parameter.is_named_only),
        *create_keywords(strict=True, missing=None, unmatched_tolerance=None),
    )
