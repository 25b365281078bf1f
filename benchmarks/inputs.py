"""Seeded columns of each shape and kind, with the unpacking that a user would write for each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Matrix = NDArray[Any]
P = pl.col("p")


@dataclass(frozen=True)
class Input:
    frame: pl.DataFrame  #: "p", a truth "y" counted from 1, and a weight "w"
    label_count: int
    #: The probabilities: as a matrix, as a Polars expression per label, and as SQL per label.
    to_matrix: Callable[[pl.Series], Matrix] | None
    expressions: list[pl.Expr]
    sql_expressions: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    sql_read: str = "p[1]"  #: the cheapest SQL that makes DuckDB read the whole column

    def with_column(self, column: Any, **changes: Any) -> Input:
        return replace(self, frame=self.frame.with_columns(p=column), **changes)

    def with_options(self, **options: Any) -> Input:
        return replace(self, options=self.options | options)

    def get_matrix(self) -> Matrix:
        assert self.to_matrix
        return self.to_matrix(self.frame["p"])


def create_names(label_count: int) -> list[str]:
    """Return labels that do not sort into their order."""
    return [f"grade {label_count - index}" for index in range(label_count)]


def generate_lists(row_count: int, label_count: int, dtype: str = "float64") -> Input:
    rng = np.random.default_rng(label_count)
    probabilities = rng.dirichlet(np.ones(label_count), row_count).astype(dtype)
    columns = {
        "p": _create_lists(probabilities),
        "y": rng.integers(1, label_count + 1, row_count),
        "w": rng.random(row_count),
    }
    return Input(
        pl.DataFrame(columns),
        label_count,
        lambda column: _convert_lists(column, label_count),
        [P.list.get(index) for index in range(label_count)],
        [f"p[{index + 1}]" for index in range(label_count)],
        {"labels": list(range(1, label_count + 1))},
    )


def to_arrays(lists: Input) -> Input:
    expressions = [P.arr.get(index) for index in range(lists.label_count)]
    column = P.list.to_array(lists.label_count)
    return lists.with_column(column, to_matrix=pl.Series.to_numpy, expressions=expressions)


def to_structs(lists: Input, fields: list[str] | None = None) -> Input:
    fields = fields or [f"p{index + 1}" for index in range(lists.label_count)]
    sql_expressions = [f'p."{name}"' for name in fields]
    return lists.with_column(
        pl.DataFrame(lists.get_matrix(), fields).to_struct(),
        to_matrix=lambda column: column.struct.unnest().select(fields).to_numpy(),
        expressions=[P.struct.field(name) for name in fields],
        sql_expressions=sql_expressions,
        sql_read=" + ".join(sql_expressions),
    )


def to_shuffled_structs(lists: Input) -> Input:
    labels = create_names(lists.label_count)
    ordered = to_structs(lists, [f"p_{label}" for label in labels])
    shuffled = pl.struct(P.struct.field(f"p_{label}") for label in sorted(labels))
    return ordered.with_column(shuffled, options={"labels": labels})


def drop_labels(lists: Input) -> Input:
    return replace(lists, options={})


def use_string_labels(lists: Input) -> Input:
    return lists.with_options(labels=create_names(lists.label_count))


def reverse_with_classes(lists: Input) -> Input:
    labels, order = create_names(lists.label_count), np.arange(lists.label_count)[::-1]
    return lists.with_column(
        _create_lists(lists.get_matrix()[:, order]),
        to_matrix=lambda column: _convert_lists(column, lists.label_count)[:, order],
        expressions=lists.expressions[::-1],
        sql_expressions=lists.sql_expressions[::-1],
        options={"labels": labels, "classes": labels[::-1]},
    )


def add_null_rows(data: Input) -> Input:
    return data.with_column(pl.when(pl.col("w") > 0.05).then(P))


def to_ragged_lists(lists: Input) -> Input:
    """Keep from 2 labels up to all of them."""
    values, lengths = lists.get_matrix(), lists.frame["y"].clip(2).to_numpy()
    kept = values * (np.arange(lists.label_count) < lengths[:, None])
    return lists.with_column(
        pl.lit(_create_lists(kept / kept.sum(1, keepdims=True))).list.head(pl.col("y").clip(2)),
        to_matrix=None,
        expressions=[
            P.list.get(k, null_on_oob=True).fill_null(0) for k in range(lists.label_count)
        ],
        options={},
    )


def split_into_chunks(lists: Input) -> Input:
    return replace(lists, frame=pl.concat(lists.frame.iter_slices(1000), rechunk=False))


def to_pairs(lists: Input) -> Input:
    """Sort each row's pairs by score, as Hugging Face does."""
    labels, values = create_names(lists.label_count), lists.get_matrix()
    order = np.argsort(-values, axis=1)
    entries = {
        "label": pl.Series(labels).gather(order.ravel()),
        "score": np.take_along_axis(values, order, 1).ravel(),
    }
    score, label = pl.element().struct.field("score"), pl.element().struct.field("label")
    return lists.with_column(
        pl.DataFrame(entries).to_struct().reshape((-1, lists.label_count)).arr.to_list(),
        to_matrix=lambda column: _scatter_pairs(column, labels),
        expressions=[P.list.eval(score * (label == name)).list.sum() for name in labels],
        sql_expressions=[f"list_filter(p, lambda e: e.label = '{x}')[1].score" for x in labels],
        options={"labels": labels},
        sql_read="hash(p[1])",
    )


def to_maps(lists: Input) -> Input:
    labels = create_names(lists.label_count)
    entries = P.list.eval(pl.element().struct.rename_fields(["key", "value"]))
    return to_pairs(lists).with_column(
        entries.cast(pl.Map(pl.String, pl.Float64)),
        to_matrix=lambda column: _scatter_pairs(column.map.entries(), labels),
        expressions=[P.map.get(label) for label in labels],
        sql_expressions=[f"p['{label}']" for label in labels],
        sql_read="hash(map_entries(p)[1])",
    )


def to_text(lists: Input) -> Input:
    dtype, indices = pl.List(pl.Float64), range(lists.label_count)
    return lists.with_column(
        pl.format("[{}]", P.cast(pl.List(pl.String)).list.join(", ")),
        to_matrix=lambda column: _convert_lists(column.str.json_decode(dtype), lists.label_count),
        expressions=[],  # which would parse the text once for each label
        sql_expressions=[f"(p::DOUBLE[])[{index + 1}]" for index in indices],
        sql_read="hash(p)",
    )


def to_json_maps(lists: Input) -> Input:
    labels = create_names(lists.label_count)
    structs = to_structs(lists, labels)
    dtype, sql_type = structs.frame.schema["p"], ", ".join(f'"{x}" DOUBLE' for x in labels)
    return structs.with_column(
        P.struct.json_encode(),
        to_matrix=lambda column: column.str.json_decode(dtype).struct.unnest().to_numpy(),
        expressions=[],
        sql_expressions=[f'(p::JSON::STRUCT({sql_type}))."{label}"' for label in labels],
        options={"labels": labels},
        sql_read="hash(p)",
    )


def to_counts(lists: Input) -> Input:
    # An odd total rules out ties, which the baselines leave to rounding.
    counts = (lists.get_matrix() * 500).astype(np.int64) * 2
    counts[:, 0] += 1
    return _use_unnormalized(lists, "counts", counts, lambda x: x, "{}")


def to_logits(lists: Input) -> Input:
    return _use_unnormalized(lists, "logits", np.log(lists.get_matrix()), np.exp, "exp({})")


def to_cumulative(lists: Input) -> Input:
    return _use_running_totals(lists, "cumulative", lists.get_matrix().cumsum(1), 0, 1)


def to_exceedance(lists: Input) -> Input:
    totals = 1 - lists.get_matrix().cumsum(1)[:, :-1]
    return _use_running_totals(lists, "exceedance", totals, 1, -1)


def to_answers(lists: Input) -> Input:
    labels = create_names(lists.label_count)
    return lists.with_column(
        pl.Series(labels).gather(lists.frame["y"] - 1),
        to_matrix=None,
        expressions=[P.eq(label).cast(pl.Int8) for label in labels],
        sql_expressions=[f"(p = '{label}')::INTEGER" for label in labels],
        options={"labels": labels, "kind": "answers"},
        sql_read="hash(p)",
    )


def _create_lists(matrix: Matrix) -> pl.Series:
    return pl.Series(matrix).arr.to_list()


def _convert_lists(column: pl.Series, length: int) -> Matrix:
    return column.list.to_array(length).to_numpy()


def _scatter_pairs(column: pl.Series, labels: list[str]) -> Matrix:
    keys, scores = column.explode().struct.unnest()
    indices = keys.cast(pl.Enum(labels)).to_physical().to_numpy().reshape(-1, len(labels))
    matrix = np.empty(indices.shape)
    np.put_along_axis(matrix, indices, scores.to_numpy().reshape(indices.shape), 1)
    return matrix


def _use_unnormalized(lists: Input, kind: str, values: Matrix, convert: Any, sql: str) -> Input:
    def to_matrix(column: pl.Series) -> Matrix:
        masses = convert(_convert_lists(column, lists.label_count))
        return np.asarray(masses / masses.sum(1, keepdims=True))

    masses = [value.exp() if kind == "logits" else value for value in lists.expressions]
    sql_masses = [sql.format(value) for value in lists.sql_expressions]
    return lists.with_options(kind=kind).with_column(
        _create_lists(values),
        to_matrix=to_matrix,
        expressions=[mass / pl.sum_horizontal(masses) for mass in masses],
        sql_expressions=[f"{mass} / ({' + '.join(sql_masses)})" for mass in sql_masses],
    )


def _use_running_totals(lists: Input, kind: str, totals: Matrix, start: int, sign: int) -> Input:
    values, sql = [pl.lit(start), *lists.expressions], [str(start), *lists.sql_expressions]
    length, indices = totals.shape[1], range(lists.label_count)
    return lists.with_options(kind=kind).with_column(
        _create_lists(totals),
        to_matrix=lambda column: (
            sign * np.diff(_convert_lists(column, length), prepend=start, append=1 - start)
        ),
        expressions=[sign * (values[k + 1] - values[k]) for k in indices],
        sql_expressions=[f"{sign} * ({sql[k + 1]} - {sql[k]})" for k in indices],
    )
