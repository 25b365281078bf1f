"""The sums of an aggregate whose options vary by row, and whose size only a row can tell.

DuckDB never destroys the states that a query did not scan, as under LIMIT. So the call keeps a
list of all its allocations, and frees the rest once DuckDB has released it.
"""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Record, Span, kernel, record, reinterpret

_HEADER_SIZE = 16


@record
class Allocation(Record):
    """A node of a circular list. Its sums follow it."""

    previous: int
    next: int


@record
class AllocationList(Record):
    sentinel: Allocation
    lock: Span[int]  #: one word


@reinterpret
def view_allocation(address: int) -> Allocation: ...
@reinterpret
def view_allocation_list(address: int) -> AllocationList: ...


@kernel
def acquire_lock(allocations: AllocationList) -> None:
    while memory.exchange_atomically(allocations.lock, 0, 1):
        continue


@kernel
def allocate_sums(allocations: AllocationList, count: int) -> int:
    """Return the address of `count` zeros, or 0."""
    address = memory.calloc(_HEADER_SIZE + 8 * count, 1)
    if not address:
        return 0
    node, sentinel = view_allocation(address), allocations.sentinel
    acquire_lock(allocations)
    node.previous, node.next = memory.get_address(sentinel), sentinel.next
    view_allocation(sentinel.next).previous = address
    sentinel.next = address
    memory.exchange_atomically(allocations.lock, 0, 0)
    return address + _HEADER_SIZE


@kernel
def free_sums(allocations: AllocationList, sums: int) -> None:
    node = view_allocation(sums - _HEADER_SIZE)
    acquire_lock(allocations)
    view_allocation(node.previous).next = node.next
    view_allocation(node.next).previous = node.previous
    memory.exchange_atomically(allocations.lock, 0, 0)
    memory.free(sums - _HEADER_SIZE)


@kernel
def free_all_sums(allocations: AllocationList, _: int) -> None:
    while allocations.sentinel.next != memory.get_address(allocations.sentinel):
        free_sums(allocations, allocations.sentinel.next + _HEADER_SIZE)
