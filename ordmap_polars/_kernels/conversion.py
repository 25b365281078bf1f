"""Converts a row's values to masses in place. Each input kind binds one of these kernels."""

import math

from ordmap_polars._compiler.intrinsics import select
from ordmap_polars._compiler.language import Span, abstract_kernel, kernel
from ordmap_polars._kernels.elementary import compute_exp

#: The exponential of a larger value overflows.
_MAX_EXPONENT = 709


@abstract_kernel
def convert_values(values: Span[float]) -> None: ...


@kernel
def keep_values(values: Span[float]) -> None:
    """Probabilities and counts are masses already."""


@kernel
def convert_logits(values: Span[float]) -> None:
    largest, infinite_count = -math.inf, 0
    for index in range(len(values)):
        largest = select(values[index] > largest, values[index], largest)
        infinite_count += values[index] == math.inf
    # One infinite logit takes all the mass. A second leaves the row without a meaning.
    infinite_mass = select(infinite_count == 1, 1.0, math.nan)
    for index in range(len(values)):
        logit = values[index]
        values[index] = select(logit == math.inf, infinite_mass, compute_exp(logit - largest))


@kernel
def convert_logprobs(values: Span[float]) -> None:
    for index in range(len(values)):
        values[index] = select(values[index] > _MAX_EXPONENT, math.inf, compute_exp(values[index]))


@kernel
def convert_cumulative(values: Span[float]) -> None:
    previous = 0.0
    for index in range(len(values)):
        values[index], previous = values[index] - previous, values[index]


@kernel
def convert_exceedance(values: Span[float]) -> None:
    previous = 1.0
    for index in range(len(values)):
        values[index], previous = previous - values[index], values[index]
