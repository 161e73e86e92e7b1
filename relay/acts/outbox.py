"""The one way out to a platform: every post is redacted and logged, and a reply goes only where it still may."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial

from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender, Surface, platform_of
from relay.core.messages import Mention, Message, Outgoing, Place, Posted
from relay.core.platforms import Platform
from relay.engine.journal import Journal
from relay.engine.turn import Step
from relay.graph import Entry
from relay.policy.directory import Directory
from relay.policy.marks import audience_of, is_marked
from relay.policy.redaction import Redactor
from relay.workspace.config import Config

logger = logging.getLogger(__name__)

THREADS_KEPT = timedelta(days=30)
NOTICE_SECONDS = 5
UNSURE_SECONDS = 5
"""How long a send that failed still counts as under way: it may have got through, and will be tried again."""
KEPT_BACK = "People outside the team can now read this, so I have kept my answer back. Ask me in a DM."


def was_asked(event: Event) -> bool:
    """Someone addressed Relay: in this event, or in the one whose waiting call it reports on."""
    return event.addressed or (event.internal and bool(event.detail.get("asked")))


class Outbox:
    def __init__(
        self,
        platforms: Mapping[str, Platform],
        directory: Directory,
        journal: Journal,
        config: Config,
        redactor: Redactor,
    ) -> None:
        self.platforms = platforms
        self._directory = directory
        self._journal = journal
        self._config = config
        self._redactor = redactor
        self._sending: Counter[Surface] = Counter()

    def platform(self, address: str) -> Platform:
        name = platform_of(address) if ":" in address else "slack"
        if name not in self.platforms:
            raise RelayError(f"`{address}` is not on a connected platform.")
        return self.platforms[name]

    async def place(self, address: str) -> Place:
        place = await self.platform(address).place(address)
        return replace(place, audience=audience_of(self._journal, place))

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        """A channel is read without the messages of its confidential threads."""
        messages = await self.platform(surface).read(surface, limit)
        return [message for message in messages if not self._journal.get("confidential", message.thread)]

    def is_in(self, thread: str) -> bool:
        return bool(self._journal.get("thread", thread))

    def is_answered_by(self, event: Event) -> bool:
        """A teammate replied in a thread that Relay is in."""
        return event.intent is Intent.MESSAGE and event.sender is Sender.MEMBER and self.is_in(event.thread)

    async def post(self, step: Step, surface: Surface, message: Outgoing, answering: Event | None = None) -> Posted:
        message = replace(message, markdown=self._redactor.text(message.markdown))
        posted = await self.platform(surface).post(surface, message, step.act, answering)
        if posted.thread:
            step.batch.put("thread", posted.thread, posted.surface, keep=THREADS_KEPT)
        step.batch.log("post", surface=surface, url=posted.url, text=message.markdown)
        return posted

    async def edit(self, step: Step, posted: Posted, message: Outgoing) -> None:
        message = replace(message, markdown=self._redactor.text(message.markdown))
        await self.platform(posted.surface).edit(posted.id, message)
        step.batch.log("edit", surface=posted.surface, url=posted.url, text=message.markdown)

    async def reply(
        self, step: Step, event: Event, markdown: str, mention: Callable[[str], Mention | None] | None = None
    ) -> Posted | None:
        """Answer on the event's surface. Returns None if the answer was kept from there."""
        if event.platform not in self.platforms or await self._is_quiet(event):
            step.batch.log("unsent", surface=event.surface, text=markdown)
            return None
        if self._config.slack.shadow and not was_asked(event):
            await self.rehearse(step, event, f"reply on {event.url or event.surface}", markdown)
            return None
        # An outsider may have joined while the turn ran or waited.
        if (
            event.audience is not Audience.OUTSIDERS
            and (await self.place(event.surface)).audience is Audience.OUTSIDERS
        ):
            step.batch.log("unsent", surface=event.surface, text=markdown)
            markdown = KEPT_BACK
        # Outsiders must not learn a page's title from a link to it.
        message = (
            Outgoing(markdown, mention) if mention and event.audience is not Audience.OUTSIDERS else Outgoing(markdown)
        )
        return await self.post(step, event.surface, message, None if event.internal else event)

    async def _is_quiet(self, event: Event) -> bool:
        # An alert does not know the channel and thread that it is answered in, and those are what people mark.
        return is_marked(
            self._journal, "quiet", await self.place(event.surface) if event.platform == "alert" else event
        )

    def rehearses(self, event: Event) -> bool:
        """Whether this event's turn only shows its outward acts: in the terminal, or in shadow mode."""
        return event.platform == "terminal" or bool(self._config.slack.shadow)

    async def review_surface(self, event: Event) -> Surface:
        if event.platform == "terminal":
            return event.surface
        review = await self.place(self._config.slack.shadow or "")
        if review.audience is Audience.OUTSIDERS:
            raise RelayError("Outsiders can read the channel that `slack.shadow` names. Choose another in relay.toml.")
        return review.surface

    async def rehearse(self, step: Step, event: Event, act: str, content: str = "") -> None:
        await self.review(step, event, f"**Would {act}**\n\n{content}".strip())

    async def review(self, step: Step, event: Event, markdown: str) -> None:
        if event.audience is Audience.CONFIDENTIAL:
            markdown = "Held back an act of a confidential conversation."
        await self.post(step, await self.review_surface(event), Outgoing(markdown, self._directory.label))

    async def tell_admins(self, step: Step, markdown: str) -> None:
        """Best effort: what goes wrong here must not hide what it was meant to report."""
        logger.warning("%s", self._redactor.text(markdown))
        message = Outgoing(markdown, self._directory.label)

        async def tell(admin: Entry, step: Step) -> None:
            await self.post(step, await self._directory.dm(admin), message)

        for admin in filter(None, map(self._directory.person, self._directory.people(self._config.admins))):
            try:
                await step.part(admin.name).retrying(partial(tell, admin), within=NOTICE_SECONDS)
            except (RelayError, Transient) as error:
                logger.warning("The admin %s could not be told: %s", admin.name, error)

    @contextmanager
    def sending(self, room: Surface) -> Iterator[None]:
        """Spans a post and the binding of its thread, which a quick reply can beat."""

        def end() -> None:
            self._sending -= Counter([room])

        self._sending[room] += 1
        try:
            yield
        except Transient:
            self._sending[room] += 1
            asyncio.get_running_loop().call_later(UNSURE_SECONDS, end)
            raise
        finally:
            end()

    def is_sending(self, room: Surface) -> bool:
        return room in self._sending
