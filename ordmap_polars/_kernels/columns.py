"""Reads nulls, numbers, strings and list extents from a `ColumnView`."""

from ordmap_polars._compiler import intrinsics as memory
from ordmap_polars._compiler.language import Span, UInt8, kernel, outlined_kernel
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import ColumnView, Layout


@kernel
def view_validity(column: ColumnView) -> Span[UInt8]:
    return memory.view_uint8(column.validity, (column.validity_offset + column.size + 7) >> 3)


@kernel
def is_null(column: ColumnView, index: int) -> bool:
    if not column.validity:
        return False
    bit = column.validity_offset + index
    return not (view_validity(column)[bit >> 3] >> (bit & 7)) & 1


@kernel
def create_mask(count: int) -> int:
    """Return the lowest `count` bits, for a count from 1 to 64."""
    return ~(-2 << (count - 1))


@outlined_kernel
def find_nulls(column: ColumnView, start: int, count: int) -> int:
    """Return a bit for each null among up to 64 values of a column that has a bitmap."""
    bitmap, bit = view_validity(column), column.validity_offset + start
    shift, first_byte = bit & 7, bit >> 3
    if shift == 0 and first_byte + 8 <= len(bitmap):
        return ~memory.load_word(bitmap, first_byte) & create_mask(count)
    valid = bitmap[first_byte] >> shift
    for byte in range(1, (shift + count + 7) >> 3):
        valid |= bitmap[first_byte + byte] << (8 * byte - shift)
    return ~valid & create_mask(count)


@kernel
def count_nulls(column: ColumnView, start: int, count: int) -> int:
    null_count = 0
    while column.validity and count > 0:
        nulls = find_nulls(column, start, memory.select(count < 64, count, 64))
        while nulls:
            nulls &= nulls - 1
            null_count += 1
        start += 64
        count -= 64
    return null_count


@kernel
def locate_list(layout: Layout, lists: ColumnView, row: int) -> tuple[int, int]:
    """Return the index of a row's first value, and its length."""
    if layout.list_storage == codes.FIXED_SIZE:
        return row * layout.array_size, layout.array_size
    if layout.list_storage == codes.OFFSETS:
        offsets = memory.view_int64(lists.data, lists.size + 1)
        return offsets[row], offsets[row + 1] - offsets[row]
    pairs = memory.view_int64(lists.data, 2 * lists.size)
    return pairs[2 * row], pairs[2 * row + 1]


@kernel
def read_number(column: ColumnView, storage: int, index: int) -> float:
    """Read a value as a float. `storage` is the column's own code, or ANY_STORAGE."""
    if storage == codes.FLOAT64:
        return memory.view_float64(column.data, column.size)[index]
    if storage == codes.FLOAT32:
        return memory.view_float32(column.data, column.size)[index]
    if storage == codes.INT64:
        return memory.view_int64(column.data, column.size)[index]
    if storage == codes.INT32:
        return memory.view_int32(column.data, column.size)[index]
    return read_any_number(column, index)


@outlined_kernel
def read_any_number(column: ColumnView, index: int) -> float:
    storage = column.storage
    low, high = read_words(column, storage, index)
    if storage == codes.FLOAT64:
        return memory.create_float(low)
    if storage == codes.FLOAT32:
        return memory.view_float32(column.data, column.size)[index]
    if storage == codes.UINT64 or storage == codes.UINT128:
        return memory.convert_unsigned(high) * 2.0**64 + memory.convert_unsigned(low)
    if storage == codes.INT128 and high != low >> 63:
        return (high * 2.0**64 + memory.convert_unsigned(low)) / column.divisor
    return low / column.divisor


@kernel
def read_words(column: ColumnView, storage: int, index: int) -> tuple[int, int]:
    """Return a value's bits, as a low and a high word. Narrow integers keep their value."""
    data, size = column.data, column.size
    if storage >= codes.INT128:
        words = memory.view_int64(data, 2 * size)
        return words[2 * index], words[2 * index + 1]
    if storage == codes.INT64 or storage == codes.UINT64 or storage == codes.FLOAT64:
        return memory.view_int64(data, size)[index], 0
    if storage == codes.UINT8:
        return memory.view_uint8(data, size)[index], 0
    if storage == codes.UINT32 or storage == codes.FLOAT32:
        return memory.view_uint32(data, size)[index], 0
    if storage == codes.INT32:
        return memory.view_int32(data, size)[index], 0
    if storage == codes.UINT16:
        return memory.view_uint16(data, size)[index], 0
    if storage == codes.INT16:
        return memory.view_int16(data, size)[index], 0
    return memory.view_int8(data, size)[index], 0


@kernel
def read_string(column: ColumnView, index: int) -> Span[UInt8]:
    low, high = read_words(column, codes.STRING_VIEW, index)
    size = low & 0xFFFFFFFF
    if size <= codes.MAX_INLINE_STRING_SIZE:
        return memory.view_uint8(column.data + 16 * index + 4, size)
    if column.storage == codes.STRING_POINTER:
        return memory.view_uint8(high, size)
    buffer_index, offset = high & 0xFFFFFFFF, (high >> 32) & 0xFFFFFFFF
    buffer = memory.view_uint8(
        column.string_buffers[buffer_index], column.string_buffer_sizes[buffer_index]
    )
    return memory.slice_span(buffer, offset, size)
