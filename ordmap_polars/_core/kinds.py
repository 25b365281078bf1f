"""One record for each value of `kind`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ordmap_polars._kernels import conversion

type Kind = Literal[
    "probabilities", "counts", "logits", "logprobs", "cumulative", "exceedance", "answers"
]


@dataclass(frozen=True)
class InputKind:
    name: Kind
    convert: Callable[..., None] = conversion.keep_values
    sums_to_one: bool = False
    #: Whether a null value is 0, and a row weighs as much as its total in an aggregate.
    is_counts: bool = False
    #: For running totals, whose last value may be left out: their trend, for messages.
    trend: str | None = None
    implied_count: int = 0  #: how many of the last values are always left out
    fill_before: float = 0.0  #: what an omitted label reads before the first value
    fill_after: float = 0.0  #: and after the last

    @property
    def is_running(self) -> bool:
        return self.trend is not None

    def get_lengths(self, label_count: int) -> range:
        """Return how many values a row may have."""
        return range(label_count - self.is_running, label_count - self.implied_count + 1)


KINDS: frozendict[str, InputKind] = frozendict(
    (kind.name, kind)
    for kind in (
        InputKind("probabilities", sums_to_one=True),
        InputKind("counts", is_counts=True),
        InputKind("logits", conversion.convert_logits, fill_before=-math.inf, fill_after=-math.inf),
        InputKind(
            "logprobs",
            conversion.convert_logprobs,
            sums_to_one=True,
            fill_before=-math.inf,
            fill_after=-math.inf,
        ),
        InputKind(
            "cumulative",
            conversion.convert_cumulative,
            sums_to_one=True,
            trend="rise from 0 to 1",
            fill_after=1.0,
        ),
        InputKind(
            "exceedance",
            conversion.convert_exceedance,
            sums_to_one=True,
            trend="fall from 1 to 0",
            implied_count=1,
            fill_before=1.0,
        ),
        InputKind("answers"),
    )
)
