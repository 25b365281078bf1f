"""Fuzzes the text parsers with a check on every index. A failed check aborts the process."""

from support.processes import run_python


def test_random_and_damaged_json_is_read_as_python_does_within_bounds():
    code = "from support import parser_fuzzing; parser_fuzzing.check_parsers(); print(1)"
    assert run_python(code, NUMBA_BOUNDSCHECK=1) == "1"
