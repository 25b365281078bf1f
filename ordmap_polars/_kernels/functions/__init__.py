"""The kernels of the row functions. Each takes a validated `Row` and a record of parameters.

The unrolled path also computes rows that then fail validation, and discards their results. So a
row function never uses a mass or the truth as an index, and never returns a label outside the row.
"""
