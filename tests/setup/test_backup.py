import asyncio
import os
import re
import shutil
import sys
from pathlib import Path

from relay.app.serving import serving
from relay.engine.log import read_log
from relay.workspace.environment import Environment

MANUAL = (Path(__file__).parents[2] / "docs/deploy.md").read_text()


async def follow(heading, folder, **variables):
    script = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", MANUAL, re.DOTALL)[1]
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    shell = await asyncio.create_subprocess_exec("sh", "-ec", script, cwd=folder, env=variables)
    assert await shell.wait() == 0


async def test_the_manuals_backup_of_a_running_relay_restores_pages_and_work_in_flight(team, clock, tmp_path):
    workspace, slack = team.workspace, team.slack
    environment = Environment(team.variables | {"SLACK_APP_TOKEN": ""} | slack.environment())
    places = {"BACKUP": str(tmp_path / "a backup"), "WORKSPACE": str(workspace.root)}
    (workspace.root / ".env").write_text("SECRET=1")
    workspace.kernel.write_text("An edit that was never committed.")

    async def command(relay, text):
        return [line async for line in relay.converse(text, "", True)]

    async with serving(workspace, environment, clock, "127.0.0.1", 0) as relay:
        slack.events_url = f"{relay.url}/slack/events"
        answered = await slack.say("U0NORA", "First")
        await relay.dispatcher.idle()
        await command(relay, "pause")
        await slack.say("U0MARCUS", "Second")
        await slack.settled()
        history = team.git("log")
        await follow("Backup", tmp_path, **places)
    assert len(slack.posts) == 1 and "graph/team/nora-hale.md" in team.git("ls-files")
    shutil.rmtree(workspace.root)
    await follow("Restore", tmp_path, **places)
    assert team.git("log") == history and not (workspace.root / ".env").exists()
    assert workspace.read_kernel() == "An edit that was never committed."

    async with serving(workspace, environment, clock, "127.0.0.1", 0) as relay:
        slack.events_url = f"{relay.url}/slack/events"
        assert relay.dispatcher.paused
        await slack.redeliver(answered)
        await command(relay, "resume")
        await relay.dispatcher.idle()
    assert [post.channel for post in slack.posts] == [slack.dm_channel(user) for user in ("U0NORA", "U0MARCUS")]
    numbers = [line["seq"] for line in read_log(workspace.log)]
    assert numbers == list(range(1, len(numbers) + 1))
