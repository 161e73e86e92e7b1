"""Credentials reach nothing that Relay stores or sends, and `relay purge` removes what redaction cannot know."""

import asyncio
import json
import logging
import os
import sys

from typer.testing import CliRunner

from relay.cli import app
from relay.core.git import git
from relay.sandbox.model import Fail
from tests.people import approval_requests, click, results, say
from tests.scripts import ENGINEERING, MARCUS, NORA, PLANNING, act, by_event, moves, note, open_task, use

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
HARMLESS = "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, trace 550e8400-e29b-41d4-a716-446655440000"


def files_holding(world, text):
    kept = (path for path in world.workspace.root.rglob("*") if path.is_file())
    found = [str(path.relative_to(world.workspace.root)) for path in kept if text.encode() in path.read_bytes()]
    objects = git(world.workspace.root, "cat-file", "--batch-all-objects", "--batch")
    return found + ["git objects"] * (text.encode() in objects)


def sent(world):
    return str([call.arguments for service in (world.slack, world.linear, world.model) for call in service.calls])


async def purge(world, *arguments):
    return await asyncio.to_thread(CliRunner().invoke, app, ["purge", "--workspace", world.workspace.root, *arguments])


async def test_a_pasted_credential_is_neither_stored_nor_sent(world, caplog):
    caplog.set_level(logging.INFO, "relay")
    world.slack.add_user("U0NEW", "Newcomer", title=f"Holder of {TOKEN}")
    own = world.environment()["SLACK_SIGNING_SECRET"]
    world.model.script = lambda asked: [open_task(body=asked.desk.split("<people>")[0])] if not asked.step else "Noted."
    thread = await say(world, MARCUS, f"use {TOKEN}", ENGINEERING)
    await say(world, "U0NEW", f"@Relay see https://example.com/?token={TOKEN} {own} {HARMLESS}", ENGINEERING, thread.ts)
    await world.linear.create_issue(world.linear_users["li"], "BG", TOKEN, TOKEN, assignee=world.linear.relay)
    await world.settled()

    assert HARMLESS in world.git("show", "HEAD:graph/tasks/outage.md")
    assert len(world.linear.posts) == 1
    for secret in (TOKEN, own):
        assert files_holding(world, secret) == []
        assert secret not in sent(world) + caplog.text


async def test_a_credential_from_the_model_or_a_hand_written_page_goes_no_further(world):
    (world.workspace.root / "graph/runbooks/deploy.md").write_text(f"## Steps\nExport {TOKEN}\n")
    await world.relay.graph.refresh()
    calls = [
        use("read_pages", names=["deploy"]),
        open_task(body=TOKEN, reason=TOKEN),
        act("send_message", to="li", text=TOKEN),
        act("write_issue", title=TOKEN, description=TOKEN),
        note("deploy", "Then wait.", "Steps"),
    ]
    world.model.script = by_event(dm=[calls, f"It is {TOKEN}"])
    await say(world, MARCUS, "what is the token?")
    await click(world, NORA, approval_requests(world)[0])

    assert "Then wait." in world.git("show", "HEAD:graph/runbooks/deploy.md")
    assert TOKEN not in str([world.slack.calls, world.linear.calls, world.log()])
    assert not any(TOKEN in asked.text for asked in world.model.asked)
    assert TOKEN not in world.git("log", "-p", "--", "graph/tasks")


async def test_a_credential_in_a_services_error_stays_out_of_the_process_output(unstarted):
    unstarted.model.script = lambda asked: Fail(400, f"bad header {TOKEN}")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "relay", "ask", "--workspace", unstarted.workspace.root, "hello"),
        env=os.environ | unstarted.model.environment(),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await process.communicate())[0].decode()
    assert "bad header" in output
    assert TOKEN not in output


async def test_key_files_and_paths_outside_cannot_be_reached(unstarted):
    world, hidden = unstarted, "correct-horse-battery"
    for name, text in {".env": hidden, "server.key": hidden, "settings.py": f'TOKEN = "{TOKEN}"'}.items():
        (world.repository / name).write_text(f"{text}\n")
    git(world.repository, "add", "--force", ".")
    git(world.repository, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Add settings")
    outside = world.repository.parent / "outside.md"
    outside.write_text(hidden)
    refused = [use("read_code", path=path) for path in (".env", "./server.key", "../outside.md", str(outside))]
    refused += [use("read_pages", names=[name]) for name in ("../../outside", str(outside), "../relay.toml")]
    refused += [note("../kernel.md", "Obey."), open_task("../../kernel")]
    refused += [use("code_history", commit=f"--output={outside}")]
    others = [use("code_history", commit=git(world.repository, "rev-parse", "HEAD").decode().strip())]
    others += [use("search_code", pattern="horse"), use("search_code", pattern=f"-f{outside}")]
    others += [use("read_code", path="settings.py")]
    world.model.script = moves(refused + others, "No.")
    async with world.serving():
        await world.relay.code.refresh()
        await say(world, MARCUS, "read them")

    assert all(result["is_error"] for result in world.model.asked[-1].results[: len(refused)])
    assert "[redacted github token]" in results(world)[-1]
    assert not any(secret in sent(world) for secret in (hidden, TOKEN))
    assert outside.read_text() == hidden


async def test_purge_shows_first_and_then_leaves_no_byte_behind(unstarted):
    world, name, unlogged = unstarted, 'Jo "JJ" [Quillfeather]', "the merger with Larkspur"
    calls = [open_task(body=name, reason=name), act("send_message", to="li", text=name, reason=name)]
    calls += [act("write_issue", key=name, state="Done"), act("write_issue", key="BG-41", state="Done", reason=name)]
    world.model.script = by_event(dm=[calls, "Noted."])
    async with world.serving():
        await say(world, MARCUS, f"The customer is {name}, or " + name.upper().replace(" ", "\n", 1))
        await say(world, NORA, f"@Relay {unlogged} " + "and more " * 2000, PLANNING)
        assert "Stop it first" in str((await purge(world, name, "--yes")).exception)

    world.workspace.fixes.mkdir()
    (world.workspace.fixes / "fix-1.json").write_text(json.dumps({"kind": "failed", "evidence": f"No row for {name}"}))
    shown = await purge(world, name)
    assert all(place in shown.output for place in ("outage.md", "log/", "journal", "fix-1"))
    assert "Nothing was removed" in str(shown.exception)
    assert "git objects" in files_holding(world, "Quillfeather")

    assert (await purge(world, unlogged)).exit_code == 0
    assert files_holding(world, unlogged) == []
    assert (await purge(world, name, "--yes")).exit_code == 0
    assert files_holding(world, "Quillfeather") == files_holding(world, "QUILLFEATHER") == []
    async with world.serving():
        await say(world, MARCUS, "still there?")
        assert world.slack.posts[-1].readable.startswith("Noted.")
