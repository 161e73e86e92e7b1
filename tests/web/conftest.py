"""The real server in the sandbox, with a token."""

import aiohttp
import pytest

from tests.web.support import TOKEN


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
