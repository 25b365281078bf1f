from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.engines import create_engine

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=10,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.load_profile("seeded")

CORE_ENGINES = ["eager", "streaming", "native"]


@pytest.fixture(scope="session", params=[*CORE_ENGINES, "portable"])
def engine(request):
    return create_engine(request.param)


@pytest.fixture(scope="session", params=CORE_ENGINES)
def core_engine(request):
    """The engines that share the Python core, and so have every feature."""
    return create_engine(request.param)


@pytest.fixture(scope="session")
def reference():
    """The directory of R's results. Their licence keeps them out of the repository."""
    directory = Path(__file__).parents[2] / "shared" / "reference"
    if not directory.is_dir():
        pytest.skip("R's reference results are not available")
    return directory
