"""The part of Numba that kernels need. The rest would only delay every first call."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, cpu, fastmathpass, typed_passes, typing, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.typing import templates
from numba.cpython import mathimpl

_PASSES = (
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)
#: Importing one of these registers its implementations.
_IMPLEMENTATION_MODULES = (
    *(
        f"numba.cpython.{name}"
        for name in ("builtins", "iterators", "numbers", "rangeobj", "tupleobj")
    ),
    "ordmap_polars._compiler.accessors",
)


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("nopython")
        for compiler_pass in _PASSES:
            manager.add_pass(compiler_pass)
        manager.finalize()
        return [manager]


class _TypingContext(typing.Context):
    def install_registry(self, registry: Any) -> None:
        """Omit overloaded attributes, whose templates load all of Numba's own target context."""
        loader = self._registries.setdefault(registry, templates.RegistryLoader(registry))
        for template in loader.new_registrations("attributes"):
            if not issubclass(template, templates._OverloadAttributeTemplate):
                self.insert_attributes(template(self))
        super().install_registry(registry)


class _TargetContext(cpu.CPUContext):
    def load_additional_registries(self) -> None:
        """Omit NumPy, SciPy, containers, strings and other packages' extensions."""
        for name in _IMPLEMENTATION_MODULES:
            importlib.import_module(name)
        self.install_registry(mathimpl.registry)

    def post_lowering(self, module: Any, library: Any) -> None:
        """Omit Numba's runtime, as kernels allocate nothing through it."""
        if self.fastmath:
            fastmathpass.rewrite_module(module, self.fastmath)


@cache
def get_target_context() -> Any:
    return _TargetContext(_TypingContext())


def create_function_type(name: str, resolve: Callable[..., Any]) -> Any:
    """Return the type of a global that kernels can call.

    `resolve` takes the arguments' types. It returns the call's signature and a function that emits
    its instructions, or None if the types do not fit.
    """

    class CallTemplate(templates.AbstractTemplate):
        key, prefer_literal = name, True

        def generic(self, argument_types: Any, _: Any) -> Any:
            if (resolved := resolve(*argument_types)) is None:
                return None
            signature, emit = resolved
            get_target_context().insert_func_defn([(emit, name, signature.args)])
            return signature

    return types.Function(CallTemplate)
