"""No raw alert reaches the brain: each joins a storm, and a storm sends digests."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from relay.core.codec import from_json, to_json
from relay.core.details import AlertFacts, AlertState, StormDigest
from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.core.surfaces import Surface
from relay.core.text import clipped
from relay.engine.journal import KEYS_KEPT, Batch, Journal
from relay.graph import Entry
from relay.graph.index import Index
from relay.incident.alerts import bots
from relay.incident.alerts.digests import Wording, alike, counts, worst_of
from relay.incident.alerts.grouping import Grouping, subject_of
from relay.incident.alerts.history import SOON
from relay.incident.alerts.labels import RANK
from relay.incident.alerts.matching import Matching
from relay.incident.alerts.records import StormRecords
from relay.incident.alerts.recovery import Recovery
from relay.incident.alerts.storm import (
    CALM,
    REPEATS_WITHIN,
    CoverOf,
    Digest,
    Due,
    Member,
    Storm,
    next_digest,
    takes_all,
)
from relay.policy.marks import audience_of

ALERT_CHARS = 3000
OTHER_STORMS, OTHER_ALERTS = 20, 12


def is_bot_alert(event: Event) -> bool:
    """Of a message that has been inspected, in a watched channel."""
    return event.sender is Sender.MACHINE and event.intent in (Intent.MESSAGE, Intent.EDIT) and not event.thread


class Firing(NamedTuple):
    name: str
    service: str
    fired: datetime
    cleared: datetime | None


class Storms:
    def __init__(
        self, journal: Journal, index: Index, on_change: Callable[[], None], recovery: Recovery | None = None
    ) -> None:
        self._journal = journal
        self._index = index
        self._records = StormRecords(journal)
        self._grouping = Grouping(self._records, index)
        self._matching = Matching(self._records)
        self._on_change = on_change
        self._recovery = recovery
        self._lock = asyncio.Lock()
        self._slow_lane = asyncio.Lock()
        """Lesser alerts queue here first, so that a flood of them holds up no critical alert and no digest."""

    async def absorb(self, event: Event) -> Event | Ignored:
        """Swallow a raw alert, or write a digest. Given the same event again, it answers the same."""
        state = None if isinstance(event.detail, StormDigest) else _state_of(event)
        graphs = {} if state else await self._second_looks(event)  # Before the lock, which no query may hold.
        async with self._slow_lane if state and state.facts.severity != "critical" else nullcontext(), self._lock:
            if not (outcome := self._journal.get("storm-screened", event.id)):
                batch = self._journal.batch(event)
                result = self._hear(event, batch) if state else self._look(event, graphs, batch)
                if isinstance(result, Ignored):
                    outcome = {"why": result.why}
                else:
                    outcome = {"text": result.text, "detail": to_json(result.detail)}
                batch.put("storm-screened", event.id, outcome, keep=KEYS_KEPT)
                await self._journal.commit(batch)
                self._on_change()
        if "why" in outcome:
            return Ignored(outcome["why"])
        detail = from_json(StormDigest, outcome["detail"]) if "detail" in outcome else event.detail
        return replace(event, text=outcome["text"], detail=detail)

    def ends_an_alert(self, reply: Event) -> bool:
        return reply.sender is Sender.MACHINE and bool(reply.thread and self._matching.ended_by_reply(reply))

    def due(self, now: datetime) -> list[Event]:
        """Each only has its storm looked at. The digest is written then, so that no alert slips past it."""
        looks = {storm_id: at for storm_id, at in self._records.looks().items() if at <= now}
        uncovered = (
            storm_id for storm_id, kinds in self._records.muted() if not all(map(self._grouping.cover_of, kinds))
        )
        return [
            replace(
                storm.first,
                key=f"storm:{storm.id}:look:{storm.looks}",
                intent=Intent.ALERT,
                at=at,
                detail=StormDigest(storm=storm.id, digest=""),
            )
            for storm_id, at in (dict.fromkeys(uncovered, now) | looks).items()
            if (storm := self._records.storm(storm_id))
        ]

    def next_due(self, now: datetime) -> datetime | None:
        return min((moment for moment in self._records.looks().values() if moment > now), default=None)

    def standing(self, task: Entry, confided_in: Surface = "") -> str:
        """The task's alerts as they are now, for a turn between digests. Empty if it has none.

        A confidential storm is only for a turn that is `confided_in` the same room.
        """
        parts = []
        for storm in self._grouping.storms_of(task):
            if self._is_confidential(storm) and (not confided_in or confided_in != storm.first.room):
                continue
            bound = self._index.task_for(storm.first.surface)
            cover_of, otherwise = self._cover_in(storm), bound.name if bound else ""
            ours = [each for each in self._records.members(storm) if (cover_of(each.facts) or otherwise) == task.name]
            if ours:
                parts += [counts(storm, ours), *map(self._wording(storm).row, alike(ours))]
        return "\n".join(parts)

    def firings(self, task: Entry, start: datetime, end: datetime) -> list[Firing]:
        """Of the alerts that were bound to the task, and those that it covered in that time. It may be closed."""
        recent = self._records.latest() if task.covers else []
        storms = {storm.id: (storm, False) for storm in recent if not storm.circle}
        storms |= {storm.id: (storm, True) for storm in filter(None, map(self._records.storm_on, task.surfaces))}
        found = []
        for storm, bound in storms.values():
            covering = task.covers and storm.began <= end and storm.changed >= start
            if not (bound or covering) or (self._is_confidential(storm) and not task.private):
                continue
            for member in self._records.members(storm):
                facts = member.facts
                entries = (f"{facts.service}/{facts.name}", facts.name, facts.service)
                covered = any(entry.casefold() in task.covers for entry in entries)
                if covered or (bound and not member.muted):
                    spans = self._records.history(member.identity).firings
                    spans = [span for span in spans if min(member.fired, storm.began) <= span[0] <= member.heard]
                    name = facts.name or member.text.partition("\n")[0]
                    found += [Firing(name, facts.service, *span) for span in spans or [(member.fired, None)]]
        return found

    def _hear(self, news: Event, batch: Batch) -> Ignored:
        alert, states = self._matching.read(news, batch)
        if not states:
            return Ignored("a bot's edit that neither ends an alert nor brings one back")
        firing = states[0].status == "firing"
        batch.log("alert", surface=alert.surface, firing=firing, url=alert.url, text=clipped(alert.text, ALERT_CHARS))
        touched: dict[str, Storm] = {}  # The journal does not show what the batch has changed.
        for state in states:
            storm = self._records.storm_of(state.identity)
            outcome = self._take(alert, state, touched.setdefault(storm.id, storm) if storm else None, batch)
        return outcome

    def _take(self, alert: Event, state: AlertState, storm: Storm | None, batch: Batch) -> Ignored:
        records, firing = self._records, state.status == "firing"
        member = records.member(storm, state.identity) if storm else None
        if storm and member and alert.at < member.fired:
            storm.repeats += firing
            records.save(storm, batch)
            return Ignored("news of an earlier episode of an alert that has fired since")
        if not firing:
            if not (storm and member and member.firing):
                return Ignored("the end of an alert that Relay did not know to be firing")
            what = "a resolved alert"
            self._note(storm, member, alert, batch, firing=False)
        elif storm and member and _continues(member, alert, batch.now) and not _turns_critical(member, state):
            what = "a repeat" if member.firing else "a flap"
            storm.repeats += 1
            self._note(storm, member, alert, batch, firing=True)
        else:
            what, (storm, member) = "held for a digest", self._admit(alert, state, storm, member, batch)
        kind = (member.facts.service, member.facts.name)
        if member.untold and firing and not storm.gathering and (task := self._cover_in(storm)(member.facts)):
            what, member.muted, storm.muted = f"covered by {task}", True, list(dict.fromkeys([*storm.muted, kind]))
        records.enter(storm, member, batch)
        records.save(storm, batch)
        # By itself, a member falls due no later than it does among the others.
        if moment := _next_look([member], next_digest(storm, [member], None, self._cover_in(storm))):
            records.look_by(storm, moment, batch)
        return Ignored(f"{what}, in the storm on {storm.first.surface}")

    def _admit(
        self, alert: Event, state: AlertState, former: Storm | None, known: Member | None, batch: Batch
    ) -> tuple[Storm, Member]:
        member = Member(
            number=0,
            text=clipped(alert.text, ALERT_CHARS),
            episode=alert.surface,
            fired=min(alert.at, batch.now),
            heard=batch.now,
            identity=state.identity,
            facts=state.facts,
            untold=True,
        )
        escalated = bool(known and known.firing and _continues(known, alert, batch.now))
        if former and known and former.reported:
            before = f"was {known.facts.severity or 'not critical'} until now" if escalated else ""
            member.earlier = f" (it {before or f'also fired on {known.fired:%F}'}, on `{former.first.surface}`)"
        if not escalated:
            self._fired(member, batch)
        elif former and known:
            task = self._index.task_for(former.first.surface)
            member.overdue, member.former_task = batch.now + SOON, task.name if task else ""
        storm = self._grouping.place(alert, member, batch)
        if former and known and known.firing:  # It would keep its former storm from ever being over.
            former = storm if former.id == storm.id else former
            _count(former, known, -1)
            self._records.remove(former, known, batch)
            if former is not storm:
                self._records.save(former, batch)
                self._records.look_by(former, batch.now + CALM, batch)
        member.number, storm.alerts, storm.changed = storm.alerts, storm.alerts + 1, batch.now
        storm.over = False
        _count(storm, member, 1)
        return storm, member

    def _note(self, storm: Storm, member: Member, alert: Event, batch: Batch, *, firing: bool) -> None:
        """A known alert repeats, flaps or resolves."""
        changed, at = firing != member.firing, min(alert.at, batch.now)
        if firing:
            member.episode, member.fired = alert.surface, at if changed else member.fired
        if changed and firing:
            self._fired(member, batch)
        elif changed:
            history = self._records.history(member.identity)
            history.cleared(at if at > member.fired else batch.now)  # Some senders give the start both times.
            self._records.save_history(member.identity, history, batch)
            if self._recovery and member.facts.query and not (member.second_look or member.lingering):
                member.second_look = batch.now + SOON
        if changed:
            _count(storm, member, 1 if firing else -1)
            storm.changed = batch.now
        member.firing, member.heard = firing, batch.now

    def _fired(self, member: Member, batch: Batch) -> None:
        history = self._records.history(member.identity)
        history.fired(member.fired)
        self._records.save_history(member.identity, history, batch)
        member.overdue, member.cleared_before = member.fired + (history.patience or SOON), bool(history.patience)
        member.blip = member.facts.severity in ("warning", "info") and history.always_brief

    async def _second_looks(self, look: Event) -> dict[str, str]:
        """For each cleared alert whose time has come and that nobody has taken up: its graph, if that is not back."""
        storm, now = self._records.storm(look.detail_as(StormDigest).storm), self._journal.clock.now()
        if not (storm and self._recovery) or takes_all(self._index.task_for(storm.first.surface)):
            return {}
        due = [each for each in self._records.members(storm) if each.second_look and each.second_look <= now]
        cleared = [each for each in due if not (each.firing or self._cover_in(storm)(each.facts))]
        return await self._recovery.lingering(cleared, now)

    def _look(self, look: Event, graphs: dict[str, str], batch: Batch) -> Event | Ignored:
        if not (storm := self._records.storm(look.detail_as(StormDigest).storm)):
            return Ignored("a storm that is forgotten")
        members, cover_of = self._records.members(storm), self._cover_in(storm)
        for member in (each for each in members if each.second_look and each.second_look <= batch.now):
            member.lingering = graphs.get(member.identity, "")
            # Some series get a sample only every few minutes, so one look may come too early.
            again = not member.lingering and not member.firing and batch.now - member.heard < 2 * SOON
            member.second_look = batch.now + SOON if again else None
            member.untold = member.untold or bool(member.lingering)
            self._records.save_member(storm, member, batch)
        bound = self._index.task_for(storm.first.surface)
        due = next_digest(storm, members, bound, cover_of)
        result = self._send(look, storm, due, members, batch) if due and due.at <= batch.now else None
        storm.looks, storm.over = storm.looks + 1, all(member.cleared for member in members)
        upcoming = next_digest(storm, members, bound, cover_of)
        kept_back = [member for member in members if member.untold and not storm.gathering and cover_of(member.facts)]
        for member in (member for member in kept_back if not member.muted):
            member.muted = True
            self._records.save_member(storm, member, batch)
        storm.muted = list({(each.facts.service, each.facts.name): None for each in kept_back if each.firing})
        self._records.save(storm, batch)
        self._records.look_at(storm, _next_look(members, upcoming), batch)
        return result or Ignored("a storm with no news yet")

    def _send(self, look: Event, storm: Storm, due: Due, members: list[Member], batch: Batch) -> Event | Ignored:
        # Where outsiders read, a digest names no task and no other storm.
        wording = replace(self._wording(storm), cover_of=_uncovered) if look.external else self._wording(storm)
        text, shown = wording.digest(storm, due, members)
        text += "" if look.external else self._meanwhile(storm, batch.now)
        ends = due.kind is Digest.ALL_CLEAR
        rechecks = due.kind in (Digest.STILL_FIRING, Digest.REMINDER, Digest.NOT_BACK)
        for member in due.members if ends else shown:
            member.untold, member.cleared = False, ends
            if rechecks:
                storm.rechecked[member.facts.name] = batch.now
            if member.overdue and (rechecks or member.overdue - batch.now < SOON / 2):  # The brain sees that it lasts.
                member.overdue = None
            self._records.save_member(storm, member, batch)
        if due.kind in (Digest.OPENING, Digest.UPDATE):
            storm.reported, storm.spilled = storm.alerts, len(shown) < len(due.members)
        if due.kind is Digest.OPENING:
            self._grouping.opened(storm, batch)
        if ends and due.task and not ((task := self._index.get(due.task)) and task.open):
            return Ignored("the all-clear of a task that is closed")
        detail = StormDigest(storm=storm.id, digest=due.kind.value, task=due.task, alerts=worst_of(shown))
        return replace(look, text=text, detail=detail)

    def _meanwhile(self, storm: Storm, now: datetime) -> str:
        """What the brain has heard of in other storms: one of those may be the cause, or already have a task."""
        rows = []
        for storm_id, _ in islice(self._records.open_storms(), OTHER_STORMS):
            other = self._records.storm(storm_id)
            if not other or other.id == storm.id or other.circle != storm.circle or self._is_confidential(other):
                continue
            bound, wording = self._index.task_for(other.first.surface), self._wording(other)
            live = [each for each in self._records.members(other) if each.firing and now - each.heard < REPEATS_WITHIN]
            for kind in alike([member for member in live if not (member.untold and member.blip)]):
                task = wording.cover_of(kind.lead.facts) or (bound.name if bound and not kind.lead.untold else "")
                where = f"[[{task}]]" if task else "in a later digest" if kind.lead.untold else "no task"
                rows.append((RANK[kind.lead.facts.severity], f"{wording.row(kind)} ({where})"))
        worst = [row for _, row in sorted(rows, key=lambda row: row[0])[:OTHER_ALERTS]]
        return "\n".join(["\n\nFor context, in other storms:", *worst]) if worst else ""

    def _cover_in(self, storm: Storm) -> CoverOf:
        """No task covers what was said in a private or shared channel."""
        return _uncovered if storm.circle else self._grouping.cover_of

    def _wording(self, storm: Storm) -> Wording:
        return Wording(self._journal.clock.now(), self._records.history, self._cover_in(storm))

    def _is_confidential(self, storm: Storm) -> bool:
        return audience_of(self._journal, storm.first) is Audience.CONFIDENTIAL


def _next_look(members: list[Member], due: Due | None) -> datetime | None:
    return min(filter(None, [due.at if due else None, *(member.second_look for member in members)]), default=None)


def _uncovered(facts: AlertFacts) -> str:
    return ""


def _state_of(alert: Event) -> AlertState:
    return alert.detail if isinstance(alert.detail, AlertState) else bots.state_of(alert)


def _count(storm: Storm, member: Member, change: int) -> None:
    if member.critical:
        subject = subject_of(member.facts)
        storm.critical[subject] = storm.critical.get(subject, 0) + change


def _continues(member: Member, alert: Event, now: datetime) -> bool:
    if member.firing:
        return alert.surface == member.episode or now - member.heard < REPEATS_WITHIN
    return now - member.heard < CALM


def _turns_critical(member: Member, state: AlertState) -> bool:
    # One that was stored without facts may have been critical all along.
    return state.facts.severity == "critical" and not member.critical and bool(member.facts.name or member.untold)
