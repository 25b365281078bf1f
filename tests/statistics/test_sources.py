"""pandas, Arrow and DuckDB input."""

from decimal import Decimal

import pandas as pd
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest
from support.processes import requires_linux, run_python
from support.tables import LEVELS

import ordmap_polars as om
from ordmap_polars.exceptions import ArgumentError, ColumnTypeError, InvalidRowError, ScaleError


@pytest.fixture(params=["pandas", "arrow", "relation"])
def create_categorical(request, connection):
    """Each label once, as the truth of a certain prediction of the lowest."""
    convert = {"pandas": pd.DataFrame, "arrow": pa.table, "relation": connection.from_df}

    def create(labels, is_ordered, row_count=3):
        y = pd.Categorical(labels, labels if is_ordered else None, is_ordered)
        frame = pd.DataFrame({"y": y, "p": [[1.0, 0.0, 0.0]] * 3})
        return convert[request.param](frame.head(row_count))

    return create


def test_unordered_categorical_is_no_scale(create_categorical):
    labels = ["low", "mid", "high"]
    data = create_categorical(labels, is_ordered=False, row_count=2)
    with pytest.raises(ScaleError, match=r"[Pp]ass `labels`"):
        om.compare(data, "p", truth="y")
    with pytest.raises(ScaleError, match=r"[Pp]ass `labels`"):
        om.shares(data, "y")
    assert om.compare(data, "p", truth="y", labels=labels)["ordmap"][0] == 0.5
    assert om.shares(data, "y", labels=labels)["share"].to_list() == [0.5, 0.5, 0]


@pytest.mark.parametrize("labels", [list("ABC"), ["1 bad", "2 fair", "3 good"], LEVELS])
def test_ordered_categorical_keeps_its_order(create_categorical, labels):
    data = create_categorical(labels, is_ordered=True)
    assert om.compare(data, "p", truth="y")["ordmap"][0] == 1
    assert om.shares(data, "y")["label"].to_list() == labels


def test_descending_numbers_need_labels(create_categorical):
    data = create_categorical(list("321"), is_ordered=True)
    with pytest.raises(ScaleError, match="numbers out of order"):
        om.compare(data, "p", truth="y")
    assert om.compare(data, "p", truth="y", labels=list("321"))["ordmap"][0] == 1


def test_ordered_categorical_of_numbers_scores_by_value():
    frame = pd.DataFrame({"y": pd.Categorical([0, 10, None], range(11), ordered=True)})
    assert om.summarize_items(frame, "y").filter(statistic="mean")["estimate"].item() == 5


def test_pandas_cut_gives_groups_in_order():
    frame = pd.DataFrame({"y": [1, 2], "age": pd.cut([50, 7], [5, 10, 100])})
    table = om.estimate_median(frame, "y", by="age", labels=[1, 2])
    assert table.select("age", "median").rows() == [("(5, 10]", 2), ("(10, 100]", 1)]


def test_arrow_chunks_with_different_dictionaries():
    chunks = [pa.array(values).dictionary_encode() for values in (["high"], ["low", "high"])]
    table = om.shares(pa.table({"y": pa.chunked_array(chunks)}), "y", labels=LEVELS)
    assert table["share"].to_list() == pytest.approx([1 / 3, 0, 2 / 3])


@pytest.mark.parametrize("columns", ["y", cs.starts_with("y")], ids=["name", "selector"])
def test_unused_columns_may_have_any_type(connection, capfd, columns):
    relation = connection.sql("SELECT 2 AS y, INTERVAL 1 DAY AS x, [INTERVAL 1 DAY] AS z")
    frame = pd.DataFrame({"y": [2, 2], "x": [object(), 1], 0: [1j, 2j]})
    for data in (relation, relation.to_arrow_table(), frame):
        assert om.shares(data, columns, labels=[1, 2])["share"].to_list() == [0, 1]
        with pytest.raises(ColumnTypeError, match="'x' cannot be read"):
            om.shares(data, columns, by="x", labels=[1, 2])
    assert capfd.readouterr().err == ""


WIDE_DECIMALS = pa.array([Decimal(1)], pa.decimal256(50, 0))


@pytest.mark.parametrize(
    "array",
    [
        WIDE_DECIMALS,
        pa.ListArray.from_arrays([0, 1], pa.DictionaryArray.from_arrays([0], WIDE_DECIMALS)),
        pa.ExtensionArray.from_storage(pa.opaque(WIDE_DECIMALS.type, "a", "b"), WIDE_DECIMALS),
    ],
    ids=["plain", "list of a dictionary", "extension"],
)
def test_decimal256_is_an_error_and_no_panic(capfd, array):
    data = pa.table({"x": array, "y": [2]})
    with pytest.raises(ColumnTypeError, match=r"'x' cannot be read.*Cast it"):
        om.shares(data, "x", labels=[1, 2])
    assert om.shares(data, cs.starts_with("y"), labels=[1, 2])["n"][0] == 1
    assert capfd.readouterr().err == ""


def test_python_objects_are_an_error():
    frame = pl.DataFrame({"x": pl.Series([object()], dtype=pl.Object), "y": 1})
    for data in (frame, frame.lazy()):
        assert om.shares(data, "y", labels=[1, 2])["n"][0] == 1
        with pytest.raises(ColumnTypeError, match="'x' holds Python objects"):
            om.shares(data, "y", by="x", labels=[1, 2])


@pytest.mark.parametrize("first_codes", [[1, "a"], ["a", 1]])
def test_codes_may_mix_numbers_and_text(first_codes):
    codes = [*first_codes, 2.0, 2, None, float("nan")]
    options = {"labels": {1: "Never", 2: "Often", "a": "Don't know"}, "missing": ["a"]}
    for data in (pd.DataFrame({"y": codes}), pl.Series("y", codes, pl.Object).to_frame()):
        assert om.shares(data, "y", **options)["share"].to_list() == [1 / 3, 2 / 3]


@pytest.mark.parametrize("argument", ["columns", "by", "weights"])
def test_an_absent_column_s_error_lists_the_others(to_source, argument):
    data = to_source(pl.DataFrame({"id": [1], "y": [1], "weight": [1]}))
    with pytest.raises(ArgumentError, match=r"absent.*wieght.*\['weight', 'id', 'y'\]"):
        om.shares(data, labels=[1, 2], **{"columns": "y", argument: "wieght"})


@pytest.mark.parametrize("columns", ['y"', cs.starts_with("y")], ids=["name", "selector"])
def test_relation_reads_only_the_used_columns(connection, columns):
    query = 'SELECT i + 1 AS "y""", (\'x\' || i)::INT AS invalid FROM range(2) t(i)'
    assert om.shares(connection.sql(query), columns, labels=[1, 2])["n"][0] == 2


def test_relation_keeps_the_order_of_an_enum_in_a_list(connection):
    relation = connection.sql("SELECT ['high', 'low']::ENUM('low', 'medium', 'high')[] AS y")
    assert om.shares(relation, "y")["label"].to_list() == LEVELS


def test_connection_is_free_after_an_invalid_row(connection):
    relation = connection.sql("SELECT i AS y FROM range(100_000_000) t(i)")
    with pytest.raises(InvalidRowError, match="outside the scale"):
        om.shares(relation, "y", labels=[0, 1])
    assert connection.sql("SELECT 1").fetchall() == [(1,)]


def test_repeated_column_name_is_an_error():
    with pytest.raises(ArgumentError, match="two columns named 'y'"):
        om.shares(pd.DataFrame([[1, 2]], columns=["y", "y"]), "y", labels=[1, 2])


def test_expression_may_span_all_rows(to_source):
    data = to_source(pl.DataFrame({"y": [1, 2], "w": [1, 3]}))
    table = om.shares(data, "y", weights=pl.col("w") / pl.col("w").sum(), labels=[1, 2])
    assert table["share"].to_list() == [0.25, 0.75]


@requires_linux
def test_memory_does_not_grow_with_rows(tmp_path):
    path = tmp_path / "rows.parquet"
    index = pl.int_range(1_000_000)
    pl.select(y=index % 5, g=index % 7, c=index % 100, w=index % 3 + 0.5).write_parquet(path)
    code = f"""
import polars as pl, ordmap_polars as om
for file_count in (4, 40):
    rows = pl.scan_parquet([{str(path)!r}] * file_count)
    om.summarize_items(rows, "y", by="g", clusters="c", weights="w", labels=range(5))
    print(read_memory_mib())
"""
    small, large = map(float, run_python(code, POLARS_MAX_THREADS=2).split())
    assert large - small < 200  # the 36M further rows take 1,100 MiB
