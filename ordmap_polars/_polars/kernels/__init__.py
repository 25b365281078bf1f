"""Kernels that read Arrow's C data interface."""
