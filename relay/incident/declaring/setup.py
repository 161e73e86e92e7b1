"""Setting a declared incident up, with no model. Each part is a step, so it happens once, and holds no other up."""

import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Generic, TypeVar

from relay.acts.act import Act, Cause, Rehearsed
from relay.acts.channels import CreateChannel, Invite
from relay.acts.messages import Post
from relay.acts.notices import Notices
from relay.acts.operations import CreateIssue
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.details import Declaration, Detail
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Notice
from relay.core.issues import IssueChange, Tracker
from relay.core.messages import Links, Place, Posted
from relay.core.platforms import Platforms
from relay.core.severity import Severity
from relay.core.surfaces import Surface, SurfaceKind, platform_of, surface_kind, surface_on
from relay.core.text import clipped, cut, literal
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, Bind, Conflict, Create, Entry, Index, Kind, Operation, SetRecord, page_name
from relay.graph.private import private_name
from relay.graph.record import Value
from relay.incident.chores import channels_of
from relay.incident.declaring.first_turn import FirstTurns
from relay.incident.declaring.responders import Responder, Responders
from relay.incident.declaring.slash_words import TITLE_CHARS
from relay.incident.live.response import REOPENED, Responses, recorded
from relay.incident.live.status import JUST_DECLARED, StatusMessages, is_over
from relay.policy.availability import unavailable
from relay.policy.directory import Directory
from relay.policy.privacy import Privacy
from relay.policy.surfaces import Surfaces
from relay.workspace.config import SeveritySettings

T = TypeVar("T")

SUMMARY_CHARS = 3_000
BLIP_SECONDS = 1
"""A failure that passes this soon is not worth a word."""
KEPT = timedelta(days=365)
_DECLARED = "declaration"
_SECTIONS = "## Now\n\n## Timeline"
_PRIORITIES = dict(zip(Severity, ("urgent", "high", "medium", "low"), strict=True))
_BINDABLE = (SurfaceKind.THREAD, SurfaceKind.ISSUE, SurfaceKind.ALERT, SurfaceKind.PULL)


@dataclass(frozen=True)
class Declaring:
    index: Index
    journal: Journal
    first_turns: FirstTurns
    pages: Pages
    outbox: Outbox
    notices: Notices
    surfaces: Surfaces
    privacy: Privacy
    directory: Directory
    responders: Responders
    responses: Responses
    statuses: StatusMessages
    platforms: Platforms
    tracker: Tracker | None
    severities: Mapping[Severity, SeveritySettings]
    announce_in: Sequence[str]
    alerts_channel: str | None

    async def run(self, turn: Turn) -> str:
        return await _SetUp(self, turn, turn.events[0].detail_as(Declaration)).run()


@dataclass(frozen=True)
class _Outcome(Generic[T]):
    value: T | None = None
    refusal: str = ""


@dataclass
class _SetUp:
    """One run over a declaration. A later run replays the finished steps, and tries the others again."""

    uses: Declaring
    turn: Turn
    declaration: Declaration
    name: str = ""
    troubles: list[str] = field(default_factory=list)
    outages: list[Transient] = field(default_factory=list)

    async def run(self) -> str:
        try:
            self.name, new = await self.turn.step("task", tuple[str, bool], self._make_task)
        except RelayError as error:
            await self._answer(f"Nothing was declared. {error}", "refusal")
            raise
        if not new:
            await self._answer(f"{self._headline} had been declared already.")
            return "already declared"
        reporter = self.uses.directory.name_of(self._event)
        await self.turn.once("respond", lambda step: self.uses.responses.declared(self.name, reporter))
        home = await self._set_up_in_chat(chat) if (chat := next(iter(self.uses.platforms.chats), "")) else None
        if self.uses.tracker and not self._private:
            await self._attempt("issue", "The issue was not opened", bool, partial(self._open_issue, home))
        await self._report(home)
        if self.declaration.by_command:
            await self.turn.once("brain", partial(self._wake_brain, home))
        self._wait_out_outages()
        return "declared"

    @property
    def _event(self) -> Event:
        return self.turn.events[0]

    @property
    def _task(self) -> Entry:
        return self.uses.index.task(self.name)

    @property
    def _private(self) -> bool:
        return self._task.private

    @property
    def _origin(self) -> Surface:
        return self.declaration.origin or self._event.surface

    @property
    def _headline(self) -> str:
        return f"**{self.declaration.severity.upper()}: {literal(self._task.title)}**"

    @property
    def _declared(self) -> str:
        reporter = self.uses.directory.speaker(self._event)
        return f"Declared by {literal(reporter.title)}" if reporter else "Declared"

    async def _attempt(
        self, name: str, failure: str, returns: type[T], run: Callable[[Step], Awaitable[T | None]]
    ) -> T | None:
        """A refusal is final and is said. An outage leaves the step to a later run."""

        async def settled(step: Step) -> _Outcome[T]:
            try:
                return _Outcome(await step.retrying(run, within=BLIP_SECONDS))
            except Rehearsed:
                return _Outcome()
            except RelayError as error:
                return _Outcome(refusal=str(error))

        try:
            outcome = await self.turn.step(name, _Outcome[returns], settled)  # type: ignore[valid-type]
        except Transient as outage:
            self.outages.append(outage)
            self.troubles.append(f"{failure} yet, and I will keep trying. {outage}")
            return None
        self.troubles += [f"{failure}. {outcome.refusal}"] * bool(outcome.refusal)
        return outcome.value

    def _wait_out_outages(self) -> None:
        """For where what follows depends on what came before."""
        if self.outages:
            raise self.outages[0]

    async def _send(self, step: Step, act: Act[Platforms, T], what: str) -> T:
        return await self.uses.outbox.send(step, act, Cause(self._event, reason="An incident was declared", would=what))

    async def _write(self, step: Step, name: str, operations: Sequence[Operation], reason: str) -> Entry:
        behalf = OnBehalf(self.turn.id, self.uses.directory.name_of(self._event))
        return (await self.uses.pages.write(step, name, operations, reason, behalf)).entry

    async def _bind(self, step: Step, surface: Surface) -> None:
        await self._write(step.part("bind"), self.name, [Bind(surface)], f"Bind {surface} to {self.name}")

    # The task.

    async def _make_task(self, step: Step) -> tuple[str, bool]:
        """Its name, and whether it has yet to be set up."""
        wanted, now = self.declaration, self._event.at if self.declaration.by_command else self.turn.began
        task = self.uses.index.task(wanted.task) if wanted.task else None
        task = task if task and (task.private or not wanted.private) else None  # What is in git cannot be taken back.
        named = wanted.services or self.uses.responders.services_in(task.title if task else wanted.title)
        known = task.record.services if task else ()
        values: dict[str, Value] = {"severity": wanted.severity, "services": tuple(dict.fromkeys([*known, *named]))}
        values |= {} if task and task.record.detected else {"detected": now}
        line = Append("Timeline", f"- {now:%Y-%m-%d %H:%M} {self._declared} as {wanted.severity.upper()}")
        if not task:
            task = await self._create(step, [SetRecord(values), line])
        elif task.is_live and self.uses.journal.get(_DECLARED, task.name):
            await self._write(step, task.name, [SetRecord(values)], f"Set {task.name} to {wanted.severity}")
            return task.name, False
        else:
            values |= REOPENED if is_over(task) else {}
            await self._write(step, task.name, [*recorded(task, values), line], f"Declare {task.name}")
        step.batch.put(_DECLARED, task.name, self.turn.id, keep=KEPT)
        return task.name, True

    async def _create(self, step: Step, operations: list[Operation]) -> Entry:
        index, title = self.uses.index, cut(self.declaration.title, TITLE_CHARS)
        summary = "\n".join(filter(None, map(literal, self._summary.splitlines())))
        now = Append("Now", summary or JUST_DECLARED)
        private = self.declaration.private
        stem = private_name(self.turn.id) if private else page_name(title)[:50].rstrip("-")
        for name in itertools.chain([stem], (f"{stem}-{number}" for number in range(2, 10_000))):
            if index.get(name) or self.uses.responses.has(name):  # A deleted page's ladder and news are not inherited.
                continue
            taken = any(map(index.task_for, filter(None, (self._origin, self._event.room, *self._event.former))))
            binds = surface_kind(self._origin) in _BINDABLE and not (taken or private) and await self._open_origin()
            surfaces = [self._origin] if binds else []
            page = Create(Kind.TASK, {"title": title, "status": "active", "surfaces": surfaces}, _SECTIONS, private)
            with suppress(Conflict):  # Another declaration was quicker.
                return await self._write(step, name, [page, now, *operations], f"Declare {name}")
        raise RelayError("No name is free for that incident's task. Give it another title.")

    @property
    def _summary(self) -> str:
        return clipped(self.declaration.summary, SUMMARY_CHARS)

    async def _open_origin(self) -> Place | None:
        """Where it was declared, if that is for the team and no one else."""
        with suppress(RelayError):
            if self.uses.surfaces.is_connected(self._origin):
                place = await self.uses.surfaces.place(self._origin)
                return place if place.audience is Audience.TEAM and not place.direct else None
        return None

    # Its place in the chat.

    async def _set_up_in_chat(self, chat: str) -> Place | None:
        """Returns its channel, or the thread that stands in for one."""
        failure = "No channel was made, so a thread stands in for it"
        channel = await self._attempt("channel", failure, Place, partial(self._make_channel, chat))
        self._wait_out_outages()
        if refused := list(self.troubles):
            await self.turn.once("admins", lambda step: self.uses.notices.tell_admins(step, refused[0], self._event))
        if not channel:
            return await self._use_thread(chat)
        await self._attempt("bind", "The channel was not bound", bool, lambda step: self._bind(step, channel.surface))
        invited = set[str]()
        for group in ("reporter", "owners", "on-call"):
            for one in await self._responders(chat, group):
                if one.user not in invited:
                    invited.add(one.user)
                    invite = partial(self._invite, channel, one)
                    await self._attempt(f"invite.{one.user}", f"I could not invite {one.label}", bool, invite)
        await self._attempt("topic", "The topic was not set", bool, partial(self._set_topic, channel))
        await self._announce(f"Join [{literal(channel.name)}]({channel.url}).")
        return channel

    async def _make_channel(self, chat: str, step: Step) -> Place:
        for surface in reversed(self._task.surfaces):
            if surface_kind(surface) is SurfaceKind.CHANNEL and not self.uses.outbox.planned(step, CreateChannel):
                place = await self.uses.surfaces.place(surface)
                if place.audience is not Audience.OUTSIDERS and (place.private or not self._private):
                    return place
        name = f"inc-{self.turn.began:%Y-%m-%d}-{self.name.removeprefix('incident-') if self._private else self.name}"
        create = CreateChannel(chat=chat, name=name, private=self._private)
        channel = await self._send(step, create, "create the incident's channel")
        step.batch.put(_DECLARED, channel.surface, self.turn.id, keep=KEPT)
        return channel

    async def _responders(self, chat: str, group: str) -> list[Responder]:
        """Those who can be asked in."""
        responders, now = self.uses.responders, self.turn.began

        async def find(step: Step) -> list[Responder]:
            if group == "reporter":
                return await responders.reporter(chat, self._event)
            if group == "owners":
                return await responders.owners(chat, self._task, now)
            return await responders.on_call(chat, self._task.record.services, now)

        found = await self._attempt(group, f"I have not found the {group}", list[Responder], find) or []
        self.troubles += [f"I did not ask {one.label} in: {one.why_not}." for one in found if not one.user]
        return [one for one in found if one.user]

    async def _invite(self, channel: Place, one: Responder, step: Step) -> None:
        await self._send(step, Invite(surface=channel.surface, user=one.user), f"invite {one.label}")

    async def _set_topic(self, channel: Place, step: Step) -> None:
        if self.uses.journal.get(_DECLARED, channel.surface) == self.turn.id:  # People's own channel keeps its topic.
            await self.uses.statuses.show_topic(step, self._event, self._task, channel.surface)

    async def _use_thread(self, chat: str) -> Place | None:
        """The announcement's thread; or one in the reporter's DM, if it is private or could not be announced."""
        posts = await self._announce("This thread is its place.", only_first=True)
        reporters = await self._responders(chat, "reporter")
        self._wait_out_outages()
        if not posts and reporters and not self.uses.outbox.rehearses(self._event):
            dm = surface_on(chat, SurfaceKind.DM, reporters[0].user)
            post = partial(self._post, dm, f"{self._headline}\nThis thread is its place.")
            posts = list(filter(None, [await self._attempt("thread", "No thread was opened", Posted, post)]))
            self._wait_out_outages()
        if not posts:
            return None
        thread = await self.turn.step("home", Place, partial(self._settle_in, posts[0]))
        if not thread.direct:
            people = [*await self._responders(chat, "owners"), *await self._responders(chat, "on-call")]
            await self._attempt("call", "Nobody was asked in", Posted, partial(self._call_in, thread, people))
            await self._announce(f"Follow it in [this thread]({thread.url}).")
        return thread

    async def _settle_in(self, first: Posted, step: Step) -> Place:
        with suppress(RelayError):
            await self._bind(step, first.surface)
        await self.uses.privacy.enclose(first.surface, self.turn.id)
        return replace(await self.uses.surfaces.place(first.surface), name="this thread", url=first.url)

    async def _call_in(self, thread: Place, people: list[Responder], step: Step) -> Posted | None:
        """A thread has no invitations, only mentions, and those keep to people's hours."""
        index, urgent = self.uses.index, self.uses.severities[self.declaration.severity].urgent
        free = (
            one.label
            for one in people
            if not (one.page and unavailable(index, index.require(one.page), step.batch.now, self._task, urgent=urgent))
        )
        if not (names := ", ".join(dict.fromkeys(free))):
            return None
        post = Post(surface=thread.surface, markdown=f"{names}: this incident needs you.", links=Links.MENTIONS)
        return await self._send(step, post, "ask people in")

    async def _announce(self, where: str, *, only_first: bool = False) -> list[Posted]:
        """Where it was declared and in the channels that are set; failing those, where alerts are answered."""
        if self._private:
            return []
        places = await self._attempt("places", "It was not announced", list[Surface], self._places_to_announce)
        text, posts = f"{self._headline}\n{self._declared}. {where}".strip(), list[Posted]()
        for number, surface in enumerate([*(places or ()), self.uses.alerts_channel or ""]):
            spare = number == len(places or ())
            if not surface or places is None or (posts and (only_first or spare)) or (spare and self.outages):
                continue
            post = partial(self._post, surface, text)
            posts += filter(None, [await self._attempt(f"announce.{number}", "An announcement failed", Posted, post)])
            if only_first and self.outages:
                break
        return posts

    async def _places_to_announce(self, step: Step) -> list[Surface]:
        origin, found = await self._open_origin(), []
        in_chat = origin and self.uses.surfaces.is_chat(origin.room or origin.surface)
        found += [origin.surface] if origin and in_chat and not self.uses.surfaces.is_quiet(origin) else []
        for name in self.uses.announce_in:
            try:
                found.append((await self.uses.surfaces.place(name)).surface)
            except RelayError:
                found.append(name)  # Its post is refused, and says why.
        if not (found or self.uses.alerts_channel):
            raise RelayError("Name a channel for that as `declaring.announce` in relay.toml.")
        return [surface for surface in dict.fromkeys(found) if surface not in channels_of(self._task)]

    async def _post(self, address: str, markdown: str, step: Step) -> Posted:
        surface = address if ":" in address else (await self.uses.surfaces.place(address)).surface
        return await self._send(step, Post(surface=surface, markdown=markdown), f"post on {surface}")

    # Its issue.

    async def _open_issue(self, home: Place | None, step: Step) -> None:
        tracker, outbox, task = self.uses.tracker, self.uses.outbox, self._task
        assert tracker
        if not outbox.planned(step, CreateIssue):
            if any(platform_of(surface) == tracker.name for surface in task.surfaces):
                return
            if await tracker.team_audience(None) is Audience.OUTSIDERS:
                raise RelayError("People outside the team can read the issues of that team.")
        where = f" Follow it in [{literal(home.name)}]({home.url})." if home and not home.direct else ""
        lines = [
            f"{self._declared} as {self.declaration.severity.upper()}.{where}",
            *map(literal, self._summary.splitlines()),
        ]
        create = CreateIssue(
            team=None,
            title=task.title,
            description="\n\n".join(filter(None, lines)),
            links=Links.AS_TYPED,
            change=IssueChange(priority=_PRIORITIES[self.declaration.severity]),
        )
        issue = await outbox.do(step, create, tracker, Cause(self._event, would="open the incident's issue"))
        await self._bind(step, issue.surface)

    # What is said of it.

    async def _report(self, home: Place | None) -> None:
        """Once at the end of the first run, and once more if a step that had to wait is then refused."""
        troubles = list(dict.fromkeys(self.troubles))
        said = await self.turn.step("troubles", list[str], lambda step: _given(troubles))
        where = f", in [{literal(home.name)}]({home.url})" if home else ""
        twin = next((one for one in self.uses.index.incidents() if self._is_twin(one)), None)
        also = f" `{twin.name}` is open too, and has the same title." if twin else ""
        await self._answer(f"Declared {self._headline}{where}.{also}{_listed(said)}")
        await self._say("report", home, said)
        if not self.outages:
            await self._say("report.late", home, [trouble for trouble in troubles if trouble not in said])

    def _is_twin(self, other: Entry) -> bool:
        return other.is_live and other.name != self.name and other.title.casefold() == self._task.title.casefold()

    async def _say(self, name: str, home: Place | None, troubles: list[str]) -> None:
        text = f"Not all of this incident could be set up.{_listed(troubles)}"
        if troubles and home:
            await self._attempt(name, "", Posted, partial(self._post, home.surface, text))
        elif troubles:
            await self.turn.once(name, lambda step: self.uses.notices.tell_admins(step, text, self._event))

    async def _answer(self, markdown: str, step: str = "answer") -> None:
        if self.declaration.by_command:
            notice = Notice(markdown=markdown, answering=self._event, titles=True)
            await self.turn.once(step, partial(self.uses.notices.notify, notice=notice))

    async def _wake_brain(self, home: Place | None, step: Step) -> None:
        event, task = self._event, self._task
        await self.uses.first_turns.owe(
            Event(
                key=f"incident:{event.key}",
                surface=home.surface if home else f"{SurfaceKind.TIMER}:task:{task.name}",
                room=home.room if home else "",
                intent=Intent.INCIDENT,
                text=f"{task.title}\n\n{self._summary}".strip(),
                at=step.batch.now,
                actor=event.actor,
                sender=event.sender,
                audience=Audience.CONFIDENTIAL if self._private else Audience.TEAM,
                detail=Detail(task=task.name),
            )
        )


async def _given(value: T) -> T:
    return value


def _listed(troubles: list[str]) -> str:
    return "\n" * bool(troubles) + "".join(f"\n- {trouble}" for trouble in troubles)
