"""A scenario told chapter by chapter, to someone who can step in."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Protocol, TypeAlias

from relay.app.running import App
from relay.core import limits
from relay.core.charts import Chart
from relay.core.errors import RelayError
from relay.core.surfaces import SurfaceKind, id_of, surface_kind
from relay.graph import Entry as Page
from relay.graph import Kind
from relay.incident.report import Report, report
from relay.sandbox.playground.take import Take
from relay.sandbox.scenario.chapters import Chapter
from relay.sandbox.scenario.play import Play
from relay.sandbox.scenario.scenario import Scenario
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.steps import Command, Say
from relay.sandbox.scenario.transcript import RELAY, Did, Entry, Said

VISIT = "stepping in"
"""The step of all that follows from the visitor."""
NO_MODEL = "No model is reading: this tour replays a script, and `--live` brings a real one."
OPENING_LINES = 15
RUN_UP = timedelta(minutes=25)
_CHANGED = "That changed things for real: look at the board."
_WILL_REWIND = "The rest of the story is scripted, so going on first takes your changes back."
_REWOUND = "The story goes on as it was before you stepped in."


@dataclass(frozen=True)
class Note:
    """The tour's own word to the visitor."""

    text: str


Item: TypeAlias = Entry | Note


def folded(text: str) -> tuple[str, str]:
    """A long message's opening paragraphs, and the rest."""
    if text.count("\n") < 2 * OPENING_LINES:
        return text, ""
    opening = "\n".join(text.split("\n")[: OPENING_LINES + 1])
    # Not after a heading, which would then head nothing.
    opening = opening.rpartition("\n\n**")[0] or opening.rpartition("\n\n")[0] or opening
    return opening, text[len(opening) :].strip()


def _close_up(chart: Chart) -> Chart:
    """From a little before its onset."""
    step = (chart.end - chart.start) / (len(chart.curves[0].values) - 1)
    skipped = max((chart.onset - RUN_UP - chart.start) // step, 0)
    start, curves = chart.start + skipped * step, [replace(one, values=one.values[skipped:]) for one in chart.curves]
    return replace(chart, start=start, curves=curves, marks=[mark for mark in chart.marks if mark[0] >= start])


@dataclass
class Told:
    """A chapter that has begun."""

    number: int
    chapter: Chapter
    items: list[Item] = field(default_factory=list)
    visit: list[Item] = field(default_factory=list)
    """What came of stepping in at its end."""
    chart: Chart | None = None
    report: Report | None = None


class Follower(Protocol):
    def began(self, tour: "Tour", told: Told) -> None: ...

    def saw(self, item: Item) -> None: ...

    def rested(self, tour: "Tour", *, after_visit: bool) -> None: ...


@asynccontextmanager
async def touring(scenario: Scenario, source: Callable[[], Source], follower: Follower) -> AsyncIterator["Tour"]:
    """The tour, with its first chapter played. `source` gives a fresh one for each play."""
    tour = Tour(scenario, source, follower)
    try:
        await tour.begin()
        yield tour
    finally:
        await tour.close()


class Tour:
    """A script cannot follow a story that a visitor has changed, so that is played again up to where they were."""

    def __init__(self, scenario: Scenario, source: Callable[[], Source], follower: Follower) -> None:
        self.scenario, self.source = scenario, source()
        self.live = self.source.made == "live"
        self.told: list[Told] = []
        self.speaker = next(iter(scenario.on_call), scenario.company.people[0].handle)
        """As whom the visitor writes."""
        self.on_rewind: list[Callable[[], None]] = []
        self.failed = asyncio.Event()
        self._failure: Exception | None = None
        self._fresh_source, self._follower = source, follower
        self._take = Take(scenario, self.source)
        self._takes = [self._take]
        self._work: list[asyncio.Task[None]] = []
        self._visited = self._disturbed = False
        self._edits = 0

    @property
    def play(self) -> Play:
        return self._take.play

    @property
    def relay(self) -> App:
        assert self.play.world.relay
        return self.play.world.relay

    @property
    def busy(self) -> bool:
        return bool(self._work)

    @property
    def over(self) -> bool:
        return len(self.told) == len(self.scenario.chapters)

    @property
    def task(self) -> Page | None:
        """The story's own."""
        index = self.relay.graph.index
        return next((index.task(name) for name in self.play.opened if index.get(name)), None)

    @property
    def channel(self) -> str | None:
        """Where the visitor writes. None for their DM with Relay."""
        surfaces = self.task.surfaces if self.task else ()
        ids = {id_of(surface) for surface in surfaces if surface_kind(surface) is SurfaceKind.CHANNEL}
        return next((name for name, id in self.play.transcript.channels.items() if id in ids and name[0] == "#"), None)

    async def begin(self) -> None:
        await self._take.play_until(self.scenario.start)
        self._count_edits()
        self.go_on(0)
        await self.rest()

    def go_on(self, after: int) -> None:
        """Naming the chapter to follow makes a double press, or one in each of two windows, count once."""

        async def play_next() -> None:
            if after == len(self.told) and not self.over:
                await self._play_next()
                self._follower.rested(self, after_visit=False)

        self._queue(play_next)

    def write(self, who: str, text: str) -> None:
        person = self.scenario.company.person(who)
        if len(text) > limits.MESSAGE_CHARS:
            raise RelayError(f"A message can have {limits.MESSAGE_CHARS:,} characters at most.")
        self.speaker = person.handle

        async def step_in() -> None:
            await self._step_in(person.handle, text)
            self._follower.rested(self, after_visit=True)

        self._queue(step_in)

    async def rest(self, seconds: float | None = None) -> None:
        """Wait for all that was asked for."""
        if self._work:
            await asyncio.wait(self._work, timeout=seconds)
        if self._failure:
            raise self._failure

    async def close(self) -> None:
        for task in self._work:
            task.cancel()
        await asyncio.gather(*self._work, return_exceptions=True)
        await asyncio.gather(*(take.close() for take in self._takes))

    def _queue(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        earlier = list(self._work)

        async def in_turn() -> None:
            try:
                if earlier:
                    await asyncio.wait(earlier)
                if not self._failure:
                    await work()
            except Exception as error:
                self._failure = error
                self.failed.set()
            finally:
                self._work.remove(task)
                self.relay.sources.changed()

        self._work.append(task := asyncio.create_task(in_turn()))

    async def _play_next(self) -> None:
        told = Told(len(self.told) + 1, self.scenario.chapters[len(self.told)])
        self.told.append(told)
        self._follower.began(self, told)
        known = self.play.setbacks
        try:
            if self._disturbed and not self.live:
                await self._rewind(told)
            await self._play(told)
        except RelayError:
            if self.live or not self._visited:
                raise
            await self._rewind(told)
            await self._play(told)
        if self.live and (setbacks := [each for each in self.play.setbacks if each not in known]):
            self._show(told.items, Note(f"It went another way this time. Not seen: {'; '.join(setbacks)}."))
        index, task = self.relay.graph.index, self.task
        charts = self.relay.sources.evidence.under([task.name, *task.surfaces]).charts if task else []
        told.chart = _close_up(charts[-1]) if charts else None
        if told.chapter.shows == "report":
            told.report = report(index.entries(Kind.TASK), index.commitments(), self.play.world.clock.now(), None)

    async def _play(self, told: Told) -> None:
        since = told.chapter.since or self.scenario.start
        self._take.watch = lambda entry: self._show(told.items, entry) if entry.at >= since else None
        self._withhold_model("")
        if self.relay.dispatcher.paused:
            await self.relay.dispatcher.set_paused(False)
        await self._take.play_until(told.chapter.until)

    async def _rewind(self, told: Told) -> None:
        """The board shows the old play until the new one has caught up."""
        old, new = self._take, Take(self.scenario, self._fresh_source())
        old.watch = new.watch
        self._takes.append(new)
        told.items.clear()
        self._show(told.items, Note(_REWOUND))
        await new.play_until(self.told[-2].chapter.until)
        self._take, self._visited, self._disturbed = new, False, False
        self._count_edits()
        for callback in self.on_rewind:
            callback()
        await old.close()
        self._takes.remove(old)

    async def _step_in(self, who: str, text: str) -> None:
        told, play, channel = self.told[-1], self.play, self.channel
        shown, turns, edits = len(told.visit), len(play.transcript.turns), self._edits
        self._take.watch = lambda entry: self._show(told.visit, entry)
        self._visited = True
        self._withhold_model("" if self.live else NO_MODEL)
        kind = Command if text.split()[:1] == ["/relay"] else Say
        if kind is Say and channel and "@Relay" not in text:
            text = f"@Relay {text}"
        await play.interject(kind.model_construct(id=VISIT, who=who, text=text, channel=channel))
        if not any(isinstance(item, Said) and item.who == RELAY for item in told.visit[shown:]):
            self._show(told.visit, Note(self._why_unanswered(form=kind is Command)))
        marked = any(turn.of("marked", "unmarked") for turn in play.transcript.turns[turns:])
        if (marked or self._edits != edits or self.relay.dispatcher.paused) and not (self._disturbed or self.live):
            self._disturbed = True
            self._show(told.visit, Note(_CHANGED if self.over else f"{_CHANGED} {_WILL_REWIND}"))

    def _why_unanswered(self, *, form: bool) -> str:
        if held := next(iter(self.relay.dispatcher.held.values()), "Relay is paused." * self.relay.dispatcher.paused):
            return f"That waits. {held}"
        if form:
            return "In Slack that opens a form, which the tour cannot show."
        return "Relay sent no answer." if self.live else f"Relay sent no answer. {NO_MODEL}"

    def _withhold_model(self, why: str) -> None:
        assert self.relay.model
        self.relay.model.withheld = why

    def _count_edits(self) -> None:
        def count() -> None:
            self._edits += 1

        self.relay.graph.on_change.append(count)

    def _show(self, items: list[Item], item: Item) -> None:
        if not isinstance(item, Did) or item.gist:
            items.append(item)
            self._follower.saw(item)
            self.relay.sources.changed()
