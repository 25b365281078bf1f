"""Times ratings from an LLM's candidates, whose tokens come from a vocabulary of 150,000."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from engines import Timings, connect, create_query
from measure import assert_agreement, measure_timings
from summary import Row

import ordmap_polars as om

VOCABULARY_SIZE = 150_000
CANDIDATE_COUNT = 20
SCALES = {
    "digits": ["1", "2", "3", "4", "5"],
    "words": ["terrible", "poor", "fair", "good", "excellent"],
}
#: Each script's code points, longest token, and share of a multilingual vocabulary.
_SCRIPTS = [
    (range(0x61, 0x7B), 12, 0.7),  # Latin
    (range(0x4E00, 0x6000), 3, 0.2),  # Chinese
    (range(0x430, 0x450), 8, 0.1),  # Cyrillic
]


def create_vocabulary(rng: np.random.Generator, labels: list[str]) -> pl.Series:
    """Return distinct tokens that are not labels. Half of them start with a space."""
    tokens: set[str] = set()
    for code_points, max_length, share in _SCRIPTS:
        size = len(tokens) + round(share * VOCABULARY_SIZE)
        while len(tokens) < size:
            word = "".join(map(chr, rng.choice(code_points[:], rng.integers(1, max_length + 1))))
            if word not in labels:
                tokens.add(" " * rng.integers(2) + word)
    return pl.Series(sorted(tokens))


def create_candidates(row_count: int, labels: list[str]) -> pl.DataFrame:
    """Return OpenAI's `top_logprobs`: the labels hold 99%, and other tokens the rest."""
    rng, other_count = np.random.default_rng(0), CANDIDATE_COUNT - len(labels)
    vocabulary = pl.concat([pl.Series(labels), create_vocabulary(rng, labels)])
    token_ids = rng.integers(len(labels), len(vocabulary), (row_count, CANDIDATE_COUNT))
    token_ids[:, : len(labels)] = np.arange(len(labels))
    probabilities = np.hstack(
        [
            0.99 * rng.dirichlet(np.ones(len(labels)), row_count),
            0.009 * rng.dirichlet(np.ones(other_count), row_count),
        ]
    )
    order = np.argsort(-probabilities)
    pairs = pl.DataFrame(
        {
            "token": vocabulary.gather(np.take_along_axis(token_ids, order, 1).ravel()),
            "logprob": np.log(np.take_along_axis(probabilities, order, 1)).ravel(),
        }
    )
    # Through Arrow's plain strings, so that the text lies in row order, as it does from a file.
    pairs = pl.DataFrame(pairs.to_arrow(compat_level=pl.CompatLevel.oldest()))
    return pairs.to_struct("p").reshape((row_count, CANDIDATE_COUNT)).arr.to_list().to_frame()


def write_sql_filter(labels: list[str]) -> str:
    """Return a query that keeps each label's token, with or without a space, and checks nothing."""
    spellings = ", ".join(f"'{label}', ' {label}'" for label in labels)
    masses = ", ".join(
        f"coalesce(list_sum([exp(x.logprob) FOR x IN p IF x.token IN ('{label}', ' {label}')]), 0)"
        f" AS m{index}"
        for index, label in enumerate(labels)
    )
    totals = [" + ".join(f"m{index}" for index in range(k + 1)) for k in range(len(labels))]
    median = " + ".join(f"(2 * ({total}) <= {totals[-1]})::INTEGER" for total in totals[:-1])
    kept = f"SELECT list_filter(p, lambda x: x.token IN ({spellings})) AS p FROM t"
    return f"SELECT {median} AS rating FROM (SELECT {masses} FROM ({kept}))"


def write_polars_filter(frame: pl.LazyFrame, labels: list[str]) -> pl.LazyFrame:
    """Return the same query as expressions."""
    token, logprob = (pl.element().struct.field(name) for name in ("token", "logprob"))
    spellings = [[label, f" {label}"] for label in labels]
    is_label = token.is_in([spelling for pair in spellings for spelling in pair])
    masses = frame.select(pl.col("p").list.filter(is_label)).select(
        pl.col("p").list.eval(logprob.exp() * token.is_in(pair)).list.sum().alias(f"m{index}")
        for index, pair in enumerate(spellings)
    )
    totals = [pl.sum_horizontal(pl.nth(range(k + 1))) for k in range(len(labels))]
    return masses.select(rating=pl.sum_horizontal(2 * total <= totals[-1] for total in totals[:-1]))


def measure_tokens(scale_name: str, row_count: int = 200_000) -> Timings:
    """Time the mean rating in both engines, against a hand-written filter in each."""
    labels = SCALES[scale_name]
    frame = create_candidates(row_count, labels)
    rating = om.Ordmap("p").decide(labels).to_physical().mean()
    native = (
        f"SELECT list_position({labels}, ordmap_decide(p, {labels})::VARCHAR) - 1 AS rating FROM t"
    )
    with connect(frame) as connection:
        calls = {
            "eager": lambda: frame.select(rating),
            "lazy": frame.lazy().select(rating).collect,
            "lazy expression": write_polars_filter(frame.lazy(), labels).mean().collect,
            "native": create_query(connection, f"SELECT avg(rating) FROM ({native})"),
            "SQL": create_query(
                connection, f"SELECT avg(rating) FROM ({write_sql_filter(labels)})"
            ),
        }
        assert_agreement({name: call() for name, call in calls.items()})
        read = "SELECT max(p[1].token), max(p[1].logprob) FROM t"
        return measure_timings(calls | {"read": create_query(connection, read)})


def measure_speedups() -> Iterator[Row]:
    for name in SCALES:
        timings = measure_tokens(name)
        fastest_filter = min(timings["SQL"], timings["lazy expression"])
        yield {
            "labels": name,
            "eager speedup": fastest_filter / timings["eager"],
            "lazy speedup": fastest_filter / timings["lazy"],
            "DuckDB speedup": timings["SQL"] / timings["native"],
            "DuckDB / read": timings["native"] / timings["read"],
        }
