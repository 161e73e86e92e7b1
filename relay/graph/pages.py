"""A page, and the entry that the index keeps for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

from relay.core.limits import PAGE_BYTES, PAGE_RESERVE_BYTES
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.graph.commitments import EXAMPLE, FOLLOW_UPS, SECTION, Commitment, items, strays
from relay.graph.conflicts import MARKERS, conflict_line
from relay.graph.dates import is_only_a_day, read_moment
from relay.graph.frontmatter import FrontMatter, read_front_matter, texts
from relay.graph.hours import Hours
from relay.graph.links import Link, links_in
from relay.graph.names import Kind, kind_of, name_of, stem_of
from relay.graph.problems import BrokenPage, Problem
from relay.graph.record import NO_RECORD, Record, read_record
from relay.graph.shortlist import words_of
from relay.graph.text import LEVEL, Outline, is_relays_title, line_at, normalise, one_line, outline, title_key

LOGIN = "github"
"""The key of the login by which CODEOWNERS and commits name a person."""
ID_KEYS = ("slack", "linear", "email", LOGIN)
_USER_ID = "_user_id"
SURFACE = "surface"
FILE_BYTES = PAGE_BYTES + PAGE_RESERVE_BYTES
TOO_LARGE = f"The page is larger than {PAGE_BYTES:,} bytes: move its older parts to another page."
_CLOSED = frozenset({"resolved", "closed", "done", "merged", "cancelled", "canceled"})
_SUMMARY_CHARS = 160
_SURFACE_KEY = re.compile(r"[\w-]+:[\w-]+:\S+")
_BULLET = re.compile(r"^[ \t]*[-*+] ", re.MULTILINE)
_DECORATION = re.compile(
    r"(?:\s++|<!--(?s:.)*?-->|%%(?s:.)*?%%"
    r"|(?:\[\[_TOC_\]\]|\[TOC\]|[*_#\t ]*+(?:Table of )?Contents[*_:]*+|\[?!\[.*[])]|(?:#[^\W\d][\w/-]*+ *+)++)"
    r"[ \t]*+$)*+",
    re.IGNORECASE | re.MULTILINE,
)
"""What wikis put above a page's first words: comments, a table of contents, pictures and tags."""
_TITLE = re.compile(r"#[ \t]++(.++)|([^#\n].*+)\n={3,}[ \t]*$", re.MULTILINE)
_RULE, _FIELD = r"[ \t]*+[-\u2013\u2014]++[ \t]*+\n", r"[ \t]*+[a-z_]++:(?: .*+)?\n"
_UNREAD_FRONT_MATTER = re.compile(
    rf"(?:\+\+\+|;;;|---(?:toml|json|yaml))[ \t]*\n|\s*+(?:# .*+\n\s*+)?(?:{_RULE}{_FIELD}|(?:{_FIELD})++{_RULE})"
)
"""In another language, under the title, or with a line of dashes that is missing, indented or autocorrected."""


def id_key(platform: str) -> str:
    """The front matter's key for a person's id there."""
    return platform if platform in ID_KEYS else platform + _USER_ID


class Claim(NamedTuple):
    """Something that only one page may hold: a surface, or a platform's id."""

    key: str
    value: str
    line: int


class ServiceFields(NamedTuple):
    """What a note says of the services that it describes. With no names, the service has the note's."""

    names: tuple[str, ...]
    repository: str
    paths: tuple[str, ...]
    owners: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """Its stem. In the index, a note or runbook that shares it has as many folders before it as set it apart."""
    kind: Kind
    path: str
    title: str
    summary: str = ""
    words: str = ""
    """The stems by which a shortlist finds it, with spaces between them."""
    now_checksum: int = 0
    """Of a task's Now, whose opening alone is the summary."""
    status: str = ""
    role: str = ""
    ids: dict[str, str] = field(default_factory=dict, hash=False)
    surfaces: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    """The services and alerts that a task answers for, in lower case."""
    merged_into: str = ""
    commitments: tuple[Commitment, ...] = ()
    """The open ones."""
    links: tuple[Link, ...] = ()
    claims: tuple[Claim, ...] = ()
    record: Record = NO_RECORD
    imported: tuple[str, ...] = ()
    """The marks of the rows and files that `relay import` made it from."""
    muted: tuple[str, ...] = ()
    """Who wishes to hear no more of this task."""
    hours: Hours | None = None
    away_until: datetime | None = None
    """The start of the day on which a person is back, where they live."""
    cover: str = ""
    service: ServiceFields | None = None
    problems: tuple[Problem, ...] = ()
    """What is wrong with the page by itself, short of being broken."""
    private: bool = False
    """It belongs to a private incident, and is not in git."""

    @property
    def deadlines(self) -> list[Commitment]:
        return [each for each in self.commitments if each.due]

    @property
    def is_incident(self) -> bool:
        return bool(self.record.severity) and not self.merged_into

    @property
    def is_live(self) -> bool:
        return self.is_incident and self.open and not self.record.resolved

    @property
    def stem(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def open(self) -> bool:
        return self.status not in _CLOSED and not self.merged_into


@dataclass(frozen=True)
class Page:
    entry: Entry
    text: str

    @cached_property
    def _matter(self) -> FrontMatter:
        return read_front_matter(self.text)

    @cached_property
    def _outline(self) -> Outline:
        return outline(self.text, self._matter.body_start)

    @property
    def fields(self) -> dict[str, Any]:
        return self._matter.fields

    @property
    def body(self) -> str:
        return self.text[self._matter.body_start :]

    def section(self, title: str) -> str:
        return _section(self.text, self._outline, title)

    def headings(self) -> list[str]:
        return [title for title, *_ in self._outline.headings]

    def under(self, title: str) -> str:
        """For showing only: unlike a section, a subheading can come from text that was put on the page."""
        if found := self.section(title):
            return found
        key, later = title_key(title), iter(self._outline.headings)
        for name, start, _, level in later:
            if title_key(name) == key:
                end = next((begins for _, _, begins, depth in later if depth <= level), len(self.text))
                return self.text[start:end].strip("\n").rstrip()
        return ""

    def sections(self) -> list[tuple[str, str]]:
        found = [(title, self.text[start:end].strip("\n").rstrip()) for title, start, end, *_ in self._outline.sections]
        return [(title, text) for title, text in found if title or text]


def decode(saved: bytes) -> str:
    if len(saved) > FILE_BYTES:
        raise BrokenPage(1, TOO_LARGE)
    try:
        text = saved.decode()
    except UnicodeDecodeError as error:
        raise BrokenPage(saved.count(b"\n", 0, error.start) + 1, "The page is not UTF-8: save it as UTF-8.") from None
    if "\0" in text:
        raise BrokenPage(line_at(text, text.index("\0")), "The page holds a NUL character: save it as UTF-8 text.")
    return text


def prose_bytes(text: str) -> int:
    """A page's size without its front matter and commitments."""
    start = read_front_matter(text).body_start
    layout = outline(text, start)
    owed = (text[section.heading : section.end] for title in (SECTION, FOLLOW_UPS) for section in layout.named(title))
    return len(text[start:].encode()) - len("".join(owed).encode())


def commitments_of(page: Page) -> list[Commitment]:
    """The closed ones too."""
    read = (item.read for item in items(page.text, page._outline, page.entry.name))
    return [each for each in read if isinstance(each, Commitment)]


def parse(path: str, saved: bytes) -> Page:
    text = normalise(decode(saved))
    if line := conflict_line(text):
        raise BrokenPage(line, MARKERS)
    if len(saved) > PAGE_BYTES and prose_bytes(text) > PAGE_BYTES:
        raise BrokenPage(1, TOO_LARGE)
    if not set("[]|#").isdisjoint(path.rpartition("/")[2]):
        raise BrokenPage(1, "No link can name this page: rename it without [, ], | or #.")
    return Page(_Reading(path, text).entry(), text)


class _Reading:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text
        self._name, self._kind = stem_of(path), kind_of(path)
        self._matter = read_front_matter(text)
        self._outline = outline(text, self._matter.body_start)
        self._problems: list[Problem] = []

    def entry(self) -> Entry:
        is_task = self._kind is Kind.TASK
        surfaces = list(self._surfaces()) if is_task else []
        ids = list(self._ids()) if self._kind is Kind.PERSON else []
        hours = self._hours() if self._kind is Kind.PERSON else None
        merged_into = name_of(self._field("merged_into")) if is_task else ""
        links = list(links_in(self._text, self._outline))
        if merged_into and all(link.target != merged_into for link in links):
            links.insert(0, Link(merged_into, "merged into it", self._line("merged_into"), merged_into))
        commitments = tuple(dict.fromkeys(self._commitments())) if is_task else ()
        heading, text_start = self._opening()
        if not self._matter.body_start and _UNREAD_FRONT_MATTER.match(self._text):
            message = "This front matter is not read: write it as YAML, first on the page, between lines of only ---."
            self._report(1, message, warning=True)
        title = self._field("title") or self._field("name") or heading or self._path.rpartition("/")[2][:-3]
        summary = self._summary(text_start)
        return Entry(
            name=self._name,
            kind=self._kind,
            path=self._path,
            title=title,
            summary=summary,
            words=words_of(self._path, title, summary),
            now_checksum=crc32(_section(self._text, self._outline, "Now").encode()) if is_task else 0,
            status=self._field("status").casefold(),
            role=self._field("role"),
            ids={claim.key: claim.value for claim in ids},
            surfaces=tuple(claim.value for claim in surfaces),
            covers=self._covers() if is_task else (),
            merged_into=merged_into,
            commitments=commitments,
            links=tuple(links),
            claims=(*surfaces, *ids),
            record=self._record() if is_task else NO_RECORD,
            imported=tuple(texts(self._matter.fields.get("imported"))) if is_task else (),
            muted=self._names("muted") if is_task else (),
            hours=hours,
            away_until=self._away_until(hours) if self._kind is Kind.PERSON else None,
            cover=next(iter(self._names("cover")), ""),
            service=self._service() if self._kind is Kind.NOTE else None,
            problems=tuple(self._problems),
        )

    def _field(self, key: str) -> str:
        value = self._matter.fields.get(key, "")
        return one_line(value if isinstance(value, str) else ", ".join(texts(value))) if value else ""

    def _line(self, key: str, value: str = "") -> int:
        span = self._matter.spans[key]
        return line_at(self._text, max(span.start, self._text.find(value, span.start, span.end)))

    def _report(self, line: int, message: str, *, warning: bool = False) -> None:
        self._problems.append(Problem(self._path, line, message, warning))

    def _opening(self) -> tuple[str, int]:
        """The title that the page opens with, if any, and where its own words begin."""
        start = self._past_decoration(self._matter.body_start)
        if not (match := _TITLE.match(self._text, start)) or is_relays_title(title := match[1] or match[2]):
            return "", start
        return one_line(title).removesuffix(" #"), self._past_decoration(match.end())

    def _past_decoration(self, start: int) -> int:
        match = _DECORATION.match(self._text, start)
        return match.end() if match else start

    def _names(self, key: str) -> tuple[str, ...]:
        return tuple(name_of(name).removeprefix("@") for name in self._field(key).split(",") if name.strip())

    def _record(self) -> Record:
        record, passed_over = read_record(self._matter.fields)
        for key, why in passed_over.items():
            self._report(self._line(key), f"{key} is not part of the incident's record, as {why}.", warning=True)
        return record

    def _away_until(self, hours: Hours | None) -> datetime | None:
        if not (text := self._field("away_until")[:100]):
            return None
        try:
            back = read_moment(text)
        except ValueError as why:
            self._report(
                self._line("away_until"),
                f"This absence is ignored, as {why}: write the day they are back.",
                warning=True,
            )
            return None
        return back.replace(tzinfo=hours.zone).astimezone(UTC) if hours and is_only_a_day(text) else back

    def _surfaces(self) -> Iterator[Claim]:
        written = " ".join(texts(self._matter.fields.get("surfaces"))).replace(",", " ").split()
        for surface in dict.fromkeys(written):
            line = self._line("surfaces", surface)
            if not _SURFACE_KEY.fullmatch(surface):
                self._report(line, f"{surface!r} is not a surface: write a key such as linear:issue:BG-42.")
            elif surface_kind(surface.casefold()) is SurfaceKind.DM:
                self._report(line, f"{surface} is an open conversation and cannot be bound: bind a thread in it.")
            else:
                yield Claim(SURFACE, surface, line)

    def _covers(self) -> tuple[str, ...]:
        # A list, or one text with commas. An alert's own name may have a comma too.
        written = [one_line(text).casefold() for text in texts(self._matter.fields.get("covers"))]
        parts = (part.strip(" []\"'") for text in written for part in text.split(","))
        return tuple(filter(None, dict.fromkeys([*written, *parts])))

    def _ids(self) -> Iterator[Claim]:
        for key in (*ID_KEYS, *(key for key in self._matter.fields if key.endswith(_USER_ID))):
            values = texts(self._matter.fields.get(key))
            if len(values) > 1:
                self._report(self._line(key), f"{key} holds several values and only the first counts: keep one.")
            if values:
                yield Claim(key.removesuffix(_USER_ID), values[0].removeprefix("@"), self._line(key))

    def _hours(self) -> Hours | None:
        given = {key: value for key in ("timezone", "hours", "days") if (value := self._field(key))}
        try:
            return Hours.read(**given) if given else None
        except ValueError as why:
            self._report(self._line(next(iter(given))), f"These working hours are ignored, as {why}.")
            return None

    def _service(self) -> ServiceFields | None:
        def listed(key: str) -> tuple[str, ...]:
            values = [*texts(self._matter.fields.get(key)), *texts(self._matter.fields.get(f"{key}s"))]
            return tuple(filter(None, (part.strip() for value in values for part in value.split(","))))

        names, repository, paths = listed("service"), self._field("repository") or self._field("repo"), listed("path")
        return ServiceFields(names, repository, paths, listed("owner")) if names or repository or paths else None

    def _commitments(self) -> Iterator[Commitment]:
        line, counted, strict = 1, 0, None
        for item, read, is_follow_up in items(self._text, self._outline, self._name):
            if isinstance(read, Commitment):
                yield from [read] * read.is_open
                continue
            if item.start() < counted:  # The sections come in either order.
                line, counted = 1, 0
            line, counted = line + self._text.count("\n", counted, item.start()), item.start()
            if is_follow_up:
                strict = self._outline.named(FOLLOW_UPS)[0].level == LEVEL if strict is None else strict
                message = f"This follow-up will not fire, as {read}: write `- [ ] 2026-03-04 10:00 UTC: note`."
                self._report(line, message, warning=not strict)
            else:  # Only a warning, since a team may have had a section of this name before Relay did.
                self._report(line, f"This will not be chased, as {read}: write `{EXAMPLE}`.", warning=True)
        if (stray := next(strays(self._text, self._outline), None)) is not None:
            message = f"This will not fire, as it is outside the section for commitments: put it under `## {SECTION}`."
            self._report(line_at(self._text, stray), message, warning=True)

    def _summary(self, text_start: int) -> str:
        lead = _section(self._text, self._outline, "Owns" if self._kind is Kind.PERSON else "Now")
        if self._kind is Kind.PERSON:
            owns = "; ".join(filter(None, map(str.strip, _BULLET.sub("", lead).split("\n"))))
            lead = ". Owns: ".join(filter(None, (self._field("role"), owns)))
        elif not lead:
            parts = (self._text[max(part.start, text_start) : part.end].strip() for part in self._outline.sections)
            lead = next(filter(None, parts), "").lstrip("# ")
        summary = one_line(lead[: 4 * _SUMMARY_CHARS])
        return summary if len(summary) <= _SUMMARY_CHARS else summary[: _SUMMARY_CHARS - 1] + "…"


def _section(text: str, layout: Outline, title: str) -> str:
    return "\n".join(text[section.start : section.end].strip("\n").rstrip() for section in layout.named(title))
