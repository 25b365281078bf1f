import pytest

from ordmap_polars._core.read_plan import ReadPlan


@pytest.fixture
def resolved_values(monkeypatch):
    """The values that kernels have passed to Python."""
    values, find_read_index = [], ReadPlan.find_read_index

    def record_value(plan, value):
        values.append(value)
        return find_read_index(plan, value)

    monkeypatch.setattr(ReadPlan, "find_read_index", record_value)
    return values
