"""What changed, and which commit is suspect? The one answer for the desk, the first look and the tool."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from relay.code import Candidate, Findings, Scope, Suspect, Tree
from relay.code.locate.terms import words
from relay.core.changes import Change, ChangeKind, service_key
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.incident.changes.deploys import Deploy, Deploys
from relay.incident.changes.services import Service
from relay.incident.changes.shipping import ROLLOUT, WINDOW, Shipped, Shipping, by_commit_times

JUST_BEFORE = timedelta(hours=1)
REPORT_CHARS = 50_000
FILES_SEARCHED = 3
"""For the name of a flag or setting."""

_NEVER = datetime.max.replace(tzinfo=UTC)
_KEY = re.compile(r"\b(?:[^\W\d_]{2,}+(?:[-_.][^\W_]++)+|[a-z]++(?:[A-Z][a-z]++)+)")
_COMMON = words(
    "the and for from with that this was were has have not but are all any our new now off its into when after since "
    "turned changed updated enabled disabled added removed set flag flags config setting strategy variants deploy "
    "deployed released production prod service alert firing critical warning error errors failing high"
).keys()


class Verdict(StrEnum):
    SUSPECTED = "suspected"  # What a commit or a change did ties it to the report.
    COINCIDENT = "coincident"  # Something went live just before, and only its time speaks against it.
    UNEXPLAINED = "unexplained"  # No change explains this.
    UNKNOWN = "unknown"  # The commits could not be ranked, so that cannot be said.


@dataclass(frozen=True)
class Recent:
    change: Change
    tie: str
    """How its content bears on the report, if it does."""
    just_before: bool
    too_late: bool
    rollback: bool


@dataclass(frozen=True)
class Lead:
    suspect: Suspect
    """The commit, with its reasons, author, time and pull request."""
    deploy: Change | None
    """The one that shipped it. None where commit times stand in."""
    rolled_back: Change | None = None


@dataclass(frozen=True)
class WhatChanged:
    onset: datetime
    onset_known: bool
    """If not, `onset` is when the question was asked."""
    service: Service | None
    changes: list[Recent]
    """Production's, of every service, from a week before the onset until now. The most telling first."""
    suspects: list[Lead]
    """The commits that went live in that week, the likeliest first."""
    files: list[Candidate]
    """The likely files, by the same evidence."""
    by_commit_times: list[str]
    """The repositories for which no deploy is known."""
    caveats: list[str]
    """Sentences, as plain text."""
    ranked: bool = True

    @property
    def verdict(self) -> Verdict:
        if any(lead.suspect.strength for lead in self.suspects) or any(recent.tie for recent in self.changes):
            return Verdict.SUSPECTED
        if not self.ranked:
            return Verdict.UNKNOWN
        recent = self.just_landed or any(recent.just_before for recent in self.changes)
        return Verdict.COINCIDENT if recent else Verdict.UNEXPLAINED

    @property
    def just_landed(self) -> list[Lead]:
        """Where commit times stand in for deploys, the commits of the hour before."""
        return [lead for lead in self.suspects if not lead.deploy and lead.suspect.landed >= self.onset - JUST_BEFORE]


@dataclass(frozen=True)
class Inquiry:
    deploys: Deploys
    clock: Clock

    async def what_changed(
        self,
        report: str,
        *,
        service: str = "",
        onset: datetime | None = None,
        heads: Mapping[str, str] | None = None,
        files: int = 8,
    ) -> WhatChanged:
        """`heads` are the turn's. If the code cannot be ranked, the changes still come, and a caveat says why."""
        now, record, report = self.clock.now(), self.deploys.changes, report[:REPORT_CHARS]
        began = min(onset or now, now).astimezone(UTC)
        if began.year < 1971:
            raise RelayError(f"The onset {began:%Y-%m-%d} is too long ago: check its year.")
        everywhere = record.between(began - WINDOW, now, everywhere=True)
        changes = [change for change in everywhere if record.is_production(change.environment)]
        asked = await self.deploys.services.find(service, self.deploys.branches()) if service.strip() else None
        windows, findings, caveats = dict[str, Shipped](), Findings([], []), list[str]()
        try:
            windows = await self._windows(changes, began, onset is not None, asked, heads)
            findings = (
                await self._rank(report, windows, began, onset is not None, asked, files) if windows else findings
            )
        except RelayError as error:
            caveats.append(str(error))
        caveats += (f"{name} could not be fetched." for name in self.deploys.library.unavailable())
        ranked = not caveats
        caveats += (caveat for window in windows.values() for caveat in window.caveats)
        if others := Counter(
            change.environment for change in everywhere if not record.is_production(change.environment)
        ):
            names = ", ".join(name for name, _ in others.most_common(3))
            caveats.append(f"{others.total()} change(s) outside production ({names}) are left out.")
        rollbacks = {change for window in windows.values() for change in window.rollbacks}
        ties = await _Ties.of(report, asked, findings.files if changes else [])
        recent = await asyncio.to_thread(
            lambda: [ties.weigh(each, began, rollback=each in rollbacks) for each in changes]
        )
        recent = _most_telling_first(recent, began, service)
        leads = [_lead(each, windows[each.tree.name]) for each in findings.suspects if not each.ruled_out]
        untimed = [name for name, window in windows.items() if window.commits is None]
        return WhatChanged(began, onset is not None, asked, recent, leads, findings.files, untimed, caveats, ranked)

    async def _windows(
        self,
        changes: list[Change],
        onset: datetime,
        known: bool,
        asked: Service | None,
        heads: Mapping[str, str] | None,
    ) -> dict[str, Shipped]:
        earlier = self.deploys.changes.last_deploys(onset - WINDOW - timedelta.resolution)
        deploys = await self.deploys.placed([*earlier, *(each for each in changes if each.kind is ChangeKind.DEPLOY)])
        name = asked.name if asked else ""
        reading = heads or await self.deploys.heads(name)

        async def window(branch: Tree) -> Shipped:
            here = [deploy for deploy in deploys if deploy.repository == branch.name]
            if not _tell_of(here, branch, asked, onset):
                return await asyncio.to_thread(by_commit_times, branch, onset)
            shipping = Shipping(branch, here, await self.deploys.known_in(branch.name, here), onset, known)
            return await asyncio.to_thread(shipping.window, reading.get(branch.name, branch.commit), name)

        return {branch.name: await window(branch) for branch in self.deploys.branches()}

    async def _rank(
        self, report: str, windows: dict[str, Shipped], onset: datetime, known: bool, asked: Service | None, files: int
    ) -> Findings:
        code = self.deploys.library.at({name: window.head for name, window in windows.items()})
        live: dict[str, datetime] = {}
        for window in windows.values():
            live |= dict.fromkeys(window.held_back, _NEVER)
            live |= {sha: shipment.deploy.change.at for sha, shipment in (window.commits or {}).items()}
        scope = Scope(
            since={name: window.since for name, window in windows.items()},
            onset=onset,
            onset_known=known,
            grace=ROLLOUT,
            live=live,
        )
        scope = replace(scope, service=asked.name, paths=asked.places) if asked else scope
        return await code.suspects(report, scope, files=files)


@dataclass(frozen=True)
class _Ties:
    """What links a flag's or a setting's change to the report. A deploy is judged by its commits too."""

    report: str
    terms: set[str]
    code: dict[str, str]

    @classmethod
    async def of(cls, report: str, service: Service | None, files: Sequence[Candidate]) -> "_Ties":
        code = {file.path: "\n".join(await file.tree.read(file.path)) for file in files[:FILES_SEARCHED]}
        return cls(
            report.casefold(), words(report).keys() - _COMMON - words(service.name if service else "").keys(), code
        )

    def weigh(self, change: Change, onset: datetime, *, rollback: bool) -> Recent:
        late = change.at > onset + ROLLOUT
        return Recent(
            change, "" if late else self._tie(change), not late and change.at >= onset - JUST_BEFORE, late, rollback
        )

    def _tie(self, change: Change) -> str:
        keys = [key for key in _KEY.findall(change.summary) if service_key(key) != service_key(change.service)]
        for key in keys if change.kind is not ChangeKind.DEPLOY else ():
            if key.casefold() in self.report:
                return f"the report names {key}"
            if path := next((path for path, text in self.code.items() if key in text), ""):
                return f"{path}, a likely file, uses {key}"
        terms = self.terms - words(change.service).keys()
        shared = [word for word in re.findall(r"[^\W\d_]{3,}", change.summary) if not terms.isdisjoint(words(word))]
        shared = list(dict.fromkeys(map(str.lower, shared)))
        # One word can match by chance, unless it is in a flag's name.
        in_name = change.kind is ChangeKind.FLAG and any(word in key.lower() for word in shared for key in keys)
        enough = len(shared) > 1 or in_name
        return f"the report also speaks of {', '.join(shared[:3])}" if enough else ""


def _tell_of(deploys: Sequence[Deploy], branch: Tree, asked: Service | None, onset: datetime) -> bool:
    """Not if the record begins after the onset, or holds only the repository's other services."""
    known = [deploy.service for deploy in deploys if deploy.change.at <= onset + ROLLOUT]
    if asked and asked.repository == branch.name and asked.paths:
        return any(service.ships({service_key(asked.name)}) for service in known)
    return bool(known)


def _lead(suspect: Suspect, window: Shipped) -> Lead:
    shipment = (window.commits or {}).get(suspect.commit.sha)
    return Lead(suspect, shipment.deploy.change, shipment.rolled_back) if shipment else Lead(suspect, None)


def _most_telling_first(changes: list[Recent], onset: datetime, service: str) -> list[Recent]:
    """The service's own last change is never crowded out by the others' deploys."""

    def is_own(recent: Recent) -> bool:
        return bool(service) and service_key(recent.change.service) == service_key(service)

    last = next((recent for recent in reversed(changes) if is_own(recent) and not recent.too_late), None)

    def order(recent: Recent) -> tuple[object, ...]:
        gap = abs(recent.change.at - onset)
        return not recent.tie, recent is not last, not recent.just_before, not is_own(recent), gap

    return sorted(changes, key=order)
