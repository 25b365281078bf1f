"""Runs kernels as Python, for a debugger and for coverage, with the results of compiled code."""
