"""Follow-ups: lines of a task's page, such as `- [ ] 2026-03-04 10:00 UTC, waiting for [[li]]: ask who owns it`."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from relay.core.events import Audience, Sender
from relay.graph.dates import read_moment
from relay.graph.names import name_of
from relay.graph.text import Outline, one_line

SECTION = "Follow-ups"
_ITEM = re.compile(
    r"^(?P<indent>[^\S\n]*+)(?P<bullet>[-*+•]|\d{1,3}[.)](?= +\[))?[^\S\n]*+(?:\[(?P<box>[^\n\]]?)\])?(?P<rest>.*)",
    re.MULTILINE,
)
_NOTE_BEGINS = re.compile(r":(?!\d\d)| [-\u2013\u2014] ")
_CLAUSE = re.compile(
    r"\b(?:waiting (?:for|on) (?P<waiting_for>\[\[[^\]]{1,400}\]\]|[^,]+)"
    rf"|sender (?P<sender>{'|'.join(Sender)})|audience (?P<audience>{'|'.join(Audience)}))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class FollowUp:
    due: datetime
    note: str
    waiting_for: str = ""
    sender: Sender = Sender.MEMBER
    audience: Audience = Audience.TEAM
    task: str = ""
    """The task that it wakes: the page's own, or the one that the page was merged into."""
    page: str = ""
    """Where its line stands."""

    def __post_init__(self) -> None:
        # Keep only what a line can hold, so that the id is the same before it is written and after it is read.
        object.__setattr__(self, "due", self.due.astimezone(UTC).replace(microsecond=0))
        object.__setattr__(self, "note", one_line(self.note))
        object.__setattr__(self, "waiting_for", name_of(one_line(self.waiting_for)).removeprefix("@"))

    @property
    def id(self) -> str:
        identity = "\n".join((self.page, self.due.isoformat(), self.note, self.waiting_for))
        return hashlib.sha256(identity.encode()).hexdigest()[:8]

    @property
    def line(self) -> str:
        clauses = [f"{self.due:%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"]
        if self.waiting_for:
            clauses.append(f"waiting for [[{self.waiting_for}]]")
        if self.sender != Sender.MEMBER:
            clauses.append(f"sender {self.sender}")
        if self.audience != Audience.TEAM:
            clauses.append(f"audience {self.audience}")
        return f"- [ ] {', '.join(clauses)}: {self.note}".rstrip()


def pending(text: str, layout: Outline, page: str) -> Iterator[tuple[re.Match[str], FollowUp | ValueError]]:
    """Each line that is not ticked, with what it says or why it cannot be read."""
    for section in layout.named(SECTION):
        for start, end in layout.prose(section.start, section.end):
            for item in _ITEM.finditer(text, start, end):
                if (item["box"] or "").strip():
                    continue
                try:
                    yield item, _read(item["rest"], page)
                except ValueError as why:
                    if _is_meant_to_fire(item):
                        yield item, why


def strays(text: str, layout: Outline) -> Iterator[int]:
    """Where a line outside the section reads as a follow-up."""
    if "[ ]" not in text:
        return
    own = {section.start for section in layout.named(SECTION)}
    for section in (section for section in layout.sections if section.start not in own):
        for start, end in layout.prose(section.start, section.end):
            for item in (item for item in _ITEM.finditer(text, start, end) if item["box"] == " "):
                with suppress(ValueError):
                    _read(item["rest"], "")
                    yield item.start()


def ticked(item: re.Match[str], how: str) -> str:
    return f"{item['indent']}{item['bullet'] or '-'} [x] {item['rest'].strip()} ({one_line(how)})"


def _is_meant_to_fire(item: re.Match[str]) -> bool:
    """Tells a mistyped follow-up from a remark."""
    sign = r"[\d:]" if item["bullet"] else r"\d{4}.{0,80}:"
    return item["box"] is not None or (not item["indent"] and bool(re.search(sign, item["rest"])))


def _read(line: str, page: str) -> FollowUp:
    head, *note = _NOTE_BEGINS.split(one_line(line), maxsplit=1)
    said = {key: value for clause in _CLAUSE.finditer(head) for key, value in clause.groupdict().items() if value}
    return FollowUp(
        due=read_moment(_CLAUSE.sub("", head).strip(", *`")[:100]),
        note="".join(note),
        waiting_for=said.get("waiting_for", ""),
        sender=Sender(said.get("sender", Sender.MEMBER).lower()),
        audience=Audience(said.get("audience", Audience.TEAM).lower()),
        task=page,
        page=page,
    )
