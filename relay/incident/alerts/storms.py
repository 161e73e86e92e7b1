"""Grouping alerts by time. No raw alert reaches the brain: each joins a storm, and a storm sends digests."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from relay.core.codec import from_json, to_json
from relay.core.details import AlertFacts, AlertState, StormDigest
from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.core.surfaces import Surface
from relay.core.text import clipped
from relay.engine.journal import KEYS_KEPT, Batch, Journal
from relay.incident.alerts import bots as bot_alerts
from relay.incident.alerts.storm import ALERT_CHARS, CALM, INTAKE, Digest, Member, Storm, worst_of
from relay.policy.marks import audience_of

REPEATS_WITHIN = timedelta(hours=6)
"""An unresolved alert that is silent for longer has ended unannounced. Senders commonly repeat every four hours."""
REMEMBERED = timedelta(days=90)


def is_bot_alert(event: Event) -> bool:
    """Of a message that has been inspected, in a watched channel."""
    return event.sender is Sender.MACHINE and event.intent is Intent.MESSAGE and not event.thread


class Storms:
    def __init__(self, journal: Journal, on_change: Callable[[], None]) -> None:
        self._journal = journal
        self._on_change = on_change
        self._lock = asyncio.Lock()

    async def absorb(self, event: Event) -> Event | Ignored:
        """Swallow a raw alert, or write a digest's text. Given the same event again, it answers the same."""
        async with self._lock:
            if not (outcome := self._journal.get("storm-screened", event.id)):
                batch = self._journal.batch(event)
                result = (
                    self._report(event, batch) if isinstance(event.detail, StormDigest) else self._take(event, batch)
                )
                outcome = (
                    {"why": result.why}
                    if isinstance(result, Ignored)
                    else {"text": result[0], "alerts": [to_json(facts) for facts in result[1]]}
                )
                batch.put("storm-screened", event.id, outcome, keep=KEYS_KEPT)
                await self._journal.commit(batch)
                self._on_change()
        if "why" in outcome:
            return Ignored(outcome["why"])
        alerts = tuple(from_json(AlertFacts, facts) for facts in outcome.get("alerts", ()))
        return replace(event, text=outcome["text"], detail=replace(event.detail_as(StormDigest), alerts=alerts))

    def due(self, now: datetime) -> list[Event]:
        """A digest is written when it is screened, so that no alert slips between its text and its sending."""
        return [
            replace(
                storm.first,
                key=f"storm:{storm.id}:{kind}:{at.isoformat()}",
                intent=Intent.ALERT,
                at=at,
                detail=StormDigest(storm=storm.id, digest=kind.value),
            )
            for storm_id, moment in self._journal.records("storm-due").items()
            if datetime.fromisoformat(moment) <= now and (storm := self._storm(storm_id))
            for kind, at in filter(None, [storm.next_digest()])
        ]

    def next_due(self, now: datetime) -> datetime | None:
        moments = map(datetime.fromisoformat, self._journal.records("storm-due").values())
        return min((moment for moment in moments if moment > now), default=None)

    def standing(self, surface: Surface, confided_in: Surface = "") -> str:
        """The storm that began on this surface as it is now, for a turn between digests. Empty if there is none.

        A confidential storm is only for a turn that is `confided_in` the same room.
        """
        storm = self._storm(self._journal.get("storm-on", surface))
        if not storm or storm.over:
            return ""
        if audience_of(self._journal, storm.first) is Audience.CONFIDENTIAL and (
            not confided_in or confided_in != storm.first.room
        ):
            return ""
        return storm.describe("The alerts as they stand.", self._members(storm), in_full=0)

    def _take(self, alert: Event, batch: Batch) -> Ignored:
        if isinstance(alert.detail, AlertState):
            identity, firing = alert.detail.identity, alert.detail.status == "firing"
        else:
            identity, firing = bot_alerts.identity_of(alert), not bot_alerts.says_resolved(alert)
        text = clipped(alert.text, ALERT_CHARS)
        batch.log("alert", surface=alert.surface, firing=firing, url=alert.url, text=text)
        storm = self._storm(self._journal.get("storm-of", identity))
        member = self._member(storm, identity) if storm else None
        if storm and member and alert.at < member.fired:
            storm.repeats += firing
            self._save(storm, batch)
            return Ignored("news of an earlier episode of an alert that has fired since")
        if not firing:
            if not (storm and member and member.firing):
                return Ignored("the end of an alert that Relay did not know to be firing")
            what = "a resolved alert"
        elif storm and member and _continues(member, alert, batch.now):
            what = "a repeat" if member.firing else "a flap"
            storm.repeats += 1
        else:
            earlier = f" (it also fired on {member.fired:%F}, on `{storm.first.surface}`)" if storm and member else ""
            what, storm = "held for a digest", self._storm_taking(alert, batch)
            member = Member(
                number=storm.alerts,
                text=text,
                episode=alert.surface,
                fired=batch.now,
                heard=batch.now,
                firing=False,
                earlier=earlier,
                facts=alert.detail.facts if isinstance(alert.detail, AlertState) else bot_alerts.facts_of(alert),
            )
            storm.alerts += 1
        if firing:
            member.episode, member.fired = alert.surface, min(alert.at, batch.now)
        if firing != member.firing:
            storm.firing += 1 if firing else -1
            storm.changed = batch.now
        member.firing, member.heard = firing, batch.now
        batch.put(f"storm:{storm.id}", identity, member.model_dump(mode="json"), keep=REMEMBERED)
        batch.put("storm-of", identity, storm.id, keep=REMEMBERED)
        self._save(storm, batch)
        return Ignored(f"{what}, in the storm on {storm.first.surface}")

    def _storm_taking(self, alert: Event, batch: Batch) -> Storm:
        # What a private or shared channel sees must not mix with what the team does.
        circle = "" if alert.audience is Audience.TEAM else f"{alert.audience}:{alert.room}"
        if storm := self._storm(self._journal.get("storm-intake", circle)):
            return storm
        storm = Storm(first=replace(alert, text="", queue=""), began=batch.now, changed=batch.now)
        batch.put("storm-intake", circle, storm.id, keep=INTAKE)
        return storm

    def _report(self, digest: Event, batch: Batch) -> tuple[str, tuple[AlertFacts, ...]] | Ignored:
        due = digest.detail_as(StormDigest)
        storm, kind = self._storm(due.storm), Digest(due.digest)
        if not storm or storm.next_digest() != (kind, digest.at):
            return Ignored("a digest that a newer alert put off")
        members = self._members(storm)
        text, worst = storm.digest(kind, members), worst_of([each for each in members if each.number >= storm.reported])
        storm.reported, storm.over = storm.alerts, kind is Digest.ALL_CLEAR
        self._save(storm, batch)
        return text, worst

    def _save(self, storm: Storm, batch: Batch) -> None:
        batch.put("storm", storm.id, storm.model_dump(mode="json", by_alias=True), keep=REMEMBERED)
        batch.put("storm-on", storm.first.surface, storm.id, keep=REMEMBERED)
        if upcoming := storm.next_digest():
            batch.put("storm-due", storm.id, upcoming[1], keep=REMEMBERED)
        else:
            batch.delete("storm-due", storm.id)

    def _storm(self, storm_id: str | None) -> Storm | None:
        record = self._journal.get("storm", storm_id) if storm_id else None
        return Storm.model_validate(record) if record else None

    def _member(self, storm: Storm, identity: str) -> Member | None:
        record = self._journal.get(f"storm:{storm.id}", identity)
        return Member.model_validate(record) if record else None

    def _members(self, storm: Storm) -> list[Member]:
        return [Member.model_validate(record) for record in self._journal.records(f"storm:{storm.id}").values()]


def _continues(member: Member, alert: Event, now: datetime) -> bool:
    if member.firing:
        return alert.surface == member.episode or now - member.heard < REPEATS_WITHIN
    return now - member.heard < CALM
