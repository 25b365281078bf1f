"""Calls a kernel's own source, with its file and line numbers and the compiler's semantics."""

import ast
import copy
import ctypes
import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any, get_args, get_origin

from ordmap_polars._compiler import machine
from ordmap_polars._compiler.language import Kernel, Record, Span, read_pointer
from ordmap_polars._compiler.syntax import check_syntax, parse_kernel
from ordmap_polars._compiler.uncompiled import arithmetic, intrinsics
from ordmap_polars._compiler.uncompiled.views import (
    SpanView,
    StructView,
    convert_value,
    get_storage_type,
)

_bindings: ContextVar[Mapping[Any, Any]] = ContextVar("bindings", default=frozendict())


@contextmanager
def bind_kernels(bindings: Mapping[Any, Any]) -> Iterator[None]:
    """Bind abstract kernels for the calls in this block, as `link_kernels` does."""
    with _bindings.set(bindings):
        yield


def call_kernel(kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
    """Spans may be NumPy vectors. A span, record or state is returned as a view."""
    hints = dict(kernel.function.__annotations__)
    result_hint = hints.pop("return")
    values = list(map(convert_value, hints.values(), arguments, strict=True))
    match kernel.role:
        case "abstract":
            if (target := _bindings.get().get(kernel)) is None:
                raise LookupError(f"{kernel.symbol} is abstract: call it inside `bind_kernels`")
            result = target if isinstance(target, Record) else call_kernel(target, (*values,))
        case "intrinsic":
            result = getattr(intrinsics, kernel.function.__name__)(*values)
        case "reinterpret" if get_origin(result_hint) is Span:
            result = SpanView(get_args(result_hint)[0], *values)
        case "reinterpret":
            result = StructView(result_hint, *values)
        case "external":
            result = _find_c_function(kernel)(*values)
        case _:
            with intrinsics.stack_frame.set([]):
                result = _rewrite_function(kernel)(*values)
    return convert_value(result_hint, result)


def create_entry(entry: Kernel, bindings: Mapping[Any, Any]) -> int:
    """Return the address of a C function that runs `entry` uncompiled."""
    *hints, _ = entry.function.__annotations__.values()
    constants = {
        abstract: type(target).from_buffer_copy(target)
        for abstract, target in bindings.items()
        if isinstance(target, Record)
    }
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(hints))
    callback = prototype(partial(_run_entry, entry, hints, {**bindings, **constants}))
    machine.keep_alive(callback)
    return read_pointer(callback)


def _run_entry(entry: Kernel, hints: list[Any], bindings: Mapping[Any, Any], *words: int) -> None:
    arguments = [
        word if hint is int else StructView(hint, word)
        for hint, word in zip(hints, words, strict=True)
    ]
    try:
        with bind_kernels(bindings):
            call_kernel(entry, (*arguments,))
    except BaseException:
        # ctypes would discard it, and the engine would read a result that was never written.
        traceback.print_exc()
        os._exit(1)


@cache
def _find_c_function(kernel: Kernel) -> Any:
    *parameter_types, result_type = (
        hint and get_storage_type(hint) for hint in kernel.function.__annotations__.values()
    )
    address = machine.find_symbol(kernel.function.__name__)
    return ctypes.CFUNCTYPE(result_type, *parameter_types)(address)


@cache
def _rewrite_function(kernel: Kernel) -> FunctionType:
    check_syntax(kernel)
    definition = _OperatorRewriter().visit(copy.deepcopy(parse_kernel(kernel)))
    definition.type_params = []
    module = ast.fix_missing_locations(ast.Module([definition], []))
    constants = compile(module, kernel.function.__code__.co_filename, "exec").co_consts
    [code] = [c for c in constants if isinstance(c, CodeType) and c.co_name == definition.name]
    operators = {f"_{kind.__name__}": function for kind, function in arithmetic.OPERATORS.items()}
    return FunctionType(code, {**kernel.function.__globals__, **arithmetic.GLOBALS, **operators})


class _OperatorRewriter(ast.NodeTransformer):
    """Turns each of `arithmetic.OPERATORS` into a call."""

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if type(kind := getattr(node, "op", None)) not in arithmetic.OPERATORS:
            return node

        def create_call(*operands: ast.expr) -> ast.expr:
            callee = ast.Name(f"_{type(kind).__name__}")
            return ast.copy_location(ast.Call(callee, [*operands]), node)

        match node:
            case ast.BinOp():
                return create_call(node.left, node.right)
            case ast.UnaryOp():
                return create_call(node.operand)
            # A store to memory wraps by itself, and this evaluates the index only once.
            case ast.AugAssign(
                ast.Attribute() | ast.Subscript(), ast.Add() | ast.Sub() | ast.Mult()
            ):
                return node
            case ast.AugAssign():
                operand = copy.copy(node.target)
                operand.ctx = ast.Load()
                assignment = ast.Assign([node.target], create_call(operand, node.value))
                return ast.copy_location(assignment, node)
