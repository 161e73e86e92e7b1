"""What the monitoring of a scenario can do."""

import secrets
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from relay.core.errors import RelayError
from relay.incident.alerts.storm import LULL
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.scenario.document import Strict
from relay.sandbox.scenario.fields import Person, StepId
from relay.sandbox.scenario.steps import Stage, Step, Text
from relay.sandbox.scenario.transcript import Said

ALERT_TOKEN = secrets.token_hex()


class Rule(Strict):
    name: Text
    summary: str = ""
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
            SampleAlert(rule.name, now, rule.summary, rule.labels | {"instance": str(number + 1)})
            for rule in self.firing
            for number in range(rule.instances)
        ] or [replace(alert, ended=now) for alert in stage.alerts[self.resolve or ""]]
        names = ", ".join(dict.fromkeys(alert.name for alert in alerts))
        self._show(stage, "Alertmanager", f"{len(alerts)} {'firing' if self.firing else 'resolved'}: {names}")
        for alert in alerts:  # One at a time, so that a digest lists them in the same order in every run.
            await AlertSender(world.relay.url, ALERT_TOKEN).send("alertmanager", alert)
            await world.settled()
        stage.clock.move_to(now + LULL)
