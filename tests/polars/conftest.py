import pytest


@pytest.fixture(params=["in-memory", "streaming"])
def collect(request):
    def collect_query(query):
        result = query.collect(engine=request.param)
        assert result.schema == query.collect_schema()
        return result.to_dict(as_series=False)

    return collect_query
