import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cases():
    """The folder of the vendor's cases, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "cases"
    folder = Path(os.environ.get("ASCEND_SIM_CASES", default))
    if not folder.is_dir():
        pytest.skip(f"the vendor's cases are not at {folder}; set ASCEND_SIM_CASES")
    return folder


@pytest.fixture
def ctrl_c_raises():
    """A process started in the background inherits a SIGINT that is ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)
