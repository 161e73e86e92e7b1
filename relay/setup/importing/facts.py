"""One past incident, from labelled values: a row under its header, or what a post-mortem says of itself."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

from relay.core.severity import Severity
from relay.core.text import cut
from relay.graph.names import letters
from relay.graph.text import one_line
from relay.setup.importing.spelling import DATE, ZONE, Spelling, Unclear, When, clock_at_start

Origin: TypeAlias = Literal["row", "post-mortem"]
Fact: TypeAlias = tuple[str, str]
"""A label and its value."""

TIMES = ("started", "detected", "acknowledged", "mitigated", "resolved")
_LABELS = {
    "title": "title name shortdescription summary message subject incident headline description",
    "reference": "reference issuekey number key tinyid id no ref",
    "severity": "severity sev severitylevel priority priorityname impactlevel",
    "status": "status state",
    "private": "private isprivate confidential visibility",
    "commander": "commander lead ic manager",
    "services": "services service servicename servicenames affectedservices affectedservice servicesaffected"
    " impactedservices impactedservice servicesimpacted businessservice components component affectedcomponents"
    " systems system affectedsystems configurationitem cmdbci",
    "customers": "customersaffected affectedcustomers customers customerimpact usersaffected",
    "cause": "cause rootcause rootcauses rootcausecategory",
    "summary": "summary executivesummary tldr overview whathappened description details",
    "fix": "fix resolution resolutionnotes closenotes remediation mitigation recovery solution",
    "zone": "timezone tz",
    "started": "started start impactstarted impactstart outagestart began begin occurred",
    "detected": "detected detection reported declared triggered opened created createdatdate syscreated",
    "acknowledged": "acknowledged ack",
    "mitigated": "mitigated mitigation stable fixed",
    "resolved": "resolved resolution ended end impactended impactend outageend restored recovered closed",
    "date": "dateofincident date day when datetime dateandtime timestamp time",
}
"""The labels of each fact, the best first. Those of a time can end in `at`, `on`, `time` or `date`."""
_TIME_ENDING = re.compile(r"(?:at|on|timestamp|dateandtime|datetime|time|date)$")
_BLANK = re.compile(r"[-\u2013\u2014?]*|n/?a|none|null|nan|unknown|unset|tb[dc]|not set|no priority", re.IGNORECASE)
_CAUSE_CHARS = 120
LEFT_OUT = ". It is left out of the record"


class Skip(Exception):
    """It was read, and is not a past incident."""


@dataclass(eq=False)
class Past:
    origin: Origin
    where: str
    title: str
    times: dict[str, When]
    reference: str = ""
    severity: Severity | None = None
    commander: str = ""
    services: tuple[str, ...] = ()
    customers: str = ""
    cause: str = ""
    sections: dict[str, str] = field(default_factory=dict)
    details: list[Fact] = field(default_factory=list)
    """What it says beyond its record."""
    body: str = ""
    names: str = ""
    """Its title and its file's name as they were written, which may hold a row's reference."""
    marks: list[str] = field(default_factory=list)
    """A page with any of these was made from it."""

    @property
    def first(self) -> When:
        return next(self.times[name] for name in TIMES if name in self.times)

    def mark(self, *parts: object) -> None:
        digest = hashlib.sha256(one_line(" ".join(map(str, parts))).casefold().encode(errors="replace")).hexdigest()
        self.marks.append(f"{self.origin} {digest[:12]}")


@dataclass
class Outcome:
    """Each line begins with a file, and perhaps its row."""

    imported: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    incidents: int = 0
    left_to_server: bool = False


@lru_cache(maxsize=1024)
def meanings(label: str) -> dict[str, int]:
    """The facts that a label can stand for, each with its rank among that fact's labels."""
    label = re.sub(r"^custom field \((.*)\)$", r"\1", label.strip(), flags=re.IGNORECASE)
    key = letters(re.sub(r"\(.*?\)|\[.*?\]|[_ ](?i:utc|gmt)$", "", label)) or "number" * (label == "#")
    key = key.removeprefix("incident") or key
    bare = _TIME_ENDING.sub("", re.sub(r"^(?:date|time)(?:of)?(?=...)", "", key))
    found = {}
    for name, labels in _LABELS.items():
        known = labels.split()
        # By themselves, these words lead a description.
        spellings = [key, bare] if name in TIMES and key not in ("detection", "mitigation", "resolution") else [key]
        if name in TIMES and len(spellings) == 1:
            continue
        if ranks := [known.index(spelling) for spelling in spellings if spelling in known]:
            found[name] = ranks[0]
    return found


class Facts:
    def __init__(self, facts: Sequence[Fact], spelling: Spelling, *, strict: bool) -> None:
        """In a `strict` source, a time that cannot be read stops the incident. Among prose, it gets a note."""
        self._facts = [(label, value) for label, value in facts if not _BLANK.fullmatch(value.strip())]
        self._spelling, self._strict = spelling, strict
        self._used: set[Fact] = set()
        self.notes: list[str] = []

    def of(self, name: str) -> list[Fact]:
        found = (fact for fact in self._facts if name in meanings(fact[0]) and fact not in self._used)
        return sorted(found, key=lambda fact: meanings(fact[0])[name])

    def peek(self, name: str) -> str:
        return next((one_line(value) for _, value in self.of(name)), "")

    def take(self, name: str) -> str:
        value = self.peek(name)
        self._used.update(self.of(name)[:1])
        return value

    def refuse_private(self) -> None:
        for label, value in self.of("private"):
            if letters(value) in ("private", "confidential", "restricted", "true", "yes", "y", "1"):
                raise Skip(f"its {label} is {value.strip()}, and everyone on the team can read the graph")

    def times(self, zone: str = "", day: When | None = None) -> dict[str, When]:
        """`day` is the incident's, and stands for its start if nothing says more."""
        zone, day = self.peek("zone") or zone, day or self.time("date", self.peek("zone") or zone)
        times: dict[str, When] = {}
        for name in TIMES:
            if when := self.time(name, zone, next(reversed(times.values()), day)):
                times[name] = when
        if day and not times.keys() & {"started", "detected"}:
            times["started"] = day
        started, detected = times.get("started"), times.get("detected")
        if started and detected and detected.at and not started.at and detected.day == started.day:
            del times["started"]  # It adds nothing, and would hide the time from which durations can be counted.
        return times

    def time(self, name: str, zone: str = "", after: When | None = None) -> When | None:
        """A time with no date takes that of another column of the same fact, or else the one that it comes `after`."""
        facts = self.of(name)
        clocks = [fact for fact in facts if not DATE.search(fact[1]) and clock_at_start(fact[1].strip())]
        for fact in sorted(facts, key=clocks.__contains__):
            if not (when := self._read(fact, zone, after.day if after else None)):
                continue
            if not when.at and clocks:
                return self._read(clocks[0], zone, when.day) or when
            if fact in clocks and after and after.at and when.at and after.at - when.at > timedelta(hours=12):
                return self._read(fact, zone, after.day + timedelta(days=1))  # It went on past midnight.
            return when
        return None

    def past(self, origin: Origin, where: str, title: str, times: dict[str, When]) -> Past:
        reference = re.sub(r"^#?(\d+)(?:\.0)?$", r"\1", cut(self.take("reference"), 80))
        past = Past(origin, where, cut(title, 200), times, reference, self._severity())
        past.commander, past.customers = self.peek("commander"), cut(self.take("customers"), 1000)
        past.services = tuple(dict.fromkeys(self._services()))
        cause = self.take("cause")
        past.cause = cause if len(cause) <= _CAUSE_CHARS else ""
        past.sections = {"Now": self.take("summary"), "Cause": cause, "Fix": self._fix()}
        past.details = [fact for fact in self._facts if fact not in self._used]
        return past

    def _read(self, fact: Fact, zone: str, day: date | None) -> When | None:
        label, value = fact[0], one_line(fact[1])
        in_label = ZONE.search(label.partition("(")[2]) or re.search(r"(?i)(?<=[_ ])(?:utc|gmt)$", label)
        try:
            when = self._spelling.when(value[:200], in_label[0] if in_label else zone, day)
        except ValueError as why:
            # `Resolved: yes` and `Detected: by a customer` are not meant as times.
            if re.search(r"\d", value) or (self._strict and letters(value) not in ("yes", "no", "true", "false")):
                self._object(fact, why)
            return None
        self._used.add(fact)
        return when

    def _severity(self) -> Severity | None:
        for fact in self.of("severity")[:1]:
            try:
                return self._spelling.severity(one_line(fact[1]))
            except ValueError as why:
                self._object(fact, why)
        return None

    def _services(self) -> Iterator[str]:
        facts = self.of("services")
        for fact in (fact for fact in facts if fact[0] == facts[0][0]):  # Jira repeats a column for each value.
            bare = re.sub(r"\([^()]*\)", "", fact[1])
            self._used.update([fact] if bare == fact[1] else [])
            names = (cut(name.strip(" []'\""), 80) for name in re.split(r"[,;|\n]", bare))
            yield from filter(None, names)

    def _fix(self) -> str:
        """A tracker's resolution is one word, such as `Done`."""
        fact = next((fact for fact in self.of("fix") if len(fact[1].split()) > 1 or letters(fact[0]) == "fix"), None)
        self._used.update([fact] if fact else [])
        return fact[1] if fact else ""

    def _object(self, fact: Fact, why: ValueError) -> None:
        message = f"{one_line(fact[0])} is {cut(fact[1], 60)!r}, and {why}"
        if self._strict or isinstance(why, Unclear):
            raise ValueError(message)
        self.notes.append(f"{message}{LEFT_OUT}")
