"""The cases of the row functions and aggregates, each with its family in the summary."""

from collections.abc import Callable, Iterator
from functools import partial

import aggregates
import inputs
import queries
from baselines import create_baselines
from engines import Timings, measure_in_duckdb, measure_in_polars
from inputs import Input, generate_lists

#: A family, a case's name, and what measures it.
type Case = tuple[str, str, Callable[[], Timings]]

VALUE_COUNT = 24_000_000
SHAPES: dict[str, Callable[[Input], Input]] = {
    "list": lambda lists: lists,
    "array": inputs.to_arrays,
    "struct": inputs.to_structs,
}
VARIANTS: dict[str, dict[str, Callable[[Input], Input]]] = {
    "labels and `classes`": {
        "no labels": inputs.drop_labels,
        "string labels": inputs.use_string_labels,
        "`classes`": inputs.reverse_with_classes,
        "struct by name": inputs.to_shuffled_structs,
    },
    "null rows, ragged lists": {
        "lists, 5% null": inputs.add_null_rows,
        "structs, 5% null": lambda lists: inputs.add_null_rows(inputs.to_structs(lists)),
        "ragged lists": inputs.to_ragged_lists,
    },
    "counts, logits, running totals": {
        "counts": inputs.to_counts,
        "logits": inputs.to_logits,
        "cumulative": inputs.to_cumulative,
        "exceedance": inputs.to_exceedance,
    },
    "pairs, maps": {"pairs": inputs.to_pairs, "maps": inputs.to_maps},
    "text, JSON": {"text of lists": inputs.to_text, "JSON maps": inputs.to_json_maps},
    "answers": {"answers": inputs.to_answers},
}


def list_cases(engine: str) -> Iterator[Case]:
    is_polars = engine == "Polars"
    measure = measure_in_polars if is_polars else measure_in_duckdb

    def generate(label_count: int, dtype: str = "float64") -> Input:
        return generate_lists(VALUE_COUNT // label_count, label_count, dtype)

    def measure_shape(shape: str, label_count: int, dtype: str) -> Timings:
        has_portable = {} if is_polars or label_count not in (5, 101) else {"has_portable": True}
        return measure(SHAPES[shape](generate(label_count, dtype)), **has_portable)

    def measure_variant(convert: Callable[[Input], Input], row_count: int) -> Timings:
        return measure(convert(generate_lists(row_count, 6)))

    for family, label_counts, dtype in [
        ("3 and 4 labels", [3, 4], "float64"),
        ("5 to 13 labels", [5, 8, 11, 13], "float64"),
        ("50 and 101 labels", [50, 101], "float64"),
        ("float32", [7], "float32"),
    ]:
        for shape in SHAPES:
            for count in label_counts:
                name = f"{dtype} {shape}, {count} labels"
                yield f"`decide`, {family}", name, partial(measure_shape, shape, count, dtype)

    variants = VARIANTS | (
        {"1,000-row chunks": {"1,000-row chunks": inputs.split_into_chunks}} if is_polars else {}
    )
    for family, converters in variants.items():
        row_count = 500_000 if family in ("pairs, maps", "text, JSON") else 2_000_000
        for name, convert in converters.items():
            yield family, name, partial(measure_variant, convert, row_count)

    for count in (5, 11):
        data = generate(count)
        for name in list(create_baselines(data))[1:]:
            family = (
                f"`{name}`" if name in ("mean", "at_least", "log_loss") else "other row functions"
            )
            family = "`recalibrate`, then `decide`" if name == "recalibrate" else family
            yield family, f"`{name}`, {count} labels", partial(measure, data, name)

    data = generate(6)
    for group_count in (10, 100_000):
        name = f"`pool`, {group_count:,} groups"
        if is_polars:
            for context in ("group_by", "over"):
                measure_pool = partial(queries.measure_polars_pool, data, group_count, context)
                yield f"`pool` in `{context}`", f"{name}, `{context}`", measure_pool
        else:
            yield "`pool`", name, partial(queries.measure_duckdb_pool, data, group_count)
    if is_polars:
        yield (
            "`pool` in `select`",
            "`pool`, `select`",
            partial(queries.measure_polars_pool, data, 1, "select"),
        )

    scored = generate_lists(4_000_000, 5)
    if is_polars:
        yield "`metrics`", "`metrics`", partial(aggregates.measure_polars_metrics, scored, 30)
    else:
        yield "`metrics`", "`metrics`", partial(aggregates.measure_duckdb_metrics, scored, 30)
        yield "`summarize`", "`summarize`", partial(aggregates.measure_duckdb_summarize, scored, 30)

    for shape in ("list", "struct"):
        yield (
            "Parquet",
            f"Parquet {shape}",
            partial(queries.measure_parquet, SHAPES[shape](data), engine),
        )
    for shape, convert in SHAPES.items():
        small = convert(generate_lists(1000, 5))
        has_portable = {} if is_polars else {"has_portable": True}
        yield "1,000 rows", f"1,000 rows, {shape}", partial(measure, small, **has_portable)
