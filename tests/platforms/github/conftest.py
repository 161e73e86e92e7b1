import pytest

from relay.core.git import git
from relay.fixer.repository import PLAIN_GIT
from relay.platforms.github import GitHubPlatform
from relay.sandbox.github import GitHubStandIn

LINES = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    (folder / "app.py").write_text(LINES)
    for command in ("init -q --template= -b main", "add .", "commit -qm Start"):
        git(folder, *command.split(), env=PLAIN_GIT)
    return folder


@pytest.fixture
async def github(clock):
    async with GitHubStandIn(clock) as standin:
        yield standin


@pytest.fixture
async def repo(github, source, tmp_path):
    return await github.add_repository("acme/shop", source, tmp_path / "shop.git", members=["marcus"])


@pytest.fixture
async def platform(github, repo, inbox, serve):
    variables = github.environment()
    platform = GitHubPlatform(
        inbox,
        token=variables["GITHUB_TOKEN"],
        webhook_secret=variables["GITHUB_WEBHOOK_SECRET"],
        repositories=["acme/shop"],
        api_url=github.url,
    )
    github.webhook_url = await serve("/github/webhook", platform.webhook) + "/github/webhook"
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
        new = {event.key: event for event in inbox.events if event.key not in seen}
        seen.update(new)
        return [await platform.inspect(event) for event in new.values()]

    return heard
