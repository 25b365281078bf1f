"""Points `ColumnView` records at the buffers of an Arrow C stream's first array."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Record, Span, kernel, record, reinterpret
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import ColumnView


@record
class ArrowArray(Record):
    """`struct ArrowArray`, on a 64-bit platform."""

    length: int
    null_count: int
    offset: int
    buffer_count: int
    child_count: int
    buffers: int
    children: int
    dictionary: int
    release: int
    private_data: int


@record
class ArrayPath(Record):
    parent: int  #: negative for the root
    child_index: int
    value_width: int  #: the bytes of a value or a list offset; 0 if there is no such buffer
    #: How many of this array's values each of its parent's rows has; 0 below a list.
    values_per_row: int
    array: int  #: set by the kernel, as is `offset`
    offset: int


@record
class ArrayView(Record):
    root: ArrowArray
    paths: Span[ArrayPath]
    columns: Span[ColumnView]


@reinterpret
def view_array(address: int) -> ArrowArray: ...


@kernel
def release_array(view: ArrayView, _: int) -> None:
    if view.root.release:
        memory.call_address(view.root.release, memory.get_address(view.root), 0)


@kernel
def import_array(view: ArrayView, stream: int) -> None:
    """Take the stream's next array. If there is none, `root.release` is 0."""
    release_array(view, 0)
    get_next = memory.view_integers(stream, 2)[1]
    memory.call_address(get_next, stream, memory.get_address(view.root))
    if not view.root.release:
        return
    for index in range(len(view.paths)):
        path, column = view.paths[index], view.columns[index]
        path.array, skipped_count = memory.get_address(view.root), 0
        if path.parent >= 0:
            parent = view_array(view.paths[path.parent].array)
            path.array = memory.view_integers(parent.children, parent.child_count)[path.child_index]
            skipped_count = view.paths[path.parent].offset * path.values_per_row
        array = view_array(path.array)
        buffers = memory.view_integers(array.buffers, array.buffer_count)
        path.offset = column.validity_offset = array.offset + skipped_count
        column.size = array.length - skipped_count
        column.validity = buffers[0] if array.null_count else 0
        column.data = buffers[1] + path.offset * path.value_width if path.value_width else 0
        if column.storage == codes.STRING_VIEW:
            # The bitmap and the views come first, and an array of the others' sizes last.
            count = len(buffers) - 3
            column.string_buffers = memory.slice_span(buffers, 2, count)
            column.string_buffer_sizes = memory.view_integers(buffers[2 + count], count)
