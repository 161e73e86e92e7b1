"""What wakes the brain, and for which task. It is all look-ups: chatter costs no tokens."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from relay.acts.act import Cause, Rehearsed
from relay.acts.messages import Acknowledge, Post
from relay.acts.notices import Notices
from relay.acts.outbox import Outbox
from relay.core import limits
from relay.core.details import OverviewDue, PullChange, StormDigest
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Ignored, Intent, Notice, Sender
from relay.core.messages import ActKey
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, SurfaceKind
from relay.core.viewpoint import inside
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Batch, Journal
from relay.engine.roles import Route
from relay.engine.turn import Step
from relay.graph import Kind
from relay.graph.index import Index
from relay.incident.alerts.storm import Digest
from relay.incident.alerts.storms import Storms, is_bot_alert
from relay.incident.live.ladder import Ladder
from relay.incident.live.status import is_over
from relay.incident.owed.chasing import Chasing
from relay.policy.directory import Directory
from relay.policy.loop_limits import count_turn, over_loop_limit
from relay.policy.marks import asks_for_a_mark, scope_of, set_mark
from relay.policy.privacy import Privacy
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces
from relay.routing.commands import as_command
from relay.routing.switches import NOW_CONFIDENTIAL
from relay.workspace.config import Guests

logger = logging.getLogger(__name__)

BINDING_SECONDS = 5
"""How long a reply watches for its thread to be bound. After that it is held, and looks again later."""
ACKNOWLEDGING_SECONDS = 8
_UNANNOUNCED = "unannounced"
"""Who set a mark in a conversation that Relay is not yet part of."""


def refusal(event: Event, guests: Guests) -> str | None:
    """The fixed answer to an event that no model may see."""
    if event.sender is Sender.GUEST and not guests.answer:
        return guests.line
    if len(event.text) > limits.MESSAGE_CHARS:
        return (
            f"That message has {len(event.text):,} characters, and I read at most {limits.MESSAGE_CHARS:,}. "
            "Please send the part that matters."
        )
    return None


@dataclass
class Router:
    index: Index
    journal: Journal
    dispatcher: Dispatcher
    platforms: Platforms
    surfaces: Surfaces
    directory: Directory
    outbox: Outbox
    notices: Notices
    redactor: Redactor
    storms: Storms
    chasing: Chasing
    privacy: Privacy
    ladder: Ladder
    guests: Guests
    watch: Sequence[str]
    """The channels where every message wakes Relay."""
    listeners: Sequence[Callable[[Event], None]] = ()
    """Told of all that a platform sends, even what Relay itself caused."""
    _watched: dict[str, Surface] = field(default_factory=dict)
    """By name. Empty for a channel that has not been found so far."""
    _acknowledging: set[asyncio.Task[None]] = field(default_factory=set)

    async def screen(self, event: Event) -> Event | Ignored:
        if event.internal:
            return await self._screen_internal(event)
        for listener in self.listeners:
            listener(event)
        inspected = await self.platforms.of(event.surface).inspect(event)
        if isinstance(inspected, Ignored):
            if waiting := inspected.acknowledge:
                sign = Acknowledge(surface=waiting.surface, event=waiting)
                await self.outbox.send(Step(ActKey(f"{event.id}/acknowledge"), self.journal.batch()), sign, None)
            return inspected
        event = replace(inspected, text=self.redactor.text(inspected.text))
        if await self.privacy.shuts_out(event):
            return Ignored("this conversation is no longer private to the same people")
        # Its own job is the one that is always there.
        busy = len(self.dispatcher.jobs(event.queue or event.surface)) > 1
        if command := as_command(self.surfaces.as_marked(event), busy=busy):
            if event.sender is Sender.MEMBER:
                return command
            if not busy:
                await self.release(event)
            return Ignored("only a teammate can give a command")
        with inside(self.privacy.incident_of(event)):
            return await self._screen_message(event, busy=busy)

    async def _screen_message(self, event: Event, *, busy: bool) -> Event | Ignored:
        if self.surfaces.is_chat(event.surface):
            await self._find_watched(event)
        if self.surfaces.edits_a_confidence(event):
            return Ignored("an edit of what was said in confidence")
        if asks_for_a_mark(event) or self.journal.get_rare("confidential", scope_of(event)) == _UNANNOUNCED:
            await self._mark_confidential(
                event, announce=bool(busy or self._reason_to_wake(event, self.task_of(event)))
            )
        event = self.surfaces.as_marked(event)
        if self._is_watched(event) and (is_bot_alert(event) or self.storms.ends_an_alert(event)):
            return await self.storms.absorb(event)
        await self.ladder.overhear(event)
        await self._acknowledge(event)
        return event

    def queue_of(self, event: Event) -> str:
        """An incident channel is one conversation, so its messages share a queue and can share a turn."""
        bound = event.room and (self.index.task_for(event.room) or self.privacy.incidents.at_home(event.room))
        return event.queue or (event.room if bound else "")

    async def settle(self, event: Event) -> None:
        deadline = time.monotonic() + BINDING_SECONDS
        while event.thread and not self.task_of(event) and not self.surfaces.is_in(event.thread):
            if not self.outbox.is_sending(event):
                return
            if time.monotonic() > deadline:
                if event.intent is Intent.MENTION:  # It is answered anyway, and may be in some other thread.
                    return
                raise Transient("It may answer a post whose fate Relay does not know yet.")
            await asyncio.sleep(0.02)

    def task_of(self, event: Event) -> str:
        if event.intent is Intent.FIX:  # It runs for minutes, and must not hold its task's lock.
            return ""
        if private := self.privacy.incident_of(event):
            return private
        relied_on = self.journal.get("relied", event.url) if event.intent in (Intent.EDIT, Intent.DELETION) else None
        if (named := self.index.get(event.detail.task or relied_on or "")) and named.kind is Kind.TASK:
            return self.index.task(named.name).name
        bound = (self.index.task_for(surface) for surface in (event.surface, *event.former, event.room) if surface)
        return next((task.name for task in bound if task), "") or self._task_named_by(event)

    def incident_of(self, event: Event) -> str:
        return self.privacy.viewpoint_of(event)

    def speaker_of(self, event: Event) -> str:
        return self.directory.name_of(event)

    def route(self, event: Event, *, joining: bool) -> Route | Ignored:
        with inside(self.privacy.incident_of(event)):
            return self._route(event, joining=joining)

    def _route(self, event: Event, *, joining: bool) -> Route | Ignored:
        task = self.task_of(event)
        if event.intent is Intent.FOLLOW_UP and not self.chasing.behind(event):
            return Ignored("the commitment was closed or moved")
        if event.intent is Intent.UPDATE and (not (page := self.index.get(task)) or is_over(page)):
            return Ignored("the incident is over")
        if not event.internal and self.surfaces.is_quiet(event):
            return Ignored("Relay was told to keep quiet here")
        limited = not joining and event.intent is not Intent.FOLLOW_UP  # That one waited before it fired.
        if limited and (why := over_loop_limit(self.journal, event, task)):
            return Ignored(why)
        if event.intent is Intent.DEPARTURE and not self.index.person_for(event.platform, event.actor):
            return Ignored("someone without a page was deactivated")
        if event.internal or event.intent is Intent.DEPARTURE:
            return Route(event.intent.replace("_", "-"), alone=True)
        if refusal(event, self.guests):
            why = "a guest" if event.sender is Sender.GUEST else "too long"
            return Route(f"{why}: a fixed answer", alone=True) if event.addressed else Ignored(why)
        why = self._reason_to_wake(event, task) or ("it came during a turn here" if joining else None)
        return Route(why) if why else Ignored("not addressed to Relay, on a surface that it does not follow")

    def begin(self, event: Event, batch: Batch) -> None:
        count_turn(self.journal, event, self.task_of(event), batch)

    async def release(self, event: Event) -> None:
        if not event.addressed:
            return
        step = Step(ActKey(f"{event.id}/release"), self.journal.batch())
        try:
            await self.notices.notify(step, Notice(answering=event))
        except Exception as error:
            logger.warning("Event %s could not be dismissed: %s", event.id, error)

    def _task_named_by(self, event: Event) -> str:
        """A member's pull request belongs to the open task whose issue it names."""
        keys = event.detail.issues if isinstance(event.detail, PullChange) and event.sender is Sender.MEMBER else ()
        named = (self.index.task_for(self.surfaces.address(key)) for key in keys)
        return next((task.name for task in named if task and task.open), "")

    def _reason_to_wake(self, event: Event, task: str) -> str | None:
        if task:
            return "bound surface"
        if event.addressed:
            return event.intent
        if event.where is SurfaceKind.DM:
            return f"{event.intent} in a DM"
        if self.surfaces.is_in(event.thread or event.surface):
            return "a thread that Relay is in"
        if event.intent is Intent.MESSAGE and self._is_watched(event):
            return "watched channel"
        return None

    async def _mark_confidential(self, event: Event, *, announce: bool) -> None:
        """The first message there that wakes Relay is answered with the news, also if it is screened again."""
        scope, batch = scope_of(event), self.journal.batch(event)
        if (marked_by := self.journal.get("confidential", scope)) in (None, _UNANNOUNCED):
            set_mark(batch, "confidential", scope, on=True, by=event.id if announce else _UNANNOUNCED, at=event.at)
            if not marked_by:
                batch.log("marked", scope=scope, surface=event.surface, mark="confidential")
            await self.journal.commit(batch)
        if announce and marked_by in (None, _UNANNOUNCED, event.id):
            step = Step(ActKey(f"{event.id}/marked", repeat=marked_by == event.id), self.journal.batch(event))
            cause = Cause(
                replace(event, audience=Audience.CONFIDENTIAL) if event.audience is Audience.TEAM else event, reply=True
            )
            with suppress(RelayError, Rehearsed):
                await self.outbox.send(step, Post(surface=event.surface, markdown=NOW_CONFIDENTIAL), cause)
            await self.journal.commit(step.batch)

    async def _screen_internal(self, event: Event) -> Event | Ignored:
        if event.audience is Audience.TEAM and self.privacy.viewpoint_of(
            replace(event, audience=Audience.CONFIDENTIAL)
        ):
            event = replace(event, audience=Audience.CONFIDENTIAL)
        if isinstance(event.detail, StormDigest):
            return await self._screen_digest(await self._as_placed(event))
        if event.intent is Intent.ALERT:
            return await self.storms.absorb(event)
        if isinstance(event.detail, OverviewDue):
            event = replace(event, surface=(await self.surfaces.place(event.detail.channel)).surface)
        return await self._as_placed(event)

    async def _as_placed(self, event: Event) -> Event:
        """An outsider may have joined since the event was made."""
        if not self.surfaces.is_connected(event.surface) or event.audience is Audience.OUTSIDERS:
            return event
        present = (await self.surfaces.place(event.surface)).audience
        return event if present is Audience.TEAM else replace(event, audience=present)

    async def _screen_digest(self, event: Event) -> Event | Ignored:
        """A storm's last turn is an all-clear if Relay took it up, and a reminder if Relay let it pass."""
        if isinstance(digest := await self.storms.absorb(event), Ignored):
            return digest
        kind = digest.detail_as(StormDigest).digest
        if kind not in (Digest.ALL_CLEAR, Digest.REMINDER) or digest.detail.task:
            return digest
        answered = await self._has_answered(digest.surface)
        if kind == Digest.ALL_CLEAR and not answered:
            return Ignored("the all-clear of alerts that got no task and no answer")
        if kind == Digest.REMINDER and answered and not self.task_of(digest):
            return Ignored("a reminder of alerts that Relay has answered")
        return digest

    async def _has_answered(self, surface: Surface) -> bool:
        connected = self.surfaces.is_connected(surface)
        return connected and self.surfaces.is_in((await self.surfaces.place(surface)).shown_in or surface)

    def _is_watched(self, event: Event) -> bool:
        return bool(event.room) and event.room in self._watched.values()

    async def _find_watched(self, event: Event) -> None:
        """A channel may be made, or Relay invited, later. Looking for it again holds no DM or mention up."""
        for name in self.watch:
            again = name in self._watched
            if again and (self._watched[name] or event.addressed or self._is_watched(event)):
                continue
            try:
                self._watched[name] = (await self.surfaces.place(name)).surface
            except RelayError as error:
                if not again:
                    logger.warning("relay.toml: slack.watch: %s", error)
                self._watched.setdefault(name, "")

    async def _acknowledge(self, event: Event) -> None:
        replying = (
            event.intent is Intent.MESSAGE
            and event.thread
            and (event.queue != event.room or self.surfaces.is_in(event.thread))
        )
        awaited = event.addressed or (replying and not self.outbox.rehearses(event))
        if not awaited or self.dispatcher.paused or isinstance(self.route(event, joining=False), Ignored):
            return

        async def acknowledge() -> None:
            step = Step(ActKey(f"{event.id}/acknowledge"), self.journal.batch())
            act = Acknowledge(surface=event.surface, event=event)
            with suppress(RelayError, Transient):  # A courtesy: the answer matters, not this.
                await step.retrying(lambda step: self.outbox.send(step, act, None), within=ACKNOWLEDGING_SECONDS)

        task = asyncio.create_task(acknowledge())
        self._acknowledging.add(task)
        task.add_done_callback(self._acknowledging.discard)
        # It should show before the answer does, but not hold the answer up.
        await asyncio.wait([task], timeout=1)
