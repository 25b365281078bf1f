"""Turns kernels into machine code that C can call without the GIL, and caches it."""

# It records the files' versions, which must precede the import of any kernel.
from ordmap_polars._compiler import sources as sources
