"""Everything that is derived from the pages: routing, identities, backlinks, commitments and problems."""

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain
from typing import TypeVar

from relay.graph.commitments import Commitment, soonest
from relay.graph.links import Link
from relay.graph.names import Kind, address, is_misnamed_page, letters, name_of, place_of, stem_of
from relay.graph.namesakes import Namesakes, ending_of, is_identity
from relay.graph.pages import SURFACE, Claim, Entry
from relay.graph.problems import BadEdit, Conflict, NoSuchPage, Problem
from relay.graph.shortlist import Shortlist

Key = TypeVar("Key")
_NAMESAKES_SHOWN = 20
_FOLDERS_PAGE = ("readme", "index")
_MISNAMED = "This file is not read as a page: rename it to end in .md."


@dataclass(repr=False)
class Index:
    """Its state depends only on the pages that it holds, never on their order of arrival."""

    _entries: dict[str, Entry] = field(default_factory=dict)
    _broken: dict[str, Problem] = field(default_factory=dict)
    _named: Namesakes = field(default_factory=Namesakes)
    _spelled: dict[str, set[str]] = field(default_factory=dict)
    _claimed: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    _linking: dict[str, set[str]] = field(default_factory=dict)
    _covering: dict[str, set[str]] = field(default_factory=dict)
    _with_commitments: set[str] = field(default_factory=set)
    _merged: set[str] = field(default_factory=set)
    _incidents: set[str] = field(default_factory=set)
    _of_kind: dict[Kind, dict[str, set[str]]] = field(default_factory=lambda: {kind: {} for kind in Kind})
    _listed: dict[Kind, Shortlist] = field(default_factory=lambda: {kind: Shortlist() for kind in Kind})
    _closed: Shortlist = field(default_factory=Shortlist)
    _watchers: list[set[str]] = field(default_factory=list, compare=False)

    def watch(self) -> set[str]:
        """Every task's name. Its holder takes out those it is done with, and a change to a task puts it back."""
        self._watchers.append(names := set(self.names(Kind.TASK)))
        return names

    def put(self, path: str, entry: Entry | None, broken: Problem | None = None) -> None:
        """A broken page has both: its last good entry, and what is wrong with it now."""
        self.put_all([(path, entry, broken)])

    def put_all(self, pages: Iterable[tuple[str, Entry | None, Problem | None]]) -> None:
        stale, came_or_went = set[str](), set[str]()
        for path, entry, broken in pages:
            self._broken.pop(path, None)
            if broken:
                self._broken[path] = broken
            if old := self._entries.pop(path, None):
                self._remove(old)
            if entry:
                self._add(entry)
                stale.add(path)
            self._tell_watchers(entry or old)
            if entry and not old:
                self._named.add(entry.stem, path)
                came_or_went.add(entry.stem)
            elif old and not entry:
                self._named.remove(old.stem, path)
                came_or_went.add(old.stem)
                _discard(self._of_kind[old.kind], {old.stem}, path)
        for stem in came_or_went if len(stale) < len(self._entries) else ():
            stale.update(self._named.of(stem), self._linking.get(_hyphenated(stem), ()))
        for path in stale & self._entries.keys():
            self._entries[path] = self.placed(self._entries[path])

    def _tell_watchers(self, changed: Entry | None) -> None:
        if changed and changed.kind is Kind.TASK:
            for names in self._watchers:
                names.add(changed.stem)

    def placed(self, entry: Entry) -> Entry:
        """With the name that it has among the other pages, and the names of those that its links lead to."""
        unique = self._named.is_unique
        if unique(entry.name) and all(to.target == to.written and unique(to.target) for to in entry.links):
            return entry
        name, links = self._named.name(entry.path), tuple(self._aimed(link, entry.path) for link in entry.links)
        return entry if (name, links) == (entry.name, entry.links) else replace(entry, name=name, links=links)

    def at(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def get(self, name: str) -> Entry | None:
        """The first by path, if the name can mean several."""
        meant = self._named.meant_by(name)
        return self._entries[meant[0]] if meant else None

    def require(self, name: str, kind: Kind | None = None) -> Entry:
        meant = self._named.meant_by(name)
        entry = self._entries[meant[0]] if meant else None
        if entry and kind in (None, entry.kind):
            if self._is_ambiguous(meant):
                raise NoSuchPage(f"{address(name)[:100]!r} {self._choice(meant)}")
            return entry
        wanted = name_of(name)
        if kind and (paths := self._of_kind[kind].get(wanted)):
            return self._entries[min(paths)]
        if entry:
            raise NoSuchPage(f"{entry.name} is a {entry.kind}, not a {kind}: name a {kind}'s page.")
        for path, problem in self._broken.items():
            if stem_of(path) == wanted:
                raise NoSuchPage(f"A person must repair this page first. {problem}")
        nearest = self._nearest(wanted[:100], [kind] if kind else list(Kind))
        advice = f"the nearest are {', '.join(nearest)}" if nearest else "search for it, or create it"
        raise NoSuchPage(f"There is no {kind or 'page'} called {wanted[:100]!r}: {advice}.")

    def runbooks_called(self, name: str) -> list[Entry]:
        """By file name or title, in any spelling. A folder's README goes by the folder's name too."""
        return [self._entries[path] for path in sorted(self._spelled.get(letters(name), ()))]

    def task(self, name: str) -> Entry:
        return self._survivor(self.require(name, Kind.TASK))

    def task_for(self, surface: str) -> Entry | None:
        return self._holder(SURFACE, surface)

    def task_covering(self, alerts: str) -> Entry | None:
        """The open task whose `covers` has this entry. A merged task's cover passes to the one that carries on."""
        tasks = (self._survivor(self._entries[path]) for path in sorted(self._covering.get(alerts.casefold(), ())))
        return next((task for task in tasks if task.open), None)

    def person_for(self, key: str, value: str) -> Entry | None:
        return self._holder(key.casefold(), value)

    def person_called(self, name: str) -> Entry | None:
        """As a page may be typed to name someone: by their page, e-mail address or full name."""
        found = (self.get(name), self.person_for("email", name))
        if person := next((entry for entry in found if entry and entry.kind is Kind.PERSON), None):
            return person
        titled = [entry for entry in self.entries(Kind.PERSON) if entry.title.casefold() == name.casefold()]
        return titled[0] if len(titled) == 1 else None

    def backlinks(self, name: str) -> list[tuple[Entry, str]]:
        name = page.name if (page := self.get(name)) else name_of(name)
        found = []
        for entry in (self._entries[path] for path in sorted(self._linking.get(_hyphenated(name_of(name)), ()))):
            reasons = [link.reason for link in entry.links if link.target == name]
            if reasons and entry.name != name:
                found.append((entry, max(reasons, key=bool)))
        return found

    def shortlist(self, kind: Kind, text: str, limit: int) -> tuple[list[Entry], int]:
        listed = self._listed[kind]
        return [self._entries[path] for path in listed.pick(text, limit)], len(listed.paths)

    def closed_like(self, text: str, limit: int) -> list[Entry]:
        """The closed tasks that share at least two words with the text, the closest first."""
        return [self._entries[path] for path in self._closed.matching(text, limit, fewest_words=2)]

    def entries(self, kind: Kind) -> Iterable[Entry]:
        return [self._entries[path] for path in sorted(chain.from_iterable(self._of_kind[kind].values()))]

    def names(self, kind: Kind) -> Set[str]:
        """A live view. Pages that appeared since the graph was opened come last, oldest first."""
        return self._of_kind[kind].keys()

    def commitments(self) -> Iterable[Commitment]:
        found: list[Commitment] = []
        for entry in (self._entries[path] for path in sorted(self._with_commitments)):
            task = self._survivor(entry).name
            found += (self._between_pages(one, task) for one in entry.commitments)
        return sorted(found, key=soonest)

    def _between_pages(self, one: Commitment, task: str) -> Commitment:
        owner, to = (who.name if name and (who := self.person_called(name)) else name for name in (one.owner, one.to))
        return (
            one if (task, owner, to) == (one.task, one.owner, one.to) else replace(one, task=task, owner=owner, to=to)
        )

    def owed_by(self, person: str) -> list[Commitment]:
        return [each for each in self.commitments() if each.owner == person]

    def muted_on(self, task: Entry) -> set[str]:
        """Who wants to hear no more of it, or of a task that was merged into it."""
        muting = (entry for entry in map(self._entries.__getitem__, self._merged) if entry.muted)
        pages = [task, *(entry for entry in muting if self._survivor(entry).path == task.path)]
        return {person.name for page in pages for name in page.muted if (person := self.person_called(name))}

    def incidents(self) -> list[Entry]:
        return [self._entries[path] for path in sorted(self._incidents)]

    def broken(self) -> list[Problem]:
        return sorted(self._broken.values())

    def problems(self, attachments: Set[str] = frozenset()) -> list[Problem]:
        present = set(map(stem_of, (*attachments, *self._broken)))
        links = ((link, path) for path, entry in self._entries.items() for link in entry.links if not link.doubtful)
        astray = (self._astray(link, path, present) for link, path in links)
        misnamed = (Problem(path, 1, _MISNAMED, warning=True) for path in attachments if is_misnamed_page(path))
        strangers = (problem for entry in self._entries.values() for problem in self._strangers(entry))
        faults = self.faults(self._entries.keys() | self._broken.keys())
        return sorted({*filter(None, astray), *misnamed, *strangers, *faults})

    def faults(self, paths: Collection[str]) -> set[Problem]:
        """The problems of these pages that can misroute an event or lose a commitment: all but dead links."""
        found = {self._broken[path] for path in paths if path in self._broken}
        for entry in filter(None, map(self._entries.get, paths)):
            found.update(entry.problems, self._clashes(entry))
        return found

    def admit(self, entry: Entry, alongside: Collection[str] = ()) -> None:
        """Refuse a page's next version if it adds a problem. Those that it already has do not block other edits.

        Pages that change alongside it may be handing it their surfaces.
        """
        old = self._entries.get(entry.path) or Entry(entry.name, entry.kind, entry.path, "")
        if entry.path not in self._entries and (namesake := self.get(entry.stem)):
            raise Conflict(f"{namesake.path} already exists: edit it, or choose another name.")
        known = {problem.message for problem in old.problems}
        if fresh := [one.message for one in entry.problems if one.message not in known and not one.warning]:
            raise BadEdit(fresh[0])
        if entry.merged_into not in ("", old.merged_into):
            target = self.require(entry.merged_into, Kind.TASK)
            if entry.path in self._merge_chain(target):
                raise BadEdit(f"{target.name} leads back to {entry.name}: merge into a task that carries on.")
        held = set(map(_key, old.claims))
        ours = self._survivor(entry).path
        for claim in (claim for claim in entry.claims if _key(claim) not in held):
            for path in sorted(self._claimed.get(_key(claim), set()).difference(alongside)):
                if (holder := self._survivor(self._entries[path])).path not in (ours, entry.path):
                    raise Conflict(
                        f"{_label(claim)} already belongs to {holder.name}: use that page, or free it there."
                    )

    def _add(self, entry: Entry) -> None:
        path = entry.path
        self._entries[path] = entry
        self._of_kind[entry.kind].setdefault(entry.stem, set()).add(path)
        for spelling in _spellings(entry):
            self._spelled.setdefault(spelling, set()).add(path)
        for claim in entry.claims:
            self._claimed.setdefault(_key(claim), set()).add(path)
        for stem in _linked_stems(entry):
            self._linking.setdefault(stem, set()).add(path)
        for alerts in entry.covers:
            self._covering.setdefault(alerts, set()).add(path)
        if entry.commitments:
            self._with_commitments.add(path)
        if entry.merged_into:
            self._merged.add(path)
        if entry.is_incident:
            self._incidents.add(path)
        if entry.open:
            self._listed[entry.kind].add(path, entry.words)
        elif entry.kind is Kind.TASK:
            self._closed.add(path, entry.words)

    def _remove(self, entry: Entry) -> None:
        _discard(self._claimed, set(map(_key, entry.claims)), entry.path)
        _discard(self._linking, _linked_stems(entry), entry.path)
        _discard(self._spelled, _spellings(entry), entry.path)
        _discard(self._covering, set(entry.covers), entry.path)
        self._with_commitments.discard(entry.path)
        self._merged.discard(entry.path)
        self._incidents.discard(entry.path)
        if entry.open:
            self._listed[entry.kind].remove(entry.path, entry.words)
        elif entry.kind is Kind.TASK:
            self._closed.remove(entry.path, entry.words)

    def _meant_by(self, link: Link, origin: str) -> list[str]:
        """The wikis of GitLab and GitHub save a space as a hyphen, and put a link's label first."""
        for reading in (link.written, _hyphenated(link.written), link.label):
            if paths := self._named.meant_by(reading, origin):
                return paths
        return []

    def _aimed(self, link: Link, origin: str) -> Link:
        meant = self._meant_by(link, origin)
        target = self._named.name(meant[0]) if meant and not self._is_ambiguous(meant) else name_of(link.written)
        return link if target == link.target else link._replace(target=target)

    def _astray(self, link: Link, origin: str, present: Set[str]) -> Problem | None:
        if self._named.is_unique(link.written):
            return None
        meant, shown = self._meant_by(link, origin), f"[[{link.written}]]"
        if self._is_ambiguous(meant):
            return Problem(origin, link.line, f"{shown} {self._choice(meant)}")
        if not meant and link.target not in present:
            return Problem(origin, link.line, f"{shown} leads to no page or file: create it, or correct the link.")
        if meant and name_of(link.written) == stem_of(meant[0]) and is_elsewhere(meant[0], link.written):
            return Problem(origin, link.line, f"{shown} leads to {meant[0]}, in another folder.", warning=True)
        return None

    def _is_ambiguous(self, meant: list[str]) -> bool:
        """Pages that no name can tell apart are a problem of their own, and the first stands for them."""
        return len(meant) > 1 and "/" in self._named.name(meant[0])

    def _choice(self, paths: list[str]) -> str:
        names = ", ".join(f"[[{self._named.name(path)}]]" for path in paths[:_NAMESAKES_SHOWN])
        more = f" and {len(paths) - _NAMESAKES_SHOWN:,} more" * (len(paths) > _NAMESAKES_SHOWN)
        return f"can mean {names}{more}: give the folder too."

    def _merge_chain(self, entry: Entry) -> dict[str, Entry]:
        seen = {entry.path: entry}
        while (paths := self._of_kind[Kind.TASK].get(entry.merged_into)) and min(paths) not in seen:
            entry = seen[min(paths)] = self._entries[min(paths)]
        return seen

    def _survivor(self, entry: Entry) -> Entry:
        if not entry.merged_into:
            return entry
        merged = list(self._merge_chain(entry).values())
        names = [task.name for task in merged]
        if merged[-1].merged_into in names:  # A circle: every way into it must end at the same task.
            return min(merged[names.index(merged[-1].merged_into) :], key=lambda task: task.path)
        return merged[-1]

    def _holder(self, key: str, value: str) -> Entry | None:
        holders = (self._survivor(self._entries[path]) for path in self._claimed.get((key, value.casefold()), ()))
        return min(holders, key=lambda entry: (not entry.open, entry.path), default=None)

    def _strangers(self, entry: Entry) -> Iterator[Problem]:
        named = [("muted", name) for name in entry.muted]
        if entry.kind is Kind.PERSON and entry.cover:
            named.append(("cover", entry.cover))
        for key, name in named:
            if not self.person_called(name):
                message = f"{key} has no effect for {name!r}, as nobody is called that: write their page's name."
                yield Problem(entry.path, 1, message, warning=True)

    def _clashes(self, entry: Entry) -> Iterator[Problem]:
        if not self._named.is_unique(entry.name) and entry.name == entry.stem:
            namesakes = (self._entries[path] for path in self._named.of(entry.stem))
            first, *others = sorted(other.path for other in namesakes if other.name == entry.name)
            for path in others:
                yield Problem(path, 1, f"{first} has the same name, and links lead there: rename one of them.")
        if entry.merged_into and self._named.of(self._survivor(entry).merged_into):
            line = next(link.line for link in entry.links if name_of(link.written) == entry.merged_into)
            yield Problem(entry.path, line, "merged_into leads in a circle or to no task: name a task that carries on.")
        for claim in entry.claims:
            key = _key(claim)
            if len(self._claimed[key]) == 1 or not (winner := self._holder(*key)):
                continue
            for rival in map(self._entries.__getitem__, self._claimed[key]):
                if self._survivor(rival).path != winner.path:
                    lost = next(held for held in rival.claims if _key(held) == key)
                    message = (
                        f"{_label(lost)} is also claimed by {winner.name}, which gets it: remove it from one page."
                    )
                    yield Problem(rival.path, lost.line, message)

    def _nearest(self, name: str, kinds: list[Kind]) -> list[str]:
        # Comparing spellings is slow, so a large graph offers only the pages that share words with the name.
        pool = {entry.name: entry for kind in kinds for entry in self.shortlist(kind, name, 200)[0]}
        titled = [other for other, entry in pool.items() if name and name in f"{other} {entry.title.casefold()}"]
        closed = [other for kind in kinds for other in self.names(kind) if other[:5] == name[:5]][:200]
        return list(dict.fromkeys([*get_close_matches(name, {*pool, *closed}), *titled]))[:5]


def is_elsewhere(path: str, reference: str) -> bool:
    """Whether a note or runbook is in other folders than the reference to it gives."""
    return not is_identity(path) and not f"/{place_of(path)}".endswith(f"/{ending_of(address(reference))}")


def _hyphenated(name: str) -> str:
    return name.replace(" ", "-")


def _linked_stems(entry: Entry) -> set[str]:
    return {_hyphenated(name_of(reading)) for link in entry.links for reading in (link.written, link.label) if reading}


def _spellings(entry: Entry) -> set[str]:
    if entry.kind is not Kind.RUNBOOK:
        return set()
    folder = entry.path.split("/")[-2] if entry.stem in _FOLDERS_PAGE else ""
    return set(map(letters, (entry.stem, entry.title, folder))) - {""}


def _key(claim: Claim) -> tuple[str, str]:
    return claim.key, claim.value.casefold()


def _label(claim: Claim) -> str:
    return claim.value if claim.key == SURFACE else f"The {claim.key} id {claim.value}"


def _discard(table: dict[Key, set[str]], keys: set[Key], path: str) -> None:
    for key in keys:
        table[key].remove(path)
        if not table[key]:
            del table[key]
