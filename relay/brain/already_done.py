"""The list of acts under a reply, without those that the reply tells of itself."""

import re
from collections.abc import Sequence

from relay.brain.checks.claims import said_to_be_told
from relay.core.links import LINK
from relay.core.text import literal
from relay.graph import Index

WROTE_TO = "Wrote to "
_HANDLE = re.compile(r"“(.+)”|`([^`]+)`|\b([A-Z][A-Z0-9]*-\d+)\b")


def left_unsaid(done: Sequence[str], reply: str, index: Index) -> list[str]:
    """Everyone who was written to shares one line."""
    said = {literal(person.title) for _, person in said_to_be_told(index, reply)}
    titled = LINK.sub(lambda link: literal(page.title) if (page := index.get(link["target"])) else link[0], reply)
    acts, people = [], []
    for act in dict.fromkeys(done):
        if act.startswith(WROTE_TO):
            people.append(act.removeprefix(WROTE_TO))
        elif not (act.startswith(("Opened", "Created")) and _is_named(act, titled)):
            acts.append(act)
    if unsaid := [title for title in people if title not in said and not _is_said_to_know(title, titled)]:
        acts.append(WROTE_TO + ", ".join(unsaid))
    return acts


def _is_said_to_know(title: str, reply: str) -> bool:
    name = rf"{re.escape(title)}|{re.escape(title.partition(' ')[0])}"
    return bool(re.search(rf"\b(?:{name}) (?:now |also )?(?:knows|(?:is|has been) (?:told|informed|asked))\b", reply))


def _is_named(act: str, reply: str) -> bool:
    handle = _HANDLE.search(act)
    return bool(handle and re.search(rf"{re.escape(handle[handle.lastindex or 0])}(?!\w)", reply))
