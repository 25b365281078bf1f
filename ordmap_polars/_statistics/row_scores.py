"""Runs a row function that scores an item against the truth, on a table's batches."""

from functools import lru_cache

import polars as pl

from ordmap_polars._core.column_types import ColumnType
from ordmap_polars._core.functions import RowFunction
from ordmap_polars._core.plans import CallPlan
from ordmap_polars._core.read_plan import ReadPlan
from ordmap_polars._core.registry import FUNCTIONS
from ordmap_polars._polars.executor import Executor
from ordmap_polars._statistics.arrays import Array
from ordmap_polars._statistics.items import Item


@lru_cache(maxsize=64)  # on a small frame, planning costs more than the rows do
def create_scorer(function_name: str, read: ReadPlan, truth_type: ColumnType | None) -> Executor:
    function = FUNCTIONS[function_name]
    assert isinstance(function, RowFunction)
    return Executor(CallPlan(read, function.kernel, function.result, truth_type=truth_type))


def score_rows(scorer: Executor, item: Item, rows: pl.DataFrame) -> Array:
    """Return each row's score, or NaN for a row that is left out."""
    return scorer.evaluate({"p": rows[item.column_name], "truth": rows["truth"]}).to_numpy()
