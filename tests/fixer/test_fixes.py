"""From a request to one draft pull request. The agents are shell scripts."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.crashes import company_server
from relay.acts.code import Push
from relay.fixer import Fixer, Settings
from relay.sandbox.standin import Fault
from tests.github import CONFIG, on_github
from tests.scripts import MARCUS, NORA, SILENT, act, by_event, note, until

FIX = act("write_fix", task="webhooks", title="Widen the pool for Acme", brief="Make the pool 20.")
AGENT = "cat > brief.txt; echo 20 > pool; echo Acme is helped; echo 'Unresolved: the plan may cap connections'"
ALLOW = '[approvals.rules]\nfix = "allow"\n'


def settings(agent=AGENT, more=""):
    return f'[fix]\nagent = """{agent}"""\n{more}'


async def say(site, by, text):
    await site.world.slack.say(by, text)
    await site.settled()


async def approve(site):
    [approval] = site.world.relay.approvals.pending()
    await say(site, NORA, f"approve {approval.id}")
    return approval


def pull_reported(world):
    return any(re.search("It is up.*/pull/1", post.readable, re.S) for post in world.slack.posts)


def last_to(world, user):
    return [post for post in world.slack.posts if post.channel == world.slack.dm_channel(user)][-1].readable


async def test_an_approved_fix_becomes_one_bound_draft_with_the_brief_that_was_shown(unstarted):
    world = unstarted
    decided, later = note("webhooks", "- Retries stay at 3", "Decisions"), note("webhooks", "Asked for a fix.", "Now")
    world.model.script = by_event(please=[[decided, FIX, later], "Asked."], report=["It is up."])
    async with on_github(world, settings(), test="cat pool; grep -qx 20 pool") as site, site.serving():
        await say(site, MARCUS, "please fix it")
        assert not site.repository.pulls
        site.github.faults.append(Fault("drop_answer", "create_pull"))
        approval = await approve(site)
        await until(lambda: pull_reported(world), 60)
        await site.settled()
        assert approval.draft == "Make the pool 20."
        assert "confined" in approval.act
        assert "Retries stay at 3" in approval.act

        [pull] = site.repository.pulls
        brief = await site.repository.storage.git("show", f"{pull.head}:brief.txt")
        assert all(part in brief for part in ("Make the pool 20.", "too small", "Retries stay at 3", "grep -qx"))
        assert "Asked for a fix" not in brief
        assert (pull.draft, pull.title) == (True, "Widen the pool for Acme")
        assert "**Tests passed**" in pull.body
        assert "- the plan may cap connections" in pull.body
        assert pull.surface in site.task
        assert pull.url in last_to(world, MARCUS)
        assert pull.surface not in [line["surface"] for line in world.log("route")]


async def test_a_failure_reaches_the_asker_with_its_evidence_and_is_not_retried(unstarted):
    world = unstarted
    world.model.script = by_event(please=[FIX, "Started."], report=[FIX, SILENT])
    async with on_github(world, settings("echo I gave up", ALLOW)) as site, site.serving():
        await say(site, MARCUS, "please fix it")
        assert "Only a teammate's request" in world.model.asked[-1].results[0]["content"]
        assert "The fix failed. The agent changed nothing." in last_to(world, MARCUS)
        assert "I gave up" in last_to(world, MARCUS)
        assert "The fix failed" in site.task
        assert not site.repository.pulls


async def test_a_public_fix_always_asks_and_carries_nothing_from_the_graph(unstarted):
    unstarted.model.script = by_event(please=[FIX, "Asked."])
    async with on_github(unstarted, settings(more=ALLOW), private=False) as site, site.serving():
        await say(site, MARCUS, "please fix it")
        await approve(site)
        [pull] = site.repository.pulls
        assert "Acme" not in pull.title + pull.body + await site.repository.storage.git("show", pull.head)


async def test_a_revert_needs_no_agent_and_a_local_clone_is_refused(unstarted):
    world = unstarted
    async with on_github(world, f'[fix]\n{ALLOW}[[repos]]\nname = "clone"\nlocation = "{world.repository}"') as site:
        await site.github.push("mwebb", site.repository, site.repository.default_branch, {CONFIG: "BROKEN = 1\n"})
        suspect = await site.repository.storage.tip(site.repository.default_branch)
        revert = act("write_fix", task="webhooks", title="Undo it", brief="It broke the pool.", revert=suspect[:8])
        world.model.script = by_event(please=[[FIX, revert], "Started."])
        async with site.serving():
            await say(site, MARCUS, "please revert it")
        assert any("you can only revert" in asked.text for asked in world.model.asked)
        [pull] = site.repository.pulls
        assert "DB_POOL_SIZE" in await site.repository.storage.git("show", f"{pull.head}:{CONFIG}")

        world.workspace.config.write_text(world.workspace.config.read_text().replace("[fix]", settings()))
        world.model.script = by_event(please=[act("write_fix", **FIX.arguments, repository="clone"), "No."])
        async with site.serving():
            await say(site, MARCUS, "please fix the clone")
        assert "would not reach GitHub" in world.model.asked[-1].results[0]["content"]


def running(word):
    def holds(process):
        try:
            return (process / "cmdline").read_bytes() == b"sleep\0%b\0" % word.encode()
        except OSError:
            return False

    return any(map(holds, Path("/proc").glob("[0-9]*")))


def folders_of(world):
    return list(Path(tempfile.gettempdir()).glob(Fixer(world.workspace, Settings())._prefix + "*"))


@pytest.mark.skipif(sys.platform != "linux", reason="It looks for processes in /proc.")
async def test_a_job_blocks_nothing_and_stop_ends_it(unstarted):
    world, nap = unstarted, f"61.{os.getpid()}"
    world.model.script = by_event(please=[FIX, "Started."], again=[FIX, "Busy."], report=["Done."])
    async with on_github(world, settings(f"sleep {nap}", ALLOW)) as site, site.serving():
        await world.slack.say(MARCUS, "please fix it")
        await until(lambda: running(nap), 60)
        await world.slack.say(MARCUS, "again")
        await site.github.push("mwebb", site.repository, "other", {"a": "b"})
        await site.github.open_pull("mwebb", site.repository, "other", "BG-41")
        await until(lambda: len(world.log("outcome")) == 3, 60)
        assert any("already running" in asked.text for asked in world.model.asked)
        await say(site, MARCUS, "stop")
        await until(lambda: not running(nap) and not folders_of(world))
        assert [pull.author for pull in site.repository.pulls] == ["mwebb"]


@pytest.mark.skipif(sys.platform != "linux", reason="It looks for processes in /proc.")
async def test_a_kill_leaves_no_process_no_folder_and_one_pull_request(tmp_path):
    (signals := tmp_path / "signals").mkdir()
    nap = f"62.{os.getpid()}"
    agent = f"test -e {signals}/go || sleep {nap}; echo 20 > pool"
    more = f'readable = ["{signals}"]\n{ALLOW}'
    async with company_server(tmp_path) as server, on_github(server.world, settings(agent, more)) as site:
        world, variables = server.world, site.environment()
        world.environment = lambda: variables | {"TMPDIR": tempfile.gettempdir()}
        world.model.script = by_event(please=[FIX, "Started."], report=["It is up."])
        assert await server.start()
        await world.slack.say(MARCUS, "please fix it")
        await until(lambda: running(nap), 60)
        await server.kill()
        await until(lambda: not running(nap))
        assert folders_of(world)

        (signals / "go").touch()
        assert await server.start()
        await until(lambda: pull_reported(world), 60)
        assert len(site.github.calls_to("create_pull")) == len(site.repository.pulls) == 1
        assert site.repository.pulls[0].surface in site.task
        assert not folders_of(world)


async def test_a_pause_holds_the_push_and_resume_carries_on_without_running_the_agent_again(unstarted, tmp_path):
    (signals := tmp_path / "signals").mkdir()
    world, pushes = unstarted, []
    world.model.script = by_event(please=[FIX, "Started."], report=["It is up."])
    agent = f"until test -e {signals}/go; do sleep 0.1; done; cat {signals}/go > pool"
    async with on_github(world, settings(agent, f'readable = ["{signals}"]\n{ALLOW}')) as site, site.serving():
        do = world.relay.outbox.do
        world.relay.outbox.do = lambda step, act, *rest: (pushes.append(isinstance(act, Push)), do(step, act, *rest))[1]
        await world.slack.say(MARCUS, "please fix it")
        await until(lambda: folders_of(world) and world.log("outcome"), 60)
        await world.slack.say(NORA, "pause")
        await until(lambda: world.relay.dispatcher.paused)
        (signals / "draft").write_text("first run")
        (signals / "draft").rename(signals / "go")
        await until(lambda: sum(pushes) >= 2, 60)
        assert len((await site.repository.storage.git("for-each-ref", "refs/heads")).splitlines()) == 1

        (signals / "go").write_text("second run")
        await world.slack.say(NORA, "resume")
        await until(lambda: pull_reported(world), 60)
        [pull] = site.repository.pulls
        assert (await site.repository.storage.git("show", f"{pull.head}:pool")).strip() == "first run"
