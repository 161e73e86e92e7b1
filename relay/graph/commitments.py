"""Commitments: lines of a task's page that say who owes what, to whom and by when.

    - [ ] C3 [[li]] owes [[nora]], by 2026-03-04 10:00 UTC, nudged: rotate the keys

A follow-up, `- [ ] 2026-03-04 10:00 UTC, waiting for [[li]]: note`, is a shorter way to write one.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from relay.core.events import Audience, Sender
from relay.graph.dates import read_moment, written
from relay.graph.names import name_of
from relay.graph.text import Outline, one_line

SECTION, FOLLOW_UPS = "Commitments", "Follow-ups"
EXAMPLE = "- [ ] [[li]] owes [[nora]], by 2026-03-04 10:00 UTC: what"
MILESTONES = ("mitigated", "resolved")
FIRED = "fired"
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
"""As a commitment's next look, written `next never`. Any new date replaces it."""
_NUDGED = "Nudged once. "
"""How a follow-up's note says so."""
_HELD = re.compile(r"\[\[(?P<to>[^\]]{1,400})\]\] is at work now, so send them what waited: (?P<what>.+)")
"""How it says that it is a message which was held."""

_ITEM = re.compile(
    r"^(?P<indent>[^\S\n]*+)(?P<bullet>[-*+•]|\d{1,3}[.)](?= +\[))?[^\S\n]*+(?:\[(?P<box>[^\n\]]?)\])?(?P<rest>.*)",
    re.MULTILINE,
)
_WHAT_BEGINS = re.compile(r":(?!\d\d)| [-\u2013\u2014] ")
_NAME = r"\[\[[^\]]{1,400}\]\]|[\w.+-]{0,64}@[\w.-]+"
_PARTIES = re.compile(
    rf"[*`]*(?:C(?P<number>[1-9]\d{{0,5}})\b[*`.]* ?)?(?P<owner>{_NAME}|Relay\b|[\w.-]+(?= owes\b))?"
    rf"(?P<owes> owes\b(?: (?!(?:by|due|after|once)(?: |$))(?P<to>{_NAME}|[\w.-]+))?)?",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r"\b(?:waiting (?:for|on) (?P<waiting_for>\[\[[^\]]{1,400}\]\]|[^,]+)|next (?P<next>never\b|\d[^,]+)"
    rf"|(?:after|once) (?P<after>C\d+|{'|'.join(MILESTONES)})\b|issue (?P<issue>\w+-\d+)"
    r"|(?P<state>open|nudged|escalated)\b|(?P<action>action(?: item)?)\b|(?P<news>news)\b|(?P<urgent>urgent)\b"
    rf"|sender (?P<sender>{'|'.join(Sender)})|audience (?P<audience>{'|'.join(Audience)}))",
    re.IGNORECASE,
)
_DEADLINE = re.compile(r"\b(?:due by|due|by) ", re.IGNORECASE)
_OUTCOME = re.compile(rf"(?<!\\)\((?:(?P<state>kept|dropped)(?:: (?P<how>.*))?|{FIRED})\)$", re.IGNORECASE)
_LIKE_AN_OUTCOME = rf"(?=\((?:kept|dropped|{FIRED}))"
"""In `what`, this follows a backslash, which Markdown does not show."""


class State(StrEnum):
    OPEN = "open"
    NUDGED = "nudged"
    ESCALATED = "escalated"
    KEPT = "kept"
    DROPPED = "dropped"


@dataclass(frozen=True, kw_only=True)
class Commitment:
    what: str
    owner: str = ""
    """Who owes it. Empty for Relay."""
    to: str = ""
    due: datetime | None = None
    state: State = State.OPEN
    outcome: str = ""
    """How it ended."""
    after: str = ""
    """It falls due when this commitment ends, or at one of the `MILESTONES`."""
    next: datetime | None = None
    """When Relay looks at it again, once it is overdue."""
    issue: str = ""
    action: bool = False
    """A post-mortem's action item, which is chased until it is done."""
    news: bool = False
    """It joins Relay's next message to that person."""
    urgent: bool = False
    sender: Sender = Sender.MEMBER
    audience: Audience = Audience.TEAM
    number: int = 0
    task: str = ""
    """The task that it wakes: the page's own, or the one that the page was merged into."""
    page: str = ""
    """Where its line stands."""
    _identity: str = field(default="", compare=False, repr=False)
    """What tells a line without a number from the others of its time."""

    def __post_init__(self) -> None:
        # Keep only what a line can hold, so that it is the same before it is written and after it is read.
        for name in ("due", "next"):
            object.__setattr__(self, name, (at := getattr(self, name)) and at.astimezone(UTC).replace(microsecond=0))
        for name in ("owner", "to"):
            object.__setattr__(self, name, _page_of(getattr(self, name)))
        for name in ("what", "outcome"):
            object.__setattr__(self, name, one_line(getattr(self, name)))
        if self.is_open:
            object.__setattr__(self, "outcome", "")
        if self.is_open and self.due and self.next and self.due > self.next:  # Its date was put off by hand.
            object.__setattr__(self, "state", State.OPEN)
            object.__setattr__(self, "next", None)

    @property
    def id(self) -> str:
        """Unique on its page."""
        if self.number:
            return f"C{self.number}"
        identity = "\n".join((self.page, self.due.isoformat() if self.due else "", self._identity))
        return hashlib.sha256(identity.encode()).hexdigest()[:8]

    @property
    def label(self) -> str:
        """Unique on its task."""
        return self.id if self.page == self.task or not self.number else f"{self.page}/{self.id}"

    @property
    def is_open(self) -> bool:
        return self.state not in (State.KEPT, State.DROPPED)

    @property
    def is_chased(self) -> bool:
        """One escalation ends the chase of all but an action item."""
        return self.next != NEVER and (self.action or self.state is not State.ESCALATED)

    @property
    def terms(self) -> str:
        clauses = [
            (f"[[{self.owner}]]" if self.owner else "Relay") + f" owes [[{self.to}]]" * bool(self.to),
            self.due and f"by {written(self.due)}",
            self.after and f"after {self.after}",
            self.state in (State.NUDGED, State.ESCALATED) and self.state,
            self.next and f"next {'never' if self.next == NEVER else written(self.next)}",
            self.action and "action item",
            self.issue and f"issue {self.issue}",
            self.news and "news",
            self.urgent and "urgent",
            self.sender != Sender.MEMBER and f"sender {self.sender}",
            self.audience != Audience.TEAM and f"audience {self.audience}",
        ]
        return ", ".join(clause for clause in clauses if isinstance(clause, str) and clause)

    @property
    def ending(self) -> str:
        if self.is_open:
            return ""
        if (self.state, self.outcome) == (State.KEPT, FIRED):
            return f" ({FIRED})"
        return f" ({self.state}{f': {self.outcome}' * bool(self.outcome)})"

    @property
    def line(self) -> str:
        what = re.sub(_LIKE_AN_OUTCOME, r"\\", self.what, flags=re.IGNORECASE)
        return f"- [{' ' if self.is_open else 'x'}] {self.id} {self.terms}: {what}".rstrip() + self.ending


def _page_of(name: str) -> str:
    return name_of(one_line(name)).removeprefix("@")


def soonest(commitment: Commitment) -> float:
    return commitment.due.timestamp() if commitment.due else math.inf


class Item(NamedTuple):
    line: re.Match[str]
    read: Commitment | ValueError
    is_follow_up: bool


def items(text: str, layout: Outline, page: str) -> Iterator[Item]:
    """Each line, closed ones too. One that is open and cannot be read comes with the reason."""
    numbers: set[int] = set()
    for title in (FOLLOW_UPS, SECTION):
        for line in (line for section in layout.named(title) for line in _lines(text, layout, *section[1:3])):
            # A team may have had a section called Commitments before Relay did.
            if title == SECTION and line["box"] is None and not _names_parties(line):
                continue
            try:
                read = _read(line, page)
            except ValueError as why:
                if _is_meant_to_fire(line):
                    yield Item(line, why, title == FOLLOW_UPS)
                continue
            # A line that was copied keeps its number, which must name only the first.
            yield Item(line, replace(read, number=0) if read.number in numbers else read, title == FOLLOW_UPS)
            numbers.add(read.number)


def next_number(text: str, layout: Outline) -> int:
    """A mistyped line keeps its number too."""
    sections = (section for title in (FOLLOW_UPS, SECTION) for section in layout.named(title))
    lines = (line for section in sections for line in _lines(text, layout, section.start, section.end))
    return max((int(_parties(line["rest"].strip())["number"] or 0) for line in lines), default=0) + 1


def strays(text: str, layout: Outline) -> Iterator[int]:
    """Where a line outside those sections reads as a commitment."""
    if "[ ]" not in text:
        return
    own = {section.start for title in (FOLLOW_UPS, SECTION) for section in layout.named(title)}
    for section in (section for section in layout.sections if section.start not in own):
        for line in (line for line in _lines(text, layout, section.start, section.end) if line["box"] == " "):
            with suppress(ValueError):
                _read(line, "")
                yield line.start()


def ticked(line: re.Match[str], closed: Commitment) -> str:
    """In the words in which it was written."""
    words = re.sub(rf"(?<!\\){_LIKE_AN_OUTCOME}", r"\\", line["rest"].strip(), flags=re.IGNORECASE)
    return f"{line['indent']}{line['bullet'] or '-'} [x] {words}{closed.ending}"


def _lines(text: str, layout: Outline, start: int, end: int) -> Iterator[re.Match[str]]:
    return (line for span in layout.prose(start, end) for line in _ITEM.finditer(text, *span))


def _parties(head: str) -> re.Match[str]:
    parties = _PARTIES.match(head)
    assert parties  # Every part of it is optional.
    return parties


def _names_parties(line: re.Match[str]) -> bool:
    parties = _parties(one_line(line["rest"]))
    return bool(parties["number"] or parties["owes"])


def _person(name: str | None) -> str:
    return "" if not name or name.removeprefix("@").casefold() == "relay" else name


def _is_meant_to_fire(line: re.Match[str]) -> bool:
    """Tells a mistyped commitment from a remark."""
    if line["box"] is not None:
        return not line["box"].strip()
    return not line["indent"] and bool(re.search(r"[\d:]" if line["bullet"] else r"\d{4}.{0,80}:", line["rest"]))


def _next_look(words: str) -> datetime:
    return NEVER if words.casefold() == "never" else read_moment(words[:100])


def _read(line: re.Match[str], page: str) -> Commitment:
    rest, box = one_line(line["rest"]), (line["box"] or "").strip()
    # People add remarks after the ending that Relay wrote.
    may_have_ended = box and (rest.endswith(")") or _parties(rest)["number"])
    ending = _OUTCOME.search(rest[: rest.rfind(")") + 1]) if may_have_ended else None
    head, *note = _WHAT_BEGINS.split(rest[: ending.start()] if ending else rest, maxsplit=1)
    parties = _parties(head)
    head, typed = head[parties.end() :], one_line("".join(note))
    said = {key: value for clause in _CLAUSE.finditer(head) for key, value in clause.groupdict().items() if value}
    when, deadline = _DEADLINE.subn("", _CLAUSE.sub("", head).strip(", *`")[:100])
    owner, to = said.get("waiting_for") or _person(parties["owner"]), _person(parties["to"])
    state = State(said.get("state", State.OPEN).lower())
    what = re.sub(rf"\\{_LIKE_AN_OUTCOME}", "", typed, flags=re.IGNORECASE)
    # A follow-up's id is part of format 1, whose timers remember it.
    identity = [typed, _page_of(owner), *filter(None, (to, said.get("after"), said.get("issue")))]
    if "waiting_for" in said and what.startswith(_NUDGED):
        state, what = State.NUDGED, what.removeprefix(_NUDGED)
    elif not (owner or parties["number"]) and (held := _HELD.match(what)):
        to, what = held["to"], held["what"]
    if box:
        state = State(((ending and ending["state"]) or (State.DROPPED if box == "-" else State.KEPT)).lower())
    undated = not when and ("after" in said or "issue" in said)
    if not (when or undated):
        raise ValueError("it has no date")
    return Commitment(
        what=what,
        owner=owner,
        to=to,
        due=None if undated else read_moment(when, end_of_day=bool(deadline)),
        state=state,
        outcome=(ending["how"] or "" if ending["state"] else FIRED) if ending else "",
        after=after if (after := said.get("after", "").lower()) in MILESTONES else after.upper(),
        next=_next_look(said["next"]) if "next" in said else None,
        issue=said.get("issue", "").upper(),
        action="action" in said,
        news="news" in said,
        urgent="urgent" in said,
        sender=Sender(said.get("sender", Sender.MEMBER).lower()),
        audience=Audience(said.get("audience", Audience.TEAM).lower()),
        number=int(parties["number"] or 0),
        task=page,
        page=page,
        _identity="\n".join(identity),
    )
