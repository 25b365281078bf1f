"""Summary tables: one streaming pass gives sums per cell, and NumPy turns those into estimates."""
