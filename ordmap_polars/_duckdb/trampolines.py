"""The native callbacks that must exist at registration, before any kernel is compiled.

They are LLVM IR, as importing Numba would delay every process's first connection.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ordmap_polars._compiler import machine
from ordmap_polars._duckdb import library
from ordmap_polars._duckdb.kernels import api

#: The callbacks that forward to a kernel, and their parameter counts. A table holds the kernels'
#: addresses in this order. A bind callback fills an entry before DuckDB can use it.
FORWARDED_CALLBACKS = frozendict(exec=3, size=2, init=2, update=2, combine=2, finalize=2, destroy=2)

_RELEASE = """
define void @{prefix}release(ptr %call) {{
  atomicrmw add ptr %call, i64 1 acq_rel
  ret void
}}"""
_FORWARD = """
define void @{prefix}{name}({parameters}) {{
  %kernel = load atomic ptr, ptr inttoptr (i64 {address} to ptr) acquire, align 8
  call void %kernel({parameters})
  ret void
}}"""
# ctypes swallows an interrupt at a callback's entry, so the error is set until Python clears it.
_GUARD = """
define void @{prefix}{name}(ptr %info, ptr %result, ptr %context, ptr %slot) {{
  %error = load ptr, ptr %slot
  call i32 inttoptr (i64 {set_code} to ptr)(ptr %error, i32 {code})
  call void inttoptr (i64 {address} to ptr)(ptr %info, ptr %result, ptr %context, ptr %slot)
  ret void
}}"""


@dataclass
class Callbacks:
    kernel_table: Any  #: the addresses that `FORWARDED_CALLBACKS` lead to
    addresses: dict[str, int]


def compile_trampolines(table_address: int, guarded: Mapping[str, int]) -> dict[str, int]:
    """Return each callback's address: "release", the forwarded ones, and the `guarded` ones."""
    prefix = f"ordmap_{table_address}_"
    set_code = library.get_function_address("duckdb_v2_error_info_set_code")
    definitions = [_RELEASE.format(prefix=prefix)]
    for index, (name, count) in enumerate(FORWARDED_CALLBACKS.items()):
        parameters = ", ".join(f"ptr %p{position}" for position in range(count))
        address = table_address + 8 * index
        definitions.append(
            _FORWARD.format(prefix=prefix, name=name, parameters=parameters, address=address)
        )
    for name, address in guarded.items():
        definitions.append(
            _GUARD.format(
                prefix=prefix,
                name=name,
                address=address,
                set_code=set_code,
                code=api.INTERRUPT_ERROR,
            )
        )
    names = ["release", *FORWARDED_CALLBACKS, *guarded]
    code = machine.compile_assembly("".join(definitions))
    return dict(
        zip(names, machine.load_object(code, [prefix + name for name in names]), strict=True)
    )
