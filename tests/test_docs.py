"""The docs' examples give the results that they show, and the reference is current."""

import inspect
import re
import runpy

import pytest
from support.pages import ROOT, find_code_blocks, run_page

import ordmap_polars as om
from ordmap_polars._core.registry import FUNCTIONS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC_FUNCTIONS = [
    *(getattr(om.Ordmap, name) for name in FUNCTIONS),
    *(getattr(module, name) for module in (om, om.plot) for name in module.__all__),
]


def get_page_name(page):
    return page.name


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if find_code_blocks(page) and page.stem != "spark"],
    ids=get_page_name,
)
def test_examples_give_their_results(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, checked_count = run_page(page)
    assert checked_count == len(re.findall(r"(#|--) -> ", page.read_text("utf-8"))) > 0


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_reference_is_current():
    generator = runpy.run_path(ROOT / "docs" / "generate_reference.py")
    actual = generator["REFERENCE_PATH"].read_text("utf-8")
    assert actual == generator["generate_reference"](), "run python docs/generate_reference.py"


@pytest.mark.parametrize("function", list(filter(inspect.isfunction, PUBLIC_FUNCTIONS)))
def test_docstrings_describe_each_parameter(function):
    _, *parts = re.split(r"(?m)^(\w+)\n-+\n", inspect.getdoc(function))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert {"Parameters", "Returns", "Examples"} <= set(sections)
    described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S.*", sections["Parameters"])))
    code = function.__code__
    assert set(described) == set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]) - {
        "self"
    }
