import duckdb
import polars as pl
import pytest
from support.engines import to_relation


@pytest.fixture(scope="session")
def connection():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(params=["eager", "lazy", "relation", "pandas", "arrow"])
def to_source(request, connection):
    """Converts a DataFrame to each kind of `data`."""
    return {
        "eager": lambda frame: frame,
        "lazy": pl.DataFrame.lazy,
        "relation": lambda frame: to_relation(connection, frame),
        "pandas": lambda frame: frame.to_pandas(use_pyarrow_extension_array=frame.is_empty()),
        "arrow": pl.DataFrame.to_arrow,
    }[request.param]
