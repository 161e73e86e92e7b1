import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")

gc.set_threshold(50_000)  # As the `relay` command does. The default spends much of a run on looking over imports.

OUTSIDE_DATA = os.environ.get("RELAY_TEST_DATA")


@pytest.fixture(autouse=True, scope="session")
def clean_environment(tmp_path_factory):
    """No test sees the developer's keys, endpoints or git configuration."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in ("PATH", "LANG", "TMPDIR") and not name.startswith("PYTEST_"):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def outside_data():
    if not OUTSIDE_DATA:
        pytest.skip("RELAY_TEST_DATA does not name the folder of outside data (see docs/contributing.md)")
    return Path(OUTSIDE_DATA)
