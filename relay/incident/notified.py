"""A task's record of who was told what, and where. It is how a correction finds those who hold the old story."""

import re
from datetime import datetime

from relay.core.citations import CITATION, Citation
from relay.core.links import LINK, MARKDOWN_LINK
from relay.core.surfaces import Surface
from relay.core.text import cut
from relay.graph import Append, Page

SECTION = "Told"
MOST_SHOWN, GIST_CHARS = 15, 500


def notification(at: datetime, person: str, surface: Surface, what: str) -> Append:
    whom = f"[[{person}]] in " if person else ""
    return Append(SECTION, f"- {at:%Y-%m-%d %H:%M} {whom}{surface}: {gist(what)}")


def gist(markdown: str) -> str:
    """One line with no links: they would make the task seem to concern whatever they name."""
    plain = LINK.sub(r"\g<target>", MARKDOWN_LINK.sub(r"\1", markdown))
    return cut(" ".join(CITATION.sub(_unstamped, plain).split()), GIST_CHARS)


def _unstamped(cited: re.Match[str]) -> str:
    """A time such as 09:00 has the shape of a citation too."""
    return Citation.of(cited).place if cited["commit"] else cited[0]


def recipient_in(task: Page, surface: Surface) -> str:
    """Whom that thread was opened with."""
    line = next((line for line in task.section(SECTION).splitlines() if f"]] in {surface}:" in line), "")
    return link["target"] if (link := LINK.search(line)) else ""


def threads_with(task: Page, person: str) -> list[Surface]:
    """The latest first."""
    return re.findall(rf"\[\[{re.escape(person)}\]\] in ([\w-]+:thread:\S+): ", task.section(SECTION))[::-1]


def last_notified(task: Page, since: str = "") -> str:
    """The latest line for each person and surface, from that date on."""
    lines = (line for line in task.section(SECTION).splitlines() if line.startswith("- 2") and line[2:] >= since)
    latest = {line.partition(": ")[0][len("- 2026-01-01 00:00 ") :]: line for line in lines}
    return "\n".join(list(latest.values())[-MOST_SHOWN:])


def last_told(task: Page) -> dict[str, str]:
    """For each person: when, and what."""
    lines = re.finditer(r"^- (\S+ \S+) \[\[([^\]]+)\]\] in \S+: (.*)", task.section(SECTION), re.MULTILINE)
    return {line[2]: f"{line[1]}: {line[3]}" for line in lines}
