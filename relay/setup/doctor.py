"""`relay doctor`: trying everything that Relay depends on. It posts nothing, and needs no hold on the workspace."""

import asyncio
import difflib
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, closing
from typing import Literal

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.limits import SERVICE_SECONDS
from relay.core.platforms import Platforms
from relay.engine.store import open_store
from relay.graph import Graph, Kind
from relay.graph.remote import examine_remote
from relay.platforms.slack import SlackPlatform
from relay.policy.directory import Directory
from relay.setup.connections import open_library, open_linear, open_slack
from relay.setup.database import examine_database
from relay.setup.findings import EXPECTED, Finding, findings_of, tried
from relay.setup.manifest import manifest_scopes
from relay.setup.models import examine_models
from relay.setup.optional import OptionalServices
from relay.workspace import Workspace
from relay.workspace.config import Config, load_config
from relay.workspace.environment import Environment

PROBLEMS_SHOWN = 5
WITHOUT_SCOPE = {
    "channels:manage": "an incident gets a thread in place of a channel",
    "commands": "there is no /relay, and no shortcut",
    "files:write": "charts are only text",
    "groups:write": "a private incident gets a thread in its reporter's DM",
    "pins:write": "the status message is not pinned",
}
"""The scopes that Relay can do without."""


async def examine(workspace: Workspace, environment: Environment, clock: Clock) -> AsyncIterator[Finding]:
    try:
        config = load_config(workspace.config)
        graph = await Graph.open(workspace.root, clock, read_only=True)
    except EXPECTED as error:
        yield Finding("FAIL", "workspace", f"{error} The other checks wait for this one.")
        return
    doctor = _Doctor(workspace, config, environment, graph)
    checks = (
        doctor.workspace,
        doctor.database,
        doctor.graph,
        doctor.admins,
        doctor.model,
        doctor.slack,
        doctor.linear,
        doctor.code,
    )
    async with AsyncExitStack() as stack:
        stack.push_async_callback(graph.close)
        optional = OptionalServices(workspace, config, environment, clock, stack)
        everything = (
            *checks,
            optional.github,
            optional.alerts,
            optional.statuspage,
            optional.telemetry,
            optional.board,
            optional.tools,
        )
        for task in [asyncio.create_task(findings_of(check)) for check in everything]:
            for finding in await task:
                yield finding


class _Doctor:
    """Each check is named for its part."""

    def __init__(self, workspace: Workspace, config: Config, environment: Environment, graph: Graph) -> None:
        self._workspace = workspace
        self._config = config
        self._environment = environment
        self._graph = graph

    async def workspace(self) -> AsyncIterator[Finding]:
        workspace = self._workspace
        workspace.read_kernel()
        for path in (workspace.root, workspace.root / ".git", workspace.state, workspace.journal, workspace.log):
            if path.exists() and not os.access(path, os.W_OK):
                raise RelayError(f"{path} cannot be written. Run Relay as the workspace's owner.")
        yield Finding("ok", "workspace", "relay.toml and kernel.md are valid.")
        if workspace.journal.exists():
            yield await tried("workspace", asyncio.to_thread(self._check_journal), "The journal is sound.")
        if not self._environment.secrets and (workspace.root / ".env").exists():
            yield Finding("warn", "workspace", "No secret is set. Fill in .env, then run `set -a; . ./.env; set +a`.")

    async def database(self) -> AsyncIterator[Finding]:
        async for finding in examine_database(self._workspace, self._config, self._environment):
            yield finding

    async def graph(self) -> AsyncIterator[Finding]:
        index = self._graph.index
        if problems := await self._graph.problems():
            text = f"The graph has {len(problems)} problem(s). `relay check` lists each with its fix."
            minor = all(problem.warning for problem in problems)
            yield Finding("warn" if minor else "FAIL", "graph", text, tuple(map(str, problems[:PROBLEMS_SHOWN])))
        if people := len(index.names(Kind.PERSON)):
            yield Finding("ok", "graph", f"{people} team page(s), {len(index.names(Kind.TASK))} task(s).")
        else:
            yield Finding("warn", "graph", "There are no team pages, so Relay can pull nobody in. Run `relay sync`.")
        if remote := self._config.graph.remote:
            try:
                odd = await asyncio.to_thread(examine_remote, self._graph.repository, remote, SERVICE_SECONDS)
            except (RelayError, Transient) as error:
                raise RelayError(f"Check `graph.remote` and the access to it. {error}") from None
            yield Finding("warn" if odd else "ok", "graph", odd or "Its remote can be read, and lets Relay push.")

    async def admins(self) -> AsyncIterator[Finding]:
        config, directory = self._config, Directory(self._graph, self._config, Platforms())
        if not config.admins:
            yield Finding("warn", "admins", "Nobody hears of trouble or approves. Fill in `admins` in relay.toml.")
        for name in config.named:
            if not (person := directory.person(name)):
                near = difflib.get_close_matches(name.lower(), self._graph.index.names(Kind.PERSON), n=1, cutoff=0.5)
                fix = f"Did you mean {near[0]}?" if near else "Run `relay sync`, or write one."
                yield Finding("FAIL", "admins", f"relay.toml names {name}, who has no page in graph/team. {fix}")
            elif person.ids.keys().isdisjoint({"slack", "linear", "email"}):
                yield Finding("FAIL", "admins", f"{name} cannot be reached. Add `email` to {person.path}.")
            else:
                yield Finding("ok", "admins", f"{name} has a page.")

    async def model(self) -> AsyncIterator[Finding]:
        async for finding in examine_models(self._config, self._environment):
            yield finding

    async def slack(self) -> AsyncIterator[Finding]:
        config = self._config
        named: dict[str, Sequence[str | None]] = {
            "slack.watch": config.slack.watch,
            "slack.shadow": [config.slack.shadow],
            "slack.team_channels": config.slack.team_channels,
            "alerts.channel": [config.alerts.channel],
            "declaring.announce": config.declaring.announce,
            "overview.channel": [config.overview.channel] if config.overview else [],
        }
        channels = [(key, name) for key, names in named.items() for name in names if name]
        if not self._environment.slack:
            fix = "Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN"
            if channels:
                raise RelayError(f"Not connected, but relay.toml has `{channels[0][0]}`. {fix}.")
            yield Finding("warn", "slack", f"Not connected. {fix} to use it.")
            return
        async with open_slack(self._environment) as slack:
            scopes = await slack.scopes()
            yield Finding("ok", "slack", "SLACK_BOT_TOKEN is accepted.")
            yield _scopes(scopes)
            yield await self._transport(slack)
            for key, name in channels:
                yield await tried("slack", _require_heard(slack, key, name), f"Relay is in {name} ({key}).")

    async def linear(self) -> AsyncIterator[Finding]:
        if not self._environment.linear:
            yield Finding("warn", "linear", "Not connected. Set LINEAR_API_KEY to use it.")
            return
        async with open_linear(self._environment) as linear:
            me, teams = await linear.own_profile(), await linear.teams()
            how = "It polls." if linear.polling else "Only a delivery can prove LINEAR_WEBHOOK_SECRET."
            yield Finding("ok", "linear", f"Relay is signed in as {me.name}. {how}")
        index = self._graph.index
        if index.person_for("linear", me.id) or index.person_for("email", me.email):
            text = f"{me.name} has a team page, and Relay ignores all that its account does. Give Relay its own."
            yield Finding("FAIL", "linear", text)
        wanted = (self._config.linear.team or "").strip()
        if not teams:
            raise RelayError("Relay sees no team. Add its account to one.")
        if wanted and wanted.casefold() not in {name.casefold() for name in (*teams, *teams.values())}:
            raise RelayError(f"Relay sees no team {wanted}. Set `linear.team` to one of {', '.join(teams)}.")
        yield Finding("ok", "linear", f"It sees {len(teams)} team(s).")

    async def code(self) -> AsyncIterator[Finding]:
        if not self._config.repos:
            yield Finding("warn", "code", "Relay can read no code. Add [[repos]] with a `location` to relay.toml.")
            return
        with open_library(self._workspace, self._config, self._environment) as library:
            problems = await library.refresh()
            for name, commit in library.heads().items():
                if name not in problems:
                    yield Finding("ok", "code", f"{name} is at {commit[:7]}.")
        for name, problem in problems.items():
            yield Finding("FAIL", "code", f"{name}: {problem}")

    async def _transport(self, slack: SlackPlatform) -> Finding:
        if not self._environment["SLACK_APP_TOKEN"]:
            return Finding("ok", "slack", "It uses the Events API. Only a delivery can prove SLACK_SIGNING_SECRET.")
        try:
            await slack.check_app_token()
        except Transient as error:  # Slack allows about one such call a minute.
            return Finding("warn", "slack", f"SLACK_APP_TOKEN was not checked. {error} Try again in a minute.")
        except RelayError as error:
            return Finding("FAIL", "slack", str(error))
        return Finding("ok", "slack", "SLACK_APP_TOKEN is accepted, for Socket Mode.")

    def _check_journal(self) -> None:
        with closing(open_store(self._workspace.journal)) as store:
            store.verify()


def _scopes(granted: set[str] | None) -> Finding:
    if granted is None:
        return Finding("warn", "slack", "Slack did not list the scopes. Compare them with `relay init --manifest`.")
    if missing := sorted(manifest_scopes() - granted):
        status: Literal["warn", "FAIL"] = "warn" if WITHOUT_SCOPE.keys() >= set(missing) else "FAIL"
        fix = "Paste what `relay init --manifest` prints under App Manifest, and reinstall the app."
        losses = tuple(f"Without {scope}, {WITHOUT_SCOPE[scope]}." for scope in missing if scope in WITHOUT_SCOPE)
        return Finding(status, "slack", f"The app lacks the scopes {', '.join(missing)}. {fix}", losses)
    return Finding("ok", "slack", "The app has every scope.")


async def _require_heard(slack: SlackPlatform, key: str, channel: str) -> None:
    try:
        heard = await slack.hears(channel)
    except RelayError as error:
        raise RelayError(f"{channel} ({key}): {error}") from None
    if not heard:
        raise RelayError(f"Relay is not in {channel} ({key}), or it is archived. Type /invite @Relay there.")
