"""Altair charts of the tables. They need the `plot` extra."""

from ordmap_polars.plot._calibration import calibration
from ordmap_polars.plot._confusion import confusion
from ordmap_polars.plot._estimates import estimates
from ordmap_polars.plot._likert import likert
from ordmap_polars.plot._trend import trend

__all__ = ["calibration", "confusion", "estimates", "likert", "trend"]
