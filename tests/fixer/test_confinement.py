import asyncio
import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from relay.core.errors import RelayError

RELAY = """
import asyncio, sys
from pathlib import Path
from relay.code import Source
from relay.core.messages import ActKey
from relay.fixer import Fixer, Job, Settings
from relay.workspace import Workspace

workspace, origin, base = sys.argv[1:]
fixer = Fixer(Workspace(Path(workspace)), Settings(agent=sys.stdin.read()))
asyncio.run(fixer.fix(Job(source=Source("shop", origin), base=base, title="Fix"), "Fix it.", ActKey("key"), None))
"""


def running(mark):
    count = 0
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            count += command.read_bytes() == f"sleep\0{mark}\0".encode()
    return count


def lingering():
    """An agent that leaves a detached process, and how to know its two processes."""
    mark = f"90.{uuid.uuid4().int % 10**12}"
    return f"(setsid sleep {mark} &); sleep {mark}", mark


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.1)


async def test_a_confined_agent_sees_its_checkout_and_no_more(shop, confined, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "for-relay")
    tools = shop.folder / "tools"
    monkeypatch.setenv("HOME", str(tools / "home"))
    (tools / "home").mkdir(parents=True)
    private = [tools / "home/notes", shop.workspace.root / "relay.toml"]
    for file in (*private, tools / "shown"):
        file.touch()
    paths = " ".join(map(str, [*private, shop.origin, "../relay.git", "../ledger", ".env", tools / "shown"]))
    look = f'for p in {paths}; do test -e $p && basename $p; done; echo "[$SLACK_BOT_TOKEN$MODE]"'
    outcome = await shop.fix(
        f"{look}; git remote; git rev-list --count HEAD; echo 20 > pool",
        look,
        readable=[tools],
        agent_environment={"MODE": "agent"},
    )
    assert outcome.confined
    assert outcome.agent_said.split() == ["shown", "[agent]", "1"]
    assert outcome.test_output.split() == [".env", "shown", "[]"]


async def test_git_settings_that_the_agent_writes_never_run(shop, unconfined):
    ran = shop.folder / "ran"
    outcome = await shop.fix(
        f"""for key in core.fsmonitor filter.x.clean diff.x.textconv; do
          git config $key 'touch {ran}'; git config --global $key 'touch {ran}'
        done
        echo '* filter=x diff=x' > .gitattributes; echo 20 > pool"""
    )
    assert (outcome.tests, outcome.confined, ran.exists()) == ("passed", False, False)
    assert "No permission" in await shop.fixer().why_unconfined()


def test_the_agent_cannot_be_given_a_platforms_secret(shop):
    with pytest.raises(RelayError, match="GITHUB_TOKEN"):
        shop.fixer(agent_environment={"GITHUB_TOKEN": "x"})


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
async def test_cancelling_ends_every_process_and_removes_the_checkout(shop, unconfined):
    agent, mark = lingering()
    job = asyncio.create_task(shop.fix(agent))
    await until(lambda: running(mark) == 2)
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job
    assert (running(mark), shop.leftovers()) == (0, [])


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
@pytest.mark.parametrize("machine", ["confined", "unconfined"])
async def test_killing_relay_leaves_no_process_and_the_next_start_sweeps(shop, machine, request):
    request.getfixturevalue(machine)
    agent, mark = lingering()
    relay = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", RELAY, shop.workspace.root, shop.origin, shop.job().base),
        stdin=asyncio.subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(shop.folder / "tmp")},
    )
    relay.stdin.write(agent.encode())
    relay.stdin.close()
    try:
        await until(lambda: running(mark) == 2)
    finally:
        relay.kill()
        await relay.wait()
    await until(lambda: not running(mark))
    assert shop.leftovers()
    (others := shop.folder / "tmp/relay-fix-of-another-workspace").mkdir()
    await shop.fixer().sweep()
    assert shop.leftovers() == [others]
