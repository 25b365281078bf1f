"""A function's parameters in SQL, derived from its registry entry."""

from dataclasses import dataclass
from functools import cache

from ordmap_polars._core.functions import Function


@dataclass(frozen=True)
class SqlParameter:
    name: str
    is_required: bool = False
    is_named_only: bool = False
    default: str | bool | int | None = None

    @property
    def is_option(self) -> bool:
        """Whether it shapes the plan, unlike the columns that kernels read."""
        return self.name not in ("p", "truth", "weights")


@cache
def list_parameters(function: Function) -> tuple[SqlParameter, ...]:
    required = ["p", *["truth"] * function.has_truth]
    if function.parameter:
        required.append(function.parameter.name)
    defaults: dict[str, str | bool | None] = {
        "classes": None,
        "kind": "probabilities",
        **({"ties": "upper"} if function.has_ties else {}),
        "strict": True,
        "missing": None,
        "unmatched_tolerance": None,
    }
    return (
        *(SqlParameter(name, is_required=True) for name in required),
        SqlParameter("labels"),
        *([SqlParameter("weights", default=1)] if function.finalizer else []),
        *(SqlParameter(name, False, True, default) for name, default in defaults.items()),
    )
