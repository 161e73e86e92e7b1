"""The platforms and repositories, opened only to be read. They take no events, so a server can run meanwhile."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from relay.app import connections
from relay.code import Library
from relay.core.events import Event
from relay.platforms.linear import LinearPlatform
from relay.platforms.slack import SlackPlatform
from relay.workspace import Workspace
from relay.workspace.config import Config
from relay.workspace.environment import Environment


class ClosedInbox:
    async def accept(self, event: Event) -> None:
        raise AssertionError("Nothing listens during set-up.")

    async def ignore(self, platform: str, why: str) -> None:
        raise AssertionError("Nothing listens during set-up.")

    async def remember(self, fact: str) -> None:
        raise AssertionError("Nothing listens during set-up.")

    def remembers(self, fact: str) -> bool:
        return False


@asynccontextmanager
async def open_slack(environment: Environment) -> AsyncIterator[SlackPlatform]:
    slack = SlackPlatform(
        ClosedInbox(),
        bot_token=environment["SLACK_BOT_TOKEN"] or "",
        signing_secret=None,
        app_token=environment["SLACK_APP_TOKEN"],
        api_url=environment["SLACK_API_URL"],
        team_channels=(),
        on_reconnect=lambda: None,
    )
    try:
        yield slack
    finally:
        await slack.close()


@asynccontextmanager
async def open_linear(environment: Environment) -> AsyncIterator[LinearPlatform]:
    linear = LinearPlatform(
        ClosedInbox(),
        webhook_secret=environment["LINEAR_WEBHOOK_SECRET"],
        api_key=environment["LINEAR_API_KEY"],
        client_id=environment["LINEAR_CLIENT_ID"],
        client_secret=environment["LINEAR_CLIENT_SECRET"],
        api_url=environment["LINEAR_API_URL"],
    )
    try:
        yield linear
    finally:
        await linear.close()


def open_library(workspace: Workspace, config: Config, environment: Environment) -> closing[Library]:
    """It shares the server's mirrors, so a large repository is cloned once."""
    workspace.state.mkdir(mode=0o700, exist_ok=True)
    return closing(connections.open_library(workspace, config, environment))
