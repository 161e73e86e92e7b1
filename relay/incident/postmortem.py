"""The draft of a resolved task's post-mortem. Code writes what is on record; the model writes what it means."""

import asyncio
from datetime import datetime
from pathlib import Path

from relay.core.errors import RelayError
from relay.core.text import literal
from relay.engine.log import Line, read_log
from relay.graph import Commit, Create, Entry, Graph, Kind, Operation, Page, SetSection
from relay.graph.index import Index
from relay.incident import theories

MOST_ENTRIES = 150
_OPEN = "_To be written._"


def postmortem_name(task: str) -> str:
    return f"postmortem-{task}"[:60].rstrip("-")


async def draft_postmortem(graph: Graph, log_folder: Path, task: Entry) -> Operation:
    """A task that is resolved again gets only a new timeline."""
    name = postmortem_name(task.name)
    if (existing := graph.index.get(name)) and existing.kind is not Kind.NOTE:
        raise RelayError(f"No post-mortem was drafted, because [[{name}]] is a {existing.kind}. Write one as a note.")
    timeline = await _timeline(graph, log_folder, task.name)
    if existing:
        return SetSection("Timeline", timeline)
    return Create(Kind.NOTE, {"title": f"Post-mortem: {task.title}"}, _body(await graph.read(task.name), timeline))


def _body(task: Page, timeline: str) -> str:
    sections = {
        "Summary": task.section("Now") or _OPEN,
        "Impact": _OPEN,
        "Contributing factors": _OPEN,
        "Theories considered": task.section(theories.SECTION),
        "Decisions": task.section("Decisions"),
        "Action items": _OPEN,
        "Timeline": timeline,
    }
    lead = f"A draft for [[{task.entry.name}]](the incident). It is blameless: it asks what let this happen, not who."
    return "\n\n".join([lead, *(f"## {title}\n{text}" for title, text in sections.items() if text)])


async def _timeline(graph: Graph, log_folder: Path, task: str) -> str:
    """From the log and git. It links to what was said and does not repeat it, and gives roles, not names."""
    commits = await graph.history(task, 1000)
    lines = await asyncio.to_thread(_lines_of, log_folder, task, commits)
    entries = [(commit.at, 1, literal(commit.subject)) for commit in reversed(commits)]
    for line in lines:
        link = f" ([{line['surface'].partition(':')[0].capitalize()}]({line['url']}))" if line.get("url") else ""
        order = 0 if line["kind"] == "route" else 2
        entries.append((datetime.fromisoformat(line["at"]), order, _happening(graph.index, line) + link))
    entries.sort(key=lambda entry: (entry[0].replace(microsecond=0), entry[1]))
    rows = [f"- {at:%Y-%m-%d %H:%M} UTC: {text}" for at, _, text in entries]
    if (surplus := len(rows) - MOST_ENTRIES) > 0:
        rows[MOST_ENTRIES // 2 : MOST_ENTRIES // 2 + surplus] = [f"- {surplus} more: see `relay why {task}`"]
    return "\n".join(rows)


def _lines_of(log_folder: Path, task: str, commits: list[Commit]) -> list[Line]:
    """What began, and what was sent by, each turn that changed the task or said something about it."""
    began = min(commit.at for commit in commits).timestamp() - 24 * 3600
    recent = []
    for line in read_log(log_folder, newest_first=True):
        if datetime.fromisoformat(line["at"]).timestamp() < began:
            break
        if line["kind"] in ("route", "post", "issue") and "text" in line:  # A confidential line has no text.
            recent.append(line)
    bound = {line["turn"] for line in recent if line["kind"] == "route" and line["task"] == task}
    turns = {commit.event for commit in commits} | {line["event"] for line in recent if line["kind"] == "post"} & bound
    return [line for line in reversed(recent) if line.get("turn", line.get("event")) in turns]


def _happening(index: Index, line: Line) -> str:
    if line["kind"] != "route":
        return "Relay posted" if line["kind"] == "post" else literal(line["text"])
    person = index.get(line["who"])
    who = (person.role or "A teammate") if person and person.kind is Kind.PERSON else "A machine"
    return {
        "alert": "An alert came in",
        "follow_up": "A follow-up fell due",
        "decision": "An approval was decided",
        "assignment": f"{who} handed it to Relay",
        "change": f"{who} changed {line['surface']}",
        "edit": f"{who} edited a message",
        "deletion": f"{who} deleted a message",
    }.get(line["intent"], f"{who} wrote")
