"""`exp` and `log` without calls or branches, so that loops over rows can use SIMD.

Both are within two units in the last place of the C library's results.
"""

from ordmap_polars._compiler.intrinsics import create_float, get_float_bits, select
from ordmap_polars._compiler.language import kernel

# ln 2 in two parts. The first has trailing zero bits, so its product with an exponent is exact.
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
#: Adding this rounds a small float to an integer, which then stands in the lowest bits.
_ROUNDING_SHIFT = 1.5 * 2.0**52
_ROUNDING_SHIFT_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@kernel
def compute_exp(value: float) -> float:
    """Return e to the power of a value of at most 0. Below -708, the result is 0."""
    shifted = value * 1.4426950408889634 + _ROUNDING_SHIFT
    exponent = shifted - _ROUNDING_SHIFT
    x = (value - exponent * _LN2_HIGH) - exponent * _LN2_LOW
    # The Taylor series to x^13, in groups that do not wait for each other.
    x2 = x * x
    x4 = x2 * x2
    low = (1 / 2 + x * (1 / 6)) + x2 * (1 / 24 + x * (1 / 120))
    middle = (1 / 720 + x * (1 / 5040)) + x2 * (1 / 40320 + x * (1 / 362880))
    high = (1 / 3628800 + x * (1 / 39916800)) + x2 * (1 / 479001600 + x * (1 / 6227020800))
    series = 1 + (x + x2 * (low + x4 * (middle + x4 * high)))
    power_of_two = create_float((get_float_bits(shifted) + 1023) << 52)
    return select(value < -708, 0.0, series * power_of_two)


@kernel
def compute_log(value: float) -> float:
    """Return the natural logarithm of a positive, finite and normal value."""
    bits = get_float_bits(value)
    exponent_bits = (bits - _SQRT_HALF_BITS) & (-1 << 52)
    mantissa = create_float(bits - exponent_bits)  # from sqrt(1/2) to sqrt(2)
    exponent = create_float((exponent_bits >> 52) + _ROUNDING_SHIFT_BITS) - _ROUNDING_SHIFT
    # ln(m) = 2 artanh(s), as a series in s to s^21.
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    s4 = s2 * s2
    s8 = s4 * s4
    low = (2 / 3 + s2 * (2 / 5)) + s4 * (2 / 7 + s2 * (2 / 9))
    middle = (2 / 11 + s2 * (2 / 13)) + s4 * (2 / 15 + s2 * (2 / 17))
    series = s * s2 * (low + s8 * (middle + s8 * (2 / 19 + s2 * (2 / 21))))
    return exponent * _LN2_HIGH + (2 * s + (series + exponent * _LN2_LOW))
