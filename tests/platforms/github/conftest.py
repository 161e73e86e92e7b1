from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.core.git import git
from relay.fixer.repository import PLAIN_GIT
from relay.platforms.github import GitHubPlatform
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.github import GitHubStandIn

LINES = "".join(f"line {number}\n" for number in range(1, 31))


class Inbox:
    def __init__(self):
        self.events, self.ignored, self.broken = {}, [], False

    async def accept(self, event):
        if self.broken:
            raise OSError("The disk is full.")
        self.events.setdefault(event.key, event)

    async def ignore(self, platform, why):
        self.ignored.append(why)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    (folder / "app.py").write_text(LINES)
    for command in ("init -q --template= -b main", "add .", "commit -qm Start"):
        git(folder, *command.split(), env=PLAIN_GIT)
    return folder


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
async def github():
    async with GitHubStandIn(SimulatedClock(datetime(2026, 3, 2, 9, tzinfo=UTC))) as standin:
        yield standin


@pytest.fixture
async def repo(github, source, tmp_path):
    return await github.add_repository("acme/shop", source, tmp_path / "shop.git", members=["marcus"])


@pytest.fixture
async def platform(github, repo, inbox):
    variables = github.environment()
    platform = GitHubPlatform(
        inbox,
        token=variables["GITHUB_TOKEN"],
        webhook_secret=variables["GITHUB_WEBHOOK_SECRET"],
        repositories=["acme/shop"],
        api_url=github.url,
    )
    app = web.Application()
    app.router.add_post("/github/webhook", platform.webhook)
    async with TestServer(app) as server:
        github.webhook_url = str(server.make_url("/github/webhook"))
        yield platform
        await github.settled()
    await platform.close()


@pytest.fixture
async def pull(github, repo, platform):
    await github.push("marcus", repo, "marcus/bg-7-retries", {"app.py": LINES.replace("line 10\n", "ten\nand more\n")})
    return await github.open_pull("marcus", repo, "marcus/bg-7-retries", "BG-42: retry more", "See bg-43.", draft=True)


@pytest.fixture
def heard(github, platform, inbox):
    """What has arrived since the last call, as inspected."""
    seen = set()

    async def heard():
        await github.settled()
        new = [event for key, event in inbox.events.items() if key not in seen]
        seen.update(inbox.events)
        return [await platform.inspect(event) for event in new]

    return heard
