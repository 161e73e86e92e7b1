import gc
import os
import uuid
from datetime import UTC, datetime
from pathlib import Path

import hypothesis
import pytest

from relay.engine.store.address import Address
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.company import load_company
from relay.sandbox.world import open_world
from relay.workspace import bundled

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
hypothesis.settings.load_profile("seeded")

gc.set_threshold(50_000)  # As the `relay` command does. The default spends much of a run on looking over imports.

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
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


@pytest.fixture(scope="session")
def postgres():
    from benchmarks import postgres as server

    if not server.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with server.postgres(durable=False) as running:
        yield running


@pytest.fixture
def address(postgres):
    """A schema of the test's own."""
    postgres.start()  # An earlier test may have failed while it was down.
    return Address(postgres.url, f"test-{uuid.uuid4().hex[:8]}")


@pytest.fixture(scope="session")
def company():
    return load_company(bundled("simulations") / "companies" / "bellgrove")


@pytest.fixture
def clock():
    return SimulatedClock(MONDAY)


@pytest.fixture
async def unstarted(request, tmp_path, company):
    """A world whose Relay the test starts itself. `@pytest.mark.settings(toml)` adds to its relay.toml."""
    settings = "".join(mark.args[0] for mark in request.node.iter_markers("settings"))
    settings = settings if "admins" in settings else f'admins = ["nora"]\n{settings}'
    async with open_world(tmp_path, company, SimulatedClock(MONDAY), settings) as world:
        yield world


@pytest.fixture
async def world(unstarted):
    async with unstarted.serving():
        yield unstarted
