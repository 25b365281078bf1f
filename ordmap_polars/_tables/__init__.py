"""One module for each public table."""
