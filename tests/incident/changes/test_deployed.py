"""Through the real server: code is read as deployed, and a fix that goes live wakes its task. The model is scripted."""

from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from relay.core.changes import Change, ChangeKind
from relay.core.errors import Transient
from relay.sandbox.changes import ChangeSender
from tests.brain.test_tools import results_of
from tests.github import on_github
from tests.scripts import DANA, INGRESS, MARCUS, SILENT, act, by_event, moves, until, use

TOKEN = "a-token-for-changes"
POOL = "backend/pool.py"


@asynccontextmanager
async def serving(site):
    async with site.world.serving(site.environment() | {"RELAY_ALERT_TOKEN": TOKEN}) as relay:
        site.github.webhook_url = f"{relay.url}/github/webhook"
        yield ChangeSender(relay.url, TOKEN)
    site.github.webhook_url = None


@pytest.fixture
async def site(unstarted):
    unstarted.model.script = moves(SILENT)
    async with on_github(unstarted) as site:
        yield site


async def tip(site):
    return await site.repository.storage.tip(site.repository.default_branch)


async def push(site, files, message="Change"):
    later(site)
    await site.github.push("mwebb", site.repository, site.repository.default_branch, files, message)
    return await tip(site)


def later(site):
    site.world.clock.move_to(site.world.clock.now() + timedelta(minutes=2))


def wakings(site):
    return [line for line in site.world.log("route") if "is live" in line["text"]]


async def merged_fix(site, files=None):
    pull = await site.open_pull(files=files)
    await site.github.merge("mwebb", pull)
    await site.settled()
    later(site)
    return pull


async def test_code_is_read_and_cited_as_deployed_and_newer_commits_are_marked(site):
    world, before = site.world, await tip(site)
    live = await push(
        site, {POOL: "X = 1\n\n\ndef pool_size():\n    return 5\n", "notes.txt": "a\n"}, "Shrink the pool"
    )
    newer = await push(site, {POOL: "def pool_size():\n    return 50\n", "backend/new.py": "Y = 2\n"}, "Grow it")
    async with serving(site) as sender:
        await sender.deploy("api", before, at="2026-02-01")
        await sender.deploy("api", live[:7])
        await sender.deploy("api", newer, environment="staging")
        symbol, at_commit, new, searched, located, history, recent, diff, old_diff, changed = await results_of(
            world,
            use("read_code", path="", symbol="pool_size"),
            use("read_code", path=POOL, symbol="pool_size", commit=newer[:8]),
            use("read_code", path="backend/new.py"),
            use("search_code", pattern="return 5", path=POOL),
            use("locate", report="pool_size is too small"),
            use("code_history", path=POOL),
            use("code_history"),
            use("code_history", commit=newer, path="backend/new.py"),
            use("code_history", commit=live, path="*.txt"),
            use("what_changed", report="pool_size is too small", service="api", onset="2026-03-02 09:04"),
        )
        as_deployed = f"bellgrove is read at {live[:10]}, as deployed for api on 2026-03-02 09:04 UTC."
        assert symbol.splitlines() == [f"{POOL}, lines 4-5 of 5", "4 def pool_size():", "5     return 5", as_deployed]
        assert "2     return 50" in at_commit
        assert f"1 Y = 2\nbellgrove is read at {newer[:10]}, which is NOT what is deployed" in new
        assert searched.splitlines() == [f"{POOL}:5: return 5", as_deployed]
        assert located.endswith(as_deployed)
        for log in (history, recent):
            assert log.splitlines()[1].endswith("2026-03-02 09:04 UTC mwebb: Grow it (NOT deployed)")
            assert log.splitlines()[2].endswith("2026-03-02 09:02 UTC mwebb: Shrink the pool")
        assert (diff.partition("\n")[0], old_diff.partition("\n")[0]) == ("NOT deployed: api.", "Deployed: api.")
        assert ("+Y = 2" in diff, "+a" in old_diff, "pool_size" in diff + old_diff) == (True, True, False)
        assert f"**Suspect commits**\n- [{live[:10]}]" in changed
        assert newer[:10] not in changed

        world.model.script = moves(use("read_code", path=POOL), f"See {POOL}:5.")
        await world.slack.say(DANA, "Where?")
        await world.settled()
        assert f"/blob/{live}/{POOL}#L5" in str(world.slack.posts[-1])

        later(site)
        fresh = await push(site, {"backend/new.py": "Y = 3\n"})
        await sender.deploy("api", fresh)
        assert "1 Y = 3" in (await results_of(world, use("read_code", path="backend/new.py")))[0]
        await sender.deploy("bellgrove", "f" * 40)
        [read] = await results_of(world, use("read_code", path=POOL))
        assert f"return 50\nbellgrove is read at {fresh[:10]}, its branch: bellgrove runs ffffffffff" in read


async def test_only_a_production_deploy_that_holds_the_fix_wakes_its_task_and_only_once(site):
    async with serving(site) as sender:
        before, pull = await tip(site), await merged_fix(site)
        calls = len(site.world.model.calls)
        await sender.deploy("bellgrove", before)
        await sender.deploy("bellgrove", pull.merge_commit, environment="staging")
        await sender.deploy("bellgrove", pull.merge_commit, at="2026-03-09")
        await site.settled()
        assert len(site.world.model.calls) == calls

        # The mirror has not seen this commit, and nothing but the delivery sets the look off.
        site.github.deploy("mwebb", site.repository, await push(site, {"a.py": "A = 1\n"}), "production")
        [woken] = await until(lambda: wakings(site))
        assert (woken["task"], pull.url in woken["text"]) == ("webhooks", True)
    async with serving(site) as sender:
        site.world.clock.move_to(site.world.clock.now() + timedelta(days=9))
        await site.world.relay.journal.prune()
        await sender.deploy("bellgrove", await push(site, {"b.py": "B = 1\n"}))
        await site.settled()
    assert len(wakings(site)) == 1


@pytest.mark.parametrize("stopped", ["before the look", "before it is noted"])
async def test_a_stop_in_between_neither_loses_the_news_nor_repeats_it(site, stopped, monkeypatch):
    async with serving(site):
        relay, pull = site.world.relay, await merged_fix(site)
        relay.changes.on_change.clear()
        await site.settled()
        deploy = Change(
            kind=ChangeKind.DEPLOY, service="api", at=site.world.clock.now(), summary="Out", revision=pull.merge_commit
        )
        await relay.changes.add(deploy)
        commit = relay.journal.commit

        async def fail_to_note(batch):
            if any(getattr(write, "kind", "") == "fix live" for write in batch.writes):
                raise Transient("Stopped.")
            await commit(batch)

        if stopped == "before it is noted":
            monkeypatch.setattr(relay.journal, "commit", fail_to_note)
            with pytest.raises(Transient):
                await relay.live_fixes.check()
        else:
            assert not wakings(site)
    async with serving(site):
        await until(lambda: wakings(site))
        await site.settled()
    assert len(wakings(site)) == 1


async def test_another_service_of_the_repository_does_not_ship_the_fix(site):
    async with serving(site) as sender:
        await sender.deploy("backend", await tip(site))
        pull = await merged_fix(site, {INGRESS: "FIXED = True\n", "README.md": "Fixed\n"})
        await sender.deploy("frontend", pull.merge_commit)
        await site.settled()
        assert not wakings(site)
        await sender.deploy("backend", pull.merge_commit)
        await site.settled()
        assert len(wakings(site)) == 1


async def test_a_pull_request_that_was_live_before_the_task_began_is_no_fix(site):
    async with serving(site) as sender:
        cause = await site.open_pull(title="Shrink the pool")
        await site.github.merge("mwebb", cause)
        await sender.deploy("bellgrove", cause.merge_commit)
        later(site)
        task = site.world.workspace.root / "graph/tasks/slow.md"
        task.write_text(f"---\nstatus: active\nsurfaces: ['github:pr:{site.repository.name}#1']\n---\n")
        await site.world.relay.graph.refresh()
        await sender.deploy("bellgrove", await push(site, {"a.py": "A = 1\n"}))
        await site.settled()
        assert site.world.relay.journal.records("fix live")
        assert not wakings(site)


async def test_a_revert_starts_from_the_branch_and_its_deploy_wakes_the_task(unstarted):
    async with on_github(unstarted, '[fix]\n[approvals.rules]\nfix = "allow"') as site, serving(site) as sender:
        culprit = await push(site, {POOL: "SIZE = 1\n"})
        newer = await push(site, {"a.py": "A = 1\n"})
        await sender.deploy("api", culprit)
        revert = act("write_fix", task="webhooks", title="Undo it", brief="It broke the pool.", revert=culprit[:8])
        unstarted.model.script = by_event(please=[revert, "Started."])
        await unstarted.slack.say(MARCUS, "please revert it")
        await site.settled()
        [pull] = site.repository.pulls
        assert await site.repository.storage.git("rev-parse", f"{pull.head}^") == newer
        site.github.mark_ready("mwebb", pull)
        await site.github.merge("mwebb", pull)
        await site.settled()
        assert not wakings(site)
        await sender.deploy("api", pull.merge_commit)
        await site.settled()
        assert [line["task"] for line in wakings(site)] == ["webhooks"]
