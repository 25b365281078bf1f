"""The DuckDB backend: native functions through the C API, and the portable macros."""
