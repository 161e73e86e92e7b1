"""What the monitoring, the deploys and the pager of a scenario can do."""

import asyncio
import secrets
from dataclasses import replace
from typing import Annotated, Literal, Self

import orjson
from pydantic import Field, model_validator

from relay.core.errors import RelayError
from relay.core.git import git
from relay.incident.alerts.storm import LULL
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.changes import ChangeSender
from relay.sandbox.scenario.document import Strict
from relay.sandbox.scenario.fields import Person, Some, StepId
from relay.sandbox.scenario.steps import Missed, Stage, Step, Text
from relay.sandbox.scenario.transcript import Said
from relay.sandbox.world import World
from relay.workspace.config import AnyCase

ALERT_TOKEN = secrets.token_hex()


class Rule(Strict):
    name: Text
    summary: str = ""
    query: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    instances: int = Field(default=1, ge=1, le=500)


class Alerts(Step):
    """Through Alertmanager's webhook. The step lasts until a new storm's opening digest is due."""

    needs = "alerts.channel"

    who: Person = ""
    firing: list[Rule] = Field(default_factory=list)
    resolve: StepId | None = None

    @model_validator(mode="after")
    def _fires_or_resolves(self) -> Self:
        if bool(self.firing) == bool(self.resolve):
            raise ValueError("give either `firing` (a list of alerts) or `resolve` (the step that fired them).")
        return self

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world, now = stage.transcript.world, stage.clock.now()
        assert world.relay
        if self.resolve and self.resolve not in stage.alerts:
            raise RelayError(f"The step `{self.id}` resolves `{self.resolve}`, which has fired no alerts by then.")
        alerts = stage.alerts[self.id] = [
            SampleAlert(rule.name, now, rule.summary, rule.labels | {"instance": str(number + 1)}, query=rule.query)
            for rule in self.firing
            for number in range(rule.instances)
        ] or [replace(alert, ended=now) for alert in stage.alerts[self.resolve or ""]]
        names = ", ".join(dict.fromkeys(alert.name for alert in alerts))
        summary = f"\n{self.firing[0].summary}".rstrip() if len(self.firing) == 1 else ""
        self._show(stage, "Alertmanager", f"{len(alerts)} {'firing' if self.firing else 'resolved'}: {names}{summary}")
        for alert in alerts:  # One at a time, so that a digest lists them in the same order in every run.
            await AlertSender(world.relay.url, ALERT_TOKEN).send("alertmanager", alert)
            await world.settled()
        await stage.pass_time(now + LULL)


class Deploy(Step):
    """As a deploy script reports it."""

    service: Text
    summary: Text = "Deployed"
    revision: Text = "HEAD"
    kind: Annotated[Literal["deploy", "flag", "config"], AnyCase] = "deploy"
    environment: Text = "production"

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world = stage.transcript.world
        assert world.relay
        commit = await self._commit(world) if self.kind == "deploy" else ""
        self._show(stage, f"deploys {self.service} {commit[:7]}" if commit else f"changes {self.service}", self.summary)
        change = self.model_dump(include={"kind", "service", "summary", "environment"})
        change |= {"at": stage.clock.now().isoformat(), "actor": world.company.person(self.who).name}
        await ChangeSender(world.relay.url, ALERT_TOKEN).send(
            "generic", change | ({"revision": commit} if commit else {})
        )

    async def _commit(self, world: World) -> str:
        asking = ("rev-parse", "--verify", "--end-of-options", f"{self.revision}^{{commit}}")
        try:
            if world.github:
                return await world.github.repositories[world.company.repository.name.lower()].storage.git(*asking)
            return (await asyncio.to_thread(git, world.repository, *asking)).decode().strip()
        except RelayError:
            raise RelayError(
                f"The step `{self.id}` deploys `{self.revision}`, which is no commit. Try `HEAD~1`."
            ) from None


class OnCall(Step):
    """The rota moves on in PagerDuty."""

    who: Person = ""
    people: Some[Person] = Field(min_length=1)

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        self._show(stage, "PagerDuty", f"On call: {', '.join(self.people)}")
        put_on_call(stage.transcript.world, self.people)


class Acknowledge(Step):
    """In PagerDuty: the pages that this person has not answered yet."""

    async def perform(self, stage: Stage, cue: Said | None) -> None:
        world = stage.transcript.world
        assert world.relay and world.pagerduty
        pages = [said.page for said in stage.transcript.sent if said.page and self.who in said.reaches]
        if not (ringing := [page for page in pages if page["status"] == "triggered"]):
            raise Missed(f"no page is waiting for {self.who}")
        self._show(stage, "PagerDuty", "[Acknowledge]")
        for page in ringing:
            news = world.pagerduty.acknowledge(page, world.company.person(self.who).email, stage.clock.now())
            await AlertSender(world.relay.url, ALERT_TOKEN).post("pagerduty", orjson.dumps(news))


def put_on_call(world: World, people: list[str]) -> None:
    assert world.pagerduty
    world.pagerduty.put_on_call(world.company.name, [world.company.person(handle).email for handle in people])
