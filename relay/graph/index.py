"""Everything that is derived from the pages: routing, identities, backlinks, follow-ups and problems."""

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain
from typing import TypeVar

from relay.graph.followups import FollowUp
from relay.graph.names import Kind, address, name_of
from relay.graph.pages import SURFACE, Claim, Entry
from relay.graph.problems import BadEdit, Conflict, NoSuchPage, Problem
from relay.graph.shortlist import Shortlist

Key = TypeVar("Key")


@dataclass(repr=False)
class Index:
    """Its state depends only on the pages that it holds, never on their order of arrival."""

    _entries: dict[str, Entry] = field(default_factory=dict)
    _broken: dict[str, Problem] = field(default_factory=dict)
    _named: dict[str, set[str]] = field(default_factory=dict)
    _claimed: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    _linking: dict[str, set[str]] = field(default_factory=dict)
    _covering: dict[str, set[str]] = field(default_factory=dict)
    _with_follow_ups: set[str] = field(default_factory=set)
    _of_kind: dict[Kind, dict[str, set[str]]] = field(default_factory=lambda: {kind: {} for kind in Kind})
    _listed: dict[Kind, Shortlist] = field(default_factory=lambda: {kind: Shortlist() for kind in Kind})
    _closed: Shortlist = field(default_factory=Shortlist)

    def put(self, path: str, entry: Entry | None, broken: Problem | None = None) -> None:
        """A broken page has both: its last good entry, and what is wrong with it now."""
        self._broken.pop(path, None)
        if broken:
            self._broken[path] = broken
        if old := self._entries.pop(path, None):
            self._remove(old)
        if entry:
            self._add(entry)
        elif old:
            _discard(self._named, {old.name}, path)
            _discard(self._of_kind[old.kind], {old.name}, path)

    def at(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def get(self, name: str) -> Entry | None:
        paths = self._named.get(name_of(name))
        if not paths:
            return None
        ending = f"/{address(name)}"
        return self._entries[min(paths, key=lambda path: (not f"/{address(path)}".endswith(ending), path))]

    def require(self, name: str, kind: Kind | None = None) -> Entry:
        entry = self.get(name)
        if entry and kind in (None, entry.kind):
            return entry
        wanted = name_of(name)
        if kind and (paths := self._of_kind[kind].get(wanted)):
            return self._entries[min(paths)]
        if entry:
            raise NoSuchPage(f"{entry.name} is a {entry.kind}, not a {kind}: name a {kind}'s page.")
        for path, problem in self._broken.items():
            if name_of(path) == wanted:
                raise NoSuchPage(f"A person must repair this page first. {problem}")
        nearest = self._nearest(wanted[:100], [kind] if kind else list(Kind))
        advice = f"the nearest are {', '.join(nearest)}" if nearest else "search for it, or create it"
        raise NoSuchPage(f"There is no {kind or 'page'} called {wanted[:100]!r}: {advice}.")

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

    def backlinks(self, name: str) -> list[tuple[Entry, str]]:
        name = name_of(name)
        found = []
        for entry in (self._entries[path] for path in sorted(self._linking.get(name, ()))):
            if entry.name != name:
                found.append((entry, next((to.reason for to in entry.links if to.target == name and to.reason), "")))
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

    def follow_ups(self) -> Iterable[FollowUp]:
        found: list[FollowUp] = []
        for entry in (self._entries[path] for path in sorted(self._with_follow_ups)):
            task = self._survivor(entry).name
            found += (one if one.task == task else replace(one, task=task) for one in entry.follow_ups)
        return sorted(found, key=lambda follow_up: follow_up.due)

    def problems(self) -> list[Problem]:
        dead = (
            Problem(path, link.line, f"[[{name}]] leads to no page: create it, or correct the link.")
            for name in self._linking.keys() - self._named.keys() - set(map(name_of, self._broken))
            for path in self._linking[name]
            for link in self._entries[path].links
            if link.target == name
        )
        return sorted({*dead, *self.faults(self._entries.keys() | self._broken.keys())})

    def faults(self, paths: Collection[str]) -> set[Problem]:
        """The problems of these pages that can misroute an event or lose a follow-up: all but dead links."""
        found = {self._broken[path] for path in paths if path in self._broken}
        for entry in filter(None, map(self._entries.get, paths)):
            found.update(entry.problems, self._clashes(entry))
        return found

    def admit(self, entry: Entry, alongside: Collection[str] = ()) -> None:
        """Refuse a page's next version if it adds a problem. Those that it already has do not block other edits.

        Pages that change alongside it may be handing it their surfaces.
        """
        old = self._entries.get(entry.path) or Entry(entry.name, entry.kind, entry.path, "")
        if entry.path not in self._entries and (namesake := self.get(entry.name)):
            raise Conflict(f"{namesake.path} already exists: edit it, or choose another name.")
        known = {problem.message for problem in old.problems}
        if fresh := [problem.message for problem in entry.problems if problem.message not in known]:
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
        self._named.setdefault(entry.name, set()).add(path)
        self._of_kind[entry.kind].setdefault(entry.name, set()).add(path)
        for claim in entry.claims:
            self._claimed.setdefault(_key(claim), set()).add(path)
        for link in entry.links:
            self._linking.setdefault(link.target, set()).add(path)
        for alerts in entry.covers:
            self._covering.setdefault(alerts, set()).add(path)
        if entry.follow_ups:
            self._with_follow_ups.add(path)
        if entry.open:
            self._listed[entry.kind].add(entry)
        elif entry.kind is Kind.TASK:
            self._closed.add(entry)

    def _remove(self, entry: Entry) -> None:
        _discard(self._claimed, set(map(_key, entry.claims)), entry.path)
        _discard(self._linking, {link.target for link in entry.links}, entry.path)
        _discard(self._covering, set(entry.covers), entry.path)
        self._with_follow_ups.discard(entry.path)
        if entry.open:
            self._listed[entry.kind].remove(entry)
        elif entry.kind is Kind.TASK:
            self._closed.remove(entry)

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

    def _clashes(self, entry: Entry) -> Iterator[Problem]:
        first, *others = sorted(self._named[entry.name])
        for path in others:
            yield Problem(path, 1, f"{first} has the same name, and links lead there: rename one of them.")
        if entry.merged_into and self._survivor(entry).merged_into in self._named:
            line = next(link.line for link in entry.links if link.target == entry.merged_into)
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


def _key(claim: Claim) -> tuple[str, str]:
    return claim.key, claim.value.casefold()


def _label(claim: Claim) -> str:
    return claim.value if claim.key == SURFACE else f"The {claim.key} id {claim.value}"


def _discard(table: dict[Key, set[str]], keys: set[Key], path: str) -> None:
    for key in keys:
        table[key].remove(path)
        if not table[key]:
            del table[key]
