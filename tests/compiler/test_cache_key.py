"""The cache key is that of the code that runs. The tests edit a copy of the package."""

import ast
import shutil
from pathlib import Path

import pytest
from support.processes import run_python

import ordmap_polars as om
from ordmap_polars._compiler import sources

KERNEL = """
from ordmap_polars._compiler.language import Record, kernel, record
from ordmap_polars._kernels import (
    probe_constants,
)
@record
class Result(Record):
    value: int
@kernel
def store_value(result: Result, _: int) -> None:
    result.value = probe_constants.VALUE + 0
"""
FILES = {
    "_kernels/probes/__init__.py": "",
    "_kernels/probes/probe.py": KERNEL,
    "_kernels/probe_constants.py": "from ordmap_polars._labels.probe_limits import VALUE",
    "_labels/probe_limits.py": "VALUE = 1",
}
IMPORT = """
import ctypes, pathlib, ordmap_polars
from ordmap_polars._kernels.probes import probe
"""
CALL = """
from ordmap_polars._compiler import language, linker
result = probe.Result()
language.Callback(linker.link_kernels([probe.store_value])[0])(ctypes.addressof(result), 0)
print(result.value, "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "ordmap_polars"
    shutil.copytree(Path(om.__file__).parent, copy, ignore=shutil.ignore_patterns("*.ordmap"))
    for name, source in FILES.items():
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).write_text(source, encoding="utf-8")
    return copy


def call_probe(package, before_call=""):
    cache = package.parent / "cache"
    return run_python(IMPORT + before_call + CALL, cwd=package.parent, NUMBA_CACHE_DIR=cache)


def append_text(path, text):
    path.write_text(path.read_text("utf-8") + text, encoding="utf-8")


def test_an_edit_of_any_dependency_compiles_again(package):
    assert call_probe(package) == "1 compiled"
    append_text(package / "__main__.py", "# no kernel depends on this")
    assert call_probe(package) == "1 loaded"
    append_text(package / "_labels/probe_limits.py", "0")
    assert call_probe(package) == "10 compiled"
    append_text(package / "_kernels/probes/probe.py", "    result.value += 1")
    assert call_probe(package) == "11 compiled"
    append_text(package / "_compiler/lowering.py", "# no kernel imports this")
    assert call_probe(package) == "11 compiled"


def test_an_upgrade_before_the_first_call_does_not_cache_old_code_under_the_new_key(package):
    upgrade = "pathlib.Path('ordmap_polars/_labels/probe_limits.py').write_text('VALUE = 22')"
    assert call_probe(package, upgrade) == "1 compiled"
    assert call_probe(package) == "22 compiled"


def test_an_upgrade_before_the_first_call_does_not_load_new_code_into_the_old_process(package):
    assert call_probe(package) == "1 compiled"
    (package / "_labels/probe_limits.py").write_text("VALUE = 333", encoding="utf-8")
    upgrade = "pathlib.Path('ordmap_polars/_labels/probe_limits.py').write_text('VALUE = 1')"
    assert call_probe(package, upgrade) == "333 compiled"


def test_a_package_in_a_zip_archive_works_without_the_cache(package):
    archive = shutil.make_archive(package.parent / "archive", "zip", package.parent, package.name)
    code = f"sys.path.insert(0, {archive!r})\n{IMPORT}{CALL}"
    assert run_python(code, NUMBA_CACHE_DIR=package.parent / "cache") == "1 compiled"
    assert not (package.parent / "cache").exists()


def test_the_import_records_the_files_versions():
    code = "import ordmap_polars; print('ordmap_polars._compiler.sources' in sys.modules)"
    assert run_python(code) == "True"


def test_the_pattern_finds_each_import_of_the_package():
    """Any other form of import would hide a dependency from the key."""
    root = Path(om.__file__).parent
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith(root.name) for alias in node.names), path
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
                target = root.parent / (node.module.replace(".", "/") + ".py")
                if node.module.startswith(root.name) and target.exists():
                    assert str(target) in sources.list_dependencies(str(path))
