"""Translates one kernel to unoptimised LLVM IR, with Numba. Callees stay unresolved symbols."""

import re
from functools import cache, partial
from typing import Any

from numba.core import compiler, errors
from numba.core.codegen import JITCodeLibrary
from numba.extending import typeof_impl

from ordmap_polars._compiler.builtins import replace_builtins
from ordmap_polars._compiler.language import UNROLL_REQUEST, Kernel
from ordmap_polars._compiler.lowering import get_signature, resolve_call
from ordmap_polars._compiler.pipeline import (
    KernelCompiler,
    create_function_type,
    get_target_context,
)
from ordmap_polars._compiler.sources import are_sources_current
from ordmap_polars._compiler.syntax import KernelError, check_syntax


@typeof_impl.register(Kernel)
def _get_kernel_type(kernel: Kernel, _: Any) -> Any:
    return _create_kernel_type(kernel)


@cache
def _create_kernel_type(kernel: Kernel) -> Any:
    return create_function_type(kernel.symbol, partial(resolve_call, kernel))


class _RecordingLibrary(JITCodeLibrary):
    """Keeps the IR as Numba emits it. The linker optimises it, once the constants are known."""

    def add_ir_module(self, module: Any) -> None:
        self.module = module

    def add_linking_library(self, library: Any) -> None:
        # Such a callee would be an undefined symbol, for which LLVM aborts the process.
        raise errors.UnsupportedError(f"kernels do not support Numba's {library.name}")


def translate_kernel(kernel: Kernel, check_bounds: bool) -> str:
    """Return a module that defines `kernel.symbol`, in Numba's calling convention."""
    if are_sources_current():  # the check reads the file
        check_syntax(kernel)
    try:
        return _generate_ir(kernel, check_bounds)
    except errors.NumbaError as error:
        raise _convert_error(kernel, error) from error


def _convert_error(kernel: Kernel, error: Any) -> KernelError:
    """Keep the line and the first paragraph, without Numba's passes and IR."""
    code = kernel.function.__code__
    text = re.sub(r"\x1b\[\d*m|Failed in \w+ mode pipeline.*\n|builtins\.", "", str(error))
    location = re.search(rf"{re.escape(code.co_filename)} \((\d+)\)", text)
    line = getattr(error.loc, "line", None) or (location and int(location[1]))
    summary = " ".join(re.split(r"\nDuring:|\nFile |\nThere are |: %", text)[0].split())
    return KernelError(kernel, line or code.co_firstlineno, summary)


def _generate_ir(kernel: Kernel, check_bounds: bool) -> str:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False
    flags.error_model = "numpy"
    flags.boundscheck = check_bounds
    flags.forceinline = kernel.role == "inline"

    context, signature = get_target_context(), get_signature(kernel)
    library = _RecordingLibrary(context.codegen(), kernel.symbol)
    function_ir = compiler.run_frontend(kernel.function)
    replace_builtins(function_ir)
    result = compiler.compile_ir(
        context.typing_context,
        context,
        function_ir,
        signature.args,
        signature.return_type,
        flags,
        {},
        library=library,
        pipeline_class=KernelCompiler,
    )
    name = result.fndesc.mangled_name
    if kernel.role == "outline":
        library.module.get_global(name).attributes.add("noinline")
    if kernel.should_unroll:
        _request_unrolling(library.module.get_global(name))
    library.module.globals.pop(kernel.symbol, None)  # a recursive kernel's declaration of itself
    return str(library.module).replace(f'@"{name}"', f'@"{kernel.symbol}"')


def _request_unrolling(function: Any) -> None:
    """Annotate each branch to an earlier block, which is how Numba closes a loop."""
    module = function.module
    request = module.add_metadata([UNROLL_REQUEST])
    offsets = {
        block: int(match[1])
        for block in function.blocks
        if (match := re.match(r"B(\d+)", block.name))
    }
    for block, offset in offsets.items():
        if block.terminator.opname == "br" and offsets[block.terminator.operands[-1]] < offset:
            loop = module.add_metadata([block.name, request])
            loop.operands = (loop, request)  # a loop's node refers to itself
            block.terminator.set_metadata("llvm.loop", loop)
