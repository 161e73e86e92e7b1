"""Working out which accounts, commit authors and code owners are one person."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from relay.core.messages import Profile
from relay.core.text import literal
from relay.graph import Entry
from relay.setup.evidence import Committer, Evidence, is_private_address

AREAS_SHOWN = 3
PATTERNS_SHOWN = 8


@dataclass(eq=False)
class Person:
    name: str
    page: str = ""
    """Empty if they have none yet."""
    ids: dict[str, str] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    """`name`, `role` and `timezone`, as the platforms give them now."""
    owns: dict[str, str] = field(default_factory=dict)
    """One line for the Owns section from each source."""

    @property
    def label(self) -> str:
        known = self.ids.get("email") or self.page or next(iter(self.ids.values()), "")
        return f"{self.name} ({known})"


@dataclass(frozen=True)
class Doubt:
    key: str
    who: str
    candidates: Sequence[Person]
    fix: str
    """How to settle it without being asked."""


Choose: TypeAlias = Callable[[Doubt], Person | bool]
"""Gives the candidate, True for someone else, or False to leave it open."""


def sources_of(repository: str) -> tuple[str, str]:
    return f"CODEOWNERS of {repository}", f"history of {repository}"


class Roster:
    def __init__(self, pages: Iterable[Entry], choose: Choose) -> None:
        self.people: list[Person] = []
        self.strangers: list[str] = []
        """Code owners whom nothing ties to a person."""
        self._choose = choose
        self._by_id: dict[tuple[str, str], Person] = {}
        self._by_name: dict[str, list[Person]] = defaultdict(list)
        for page in sorted(pages, key=lambda page: page.path):
            person = self._add(Person(page.title, page.name, dict(page.ids)))
            for key, value in page.ids.items():
                self._by_id.setdefault((key, value.casefold()), person)

    def add_accounts(self, profiles: Iterable[Profile]) -> None:
        # The certain ones go first, so that nobody is asked about a page that an id or an address will claim.
        for profile in sorted(profiles, key=lambda profile: self._holder(profile) is None):
            if person := self._holder(profile) or self._ask_about(profile):
                self._claim(person, profile.platform, profile.id)
                self._claim(person, "email", profile.email)
                if profile.email:
                    self._by_id.setdefault(("email", profile.email.casefold()), person)
                facts = {"name": profile.name, "role": profile.role, "timezone": profile.timezone}
                person.facts = {key: value for key, value in facts.items() if value} | person.facts

    def add_repository(self, evidence: Evidence, *, newcomers: bool) -> None:
        """With `newcomers`, an unknown author who commits regularly gets a page."""
        declared, historic = sources_of(evidence.repository)
        areas: dict[Person, Counter[str]] = defaultdict(Counter)
        for committer in sorted(evidence.committers, key=lambda committer: is_private_address(committer.email)):
            if person := self._author(committer, newcomers and evidence.is_regular(committer)):
                self._claim(person, "github", committer.login)
                areas[person] += committer.areas
        for person, counts in areas.items():
            often = sorted((area for area in counts if counts[area] > 1), key=lambda area: (-counts[area], area))
            if often:
                listed = ", ".join(sorted(often[:AREAS_SHOWN]))
                person.owns[historic] = f"- {literal(f'Often changes {listed} in {evidence.repository}')} (git history)"
        patterns: dict[Person, list[str]] = defaultdict(list)
        for owner, owned in evidence.owners.items():
            if person := self._owner(owner, list(areas)):
                patterns[person] += owned
        for person, owned in patterns.items():
            shown = ["whatever has no other owner" if pattern == "*" else pattern for pattern in owned]
            listed = ", ".join(shown[:PATTERNS_SHOWN]) + (" and more" if shown[PATTERNS_SHOWN:] else "")
            person.owns[declared] = f"- {literal(f'In {evidence.repository}: {listed}')} (CODEOWNERS)"

    def _holder(self, profile: Profile) -> Person | None:
        by_email = self._find("email", profile.email)
        free = by_email if by_email and profile.platform not in by_email.ids else None
        return self._find(profile.platform, profile.id) or free

    def _ask_about(self, profile: Profile) -> Person | None:
        platform = profile.platform
        namesakes = [person for person in self._by_name[_letters(profile.name)] if platform not in person.ids]
        who = f"{platform.title()}'s {profile.name} ({profile.email or profile.id})"
        doubt = Doubt(f"{platform}:{profile.id}", who, namesakes, f"put `{platform}: {profile.id}` on their page")
        return self._settle(doubt, Person(profile.name))

    def _author(self, committer: Committer, newcomers: bool) -> Person | None:
        if known := self._find("email", committer.email) or self._find("github", committer.login):
            return known
        key, who = f"git:{committer.email.casefold()}", f"The commit author {committer.name} ({committer.email})"
        doubt = Doubt(key, who, self._by_name[_letters(committer.name)][:], "add them to the repository's .mailmap")
        newcomer = Person(committer.name, facts={"name": committer.name}) if newcomers else None
        if person := self._settle(doubt, newcomer):
            self._by_id["email", committer.email.casefold()] = person
            if person is newcomer and not is_private_address(committer.email):
                person.ids["email"] = committer.email
        return person

    def _owner(self, owner: str, committers: Sequence[Person]) -> Person | None:
        login = owner.removeprefix("@")
        if known := self._find("email" if login == owner else "github", login):
            return known
        alike = [p for p in self.people if login != owner and "github" not in p.ids and _letters(login) in _handles(p)]
        if not alike:
            self.strangers.append(owner)
            return None
        # A code owner has write access, so a committer's full name as the login leaves no real doubt.
        first = alike[0]
        certain = (
            len(alike) == 1 and first in committers and " " in first.name and _letters(first.name) == _letters(login)
        )
        doubt = Doubt(f"github:{login}", f"The code owner {owner}", alike, f"put `github: {login}` on their page")
        if person := first if certain else self._settle(doubt, None):
            self._claim(person, "github", login)
        return person

    def _settle(self, doubt: Doubt, newcomer: Person | None) -> Person | None:
        choice = self._choose(doubt) if doubt.candidates else True
        if isinstance(choice, Person):
            return choice
        return self._add(newcomer) if choice and newcomer else None

    def _add(self, person: Person) -> Person:
        self.people.append(person)
        self._by_name[_letters(person.name)].append(person)
        return person

    def _find(self, key: str, value: str) -> Person | None:
        return self._by_id.get((key, value.casefold()))

    def _claim(self, person: Person, key: str, value: str) -> None:
        if value and key not in person.ids and self._by_id.setdefault((key, value.casefold()), person) is person:
            person.ids[key] = value


def _letters(name: str) -> str:
    """`José Díaz` and `jose-diaz` give the same."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()))) or name


def _handles(person: Person) -> set[str]:
    """The logins that this person might have chosen."""
    first, *others = person.name.split() or [""]
    mailbox = person.ids.get("email", "").partition("@")[0]
    return set(map(_letters, (person.name, person.page, mailbox, first, first[:1] + "".join(others[-1:]))))
