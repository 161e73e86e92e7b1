from datetime import UTC, datetime

import pytest

from relay.platforms.alerts import AlertWebhooks
from relay.sandbox.clock import SimulatedClock


@pytest.fixture
def secrets():
    return {"token": "alert-token"}


@pytest.fixture
async def url(inbox, secrets, serve):
    alerts = AlertWebhooks(inbox, SimulatedClock(datetime(2026, 3, 2, 3, tzinfo=UTC)), **secrets)
    return await serve(alerts.ROUTE, alerts.webhook)
