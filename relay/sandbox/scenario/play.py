"""Playing a scenario through the real server."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from relay.app.running import App
from relay.core.errors import RelayError
from relay.core.waiting import first_of, to_the_end
from relay.engine.log import Line
from relay.graph import Kind
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.github import GitHubStandIn
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.scenario.alert_steps import ALERT_TOKEN, Deploy, put_on_call
from relay.sandbox.scenario.checks import Check, Verdict
from relay.sandbox.scenario.report import Result, Run, summarise
from relay.sandbox.scenario.scenario import Scenario
from relay.sandbox.scenario.scene import Scene
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.steps import Missed, Stage, Step
from relay.sandbox.scenario.transcript import Entry, Said, Transcript
from relay.sandbox.telemetry import PrometheusStandIn
from relay.sandbox.world import World, open_world

OUTAGE_SECONDS = 300
"""How long a play waits for a model that has answered before."""


@asynccontextmanager
async def played(
    scenario: Scenario, source: Source, watch: Callable[[Entry], None] = lambda entry: None
) -> AsyncIterator["Play"]:
    """The finished play. Its `world` keeps running until the context ends."""
    async with staged(scenario, source, watch) as play:
        try:
            await play.perform()
        except BaseException as error:
            await source.play_failed(str(error) or "It was interrupted.")
            raise
        finally:
            play.over.set()
        yield play


@asynccontextmanager
async def staged(scenario: Scenario, source: Source, watch: Callable[[Entry], None]) -> AsyncIterator["Play"]:
    """The play before its first step, with Relay running."""
    clock = SimulatedClock(scenario.start, source.patience)
    # One worker, so that turns which fall due together run in the same order every time.
    settings = _merged(scenario.settings, source.settings(), {"turns": {"workers": 1}})
    toml = "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())
    with tempfile.TemporaryDirectory(prefix="relay-") as name:
        folder, graph, model = Path(name), Path(tempfile.mkdtemp(dir=name)), source.endpoint()
        for pages in filter(None, (scenario.graph, scenario.pages)):
            await to_the_end(asyncio.to_thread(_copy_pages, pages, graph))
        github = GitHubStandIn(clock) if "github" in settings else None
        async with (
            open_world(folder, scenario.company, clock, toml, graph=graph, model=model, github=github) as world,
            _pagerduty(world, scenario.on_call) as paging,
            _prometheus(scenario) as metrics,
        ):
            if scenario.kernel is not None:
                await asyncio.to_thread(world.workspace.kernel.write_text, scenario.kernel, encoding="utf-8")
            world.slack.scopes.discard("files:write")  # Charts come as text, with or without the extra that draws them.
            for person in scenario.company.people if scenario.chapters else ():
                world.slack.dm_channel(person.slack)  # A new channel's id counts the DMs, and a visitor may open any.
            variables = world.slack.environment() | world.linear.environment() | source.environment(world.model)
            variables |= paging | metrics | (github.environment() if github else {})
            if "alerts" in settings or any(isinstance(step, Deploy) for step in scenario.steps):
                variables["RELAY_ALERT_TOKEN"] = ALERT_TOKEN
            async with world.serving(variables) as relay:
                play = Play(scenario, source, world, relay, clock, watch)
                try:
                    yield play
                finally:
                    play.over.set()


def _copy_pages(source: Path, graph: Path) -> None:
    """Without their modes, since an installed copy may be read-only."""
    for path in source.rglob("*"):
        if path.is_file() and ".git" not in (relative := path.relative_to(source)).parts:
            (graph / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, graph / relative)


@asynccontextmanager
async def _prometheus(scenario: Scenario) -> AsyncIterator[dict[str, str]]:
    """Gives the variables that connect Relay to it."""
    if not scenario.metrics:
        yield {}
        return
    async with PrometheusStandIn() as prometheus:
        for metric in scenario.metrics:
            prometheus.add(metric.name, metric.labels, metric.points(scenario.start, scenario.end))
        yield prometheus.environment()


@asynccontextmanager
async def _pagerduty(world: World, on_call: list[str]) -> AsyncIterator[dict[str, str]]:
    """Gives the variables that connect Relay to it."""
    if not on_call:
        yield {}
        return
    async with PagerDutyStandIn() as world.pagerduty:
        for person in world.company.people:
            if not person.guest:
                world.pagerduty.add_user(person.name, person.email)
        put_on_call(world, on_call)
        yield world.pagerduty.environment() | {"PAGERDUTY_WEBHOOK_SECRET": ALERT_TOKEN}


class Play:
    def __init__(
        self,
        scenario: Scenario,
        source: Source,
        world: World,
        relay: App,
        clock: SimulatedClock,
        watch: Callable[[Entry], None],
    ) -> None:
        self.world = world
        self.transcript = Transcript(world, watch)
        self.over = asyncio.Event()
        self._scenario, self._source, self._relay, self._clock = scenario, source, relay, clock
        self._stage = Stage(self.transcript, clock)
        self._agenda: list[tuple[datetime, Step, Said | None]] = [(s.at, s, None) for s in scenario.steps if s.at]
        self._listening = [step for step in scenario.steps if step.when]
        self._heard = self._ended = 0
        self._opened: dict[str, list[str]] = {}
        self._results: dict[str, list[Result]] = {}
        self._failure: Exception | None = None
        self._pausing: asyncio.Task[None] | None = None
        world.model.script = self._answer

    @property
    def run(self) -> Run:
        results = []
        for step in self._scenario.steps:
            skipped = Verdict(self._stage.missed.get(step.id, f"Relay never gave {step.who} the cue for this step"))
            results += self._results.get(step.id) or [Result.of(step.id, check, skipped) for check in step.checks]
        return summarise(results + self._results[""], self.transcript)

    @property
    def opened(self) -> list[str]:
        """The tasks that its steps have led to, in order."""
        return [name for names in self._opened.values() for name in names]

    @property
    def setbacks(self) -> list[str]:
        """The names of the steps' checks that have failed so far, or could not be made."""
        failed = [each.name for step, results in self._results.items() if step for each in results if not each.passed]
        return failed + [check.name for s in self._scenario.steps if s.id in self._stage.missed for check in s.checks]

    async def interject(self, step: Step) -> None:
        """Play a step that the scenario does not have, while the play is held or after it. It is nobody's cue."""
        interrupted, self.transcript.step = self.transcript.step, step.id
        await step.perform(self._stage, None)
        await self.world.settled()
        if self._failure:
            raise self._failure
        self.transcript.catch_up()
        self.transcript.step, self._heard = interrupted, len(self.transcript.sent)

    async def perform(self, pace: Callable[[datetime], Awaitable[None]] | None = None) -> None:
        """`pace` is awaited before the clock moves on to a moment."""
        relay, self._stage.pace = self._relay, pace
        if not relay.model:
            raise RelayError(f"--live needs a model: set {relay.missing_key}.")
        relay.journal.listeners.append(self._hear)
        while await self._advance():
            _, step, cue = self._agenda.pop(0)
            await self._take(step, cue)
        self._results[""] = await self._judge(self._scenario.checks, Scene(self.transcript, self._opened))
        await self._source.play_ended(self.run.passed)

    async def _advance(self) -> bool:
        """Move the clock to the next step, stopping at each timer on the way. False at the end."""
        self.transcript.step = ""
        while True:
            again = await self._relay.timers.fire_due()
            if self._relay.dispatcher.jobs():
                await self._settle()
                continue
            goal = min([self._scenario.end, *(moment for moment, _, _ in self._agenda)])
            if self._clock.now() >= goal:
                return bool(self._agenda) and self._agenda[0][0] <= goal
            await self._stage.pass_time(min(again, goal))

    async def _take(self, step: Step, cue: Said | None) -> None:
        index = self._relay.graph.index
        self.transcript.step, before = step.id, set(index.names(Kind.TASK))
        try:
            await step.perform(self._stage, cue)
        except Missed as why:
            self._stage.missed[step.id] = f"the step could not be played: {why}"
            return
        await self._settle()
        self._opened.setdefault(step.id, []).extend(sorted(index.names(Kind.TASK) - before))
        self._results[step.id] = await self._judge(step.checks, Scene(self.transcript, self._opened, step.id, step.who))

    async def _judge(self, checks: list[Check], scene: Scene) -> list[Result]:
        return [Result.of(scene.step or "", check, await check.judge(scene)) for check in checks]

    async def _settle(self) -> None:
        dispatcher = self._relay.dispatcher
        await self.world.settled()
        has_answered = any(turn.of("model") for turn in self.transcript.turns)
        for _ in range(OUTAGE_SECONDS * has_answered):
            if dispatcher.held and not self._failure:
                await asyncio.sleep(1)
                await self.world.settled()
        if self._failure:
            raise self._failure
        for why in dispatcher.held.values():
            raise RelayError(why)
        self.transcript.catch_up()
        await self._end_turns()
        self._cue_reactions()

    def _cue_reactions(self) -> None:
        sent = self.transcript.sent
        for message in sent[self._heard :]:
            for step in list(self._listening):
                if step.when and step.when.met_by(message, step.who):
                    self._agenda.append((message.at + step.when.after, step, message))
                    if not step.when.every_time:
                        self._listening.remove(step)
        self._heard = len(sent)
        self._agenda.sort(key=lambda item: item[0])

    async def _end_turns(self) -> None:
        turns = self.transcript.turns
        while self._ended < len(turns) and turns[self._ended].outcome:
            self._ended += 1
            await self._source.turn_ended(turns[self._ended - 1])

    async def _answer(self, asked: Asked) -> Move:
        async def ask_source() -> Move:
            await self._end_turns()
            turn = next(turn for turn in reversed(self.transcript.turns) if turn.origin["intent"] != "command")
            return await self._source.move(turn, asked, self.transcript.aliases)

        try:
            if not (self._failure or self.over.is_set()):
                answering, _ = await first_of(ask_source(), self.over.wait())
                if answering.done() and not answering.cancelled():
                    move: Move = answering.result()
                    return move
        except Exception as error:
            self._fail(error)
        return Use("stay_silent", {"reason": "The play is over"})

    def _hear(self, line: Line) -> None:
        """It runs inside Relay's journal, so nothing may escape from it."""
        try:
            if not (self._failure or self.over.is_set()):
                self.transcript.hear(line)
                if line["kind"] == "model":
                    self._source.charge(line["counted"])
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        # Paused, the running turn stops at its next step instead of spending on.
        self._failure = self._failure or error
        self._pausing = self._pausing or asyncio.create_task(self._relay.dispatcher.set_paused(True))


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in layer.items()):
        merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return merged


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
