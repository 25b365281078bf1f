"""Inline instructions for `min`, `max`, `int`, `math.sqrt` and `**`.

Numba compiles its own versions as separate libraries, which kernels cannot link. They are replaced
in each kernel's Numba IR, so that other users of Numba in the process are unaffected.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite.ir import FunctionType
from numba import types
from numba.core import ir

from ordmap_polars._compiler.intrinsics import compute_integer_power
from ordmap_polars._compiler.lowering import resolve_call
from ordmap_polars._compiler.pipeline import create_function_type


class _Replacement:
    """Numba converts the operands to the types of the signature that `resolve` returns."""

    def __init__(self, name: str, resolve: Callable[..., Any]) -> None:
        def resolve_numbers(*operand_types: Any) -> Any:
            if all(isinstance(each, types.Number | types.Boolean) for each in operand_types):
                return resolve(*operand_types)
            return None

        self._numba_type_ = create_function_type(name, resolve_numbers)


def _has_float(*operand_types: Any) -> bool:
    return any(isinstance(each, types.Float) for each in operand_types)


def _resolve_extremum(comparison: str, *operand_types: Any) -> Any:
    """As in Python, an operand replaces the result only if it compares true: NaN never does."""
    result_type = types.float64 if _has_float(*operand_types) else types.int64

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        compare = builder.fcmp_ordered if result_type == types.float64 else builder.icmp_signed
        return reduce(
            lambda best, other: builder.select(compare(comparison, other, best), other, best),
            operands,
        )

    return result_type(*[result_type] * len(operand_types)), emit


def _resolve_conversion(operand_type: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, operands: operands[0]


def _resolve_float_intrinsic(name: str, *operand_types: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        double = operands[0].type
        function_type = FunctionType(double, [double] * len(operands))
        return builder.call(
            builder.module.declare_intrinsic(name, [double], function_type), operands
        )

    return types.float64(*[types.float64] * len(operand_types)), emit


def _resolve_power(base: Any, exponent: Any) -> Any:
    if _has_float(base, exponent) or getattr(exponent, "literal_value", 0) < 0:
        return _resolve_float_intrinsic("llvm.pow", base, exponent)
    return resolve_call(compute_integer_power)


_REPLACEMENTS: dict[Any, _Replacement] = {
    min: _Replacement("min", partial(_resolve_extremum, "<")),
    max: _Replacement("max", partial(_resolve_extremum, ">")),
    int: _Replacement("int", _resolve_conversion),
    math.sqrt: _Replacement("sqrt", partial(_resolve_float_intrinsic, "llvm.sqrt")),
    operator.pow: _Replacement("**", _resolve_power),
    operator.ipow: _Replacement("**=", _resolve_power),
}


def replace_builtins(function_ir: Any) -> None:
    """Redirect each call and operator that has a replacement."""
    for block in function_ir.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            match expression := statement.value:
                case ir.Expr(op="binop" | "inplace_binop"):
                    callee, operands = expression.fn, [expression.lhs, expression.rhs]
                case ir.Expr(op="call"):
                    callee, operands = (
                        _resolve_global(function_ir, expression.func),
                        expression.args,
                    )
                case _:
                    continue
            if callee in _REPLACEMENTS:
                location = statement.loc
                variable = block.scope.make_temp(location)
                replacement = ir.Global(callee.__name__, _REPLACEMENTS[callee], location)
                block.body.insert(
                    next(index for index, each in enumerate(block.body) if each is statement),
                    ir.Assign(replacement, variable, location),
                )
                statement.value = ir.Expr.call(variable, operands, (), location)


def _resolve_global(function_ir: Any, variable: Any) -> Any:
    match definition := function_ir.get_definition(variable):
        case ir.Global():
            return definition.value
        case ir.Expr(op="getattr"):
            return getattr(_resolve_global(function_ir, definition.value), definition.attr, None)
    return None
