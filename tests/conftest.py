import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from small_thresholds import NOT_DRAWN, SMALLEST, replaced

import bench
from rewriter.thresholds import THRESHOLDS

# The tests run on the installed package, which lacks `bench.suite`. That comes from the checkout.
bench.__path__.append(str(Path(__file__).parents[1] / "bench"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def default_thresholds():
    """A test that fails under other thresholds must not leave them to the next."""
    with replaced(**{name: getattr(THRESHOLDS, name) for name in [*SMALLEST, *NOT_DRAWN]}):
        yield
