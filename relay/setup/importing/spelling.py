"""Dates and severities as other tools and teams write them. What could mean two things is refused."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from relay.core.severity import Severity
from relay.graph.dates import read_moment, read_zone, written
from relay.graph.names import letters

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DATE = re.compile(
    rf"""(?<![^\W_])(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{{0,3}}day|s|rs?)?\.?,?\ )?(?:
        (?P<iso>(?:19|20)\d\d(?P<gap>[-/._]\ ?|\ )\d\d?(?P=gap)\d\d?|(?:19|20)\d\d[01]\d[0-3]\d)
        | (?P<first>\d\d?)(?P<mark>[-/.]\ ?)(?P<second>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d|\d\d(?![.]\d))
        | (?P<day>\d\d?)(?:st|nd|rd|th|\.)?(?:\ of)?[-/_\ ]?(?P<month>{_MONTH})
            \.?,?[-/_\ ]?(?P<its_year>(?:19|20)\d\d|\d\d(?!:))
        | (?P<worded>{_MONTH}\.?[-_\ ]\d\d?(?:st|nd|rd|th)?,?[-_\ ](?:19|20)\d\d)
    )(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
CLOCK = re.compile(
    r"(?:\d\d?(?:[:.h]\d\d(?::\d\d(?:[.,]\d+)?)?)? ?[ap]\.?m\b\.?"
    r"|\d\d?[:.h]\d\d(?::\d\d(?:[.,]\d+)?)?|\d{6}|\d{4})(?![\d:])",
    re.IGNORECASE,
)
_HOURS_EAST = {
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
"""CST, IST and BST each mean several zones."""
_REGIONS = {"PT": "America/Los_Angeles", "ET": "America/New_York"}
ZONE = re.compile(
    r"(?i:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?(?!\w)|Z\b|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?(?![\d:])"
    r"|[A-Z][a-z]+(?:/[A-Z][A-Za-z_]+){1,2}|[A-Z]{1,4}T\b|MSK\b"
)
_BETWEEN = re.compile(r"[\s,:@(~_-]*(?:(?:at|from|around|about|approx\w*\.?) )?~?", re.IGNORECASE)
_LEVEL = re.compile(r"(?:\b(?:sev(?:erity)?|p|s|priority|level)[ _:-]*|^)([0-5])(?:\.0)?(?![\w.%])", re.IGNORECASE)
_WORDS = {
    **dict.fromkeys(("critical", "blocker", "highest", "urgent", "emergency"), Severity.SEV1),
    **dict.fromkeys(("major", "high"), Severity.SEV2),
    **dict.fromkeys(("minor", "medium", "moderate"), Severity.SEV3),
    **dict.fromkeys(("low", "lowest", "trivial", "informational", "info"), Severity.SEV4),
}


class Unclear(ValueError):
    """An option would settle it, so the incident waits for that instead of being imported without."""


class When(NamedTuple):
    day: date
    """As it was written, in whichever zone."""
    at: datetime | None = None
    clock: str = ""

    @property
    def text(self) -> str:
        return written(self.at) if self.at else self.day.isoformat()


@dataclass(frozen=True)
class Spelling:
    day_first: bool | None = None
    zone: tzinfo = UTC
    severities: Mapping[str, Severity] = field(default_factory=dict)

    @classmethod
    def given(cls, day_first: bool | None, zone: str, severities: Iterable[str]) -> "Spelling":
        pairs = [pair.rpartition("=") for pair in severities]
        if not all(word for word, *_ in pairs):
            raise ValueError("--severity takes a word and its meaning, such as major=sev1")
        return cls(day_first, read_zone(zone), {letters(word): Severity.read(level) for word, _, level in pairs})

    def settled_by(self, texts: Iterable[str]) -> "Spelling":
        """One 25/03/2026 says how the file's other dates are meant, unless another says the opposite."""
        orders = set()
        for found in (found for text in texts for found in DATE.finditer(text) if found["first"]):
            first, second = int(found["first"]), int(found["second"])
            # 25/03/26 may have its year first.
            if min(first, second) <= 12 < max(first, second) <= 31 and (second > 12 or len(found["year"]) == 4):
                orders.add(first > 12)
        return replace(self, day_first=orders.pop()) if self.day_first is None and len(orders) == 1 else self

    def severity(self, text: str) -> Severity:
        word = next(iter(re.findall(r"[^\W_]+", text.casefold())), "")
        if given := self.severities.get(letters(text)) or self.severities.get(word):
            return given
        if level := _LEVEL.search(text):
            return self.severities.get(letters(level[0])) or Severity(f"sev{min(max(int(level[1]), 1), 4)}")
        if word in _WORDS:
            return _WORDS[word]
        if len(text.split()) > 3:
            raise ValueError("it names no severity")
        raise Unclear(f"it is no severity that Relay knows: add --severity '{text}=sev3', with the level that it means")

    def day(self, found: re.Match[str]) -> date:
        if found["first"]:
            first, second, year = int(found["first"]), int(found["second"]), found["year"]
            day_first = self.settled_by([found[0]]).day_first
            if day_first is None and (first != second or len(year) == 2):
                raise Unclear("it could be day first or month first: add --dates day-first or --dates month-first")
            text = f"{_year(year)}-{second}-{first}" if day_first else f"{_year(year)}-{first}-{second}"
        elif found["day"]:
            text = f"{found['day']} {found['month']} {_year(found['its_year'])}"
        else:
            text = re.sub(r"[-/._ ]+", "-", found["iso"]) if found["iso"] else re.sub("[-_]", " ", found["worded"])
        try:
            return read_moment(text).date()
        except ValueError:
            order = "" if self.day_first is None else f", with the {'day' if self.day_first else 'month'} first"
            raise ValueError(f"it is not in the calendar{order * bool(found['first'])}") from None

    def when(self, text: str, zone: str = "", day: date | None = None) -> When:
        """The first moment in the text. `zone` and `day` are what stands elsewhere for one that gives neither."""
        text = text.replace("\N{MINUS SIGN}", "-")
        if re.fullmatch(r"1\d{9}(?:\d{3})?(?:\.\d+)?", text):
            at = datetime.fromtimestamp(int(text[:10]), UTC)
            return When(at.date(), at, text[:10])
        if found := DATE.search(text):
            day, rest = self.day(found), text[found.end() :]
            clock = clock_at_start(rest) or clock_at_start(text[: found.start()])
            if not clock and re.match(r"\W*T?\d", rest) and not DATE.search(rest):
                raise ValueError("its time cannot be read: write it like 14:30")
        elif not (day and (clock := clock_at_start(text)) and not clock[0].isdigit()):
            serial = re.fullmatch(r"[345]\d{4}(?:[.,]\d+)?", text)
            advice = "format the column as dates, and save it again" if serial else "write it like 2026-03-14 09:30"
            raise ValueError(f"it is not a date with a year: {advice}")
        if not clock:
            return When(day)
        after = clock.string[clock.end() :].lstrip(" (")
        named = ZONE.match(after) or ZONE.search(re.sub(r"[+-]\d", "", after))
        return self._moment(day, clock[0], named[0] if named else zone)

    def _moment(self, day: date, clock: str, zone: str) -> When:
        try:
            hour = read_moment(f"{day} {clock.replace(',', '.')}").time()
        except ValueError:
            raise ValueError(f"{clock} is not a time of day") from None
        at = datetime.combine(day, hour, self._zone(zone, day))
        if at.utcoffset() != at.replace(fold=1).utcoffset():
            raise Unclear("the clocks changed at that hour: write its offset, such as +01:00")
        return When(day, at.astimezone(UTC), f"{hour:%H:%M}")

    def _zone(self, name: str, day: date) -> tzinfo:
        if not name or (name.isalpha() and name == datetime.combine(day, time(12), self.zone).tzname()):
            return self.zone
        if name in _HOURS_EAST:
            return timezone(timedelta(hours=_HOURS_EAST[name]))
        try:
            return read_zone(_REGIONS.get(name, name))
        except ValueError:
            raise Unclear(f"{name} is not one zone that Relay knows: add --timezone, such as Europe/London") from None


def clock_at_start(text: str) -> re.Match[str] | None:
    between = _BETWEEN.match(text.replace("T", " ", 1) if text.startswith("T") else text)
    return CLOCK.match(text, between.end()) if between else None


def _year(text: str) -> str:
    return text if len(text) == 4 else f"20{text}"
