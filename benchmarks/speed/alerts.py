"""How soon people see suspects for an alert, with no model."""

import statistics
import time
from datetime import timedelta

from benchmarks.speed.server import company, serving
from relay.core.git import git
from relay.incident.alerts.storm import LULL
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.changes import ChangeSender
from relay.sandbox.telemetry import LokiStandIn, PrometheusStandIn
from relay.sandbox.world import World

TOKEN, ALERTS = "a-token-for-the-benchmark", 5


async def first_look() -> str:
    """Each alert is for another service, and follows the deploy of a commit that Relay has not seen."""
    async with (
        company(settings='[alerts]\nchannel = "#engineering"\n') as world,
        PrometheusStandIn() as prometheus,
        LokiStandIn() as loki,
    ):
        variables = prometheus.environment() | loki.environment()
        async with serving(world, variables=variables | {"RELAY_ALERT_TOKEN": TOKEN, "ANTHROPIC_API_KEY": ""}) as relay:
            await relay.turn()  # Indexes the code.
            seconds = []
            for number in range(ALERTS):
                service, setting, now = f"api-{number}", f"SIGNATURE_HEADER_{number}", world.clock.now()
                culprit, labels = _commit(world, f"{setting} = 'x-sig'"), {"service": service}
                times = [now - timedelta(minutes=ago) for ago in range(180, -1, -1)]
                prometheus.add("error_ratio", labels, zip(times, [0.01] * 178 + [0.4] * 3, strict=True))
                for at in times[-3:]:
                    loki.add(at, labels, f"ERROR KeyError: {setting} is missing")
                await ChangeSender(relay.url, TOKEN).deploy(service, culprit, at=times[-4].isoformat())
                query = f'error_ratio{{service="{service}"}} > 0.05'
                alert = SampleAlert(f"Errors{number}", now, labels=labels | {"severity": "critical"}, query=query)
                posted, started = relay.next_post(), time.perf_counter()
                await AlertSender(relay.url, TOKEN).send("alertmanager", alert)
                seconds.append(await posted - started)
                look = world.slack.posts[-1].readable
                assert culprit[:10] in look.partition("Suspect commits")[2], look
    return (
        f"alert to first look with the culprit among its suspects {statistics.median(seconds):.2f} s, "
        f"at most {max(seconds):.2f} s; {LULL.seconds} s of each is the wait for related alerts"
    )


def _commit(world: World, line: str) -> str:
    with (world.repository / "settings.py").open("a") as file:
        file.write(f"{line}\n")
    git(world.repository, "add", "settings.py")
    git(
        world.repository, "-c", "user.name=Li Zhou", "-c", "user.email=li@example.com", "commit", "-qm", "Add a setting"
    )
    return git(world.repository, "rev-parse", "HEAD").decode().strip()
