"""Who is who. The team pages are the directory."""

import itertools
from collections.abc import Collection, Iterable
from datetime import datetime

from relay.core.errors import RelayError
from relay.core.events import Event, Sender
from relay.core.links import LINK
from relay.core.messages import Links, Mention, Outgoing, Profile
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, SurfaceKind, surface_on
from relay.graph import Entry, Graph, Kind, page_name
from relay.graph.pages import ID_KEYS, LOGIN
from relay.policy.availability import Attention, Unavailable
from relay.workspace.config import Config


class Directory:
    def __init__(self, graph: Graph, config: Config, platforms: Platforms) -> None:
        self._graph = graph
        self._config = config
        self._platforms = platforms

    def person(self, name: str) -> Entry | None:
        """By page name, e-mail address or platform id."""
        index = self._graph.index
        # People choose their own login, so it never stands for a name in relay.toml.
        keys = (key for key in (*ID_KEYS, *self._platforms.chats) if key != LOGIN or name not in self._config.named)
        candidates = (index.get(name), *(index.person_for(key, name) for key in keys))
        return next((entry for entry in candidates if entry and entry.kind is Kind.PERSON), None)

    def reachable(self, name: str) -> Entry:
        person = self.person(name.lstrip("@")) or self._graph.index.require(name, Kind.PERSON)
        if person.status == "gone":
            raise RelayError(f"[[{person.name}]] has left. Find out who took over what they owned.")
        return person

    def mentioned(self, markdown: str) -> list[str]:
        return self.people(link["target"] for link in LINK.finditer(markdown))

    def held_back(self, attention: Attention, markdown: str, now: datetime) -> dict[str, Unavailable]:
        """Of the recipient and those who are mentioned, each who is not to be disturbed."""
        people = filter(None, [attention.recipient, *map(self.person, self.mentioned(markdown))])
        return {one.name: held for one in people if (held := attention.refusal(self._graph.index, one, now))}

    def admins(self, now: datetime) -> list[Entry]:
        return self.at_hand(self._config.admins, now)

    def at_hand(self, names: Iterable[str], now: datetime, task: str = "") -> list[Entry]:
        """For what one of them must see at any hour: those who are not away and have not muted the task, else all."""
        people = list(filter(None, map(self.person, self.still_here(names))))
        attention = Attention(task, present=(), any_hour=True)
        return [one for one in people if not attention.refusal(self._graph.index, one, now)] or people

    def people(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(person.name for name in names if (person := self.person(name))))

    def still_here(self, names: Iterable[str]) -> list[str]:
        return [name for name in self.people(names) if self._graph.index.require(name).status != "gone"]

    def speaker(self, event: Event) -> Entry | None:
        if not event.actor or event.sender is not Sender.MEMBER:
            return None
        if event.where is SurfaceKind.TERMINAL:
            return self.person(event.actor)
        return self.user(event.platform, event.actor)

    def user(self, platform: str, user_id: str) -> Entry | None:
        return self._graph.index.person_for(platform, user_id)

    def name_of(self, event: Event) -> str:
        """For records: the speaker's page name, or failing that the platform's id."""
        speaker = self.speaker(event)
        return speaker.name if speaker else f"{event.platform}:{event.actor}".rstrip(":")

    def is_admin(self, event: Event) -> bool:
        # Whoever can run commands in the workspace can edit relay.toml too.
        speaker = self.speaker(event)
        return event.where is SurfaceKind.TERMINAL or bool(speaker and speaker.name in self.people(self._config.admins))

    def outgoing(self, markdown: str, links: Links, spared: Collection[str] = ()) -> Outgoing:
        """Those who are `spared` are named, but not pinged."""

        def mention(target: str) -> Mention | None:
            entry = self._graph.index.get(target)
            if not entry or links is Links.AS_TYPED or (links is Links.PEOPLE and entry.kind is not Kind.PERSON):
                return None
            return Mention(entry.title, {} if links is Links.TITLES or entry.name in spared else dict(entry.ids))

        return Outgoing(markdown, mention)

    async def id_on(self, platform: str, person: Entry) -> str | None:
        if known := person.ids.get(platform):
            return known
        email, connected = person.ids.get("email", ""), self._platforms.all.get(platform)
        found = await connected.find_users(email) if email and connected else []
        return next((profile.id for profile in found if profile.email.casefold() == email.casefold()), None)

    async def dm(self, person: Entry) -> Surface:
        """On the first chat platform that knows them."""
        if not (chats := self._platforms.chats):
            raise RelayError(f"No chat is connected. Mention [[{person.name}]] in a comment on the issue instead.")
        for chat in chats:
            if user := await self.id_on(chat, person):
                return surface_on(chat, SurfaceKind.DM, user)
        names = " or ".join(map(str.capitalize, chats))
        raise RelayError(f"[[{person.name}]] has no {names} id. Search for the user, or mention them on the issue.")

    async def profile(self, event: Event) -> Profile | None:
        return await self._platforms.of(event.surface).profile(event.actor)

    async def find_users(self, query: str) -> list[Profile]:
        return [user for platform in self._platforms.all.values() for user in await platform.find_users(query)]

    def free_name(self, profile: Profile) -> str:
        # Anyone can change their display name, so it must never earn the page name of an admin or approver.
        reserved = {page_name(name.rpartition("/")[2].removesuffix(".md")) for name in self._config.named}
        wanted = page_name(profile.name) or "user"
        names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in reserved and not self._graph.index.get(name))
