import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and without deadlines: an example may have to wait for a kernel to compile.
settings.register_profile(
    "offbeat",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("offbeat"), max_examples=12)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "offbeat"))


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets."""
    folder = os.environ.get("OFFBEAT_DATA")
    if not folder:
        pytest.skip("OFFBEAT_DATA does not name the folder of public data")
    return Path(folder)
