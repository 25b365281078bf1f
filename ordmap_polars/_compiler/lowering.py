"""Emits the instructions of a call to a kernel, a C function or an intrinsic."""

from functools import partial
from typing import Any, TypeVar, get_args

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import Signature, signature

from ordmap_polars._compiler.intrinsics import STACK_WORD_COUNT
from ordmap_polars._compiler.language import Kernel
from ordmap_polars._compiler.memory_model import (
    POINTER,
    WORD,
    RecordType,
    convert_annotation,
    create_span,
    get_storage_type,
    locate_elements,
)

_INT32, _VOID = ir.IntType(32), ir.VoidType()


def get_signature(kernel: Kernel, argument_types: Any = ()) -> Signature:
    """Read the annotations. A generic parameter takes its type from `argument_types`."""
    hints = dict(kernel.function.__annotations__)
    result_hint = hints.pop("return")
    resolved: dict[Any, Any] = {}
    for hint, actual in zip(hints.values(), argument_types, strict=False):
        if hint is object or any(isinstance(part, TypeVar) for part in (hint, *get_args(hint))):
            actual = types.unliteral(actual)
            # Of two numbers, the wider type: the other would truncate `select(flag, 0, 0.5)`.
            resolved[hint] = max(resolved.get(hint, actual), actual, key=_get_numeric_rank)
    return signature(
        *(resolved.get(hint) or convert_annotation(hint) for hint in (result_hint, *hints.values()))
    )


def _get_numeric_rank(value_type: Any) -> int:
    return 2 if isinstance(value_type, types.Float) else int(isinstance(value_type, types.Integer))


def resolve_call(kernel: Any, *argument_types: Any) -> tuple[Signature, Any]:
    """Return a call's signature, and the function that emits it."""
    return get_signature(kernel, argument_types), partial(_emit_call, kernel)


def _emit_call(kernel: Kernel, context: Any, builder: Any, sig: Signature, arguments: Any) -> Any:
    match kernel.role:
        case "intrinsic":
            result = _emit_intrinsic(kernel.function.__name__, context, builder, sig, arguments)
        case "reinterpret":
            result = builder.inttoptr(arguments[0], POINTER)
            if not isinstance(sig.return_type, RecordType):
                result = create_span(context, builder, sig.return_type, result, arguments[1])
        case "external":
            result = _emit_external_call(kernel, context, builder, sig, arguments)
        case _:
            convention = context.call_conv
            function_type = convention.get_function_type(sig.return_type, sig.args)
            callee = cgutils.get_or_insert_function(builder.module, function_type, kernel.symbol)
            # Kernels raise no exception, so the status is always success.
            _, result = convention.call_function(
                builder, callee, sig.return_type, sig.args, arguments
            )
    return context.get_dummy_value() if sig.return_type == types.none else result


def _call_symbol(builder: Any, name: str, result_type: Any, arguments: Any) -> Any:
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    callee = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(callee, arguments)


def _emit_external_call(
    kernel: Kernel, context: Any, builder: Any, sig: Signature, arguments: Any
) -> Any:
    name, hints = kernel.function.__name__, dict(kernel.function.__annotations__)
    result_type = get_storage_type(hints.pop("return"))
    narrowed = [
        context.cast(builder, argument, argument_type, get_storage_type(hint))
        for argument, argument_type, hint in zip(arguments, sig.args, hints.values(), strict=True)
    ]
    if result_type == types.none:
        return _call_symbol(builder, name, _VOID, narrowed)
    result = _call_symbol(builder, name, context.get_value_type(result_type), narrowed)
    return context.cast(builder, result, result_type, sig.return_type)


def _emit_intrinsic(name: str, context: Any, builder: Any, sig: Signature, arguments: Any) -> Any:
    def locate(count: Any = None) -> Any:
        return locate_elements(context, builder, sig.args[0], arguments[0], arguments[1], count)

    match name:
        case "allocate_stack":
            return builder.ptrtoint(cgutils.alloca_once(builder, WORD, STACK_WORD_COUNT), WORD)
        case "reserve_floats":
            fallback, size = arguments
            stack = cgutils.alloca_once(builder, ir.DoubleType(), STACK_WORD_COUNT)
            data = builder.select(
                builder.icmp_signed("<=", size, WORD(STACK_WORD_COUNT)),
                builder.bitcast(stack, POINTER),
                locate_elements(context, builder, sig.args[0], fallback, WORD(0), size),
            )
            return create_span(context, builder, sig.return_type, data, size)
        case "slice_span":
            size = arguments[2]
            return create_span(context, builder, sig.return_type, locate(size), size)
        case "get_address":
            is_record = isinstance(sig.args[0], RecordType)
            data = arguments[0] if is_record else builder.extract_value(arguments[0], 0)
            return builder.ptrtoint(data, WORD)
        case "load_word":
            return builder.load(builder.bitcast(locate(WORD(8)), WORD.as_pointer()), align=1)
        case "exchange_atomically":
            element = builder.bitcast(locate(), WORD.as_pointer())
            return builder.atomic_rmw("xchg", element, arguments[2], "acq_rel")
        case "call_address":
            function_type = ir.FunctionType(_VOID, [WORD, WORD]).as_pointer()
            return builder.call(builder.inttoptr(arguments[0], function_type), arguments[1:])
        case "prefetch":
            for_reading, locality, of_data = _INT32(0), _INT32(3), _INT32(1)
            operands = [builder.inttoptr(arguments[0], POINTER), for_reading, locality, of_data]
            return _call_symbol(builder, "llvm.prefetch.p0", _VOID, operands)
        case "select":
            return builder.select(*arguments)
        case "find_lowest_bit":
            return builder.cttz(arguments[0], cgutils.false_bit)
        case "get_float_bits":
            return builder.bitcast(arguments[0], WORD)
        case "create_float":
            return builder.bitcast(arguments[0], ir.DoubleType())
        case "convert_unsigned":
            return builder.uitofp(arguments[0], ir.DoubleType())
    raise NotImplementedError(name)
