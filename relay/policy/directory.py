"""Who is who. The team pages are the directory."""

import itertools
from collections.abc import Iterable, Mapping

from relay.core.errors import RelayError
from relay.core.events import Event, Sender, Surface
from relay.core.messages import Mention, Profile
from relay.core.platforms import Platform
from relay.graph import Create, Entry, Graph, Kind, Provenance, SetField, page_name
from relay.workspace.config import Config


class Directory:
    def __init__(self, graph: Graph, config: Config, platforms: Mapping[str, Platform]) -> None:
        self._graph = graph
        self._config = config
        self._platforms = platforms

    def person(self, name: str) -> Entry | None:
        """By page name, e-mail address or platform id."""
        index = self._graph.index
        # People choose their own GitHub login, so it never stands for a name in relay.toml.
        keys = ("email", "slack", "linear", *(() if name in self._config.named else ("github",)))
        candidates = (index.get(name), *(index.person_for(key, name) for key in keys))
        return next((entry for entry in candidates if entry and entry.kind is Kind.PERSON), None)

    def people(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(person.name for name in names if (person := self.person(name))))

    def speaker(self, event: Event) -> Entry | None:
        if not event.actor or event.sender is not Sender.MEMBER:
            return None
        if event.platform == "terminal":
            return self.person(event.actor)
        return self._graph.index.person_for(event.platform, event.actor)

    def name_of(self, event: Event) -> str:
        """For records: the speaker's page name, or failing that the platform's id."""
        speaker = self.speaker(event)
        return speaker.name if speaker else f"{event.platform}:{event.actor}".rstrip(":")

    def is_admin(self, event: Event) -> bool:
        # Whoever can run commands in the workspace can edit relay.toml too.
        speaker = self.speaker(event)
        return event.platform == "terminal" or bool(speaker and speaker.name in self.people(self._config.admins))

    def mention(self, target: str) -> Mention | None:
        entry = self._graph.index.get(target)
        return Mention(entry.title, dict(entry.ids)) if entry else None

    def mention_person(self, target: str) -> Mention | None:
        entry = self._graph.index.get(target)
        return self.mention(target) if entry and entry.kind is Kind.PERSON else None

    def label(self, target: str) -> Mention | None:
        """A mention that pings nobody."""
        entry = self._graph.index.get(target)
        return Mention(entry.title) if entry else None

    async def id_on(self, platform: str, person: Entry) -> str | None:
        if known := person.ids.get(platform):
            return known
        email = person.ids.get("email", "")
        found = await self._platforms[platform].find_users(email) if email and platform in self._platforms else []
        return next((profile.id for profile in found if profile.email.casefold() == email.casefold()), None)

    async def dm(self, person: Entry) -> Surface:
        if "slack" not in self._platforms:
            raise RelayError(f"Slack is not connected. Mention [[{person.name}]] in a comment on the issue instead.")
        if not (user := await self.id_on("slack", person)):
            raise RelayError(f"[[{person.name}]] has no Slack id. Try lookup_user, or mention them on the issue.")
        return f"slack:dm:{user}"

    async def enrol(self, profile: Profile, by: Provenance) -> Entry:
        """The page of a member whom a platform vouches for: found by id or e-mail address, or else made."""
        index = self._graph.index
        if known := index.person_for(profile.platform, profile.id):
            return known
        namesake = index.person_for("email", profile.email) if profile.email else None
        if namesake and profile.platform not in namesake.ids:
            return (await self._graph.write(namesake.name, [SetField(profile.platform, profile.id)], by)).entry
        fields = {"name": profile.name, "role": profile.role, profile.platform: profile.id}
        fields |= {} if namesake else {"email": profile.email}
        page = Create(Kind.PERSON, {key: value for key, value in fields.items() if value}, "## Owns\n")
        return (await self._graph.write(self._free_name(profile), [page], by)).entry

    def _free_name(self, profile: Profile) -> str:
        # Anyone can change their display name, so it must never earn the page name of an admin or approver.
        reserved = {page_name(name.rpartition("/")[2].removesuffix(".md")) for name in self._config.named}
        wanted = page_name(profile.name) or "user"
        names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in reserved and not self._graph.index.get(name))
