"""The kernels that add rows to the sums of the tables."""
