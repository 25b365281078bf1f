"""A kernel that cannot be compiled gives an error with the construct's name and its line."""

import runpy

import pytest

from ordmap_polars._compiler.frontend import translate_kernel
from ordmap_polars._compiler.syntax import KernelError

SOURCE = """\
import math
from ordmap_polars._compiler.language import Record, Span, kernel, record
LAST = -1
@record
class Point(Record):
    x: float
def undecorated(x): ...
@kernel
def sum_integers(values: Span[int]) -> int: ...
@kernel
def example(masses: Span[float], point: Point, index: int) -> None:
    masses[0] = 1.0
    {statement}
"""
LINE = SOURCE.count("\n")


def load_kernel(directory, source):
    (path := directory / "example.py").write_text(source, encoding="utf-8")
    return runpy.run_path(path)


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("masses[-1] = 0.0", "negative index `-1`"),
        ("point.x = masses[LAST]", "negative index `LAST`"),
        ("point.x = masses[1 - 2]", "negative index `1 - 2`"),
        ("assert index > 0", "`assert`"),
        ("raise ValueError", "`raise`"),
        ("with point: pass", "`with`"),
        ("point.x = (y := 1.0)", "`:=`"),
        ("point.x = index in (1, 2)", "`in`"),
        ("point.x = point is None", "`is`"),
        ("rest = masses[1:]", "a slice"),
        ("values = [1.0]", "`list`"),
        ("values = [x for x in range(2)]", "a comprehension"),
        ("convert = lambda: 1", "`lambda`"),
        ("text = 'a'", "the constant 'a'"),
        ("point.x = sum(masses)", "a call of `sum`"),
        ("point.x = math.gamma(2.0)", "a call of `math.gamma`"),
        ("undecorated(index)", "a call of `undecorated`"),
        ("sum_integers(values=masses)", "keyword arguments of `sum_integers`"),
        ("sum_integers(masses, 1)", "2 arguments for `sum_integers`, which takes 1"),
        ("point.x = min(masses)", "`min` of one argument"),
        ("for mass in masses: pass", "a loop over `masses`"),
        ("point.x = masses[0.5]", "getitem(Span[float], float64)"),
        ("masses[0.5] = 1.0", "setitem(Span[float], float64, float64)"),
        ("point.x = point.y", "Unknown attribute 'y'"),
        ("point.x = unknown", "'unknown' is not defined"),
        ("point.x = masses + 1", "add"),
        ("sum_integers(masses)", "Span[float] to Span[int]"),
    ],
)
def test_an_error_names_the_construct_and_its_line(statement, name, tmp_path):
    example = load_kernel(tmp_path, SOURCE.format(statement=statement))["example"]
    with pytest.raises(KernelError) as caught:
        translate_kernel(example, False)
    problem, source_line = str(caught.value).split("\n")
    assert problem.startswith(f"{tmp_path / 'example.py'}, line {LINE}, in example: ")
    assert name in problem
    assert source_line.strip() == statement


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("index: int", "index", "`index` has no annotation"), (" -> None", "", "the result has no")],
)
def test_a_signature_needs_annotations(old, new, message, tmp_path):
    source = SOURCE.format(statement="pass").replace(old, new)
    with pytest.raises(KernelError, match=f"line {LINE - 2}, in example: {message}"):
        translate_kernel(load_kernel(tmp_path, source)["example"], False)
