"""What the log says of an act besides its content: whom it reached, where, for which task and why."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from relay.acts.act import Act, Cause
from relay.acts.channels import CreateChannel, Invite, SetTopic
from relay.acts.messages import Post
from relay.acts.operations import PagePerson
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Sender
from relay.core.issues import Issue
from relay.core.messages import Links, Outgoing, Place, Posted
from relay.core.surfaces import Surface, SurfaceKind, platform_of, surface_kind, surface_on
from relay.core.viewpoint import viewpoint
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces

_CODE = re.compile(r"(`++)(?:[^`]++|(?!\1)`++)*+\1")
"""A link in code pings nobody."""


@dataclass
class Delivery:
    directory: Directory
    surfaces: Surfaces
    spared: Collection[str]
    _pinged: list[str] = field(default_factory=list)

    def render(self, markdown: str, links: Links) -> Outgoing:
        message = self.directory.outgoing(markdown, links, self.spared)
        named = self.directory.mentioned(_CODE.sub("", markdown))
        self._pinged += [name for name in named if (mention := message.mention(name)) and mention.ids]
        return message

    async def facts(self, act: Act[Any, Any], receipt: object, cause: Cause | None) -> dict[str, Any]:
        answering = act.answering if isinstance(act, Post) else None
        reply = bool(answering or (cause and cause.reply))
        secret = viewpoint() or (cause and cause.event.audience is Audience.CONFIDENTIAL)
        why = {
            "reply": reply,
            "reason": cause.reason if cause and not reply else "",
            "task": cause.attention.task if cause and cause.attention and not secret else "",
            "incident": viewpoint(),
        }
        facts: dict[str, Any] = {name: value for name, value in why.items() if value}
        if isinstance(act, PagePerson):
            return facts | {"to": self.directory.people([act.email]) or [act.email]}
        if isinstance(act, Invite) and not secret:
            invited = self.directory.user(platform_of(act.surface), act.user)
            return facts | {"to": [invited.name if invited else act.user]}
        if not act.content or isinstance(act, CreateChannel | SetTopic):
            return facts
        if answering and isinstance(receipt, Posted) and not receipt.id:  # Nobody else is shown it.
            asker = surface_on(answering.platform, SurfaceKind.DM, answering.actor)
            return facts | {"to": [self.directory.name_of(answering)], "between": [asker], "ephemeral": True}
        surface = receipt.surface if isinstance(receipt, Posted | Issue) else act.surface
        if not self.surfaces.is_chat(surface):
            return facts | {"to": self._addressed(answering)} | await self._readers(surface, answering)
        # It has been sent, so nothing may fail now. Without these fields, the line is read as an earlier release's.
        with suppress(RelayError, Transient):
            facts |= self._in_chat(await self.surfaces.unmarked(surface), answering)
        return facts

    async def _readers(self, surface: Surface, answering: Event | None) -> dict[str, Audience]:
        """Of an issue, unless they are known to be the team."""
        if surface_kind(surface) is not SurfaceKind.ISSUE:
            return {}
        audience = answering.audience if answering else Audience.CONFIDENTIAL
        if not answering:
            with suppress(RelayError, Transient):
                audience = (await self.surfaces.unmarked(surface)).audience
        return {} if audience is Audience.TEAM else {"audience": audience}

    def _addressed(self, answering: Event | None) -> list[str]:
        asked = answering and answering.actor and answering.sender is not Sender.MACHINE
        return list(
            dict.fromkeys([*([self.directory.name_of(answering)] if answering and asked else ()), *self._pinged])
        )

    def _in_chat(self, place: Place, answering: Event | None) -> dict[str, Any]:
        if place.is_open:
            return {"to": self._addressed(answering), "room": place.room, "place": place.name}
        chat = platform_of(place.surface)
        members = {user: person.name for user in place.members if (person := self.directory.user(chat, user))}
        between: list[Surface] = []
        if place.direct or place.group:
            users = list(members) if place.group else place.members
            to = [members.get(user, f"{chat}:{user}") for user in users]
            between = [surface_on(chat, SurfaceKind.DM, user) for user in users]
        else:
            to = [name for name in self._addressed(answering) if name in members.values()]
        return {"to": to, "room": place.room, "between": between} | ({"group": True} if place.group else {})
