"""What the team meant: a task's decisions, each with who, when and a link, and its diagnosis."""

import re
from collections.abc import Callable, Sequence

from relay.core.errors import RelayError
from relay.core.events import Event
from relay.graph import Graph, Kind, Operation, Page, Replace
from relay.policy.directory import Directory

DECISIONS = "Decisions"
_ITEM = re.compile(r"^\S.*(?:\n[ \t]+\S.*)*", re.MULTILINE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_URL = re.compile(r"https?://\S")


def sources_on(task: Page) -> list[str]:
    """What a review may rest on, one line each."""
    theories = [item.partition("\n")[0] for item in _ITEM.findall(task.section("Theories"))]
    standing = [theory for theory in theories if "**ruled out**" not in theory]
    items = [*_ITEM.findall(task.section(DECISIONS)), *(standing or _ITEM.findall(task.section("Now")))]
    return list(dict.fromkeys(" ".join(item.split()).removeprefix("- ").removeprefix("* ") for item in items))


def find_source(task: Page, quoted: str) -> str:
    sources, words = sources_on(task), " ".join(quoted.split()).removeprefix("- ").casefold()
    found = [source for source in sources if words in source.casefold()]
    found = [source for source in found if source.casefold() == words] or found
    if len(found) != 1:
        listed = "\n".join(f"- {source}" for source in found or sources) or "none"
        raise RelayError(
            f"“{quoted}” is in {len(found)} of the task's sources. Quote words of exactly one, or drop the comment. "
            f"The sources:\n{listed}"
        )
    return found[0]


async def attributions(
    graph: Graph, page: str, operations: Sequence[Operation], attributed: Callable[[str], str]
) -> list[Operation]:
    """The further edit that gives each new decision whichever of who, when and a link it lacks."""
    try:
        change = await graph.preview(page, operations)
    except RelayError:  # The write itself says so, or finds that it is already done.
        return []
    old = _ITEM.findall(change.before.section(DECISIONS)) if change.before else []
    section = change.after.section(DECISIONS)
    whole = _ITEM.sub(lambda item: item[0] if item[0] in old else attributed(item[0]), section)
    if whole == section or change.after.entry.kind is not Kind.TASK:
        return []
    # With its heading, since the same words may also stand in another section.
    heading = re.search(rf"(?im)^#.*{DECISIONS}.*\n\s*(?={re.escape(section)})", change.after.text)
    lead = heading[0] if heading else ""
    return [Replace(lead + section, lead + whole)]


def attributed(directory: Directory, events: Sequence[Event], answered: Event, day: str, item: str) -> str:
    named = directory.mentioned(item)
    event = next((event for event in reversed(events) if directory.name_of(event) in named), answered)
    if named and _DATE.search(item) and _URL.search(item):
        return item
    # The link is to this message, so its author is named even when the decision was someone else's.
    speaker, name = directory.speaker(event), directory.name_of(event)
    missing = [
        "" if name in named else f"from [[{name}]]" if speaker else f"from {name}",
        "" if _DATE.search(item) else day,
        "" if _URL.search(item) else event.url or event.surface,
    ]
    return f"{item} ({', '.join(filter(None, missing))})"
