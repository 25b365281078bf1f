"""An extension type is read as its storage, at any depth."""

import polars as pl
import pytest

LEVELS = ["low", "high"]
EXPECTED = [[0.25, 0.75], None, [1.0, 0.0]]


def extend_type(series):
    return series.ext.to(pl.Extension("tests.wrapper", series.dtype))


def group_values(values, is_array):
    """Return rows of two values, of which the second row is null."""
    rows = values.to_frame("p").group_by(pl.row_index() // 2, maintain_order=True).agg("p")["p"]
    return (rows.list.to_array(2) if is_array else rows).gather([0, None, 1])


def create_numbers(dtype):
    return extend_type(pl.Series([0.25, 0.75, 1, 0]).cast(dtype))


def create_labels(dtype):
    return extend_type(pl.Series(2 * LEVELS, dtype=dtype))


def compute_probabilities(column, **options):
    expression = pl.col("p").ordmap.probs(LEVELS, **options)
    frame = column.to_frame("p")
    result = frame.select(expression)
    assert frame.lazy().select(expression).collect(engine="streaming").equals(result)
    assert frame.slice(1).select(expression).equals(result.slice(1))
    return result["p"].to_list()


@pytest.mark.parametrize("is_array", [False, True])
@pytest.mark.parametrize("dtype", [pl.Float16, pl.Float64, pl.Decimal(4, 2)], ids=str)
def test_lists_of_numbers(dtype, is_array):
    column = group_values(create_numbers(dtype), is_array)
    assert compute_probabilities(column) == EXPECTED
    assert compute_probabilities(extend_type(column)) == EXPECTED


@pytest.mark.parametrize("names", [LEVELS, ["^low$", "^high$"]])
def test_struct_fields(names):
    numbers = create_numbers(pl.Float16)
    fields = dict(zip(names, (numbers.gather([0, 2]), numbers.gather([1, 3])), strict=True))
    assert compute_probabilities(pl.DataFrame(fields).to_struct().gather([0, None, 1])) == EXPECTED


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.String, pl.Enum(LEVELS)], ids=str)
def test_lists_of_answers(dtype):
    column = group_values(create_labels(dtype).gather([0, 1, 1, 1]), False)
    assert compute_probabilities(column, kind="answers") == [[0.5, 0.5], None, [0, 1]]


def test_pairs_with_an_extension_at_each_level():
    fields = {"label": create_labels(pl.Categorical), "score": create_numbers(pl.Float16)}
    pairs = extend_type(pl.DataFrame(fields).to_struct())
    assert compute_probabilities(extend_type(group_values(pairs, False))) == EXPECTED


def test_a_map_of_types_that_need_a_cast():
    rows = [row and dict(zip(LEVELS, row, strict=True)) for row in EXPECTED]
    column = pl.Series(rows, dtype=pl.Map(pl.Categorical, pl.Float16))
    assert compute_probabilities(extend_type(column)) == EXPECTED


def test_truth_and_weights():
    frame = pl.DataFrame(
        {
            "p": 2 * [[1.0, 0.0], [0.0, 1.0]],
            "truth": create_labels(pl.Categorical).gather([0, 0, 1, 1]),
            "weight": create_numbers(pl.Float16),
        }
    )
    p = pl.col("p").ordmap
    assert frame.select(p.abs_error("truth", LEVELS))["p"].to_list() == [0, 1, 1, 0]
    assert frame.select(p.pool(LEVELS, weights="weight"))["p"].to_list() == [[0.625, 0.375]]
