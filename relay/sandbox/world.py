"""A company in a box: its Slack, Linear, model endpoint, repository and workspace, with the real Relay in between."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from relay.app.creating import create_workspace
from relay.app.running import App
from relay.app.serving import serving
from relay.core.clock import Clock
from relay.core.git import git
from relay.core.waiting import to_the_end
from relay.engine.log import Line, read_log
from relay.sandbox.company import Company, build_repository
from relay.sandbox.github import GitHubStandIn
from relay.sandbox.linear import LinearStandIn
from relay.sandbox.linear.entities import PRIORITIES, Label, User
from relay.sandbox.model import ModelStandIn
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.slack import SlackStandIn
from relay.workspace import Workspace
from relay.workspace.environment import Environment


@dataclass
class World:
    company: Company
    clock: Clock
    workspace: Workspace
    repository: Path
    slack: SlackStandIn
    linear: LinearStandIn
    model: ModelStandIn
    linear_users: dict[str, User]
    """By handle."""
    github: GitHubStandIn | None = None
    pagerduty: PagerDutyStandIn | None = None
    relay: App | None = None

    def environment(self, *, socket_mode: bool = False, linear_app: bool = False) -> dict[str, str]:
        platforms = self.slack.environment(socket_mode) | self.linear.environment(linear_app)
        return self.model.environment() | platforms | (self.github.environment() if self.github else {})

    def deliver_to(self, url: str) -> None:
        self.slack.events_url = f"{url}/slack/events"
        self.linear.webhook_url = f"{url}/linear/webhook"
        if self.github:
            self.github.webhook_url = f"{url}/github/webhook"

    @asynccontextmanager
    async def serving(self, environment: dict[str, str] | None = None) -> AsyncIterator[App]:
        """The real server, in this process so that it shares the clock."""
        variables = Environment(self.environment() if environment is None else environment)
        async with serving(self.workspace, variables, self.clock, "127.0.0.1", 0) as relay:
            self.deliver_to(relay.url)
            self.relay = relay
            try:
                yield relay
            finally:
                self.relay = None

    async def settled(self) -> None:
        """Wait until what is due has fired, and nothing is running or on its way."""
        assert self.relay
        dispatcher, activity = self.relay.dispatcher, None
        platforms: list[SlackStandIn | LinearStandIn | GitHubStandIn] = [
            self.slack,
            self.linear,
            *([self.github] if self.github else []),
        ]
        timers, services = self.relay.timers, [self.model, *platforms]
        while activity != (activity := timers.fired + sum(len(service.calls) for service in services)):
            for platform in platforms:
                await platform.settled()
            await self.relay.live_fixes.check()
            await timers.fire_due()
            await dispatcher.idle()
            await timers.fire_due()  # A chore that called no service may have made another due.

    def log(self, *kinds: str) -> list[Line]:
        return [line for line in read_log(self.workspace.log) if not kinds or line["kind"] in kinds]

    def git(self, *arguments: str) -> str:
        """In the workspace."""
        return git(self.workspace.root, *arguments).decode()


@asynccontextmanager
async def open_world(
    folder: Path,
    company: Company,
    clock: Clock,
    settings: str = "",
    *,
    graph: Path | None = None,
    model: ModelStandIn | None = None,
    github: GitHubStandIn | None = None,
) -> AsyncIterator[World]:
    """`settings` is relay.toml, without the company's repository. `graph` holds pages to use in place of its own.

    With `github`, the repository is kept there, and that is where Relay fetches it.
    """
    repository = folder / company.repository.name.rpartition("/")[2]
    location = repository.with_name(f"{repository.name}.git") if github else repository

    def lay_out() -> Workspace:
        build_repository(company, repository)
        table = f'\n[[repos]]\nlocation = "../{location.name}"\nweb_url = "{company.repository.url}"\n'
        pages = graph or (company.graph if company.graph.is_dir() else None)
        return create_workspace(folder / "workspace", [], clock, settings=settings + table, pages=pages)

    workspace = await to_the_end(asyncio.to_thread(lay_out))
    async with AsyncExitStack() as stack:
        slack = await stack.enter_async_context(SlackStandIn(clock))
        linear = await stack.enter_async_context(LinearStandIn(clock))
        model = await stack.enter_async_context(model or ModelStandIn())
        _populate_slack(slack, company)
        if github:
            await stack.enter_async_context(github)
            members = [person.github or person.handle for person in company.people if not person.guest]
            await github.add_repository(company.repository.name, repository, location, members=members)
        users = _populate_linear(linear, company)
        yield World(company, clock, workspace, repository, slack, linear, model, users, github)


def _populate_slack(slack: SlackStandIn, company: Company) -> None:
    for person in company.people:
        slack.add_user(person.slack, person.name, person.email, person.role, guest=person.guest)
    for channel in company.channels:
        members = [company.person(handle).slack for handle in channel.members]
        slack.add_channel(channel.id, channel.name, private=channel.private, shared=channel.shared, members=members)


def _populate_linear(linear: LinearStandIn, company: Company) -> dict[str, User]:
    users = {p.handle: linear.add_user(p.name, p.email, p.linear or None, guest=p.guest) for p in company.people}
    team = linear.add_team(company.team.key, company.team.name, company.team.labels)
    for known in company.team.issues:
        number = int(known.key.rpartition("-")[2])
        issue = linear.add_issue(team, known.title, known.description, users[known.creator], number)
        issue.state = next(state for state in team.states if state.name == known.state)
        issue.priority = PRIORITIES.index(known.priority)
        issue.assignee = users.get(known.assignee or "")
        issue.labels = [label for label in linear.workspace.all(Label) if label.name in known.labels]
    return users
