"""Each aggregate's state, update and finalize kernels. They receive valid rows only."""
