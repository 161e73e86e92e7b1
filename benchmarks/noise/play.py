"""One case through the real server, on a simulated clock."""

import asyncio
import json
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import zip_longest
from pathlib import Path

from pydantic import BaseModel

from benchmarks.noise.case import Case, Incident
from benchmarks.noise.team import CHANNEL, ON_CALL, invent_team, task_page
from relay.engine.log import Line
from relay.incident.alerts.storm import CALM, INTAKE, LULL
from relay.sandbox.alerts import AlertSender
from relay.sandbox.changes import ChangeSender
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.model import Use
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.scenario.alert_steps import ALERT_TOKEN
from relay.sandbox.scenario.play import Play
from relay.sandbox.scenario.scenario import Scenario
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.steps import Stage, Step
from relay.sandbox.scenario.transcript import Said
from relay.sandbox.telemetry import PrometheusStandIn
from relay.sandbox.world import World, open_world

SILENT = Use("stay_silent", {"reason": "Nothing to do"})
QUIET_BEFORE = CALM + timedelta(minutes=5)
"""Between the earlier firings and the first page, so that no page counts as a flap of one that no model judged."""
QUIET_AFTER = INTAKE + timedelta(minutes=1)


class WakeUp(BaseModel):
    at: datetime
    text: str


class Outcome(BaseModel):
    """It holds neither the case's name nor its answers, so a player may come across it."""

    wake_ups: list[WakeUp]
    turns: int
    calls: int
    input_tokens: int
    estimated: bool
    method: str


class Happening(Step):
    id: str = "case"
    who: str = ""
    happen: Callable[[], Awaitable[object]]

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        await self.happen()


async def play(case: Case, source: Source) -> Outcome:
    start, end = case.pages[0].fired_at, case.pages[-1].fired_at + QUIET_AFTER
    clock = SimulatedClock(start - QUIET_BEFORE)
    tables = source.settings() | {"alerts": {"channel": f"#{CHANNEL}"}, "approvals.rules": {"page": "allow"}}
    # One worker, so that turns which fall due together run in the same order every time.
    tables["turns"] = tables.get("turns", {}) | {"workers": 1}
    settings = "".join(f"{name}.{key} = {json.dumps(tables[name][key])}\n" for name in tables for key in tables[name])
    with tempfile.TemporaryDirectory(prefix="relay-") as name:
        company = await asyncio.to_thread(invent_team, Path(name), start)
        async with (
            PrometheusStandIn() as prometheus,
            PagerDutyStandIn() as pagerduty,
            open_world(Path(name), company, clock, settings, model=source.endpoint()) as world,
        ):
            pagerduty.add_user(ON_CALL.name, ON_CALL.email, policy="Production")
            variables = world.slack.environment() | {"RELAY_ALERT_TOKEN": ALERT_TOKEN}
            async with world.serving(variables | world.model.environment()):
                await _replay_history(case, world, clock)
            clock.move_to(start)
            variables |= prometheus.environment() | source.environment(world.model)
            variables |= {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
            async with world.serving(variables) as relay:
                await world.settled()
                timeline = sorted(_timeline(case, world, prometheus), key=lambda pair: pair[0])
                steps: list[Step] = [Happening.model_construct(at=at, happen=do) for at, do in timeline if at <= end]
                scenario = Scenario(Path(name), "", company, None, {}, start, end, steps, [], [])
                shift = Play(scenario, source, world, relay, clock, lambda entry: None)
                try:
                    await shift.perform()
                except BaseException as error:
                    await source.play_failed(str(error) or "It was interrupted.")
                    raise
                finally:
                    shift.over.set()
    turns = [event for event in shift.run.events if event.model_calls]
    tools = (line for turn in shift.transcript.turns for line in turn.of("tool"))
    return Outcome(
        wake_ups=[WakeUp(at=line["at"], text=line["arguments"]["text"]) for line in tools if _wakes(line)],
        turns=len(turns),
        calls=sum(turn.model_calls for turn in turns),
        input_tokens=sum(turn.input_tokens for turn in turns),
        estimated=source.estimated,
        method=source.method,
    )


async def _replay_history(case: Case, world: World, clock: SimulatedClock) -> None:
    """The firings before the case, with a scripted model that stays silent. Nothing of this is scored or counted."""
    assert world.relay
    world.model.script = lambda asked: SILENT
    for alerts in zip_longest(*case.earlier_firings(until=clock.now())):
        await AlertSender(world.relay.url, ALERT_TOKEN).send("alertmanager", *filter(None, alerts))
        await world.relay.dispatcher.idle()
    for wait in (LULL, CALM):
        clock.move_to(clock.now() + wait)
        await world.settled()


def _timeline(
    case: Case, world: World, prometheus: PrometheusStandIn
) -> Iterator[tuple[datetime, Callable[[], Awaitable[object]]]]:
    """Each fact reaches Relay at its own time, so that no turn sees the future."""
    relay = world.relay
    assert relay

    async def measure(metric: str, service: str, at: datetime, value: float) -> None:
        prometheus.add(metric, {"service": service}, [(at, value)])

    async def open_task(incident: Incident) -> None:
        name = re.sub(r"\W+", "-", incident.incident_id.lower())
        path = world.workspace.root / "graph" / "tasks" / f"{name}.md"
        await asyncio.to_thread(path.write_text, task_page(incident), encoding="utf-8")
        await relay.graph.refresh()

    for point in case.points:
        yield point.at, partial(measure, point.metric, point.service, point.at, point.value)
    for deploy in case.deploys:
        change = {"kind": "deploy", "service": deploy.service, "summary": deploy.summary, "at": deploy.at}
        yield deploy.at, partial(ChangeSender(relay.url, ALERT_TOKEN).send, "generic", change)
    for incident in case.incidents:
        yield incident.opened_at, partial(open_task, incident)
    send = partial(AlertSender(relay.url, ALERT_TOKEN).send, "alertmanager")
    for page in case.pages:
        yield page.fired_at, partial(measure, page.metric, page.service, page.fired_at, page.value)
        yield page.fired_at, partial(send, page.alert(page.fired_at))
        if page.lasted is not None:
            yield page.fired_at + page.lasted, partial(send, page.alert(page.fired_at, page.fired_at + page.lasted))


def _wakes(line: Line) -> bool:
    match line:
        case {"ok": True, "tool": "page_on_call", "arguments": {"email": email}}:
            return bool(email)
        case {"ok": True, "tool": "send_message", "arguments": {"urgent": urgent}}:
            return bool(urgent)
    return False
