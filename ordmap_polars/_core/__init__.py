"""Engine-neutral planning: scales, arguments, column types, functions and error messages."""
