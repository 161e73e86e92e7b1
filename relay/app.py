"""The one place that wires the parts together."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast
from urllib.parse import urlsplit

from relay.brain.handler import Brain
from relay.brain.services import Services
from relay.clock import Clock
from relay.code import Library, Source, name_of
from relay.config import Config, load_config
from relay.control.approvals import Approvals
from relay.control.budget import Budgets
from relay.control.catch_up import CatchUp
from relay.control.commands import Commands
from relay.control.directory import Directory
from relay.control.follow_ups import FollowUps
from relay.control.fresh_code import FreshCode
from relay.control.outbox import Outbox
from relay.control.router import Router
from relay.control.upkeep import Upkeep
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import Line
from relay.engine.retry import keep_running, retrying
from relay.engine.timers import Timers
from relay.environment import Environment
from relay.errors import RelayError
from relay.events import Platform, Tracker
from relay.graph import Graph, Kind
from relay.platforms.api import Api, api_event
from relay.platforms.terminal import Terminal, terminal_event
from relay.redact import Redactor
from relay.web.health import NOT_SET_UP, OK, PAUSED, Watched
from relay.web.sources import Sources
from relay.workspace import Workspace

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 25
"""Under the 30 s that process managers commonly allow after SIGTERM."""
CONNECT_SECONDS = 3
"""How long a start waits for a platform to accept or refuse its key. After that it keeps trying in the background."""


@dataclass
class App:
    services: Services
    timers: Timers
    catch_ups: dict[str, CatchUp]
    webhooks: dict[str, Callable[[Any], Awaitable[Any]]]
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

    def warnings(self) -> list[str]:
        services, config = self.services, self.services.config
        named = {
            *config.admins,
            *config.approvers(),
            *(n for names in config.approvals.approvers_for.values() for n in names),
        }
        strangers = sorted(name for name in named if not services.directory.person(name))
        problems = len(services.graph.index.problems())
        conditions = {
            "No platform is connected: set the secrets for Slack or Linear.": not self.webhooks,
            "ANTHROPIC_API_KEY is not set, so askers get only a first look, and events wait.": not services.model,
            "relay.toml names no admins, so whatever needs approval is denied.": not named,
            f"relay.toml names {', '.join(strangers)}, but graph/team has no such page.": strangers,
            f"`relay check` finds {problems} problem(s) in the graph.": problems,
            f"Shadow mode is on: see {config.slack.shadow}.": config.slack.shadow,
            "Relay is paused: `relay resume` ends that.": services.dispatcher.paused,
        }
        return [warning for warning, holds in conditions.items() if holds]

    def health(self) -> dict[str, str]:
        """By part: `ok`, or what is wrong."""
        services = self.services
        parts = {"journal": services.journal.database.fault or OK}
        parts["model"] = (services.model.fault or OK) if services.model else NOT_SET_UP
        parts |= {name: one.state for name, one in services.platforms.items() if isinstance(one, Watched)}
        return parts | {"turns": PAUSED if services.dispatcher.paused else OK}


@asynccontextmanager
async def opened(
    workspace: Workspace, environment: Environment, clock: Clock, *, mirror: bool = True
) -> AsyncIterator[App]:
    """Everything built and the workspace held, but nothing running."""
    config = load_config(workspace.config)
    workspace.read_kernel()
    redactor = Redactor(environment.secrets)
    async with AsyncExitStack() as stack:
        stack.enter_context(workspace.held())
        journal = Journal(workspace.journal, workspace.log, clock, redactor.value)
        stack.push_async_callback(journal.close)
        dispatcher, catch_ups = Dispatcher(journal, redactor.text), dict[str, CatchUp]()
        platforms, webhooks, tracker = _platforms(environment, config, dispatcher, lambda: catch_ups["slack"].soon())
        for platform in platforms.values():
            stack.push_async_callback(platform.close)
        code = FreshCode(_library(workspace, config, environment, mirror=mirror))
        stack.push_async_callback(code.close)
        graph = await Graph.open(workspace.root, clock)
        stack.push_async_callback(graph.close)
        model = None
        if environment["ANTHROPIC_API_KEY"] or config.model.provider != "anthropic":
            from relay.brain.model import Model  # The SDK takes a second to import.

            model = Model(config, environment)
            stack.push_async_callback(model.close)
        directory = Directory(graph, config, platforms)
        outbox = Outbox(platforms, directory, journal, config, redactor)
        approvals = Approvals(journal, dispatcher, outbox, directory, config)
        budgets, follow_ups = Budgets(journal, config.budget), FollowUps(graph)
        services = Services(
            workspace=workspace,
            config=config,
            journal=journal,
            dispatcher=dispatcher,
            graph=graph,
            code=code,
            platforms=platforms,
            tracker=tracker,
            model=model,
            directory=directory,
            outbox=outbox,
            approvals=approvals,
            budgets=budgets,
            follow_ups=follow_ups,
            redactor=redactor,
        )
        commands = Commands(journal, dispatcher, graph, outbox, directory, approvals, budgets, workspace.log)
        router = Router(graph, journal, dispatcher, outbox, directory, config, redactor)
        timers = Timers(journal, dispatcher, [follow_ups, approvals])
        graph.on_change.append(timers.reconsider)
        catch_ups |= {
            name: CatchUp(one, journal, dispatcher, graph)
            for name, one in platforms.items()
            if isinstance(one, Watched)
        }
        stack.push_async_callback(dispatcher.drain, DRAIN_SECONDS)
        start = partial(dispatcher.start, router, Brain(services, commands), workers=config.turns.workers)
        yield App(services, timers, catch_ups, webhooks, start)


@asynccontextmanager
async def serving(
    workspace: Workspace, environment: Environment, clock: Clock, host: str, port: int
) -> AsyncIterator[App]:
    from relay.web.control import control_server
    from relay.web.server import public_server
    from relay.web.site import mount_site

    async with opened(workspace, environment, clock) as app, AsyncExitStack() as stack:
        services, running = app.services, list[asyncio.Task[None]]()

        def background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
            running.append(asyncio.create_task(work))
            return running[-1]

        stack.push_async_callback(_cancel, running)
        connecting = []
        for name, catch_up in app.catch_ups.items():
            await catch_up.mark_first_start()
            connecting.append(background(_connect(services.platforms[name])))
        await services.code.heads()
        if connecting:
            for connected in (await asyncio.wait(connecting, timeout=CONNECT_SECONDS))[0]:
                connected.result()
        site = partial(mount_site, app.sources, environment["RELAY_API_TOKEN"], api_event)
        app.url = await stack.enter_async_context(public_server(host, port, app.webhooks, app.health, site))
        await stack.enter_async_context(control_server(workspace.control, app.converse))
        app.start_dispatch()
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


def _platforms(
    environment: Environment, config: Config, inbox: Dispatcher, on_reconnect: Callable[[], None]
) -> tuple[dict[str, Platform], dict[str, Callable[[Any], Awaitable[Any]]], Tracker | None]:
    """Each SDK is imported only if its platform is on."""
    platforms: dict[str, Platform] = {}
    webhooks: dict[str, Callable[[Any], Awaitable[Any]]] = {}
    tracker = None
    if environment.slack:
        from relay.platforms.slack import SlackPlatform

        platforms["slack"] = slack = SlackPlatform(
            inbox,
            bot_token=environment["SLACK_BOT_TOKEN"] or "",
            signing_secret=environment["SLACK_SIGNING_SECRET"],
            app_token=environment["SLACK_APP_TOKEN"],
            api_url=environment["SLACK_API_URL"],
            team_channels=config.slack.team_channels,
            on_reconnect=on_reconnect,
        )
        webhooks["/slack/events"] = slack.webhook
    if environment.linear:
        from relay.platforms.linear import LinearPlatform

        platforms["linear"] = tracker = LinearPlatform(
            inbox,
            webhook_secret=environment["LINEAR_WEBHOOK_SECRET"] or "",
            api_key=environment["LINEAR_API_KEY"],
            client_id=environment["LINEAR_CLIENT_ID"],
            client_secret=environment["LINEAR_CLIENT_SECRET"],
            api_url=environment["LINEAR_API_URL"],
            default_team=config.linear.team,
        )
        webhooks["/linear/webhook"] = tracker.webhook
        if config.slack.shadow and not environment.slack:
            raise RelayError("Shadow mode needs Slack for its review channel: connect Slack, or remove `slack.shadow`.")
    local: list[Platform] = [Terminal(), *([Api()] if environment["RELAY_API_TOKEN"] else [])]
    watched = {name: cast(Platform, Watched(platform)) for name, platform in platforms.items()}
    return {platform.name: platform for platform in local} | watched, webhooks, tracker


def _library(workspace: Workspace, config: Config, environment: Environment, *, mirror: bool) -> Library:
    sources = [
        Source(repo.name or name_of(repo.location), workspace.locate(repo.location), repo.branch, repo.web_url)
        for repo in config.repos
    ]
    host = (urlsplit(environment["GITHUB_API_URL"] or "").hostname or "github.com").removeprefix("api.")
    return Library(
        sources, workspace.mirrors if mirror else None, github_token=environment["GITHUB_TOKEN"], github_host=host
    )
