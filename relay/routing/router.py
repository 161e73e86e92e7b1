"""What wakes the brain, and for which task. It is all look-ups: chatter costs no tokens."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

from relay.acts.outbox import Outbox
from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Ignored, Intent, Sender, Surface
from relay.core.messages import ActKey
from relay.core.retry import retrying
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Batch, Journal
from relay.engine.roles import Route
from relay.graph import Graph, Kind
from relay.incident.alerts.storms import Storms, is_bot_alert
from relay.incident.follow_ups import FollowUps
from relay.policy.directory import Directory
from relay.policy.loop_limits import broken_chain, extend_chains
from relay.policy.marks import audience_of, is_marked, scope_of, set_mark
from relay.policy.redaction import Redactor
from relay.routing.commands import as_command
from relay.workspace.config import Config

logger = logging.getLogger(__name__)

BINDING_SECONDS = 10
"""How long a reply waits for its thread to be bound."""
ACKNOWLEDGING_SECONDS = 8


def refusal(event: Event, config: Config) -> str | None:
    """The fixed answer to an event that no model may see."""
    if event.sender is Sender.GUEST and not config.guests.answer:
        return config.guests.line
    if len(event.text) > limits.MESSAGE_CHARS:
        return (
            f"That message has {len(event.text):,} characters, and I read at most {limits.MESSAGE_CHARS:,}. "
            "Please send the part that matters."
        )
    return None


class Router:
    def __init__(
        self,
        graph: Graph,
        journal: Journal,
        dispatcher: Dispatcher,
        outbox: Outbox,
        directory: Directory,
        config: Config,
        redactor: Redactor,
        storms: Storms,
    ) -> None:
        self._graph = graph
        self._journal = journal
        self._dispatcher = dispatcher
        self._outbox = outbox
        self._directory = directory
        self._config = config
        self._redactor = redactor
        self._storms = storms
        self._follow_ups = FollowUps(graph)
        self._watched: set[Surface] | None = None
        self._acknowledging: set[asyncio.Task[None]] = set()

    async def screen(self, event: Event) -> Event | Ignored:
        if event.internal:
            return await self._screen_internal(event)
        inspected = await self._outbox.platform(event.surface).inspect(event)
        if isinstance(inspected, Ignored):
            return inspected
        event = replace(inspected, text=self._redactor.text(inspected.text))
        if event.sender is Sender.MEMBER and event.addressed and event.text.lower().startswith("confidential:"):
            batch = self._journal.batch(event)
            set_mark(batch, "confidential", scope_of(event), on=True)
            batch.log("marked", scope=scope_of(event), surface=event.surface, mark="confidential")
            await self._journal.commit(batch)
        event = replace(event, audience=audience_of(self._journal, event))
        # Its own job is the one that is always there.
        busy = len(self._dispatcher.jobs(event.queue or event.surface)) > 1
        if command := as_command(event, busy=busy):
            if event.sender is Sender.MEMBER:
                return command
            if event.addressed and not busy:
                await self.release(event)
            return Ignored("only a teammate can give a command")
        if event.platform == "slack" and self._watched is None:
            self._watched = {surface for name in self._config.slack.watch if (surface := await self._channel(name))}
        if is_bot_alert(event) and event.room in (self._watched or ()):
            return await self._storms.absorb(event)
        await self._acknowledge(event)
        return event

    def queue_of(self, event: Event) -> str:
        """An incident channel is one conversation, so its messages share a queue and can share a turn."""
        return event.queue or (event.room if event.room and self._graph.index.task_for(event.room) else "")

    async def settle(self, event: Event) -> None:
        deadline = time.monotonic() + BINDING_SECONDS
        while event.thread and not self.task_of(event) and not self._outbox.is_in(event.thread):
            sending = self._outbox.is_sending(event.room or event.surface) or self._dispatcher.recovering
            if not sending or time.monotonic() > deadline:
                await self._journal.flushed()  # A send that has just ended is still storing its thread.
                return
            await asyncio.sleep(0.02)

    def task_of(self, event: Event) -> str:
        if event.intent is Intent.FIX:  # It runs for minutes, and must not hold its task's lock.
            return ""
        index = self._graph.index
        relied_on = self._journal.get("relied", event.url) if event.intent in (Intent.EDIT, Intent.DELETION) else None
        if (named := index.get(event.detail.get("task") or relied_on or "")) and named.kind is Kind.TASK:
            return index.task(named.name).name
        bound = (index.task_for(surface) for surface in (event.surface, *event.former, event.room) if surface)
        return next((task.name for task in bound if task), "") or self._task_named_by(event)

    def speaker_of(self, event: Event) -> str:
        return self._directory.name_of(event)

    def route(self, event: Event, *, joining: bool) -> Route | Ignored:
        task = self.task_of(event)
        if event.intent is Intent.FOLLOW_UP and not self._follow_ups.pending(event):
            return Ignored("the follow-up lapsed")
        if not event.internal and is_marked(self._journal, "quiet", event):
            return Ignored("Relay was told to keep quiet here")
        if not joining and (why := broken_chain(self._journal, event, task)):
            return Ignored(why)
        if event.intent is Intent.DEPARTURE and not self._graph.index.person_for(event.platform, event.actor):
            return Ignored("someone without a page was deactivated")
        if event.internal or event.intent is Intent.DEPARTURE:
            return Route(event.intent.replace("_", "-"), alone=True)
        if refusal(event, self._config):
            why = "a guest" if event.sender is Sender.GUEST else "too long"
            return Route(f"{why}: a fixed answer", alone=True) if event.addressed else Ignored(why)
        why = self._reason_to_wake(event, task) or ("it came during a turn here" if joining else None)
        return Route(why) if why else Ignored("not addressed to Relay, on a surface that it does not follow")

    def begin(self, event: Event, batch: Batch) -> None:
        extend_chains(self._journal, event, self.task_of(event), batch)

    async def release(self, event: Event) -> None:
        async def dismiss(repeat: bool) -> None:
            await self._outbox.platform(event.surface).dismiss(event, ActKey(f"{event.id}/release", repeat))

        try:
            await retrying(dismiss, within=ACKNOWLEDGING_SECONDS)
        except Exception as error:
            logger.warning("Event %s could not be dismissed: %s", event.id, error)

    def _task_named_by(self, event: Event) -> str:
        """A member's pull request belongs to the open task whose issue it names."""
        keys = event.detail.get("issues", ()) if event.platform == "github" and event.sender is Sender.MEMBER else ()
        named = (self._graph.index.task_for(f"linear:issue:{key}") for key in keys)
        return next((task.name for task in named if task and task.open), "")

    def _reason_to_wake(self, event: Event, task: str) -> str | None:
        if task:
            return "bound surface"
        if event.addressed:
            return event.intent
        if event.surface.startswith("slack:dm:"):
            return f"{event.intent} in a DM"
        if self._outbox.is_in(event.thread or event.surface):
            return "a thread that Relay is in"
        if event.intent is Intent.MESSAGE and event.room in (self._watched or ()):
            return "watched channel"
        return None

    async def _screen_internal(self, event: Event) -> Event | Ignored:
        if event.intent is Intent.ALERT:
            if isinstance(digest := await self._storms.absorb(event), Ignored):
                return digest
            event = digest
        if event.intent is Intent.SCHEDULE:
            event = replace(event, surface=(await self._outbox.place(event.detail["channel"])).surface)
        # An outsider may have joined since the event was made.
        if event.platform not in self._outbox.platforms or event.audience is Audience.OUTSIDERS:
            return event
        present = (await self._outbox.place(event.surface)).audience
        return event if present is Audience.TEAM else replace(event, audience=present)

    async def _channel(self, name: str) -> Surface | None:
        try:
            return (await self._outbox.place(name)).surface
        except RelayError as error:
            logger.warning("relay.toml: slack.watch: %s", error)
            return None

    async def _acknowledge(self, event: Event) -> None:
        replying = (
            event.intent is Intent.MESSAGE
            and event.thread
            and (event.queue != event.room or self._outbox.is_in(event.thread))
        )
        awaited = event.addressed or (replying and not self._config.slack.shadow)
        if not awaited or self._dispatcher.paused or isinstance(self.route(event, joining=False), Ignored):
            return

        async def acknowledge() -> None:
            with suppress(RelayError, Transient):  # A courtesy: the answer matters, not this.
                await retrying(
                    lambda _: self._outbox.platforms[event.platform].acknowledge(event), within=ACKNOWLEDGING_SECONDS
                )

        task = asyncio.create_task(acknowledge())
        self._acknowledging.add(task)
        task.add_done_callback(self._acknowledging.discard)
        # It should show before the answer does, but not hold the answer up.
        await asyncio.wait([task], timeout=1)
