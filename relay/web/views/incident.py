"""One incident, or any other task: how it stands, what happened, and what is left to do."""

from datetime import datetime

from aiohttp import web

from relay.core.viewpoint import inside
from relay.graph import Entry, Kind, Page
from relay.graph.pages import commitments_of
from relay.incident import theories
from relay.incident.live.status import is_over, said, state_of
from relay.incident.overview import holds_up
from relay.incident.postmortem.drafts import postmortem_name
from relay.incident.postmortem.endings import is_resolved
from relay.incident.postmortem.timeline import Row
from relay.incident.report import minutes_to
from relay.web.addresses import task_url
from relay.web.board import Screen
from relay.web.messages import Message
from relay.web.reader import READER
from relay.web.sources import Sources
from relay.web.wording import task_state

MOST_ROWS, MOST_MESSAGES = 150, 40
MOST_COMMITMENTS = 50
_BEGINNINGS = ("**Started**", "**Detected**")


async def incident(sources: Sources, request: web.Request) -> Screen:
    name, reader = request.match_info["name"], request[READER]
    with inside(name if name in reader.incidents else ""):
        graph, now = sources.graph, sources.journal.clock.now()
        task = graph.index.task(name)
        if task.name != name:
            raise web.HTTPFound(task_url(task.name))
        page, record = await graph.read(name), task.record
        merged = [entry for entry, _ in graph.index.backlinks(name) if _is_merged_into(entry, task, sources)]
        keys = [key for entry in (task, *merged) for key in (entry.name, *entry.surfaces)]
        # Any page can borrow a private incident's name.
        keys = [key for key in keys if key not in graph.private.all or (task.private and key == name)]
        ended = record.resolved if is_resolved(task) else None
        rows = await sources.timeline.of(page, ended or now, resolved=bool(ended))
        quiet = "quiet" in request.query
        messages = await sources.decisions.messages(reader, task=name, limit=0 if quiet else MOST_MESSAGES + 1)
        spans = {end: minutes_to(record, end) for end in ("acknowledged", "mitigated", "resolved")}
        owed = [one for one in graph.index.commitments() if one.task == name]
        waits = not task.is_incident and any(holds_up(one, now) for one in owed)
        return Screen(
            "incident.html",
            {
                "task": task,
                "page": page,
                "broken": next((one for one in graph.index.broken() if one.path == task.path), None),
                "state": task_state(state_of(task), waits),
                "over": is_over(task),
                "latest": said(page.section("Now")),
                "spans": {end: minutes for end, minutes in spans.items() if minutes is not None},
                "leaders": sources.leaders([record]),
                "merged": merged,
                "evidence": sources.evidence.under(keys),
                "theories": theories.read(page),
                "open": owed,
                "ended": [one for one in commitments_of(page) if not one.is_open],
                "most": MOST_COMMITMENTS,
                "postmortem": await _postmortem(sources, task),
                "story": sorted([*rows[-MOST_ROWS:], *messages.rows[:MOST_MESSAGES]], key=_in_order),
                "earlier_rows": max(len(rows) - MOST_ROWS, 0),
                "messages": messages,
                "most_messages": MOST_MESSAGES,
                "unshown": messages.rows[MOST_MESSAGES:],
                "quiet": quiet,
            },
        )


def _in_order(item: Row | Message) -> tuple[datetime, int, int]:
    """A page's times are minutes. Within one, what happened comes before the talk, and the talk before its record."""
    if isinstance(item, Message):
        return item.at.replace(second=0, microsecond=0), 1, item.seq
    return item.at, 0 if item.kind in ("change", "alert") or item.text in _BEGINNINGS else 2, 0


def _is_merged_into(entry: Entry, task: Entry, sources: Sources) -> bool:
    return (
        entry.kind is Kind.TASK and bool(entry.merged_into) and sources.graph.index.task(entry.name).name == task.name
    )


async def _postmortem(sources: Sources, task: Entry) -> Page | None:
    entry = sources.graph.index.get(postmortem_name(task.name))
    return await sources.graph.read(entry.name) if entry and entry.kind is Kind.NOTE else None
