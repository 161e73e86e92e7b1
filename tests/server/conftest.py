"""The real server on a real git repository, driven over HTTP by the stand-ins."""

from datetime import UTC, datetime

import pytest

from relay.sandbox.clock import SimulatedClock
from relay.sandbox.company import load_company
from relay.sandbox.world import open_world
from relay.workspace import bundled

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.fixture(scope="session")
def company():
    return load_company(bundled("simulations") / "companies" / "bellgrove")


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
