"""Generates machine code for this processor with LLVM, and loads it into the process."""

import ctypes
import threading
from functools import cache
from typing import Any

import llvmlite.binding as llvm

_lock = threading.RLock()


@cache
def describe_processor() -> tuple[str, str, str]:
    """Return the triple, the processor's name and its features: all that code depends on."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _create_target_machine(optimization_level: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = describe_processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        name, features, optimization_level, relocation, codemodel="jitdefault", jit=True
    )


def compile_assembly(text: str) -> bytes:
    """Return the object file of hand-written IR."""
    return generate_object(llvm.parse_assembly(text, llvm.create_context()), 0)


def generate_object(module: Any, optimization_level: int) -> bytes:
    """Optimise a module, and return its object file. Only level 3 unrolls and vectorises."""
    machine = _create_target_machine(optimization_level)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(optimization_level)
    is_aggressive = optimization_level == 3
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = is_aggressive
    options.loop_interleaving = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


@cache
def _get_engine() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _create_target_machine(0))
    keep_alive(engine)
    return engine


def load_object(code: bytes, symbols: list[str]) -> list[int]:
    """Load an object file for the life of the process, and return its symbols' addresses."""
    with _lock:
        engine = _get_engine()
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return [engine.get_function_address(symbol) for symbol in symbols]


def define_symbol(name: str, address: int) -> None:
    """Let code that is loaded afterwards call a C function by name."""
    llvm.add_symbol(name, address)


def find_symbol(name: str) -> int:
    """Return the address to which loaded code's calls of a C function resolve."""
    with _lock:
        _get_engine()  # which makes the process's own symbols visible
    if not (address := llvm.address_of_symbol(name)):
        raise LookupError(f"the C function {name} is not defined")
    return int(address)


def keep_alive(value: object) -> None:
    """Never free `value`: an engine may use it while the interpreter shuts down."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
