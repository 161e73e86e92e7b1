import asyncio
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from relay.app.creating import create_workspace
from relay.cli import app
from relay.core.git import git
from relay.sandbox.linear import LinearStandIn
from relay.sandbox.model import ModelStandIn
from relay.sandbox.slack import SlackStandIn

NORA = "Nora Hale <nora@example.com>"


@pytest.fixture
def relay():
    """Runs a command, in a thread so that the stand-ins keep serving."""
    return lambda *arguments, **options: asyncio.to_thread(
        CliRunner().invoke, app, list(map(str, arguments)), **options
    )


@pytest.fixture
def commit(tmp_path):
    """Commits to the repository `shop`."""
    folder = tmp_path / "shop"
    folder.mkdir()
    git(folder, "init", "-q", "--template=")

    def commit(author, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        git(folder, "add", "--all")
        git(
            folder, "-c", "user.name=x", "-c", "user.email=x@example.com", "commit", "-qm", "Change", "--author", author
        )

    commit(NORA, {"README.md": "Shop"})
    return commit


@pytest.fixture
async def team(tmp_path, clock, commit):
    """Nora and Marcus on both platforms, and a workspace with no team pages."""
    workspace = create_workspace(tmp_path / "workspace", [str(tmp_path / "shop")], clock)
    async with SlackStandIn(clock) as slack, LinearStandIn(clock) as linear, ModelStandIn() as model:
        slack.add_user("U0NORA", "Nora Hale", "nora@example.com", "Founder", timezone="Europe/Oslo")
        slack.add_user("U0MARCUS", "Marcus Webb", "Marcus@Example.com")
        linear.add_user("Nora", "nora@example.com", "nora-id")
        linear.add_user("Marcus Webb", "marcus@example.com", "marcus-id")
        linear.add_team("BG", "Backend")
        variables = slack.environment(socket_mode=True) | linear.environment(polling=True) | model.environment()
        yield SimpleNamespace(
            workspace=workspace,
            pages=workspace.root / "graph/team",
            slack=slack,
            linear=linear,
            model=model,
            variables=variables,
            git=lambda *arguments: git(workspace.root, *arguments).decode(),
        )
