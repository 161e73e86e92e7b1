"""What was deployed, noticed, decided, tried and fixed, in order."""

import asyncio
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from relay.core.changes import Change, service_key
from relay.core.text import cut, literal
from relay.graph import Graph, Page, Record
from relay.graph.dates import read_moment
from relay.incident import theories
from relay.incident.alerts.storms import Firing, Storms
from relay.incident.changes.record import Changes
from relay.incident.changes.wording import change_line
from relay.incident.decisions import DECISIONS

MOST_CHANGES, MOST_ALERTS = 20, 10
JUST_BEFORE, SUSPECT, NAMED = timedelta(hours=1), timedelta(days=1), timedelta(days=14)
"""How far back a change counts: any of the incident's services', the last of each, and one that its page names."""
_ITEM = re.compile(r"^(?! {2})(?: ?(?:[-*+]|\d{1,3}[.)]) +)?(\S.*(?:\n {2,}\S.*)*)", re.MULTILINE)
_DAY = r"\d{4}-\d\d-\d\d"
_ZONE = r" ?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?\b| ?Z\b| ?\+\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:?\d\d"
"""Without seconds, `09:05-09:20` is a span and not an offset."""
_TIME = rf"\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[ap]m\b)?(?:{_ZONE})?"
_STAMP = re.compile(rf"[*`\[]*(?P<day>{_DAY})?(?:[T ,]*(?P<time>{_TIME}))?[*`\]]*[ :,\u2013\u2014-]*(?:\*\* )?", re.I)
_NOTE = re.compile(rf"^ +- (?P<day>{_DAY}), (?P<status>[a-z ]+): (?P<evidence>.*)", re.MULTILINE)
_MILESTONES = ("started", "detected", "acknowledged", "mitigated")


class Row(NamedTuple):
    at: datetime
    kind: Literal["change", "alert", "milestone", "note", "theory", "decision"]
    text: str
    timed: bool = True
    """If not, only its day is known."""

    @property
    def line(self) -> str:
        return f"- {self.at:%Y-%m-%d}{f' {self.at:%H:%M} UTC' if self.timed else ''}: {self.text}"


@dataclass(frozen=True)
class Timeline:
    graph: Graph
    changes: Changes
    storms: Storms

    async def of(self, page: Page, until: datetime, *, resolved: bool = True) -> list[Row]:
        """Alerts and changes are those up to `until`, which is when it was resolved, if it was."""
        record = page.entry.record
        written, commits = await asyncio.gather(self._when_written(page), self.graph.history(page.entry.name, 1000))
        opened = min((commit.at for commit in commits), default=until).astimezone(UTC)
        firings = self.storms.firings(page.entry, record.began or opened, until)
        began = min([record.began or opened, *(firing.fired for firing in firings)])
        marks = [_milestone(record, name, at) for name in _MILESTONES if (at := getattr(record, name))]
        # The page of an incident that was written up afterwards says nothing of when it was reported.
        if not (record.detected or firings or page.entry.imported or opened > until):
            marks.append(Row(opened, "milestone", "**Reported**"))
        decided = _noted(page.section(DECISIONS), written, opened)
        rows = [
            *map(_change_row, self._changes(page, firings, began, until)),
            *_alert_rows(firings),
            *marks,
            *_noted(page.section("Timeline"), written, opened),
            *_theory_rows(page, written),
            *(row._replace(kind="decision", text=f"Decided: {row.text}") for row in decided),
            *[_milestone(record, "resolved", until)] * resolved,
        ]
        # By the minute, as pages are written. Within one, causes come before effects.
        rows = [row._replace(at=row.at.astimezone(UTC).replace(second=0, microsecond=0)) for row in rows]
        return sorted(dict.fromkeys(rows), key=lambda row: row.at)

    def _changes(self, page: Page, firings: list[Firing], began: datetime, until: datetime) -> list[Change]:
        task, text = page.entry, page.body.casefold()
        names = (*task.record.services, *(one.partition("/")[0] for one in task.covers), *(f.service for f in firings))
        services, words = set(filter(None, map(service_key, names))), f"-{service_key(page.text)}-"

        def is_named(change: Change) -> bool:
            signs = (change.revision[:7] if len(change.revision) >= 40 else change.revision, change.url, change.summary)
            return any(
                len(sign) > 5 and re.search(rf"(?<!\w){re.escape(sign.casefold())}(?!\w{{1,2}}\b)", text)
                for sign in signs
            )

        def is_ours(service: str) -> bool:
            return service in services if services else bool(service) and f"-{service}-" in words

        named, during, last = [], [], {}
        for change in self.changes.between(began - NAMED, until):
            if is_named(change):
                named.append(change)
            if not is_ours(service := service_key(change.service)):
                continue
            if change.at > began - JUST_BEFORE:
                during.append(change)
            if began - SUSPECT <= change.at <= began:
                last[service] = change
        return list(dict.fromkeys([*named[::-1], *last.values(), *during]))[:MOST_CHANGES]

    async def _when_written(self, page: Page) -> dict[str, datetime]:
        """By line, without its margins."""
        path = page.entry.path
        if incident := self.graph.private.holding(path):
            changes = incident.kept[path].changes
            return {line[1:].strip(): commit.at for commit, diff in changes for line in re.findall(r"(?m)^\+.*", diff)}
        arguments = ("blame", "--line-porcelain", "HEAD", "--", path)
        blame = await asyncio.to_thread(self.graph.repository.git, *arguments, ok=(0, 128))  # Not committed yet.
        lines = re.findall(r"(?m)^author-time (\d+)\n(?:[^\t].*\n)*\t(.*)", blame.decode(errors="replace"))
        return {line.strip(): datetime.fromtimestamp(int(seconds), UTC) for seconds, line in lines}


def _milestone(record: Record, name: str, at: datetime) -> Row:
    return Row(at, "milestone", f"**{name.capitalize()}**", timed=name not in record.days_only)


def _change_row(change: Change) -> Row:
    words = change_line(replace(change, actor="")).partition(" UTC ")[2]
    return Row(change.at, "change", re.sub("[a-z]", lambda letter: letter[0].upper(), words, count=1))


def _alert_rows(firings: list[Firing]) -> Iterator[Row]:
    kinds: dict[tuple[str, str], list[Firing]] = {}
    for firing in sorted(firings, key=lambda firing: firing.fired):
        kinds.setdefault((firing.name, firing.service), []).append(firing)
    for (name, service), alike in list(kinds.items())[:MOST_ALERTS]:
        what = literal(cut(name, 120)) + f" on {literal(service)}" * bool(service)
        yield Row(alike[0].fired, "alert", f"Alert fired: {what}" + f" ({len(alike)} times)" * (len(alike) > 1))
        if len(cleared := [firing.cleared for firing in alike if firing.cleared]) == len(alike):
            yield Row(max(cleared), "alert", f"Alert cleared: {what}")
    if rest := list(kinds.values())[MOST_ALERTS:]:
        yield Row(rest[0][0].fired, "alert", f"{len(rest)} more kinds of alert fired from here on")


def _noted(section: str, written: Mapping[str, datetime], latest: datetime) -> Iterator[Row]:
    """An item is dated by the stamp that it begins with, or else by when it was written."""
    stamped = False
    for item in _ITEM.finditer(section):
        text, noted = " ".join(item[1].split()), written.get(item[0].partition("\n")[0].strip(), latest)
        if text.startswith(("#", "<!--")):
            continue
        stamp, row = _STAMP.match(text), Row(noted, "note", text)
        assert stamp  # Every part of it is optional.
        # After a time, capitals are a zone that only people can read, such as CET.
        if (stamp["day"] or stamp["time"]) and not re.match(r"[A-Z]{1,3}[SDE]T\b", rest := text[stamp.end() :]):
            with suppress(ValueError):
                if stamp["time"]:
                    day = stamp["day"] or f"{latest if stamped else noted:%Y-%m-%d}"
                    row = Row(read_moment(f"{day} {stamp['time']}"), "note", rest)
                    if not stamp["day"] and stamped and latest - row.at > timedelta(hours=12):  # Past midnight.
                        row = row._replace(at=row.at + timedelta(days=1))
                else:
                    row = _on(stamp["day"], noted, rest)
                stamped = True
        latest = row.at
        yield row


def _on(day: str, noted: datetime | None, text: str) -> Row:
    if noted and f"{noted.astimezone(UTC):%Y-%m-%d}" == day:
        return Row(noted, "note", text)
    return Row(read_moment(day, end_of_day=True), "note", text, timed=False)


def _theory_rows(page: Page, written: Mapping[str, datetime]) -> Iterator[Row]:
    for theory in theories.theories_of(page).values():
        status = ""
        for note in _NOTE.finditer(theory[0]):
            if status != (status := note["status"]):
                text = f"{status.capitalize()}: {theory['claim']}" + f" ({note['evidence']})" * (status != "suspected")
                with suppress(ValueError):
                    yield _on(note["day"], written.get(note[0].strip()), text)._replace(kind="theory")
