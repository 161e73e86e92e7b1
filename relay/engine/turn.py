"""One run of the handler over an event. A turn is made of steps, so running it again repeats nothing."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol, TypeVar, cast

from pydantic import TypeAdapter

from relay.core.errors import Transient
from relay.core.events import Event
from relay.core.messages import ActKey
from relay.core.retry import retrying
from relay.core.waiting import first_of
from relay.engine.journal import Batch, Job, Journal

T = TypeVar("T")


class Stopped(Exception):
    """Someone told Relay to stop on this surface."""


class Paused(Exception):
    """Relay is paused. The turn resumes when Relay does."""


@dataclass(frozen=True)
class Step:
    act: ActKey
    batch: Batch
    """Committed together with the step's result."""
    check: Callable[[], None] = lambda: None
    """Raises `Stopped` or `Paused` if its turn must not go on."""

    def part(self, name: str) -> "Step":
        """For a step's further acts, which each need a key of their own."""
        return replace(self, act=ActKey(f"{self.act.key}/{name}", self.act.repeat))

    async def retrying(self, attempt: Callable[["Step"], Awaitable[T]], *, within: float) -> T:
        again = replace(self, act=ActKey(self.act.key, repeat=True))

        async def once(repeat: bool) -> T:
            with self.batch.undone_on(Transient):  # The next try writes it all again.
                return await attempt(again if repeat else self)

        return await retrying(once, within=within)


class Controls(Protocol):
    """What a turn needs from the queue that it runs in."""

    stopped: asyncio.Event

    def check(self) -> None:
        """Raises `Stopped` or `Paused`."""

    async def take_arrivals(self, job: Job, at: str) -> None: ...


@cache
def _codec(returns: type[T]) -> TypeAdapter[T]:
    return TypeAdapter(returns)


class Turn:
    def __init__(self, job: Job, task: str, journal: Journal, controls: Controls | None, *, resumed: bool) -> None:
        self.id = job.id
        self.task = task
        self.events = list(job.events)
        self.began = job.began or job.accepted
        """The same on every replay, unlike the clock."""
        self._job = job
        self._journal = journal
        self._controls = controls
        self._resumed = resumed
        self._stored = journal.steps(job.id) if resumed else {}
        self._tried: set[str] = set()
        self._carried: dict[str, Batch] = {}

    async def step(
        self,
        name: str,
        returns: type[T],
        run: Callable[[Step], Awaitable[T]],
        *,
        stored_with: Callable[[T], str] = lambda result: "",
    ) -> T:
        """The stored result of that name, or else the result of `run`, stored.

        `stored_with` may name the step that runs next, if it takes no time and leaves no trace. The two then share a
        commit, and a crash between them is as one just before the first ended. Use it inside `sharing_commits`.
        """
        codec = _codec(returns)  # type: ignore[arg-type]
        if name not in self._stored:
            self.check()
            act = ActKey(f"{self.id}/{name}", repeat=self._resumed or name in self._tried)
            self._tried.add(name)
            step = Step(act, self._journal.batch(self.events[0]), self.check)
            result = codec.dump_json(value := await run(step), by_alias=True)
            step.batch.store_step(self.id, name, result)
            if earlier := self._carried.pop(name, None):
                step.batch.writes[:0], step.batch.lines[:0] = earlier.writes, earlier.lines
            if following := stored_with(value):
                self._carried[following] = step.batch
            else:
                await self._store(step.batch)
            self._stored[name] = result
        # Always through the codec, so that a first run and a replay see the very same value.
        return codec.validate_json(self._stored[name])  # type: ignore[no-any-return]

    @asynccontextmanager
    async def sharing_commits(self) -> AsyncIterator[None]:
        """A result is stored also if the step that was to carry it fails, or is stopped."""
        try:
            yield
        except Exception:
            while self._carried:
                await self._store(self._carried.popitem()[1])
            raise

    async def _store(self, batch: Batch) -> None:
        # While the disk is full the result waits here: running the step again would pay for it again.
        await retrying(lambda _: self._journal.commit(batch), within=math.inf, tries=None)

    async def once(self, name: str, run: Callable[[Step], Awaitable[object]]) -> None:
        """A step that has no result."""

        async def done(step: Step) -> bool:
            await run(step)
            return True

        await self.step(name, bool, done)

    async def arrivals(self, at: str, *, before: tuple[str, ...]) -> list[Event]:
        """The events that join the turn at this point. None joins once a step named in `before` has been stored."""
        if self._controls and self._stored.keys().isdisjoint(before):
            await self._controls.take_arrivals(self._job, at)
        arrived = list(self._job.arrivals.get(at, ()))
        self.events += [event for event in arrived if event not in self.events]
        return arrived

    def joined(self, at: str) -> bool:
        """Whether any event has joined the turn at this point, in this run or an earlier one."""
        return bool(self._job.arrivals.get(at))

    def check(self) -> None:
        if self._controls:
            self._controls.check()

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        """For slow work that leaves nothing half done when it is cancelled."""
        if not self._controls:
            return await work
        working, _ = await first_of(work, self._controls.stopped.wait())
        if not working.done():
            raise Stopped
        return cast(T, working.result())
