"""The kernels that both engines run: load a row, convert it, validate it, compute and store."""
