"""Runs a page's code. A comment `-> value` after a statement is its expected result."""

import ast
import re
from pathlib import Path

import duckdb

import ordmap_polars  # noqa: F401  (adds the native functions)

ROOT = Path(__file__).parents[2]


def find_code_blocks(page):
    return re.findall(r"^```(python|sql)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_page(page):
    """Return the page's variables, and how many results were checked."""
    with duckdb.connect() as connection:
        names, checked = {"_connection": connection}, 0
        for language, code in find_code_blocks(page):
            for expression, expected in (_run_python if language == "python" else _run_sql)(
                code, names
            ):
                result = eval(expression, names)  # in the page's scope, where SQL finds frames
                if expected:
                    assert repr(result) == expected, expression
                    checked += 1
    return names, checked


def _run_python(code, names):
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Expr):
            last_line = code.splitlines()[statement.end_lineno - 1]
            yield ast.unparse(statement), last_line.partition("# -> ")[2]
        else:
            exec(ast.unparse(statement), names)


def _run_sql(code, _):
    for statement, expected in re.findall(r"(.+?);(?: +-- -> ([^\n]*))?\n", code, re.S):
        yield f"_connection.execute({statement!r}).fetchall()", expected
