"""Turns kernels into machine code that C can call without the GIL, and caches it."""
