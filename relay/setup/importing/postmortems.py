"""A post-mortem in Markdown. Only what it labels goes into the record: its prose and timeline are not interpreted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from relay.graph.frontmatter import read_front_matter, texts
from relay.graph.problems import BrokenPage
from relay.graph.text import one_line
from relay.setup.importing.facts import LEFT_OUT, TIMES, Fact, Facts, Outcome, Past, Skip, meanings
from relay.setup.importing.spelling import CLOCK, DATE, ZONE, Spelling, When

_PARSER = MarkdownIt("commonmark").enable("table")
_LABELLED = re.compile(r"\W{0,3}([^\W\d][^:=]{0,40}?) ?[:=] ?(.+)")
_ELSEWHERE = re.compile(
    r"\b(?:action|follow|to.?do|next steps|lesson|prevent|improve|related|previous|similar|appendix|revision|history)",
    re.IGNORECASE,
)
"""Sections whose dates and priorities are not the incident's."""
_TIMELINE = re.compile(r"time ?line|chronolog", re.IGNORECASE)
_ALL_TIMES = re.compile(rf"(?i:\ball times?(?:stamps)?\b[a-z ]{{0,30}}?|\btimes? (?:are )?in )\(?\b({ZONE.pattern})")
_GENERIC = r"(?:post[- _]?mortem|incident (?:report|review|date)|post[- ]incident (?:report|review)|rca\b)"
_LEVEL = re.compile(r"(?<![^\W_])(?:sev[ _-]?|p)[0-4](?![^\W_])", re.IGNORECASE)
_EDGES = " ,:;|_-\u2013\u2014"
_NO_INCIDENT = re.compile(
    r"^(?:readme|_?index|contributing|changelog|license)$|^\W*template|template\W*$", re.IGNORECASE
)


@dataclass
class _Document:
    title: str = ""
    facts: list[Fact] = field(default_factory=list)
    lead: str = ""
    timeline: list[str] = field(default_factory=list)
    _headings: dict[str, str] = field(default_factory=dict)
    _unanswered: str = ""
    """The heading that has had no text yet."""

    def read(self, block: SyntaxTreeNode) -> None:
        if block.type == "heading":
            self._open(block.tag, one_line(" ".join(_lines(block))))
            return
        within = " ".join(self._headings.values())
        if _ELSEWHERE.search(within):
            return
        lines = list(_lines(block))
        facts = list(_table(block)) if block.type == "table" else _labelled(lines)
        if _TIMELINE.search(within):
            self.timeline += lines
            facts = [fact for fact in facts if meanings(fact[0]).keys() & {*TIMES, "zone"}]
        elif lines and block.type != "table" and not facts:
            facts = [(self._unanswered, "\n".join(lines))]
            self.lead = self.lead or (" ".join(lines) if block.type == "paragraph" else "")
        self.facts += [fact for fact in facts if meanings(fact[0])]
        self._unanswered = "" if lines and self.facts and self.facts[-1][0] == self._unanswered else self._unanswered

    def _open(self, tag: str, text: str) -> None:
        names_it = tag == "h1" or re.search(_GENERIC, text, re.IGNORECASE)
        if names_it and not (self.title or self._headings or meanings(text)):
            self.title = text
            return
        self._headings = {level: title for level, title in self._headings.items() if level < tag} | {tag: text}
        self._unanswered = re.sub(r"^[\d. ]+", "", text)
        within = " ".join(self._headings.values())
        if _TIMELINE.search(within):
            self.timeline.append(text)
        elif not _ELSEWHERE.search(within):
            self.facts += _labelled([text])


def read_postmortem(path: Path, text: str, spelling: Spelling, outcome: Outcome) -> Past:
    """Raises Skip or ValueError."""
    try:
        matter = read_front_matter(text)
    except BrokenPage as why:
        raise ValueError(f"at line {why.line}: {str(why).rstrip('.')}") from None
    if "imported" in matter.fields:
        raise Skip("it was itself made by an import")
    body, document = text[matter.body_start :], _Document()
    for block in SyntaxTreeNode(_PARSER.parse(body)).children:
        document.read(block)
    declared = [(key, ", ".join(texts(value))) for key, value in matter.fields.items()]
    # In prose, a summary or a name is not the incident's title.
    given = [[value for key, value in facts if meanings(key).get("title") == 0] for facts in (declared, document.facts)]
    titles = [*given[0], document.title, *given[1]]
    title = next(filter(plain_title, titles), document.title)
    labelled = [fact for fact in (*declared, *document.facts) if meanings(fact[0]).get("title") != 0]
    labelled += [("severity", level) for level in _LEVEL.findall(f"{title} {path.stem}")[:1]]
    spelling = spelling.settled_by([*(value for _, value in labelled), *document.timeline])
    facts = Facts(labelled, spelling, strict=False)
    facts.refuse_private()
    name = path.resolve().parent.name if re.fullmatch(f"(?i)readme|index|{_GENERIC}", path.stem) else path.stem
    zone = stated[1] if (stated := _ALL_TIMES.search(body)) else ""
    if _NO_INCIDENT.search(name if facts.of("date") or facts.of("started") else path.stem) and not DATE.search(
        f"{name} {title}"
    ):
        raise Skip("by its name, it is not a post-mortem")
    times = _times(facts, spelling, zone, {"its title": title, "its file's name": name}, document, path.parent.name)
    past = facts.past("post-mortem", str(path), plain_title(title) or plain_title(re.sub("[-_]", " ", name)), times)
    past.title = past.title or f"Incident of {past.first.day}"
    past.sections["Now"] = past.sections["Now"] or document.lead
    past.details = [fact for fact in past.details if fact in declared or fact[1] == past.commander]
    past.body, past.names = body, " ".join([*titles, name])
    past.mark(past.first.day, name, past.title)
    past.mark(text)
    outcome.notes += [f"{path}: {note}." for note in facts.notes]
    return past


def plain_title(title: str) -> str:
    """Without its date, and the words that every post-mortem has."""
    dated = rf"(?x:{DATE.pattern})(?:[ T](?:{CLOCK.pattern})(?: ?(?-i:{ZONE.pattern}))?)?"
    for noise in (
        rf"(?:\b(?:on|of) )?{dated}",
        r"\(\s*\)|\[\s*\]",
        rf"^\W*{_GENERIC}(?: (?:for|of|on)\b)?\]?",
        rf"\W{_GENERIC}\W*$",
    ):
        title = one_line(re.sub(noise, " ", title, flags=re.IGNORECASE)).strip(_EDGES)
    return title


def _times(
    facts: Facts, spelling: Spelling, zone: str, names: dict[str, str], document: _Document, folder: str
) -> dict[str, When]:
    """The day is its label's, its title's or its file's. If they differ, one that the timeline has too."""
    days, unclear = {"its date": facts.time("date", facts.peek("zone") or zone)}, None
    for place, text in names.items():
        try:
            days[place] = When(spelling.day(found)) if (found := DATE.search(text)) else None
        except ValueError as why:
            unclear = ValueError(f"{place} is {text!r}, and {why}")
    told = [day for line in document.timeline for day in _days(line, spelling)]
    known = sorted(((place, day) for place, day in days.items() if day), key=lambda one: one[1].day not in told)
    if len({day.day for _, day in known}) > 1:
        facts.notes.append(", ".join(f"{place} says {day.day}" for place, day in known) + ". The first is taken")
    if times := facts.times(zone, known[0][1] if known else None):
        return times
    opening = facts.peek("summary") or document.lead
    for place, text in (("timeline", " ".join(document.timeline)), ("opening", opening), ("folder's name", folder)):
        if not (unclear or facts.notes) and (found := DATE.search(text)):
            try:
                day = spelling.day(found)
            except ValueError as why:
                raise ValueError(f"its {place} has {found[0]!r}, and {why}") from None
            facts.notes.append(f"its date, {day}, is the first in its {place}")
            return {"started": When(day)}
    advice = "it has no date: put one in the file's name or the title, or add a line such as `Date: 2026-03-14`"
    raise unclear or ValueError(facts.notes[0].removesuffix(LEFT_OUT) if facts.notes else advice)


def _days(text: str, spelling: Spelling) -> Iterator[date]:
    for found in DATE.finditer(text):
        with suppress(ValueError):
            yield spelling.day(found)


def _lines(block: SyntaxTreeNode) -> Iterator[str]:
    """Its words, without their markup."""
    for inline in (node for node in block.walk() if node.type == "inline"):
        parts = (
            "\n" if node.type.endswith("break") or node.content.startswith("<br") else node.content
            for node in inline.walk()
            if node.type in ("text", "code_inline", "softbreak", "hardbreak")
            or (node.type == "html_inline" and node.content.startswith("<br"))
        )
        yield from filter(None, map(one_line, "".join(parts).split("\n")))


def _labelled(lines: list[str]) -> list[Fact]:
    found = (_LABELLED.fullmatch(part.strip()) for line in lines for part in re.split(" [|·•] ", line))
    return [(match[1], match[2]) for match in found if match and meanings(match[1])]


def _table(table: SyntaxTreeNode) -> Iterator[Fact]:
    """Labels down its side or, above a single row, along its top."""
    rows = [[" ".join(_lines(cell)) for cell in row.children] for row in table.walk() if row.type == "tr"]
    along, down = (sum(bool(meanings(cell)) for cell in cells) for cells in (rows[0], [row[0] for row in rows]))
    if len(rows) == 2 and along > down:
        yield from zip(*rows, strict=True)
    else:
        yield from (pair for row in rows for pair in zip(row[::2], row[1::2], strict=False))
