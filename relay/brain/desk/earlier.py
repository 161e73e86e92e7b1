"""What was said on the event's surface before it, with the files that were attached there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from relay.brain.desk.attachments import Attachments, Reading
from relay.brain.desk.excerpts import tagged, transcript
from relay.brain.work import Attached, Work, attach
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Intent
from relay.core.limits import MESSAGE_FILES
from relay.core.messages import Message
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.dispatcher import Dispatcher
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces, sources_of

MESSAGES, MESSAGE_CHARS = 12, 1200
SEARCHED_FOR_FILES, OLDER_WITH_FILES = 60, 4


@dataclass(frozen=True)
class Conversation:
    text: str = ""
    sources: list[Surface] = field(default_factory=list)
    attached: list[Attached] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True)
class Earlier:
    surfaces: Surfaces
    attachments: Attachments
    directory: Directory
    dispatcher: Dispatcher
    redactor: Redactor

    async def conversation(self, work: Work, shown: Sequence[Attached]) -> Conversation:
        """`shown` holds the files of the turn's own events."""
        event = work.event
        # An outsider in a synced thread sees that thread, not the issue around it.
        if not self.surfaces.is_connected(event.surface) or (event.external and event.where is SurfaceKind.ISSUE):
            return Conversation()
        # In an incident channel, the conversation is the channel.
        surface = event.room if event.room and event.queue == event.room and not event.thread else event.surface
        one_subject = surface_kind(surface) in (SurfaceKind.THREAD, SurfaceKind.ISSUE, SurfaceKind.PULL)
        try:
            read = await self.surfaces.read(surface, event.room, SEARCHED_FOR_FILES if one_subject else MESSAGES, event)
        except (RelayError, Transient) as error:
            return Conversation(tagged("earlier_here", f"[could not be read: {error}]"))
        older = [message for message in read[1:-MESSAGES] if message.files][-OLDER_WITH_FILES:]
        # What is still in the queue will come as an event of its own.
        queued = {event.key for job in self.dispatcher.jobs(event.queue or event.surface) for event in job.all_events}
        messages = [each for each in (*read[:1], *older, *read[1:][-MESSAGES:]) if each.event_key not in queued]
        attached = attach(
            event.platform, (f for each in messages for f in each.files), [*work.effects.attached, *shown]
        )
        text = transcript(self.directory, self.redactor, event.platform, messages, MESSAGE_CHARS, attached)
        if text and len(read) >= MESSAGES and not event.external:
            text += "\n[older messages may be left out: use read_surface]"

        def files_of(some: Sequence[Message]) -> list[Attached]:
            files = (attached[file] for message in some for file in message.files if not message.own)
            return [each for each in dict.fromkeys(files) if each not in shown]

        spoke = max((number for number, message in enumerate(read) if message.own), default=-1)
        unanswered = [message for message in read[spoke + 1 :] if event.addressed and message in messages]
        wanted = files_of(_worth_opening(event, messages, unanswered, one_subject=one_subject))
        reading = await self.attachments.read_earlier(
            wanted[: max(MESSAGE_FILES - len(shown), 1)], files_of(unanswered), images=not work.restarted
        )
        sources = sources_of(surface, event.room, messages)
        return Conversation(text and tagged("earlier_here", text), sources, list(attached.values()), reading)


def _worth_opening(
    event: Event, messages: list[Message], unanswered: list[Message], *, one_subject: bool
) -> list[Message]:
    """The likeliest to be meant first. The model can open the other messages' files itself."""
    if not one_subject:  # In a channel or a DM, what Relay has answered is done with.
        return unanswered[::-1]
    if event.addressed:
        latest = [message for message in messages[:0:-1] if message.files]
        return [*latest[:1], *messages[:1], *latest[1:]]
    return messages[:1] if event.intent is Intent.MESSAGE else []
