"""The sample company with its repository on the GitHub stand-in."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from relay.sandbox.github import GitHubStandIn
from relay.sandbox.github.entities import Repository
from relay.sandbox.world import World

CONFIG = "backend/bellgrove/config.py"
TASK = """\
---
title: Webhooks fail for Acme
status: active
surfaces: [linear:issue:BG-41]
---
## Now
The pool is too small for Acme's peak.
"""


@dataclass
class Site:
    world: World
    github: GitHubStandIn
    repository: Repository

    def environment(self):
        return self.world.environment() | self.github.environment()

    @asynccontextmanager
    async def serving(self):
        async with self.world.serving(self.environment()) as relay:
            self.github.webhook_url = f"{relay.url}/github/webhook"
            yield self
            await self.settled()
        assert not self.world.model.refusals
        assert not self.world.log("parked", "failed")

    async def settled(self):
        seen = None
        while seen != (seen := len(self.github.calls) + len(self.github.deliveries)):
            await self.github.settled()
            await self.world.settled()

    async def open_pull(self, by="mwebb", title="Retry more, for bg-41", files=None, branch="retries"):
        await self.github.push(by, self.repository, branch, files or {"retry.py": "WAIT = 1\nRETRIES = 5\n"})
        pull = await self.github.open_pull(by, self.repository, branch, title)
        await self.settled()
        return pull

    @property
    def task(self):
        return (self.world.workspace.root / "graph/tasks/webhooks.md").read_text()


@asynccontextmanager
async def on_github(world, settings="", *, test="true", private=True):
    """`settings` follows the `[github]` table."""
    root, name = world.workspace.root, world.company.repository.name
    async with GitHubStandIn(world.clock) as github:
        repository = await github.add_repository(
            name, world.repository, root.parent / "origin.git", members=["mwebb"], private=private
        )
        located = f'location = "{github.location(repository)}"\ntest = "{test}"'
        config = world.workspace.config.read_text().replace(f'location = "../{world.repository.name}"', located)
        world.workspace.config.write_text(f'{config}\n[github]\nrepositories = ["{name}"]\n{settings}\n')
        (root / "graph/tasks").mkdir(exist_ok=True)
        (root / "graph/tasks/webhooks.md").write_text(TASK)
        marcus = root / "graph/team/marcus.md"
        lines = [line for line in marcus.read_text().splitlines() if not line.startswith("github:")]
        marcus.write_text("\n".join([lines[0], "github: mwebb", *lines[1:], ""]))
        yield Site(world, github, repository)
