import polars as pl
import pytest

from ordmap_polars import plot

TABLE = pl.DataFrame(
    {
        "label": pl.Series(["mid", "low"], dtype=pl.Enum(["low", "mid", "high"])),
        "bin": [7, 2],
        "predicted": [0.75, 0.25],
        "observed": [0.9, 0.2],
        "n": [10, 30],
    }
)


def test_points_are_at_predicted_and_observed(render):
    points = render(plot.calibration(TABLE, width=100)).find_marks("symbol")
    assert [point[axis] for point in points for axis in "xy"] == pytest.approx([75, 10, 25, 80])


def test_legend_lists_the_curves_in_scale_order(render):
    assert render(plot.calibration(TABLE)).find_texts("legend-label")[:2] == ["low", "mid"]
