"""Pages and conversations as the model sees them: bounded, and saying what was left out."""

import operator
import re
from collections.abc import Iterable, Mapping

import orjson

from relay.brain.work import Attached
from relay.core.events import File
from relay.core.messages import Message
from relay.core.text import clipped
from relay.graph import Entry, Kind, Page
from relay.graph.names import name_of
from relay.graph.text import title_key
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor

_NEWEST_LAST = ("timeline", "told", "followups", "commitments", "decisions", "theories")
_ITEM = re.compile(r"^\S.*(?:\n(?!\S).*)*", re.MULTILINE)
_OVER = re.compile(r"\S+ +(?:\[[^ \]]\](?!\()|T\d+ \*\*ruled out)")
"""A ticked line, or a theory that was ruled out."""
_STANDING = ("followups", "commitments", "decisions", "theories")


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
        text = _shortened(page, size)
    return tagged("page", text, f' name="{page.entry.name}"') + _where_links_lead(page.entry)


def _shortened(page: Page, size: int) -> str:
    """What is open or decided is never cut. Then comes the present state, and the other sections share the rest."""
    parts = [("", page.text.removesuffix(page.body).strip())]
    whole: list[tuple[str, str]] = []
    for title, body in page.sections():
        if page.entry.kind is Kind.TASK and title_key(title) in _STANDING:
            whole.append((title, _standing(title, body)))
        else:
            parts.append((title, body))
    room = max(size - sum(len(title) + len(body) + 4 for title, body in whole), size // 2)
    first = [min(len(body), room // 2) * (title.lower() == "now") for title, body in parts]
    rest = [len(body) - kept for (_, body), kept in zip(parts, first, strict=True)]
    shares = map(operator.add, first, fair_shares(rest, room - sum(first) - sum(len(title) + 4 for title, _ in parts)))
    kept = [(title, cut(title, body, share)) for (title, body), share in zip(parts, shares, strict=True)]
    return "\n".join(filter(None, (clipped(_joined(kept), room + 400), _joined(whole))))


def _joined(sections: list[tuple[str, str]]) -> str:
    return "\n".join((f"## {title}\n" if title else "") + body for title, body in sections)


def _standing(title: str, text: str) -> str:
    """Of a theory that was ruled out, only its claim, so that it is not tried again."""
    items = _ITEM.findall(text)
    over = [item for item in items if _OVER.match(item) and title_key(title) != "decisions"]
    ruled_out = [item.partition("\n")[0][:200] for item in over if title_key(title) == "theories"][-5:]
    left_out = [f"[{len(over) - len(ruled_out):,} closed ones left out]"] * (len(over) > len(ruled_out))
    return "\n".join([*(item.rstrip() for item in items if item not in over), *ruled_out, *left_out])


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
    if title_key(title) in _NEWEST_LAST:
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
