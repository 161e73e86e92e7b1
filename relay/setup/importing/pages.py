"""A past incident's pages. Its task holds others' text only as literal lines, and Relay acts on nothing in a note."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import TypeAlias

from relay.core.text import clipped, literal
from relay.graph import Append, Create, Index, Kind, Operation, Page, SetField, SetSection
from relay.graph.frontmatter import texts
from relay.graph.record import key_for
from relay.graph.text import outline
from relay.incident.postmortem import postmortem_name
from relay.setup.importing.facts import TIMES, Past
from relay.setup.importing.spelling import When

_Fields: TypeAlias = dict[str, str | list[str]]
_SECTION_CHARS = 20_000
_CODE_OR_BRACKETS = re.compile(r"(``[^\n]{1,500}?``|`[^`\n]{0,500}+`)|(?<!\\)\\*+(\[\[++)")
_CONFLICT_MARKER = re.compile(r"^(?=<{7}|>{7})", re.MULTILINE)


class Writer:
    def __init__(self, index: Index, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._people: dict[str, set[str]] = {}
        for person in index.entries(Kind.PERSON):
            for spelling in filter(None, (person.name, person.title, person.ids.get("email"))):
                self._people.setdefault(spelling.casefold(), set()).add(person.name)

    def task(self, past: Past, name: str, page: Page | None) -> Iterator[Operation]:
        """To a task that exists, it adds only what is missing."""
        fields = self._record(past)
        if not page:
            whole: _Fields = {"title": self._value(past.title), "status": "resolved", **fields, "imported": past.marks}
            yield Create(Kind.TASK, whole)
        else:
            yield from _missing(page, fields, past)
            yield SetField("imported", [*page.entry.imported, *past.marks])
        sections = past.sections if page else past.sections | {"Now": past.sections["Now"] or past.title}
        for title, text in sections.items():
            if text and (not page or page.section(title) in ("", self._line(page.entry.title))):
                yield SetSection(title, self._line(text))
        source = f"- From {self._line(past.where.rpartition('/')[2])}"
        source += f": [[{postmortem_name(name)}]](its post-mortem)" * (past.origin == "post-mortem")
        details = (f"  - {self._line(f'{label}: {value}')}" for label, value in past.details)
        yield Append("Imported", "\n".join([source, *details]))

    def note(self, past: Past, task: str) -> Operation:
        fields: _Fields = {"title": self._value(f"Post-mortem: {past.title}"), "imported": past.marks}
        lead = f"The post-mortem of [[{task}]](the incident), as it was imported."
        return Create(Kind.NOTE, fields, f"{lead}\n\n{_unlinked(self._redact(past.body)).strip()}")

    def _record(self, past: Past) -> _Fields:
        commanders = self._people.get(past.commander.casefold().strip("@[]"), set())
        fields: _Fields = {
            "reference": self._value(past.reference),
            "severity": str(past.severity or ""),
            "commander": min(commanders) if len(commanders) == 1 else "",
            "services": list(map(self._value, past.services)),
            "customers": self._value(past.customers),
            "cause": self._value(past.cause),
            **{name: past.times[name].text for name in TIMES if name in past.times},
        }
        return {key: value for key, value in fields.items() if value}

    def _value(self, text: str) -> str:
        return re.sub(r"\[(?=\[)", "[ ", self._redact(text))

    def _line(self, text: str) -> str:
        return re.sub(r"^(?=[#>+=-])", r"\\", literal(clipped(self._redact(text), _SECTION_CHARS)))


def as_past(page: Page) -> Past | None:
    """A task that an earlier import made from only a row or only a post-mortem, which the other may still join."""
    entry = page.entry
    origins, began = {mark.partition(" ")[0] for mark in entry.imported}, entry.record.began
    if len(origins) != 1 or entry.open or entry.merged_into or not began:
        return None
    return Past(
        "row" if origins == {"row"} else "post-mortem",
        entry.name,
        entry.title,
        {"started": When(_day_in(entry.name) or began.date(), began)},
        reference=" ".join(texts(page.fields.get("reference"))),
        names=f"{entry.title} {page.section('Imported').partition(chr(10))[0].partition(': ')[0]}",
    )


def _day_in(name: str) -> date | None:
    try:
        return date.fromisoformat(name[:10])
    except ValueError:
        return None


def _missing(page: Page, fields: _Fields, past: Past) -> Iterator[Operation]:
    record = page.entry.record
    if past.first.at and past.times.keys() & {"started", "detected"} and "started" in record.days_only:
        yield SetField(key_for("started", page.fields), fields.get("started"))
    elif record.began and not past.first.at:
        fields = {key: value for key, value in fields.items() if key != "started"}
    yield from (SetField(key, value) for key, value in fields.items() if not page.fields.get(key))


def _unlinked(body: str) -> str:
    """Another wiki's `[[links]]` would be dead here, or would tie it to whoever has that name."""
    pieces, done = [], 0
    for start, end in outline(body).prose(0, len(body)):
        prose = _CODE_OR_BRACKETS.sub(lambda found: found[1] or "\\[" * len(found[2]), body[start:end])
        pieces += [body[done:start], _CONFLICT_MARKER.sub(" ", prose)]
        done = end
    return "".join(pieces)
