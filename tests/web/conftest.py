"""The real server in the sandbox, with a token."""

from datetime import UTC, datetime

import aiohttp
import pytest

from relay.sandbox.clock import SimulatedClock
from relay.sandbox.company import load_company
from relay.sandbox.world import open_world
from relay.workspace import bundled
from tests.web.support import TOKEN


@pytest.fixture(scope="session")
def company():
    return load_company(bundled("simulations") / "companies" / "bellgrove")


@pytest.fixture
async def unstarted(tmp_path, company):
    monday = SimulatedClock(datetime(2026, 3, 2, 9, tzinfo=UTC))
    async with open_world(tmp_path, company, monday, 'admins = ["nora"]\n') as world:
        yield world


@pytest.fixture
async def world(unstarted):
    async with unstarted.serving(unstarted.environment() | {"RELAY_API_TOKEN": TOKEN}):
        yield unstarted


@pytest.fixture
async def client(world):
    async with aiohttp.ClientSession(world.relay.url, headers={"Authorization": f"Bearer {TOKEN}"}) as session:
        yield session


@pytest.fixture
async def stranger(world):
    async with aiohttp.ClientSession(world.relay.url, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield session
