import asyncio
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.core.events import Ignored
from relay.core.messages import ActKey, Outgoing
from relay.platforms.linear import LinearPlatform, sessions
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.linear import LinearStandIn


class World:
    """The adapter between the stand-in and an inbox that, like the journal, keeps one event per key across restarts."""

    def __init__(self, linear, clock, app):
        self.linear, self.clock = linear, clock
        self.settings = {name[7:].lower(): value for name, value in linear.environment(app).items()}
        self.nora = linear.add_user("Nora Quist")
        self.marcus = linear.add_user("Marcus Webb")
        self.team = linear.add_team("BG", "Backend", labels=["Bug", "Incident"])
        self.issue = linear.add_issue(self.team, "Webhooks fail", "About 3% at peak.", self.nora, number=42)
        self.accepted, self.ignored, self.waiting = {}, [], []
        self.facts = set()
        self.disk_full = False
        self.platform = LinearPlatform(self, **self.settings)

    async def accept(self, event):
        if self.disk_full:
            raise OSError("No space left on device")
        if event.key not in self.accepted:
            self.accepted[event.key] = event
            self.waiting.append(event)

    async def ignore(self, platform, why):
        self.ignored.append(why)

    async def remember(self, fact):
        self.facts.add(fact)

    def remembers(self, fact):
        return fact in self.facts

    async def webhook(self, request):
        return await self.platform.webhook(request)

    async def restart(self, **settings):
        await self.platform.close()
        self.platform = LinearPlatform(self, **self.settings | settings)

    async def events(self):
        """Inspect what arrived since the last call, and return what was not ignored."""
        await self.linear.settled()
        kept = []
        while self.waiting:
            batch, self.waiting = self.waiting, []
            inspected = await asyncio.gather(*map(self.platform.inspect, batch))
            for waiting in (one.acknowledge for one in inspected if isinstance(one, Ignored) and one.acknowledge):
                await self.platform.acknowledge(waiting)
            kept += [event for event in inspected if not isinstance(event, Ignored)]
        return kept

    async def event(self):
        [event] = await self.events()
        return event

    async def answer(self, event, text="On it.", repeat=False):
        return await self.platform.post(event.surface, Outgoing(text), ActKey(f"{event.key}:reply", repeat), event)

    async def run_turns(self):
        events = await self.events()
        for event in events:
            await self.platform.acknowledge(event)
            await self.answer(event)
        return events

    async def catch_up(self, since, surfaces=()):
        for event in await self.platform.missed(since, surfaces):
            await self.accept(event)


async def running(app):
    clock = SimulatedClock(datetime(2026, 3, 2, 9, tzinfo=UTC))
    async with LinearStandIn(clock) as linear:
        world = World(linear, clock, app)
        relay = web.Application()
        relay.router.add_post("/linear/webhook", world.webhook)
        async with TestServer(relay, host="127.0.0.1") as server:
            linear.webhook_url = str(server.make_url("/linear/webhook"))
            linear.webhooks.retry_delays = (0.01, 0.01, 0.01)
            yield world
            await linear.settled()
            await world.platform.close()


@pytest.fixture
async def world():
    """Relay has an API key."""
    async for world in running(app=False):
        yield world


@pytest.fixture
async def agent(monkeypatch):
    """Relay is an app, with agent sessions."""
    monkeypatch.setattr(sessions, "_PAUSES", (0.02, 0.05))
    async for world in running(app=True):
        yield world
