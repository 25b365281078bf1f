"""Clean rows of a large input never reach the general path."""

import numpy as np
import polars as pl
import pytest

from ordmap_polars._core.calls import create_call
from ordmap_polars._core.options import parse_options
from ordmap_polars._core.plans import plan_call
from ordmap_polars._core.program import SPECIALIZATION_ROW_COUNT
from ordmap_polars._kernels import driver
from ordmap_polars._polars.dtypes import describe_dtype
from ordmap_polars._polars.executor import Executor

ARRAYS = pl.Series(np.tile([0.4, 0.25, 0.35], (SPECIALIZATION_ROW_COUNT, 1)))


@pytest.mark.parametrize(
    "column",
    [ARRAYS, ARRAYS.arr.to_list(), ARRAYS.arr.to_struct(["p1", "p2", "p3"])],
    ids=["array", "list", "struct"],
)
@pytest.mark.parametrize(("row_count", "expected"), [(100, None), (SPECIALIZATION_ROW_COUNT, 2)])
def test_only_small_inputs_take_the_general_path(monkeypatch, column, row_count, expected):
    call = create_call("decide", parse_options([1, 2, 3]), {"ties": "upper"})
    plan = plan_call(call, {"p": describe_dtype(column.dtype)})
    # With this loader, the general path gives null for every row.
    monkeypatch.setitem(vars(plan.read.shape), "load", driver.load_null)
    result = Executor(plan).evaluate({"p": column.head(row_count)})
    assert result.unique().to_list() == [expected]
