"""The command line, run as people run it."""

import asyncio
import json
import os
import sys
from dataclasses import dataclass

import pytest

from relay.core.git import git
from tests.scripts import DANA, INGRESS, act, moves, open_task, use


@dataclass
class Ran:
    code: int
    out: str
    err: str


async def relay(*arguments, env=None, stdin=""):
    pipe = asyncio.subprocess.PIPE
    command = [sys.executable, "-m", "relay", *map(str, arguments)]
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | (env or {}), stdin=pipe, stdout=pipe, stderr=pipe
    )
    out, err = await process.communicate(stdin.encode())
    assert b"Traceback" not in err, err.decode()
    return Ran(process.returncode, out.decode(), err.decode())


async def test_ask_needs_neither_a_key_nor_a_workspace_and_leaves_the_repository_alone(unstarted):
    before = sorted(unstarted.repository.rglob("*"))
    ran = await relay("ask", "--repo", unstarted.repository / "backend", "Webhooks fail at ingress")
    assert ran.code == 0
    for expected in ("not a diagnosis", INGRESS, "Marcus Webb"):
        assert expected in ran.out
    assert sorted(unstarted.repository.rglob("*")) == before


async def test_ask_goes_through_the_running_server_and_sends_nothing(world):
    world.model.script = moves(
        [
            open_task(),
            act("send_message", to="marcus", task="outage", text="Look"),
            act("write_issue", key="BG-41", priority="low"),
        ],
        "All in hand, [[dana]].",
    )
    ran = await relay("ask", "Help", "--as", "Dana", "--workspace", world.workspace.root)
    assert ran.code == 0
    for expected in ("Would send to Marcus Webb", "Would set BG-41", "All in hand, dana."):
        assert expected in ran.out
    assert world.model.asked[0].events[0]["who"] == "dana"
    assert not world.slack.posts
    assert not world.linear.calls_to("issueUpdate")
    assert "Told" not in world.git("show", "HEAD:graph/tasks/outage.md")

    stranger = await relay("ask", "Help", "--as", "danna", "--workspace", world.workspace.root)
    assert (stranger.code, stranger.err) == (1, "relay: There is no person called 'danna': the nearest are dana.\n")
    second = await relay("serve", "--port", 0, "--workspace", world.workspace.root)
    assert "Another Relay process holds" in second.err


async def test_log_and_why_tell_what_happened(world):
    world.model.script = moves([use("read_code", path=INGRESS), open_task(reason="It is new")], "Found it.")
    await world.slack.say(DANA, "Broken \x1b[2J")
    await world.settled()
    event, here = world.log("route")[0]["event"], ("--workspace", world.workspace.root)
    log, by_event, by_task, as_json, unknown = await asyncio.gather(
        relay("log", *here),
        relay("why", event[:6], *here),
        relay("why", "Outage", *here),
        relay("log", "--json", *here),
        relay("why", "nothing", *here),
    )
    assert by_event.out == by_task.out
    for text in (log.out, by_event.out):
        assert "\x1b" not in text
        for expected in ("dm from dana", "claude-sonnet-5-6", f"read_code({INGRESS})", "It is new", "outcome: replied"):
            assert expected in text
    assert [json.loads(row) for row in as_json.out.splitlines()] == world.log()
    assert unknown.code == 1


async def test_an_ascii_locale_changes_no_name(unstarted):
    root = unstarted.workspace.root
    (root / "graph/notes/障害.md").write_text("[[障害]] [[Café]]")
    ran = await relay("check", "--workspace", root, env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert [line.partition(" leads")[0] for line in ran.out.splitlines()] == ["graph/notes/障害.md:1: [[café]]"]


async def test_check_names_each_problem_with_its_line(unstarted):
    root = unstarted.workspace.root
    assert (await relay("check", "--workspace", root)).code == 0
    (root / "graph/tasks/a.md").write_text("## Now\n- [ ] 2026-03-04: ask\n")
    warned = await relay("check", "--workspace", root)
    assert (warned.code, warned.out.startswith("graph/tasks/a.md:2: Warning:")) == (0, True)
    (root / "graph/tasks/a.md").write_text("---\nsurfaces: linear:issue:BG-1\n---\n[[nobody]]\n")
    (root / "graph/tasks/b.md").write_text("---\ntitle: B\nsurfaces: [linear:issue:BG-1]\n---\n")
    (root / "graph/tasks/c.md").write_text("---\ntitle: C\n  status: [\n---\n")
    ran = await relay("check", "--workspace", root)
    assert ran.code == 1
    assert [row.split(" ")[0] for row in ran.out.splitlines()] == [
        f"graph/tasks/{at}:" for at in ("a.md:4", "b.md:3", "c.md:3")
    ]


async def test_locate_reads_a_bare_repository_at_any_commit(unstarted, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", str(unstarted.repository), "bare.git")
    command = ("locate", "--repo", tmp_path / "bare.git", "--json")
    report = 'Traceback:\n  File "/srv/app/bellgrove/worker.py", line 20, in handle\nKeyError'
    first_commit = git(unstarted.repository, "rev-list", "--max-parents=0", "HEAD").decode().strip()
    now, then, nowhere, empty = await asyncio.gather(
        relay(*command, stdin=report),
        relay(*command, "--rev", first_commit, stdin=report),
        relay(*command, "--rev", "nope", stdin=report),
        relay(*command),
    )
    assert json.loads(now.out)[0]["path"] == "backend/bellgrove/worker.py"
    assert "backend/bellgrove/worker.py" not in [found["path"] for found in json.loads(then.out)]
    assert (nowhere.code, empty.code) == (1, 1)


@pytest.mark.parametrize(
    ("command", "change", "named"),
    [
        (("serve", "--port", 0), {"SLACK_SIGNING_SECRET": "", "ANTHROPIC_API_KEY": ""}, "SLACK_SIGNING_SECRET"),
        (("serve", "--port", 0), {"SLACK_BOT_TOKEN": "xoxb-wrong", "ANTHROPIC_API_KEY": ""}, "SLACK_BOT_TOKEN"),
        (("serve", "--port", 0), {"LINEAR_API_KEY": "lin_api_wrong", "ANTHROPIC_API_KEY": ""}, "LINEAR_API_KEY"),
        (("ask", "Help"), {"ANTHROPIC_API_KEY": "a-wrong-key"}, "ANTHROPIC_API_KEY"),
    ],
)
async def test_a_missing_or_wrong_secret_is_named(unstarted, command, change, named):
    ran = await relay(*command, "--workspace", unstarted.workspace.root, env=unstarted.environment() | change)
    assert ran.code == 1
    [sentence] = [row for row in (ran.out + ran.err).splitlines() if named in row]
    assert "wrong" not in sentence
