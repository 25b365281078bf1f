"""DuckDB cannot break the import, and missing native functions are explained."""

import json

import pytest
from support.processes import run_python

HELPERS = """
import ctypes, importlib.util, json, warnings
def collect_warnings(action):
    with warnings.catch_warnings(record=True, action="always") as caught:
        action()
    return [str(warning.message) for warning in caught]
def describe_function(connection):
    query = '''SELECT function_type, ordmap_decide([0.4, 0.25, 0.35]) FROM duckdb_functions()
        WHERE function_name = 'ordmap_decide' '''
    return list(connection.sql(query).fetchall()[0])
def replace_symbol(symbol, replacement):
    class Library(ctypes.PyDLL):
        def __getitem__(self, name):
            if name != symbol:
                return super().__getitem__(name)
            if replacement is None:
                raise AttributeError(name)
            return replacement
    ctypes.PyDLL = Library
def refuse_library(path):
    raise OSError("invalid header")
"""
IMPORT_ORDERS = ["import duckdb, ordmap_polars as om", "import ordmap_polars as om, duckdb"]
WITHOUT_AVX2 = """
import ordmap_polars as om
from ordmap_polars._compiler import machine
machine.describe_processor = lambda: ("x86_64-unknown-linux-gnu", "nehalem", "+sse4.2,-avx2")
"""


def evaluate(setup, expression):
    return json.loads(run_python(f"{HELPERS}\n{setup}\nprint(json.dumps({expression}))"))


def test_polars_queries_do_not_load_duckdb_s_library():
    setup = """
loaded = []
sys.addaudithook(lambda event, arguments: event == "ctypes.dlopen" and loaded.append(arguments[0]))
import polars as pl, ordmap_polars as om
pl.DataFrame({"p": [[0.4, 0.6]]}).select(om.Ordmap("p").decide())
names = [str(name) for name in (*loaded, *sys.modules)]
"""
    names = evaluate(setup, "[name for name in names if not name.startswith('ordmap')]")
    assert any("llvmlite" in name for name in names)
    assert not any("_duckdb." in name or name == "_duckdb" for name in names)


def test_the_import_works_without_duckdb():
    setup = "sys.modules.update(duckdb=None, _duckdb=None); import ordmap_polars as om"
    assert evaluate(setup, "om.Ordmap.__name__") == "Ordmap"


def test_the_import_hook_leaves_duckdb_s_module_as_it_is():
    setup = "import ordmap_polars; importlib.util.find_spec('duckdb'); import duckdb"
    loaders = "[type(x).__name__ for x in (duckdb.__loader__, duckdb.__spec__.loader)]"
    result = evaluate(setup, f"[{loaders}, describe_function(duckdb.connect())]")
    assert result == [["SourceFileLoader"] * 2, ["scalar", 2]]


def test_importing_the_adbc_driver_registers_the_extension():
    setup = """
from unittest.mock import Mock
sys.modules["adbc_driver_manager"] = Mock()
import ordmap_polars
from ordmap_polars._duckdb.extension import _MARKER
states = [hasattr(sys, _MARKER)]
import adbc_driver_duckdb
"""
    assert evaluate(setup, "[*states, hasattr(sys, _MARKER)]") == [False, True]


@pytest.mark.parametrize(
    ("fault", "imports", "cause"),
    [
        *(
            ("replace_symbol('duckdb_library_version', lambda: b'v2.1.0')", order, "v2.1.0 is un")
            for order in IMPORT_ORDERS
        ),
        *(
            (f"replace_symbol({name!r}, None)", order, f"does not export {name}")
            for name, order in [
                ("duckdb_register_static_extension", IMPORT_ORDERS[0]),
                ("duckdb_v2_vector_flatten", IMPORT_ORDERS[1]),
                ("duckdb_v2_scalar_function_create", IMPORT_ORDERS[1]),
            ]
        ),
        ("ctypes.PyDLL = refuse_library", IMPORT_ORDERS[0], "invalid header"),
    ],
)
def test_connect_and_register_name_the_cause(fault, imports, cause):
    setup = f"""
{fault}
with warnings.catch_warnings(action="error"):
    {imports}
opened = []
on_connect = collect_warnings(lambda: opened.append(duckdb.connect()))
on_register = collect_warnings(lambda: om.register(opened[0]))
"""
    [on_connect], [on_register], function = evaluate(
        setup, "[on_connect, on_register, describe_function(opened[0])]"
    )
    assert cause in on_connect
    assert cause in on_register
    assert function == ["macro", 2]


def test_only_the_first_connection_warns_of_an_untested_version():
    setup = f"replace_symbol('duckdb_library_version', lambda: b'v3.0.0'); {IMPORT_ORDERS[1]}"
    assert evaluate(setup, "[len(collect_warnings(duckdb.connect)) for _ in range(2)]") == [1, 0]


def test_register_warns_once_for_a_database_that_was_opened_earlier():
    setup = """
import duckdb; con = duckdb.connect(); import ordmap_polars as om
messages = collect_warnings(lambda: (om.register(con), om.register(con.cursor())))
"""
    [message], function = evaluate(setup, "[messages, describe_function(con)]")
    assert "Import it first" in message
    assert function == ["macro", 2]


def test_importing_duckdb_without_avx2_warns_before_its_library_is_loaded():
    setup = """
warnings.simplefilter("error")
try:
    import duckdb
except RuntimeWarning as warning:
    message = str(warning)
"""
    result = evaluate(WITHOUT_AVX2 + setup, "['lacks AVX2' in message, '_duckdb' in sys.modules]")
    assert result == [True, False]


def test_register_without_avx2_raises_instead_of_importing_duckdb():
    setup = """
try:
    om.register()
except om.exceptions.OrdmapError as error:
    message = str(error)
"""
    result = evaluate(WITHOUT_AVX2 + setup, "['lacks AVX2' in message, '_duckdb' in sys.modules]")
    assert result == [True, False]
