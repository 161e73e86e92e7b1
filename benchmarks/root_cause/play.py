"""One case through the real server, from its first change to the end of the alert's turn."""

import asyncio
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import orjson
from pydantic import BaseModel

from benchmarks.root_cause.case import Alert, Case, Record
from benchmarks.root_cause.history import Hashes, build_history
from benchmarks.root_cause.team import CHANNEL, RUNBOOK_URL, invent_team
from benchmarks.root_cause.verdicts import first_look_verdict, reply_verdict
from relay.core.errors import RelayError
from relay.core.waiting import first_of
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.changes import ChangeSender
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.transcript import Transcript
from relay.sandbox.standin import Json
from relay.sandbox.telemetry import LokiStandIn, PrometheusStandIn
from relay.sandbox.world import World, open_world

PATIENCE = timedelta(minutes=10)
"""On the simulated clock, for the alert's turn to start."""
TOKEN = secrets.token_hex()


class Outcome(BaseModel):
    """It holds neither the case's name nor the right answer, so a player may come across it."""

    answer: str
    said: str
    calls: int
    input_tokens: int
    estimated: bool
    method: str
    hashes: dict[str, str]
    """The real hash for each of the case's."""


async def play(case: Case, source: Source | None) -> Outcome:
    """With no source, Relay has no model."""
    clock = SimulatedClock(min(record.at for record in (case.alert, *case.deploys, *case.flags)))
    tables = {"alerts": {"channel": f"#{CHANNEL}"}} | (source.settings() if source else {})
    settings = "".join(f"{name}.{key} = {_json(value)}\n" for name in tables for key, value in tables[name].items())
    with tempfile.TemporaryDirectory(prefix="relay-") as name:
        folder, history = Path(name), Path(tempfile.mkdtemp(dir=name))
        hashes = await build_history(case, history)
        company = await asyncio.to_thread(invent_team, case, folder, history)
        async with (
            PrometheusStandIn() as prometheus,
            LokiStandIn() as loki,
            open_world(folder, company, clock, settings, model=source.endpoint() if source else None) as world,
        ):
            _load_metrics(case, prometheus)
            for record, labels, fields in _log_lines(case):
                loki.add(record.at, labels, hashes.rewrite(_json(fields)))
            variables = world.slack.environment() | world.linear.environment() | {"RELAY_ALERT_TOKEN": TOKEN}
            variables |= prometheus.environment() | loki.environment()
            async with world.serving(variables | (source.environment(world.model) if source else {})) as relay:
                if source and not relay.model:
                    raise RelayError(f"--live needs a model: set {relay.missing_key}.")
                for at, change in sorted(_changes(case, hashes), key=lambda pair: pair[0]):
                    clock.move_to(at)
                    await ChangeSender(relay.url, TOKEN).send("generic", change | {"at": at})
                clock.move_to(case.alert.at)
                await world.settled()
                transcript = await _fire(_as_sent(case.alert, hashes), world, clock, source)
            calls = world.log("model")
    said = "\n\n".join(message.text for message in transcript.sent if message.where.startswith(f"#{CHANNEL}"))
    return Outcome(
        answer=(reply_verdict if source else first_look_verdict)(said, hashes),
        said=said,
        calls=len(calls),
        input_tokens=sum(call["input"] + call["cache_read"] + call["cache_write"] for call in calls),
        estimated=bool(source and source.estimated),
        method=source.method if source else "No model: the first look.",
        hashes=hashes.real,
    )


async def _fire(alert: SampleAlert, world: World, clock: SimulatedClock, source: Source | None) -> Transcript:
    relay, transcript = world.relay, Transcript(world, lambda entry: None)
    assert relay
    failures: list[RelayError] = []
    ended = 0

    async def end_turns() -> None:
        nonlocal ended
        while source and ended < len(transcript.turns) and transcript.turns[ended].outcome:
            ended += 1
            await source.turn_ended(transcript.turns[ended - 1])

    async def answer(asked: Asked) -> Move:
        assert source
        try:
            await end_turns()
            moving, _ = await first_of(source.move(transcript.turns[-1], asked, transcript.aliases), over.wait())
            if moving.done() and not moving.cancelled():
                move: Move = moving.result()
                return move
        except RelayError as error:
            failures.append(error)
        return Use("stay_silent", {"reason": "The play is over"})

    over, world.model.script = asyncio.Event(), answer
    relay.journal.listeners.append(transcript.hear)
    try:
        await AlertSender(relay.url, TOKEN).send("alertmanager", alert)
        await world.settled()
        while not transcript.turns and clock.now() < alert.started + PATIENCE:
            clock.move_to(min(await relay.timers.fire_due(), alert.started + PATIENCE))
            await world.settled()
    finally:
        over.set()
    if source and (problems := [*failures, *relay.dispatcher.held.values()]):
        raise RelayError(str(problems[0]))
    transcript.catch_up()
    await end_turns()
    return transcript


def _as_sent(alert: Alert, hashes: Hashes) -> SampleAlert:
    comparison = ">" if alert.observed >= alert.threshold else "<"
    return SampleAlert(
        alert.monitor,
        alert.at,
        hashes.rewrite(alert.summary),
        {"service": alert.service, "severity": alert.severity},
        annotations={"description": f"{alert.metric} is {alert.observed:.12g}.", "runbook_url": RUNBOOK_URL},
        query=f"{alert.metric}{{service={_json(alert.service)}}} {comparison} {alert.threshold:.12g}",
    )


def _changes(case: Case, hashes: Hashes) -> Iterator[tuple[datetime, Json]]:
    # Of two commits deployed at one moment, the newer is what runs.
    places = {given: place for place, given in enumerate(hashes.real)}
    for deploy in sorted(case.deploys, key=lambda deploy: places.get(deploy.commit_sha or "", -1)):
        summary, revision = hashes.rewrite(deploy.version or "Deployed"), hashes.rewrite(deploy.commit_sha or "")
        yield deploy.at, {"kind": "deploy", "service": deploy.service, "summary": summary, "revision": revision}
    for flag in case.flags:
        summary = hashes.rewrite(f"{flag.flag}: {flag.change}")
        yield flag.at, {"kind": "flag", "service": flag.service, "summary": summary, "actor": flag.actor}


def _load_metrics(case: Case, prometheus: PrometheusStandIn) -> None:
    series = defaultdict(list)
    for point in case.points:
        series[point.metric, (("service", point.service), *point.rest.items())].append((point.at, point.value))
    for (metric, labels), points in series.items():
        prometheus.add(metric, dict(labels), points)


def _log_lines(case: Case) -> Iterator[tuple[Record, dict[str, str], Json]]:
    for line in case.logs:
        level = str(line.rest.get("severity_text", "unknown")).lower()
        yield line, {"service": line.service, "level": level}, line.rest
    for job, records in {"traces": case.spans, "status-feed": case.statuses}.items():
        for record in records:
            yield record, {"job": job}, record.model_dump(exclude={"at"}, exclude_unset=True)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
