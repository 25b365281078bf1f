"""The rules for labels: scales, spelling, and the matching of fields and pairs."""
