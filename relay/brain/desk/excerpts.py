"""Pages and conversations as the model sees them: bounded, and saying what was left out."""

import operator
import re
from collections.abc import Iterable, Mapping

import orjson

from relay.brain.work import Attached
from relay.core.events import File
from relay.core.messages import Message
from relay.core.text import clipped
from relay.graph import Entry, Page
from relay.graph.names import name_of
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor

_NEWEST_LAST = ("timeline", "told", "follow-ups", "decisions", "theories")


def tagged(tag: str, text: str, attributes: str = "") -> str:
    """The text cannot close the tag, and so cannot pass for another part of the desk."""
    inert = re.sub(rf"</(?=\s*{tag})", r"<\\/", text.strip(), flags=re.IGNORECASE)
    return f"<{tag}{attributes}>\n{inert}\n</{tag}>"


def row(entry: Entry, *, kind: bool = False) -> str:
    labels = ", ".join(filter(None, (entry.kind if kind else "", entry.status, *entry.record.labels)))
    return f"- [[{entry.name}]] {clipped(entry.title, 120)}" + (f" ({labels})" if labels else "") + f": {entry.summary}"


def fair_shares(lengths: list[int], room: int) -> list[int]:
    """The short stay whole, and the long share the rest."""
    shares = [0] * len(lengths)
    for done, position in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[position] = min(lengths[position], max(room // (len(lengths) - done), 0))
        room -= shares[position]
    return shares


def excerpt(page: Page, size: int, section: str = "") -> str:
    if section:
        text = cut(section, page.under(section), size)
    elif len(page.text) <= size:
        text = page.text
    else:
        parts = [("", page.text.removesuffix(page.body).strip()), *page.sections()]
        # The present state comes first, up to half of the room.
        first = [min(len(body), size // 2) * (title.lower() == "now") for title, body in parts]
        rest = [len(body) - kept for (_, body), kept in zip(parts, first, strict=True)]
        room = size - sum(first) - sum(len(title) + 4 for title, _ in parts)
        shares = list(map(operator.add, first, fair_shares(rest, room)))
        kept = (
            (f"## {title}\n" if title else "") + cut(title, body, shares[n]) for n, (title, body) in enumerate(parts)
        )
        text = clipped("\n".join(kept), size + 400)
    return tagged("page", text, f' name="{page.entry.name}"') + _where_links_lead(page.entry)


def _where_links_lead(entry: Entry) -> str:
    """Those that mean something else, or nothing, away from this page."""
    moved = {
        link.written: link.target for link in entry.links if link.target not in (link.written, name_of(link.written))
    }
    said = ", ".join(f"[[{written}]] is [[{target}]]" for written, target in moved.items())
    return said and f"\nOn this page, {clipped(said, 400)}."


def cut(title: str, text: str, size: int) -> str:
    if len(text) <= size:
        return text
    if title.lower() in _NEWEST_LAST:
        tail = text[len(text) - size :]
        tail = tail.partition("\n")[2] or tail
        return f"[{len(text.splitlines()) - len(tail.splitlines()):,} earlier lines left out]\n{tail}"
    head = text[:size].rpartition("\n")[0] or text[:size]
    return f"{head}\n[{len(text) - len(head):,} more characters left out]"


def transcript(
    directory: Directory,
    redactor: Redactor,
    platform: str,
    messages: Iterable[Message],
    chars_each: int,
    attached: Mapping[File, Attached],
) -> str:
    """One JSON object a line, so that nobody's text can pass for someone else's."""
    lines = []
    for message in messages:
        person = directory.user(platform, message.actor)
        who = {"who": "you"} if message.own else {"who": person.name} if person else {"name": message.name}
        text = clipped(redactor.text(message.text), chars_each)
        files = {"files": [redactor.text(attached[file].name) for file in message.files]} if message.files else {}
        lines.append(orjson.dumps({"at": f"{message.at:%a %Y-%m-%d %H:%M}", **who, "text": text, **files}).decode())
    return "\n".join(lines)
