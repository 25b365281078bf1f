"""Inline instructions for `min`, `max`, `int`, `math.sqrt` and `**`.

Numba compiles its own versions as separate libraries, which kernels cannot link. They are replaced
in each kernel's Numba IR, so that other users of Numba in the process are unaffected.
"""

import math
import operator
from functools import reduce
from typing import Any

from llvmlite.ir import FunctionType
from numba import types
from numba.core import ir
from numba.extending import intrinsic

from ordmap_polars._compiler.intrinsics import compute_integer_power
from ordmap_polars._compiler.lowering import emit_call, get_signature


def _get_common_type(operand_types: Any) -> Any:
    """Return float64 or int64, or None if an operand is not a number."""
    if not all(isinstance(each, types.Number | types.Boolean) for each in operand_types):
        return None
    is_float = any(isinstance(each, types.Float) for each in operand_types)
    return types.float64 if is_float else types.int64


def _define_extremum(comparison: str) -> Any:
    """As in Python, an operand replaces the result only if it compares true: NaN never does."""

    def select_extremum(typing_context: Any, *operand_types: Any) -> Any:
        if (result_type := _get_common_type(operand_types)) is None:
            return None

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            compare = builder.fcmp_ordered if result_type == types.float64 else builder.icmp_signed
            operands = [
                context.cast(builder, builder.extract_value(arguments[0], index), each, result_type)
                for index, each in enumerate(operand_types)
            ]
            return reduce(
                lambda best, other: builder.select(compare(comparison, other, best), other, best),
                operands,
            )

        return result_type(types.StarArgTuple.from_types(operand_types)), emit

    return intrinsic(select_extremum)


@intrinsic
def _convert_to_integer(typing_context: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], value, types.int64)

    return _get_common_type([value]) and (types.int64(value), emit)


def _emit_float_intrinsic(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = arguments[0].type
        function_type = FunctionType(double, [double] * len(arguments))
        callee = builder.module.declare_intrinsic(name, [double], function_type)
        return builder.call(callee, arguments)

    return emit


@intrinsic
def _compute_square_root(typing_context: Any, value: Any) -> Any:
    signature = types.float64(types.float64)
    return _get_common_type([value]) and (signature, _emit_float_intrinsic("llvm.sqrt"))


@intrinsic(prefer_literal=True)
def _compute_power(typing_context: Any, base: Any, exponent: Any) -> Any:
    if (result_type := _get_common_type([base, exponent])) is None:
        return None
    if result_type == types.float64 or getattr(exponent, "literal_value", 0) < 0:
        return types.float64(types.float64, types.float64), _emit_float_intrinsic("llvm.pow")
    kernel: Any = compute_integer_power
    return get_signature(kernel), lambda *arguments: emit_call(kernel, *arguments)


_REPLACEMENTS = frozendict(
    {
        min: _define_extremum("<"),
        max: _define_extremum(">"),
        int: _convert_to_integer,
        math.sqrt: _compute_square_root,
        operator.pow: _compute_power,
        operator.ipow: _compute_power,
    }
)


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
