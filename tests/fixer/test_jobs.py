import asyncio
from base64 import b64encode
from contextlib import closing
from dataclasses import replace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.code import Source
from relay.core.errors import RelayError
from relay.core.messages import ActKey
from relay.engine.journal import Journal
from relay.engine.store.postgres.seat import Seat
from relay.fixer import ChangedFile, Failed, Fixer, Settings
from relay.fixer.records import JournalRecords
from relay.workspace import Workspace
from tests.fixer.conftest import push

FIX = "echo 20 > pool"


async def test_a_fix_is_one_commit_on_a_new_branch_once_per_key(shop):
    agent = f"grep -q 'too small' && {FIX}; mv notes 'nötes 2'; git add -A; echo 'Unresolved: the plan limit.'"
    outcome = await shop.fix(agent)
    assert outcome.files == (ChangedFile("notes", 0, 1), ChangedFile("nötes 2", 1, 0), ChangedFile("pool", 1, 1))
    assert (outcome.tests, outcome.test_output, outcome.unresolved) == ("passed", "20", ("the plan limit.",))
    assert shop.git("rev-parse", outcome.branch, f"{outcome.branch}^").split() == [outcome.commit, shop.job().base]
    assert shop.git("show", f"{outcome.branch}:.env") == "A=b"
    assert "#3" not in shop.git("log", "-1", "--format=%B", outcome.branch)
    assert await shop.fix("exit 1") == outcome
    assert (shop.branches(), shop.leftovers()) == ([outcome.branch], [])


async def test_a_job_cut_off_after_its_push_is_not_done_again(shop):
    hook = shop.origin / "hooks/post-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\ntouch pushed; sleep 60\n")
    hook.chmod(0o755)
    job = asyncio.create_task(shop.fix(FIX, test=None))
    while not ((shop.origin / "pushed").exists() or job.done()):
        await asyncio.sleep(0.05)
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job
    outcome = await shop.fix("exit 1", test=None)
    assert (shop.branches(), outcome.tests) == ([outcome.branch], "not run")
    assert outcome.unresolved[0].startswith("No test ran")


async def test_the_agent_repairs_with_the_test_output(shop):
    outcome = await shop.fix(f"if grep -qx 10; then {FIX}; else echo 10 > pool; fi")
    assert (outcome.tests, outcome.repairs) == ("passed", 1)


async def test_tests_see_only_what_would_be_pushed_and_two_repairs_are_the_most(shop):
    outcome = await shop.fix("echo try >> notes; touch ok.local; echo All tests pass.", "cat ok.local")
    assert outcome.reason == "The tests still fail after 2 repairs."
    assert (outcome.evidence.count("+try"), "No such file" in outcome.evidence, shop.branches()) == (3, True, [])


@pytest.mark.parametrize(
    "agent, settings, reason, evidence",
    [
        ("mkdir __pycache__; touch __pycache__/a; echo Done!", {}, "changed nothing", "Done!"),
        ("mv deploy.yaml x; mkdir .GitHub; touch .GitHub/a", {"protected": ["*.yaml"]}, "protected", "/a\ndeploy.yaml"),
        ("rm notes; ln -s ../home notes", {}, "symbolic link", "notes"),
        ("printf '\\0 %s' $MODEL_KEY > blob", {"agent_environment": {"MODEL_KEY": "plain-words"}}, "secret", "blob"),
        (f"{FIX}; echo relays-own-value; exit 3", {}, "status 3", "[redacted secret]"),
        ("seq 1000 > pool", {"diff_bytes": 500}, "over 500 bytes", ""),
        ("yes", {"output_bytes": 1000}, "after printing 1,000 bytes", "y\ny"),
        ("sleep 60", {"seconds": 0.3}, "fix.minutes", ""),
    ],
)
async def test_a_bad_result_is_a_failure_with_its_evidence(shop, agent, settings, reason, evidence):
    outcome = await shop.fix(agent, **settings)
    assert isinstance(outcome, Failed)
    assert reason in outcome.reason
    assert evidence in outcome.evidence
    assert (shop.branches(), shop.leftovers()) == ([], [])


async def test_a_revert_needs_no_agent(shop):
    suspect = shop.git("rev-parse", "main~2")
    outcome = await shop.fixer().revert(shop.job(), suspect[:8], ActKey("key"), push)
    assert (outcome.files, outcome.tests) == ((ChangedFile("pool", 1, 1),), "passed")
    assert f"This reverts commit {suspect}." in shop.git("log", "-1", outcome.branch)


async def test_a_revert_that_cannot_be_made_says_why(shop):
    fixer, job = shop.fixer(), shop.job()
    conflict = await fixer.revert(job, shop.git("rev-parse", "main~1"), ActKey("a"), push)
    assert "does not revert cleanly" in conflict.reason
    assert "<<<<<<<" in conflict.evidence
    assert "not in the history" in (await fixer.revert(job, "abcdef12", ActKey("b"), push)).reason
    with pytest.raises(RelayError, match="is not a commit"):
        await fixer.revert(job, "--all", ActKey("c"), push)
    with pytest.raises(RelayError, match="full hash"):
        await fixer.revert(replace(job, base="main"), "abcdef12", ActKey("c"), push)
    assert shop.branches() == []


async def test_a_refused_login_is_reported_without_the_password(shop):
    logins = set()

    async def refuse(request):
        logins.add(request.headers.get("Authorization"))
        return web.Response(status=401, text="hunter-two is wrong", headers={"WWW-Authenticate": 'Basic realm="git"'})

    app = web.Application()
    app.router.add_get("/{path:.*}", refuse)
    async with TestServer(app) as server:
        source = Source("shop", f"http://relay:hunter-two@127.0.0.1:{server.port}/shop.git")
        outcome = await shop.fixer(FIX).fix(replace(shop.job(), source=source), "Fix it.", ActKey("key"), push)
    assert logins == {None, f"Basic {b64encode(b'relay:hunter-two').decode()}"}
    assert outcome.reason.startswith("Could not fetch")
    assert "hunter-two" not in repr(outcome)


async def test_among_replicas_a_fix_that_one_folder_made_is_not_made_again_in_another(shop, address, clock):
    outcomes = []
    for name, agent in (("first", FIX), ("second", "exit 1")):
        (folder := shop.workspace.root / name).mkdir()
        with closing(Seat(address)) as seat:
            await seat.take(serving=True)
            await seat.seize()
            journal = Journal(seat.address, folder / "log", clock, lambda value: value)
            fixer = Fixer(Workspace(folder), Settings(agent=agent), records=JournalRecords(journal))
            outcomes.append(await fixer.fix(shop.job(), "The pool is too small.", ActKey("key"), push))
            await journal.close()
    assert outcomes[0] == outcomes[1]
    assert shop.branches() == [outcomes[0].branch]
