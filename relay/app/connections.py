"""The outside services that the environment and relay.toml switch on. Each SDK is imported only if it is needed."""

import re
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from relay.app.watched import Watched
from relay.code import Library, Source, name_of
from relay.core.changes import ChangeSink
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.issues import Tracker
from relay.core.messages import Outgoing
from relay.core.platforms import Chat, Inbox, Pager, Platform, Platforms, Tell
from relay.core.pulls import CodeHost
from relay.core.status_page import StatusPage
from relay.core.telemetry import Telemetry
from relay.engine.journal import Journal
from relay.fixer import Fixer, Settings
from relay.fixer.records import JournalRecords
from relay.model.model import Model
from relay.model.provider import missing_key
from relay.platforms.api import Api
from relay.platforms.mcp import McpServers, ServerSettings
from relay.platforms.terminal import Terminal
from relay.workspace import Workspace
from relay.workspace.config import Config
from relay.workspace.environment import Environment

if TYPE_CHECKING:
    from relay.platforms.reader import Reader

Home: TypeAlias = Callable[[str, str], Awaitable[Outgoing]]
"""A user's home tab, given the platform and their id there."""


def sources_of(workspace: Workspace, config: Config) -> list[tuple[Source, str | None]]:
    """Each repository, with its test command."""
    return [
        (
            Source(repo.name or name_of(repo.location), workspace.locate(repo.location), repo.branch, repo.web_url),
            repo.test,
        )
        for repo in config.repos
    ]


def secrets_passed_on(config: Config, environment: Environment) -> list[str]:
    """Of the variables that outside programs are given, those that sound secret. A region's name must stay readable."""
    names = [*(name for server in config.mcp for name in server.env), *(config.fix.environment if config.fix else ())]
    secret = [name for name in names if re.search("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|DSN", name.upper())]
    secret += [name for server in config.mcp for name in (server.token, *server.headers.values())]
    return [environment.variables.get(name, "") for name in secret]


def open_library(workspace: Workspace, config: Config, environment: Environment, *, mirror: bool = True) -> Library:
    sources = [source for source, _ in sources_of(workspace, config)]
    cache = workspace.mirrors if mirror else None
    return Library(sources, cache, github_token=environment["GITHUB_TOKEN"], github_host=environment.github_host)


@dataclass
class Connections:
    environment: Environment
    config: Config
    inbox: Inbox
    stack: AsyncExitStack
    """Closes whatever is opened here."""

    platforms: Platforms = field(default_factory=Platforms)
    terminal: Terminal = field(default_factory=Terminal)
    remote: dict[str, Watched] = field(default_factory=dict)
    """The platforms that have a service behind them."""
    polled: set[str] = field(default_factory=set)
    webhooks: dict[str, Callable[[Any], Awaitable[Any]]] = field(default_factory=dict)
    link_readers: list[Callable[[str], str]] = field(default_factory=list)
    """Each gives the surface that a URL of its platform leads to."""
    tracker: Tracker | None = None
    code_host: CodeHost | None = None
    readers: dict[str, "Reader"] = field(default_factory=dict)
    """The monitoring systems."""
    replicas: Journal | None = None
    """How the others are reached, if there are any."""

    def connect(self, journal: Journal, changes: ChangeSink, on_reconnect: Callable[[str], None], home: Home) -> None:
        self.replicas = journal if journal.is_shared else None
        self.add_local()
        self.add_slack(on_reconnect, home, journal.clock)
        self.add_linear()
        self.add_github(changes)
        self.add_changes(changes, journal.clock)
        self.add_alerts(journal)

    def add_local(self) -> None:
        self.platforms.all[Terminal.name] = self.terminal
        if self.environment["RELAY_API_TOKEN"]:
            self.platforms.all[Api.name] = Api()

    def add_slack(self, on_reconnect: Callable[[str], None], home: Home, clock: Clock) -> None:
        environment = self.environment
        if not environment.slack:
            return
        from relay.platforms.slack import SlackPlatform
        from relay.platforms.slack.surfaces import surface_at

        slack: SlackPlatform = SlackPlatform(
            self.inbox,
            bot_token=environment["SLACK_BOT_TOKEN"] or "",
            signing_secret=environment["SLACK_SIGNING_SECRET"],
            app_token=environment["SLACK_APP_TOKEN"],
            api_url=environment["SLACK_API_URL"],
            team_channels=self.config.slack.team_channels,
            on_reconnect=partial(on_reconnect, SlackPlatform.name),
            home=partial(home, SlackPlatform.name),
            clock=clock,
            tell=self._telling(SlackPlatform.name, lambda note: slack.heed(note)),
        )
        self.add_chat(slack)
        self.link_readers.append(surface_at)
        self.webhooks["/slack/events"] = slack.webhook

    def add_linear(self) -> None:
        environment = self.environment
        if not environment.linear:
            return
        if self.config.slack.shadow and not environment.slack:
            raise RelayError("Shadow mode needs Slack for its review channel: connect Slack, or remove `slack.shadow`.")
        from relay.platforms.linear import LinearPlatform
        from relay.platforms.linear.incoming import surface_at

        linear: LinearPlatform = LinearPlatform(
            self.inbox,
            webhook_secret=environment["LINEAR_WEBHOOK_SECRET"] or "",
            api_key=environment["LINEAR_API_KEY"],
            client_id=environment["LINEAR_CLIENT_ID"],
            client_secret=environment["LINEAR_CLIENT_SECRET"],
            api_url=environment["LINEAR_API_URL"],
            default_team=self.config.linear.team,
            trusted_guests=self.config.linear.trusted_guests,
            tell=self._telling(LinearPlatform.name, lambda note: linear.heed(note)),
        )
        self.tracker = linear
        self._add_remote(linear)
        self.link_readers.append(surface_at)
        self.platforms.tracker = linear.name
        if linear.polling:
            self.polled.add(linear.name)
        else:
            self.webhooks["/linear/webhook"] = linear.webhook

    def add_github(self, changes: ChangeSink | None = None) -> None:
        environment = self.environment
        if not environment.github:
            return
        if not self.config.github.repositories:
            raise RelayError("GitHub is only half set up: also list `github.repositories` in relay.toml.")
        from relay.platforms.github import GitHubPlatform

        self.code_host = github = GitHubPlatform(
            self.inbox,
            token=environment["GITHUB_TOKEN"] or "",
            webhook_secret=environment["GITHUB_WEBHOOK_SECRET"] or "",
            repositories=self.config.github.repositories,
            api_url=environment["GITHUB_API_URL"],
            changes=changes,
            deploy_workflows=self.config.changes.workflows,
        )
        self._add_remote(github)
        self.webhooks["/github/webhook"] = github.webhook

    def add_changes(self, changes: ChangeSink, clock: Clock) -> None:
        if not self.environment.changes:
            return
        from relay.platforms.changes import ChangeWebhooks

        token, secret = self.environment["RELAY_ALERT_TOKEN"], self.environment["LAUNCHDARKLY_WEBHOOK_SECRET"]
        webhooks = ChangeWebhooks(changes, self.inbox, clock, token=token, launchdarkly_secret=secret)
        self.webhooks[webhooks.ROUTE] = webhooks.webhook

    def fixer(self, workspace: Workspace, journal: Journal | None = None) -> Fixer | None:
        fix, environment = self.config.fix, self.environment
        if not (fix and self.code_host):
            return None
        if unset := [name for name in fix.environment if name not in environment.variables]:
            raise RelayError(f"`fix.environment` names {unset[0]}, which is not set: set it, or remove it there.")
        settings = Settings(
            agent=fix.agent,
            agent_environment={name: environment.variables[name] for name in fix.environment},
            agent_home=Path(workspace.locate(fix.home)) if fix.home else None,
            readable=[Path(workspace.locate(folder)) for folder in fix.readable],
            protected=fix.protected,
            test_network=fix.test_network,
            seconds=fix.minutes * 60,
        )
        token, host = environment["GITHUB_TOKEN"], environment.github_host
        records = JournalRecords(journal) if journal and journal.is_shared else None
        return Fixer(
            workspace, settings, records=records, secrets=environment.secrets, github_token=token, github_host=host
        )

    def add_alerts(self, journal: Journal) -> None:
        environment = self.environment
        if not environment.alerts:
            return
        from relay.platforms.alerts import AlertChannel, AlertWebhooks

        alerts = AlertWebhooks(
            self.inbox,
            journal.clock,
            token=environment["RELAY_ALERT_TOKEN"],
            pagerduty_secret=environment["PAGERDUTY_WEBHOOK_SECRET"],
            sentry_secret=environment["SENTRY_CLIENT_SECRET"],
        )
        self.webhooks[alerts.ROUTE] = alerts.webhook
        if (channel := self.config.alerts.channel) and self.platforms.chats:
            self.platforms.all[AlertChannel.name] = AlertChannel(self.platforms.of(channel), channel, journal)

    def model(self) -> Model | None:
        if missing_key(self.config.model.provider, self.environment):
            return None
        model = Model(self.config, self.environment)
        self.stack.push_async_callback(model.close)
        return model

    def pager(self) -> Pager | None:
        if not (key := self.environment["PAGERDUTY_API_KEY"]):
            return None
        from relay.platforms.pagerduty import PagerDuty

        pager = PagerDuty(key, self.environment["PAGERDUTY_API_URL"])
        self.stack.push_async_callback(pager.close)
        return pager

    def status_page(self) -> StatusPage | None:
        if not (environment := self.environment).statuspage:
            return None
        from relay.platforms.statuspage import Statuspage

        key, page_id = environment["STATUSPAGE_API_KEY"] or "", environment["STATUSPAGE_PAGE_ID"] or ""
        status_page = Statuspage(key, page_id, environment["STATUSPAGE_API_URL"])
        self.stack.push_async_callback(status_page.close)
        return status_page

    def telemetry(self) -> Telemetry:
        environment = self.environment
        if not (environment.prometheus or environment.loki or environment.sentry):
            return Telemetry()
        from relay.platforms.loki import Loki
        from relay.platforms.prometheus import Prometheus
        from relay.platforms.sentry import Sentry

        metrics = logs = errors = None
        if environment.prometheus:
            metrics = Prometheus(environment["PROMETHEUS_URL"] or "", environment["PROMETHEUS_TOKEN"])
        if environment.loki:
            logs = Loki(environment["LOKI_URL"] or "", environment["LOKI_TOKEN"], environment["LOKI_TENANT"])
        if environment.sentry:
            token, organization = environment["SENTRY_AUTH_TOKEN"] or "", environment["SENTRY_ORG"] or ""
            errors = Sentry(token, organization, environment["SENTRY_URL"])
        for reader in filter(None, (metrics, logs, errors)):
            self.stack.push_async_callback(reader.close)
            self.readers[reader.name.lower()] = reader
        return Telemetry(metrics, logs, errors)

    def toolbox(self, workspace: Workspace) -> McpServers:
        servers = [ServerSettings(**server.model_dump()) for server in self.config.mcp]
        toolbox = McpServers(servers, self.environment.variables, workspace.root)
        self.stack.push_async_callback(toolbox.close)
        return toolbox

    def _telling(self, platform: str, heed: Callable[[Any], None]) -> Tell | None:
        if not (journal := self.replicas):
            return None
        journal.on_shared[kind := f"{platform} note"] = heed
        return lambda note: journal.share(kind, uuid.uuid4().hex, note, keep=timedelta(minutes=10))

    def add_chat(self, chat: Chat) -> None:
        self._add_remote(chat)
        self.platforms.chats[chat.name] = chat

    def _add_remote(self, platform: Platform) -> None:
        self.stack.push_async_callback(platform.close)
        self.remote[platform.name] = Watched(platform)
        self.platforms.all[platform.name] = cast(Platform, self.remote[platform.name])
