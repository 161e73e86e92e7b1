from datetime import UTC, datetime

import pytest

from relay.platforms.alerts import AlertWebhooks
from relay.sandbox.clock import SimulatedClock
from relay.web.server import public_server


class Inbox:
    def __init__(self):
        self.events = []
        self.ignored = []

    async def accept(self, event):
        self.events.append(event)

    async def ignore(self, platform, why):
        self.ignored.append(why)


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
def secrets():
    return {"token": "alert-token"}


@pytest.fixture
async def url(inbox, secrets):
    alerts = AlertWebhooks(inbox, SimulatedClock(datetime(2026, 3, 2, 3, tzinfo=UTC)), **secrets)
    async with public_server("127.0.0.1", 0, inbox, {alerts.ROUTE: alerts.webhook}, dict) as url:
        yield url
