"""Ord-MAP decisions over ordered labels, inside Polars and DuckDB queries."""

from ordmap_polars import exceptions
from ordmap_polars._duckdb.extension import install_extension as _install_extension
from ordmap_polars._duckdb.macros import register
from ordmap_polars._polars.namespace import Ordmap
lazy from ordmap_polars import plot
lazy from ordmap_polars._tables.calibration import calibration
lazy from ordmap_polars._tables.compare import compare
lazy from ordmap_polars._tables.compare_groups import compare_groups
lazy from ordmap_polars._tables.compare_models import compare_models
lazy from ordmap_polars._tables.conformal_threshold import conformal_threshold
lazy from ordmap_polars._tables.confusion import confusion
lazy from ordmap_polars._tables.crosstab import crosstab
lazy from ordmap_polars._tables.estimate_median import estimate_median
lazy from ordmap_polars._tables.fit_calibrator import fit_calibrator
lazy from ordmap_polars._tables.format_crosstab import format_crosstab
lazy from ordmap_polars._tables.shares import shares
lazy from ordmap_polars._tables.summarize_items import summarize_items

__version__ = "0.3.0"

__all__ = [
    "Ordmap",
    "__version__",
    "calibration",
    "compare",
    "compare_groups",
    "compare_models",
    "conformal_threshold",
    "confusion",
    "crosstab",
    "estimate_median",
    "exceptions",
    "fit_calibrator",
    "format_crosstab",
    "plot",
    "register",
    "shares",
    "summarize_items",
]

_install_extension()
