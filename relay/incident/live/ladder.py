"""Calling one person after another to a severe incident, until somebody acknowledges it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from relay.acts.act import Cause, Rehearsed
from relay.acts.notices import Notices
from relay.acts.operations import PagePerson
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.changes import service_key
from relay.core.codec import from_json, to_json
from relay.core.details import ChoreDue
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Intent, Sender
from relay.core.messages import Links
from relay.core.platforms import OnCall, Pager
from relay.core.severity import Severity
from relay.core.surfaces import SurfaceKind
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, Entry, Index
from relay.incident.changes.services import ServiceMap
from relay.incident.chores import channels_of, task_chore
from relay.incident.declaring.responders import named_in
from relay.incident.live.callout import Callouts
from relay.incident.live.paged import PageAnswers
from relay.incident.live.response import DECLARING, KEPT, Response, Responses
from relay.incident.live.status import said
from relay.policy.availability import instead_of
from relay.policy.directory import Directory
from relay.workspace.config import SeveritySettings

logger = logging.getLogger(__name__)

ON_CALL, OWNERS, ADMINS = "on-call", "owners", "admins"
MOST_ON_CALL = 3
_UNACKNOWLEDGED = "Nobody had acknowledged"
_CLIMB = "ladder"


@dataclass(frozen=True)
class Rung:
    person: str
    """A page name. Empty for someone on call who has no page."""
    email: str

    @property
    def name(self) -> str:
        return self.person or self.email


@dataclass(frozen=True)
class Climb:
    since: datetime
    """That of the response which it belongs to: a new severity starts a new climb."""
    next: datetime | None
    """None once the ladder has run out."""
    called: list[Rung] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    """Those of them whom nothing could reach."""


@dataclass(frozen=True)
class Rungs:
    """Who is on a ladder right now."""

    index: Index
    directory: Directory
    services: ServiceMap
    pager: Pager | None
    admins: Sequence[str]

    async def of(self, task: Entry, settings: SeveritySettings, now: datetime) -> list[Rung]:
        rungs: list[Rung] = []
        for name in (task.record.commander, *(settings.ladder or (ON_CALL, OWNERS, *settings.notify, ADMINS))):
            for each in await self._meant_by(name, task):
                if not (person := self.directory.person(each)):
                    rungs += [Rung("", each)] * (name.casefold() == ON_CALL and settings.page and not task.private)
                elif here := instead_of(self.index, person, now):
                    rungs.append(Rung(here.name, each if "@" in each and here is person else here.ids.get("email", "")))
        return rungs

    async def _meant_by(self, name: str, task: Entry) -> Sequence[str]:
        services = [service_key(service) for service in task.record.services]
        if name.casefold() == ON_CALL:
            return [shift.email for shift in await self._on_call(services) if shift.email]
        if name.casefold() == OWNERS:
            described = self.services.described()
            return [owner for key in services if key in described for owner in described[key].owners]
        return self.admins if name.casefold() == ADMINS else [name.removeprefix("@")] * bool(name)

    async def _on_call(self, services: Sequence[str]) -> list[OnCall]:
        """Of the policies that are named after one of the services, or else of all; the first responders first."""
        try:
            shifts = await self.pager.on_call() if self.pager else []
        except (RelayError, Transient) as error:
            logger.warning("The ladder goes on without whoever is on call: %s", error)
            return []
        own = [shift for shift in shifts if named_in(shift.policy, services)]
        return sorted(own or shifts, key=lambda shift: shift.level)[:MOST_ON_CALL]


@dataclass(frozen=True)
class Ladder:
    journal: Journal
    index: Index
    directory: Directory
    responses: Responses
    rungs: Rungs
    answers: PageAnswers
    callouts: Callouts
    outbox: Outbox
    notices: Notices
    pages: Pages
    settings: Mapping[Severity, SeveritySettings]

    name = "ladder"

    def _climbs(self) -> Iterator[tuple[Entry, Response, Climb]]:
        for task, response in self.responses.live():
            wait = timedelta(minutes=self.settings[response.severity].ladder_minutes)
            if wait and not self.responses.is_acknowledged(task):
                stored = self.journal.get(_CLIMB, task.name)
                climb = from_json(Climb, stored) if stored else None
                if not climb or climb.since != response.since:
                    climb = Climb(response.since, response.since + wait)
                yield task, response, climb

    def _climb(self, name: str) -> tuple[Entry, Response, Climb] | None:
        return next((found for found in self._climbs() if found[0].name == name), None)

    def due(self, now: datetime) -> list[Event]:
        # Each rung has its own queue, so that a message which waits for its service holds up no later page.
        return [
            task_chore(self.name, task, climb.since.isoformat(), climb.next, part=str(len(climb.called)), waits=False)
            for task, _, climb in self._climbs()
            if climb.next and climb.next <= now
        ]

    def next_due(self, now: datetime) -> datetime | None:
        return min((climb.next for *_, climb in self._climbs() if climb.next and climb.next > now), default=None)

    async def overhear(self, event: Event) -> None:
        """Acknowledges what the speaker is answering, if anything."""
        if event.sender is not Sender.MEMBER or event.intent not in (Intent.DM, Intent.MENTION, Intent.MESSAGE):
            return
        speaker, waiting = self.directory.name_of(event), list(self.responses.live())
        waiting = [(task, response) for task, response in waiting if not self.responses.is_acknowledged(task)]
        called_to = [task.name for task, _, climb in self._climbs() if speaker in (one.person for one in climb.called)]
        for task, response in waiting:
            status = self.callouts.statuses.latest(task.name)
            in_its_channel = event.room in channels_of(task) or bool(status and event.surface == status.place)
            answers = task.name in called_to and (
                in_its_channel
                or event.surface in task.surfaces
                or (event.where is SurfaceKind.DM and len(called_to) == 1 and not task.private)
            )
            responds = in_its_channel and speaker not in (
                self.responses.reporter(task.name),
                task.record.roles.get("reporter"),
            )
            if (answers or responds) and event.at >= response.since - DECLARING:
                await self.responses.answered(task.name, event.at.replace(microsecond=0))

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]
        name = event.detail_as(ChoreDue).subject
        climb = await turn.step("choose", list[Climb], partial(self._choose, event, name))
        if not climb or not (found := self._climb(name)):
            return "acknowledged"
        task, response, _ = found
        if not climb[0].next:
            await turn.once("end", partial(self._run_out, event, task, climb[0]))
            return "ran out"
        rung, outage, paged = climb[0].called[-1], None, False
        try:
            paged = await turn.step("page", bool, partial(self._page, event, task, response, rung))
        except Transient as error:
            outage = error  # The message must not wait for the pager.
        written = await turn.step("message", bool, partial(self._message, event, task, rung))
        if outage:
            raise outage
        if not (paged or written):
            await turn.once("skip", partial(self._skip, name, rung))
        return "called" if paged or written else "unreachable"

    async def _choose(self, event: Event, name: str, step: Step) -> list[Climb]:
        """The climb with one more rung, or ended. Empty if it is over."""
        await self.answers.ask(name)
        if not (found := self._climb(name)) or found[2].since.isoformat() != event.detail_as(ChoreDue).version:
            return []
        (task, response, climb), now = found, step.batch.now
        settings, called = self.settings[response.severity], {rung.name for rung in climb.called}
        rest = [rung for rung in await self.rungs.of(task, settings, now) if rung.name not in called]
        following = now + timedelta(minutes=settings.ladder_minutes) if rest else None
        climb = replace(climb, next=following, called=[*climb.called, *rest[:1]])
        step.batch.put(_CLIMB, name, to_json(climb), keep=KEPT)
        return [climb]

    async def _page(self, event: Event, task: Entry, response: Response, rung: Rung, step: Step) -> bool:
        if not (self.settings[response.severity].page and self.rungs.pager and rung.email) or task.private:
            return False
        status = self.callouts.statuses.latest(task.name)
        lines = (f"{response.severity.upper()}: {task.title}", said(task.summary), status.posted.url if status else "")
        act = PagePerson(email=rung.email, text="\n".join(filter(None, lines)), requester="")
        cause = Cause(event, reason=_UNACKNOWLEDGED, would=f"page {rung.email}")
        try:
            page = await self.outbox.do(step, act, self.rungs.pager, cause)
        except Rehearsed:
            return True
        except RelayError as error:
            await self.notices.tell_admins(step.part("admins"), f"I could not page for [[{task.name}]]. {error}")
            return False
        await self.responses.paged(task.name, page)
        await self._note(step, event, task, f"Nobody had acknowledged, so Relay paged {_shown(rung)}")
        return True

    async def _message(self, event: Event, task: Entry, rung: Rung, step: Step) -> bool:
        if not (person := self.directory.person(rung.name)):
            return False
        text = f"Nobody has acknowledged this incident. Can you take it? Reply here.\n\n{self.callouts.gist(task)}"
        try:
            await self.callouts.to_person(step, event, task, person, text, "Called, since nobody had acknowledged")
        except Rehearsed:
            pass
        except RelayError as error:
            logger.warning("The ladder could not write to %s: %s", rung.name, error)
            return False
        return True

    async def _skip(self, name: str, rung: Rung, step: Step) -> None:
        if (found := self._climb(name)) and (climb := found[2]).next:
            climb = replace(climb, next=step.batch.now, missed=[*climb.missed, rung.name])
            step.batch.put(_CLIMB, name, to_json(climb), keep=KEPT)

    async def _run_out(self, event: Event, task: Entry, climb: Climb, step: Step) -> None:
        called = ", ".join(_shown(rung) + " (unreachable)" * (rung.name in climb.missed) for rung in climb.called)
        if called:
            news = f"Nobody has acknowledged, and there is nobody left to call. I tried {called}."
            await self._note(step, event, task, news.replace("I tried", "Relay tried"))
        else:
            setting = f"`severities.{task.record.severity}.ladder` in relay.toml"
            news = f"Nobody has acknowledged, and I have nobody to call: {setting} says who."
        news += " To take it, type `/relay commander me`." * bool(channels_of(task))
        try:
            await self.callouts.in_its_channel(step, event, task, news, Links.TITLES, _UNACKNOWLEDGED)
        except Rehearsed:
            pass
        except RelayError:
            if not task.private:
                await self.notices.tell_admins(step, f"[[{task.name}]]: {news}")

    async def _note(self, step: Step, event: Event, task: Entry, what: str) -> None:
        line = Append("Timeline", f"- {step.batch.now:%Y-%m-%d %H:%M} {what}")
        await self.pages.note(step.part("noted"), task.name, [line], "Note the ladder's step", OnBehalf(event.id))


def _shown(rung: Rung) -> str:
    return f"[[{rung.person}]]" if rung.person else rung.email
