"""Expression contexts, result types and chained calls."""

import re

import numpy as np
import polars as pl
import pytest

import ordmap_polars as om
from ordmap_polars import exceptions

LEVELS = ["low", "medium", "high"]
FRAME = pl.LazyFrame(
    {"g": [1, 1, 2], "p": [[0.6, 0.3, 0.1], [0.1, 0.1, 0.8], [0.4, 0.25, 0.35]], "y": [1, 1, 3]}
)
LABEL = pl.col("p").ordmap.decide(LEVELS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (FRAME.with_columns(LABEL), ["low", "high", "medium"]),
        (FRAME.filter(LABEL > "low").select(p="g"), [1, 2]),
        (FRAME.group_by("g").agg(LABEL.max()).sort("g"), ["high", "medium"]),
        (FRAME.group_by("g").agg(LABEL).sort("g"), [["low", "high"], ["medium"]]),
        (FRAME.select(LABEL.max().over("g")), ["high", "high", "medium"]),
        (FRAME.group_by(LABEL).len().sort("p"), LEVELS),
    ],
)
def test_row_functions_work_in_each_context(collect, query, expected):
    assert collect(query)["p"] == expected


def test_a_selector_may_mix_shapes(collect):
    frame = FRAME.with_columns(q=pl.col("p").list.to_struct(LEVELS))
    actual = collect(frame.select(pl.col("p", "q").ordmap.decide()))
    assert actual == {"p": [0, 2, 1], "q": ["low", "high", "medium"]}


def test_a_selector_shares_one_truth(collect):
    frame = FRAME.with_columns(q=pl.col("p").list.reverse())
    errors = pl.col("p", "q").ordmap.abs_error("y", [1, 2, 3]).name.suffix("!")
    assert collect(frame.select(errors)) == {"p!": [0, 2, 1], "q!": [2, 0, 1]}


def test_constants_are_broadcast(collect):
    constant_truth = om.Ordmap("p").abs_error(pl.lit(3), [1, 2, 3])
    constant_row = om.Ordmap(pl.lit([0.0, 0.0, 1.0])).abs_error("y", [1, 2, 3])
    actual = collect(FRAME.select(a=constant_truth, b=constant_row))
    assert actual == {"a": [2, 0, 1], "b": [2, 2, 0]}


def test_rows_guarded_by_when_are_not_validated(collect):
    frame = pl.LazyFrame({"p": [[0.2, 0.8], [9.0, 9.0]], "ok": [True, False]})
    assert collect(frame.select(pl.when("ok").then("p").ordmap.decide())) == {"p": [1, None]}


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        (None, pl.Int32),
        (LEVELS, pl.Enum(LEVELS)),
        (pl.Enum(LEVELS), pl.Enum(LEVELS)),
        (np.array(LEVELS), pl.Enum(LEVELS)),
        (dict(enumerate(LEVELS)), pl.Enum(LEVELS)),
        (range(3), pl.Int64),
        (np.array([1.0, 2, 3]), pl.Float64),
    ],
)
def test_labels_set_the_result_type(labels, dtype):
    p = om.Ordmap("p")
    result = FRAME.select(label=p.decide(labels), ends=p.interval(0.5, labels)).collect()
    assert result.dtypes == [dtype, pl.Struct({"lower": dtype, "upper": dtype})]


def test_filters_and_projections_reach_the_scan(tmp_path):
    FRAME.sink_parquet(tmp_path / "scores.parquet")
    query = pl.scan_parquet(tmp_path / "scores.parquet").with_columns(om.Ordmap("p").decide())
    plan = query.filter(g=2).select("p").explain()
    assert "PROJECT 2/3 COLUMNS" in plan
    assert 'col("g")' in plan.split("SELECTION")[1]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("quantile", [2], "`q`"),
        ("decide", [{"a", "b"}], "ordered list"),
        ("at_least", ["hihg", LEVELS], "closest label is 'high'"),
        ("mean", [frozendict({0: 10, 1: 20})], "`scores` must be a list"),
        ("mean", [frozenset({10, 20})], "`scores` must be a list"),
        ("mean", [{1: 10, 2: 20}.keys()], "`scores` must be a list"),
        ("decide_by_loss", [[{0: 0, 1: 1}, {0: 1, 1: 0}]], "`loss` must be a list"),
        ("decide_by_loss", [pl.DataFrame([[0, 1], [1, 0]])], "`loss` must be a list"),
        ("rps", [3], "use pl.lit"),
    ],
)
def test_a_wrong_argument_fails_at_the_call(function, arguments, message):
    with pytest.raises(exceptions.ArgumentError, match=message):
        getattr(om.Ordmap("p"), function)(*arguments)


def test_a_wrong_column_type_fails_when_the_query_is_planned():
    with pytest.raises(exceptions.ColumnTypeError, match="expected a list"):
        FRAME.select(pl.col("y").ordmap.decide()).collect_schema()


def test_an_invalid_row_late_in_a_stream_is_an_error():
    valid = FRAME.collect().sample(500_000, with_replacement=True).lazy()
    frame = pl.concat([valid, FRAME.with_columns(pl.col("p") * 2)])
    with pytest.raises(exceptions.InvalidRowError, match="sums to 2"):
        frame.select(LABEL.max()).collect(engine="streaming")


def test_a_call_on_pool_inherits_an_inferred_scale(collect):
    answers = pl.LazyFrame({"p": pl.Series(["1", "2", "3"], dtype=pl.Enum(["1", "2", "3"]))})
    assert collect(answers.select(pl.col("p").ordmap.pool().ordmap.decide())) == {"p": ["2"]}


def test_each_call_of_a_chain_inherits_the_scale(collect):
    chain = om.Ordmap("p").probs([1, 2, 3]).ordmap.probs().ordmap.abs_error("y")
    assert collect(FRAME.select(chain)) == {"p": [0, 2, 1]}


def test_an_inherited_scale_keeps_its_unknown_direction():
    answers = pl.LazyFrame({"p": pl.Series(["high"], dtype=pl.Enum(["high", "low"]))})
    with pytest.raises(exceptions.ScaleError, match="no sure direction"):
        answers.select(pl.col("p").ordmap.pool().ordmap.at_least("high")).collect()


def test_a_chained_call_matches_the_same_labels_in_another_order(collect):
    chain = om.Ordmap("p").probs(LEVELS).ordmap.mode(LEVELS[::-1])
    assert collect(FRAME.select(chain)) == {"p": ["low", "high", "low"]}


def test_a_chained_call_renames_the_positions_with_other_labels(collect):
    chain = om.Ordmap("p").probs(LEVELS).ordmap.decide([10, 20, 30])
    assert collect(FRAME.select(chain)) == {"p": [10, 30, 20]}


@pytest.mark.parametrize("options", [{"classes": LEVELS[::-1]}, {"kind": "logits"}])
@pytest.mark.parametrize(
    "source",
    [
        om.Ordmap("p").probs(LEVELS),
        om.Ordmap("p").probs(LEVELS).alias("q"),
        om.Ordmap("p").pool(LEVELS).over("g"),
        om.Ordmap("p").reweight([1, 2, 3]),
    ],
)
def test_a_chained_call_takes_neither_classes_nor_kind(source, options):
    with pytest.raises(exceptions.ArgumentError, match="to the first call alone"):
        source.ordmap.decide(LEVELS, **options)


def test_an_alias_leaves_a_plain_list(collect):
    chain = om.Ordmap("p").probs(LEVELS).alias("q").ordmap.decide()
    assert collect(FRAME.select(chain)) == {"q": [0, 2, 1]}


def test_a_matrix_or_wide_columns_get_the_right_call():
    matrix, df = np.array([[0.2, 0.8]]), pl.DataFrame({"low": [0.2], "high": [0.8]})
    with pytest.raises(exceptions.ArgumentError, match=r"as in (.*), and") as error:
        om.Ordmap(matrix)
    extended = eval(re.search(r"as in (.*), and", str(error.value))[1], globals(), locals())
    assert extended.select(om.Ordmap("p").decide()).item() == 1
    with pytest.raises(exceptions.ArgumentError) as error:
        om.Ordmap(["low", "high"])
    assert df.select(om.Ordmap(eval(str(error.value).split(": ")[-1])).decide()).item() == "high"


def test_a_polars_without_an_unstable_call_gives_a_clear_error(monkeypatch):
    monkeypatch.delattr(pl, "pipe_with_dtype")
    with pytest.raises(
        exceptions.OrdmapError, match=r"has no polars\.pipe_with_dtype.*pip install"
    ):
        om.Ordmap("p").decide()


SORTED_CALIBRATOR = {
    "version": 2,
    "labels": LEVELS,
    "classes": sorted(LEVELS),
    "kind": None,
    "coefficients": [1, 0, 0, 0, 0, 0, 0],
}


def test_a_calibrator_s_classes_apply_once(collect):
    row = {"high": 0.1, "low": 0.7, "medium": 0.2}
    frame = pl.LazyFrame({"p": [list(row.values())], "named": [{k: row[k] for k in LEVELS}]})
    ordered = om.Ordmap("p").probs(LEVELS, classes=sorted(LEVELS))
    for source in (pl.col("p"), pl.col("named"), ordered, ordered.alias("q")):
        decided = source.ordmap.recalibrate(SORTED_CALIBRATOR).ordmap.decide()
        assert collect(frame.select(label=decided)) == {"label": ["low"]}


def test_a_calibrator_with_classes_needs_a_source_with_labels():
    with pytest.raises(exceptions.ArgumentError, match="`labels` and `classes` to the first call"):
        om.Ordmap("p").probs().ordmap.recalibrate(SORTED_CALIBRATOR)
