"""The playground's own pages: the conversations, a story that has been played, and the tour."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import urlencode

from aiohttp import web

from relay.core.errors import RelayError
from relay.incident.postmortem import postmortem_name
from relay.sandbox.playground.rooms import Rooms
from relay.sandbox.playground.tour import Item, Tour, folded
from relay.sandbox.scenario.scenario import Scenario
from relay.sandbox.scenario.transcript import Did, Entry
from relay.sandbox.world import World
from relay.web.addresses import task_url
from relay.web.board import Board, Screen
from relay.web.markup import page_url
from relay.web.reader import READER, zone_of
from relay.web.sources import Sources

CONVERSATIONS, STORY, TOUR = "/conversations", "/story", "/tour"
ANSWER_SECONDS = 4
"""How long a form waits for Relay. After that the page shows the rest as it comes."""


@dataclass(frozen=True)
class Story:
    scenario: Scenario
    entries: list[Entry]
    label: str
    """Where the model's turns come from."""


def add_conversations(app: web.Application, board: Board, world: Callable[[], World], *, writable: bool) -> None:
    async def conversations(sources: Sources, request: web.Request) -> Screen:
        posts = await sources.decisions.latest(request[READER], 500, kind="post")
        rooms = Rooms(world(), {line["url"]: line["event"] for line in posts if "event" in line}).all()
        room = rooms.get(request.query.get("in", "")) or max(rooms.values(), key=lambda room: room.size)
        speaker = next((one for one in (request.query.get("as"), *room.people) if one in room.people), "")
        values = {"rooms": rooms.values(), "room": room, "speaker": speaker, "thread": request.query.get("thread", "")}
        return Screen("conversations.html", values | {"live": writable})

    async def write(request: web.Request) -> web.Response:
        room, speaker, thread, text = await _fields(request, "in", "as", "thread", "text")
        try:
            if text:
                await Rooms(world(), {}).write(room, speaker, thread, text)
        except RelayError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        raise web.HTTPSeeOther(f"{CONVERSATIONS}?{urlencode({'in': room, 'as': speaker, 'thread': thread})}#text")

    board.add(CONVERSATIONS, conversations, "Conversations")
    if writable:
        app.router.add_post(CONVERSATIONS, board.guarded(write))


def add_story(board: Board, story: Story) -> None:
    async def show(sources: Sources, request: web.Request) -> Screen:
        zone = zone_of(request)
        entries = (entry for entry in story.entries if not isinstance(entry, Did) or entry.gist)
        days = [(day, _marked(its)) for day, its in groupby(entries, lambda entry: entry.at.astimezone(zone).date())]
        return Screen("story.html", {"story": story, "days": days})

    board.add(STORY, show, "Story")


def add_tour(app: web.Application, board: Board, tour: Tour) -> None:
    async def show(sources: Sources, request: web.Request) -> Screen:
        asked = request.query.get("chapter")
        told = next((one for one in tour.told if str(one.number) == asked), tour.told[-1])
        task = tour.task
        postmortem = task and sources.graph.index.get(postmortem_name(task.name))
        places = {
            "board": ("The board", "/"),
            "incident": ("The incident", task and task_url(task.name)),
            "postmortem": ("The post-mortem", postmortem and page_url(postmortem.name)),
            "report": ("Reports", "/reports"),
        }
        values = {"tour": tour, "told": told, "latest": told is tour.told[-1], "busy": tour.busy, "places": places}
        lists = {"items": _marked(told.items), "visit": _marked(told.visit)}
        return Screen("tour.html", values | lists | {"channel": tour.channel, "folded": folded})

    async def go_on(request: web.Request) -> web.Response:
        (after,) = await _fields(request, "after")
        if after == str(len(tour.told)):
            tour.go_on(len(tour.told))
        await tour.rest(ANSWER_SECONDS)
        raise web.HTTPSeeOther(TOUR)

    async def write(request: web.Request) -> web.Response:
        speaker, text = await _fields(request, "as", "text")
        try:
            if text:
                tour.write(speaker, text)
        except RelayError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        await tour.rest(ANSWER_SECONDS)
        raise web.HTTPSeeOther(f"{TOUR}#written")

    board.add(TOUR, show, "Tour")
    app.router.add_post(f"{TOUR}/next", board.guarded(go_on))
    app.router.add_post(f"{TOUR}/write", board.guarded(write))


def _marked(items: Iterable[Item]) -> list[tuple[str, Item]]:
    """With their kinds, which a template cannot tell."""
    return [(type(item).__name__.lower(), item) for item in items]


async def _fields(request: web.Request, *names: str) -> list[str]:
    form = await request.post()
    return [str(form.get(name, "")).strip().replace("\r\n", "\n") for name in names]
