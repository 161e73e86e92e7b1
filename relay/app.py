"""The one place that wires the parts together."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from relay.acts.outbox import Outbox
from relay.brain.handler import Brain
from relay.brain.services import Services
from relay.code.fresh import FreshCode
from relay.connections import Connections, open_library, secrets_passed_on, sources_of
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.messages import Outgoing
from relay.core.platforms import Platform
from relay.core.retry import keep_running, retrying
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import Line
from relay.engine.timers import Timers
from relay.graph import Graph, Kind
from relay.incident.alerts.storms import Storms
from relay.incident.follow_ups import FollowUps
from relay.incident.home import home_of
from relay.incident.schedule import Schedule
from relay.platforms.api import api_event
from relay.platforms.mcp import McpServers
from relay.platforms.terminal import terminal_event
from relay.policy.approvals import Approvals
from relay.policy.budgets import Budgets
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor
from relay.routing.catch_up import CatchUp
from relay.routing.commands import Commands
from relay.routing.router import Router
from relay.routing.upkeep import Upkeep
from relay.web.health import NOT_SET_UP, OK, PAUSED
from relay.web.sources import Sources
from relay.workspace import Workspace
from relay.workspace.config import load_config
from relay.workspace.environment import Environment

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 25
"""Under the 30 s that process managers commonly allow after SIGTERM."""
CONNECT_SECONDS = 3
"""How long a start waits for a platform to accept or refuse its key. After that it keeps trying in the background."""


@dataclass
class App:
    services: Services
    connections: Connections
    toolbox: McpServers
    timers: Timers
    catch_ups: dict[str, CatchUp]
    start_dispatch: Callable[..., None]
    url: str = ""

    @cached_property
    def sources(self) -> Sources:
        services = self.services
        return Sources(
            services.workspace, services.graph, services.journal, services.dispatcher, services.approvals, self.health
        )

    async def converse(self, text: str, person: str, command: bool) -> AsyncIterator[Line]:
        """Run one event from the terminal, and give its log lines until it ends or has to wait."""
        services = self.services
        if person and not services.directory.person(person):
            services.graph.index.require(person, Kind.PERSON)
        event = terminal_event(text, person, services.journal.clock.now(), command=command)
        lines: asyncio.Queue[Line] = asyncio.Queue()
        services.journal.listeners.append(lines.put_nowait)
        try:
            await services.dispatcher.accept(event)
            while True:
                if (line := await lines.get()).get("event") == event.id:
                    yield line
                    if line["kind"] in ("outcome", "ignored", "parked", "waiting"):
                        return
        finally:
            services.journal.listeners.remove(lines.put_nowait)

    async def prepare(self, seconds: float) -> None:
        """Give the repositories and the outside tools that long to be ready for the first turn."""
        self.toolbox.start()
        await asyncio.gather(
            asyncio.wait([self.services.code.refresh()], timeout=seconds), self.toolbox.settle(min(seconds, 30))
        )

    def warnings(self) -> Iterator[str]:
        """What whoever starts Relay should know."""
        services, config = self.services, self.services.config
        if not self.connections.remote:
            yield "No platform is connected: set the secrets for Slack or Linear."
        if not services.model:
            yield "ANTHROPIC_API_KEY is not set, so askers get only a first look, and events wait."
        if self.connections.environment.alerts and "alert" not in services.platforms:
            yield "Answers to alerts go nowhere: connect Slack, and set `alerts.channel` in relay.toml."
        if (config.github.repositories or config.fix) and not services.pulls:
            yield "GitHub is off: it needs GITHUB_TOKEN, GITHUB_WEBHOOK_SECRET and `github.repositories`."
        if not config.named:
            yield "relay.toml names no admins, so whatever needs approval is denied."
        if strangers := [name for name in config.named if not services.directory.person(name)]:
            yield f"relay.toml names {', '.join(strangers)}, but graph/team has no such page."
        if problems := services.graph.index.problems():
            yield f"`relay check` finds {len(problems)} problem(s) in the graph."
        if config.slack.shadow:
            yield f"Shadow mode is on: see {config.slack.shadow}."
        if services.dispatcher.paused:
            yield "Relay is paused: `relay resume` ends that."

    def health(self) -> dict[str, str]:
        """By part: `ok`, or what is wrong."""
        services = self.services
        parts = {"journal": services.journal.fault or OK}
        parts["model"] = (services.model.fault or OK) if services.model else NOT_SET_UP
        parts |= {name: platform.state for name, platform in self.connections.remote.items()}
        parts |= {f"mcp:{name}": state for name, state in self.toolbox.health().items()}
        return parts | {"turns": PAUSED if services.dispatcher.paused else OK}


@asynccontextmanager
async def opened(
    workspace: Workspace, environment: Environment, clock: Clock, *, mirror: bool = True, fetch: bool = False
) -> AsyncIterator[App]:
    """Everything built and the workspace held, but nothing running."""
    config = load_config(workspace.config)
    workspace.read_kernel()
    redactor = Redactor([*environment.secrets, *secrets_passed_on(config, environment)])
    async with AsyncExitStack() as stack:
        stack.enter_context(workspace.held())
        journal = Journal(workspace.journal, workspace.log, clock, redactor.value)
        stack.push_async_callback(journal.close)
        dispatcher = Dispatcher(journal, redactor.text)

        async def home(user: str) -> Outgoing:
            return home_of(user, graph, directory, approvals)

        connections = Connections(environment, config, dispatcher, stack)
        connections.add_local()
        connections.add_slack(lambda: catch_ups["slack"].soon(), home)
        connections.add_linear()
        connections.add_github()
        connections.add_alerts(journal)
        toolbox = connections.toolbox(workspace)
        code = FreshCode(open_library(workspace, config, environment, mirror=mirror))
        stack.push_async_callback(code.close)
        if fetch:
            code.refresh()  # While the pages are read.
        graph = await Graph.open(workspace.root, clock)
        stack.push_async_callback(graph.close)
        directory = Directory(graph, config, connections.platforms)
        outbox = Outbox(connections.platforms, directory, journal, config, redactor)
        approvals = Approvals(journal, dispatcher, outbox, directory, config)
        budgets, follow_ups = Budgets(journal, config.budget), FollowUps(graph)
        storms = Storms(journal, lambda: timers.reconsider())
        services = Services(
            workspace=workspace,
            config=config,
            journal=journal,
            dispatcher=dispatcher,
            graph=graph,
            code=code,
            platforms=connections.platforms,
            tracker=connections.tracker,
            model=connections.model(),
            directory=directory,
            outbox=outbox,
            approvals=approvals,
            budgets=budgets,
            follow_ups=follow_ups,
            storms=storms,
            redactor=redactor,
            download=connections.download,
            pager=connections.pager(),
            toolbox=toolbox,
            pulls=connections.pulls,
            fixer=connections.fixer(workspace),
            sources={source.name: (source, test) for source, test in sources_of(workspace, config)},
        )
        commands = Commands(journal, dispatcher, graph, outbox, directory, approvals, budgets, workspace.log)
        router = Router(graph, journal, dispatcher, outbox, directory, config, redactor, storms)
        weekly = [Schedule(config.overview)] if config.overview else []
        timers: Timers = Timers(journal, dispatcher, [follow_ups, approvals, storms, *weekly])
        graph.on_change.append(timers.reconsider)
        catch_ups: dict[str, CatchUp] = {
            name: CatchUp(connections.platforms[name], journal, dispatcher, graph, polling=name in connections.polled)
            for name in connections.remote
        }
        stack.push_async_callback(dispatcher.drain, DRAIN_SECONDS)
        start = partial(dispatcher.start, router, Brain(services, commands), workers=config.turns.workers)
        yield App(services, connections, toolbox, timers, catch_ups, start)


@asynccontextmanager
async def serving(
    workspace: Workspace, environment: Environment, clock: Clock, host: str, port: int
) -> AsyncIterator[App]:
    from relay.web.control import control_server
    from relay.web.server import public_server
    from relay.web.site import mount_site

    async with opened(workspace, environment, clock, fetch=True) as app, AsyncExitStack() as stack:
        services, running = app.services, list[asyncio.Task[None]]()

        def background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
            running.append(asyncio.create_task(work))
            return running[-1]

        stack.push_async_callback(_cancel, running)
        if services.model and services.config.model.provider != "anthropic":
            await services.model.load()  # A cloud's settings can be wrong, which should stop the start.
        connecting = []
        for name, catch_up in app.catch_ups.items():
            await catch_up.mark_first_start()
            connecting.append(background(_connect(services.platforms[name])))
        await app.prepare(CONNECT_SECONDS)
        if connecting:
            for connected in (await asyncio.wait(connecting, timeout=CONNECT_SECONDS))[0]:
                connected.result()
        site = partial(mount_site, app.sources, environment["RELAY_API_TOKEN"], api_event)
        public = public_server(host, port, services.dispatcher, app.connections.webhooks, app.health, site)
        app.url = await stack.enter_async_context(public)
        await stack.enter_async_context(control_server(workspace.control, services.dispatcher, app.converse))
        if services.fixer:
            await services.fixer.sweep()
        app.start_dispatch()
        if services.model:
            services.model.load()
        upkeep = Upkeep(services.journal, services.graph, services.outbox, services.config.graph)
        for loop in (
            app.timers.run,
            services.graph.watch,
            *upkeep.loops,
            *(each.run for each in app.catch_ups.values()),
        ):
            background(keep_running(loop))
        yield app


async def _connect(platform: Platform) -> None:
    await retrying(lambda _: platform.start(), within=math.inf, tries=None)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError, RelayError):
            await task
