"""An alert that clears is looked at again through its own graph. The model is scripted."""

from datetime import timedelta

import pytest

from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.telemetry import PrometheusStandIn
from tests.people import wait
from tests.scripts import SILENT

pytestmark = pytest.mark.settings('[alerts]\nchannel = "#engineering"')
TOKEN = "t" * 20
AFTERWARDS = {
    "leaks": [72, 73, 74, 75, 76, 77],
    "recovers": [40, 41, 40, 41, 40, 41],
    "drains": [5, 6, 5, 6, 5, 6],
    "vanishes": [],
}


async def test_only_the_cleared_alert_whose_graph_stayed_up_gets_one_more_turn(unstarted):
    world, start = unstarted, unstarted.clock.now()
    world.model.script = lambda asked: SILENT
    async with PrometheusStandIn() as prometheus:
        for service, later in AFTERWARDS.items():
            points = enumerate([*[40] * 60, 90, *later], start=-60)
            prometheus.add(
                "memory", {"service": service}, [(start + timedelta(minutes=at), value) for at, value in points]
            )
        async with world.serving(
            world.environment() | prometheus.environment() | {"RELAY_ALERT_TOKEN": TOKEN}
        ) as relay:
            for ended in (None, start + timedelta(seconds=30)):
                alerts = [
                    SampleAlert("Memory", start, labels={"service": name}, ended=ended, query="memory > 80")
                    for name in AFTERWARDS
                ]
                await AlertSender(relay.url, TOKEN).send("alertmanager", *alerts)
                await world.settled()
                await wait(world, seconds=30)
            for _ in range(3):
                await wait(world, minutes=5)
    _, again = world.model.asked
    text = again.events[0]["text"]
    assert text.startswith("This has cleared, but its graph is not back")
    assert "its graph, after it cleared: 77 at" in text
    assert [name for name in AFTERWARDS if name in text] == ["leaks"]
    assert "<production>" in again.desk
