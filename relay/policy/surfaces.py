"""Looking at surfaces: who can read one, what was said there, and whether Relay is part of it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from relay.core.details import Edited
from relay.core.events import Audience, Event, File, Intent, Sender
from relay.core.messages import Message, Place
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, SurfaceKind, platform_of, surface_on
from relay.engine.journal import Journal
from relay.policy.marks import audience_of, has_marker, is_marked, was_confidential

THREAD = "thread"
"""The journal's records of the threads that Relay has written in."""
_MENTION = re.compile(r"^@\S+")
_ISSUE_KEY = re.compile(r"[A-Z][A-Z0-9]*-\d+")


class Surfaces:
    def __init__(self, platforms: Platforms, journal: Journal) -> None:
        self._platforms = platforms
        self._journal = journal

    def is_connected(self, surface: Surface) -> bool:
        """Whether anything can be read or written there. A timer's surface is not."""
        return platform_of(surface) in self._platforms.all

    def is_chat(self, surface: Surface) -> bool:
        return platform_of(surface) in self._platforms.chats

    def address(self, written: str) -> str:
        """An issue can go by its bare key."""
        bare = _ISSUE_KEY.fullmatch(written)
        return surface_on(self._platforms.tracker or "tracker", SurfaceKind.ISSUE, written) if bare else written

    async def place(self, address: str) -> Place:
        place = await self.unmarked(self.address(address))
        return replace(place, audience=audience_of(self._journal, place))

    async def unmarked(self, address: str) -> Place:
        return await self._platforms.of(address).place(address)

    def as_marked(self, event: Event) -> Event:
        """Its surface may have been marked confidential since it came."""
        audience = audience_of(self._journal, event)
        return event if audience is event.audience else replace(event, audience=audience)

    def is_confidential(self, surface: Surface) -> bool:
        return bool(self._journal.get("confidential", surface))

    def edits_a_confidence(self, event: Event) -> bool:
        """An edit quotes the old words, and the mark that they were said under has been taken off."""
        if not isinstance(edited := event.detail, Edited) or self.as_marked(event).audience is Audience.CONFIDENTIAL:
            return False
        scopes = filter(None, (event.surface, event.room, *event.former))
        return any(was_confidential(self._journal, scope, edited.written) for scope in scopes)

    def is_quiet(self, where: Event | Place) -> bool:
        return is_marked(self._journal, "quiet", where)

    async def read(self, surface: Surface, room: Surface, limit: int, reader: Event) -> list[Message]:
        """Without what is confidential in it: a channel's marked threads, and all that was said under a former mark."""
        confided = reader.audience is Audience.CONFIDENTIAL
        readable, withheld = [], False
        for message in await self._platforms.of(surface).read(surface, limit):
            if message.thread and self.is_confidential(message.thread):
                continue
            scopes = filter(None, (message.thread, surface, room))
            withheld = not confided and (
                any(was_confidential(self._journal, scope, message.at) for scope in scopes)
                # Relay's answer can come after the mark has ended, and a marker can be read before its event is.
                or (withheld if message.own else has_marker(_MENTION.sub("", message.text)))
            )
            readable += [] if withheld else [message]
        return readable

    async def download(self, platform: str, file: File, most_bytes: int) -> bytes:
        return await self._platforms.of(f"{platform}:").download(file, most_bytes)

    def is_in(self, thread: str) -> bool:
        return bool(self._journal.get(THREAD, thread))

    def is_answered_by(self, event: Event) -> bool:
        """A teammate replied in a thread that Relay is in."""
        return event.intent is Intent.MESSAGE and event.sender is Sender.MEMBER and self.is_in(event.thread)


def sources_of(surface: Surface, room: Surface, messages: Iterable[Message]) -> list[Surface]:
    """For the log: should one of these be marked later, the turn that read them is hidden too."""
    return list(dict.fromkeys(filter(None, (surface, room, *(message.thread for message in messages)))))
