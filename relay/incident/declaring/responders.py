"""Who belongs in a new incident's channel."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from relay.core.changes import service_key
from relay.core.events import Event, Sender
from relay.core.platforms import Pager, Platforms
from relay.core.text import literal
from relay.graph import Entry, Index
from relay.incident.changes.services import ServiceMap
from relay.policy.availability import instead_of
from relay.policy.directory import Directory

MOST_ON_CALL = 5
MOST_OWNERS = 20


@dataclass(frozen=True)
class Responder:
    label: str
    """Markdown."""
    user: str = ""
    """Their id in the chat. Empty if they cannot be asked in."""
    page: str = ""
    why_not: str = ""


def named_in(text: str, services: Iterable[str]) -> list[str]:
    words = "-" + service_key(re.sub(r"\W+", " ", text)) + "-"
    return [service for service in services if f"-{service_key(service)}-" in words]


@dataclass(frozen=True)
class Responders:
    index: Index
    directory: Directory
    services: ServiceMap
    platforms: Platforms
    pager: Pager | None

    def services_in(self, title: str) -> list[str]:
        return named_in(title, (service.name for service in self.services.described().values()))

    async def reporter(self, chat: str, event: Event) -> list[Responder]:
        if event.sender is not Sender.MEMBER or not event.actor:
            return []
        person = self.directory.speaker(event)
        if event.platform == chat:
            return [
                Responder(
                    f"[[{person.name}]]" if person else "the reporter", event.actor, person.name if person else ""
                )
            ]
        return [await self._account(chat, person)] if person else []

    async def owners(self, chat: str, task: Entry, now: datetime) -> list[Responder]:
        """With whoever already holds a role."""
        record, described = task.record, self.services.described()
        owners = (
            name for one in record.services if (service := described.get(service_key(one))) for name in service.owners
        )
        names = self.directory.people(filter(None, [record.commander, *record.roles.values(), *owners]))
        return [await self._here(chat, self.index.require(name), now) for name in names[:MOST_OWNERS]]

    async def on_call(self, chat: str, services: Sequence[str], now: datetime) -> list[Responder]:
        """The first responders of the policies that name an affected service, or else of every policy."""
        first = [shift for shift in await self.pager.on_call() if shift.level == 1] if self.pager else []
        shifts = [shift for shift in first if named_in(shift.policy, services)] or first
        people = {shift.email.casefold(): shift.name for shift in shifts}
        if len(people) > MOST_ON_CALL:
            return [Responder("the on-call", why_not=f"{len(people)} people are on call, so ask the right one")]
        found = []
        for email, name in people.items():
            if email and (person := self.directory.user("email", email)):
                found.append(await self._here(chat, person, now))
            else:
                found.append(await self._member(chat, email, literal(name)))
        return found

    async def _here(self, chat: str, person: Entry, now: datetime) -> Responder:
        if here := instead_of(self.index, person, now):
            return await self._account(chat, here)
        state = "have left" if person.status == "gone" else "are away"
        return Responder(f"[[{person.name}]]", why_not=f"they {state}, and nobody covers")

    async def _account(self, chat: str, person: Entry) -> Responder:
        return await self._member(
            chat, await self.directory.id_on(chat, person) or "", f"[[{person.name}]]", person.name
        )

    async def _member(self, chat: str, id_or_email: str, label: str, page: str = "") -> Responder:
        """A guest in the channel would make all of it readable by outsiders."""
        found = await self.platforms.all[chat].find_users(id_or_email) if id_or_email else []
        for profile in found:
            if profile.sender is Sender.MEMBER and id_or_email.casefold() in (
                profile.id.casefold(),
                profile.email.casefold(),
            ):
                return Responder(label, profile.id, page)
        return Responder(label, why_not=f"they have no member's account in {chat.capitalize()}")
