"""The graph's pages: finding one, reading one, and a picture of their links."""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from aiohttp import web

from relay.graph import Entry, Kind, Page
from relay.graph.dates import is_only_a_day, read_moment
from relay.graph.frontmatter import texts
from relay.graph.record import PREFIX, TIMES
from relay.web import markup
from relay.web.board import Screen
from relay.web.picture import draw
from relay.web.reader import READER
from relay.web.sources import Sources
from relay.web.views.query import MOST_ROWS, paged
from relay.web.wiki import Wiki

_KINDS = (Kind.TASK, Kind.PERSON, Kind.RUNBOOK, Kind.NOTE)
_UNREADABLE = "unreadable"
_IN_THE_HEADING = ("title", "name", "status")
_MOST_FIELDS, _FIELD_CHARS = 100, 500


async def page_list(sources: Sources, request: web.Request) -> Screen:
    wiki, words = Wiki(sources, request[READER]), request.query.get("q", "").strip()[:200]
    kind, status = request.query.get("kind", ""), request.query.get("status", "")
    if kind not in ("", _UNREADABLE, *_KINDS):
        raise web.HTTPBadRequest(text=f"`kind` must be one of {', '.join(_KINDS)} and {_UNREADABLE}.")

    def gather() -> dict[str, Any]:
        listed = wiki.find(words) if words else sorted(wiki.pages.values(), key=_in_the_list)
        counts = Counter(entry.kind for entry in listed)
        statuses = Counter(entry.status for entry in listed if entry.kind == kind and entry.status)
        shown = [entry for entry in listed if kind in ("", entry.kind) and status in ("", entry.status)]
        batch = paged(list(wiki.unreadable.values()) if kind == _UNREADABLE else shown, request)
        return batch | {
            "found": len(listed),
            "kinds": {one: counts[one] for one in _KINDS},
            "statuses": dict(statuses.most_common(8)),
            "snippets": wiki.snippets(words, {entry.name for entry in batch["rows"]}) if words and shown else {},
        }

    asked = {"words": words, "kind": kind, "status": status, "unreadable": wiki.unreadable}
    return Screen("pages.html", await asyncio.to_thread(gather) | asked | _links(wiki))


async def page(sources: Sources, request: web.Request) -> Screen:
    wiki, name = Wiki(sources, request[READER]), request.match_info["name"]
    if problem := wiki.never_read(name):
        return Screen("unreadable.html", {"problem": problem})
    found = await wiki.open(wiki.require(name))
    entry, now = found.entry, sources.journal.clock.now()
    broken = None if entry.private else wiki.unreadable.get(entry.path)
    faults = entry.problems if entry.private else sources.graph.index.faults([entry.path]) - {broken}
    backlinks, history = await asyncio.gather(
        sources.backlinks(entry.name, wiki.pages), wiki.history(entry, MOST_ROWS + 1)
    )

    def gather() -> dict[str, Any]:
        linking = sources.relevance.ranked(wiki.pages, {name: bool(why) for name, why in backlinks.items()}, now)
        body = markup.render_page(wiki.pages, found, wiki.read)
        return paged(linking, request) | {"body": body, "facts": _facts(wiki, found)}

    values = {"entry": entry, "broken": broken, "faults": sorted(faults), "backlinks": backlinks, "history": history}
    return Screen("page.html", await asyncio.to_thread(gather) | values | _links(wiki))


async def picture(sources: Sources, request: web.Request) -> Screen:
    wiki = Wiki(sources, request[READER])
    centre = wiki.require(around) if (around := request.query.get("around")) else None
    ranked = partial(sources.relevance.ranked, wiki.pages, now=sources.journal.clock.now())
    drawn = await asyncio.to_thread(draw, wiki.pages, ranked, centre)
    return Screen("graph.html", {"picture": drawn, "centre": centre} | _links(wiki))


def _links(wiki: Wiki) -> dict[str, Any]:
    """In place of the board's own, which leave out a private page whose name is taken."""
    return {"link": partial(markup.page_link, wiki.pages), "inline": partial(markup.render_inline, wiki.pages)}


def _in_the_list(entry: Entry) -> int:
    return 3 * _KINDS.index(entry.kind) - entry.open - entry.is_live


def _facts(wiki: Wiki, page: Page) -> list[tuple[str, list[datetime | str]]]:
    """The front matter. Past a number of values, it only counts them."""
    facts, room = [], _MOST_FIELDS
    for key, value in page.fields.items():
        if key in _IN_THE_HEADING or not (values := texts(value)):
            continue
        shown = [_fact(wiki, page.entry, key.removeprefix(PREFIX), text) for text in values[:room]]
        facts.append((key, [*shown, f"{len(values) - room:,} more, left out"] if len(values) > room else shown))
        room -= len(shown)
    return facts


def _fact(wiki: Wiki, entry: Entry, key: str, text: str) -> datetime | str:
    with suppress(ValueError):
        if len(text) < 100 and not is_only_a_day(text) and 1900 < (at := read_moment(text)).year < 3000:
            # Only in a record is a time without a zone known to be in UTC.
            has_zone = at == read_moment(text, zone=timezone(timedelta(hours=1)))
            if has_zone or (entry.kind is Kind.TASK and key in TIMES):
                return at
    if key == "commander" and entry.record.commander in wiki.pages:
        return markup.page_link(wiki.pages, entry.record.commander)
    return markup.render_field(wiki.pages, text, entry) if len(text) <= _FIELD_CHARS else text
