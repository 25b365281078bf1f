"""The arithmetic of compiled code: integers wrap at 64 bits, and floats follow IEEE 754."""

import ast
import math
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

_SIGN_BIT = 1 << 63


def wrap_integer(value: Any) -> Any:
    if type(value) is int:
        return (value + _SIGN_BIT) % (1 << 64) - _SIGN_BIT
    return value


def truncate_float(value: float) -> int:
    """A float outside the range has no defined result, so a kernel can only discard it."""
    return int(value) if -_SIGN_BIT <= value < _SIGN_BIT else -_SIGN_BIT


def _wrap_result(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: wrap_integer(operation(*operands))


def _suppress_errors(function: Any) -> Callable[..., Any]:
    """NumPy returns infinity or NaN where Python raises."""

    def apply(*operands: float) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(wrap_integer, operands)).item()

    return apply


_divide = _suppress_errors(np.divide)
_compute_float_power = _suppress_errors(np.float_power)


def _compute_power(base: float, exponent: float) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0:
        return wrap_integer(pow(base, exponent, 1 << 64))
    return _compute_float_power(base, exponent)


#: The operators whose compiled result can differ from Python's. A shift by 64 or more, or by a
#: negative count, has no defined result.
OPERATORS: frozendict[type, Callable[..., Any]] = frozendict(
    {
        ast.Add: _wrap_result(operator.add),
        ast.Sub: _wrap_result(operator.sub),
        ast.Mult: _wrap_result(operator.mul),
        ast.USub: _wrap_result(operator.neg),
        ast.Div: lambda left, right: float(left) / right if right else _divide(left, right),
        ast.FloorDiv: _suppress_errors(np.floor_divide),
        ast.Mod: _suppress_errors(np.remainder),
        ast.Pow: _compute_power,
        ast.LShift: lambda bits, count: wrap_integer(bits << (count & 63)),
        ast.RShift: lambda bits, count: bits >> (count & 63),
        ast.Invert: lambda bits: not bits if type(bits) is bool else ~bits,
    }
)


def _round_with(function: Any) -> Callable[[float], int]:
    return lambda value: truncate_float(function(value) if math.isfinite(value) else value)


_MATH_FUNCTIONS = {
    **{
        name: _suppress_errors(getattr(np, name))
        for name in ("sqrt", "exp", "expm1", "log", "log1p", "log2")
    },
    **{name: _round_with(getattr(math, name)) for name in ("ceil", "floor", "trunc")},
}
#: The globals that a kernel sees in place of Python's.
GLOBALS = frozendict(
    math=SimpleNamespace(vars(math) | _MATH_FUNCTIONS), int=truncate_float, abs=_wrap_result(abs)
)
