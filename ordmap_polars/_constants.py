"""The limits and tolerances of every layer. `sql/ordmap.sql` restates them."""

MAX_LABELS = 10_000

#: Wider than the error of float32 storage, so that storage never breaks a tie.
TIE_TOLERANCE = 5e-8

#: Negative values this small come from differencing a CDF, and count as zero.
NEGATIVE_TOLERANCE = 1e-6
