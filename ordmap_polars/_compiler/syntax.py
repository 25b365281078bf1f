"""The subset of Python that kernels may use. Anything else is a `KernelError` with its line."""

import ast
import builtins
import linecache
import math
from functools import cache
from typing import Any

from ordmap_polars._compiler.language import Kernel

_SUPPORTED_NODES = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Pass, ast.Return),
    *(ast.If, ast.For, ast.While, ast.Break, ast.Continue),
    *(ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword),
    *(ast.Attribute, ast.Constant, ast.Name, ast.Subscript, ast.Tuple),
)
_SUPPORTED_FUNCTIONS = (
    *(abs, bool, float, int, len, max, min, range),
    *(math.ceil, math.floor, math.trunc, math.isfinite, math.isinf, math.isnan, math.copysign),
    *(math.sqrt, math.exp, math.expm1, math.log, math.log1p, math.log2),
)
_UNSUPPORTED_OPERATORS: dict[type, str] = {
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.MatMult: "@",
}
#: The constructs whose class name in `ast` is not their usual name.
_CONSTRUCT_NAMES: dict[type, str] = {
    ast.Delete: "`del`",
    ast.DictComp: "a comprehension",
    ast.FunctionDef: "a nested function",
    ast.GeneratorExp: "a generator expression",
    ast.ImportFrom: "`import`",
    ast.JoinedStr: "a string",
    ast.ListComp: "a comprehension",
    ast.NamedExpr: "`:=`",
    ast.SetComp: "a comprehension",
    ast.Slice: "a slice (use `slice_span`)",
    ast.Starred: "unpacking with `*`",
}


class KernelError(Exception):
    """A kernel cannot be compiled. It is a fault in this package, not in a user's input."""

    def __init__(self, kernel: Kernel, line: int, problem: str) -> None:
        path = kernel.function.__code__.co_filename
        super().__init__(
            f"{path}, line {line}, in {kernel.function.__name__}: {problem}\n"
            f"    {linecache.getline(path, line).strip()}"
        )


def parse_kernel(kernel: Kernel) -> ast.FunctionDef:
    """Return a kernel's definition, with its file's line numbers. Copy it before changing it."""
    code = kernel.function.__code__
    return _index_definitions(code.co_filename)[code.co_firstlineno]


@cache
def _index_definitions(path: str) -> dict[int, ast.FunctionDef]:
    return {
        min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)]): node
        for node in ast.walk(ast.parse("".join(linecache.getlines(path)), path))
        if isinstance(node, ast.FunctionDef)
    }


def check_syntax(kernel: Kernel) -> None:
    definition = parse_kernel(kernel)
    for parameter in definition.args.args:
        if parameter.annotation is None:
            raise KernelError(kernel, parameter.lineno, f"`{parameter.arg}` has no annotation")
    if definition.returns is None:
        raise KernelError(kernel, definition.lineno, "the result has no annotation")
    has_docstring = ast.get_docstring(definition) is not None
    for statement in definition.body[has_docstring:]:
        for node in ast.walk(statement):
            if isinstance(node, ast.stmt | ast.expr) and (name := _find_unsupported(kernel, node)):
                raise KernelError(kernel, node.lineno, f"kernels do not support {name}")


def _find_unsupported(kernel: Kernel, node: ast.AST) -> str | None:
    """Return the name of the construct, unless it is supported."""
    if not isinstance(node, _SUPPORTED_NODES):
        return _CONSTRUCT_NAMES.get(type(node), f"`{type(node).__name__.lower()}`")
    for child in ast.iter_child_nodes(node):
        if type(child) in _UNSUPPORTED_OPERATORS:
            return f"`{_UNSUPPORTED_OPERATORS[type(child)]}`"
    match node:
        case ast.Constant(value=value) if not isinstance(value, int | float | None):
            return f"the constant {value!r}"
        case ast.Subscript(slice=index) if _is_negative(kernel, index):
            return f"the negative index `{ast.unparse(index)}` (subtract from the length)"
        case ast.For(iter=items) if not isinstance(items, ast.Call | ast.Tuple):
            return f"a loop over `{ast.unparse(items)}` (loop over a `range`)"
        case ast.Call():
            return _find_unsupported_call(kernel, node)
    return None


def _find_unsupported_call(kernel: Kernel, call: ast.Call) -> str | None:
    callee, name = _evaluate_constant(kernel, call.func), ast.unparse(call.func)
    if isinstance(callee, type) and issubclass(callee, tuple) and callee is not tuple:
        return None
    if not isinstance(callee, Kernel) and callee not in _SUPPORTED_FUNCTIONS:
        return f"a call of `{name}`, which is not a kernel"
    if call.keywords:
        return f"keyword arguments of `{name}`"
    if callee in (min, max) and len(call.args) < 2:
        return f"`{name}` of one argument"
    if isinstance(callee, Kernel):
        parameter_count = callee.function.__code__.co_argcount
        if len(call.args) != parameter_count:
            return f"{len(call.args)} arguments for `{name}`, which takes {parameter_count}"
    return None


def _is_negative(kernel: Kernel, index: ast.expr) -> bool:
    """An index that is negative only at run time fails the bounds check instead."""
    value = _evaluate_constant(kernel, index)
    return isinstance(value, int) and value < 0


def _evaluate_constant(kernel: Kernel, node: ast.expr) -> Any:
    """Return the value of an expression of literals and globals, or None for any other."""
    namespace, local_names = kernel.function.__globals__, kernel.function.__code__.co_varnames
    for child in ast.walk(node):
        if isinstance(child, ast.Call | ast.Slice):
            return None
        if isinstance(child, ast.Name):
            is_global = child.id in namespace or hasattr(builtins, child.id)
            if child.id in local_names or not is_global:
                return None
    return eval(compile(ast.Expression(node), "<kernel>", "eval"), namespace)
