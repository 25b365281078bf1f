"""Links kernels into C functions. Numba is imported only when the cache lacks a kernel's IR."""

import os
import re
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

lazy import llvmlite.binding as llvm

from ordmap_polars._compiler.cache import compute_key, load_or_create
from ordmap_polars._compiler.language import UNROLL_REQUEST, Kernel, Record
from ordmap_polars._compiler.sources import hash_sources
lazy from ordmap_polars._compiler import frontend, machine
lazy from ordmap_polars._compiler.uncompiled import interpreter

_CALLEE_PATTERN = re.compile(r'^declare [^@]*@"([\w.]+)\.(\w+)"\(', re.MULTILINE)

_lock = threading.RLock()
_addresses: dict[object, list[int]] = {}


def link_kernels(
    entries: Sequence[Any],
    bindings: Mapping[Any, Any] = frozendict(),
    optimization_level: int = 1,
    can_unroll: bool = False,
) -> list[int]:
    """Return the address of a C function for each entry kernel.

    An entry takes integers and records, and returns nothing. `bindings` maps each abstract kernel
    that the entries reach to a kernel, or to a `Record` without pointers that it returns as a
    compile-time constant. `can_unroll` says that each `unrolled_kernel`'s loops then have small,
    constant lengths. Under `ORDMAP_UNCOMPILED=1`, the functions run the kernels as Python.
    """
    targets = {
        abstract.symbol: bytes(target) if isinstance(target, Record) else target
        for abstract, target in bindings.items()
    }
    identity = (*entries, *targets.items(), optimization_level, can_unroll)
    if identity not in _addresses:
        with _lock:
            if identity not in _addresses:
                _addresses[identity] = (
                    [interpreter.create_entry(entry, bindings) for entry in entries]
                    if os.environ.get("ORDMAP_UNCOMPILED") == "1"
                    else _load_entries(entries, targets, optimization_level, can_unroll)
                )
    return _addresses[identity]


def _load_entries(
    entries: Sequence[Kernel],
    targets: dict[str, Kernel | bytes],
    optimization_level: int,
    can_unroll: bool,
) -> list[int]:
    key = compute_key(
        [_compute_source_key(entry) for entry in entries],
        {
            symbol: target if isinstance(target, bytes) else _compute_source_key(target)
            for symbol, target in targets.items()
        },
        optimization_level,
        can_unroll,
        machine.describe_processor(),
    )
    names = [f"ordmap_{key}_{index}" for index in range(len(entries))]

    def create_object() -> bytes:
        module = _link_modules(dict(zip(names, entries, strict=True)), targets, can_unroll)
        return machine.generate_object(module, optimization_level)

    return machine.load_object(load_or_create(key, create_object), names)


def _link_modules(
    entries: dict[str, Kernel], targets: dict[str, Kernel | bytes], can_unroll: bool
) -> Any:
    context = llvm.create_context()
    linked = llvm.parse_assembly("", context)
    for name, entry in entries.items():
        linked.link_in(llvm.parse_assembly(_write_entry(name, entry), context))

    pending = {entry.symbol: entry for entry in entries.values()}
    defined = set()
    while pending:
        symbol, declared = pending.popitem()
        defined.add(symbol)
        target = targets[symbol] if declared.role == "abstract" else declared
        if isinstance(target, bytes):
            linked.link_in(llvm.parse_assembly(_write_constant(symbol, target), context))
            continue
        text = _load_ir(target)
        if not can_unroll:  # LLVM prints a warning for a request that it cannot meet
            text = text.replace(UNROLL_REQUEST, "ordmap.ignored")
        module = llvm.parse_assembly(text, context)
        module.get_function(target.symbol).name = symbol
        linked.link_in(module)
        for module_name, name in _CALLEE_PATTERN.findall(text):
            if module_name in sys.modules and f"{module_name}.{name}" not in defined:
                pending[f"{module_name}.{name}"] = getattr(sys.modules[module_name], name)

    for value in (*linked.functions, *linked.global_variables):
        if not value.is_declaration and value.name not in entries:
            value.linkage = "internal"
    return linked


@cache
def _load_ir(kernel: Kernel) -> str:
    def translate() -> bytes:
        return frontend.translate_kernel(kernel, _is_checking_bounds()).encode()

    return load_or_create(_compute_source_key(kernel), translate).decode()


def _write_entry(name: str, entry: Kernel) -> str:
    """Adapt Numba's calling convention, whose first two parameters are outputs, to C's."""
    hints = [hint for key, hint in entry.function.__annotations__.items() if key != "return"]
    parameters = ", ".join(
        f"{'i64' if hint is int else 'ptr'} %p{index}" for index, hint in enumerate(hints)
    )
    return f"""
        declare i32 @"{entry.symbol}"(ptr, ptr, {parameters})
        define void @{name}({parameters}) {{
          %result = alloca ptr
          %exception = alloca ptr
          call i32 @"{entry.symbol}"(ptr %result, ptr %exception, {parameters})
          ret void
        }}"""


def _write_constant(symbol: str, content: bytes) -> str:
    escaped = "".join(f"\\{byte:02X}" for byte in content)
    return f"""
        @content = private constant [{len(content)} x i8] c"{escaped}", align 8
        define i32 @"{symbol}"(ptr %result, ptr %exception, ptr %argument) alwaysinline {{
          store ptr @content, ptr %result
          ret i32 0
        }}"""


@cache
def _is_checking_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK") == "1"


@cache
def _compute_source_key(kernel: Kernel) -> str:
    digest = hash_sources(kernel.function.__code__.co_filename)
    return compute_key(kernel.symbol, digest, _is_checking_bounds(), machine.describe_processor())
