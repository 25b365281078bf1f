"""The calls that Polars marks as unstable, and so may remove in any release."""

from collections.abc import Callable, Iterator, Sequence
from pkgutil import resolve_name
from typing import Any, cast

import polars as pl

from ordmap_polars.exceptions import OrdmapError

_TESTED_VERSIONS = "polars>=2.2,<2.3"


def pipe_with_dtype(inputs: Sequence[pl.Expr], function: Callable[..., pl.Expr]) -> pl.Expr:
    return cast(pl.Expr, _find_function("polars:pipe_with_dtype")(inputs, function))


def collect_batches(frame: pl.LazyFrame, **options: Any) -> Iterator[pl.DataFrame]:
    batches = _find_function("polars:LazyFrame.collect_batches")(frame, **options)
    return cast(Iterator[pl.DataFrame], batches)


def register_io_source(read_batches: Callable[..., Any], schema: pl.Schema) -> pl.LazyFrame:
    register = _find_function("polars.io.plugins:register_io_source")
    return cast(pl.LazyFrame, register(read_batches, schema=schema))


def _find_function(name: str) -> Any:
    try:
        return resolve_name(name)
    except ImportError, AttributeError:
        raise OrdmapError(
            t"Polars {pl.__version__} has no {name.replace(':', '.')}, which ordmap-polars needs. "
            t"Upgrade ordmap-polars, or run: pip install '{_TESTED_VERSIONS}'"
        ) from None
