"""The Polars backend: expressions, and the conversion of dtypes and Arrow buffers."""
