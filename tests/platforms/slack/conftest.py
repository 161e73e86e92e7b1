import asyncio

import pytest

from relay.platforms.slack import SlackPlatform
from relay.sandbox.slack import SlackStandIn


@pytest.fixture
def reconnected():
    return asyncio.Event()


@pytest.fixture
async def slack(clock):
    async with SlackStandIn(clock) as slack:
        slack.add_user("U0ANA", "Ana Ruiz", email="ana@example.com", title="SRE")
        slack.add_user("U0BEN", "Ben Okafor")
        slack.add_user("U0GUEST", "Gil Guest", guest=True)
        slack.add_user("U0EXT", "Eve External", external=True)
        slack.add_user("U0PAGER", "Pager", bot=True)
        slack.add_channel("C0OPS", "ops", members=["U0ANA", "U0BEN", "U0PAGER"])
        yield slack


@pytest.fixture
async def connect(slack, inbox, reconnected, serve):
    """Makes a platform, not yet started, that the stand-in delivers to."""
    opened = []

    async def connect(socket_mode=False, team_channels=(), home=None, **overrides):
        settings = slack.environment(socket_mode) | overrides
        platform = SlackPlatform(
            inbox,
            bot_token=settings["SLACK_BOT_TOKEN"],
            signing_secret=settings.get("SLACK_SIGNING_SECRET"),
            app_token=settings.get("SLACK_APP_TOKEN"),
            api_url=settings["SLACK_API_URL"],
            team_channels=team_channels,
            on_reconnect=reconnected.set,
            home=home,
        )
        slack.events_url = await serve("/slack/events", platform.webhook) + "/slack/events"
        opened.append(platform)
        return platform

    yield connect
    await slack.transport.close()
    for each in opened:
        await each.close()


@pytest.fixture
async def platform(connect):
    platform = await connect()
    await platform.start()
    return platform


@pytest.fixture
def heard(slack, platform, inbox):
    """Says something, and gives the inspected event."""

    async def heard(*arguments, **options):
        message = await slack.say(*arguments, **options)
        return await platform.inspect(next(event for event in inbox.events if event.key.endswith(message.ts)))

    return heard
