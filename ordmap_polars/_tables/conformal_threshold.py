"""The threshold of split conformal prediction."""

import math
from fractions import Fraction

import polars as pl

from ordmap_polars._core.arguments import parse_coverage
from ordmap_polars._core.calls import create_call
from ordmap_polars._core.functions import FUNCTIONS
from ordmap_polars._core.kinds import Kind
from ordmap_polars._core.options import parse_options
from ordmap_polars._labels.scale import Labels
from ordmap_polars._polars.expressions import build_expression
from ordmap_polars._statistics.sources import Data
from ordmap_polars._statistics.table_input import IntoColumn, open_model_input


def conformal_threshold(
    data: Data,
    column: IntoColumn,
    *,
    truth: IntoColumn,
    coverage: float = 0.9,
    labels: Labels | pl.Enum | None = None,
    classes: Labels | pl.Enum | None = None,
    kind: Kind = "probabilities",
    strict: bool = True,
    missing: Labels | None = None,
    unmatched_tolerance: float | None = None,
) -> float:
    """Return the threshold at which `conformal_interval` holds the truth with this probability.

    The rows must be ones that the model was not fitted to, drawn like those to be predicted.
    One score for each row is held in memory.

    Parameters
    ----------
    coverage
        The probability, above 0 and at most 1.
    column, truth
        See `compare`.
    data
        See `shares`.
    labels, classes, kind, strict, missing, unmatched_tolerance
        See `Ordmap`.

    Returns
    -------
    float
        The threshold. With too few rows it is infinity, and each interval is the whole scale.

    Notes
    -----
        the ceil((n + 1) * coverage)-th smallest rps of the n rows

    Examples
    --------
    >>> import polars as pl, ordmap_polars as om
    >>> df = pl.DataFrame({"p": [[0.5, 0.5]] * 9, "y": [1] * 9})
    >>> om.conformal_threshold(df, "p", truth="y", labels=[1, 2])
    0.25
    """
    options = parse_options(labels, classes, kind, strict, missing, unmatched_tolerance)
    coverage = parse_coverage(coverage)
    table_input = open_model_input(data, column, options, truth)
    call, name = create_call(FUNCTIONS["rps"], options), table_input.items[0].column_name
    score = build_expression(pl.col(name), call, truth=pl.col("truth"))
    try:
        frame = table_input.rows.select(score).drop_nulls().collect(engine="streaming")
    finally:
        table_input.source.close()
    scores = frame.to_series().to_numpy(writable=True)
    rank = math.ceil((len(scores) + 1) * Fraction(str(coverage)))  # so that 100 x 0.55 is 55
    if rank > len(scores):
        return math.inf
    scores.partition(rank - 1)
    return float(scores[rank - 1])
