"""The HTTP API, under /v1."""

import asyncio
import hashlib
import heapq
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeAlias, TypeVar

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from relay.core import limits
from relay.core.errors import Transient
from relay.core.events import Event
from relay.core.waiting import first_of
from relay.engine.journal import KEYS_KEPT
from relay.engine.log import Line
from relay.graph import Entry, Kind, NoSuchPage
from relay.incident.report import Report, as_csv, report
from relay.web import shapes
from relay.web.access import Access
from relay.web.access.guesses import TooManyGuesses
from relay.web.decisions import Turn
from relay.web.openapi import Operation, document
from relay.web.reader import TOKEN
from relay.web.sources import Sources
from relay.workspace.config import explain

Shape = TypeVar("Shape", bound=BaseModel)
MakeEvent: TypeAlias = Callable[[str, str, str, str, datetime], Event]
"""From a key, a text, a source, a task and the time."""

OFF = "The API is off: set RELAY_API_TOKEN to a long random value, and restart Relay."
HEARTBEAT_SECONDS = 15
_LISTED = {200: "One batch; `next` is null after the last", 400: "A parameter is unknown or wrong"}
OPERATIONS = (
    Operation(
        *("POST", "/v1/events", "submit", "Submit an event"),
        {
            200: "This key and body came before; nothing runs again",
            202: "The event is on disk and will get a turn",
            400: "The key or the body is missing or wrong",
            404: "There is no such task",
            409: "The key was used with another body",
            413: "The body is too large",
            503: "The journal cannot be written; send it again",
        },
        shapes.Receipt,
        body=shapes.Submission,
        headers={"Idempotency-Key": True},
    ),
    Operation(
        *("GET", "/v1/turns/{id}", "follow", "Follow an event's turn, from its start to its end"),
        {
            200: "One server-sent event per line of the decision log, with its `seq` as the id",
            204: "The turn is over, and nothing follows Last-Event-ID",
            400: "Last-Event-ID is not a number",
            404: "There is no such event",
        },
        "text/event-stream",
        headers={"Last-Event-ID": False},
    ),
    Operation("GET", "/v1/tasks", "tasks", "List tasks by name", _LISTED, shapes.Tasks, shapes.TaskQuery),
    Operation("GET", "/v1/pages", "pages", "List pages by name", _LISTED, shapes.Pages, shapes.PageQuery),
    Operation("GET", "/v1/pages/{name}", "page", "Read a page", {200: "The page", 404: "No such page"}, shapes.Page),
    Operation(
        *("GET", "/v1/decisions", "decisions", "List the decision log, newest first"),
        _LISTED,
        shapes.Decisions,
        shapes.DecisionQuery,
    ),
    Operation(
        *("GET", "/v1/report", "report", "Report on incidents"),
        {200: "The report; with `format=csv`, a row for each incident, as text/csv", 400: _LISTED[400]},
        Report,
        shapes.ReportQuery,
    ),
    Operation("GET", "/v1/openapi.json", "describe", "This document", {200: "OpenAPI 3.1"}, "application/json"),
)


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, sources: Sources, access: Access, make_event: MakeEvent) -> None:
        self._sources = sources
        self._access = access
        self._make_event = make_event
        self._submitting = asyncio.Lock()
        self._closing = asyncio.Event()

    def mount(self, app: web.Application) -> None:
        for operation in OPERATIONS:
            app.router.add_route(operation.method, operation.path, getattr(self, operation.name))
        app.middlewares.insert(0, self._guard)
        app.on_shutdown.append(self._close)

    async def submit(self, request: web.Request) -> web.Response:
        key = request.headers.get("Idempotency-Key", "")
        if not re.fullmatch(r"[ -~]{1,200}", key):
            raise Refusal(400, "Send an Idempotency-Key header of 1 to 200 ASCII characters, the same on every retry.")
        asked = shapes.Submission.model_validate_json(await request.read())
        journal = self._sources.journal
        task = self._sources.graph.index.task(asked.task).name if asked.task else ""
        event = self._make_event(key, asked.text, asked.source, task, journal.clock.now())
        digest = hashlib.sha256(asked.model_dump_json().encode()).hexdigest()
        async with self._submitting:
            if not journal.knows(event):
                await journal.share("submitted", event.id, digest, keep=KEYS_KEPT + timedelta(days=1), once=True)
            if journal.shared("submitted", event.id) != {event.id: digest}:
                raise Refusal(409, "That Idempotency-Key was used with another body: give each event its own key.")
            new = await self._sources.dispatcher.accept(event)
        return _json(shapes.Receipt(id=event.id, duplicate=not new), 202 if new else 200)

    async def follow(self, request: web.Request) -> web.StreamResponse:
        if not re.fullmatch(r"[0-9]{1,18}", last := request.headers.get("Last-Event-ID") or "0"):
            raise Refusal(400, "Last-Event-ID must be the id of the last event that you received, which is a number.")
        sent, news = int(last), asyncio.Event()
        event_id, followed = request.match_info["id"], set[str]()

        def listen(line: Line) -> None:
            if line.get("event") in followed:
                news.set()

        await self._sources.journal.follow()  # Another replica may have accepted it a moment ago.
        turn = await self._turn(event_id)
        if turn.over and turn.lines[-1]["seq"] <= sent:
            return web.Response(status=204)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        self._sources.journal.listeners.append(listen)
        try:
            with suppress(ConnectionError, Refusal):
                await response.prepare(request)
                while not self._closing.is_set():
                    for line in (line for line in turn.lines if line["seq"] > sent):
                        await response.write(b"id: %d\ndata: %s\n\n" % (sent := line["seq"], orjson.dumps(line)))
                    if turn.over:
                        break
                    # Until it listens for this turn, lines can come unnoticed: so it first reads once more.
                    if turn.id in followed:
                        await self._wait(news, response)
                    followed.update((event_id, turn.id))
                    news.clear()
                    turn = await self._turn(event_id)
        finally:
            self._sources.journal.listeners.remove(listen)
        return response

    async def tasks(self, request: web.Request) -> web.Response:
        asked = _query(shapes.TaskQuery, request)
        status = asked.status.casefold()
        tasks = (entry for entry in self._sources.pages().values() if entry.kind is Kind.TASK)
        wanted = (task for task in tasks if status in ("", task.status) or (status == "open" and task.open))
        return _json(shapes.Tasks.model_validate(await _batch(wanted, asked.after, asked.limit)))

    async def pages(self, request: web.Request) -> web.Response:
        asked = _query(shapes.PageQuery, request)
        wanted = (entry for entry in self._sources.pages().values() if asked.kind in (None, entry.kind))
        return _json(shapes.Pages.model_validate(await _batch(wanted, asked.after, asked.limit)))

    async def page(self, request: web.Request) -> web.Response:
        page = await self._sources.graph.read(request.match_info["name"])
        entry = page.entry
        # Links with a reason come last, so that a bare mention does not replace one.
        links = {link.target: link.reason for link in sorted(entry.links, key=lambda link: bool(link.reason))}
        backlinks, summary = await self._sources.backlinks(entry.name), dict(shapes.Summary.model_validate(entry))
        return _json(shapes.Page(**summary, path=entry.path, text=page.text, links=links, backlinks=backlinks))

    async def decisions(self, request: web.Request) -> web.Response:
        asked = _query(shapes.DecisionQuery, request)
        lines = await self._sources.decisions.latest(TOKEN, asked.limit + 1, asked.before, asked.kind)
        following = lines[-2]["seq"] if len(lines) > asked.limit else None
        return _json(shapes.Decisions.model_validate({"items": lines[: asked.limit], "next": following}))

    async def report(self, request: web.Request) -> web.Response:
        asked, sources = _query(shapes.ReportQuery, request), self._sources
        pages, commitments = sources.pages().values(), list(sources.graph.index.commitments())
        found = await asyncio.to_thread(report, pages, commitments, sources.journal.clock.now(), asked.days)
        return web.Response(text=as_csv(found), content_type="text/csv") if asked.format == "csv" else _json(found)

    async def describe(self, request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(document, OPERATIONS))

    async def _turn(self, event_id: str) -> Turn:
        if not (turn := await self._sources.decisions.turn(TOKEN, event_id)):
            raise Refusal(404, "The log has no such event: use the id that POST /v1/events or /v1/decisions gave.")
        return turn

    async def _wait(self, news: asyncio.Event, response: web.StreamResponse) -> None:
        while True:
            await first_of(news.wait(), self._closing.wait(), timeout=HEARTBEAT_SECONDS)
            if news.is_set() or self._closing.is_set():
                return
            await response.write(b": waiting\n\n")

    async def _close(self, app: web.Application) -> None:
        self._closing.set()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.split("/")[1:2] != ["v1"]:
            return await handler(request)
        if (refusal := self._turn_away(request)) is not None:
            return refusal
        try:
            return await handler(request)
        except Refusal as error:
            return _failure(error.status, str(error))
        except ValidationError as error:
            return _failure(400, explain(error)[:1000])
        except NoSuchPage as error:
            return _failure(404, str(error))
        except Transient as error:
            return _failure(503, str(error))
        except web.HTTPRequestEntityTooLarge:
            return _failure(413, f"The body is larger than {limits.BODY_BYTES:,} bytes: send the part that matters.")
        except web.HTTPClientError as error:
            return _failure(error.status, f"{error.reason}: /v1/openapi.json lists the routes and their methods.")

    def _turn_away(self, request: web.Request) -> web.Response | None:
        if not self._access.takes_token:
            return _failure(403, OFF)
        try:
            # Never the cookie, so that no other site can make a browser submit an event.
            if self._access.has_token(request):
                return None
            refusal = _failure(401, "Send the header `Authorization: Bearer` with the value of RELAY_API_TOKEN.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
        except TooManyGuesses as error:
            refusal = _failure(429, str(error))
            refusal.headers.update(error.headers)
        return refusal


def _query(shape: type[Shape], request: web.Request) -> Shape:
    return shape.model_validate(dict(request.query))


async def _batch(entries: Iterable[Entry], after: str, limit: int) -> dict[str, object]:
    later = (entry for entry in entries if entry.name > after)
    found = await asyncio.to_thread(lambda: heapq.nsmallest(limit + 1, later, key=lambda entry: entry.name))
    return {"items": found[:limit], "next": found[-2].name if len(found) > limit else None}


def _json(shape: BaseModel, status: int = 200) -> web.Response:
    return web.json_response(text=shape.model_dump_json(), status=status)


def _failure(status: int, message: str) -> web.Response:
    return _json(shapes.Failure(error=message.encode(errors="replace").decode()), status)
