"""The callbacks that DuckDB calls for each chunk. They run without the GIL."""
