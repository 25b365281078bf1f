"""Shows a Series to the kernels without a copy, through Arrow's C stream interface.

Each call here keeps the GIL, as passing it between threads would cost more than the call does.
"""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl

from ordmap_polars._compiler.language import Span, allocate_span
from ordmap_polars._compiler.linker import link_kernels
from ordmap_polars._core.column_types import STORAGE_WIDTHS, ColumnPath, ColumnType, resolve_paths
from ordmap_polars._core.shapes import ROOT_PATH
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import ColumnView
from ordmap_polars._polars.dtypes import plan_conversion
from ordmap_polars._polars.kernels import arrow

_WIDTHS = STORAGE_WIDTHS | {codes.OFFSETS: 8}
_get_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _link_adapters() -> list[Any]:
    prototype = ctypes.PYFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
    return list(map(prototype, link_kernels([arrow.import_array, arrow.release_array])))


class SeriesView:
    """Fills a `ColumnView` for each path, from `first_column` on, for Series of one dtype."""

    def __init__(
        self,
        column_type: ColumnType,
        first_column: ColumnView,
        paths: Sequence[ColumnPath] = (ROOT_PATH,),
    ) -> None:
        types = resolve_paths(column_type, tuple(paths))
        path_span = allocate_span(arrow.ArrayPath, len(paths))
        for path, (parent, child_index), own_type in zip(
            path_span.owner, paths, types, strict=True
        ):
            path.parent, path.child_index = parent, child_index
            path.value_width = _WIDTHS.get(own_type.storage, 0)
            is_field = types[parent].category == "struct"
            path.values_per_row = 1 if is_field else types[parent].array_size or 0
        self._root, self._record = arrow.ArrowArray(), arrow.ArrayView()
        columns: Span[ColumnView] = Span(ctypes.addressof(first_column), len(paths))
        self._record.attach(root=self._root, paths=path_span, columns=columns)
        self._address = ctypes.addressof(self._record)
        self._import, self._release = _link_adapters()
        self._needs_conversion = True  # until the first Series shows the dtype

    def open(self, series: pl.Series) -> None:
        """View a Series that is not empty, until `close`."""
        if self._needs_conversion:
            column_type, convert = plan_conversion(series.dtype)
            self._needs_conversion = convert is not None
            if convert and not column_type.children:  # a query would cost more than a short cast
                series = convert(series)
            elif convert:
                series = series.to_frame("column").select(convert(pl.col("column"))).to_series()
        if series.n_chunks() > 1:
            series = series.rechunk()
        capsule = series.__arrow_c_stream__()
        self._import(self._address, _get_capsule_pointer(capsule, b"arrow_array_stream"))
        if not self._root.release or self._root.length != len(series):
            raise RuntimeError("Polars did not export the column as one Arrow array")

    def close(self) -> None:
        self._release(self._address, 0)
