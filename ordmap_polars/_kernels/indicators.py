"""Comparisons of label indices that give 1.0 or 0.0 without a branch.

Outside a SIMD loop, x86 selects a float by an integer condition with a branch, which a random
truth mispredicts. So these compare floats whose bits hold the integers.
"""

from ordmap_polars._compiler.intrinsics import create_float, select
from ordmap_polars._compiler.language import kernel

#: Those of 1.5 * 2^52, around which floats are consecutive integers.
_BASE_BITS = 0x4338000000000000


@kernel
def convert_index(index: int) -> float:
    """Convert without the instruction for it, which AVX2 lacks for vectors."""
    return create_float(_BASE_BITS + index) - create_float(_BASE_BITS)


@kernel
def indicate_equal(first: int, second: int) -> float:
    return select(create_float(_BASE_BITS + first) == create_float(_BASE_BITS + second), 1.0, 0.0)


@kernel
def indicate_at_most(first: int, second: int) -> float:
    return select(create_float(_BASE_BITS + first) <= create_float(_BASE_BITS + second), 1.0, 0.0)
