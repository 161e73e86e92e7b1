"""The log's pages: who is named, who may read what, and an index that follows the files. The model is scripted."""

import os
from dataclasses import replace

import orjson
import pytest

from relay.cli.lines import describe
from relay.core.surfaces import SurfaceKind, surface_on
from relay.engine.log import log_files, without_content
from relay.engine.log_index import LogIndex
from relay.engine.log_view import Wanted
from relay.policy.purge import purge
from relay.web.reader import TOKEN, ZONE_COOKIE, Reader
from relay.workspace import Workspace
from tests.people import say, set_fields, turn
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SAM, SILENT, Gate, act, by_event, open_task, until, use
from tests.web.support import get
from tests.web.truth import messages_on, parsed

ADDED = ("to", "between", "place", "group", "reply", "ephemeral", "incident")


def member(name, user):
    return Reader(person=name, dms=frozenset({surface_on("slack", SurfaceKind.DM, user)}))


def rewrite(folder, change):
    for path in log_files(folder):
        lines = [change(orjson.loads(row)) for row in path.read_bytes().splitlines()]
        path.write_bytes(b"".join(orjson.dumps(line) + b"\n" for line in lines))


def as_first_written(line):
    dropped = (*ADDED, *(("room", "task", "reason") if line["kind"] == "post" else ()))
    return {name: value for name, value in line.items() if name not in dropped}


async def all_shown(world, reader):
    """Through every way out of the log."""
    log = world.relay.sources.decisions
    turns = [await log.turn(reader, line["event"]) for line in world.log("route")]
    return str([turns, await log.latest(reader, 999), await log.messages(reader, triggers=True, limit=999)])


async def test_each_reader_gets_their_own_messages_named_and_no_one_elses(world, client):
    log = world.relay.sources.decisions
    world.model.script = by_event(
        outage=[
            [open_task("pool"), act("send_message", to="li", task="pool", text="Secret for Li", reason="Li knows why")],
            "Asked around, [[marcus]]. `[[sam]]` is only code.",
        ],
        salary=[act("send_message", to="#engineering", text="Public news", reason="Her salary"), SILENT],
        weather=[use("search", query="forecast"), "Sunny"],
        whisper=["Heard"],
        again=[
            open_task("twin"),
            act("edit_page", name="twin", edits=[{"field": "merged_into", "text": "pool"}]),
            SILENT,
        ],
    )
    await say(world, DANA, "@Relay an outage", channel=ENGINEERING)
    await say(world, NORA, "My salary is late")
    await say(world, SAM, "@Relay the weather?", channel=ENGINEERING)
    await say(world, LI, "A whisper", thread_ts=world.slack.posts[0].ts)
    await say(world, MARCUS, "@Relay down again", channel=ENGINEERING)

    async def rows(**wanted):
        found = (await log.messages(TOKEN, **wanted)).rows[::-1]
        return [(one.sender, *one.to, one.where, one.text[:5], one.why) for one in found]

    for era in ("today", "an earlier release"):
        channel = "#engineering" if era == "today" else f"Channel {ENGINEERING}"
        assert await rows(person="li") == [
            ("", "li", "DM with Li Zhou", "Secre", "Li knows why"),
            ("li", "DM with Li Zhou", "A whi", ""),
            ("", "li", "DM with Li Zhou", "Heard", "In answer to Li Zhou"),
        ], era
        assert [row[:-3] for row in await rows(person="marcus")][1:] == [("marcus",)]
        assert (await rows(person="marcus"))[0][-3:] == (channel, "Asked", "In answer to Dana Okafor")
        assert len(await rows(person="sam")) == (2 if era == "today" else 3)
        # The first came before its task was opened, and the last is of a task that was merged into it.
        assert [row[-2] for row in await rows(task="pool")] == ["an ou", "Secre", "Asked", "A whi", "Heard", "down "]

        everything = ("Secret for Li", "Li knows why", "whisper", "salary", "Public news", "Asked around", "forecast")
        for reader, seen in (
            (TOKEN, everything),
            (member("li", LI), ("Secret for Li", "Li knows why", "whisper", *everything[4:])),
            (member("nora", NORA), everything[3:]),
            (member("sam", SAM), everything[4:]),
            (replace(member("sam", SAM), person="li"), everything[4:]),
        ):
            shown = await all_shown(world, reader)
            assert tuple(text for text in everything if text in shown) == seen, (era, reader)
        if era == "today":
            await check_the_pages(world, client)
            rewrite(world.workspace.log, as_first_written)

    rewrite(world.workspace.log, lambda line: without_content(line) | {"expired": True})
    for path in ("/timeline", f"/turns/{world.log('route')[0]['turn']}", "/people/li"):
        assert "No longer kept" in (page := await get(client, path)) and "not shown" not in page
    assert describe(world.log("post")[0]).endswith("[no longer kept]")


async def check_the_pages(world, client):
    quiet = await world.relay.sources.decisions.turn(TOKEN, world.log("route")[1]["turn"])
    assert (quiet.lines[-1]["outcome"], quiet.state) == ("silent", "sent")
    assert describe(quiet.lines[-1], turn=quiet.lines) == "outcome: sent messages, and no reply"
    assert "silent</span>" not in await get(client, f"/turns/{quiet.id}")

    # 09:00 UTC on Monday is still Sunday in Honolulu.
    west = {"cookies": {ZONE_COOKIE: "Pacific/Honolulu"}}
    sunday = parsed(await get(client, "/timeline?who=li&day=2026-03-01", **west))
    assert [one.at for one in messages_on(sunday)] == ["2026-03-01T23:00:00-10:00"] * 3
    assert [tally.text for tally in [*sunday.first("lanes").all("tr")][1].all("tally")] == ["1", "2"]
    assert not messages_on(parsed(await get(client, "/timeline?who=li&day=2026-03-02", **west)))


async def test_a_joined_message_is_its_authors_and_a_dm_that_was_only_read_or_meant_closes_a_turn(world, client):
    gate, dm = Gate(use("search", query="pool")), world.slack.dm_channel(LI)
    world.model.script = by_event(
        first=[gate, "For both"],
        meant=[act("send_message", to="nobody", text="A draft"), SILENT],
    )
    root = await world.slack.say(DANA, "@Relay first", ENGINEERING)
    await gate.reached.wait()
    await world.slack.say(SAM, "Me too", ENGINEERING, root.ts)
    await until(lambda: len(world.relay.dispatcher.jobs()) == 2)
    gate.opened.set()
    await world.settled()
    await say(world, DANA, "@Relay meant", ENGINEERING)
    assert len({line["turn"] for line in world.log("route")[:2]}) == 1
    [his] = messages_on(parsed(await get(client, "/timeline?who=sam")))
    assert (his.sender, his.text.strip()) == ("sam", "Me too")
    assert "Me too" not in await get(client, "/timeline?who=dana")

    assert "A draft" in await all_shown(world, TOKEN)
    assert "A draft" not in (shown := await all_shown(world, member("sam", SAM))) and "'query': 'pool'" in shown
    rewrite(world.workspace.log, lambda line: line | {"drew_on": [f"slack:channel:{dm}"]} if "tool" in line else line)
    assert "'query': 'pool'" not in (shown := await all_shown(world, member("sam", SAM))) and "For both" in shown


async def test_a_group_dm_and_a_private_incident_show_only_to_whom_they_may(world):
    log, slack = world.relay.sources.decisions, world.slack
    slack.add_channel("G0THREE", "mpdm-li--sam-1", group_dm=True, members=[LI, SAM])
    world.model.script = by_event(mention=["For you two, not [[nora]]"], incident=["Looking, [[dana]]"])
    await say(world, LI, "@Relay hello", channel="G0THREE")
    [answer] = await log.sent_to(TOKEN, "sam", 9)
    assert (answer.to, answer.withheld) == (("li", "sam"), "confidential")
    assert answer.where == "Group DM with Li Zhou, Sam Rivera" and not await log.sent_to(TOKEN, "nora", 9)

    await slack.command(DANA, ENGINEERING, "declare private sev2 Stolen keys")
    await world.settled()
    [name] = world.relay.graph.private.all
    inside = replace(member("dana", DANA), incidents=frozenset({name}))
    theirs = (await log.messages(inside, task=name)).rows
    assert theirs and {one.task for one in theirs} == {name}
    for outsider in (TOKEN, member("sam", SAM)):
        assert (await log.messages(outsider, task=name)).total == 0
        assert not {one.seq for one in theirs} & {one.seq for one in (await log.messages(outsider)).rows}
        assert "stolen" not in (shown := await all_shown(world, outsider)).casefold() and f"'{name}'" not in shown


async def test_a_persons_page_has_their_debts_roles_and_cover(world, client):
    (path := world.workspace.root / "graph/tasks/pool.md").parent.mkdir(exist_ok=True)
    path.write_text(
        "---\nstatus: resolved\nseverity: sev3\ncommander: Li Zhou\n---\n"
        "## Commitments\n- [ ] C1 [[li]] owes [[nora]], by 2026-03-10 10:00 UTC: the logs\n"
    )
    await turn(world, act("send_message", to="li", text="The pool is full"))
    await set_fields(world, "li", "away_until: 2026-03-09\ncover: marcus")
    li, nora, marcus = [parsed(await get(client, f"/people/{name}")) for name in ("li", "nora", "marcus")]
    assert "the logs" in li.first("owes").text and "the logs" not in li.first("is-owed").text
    assert "the logs" in nora.first("is-owed").text and "the logs" not in nora.first("owes").text
    assert "commander" in li.first("roles").text and "commander" not in nora.first("roles").text
    assert "Mon 9 Mar" in li.first("absence").text and "Marcus Webb covers" in li.first("absence").text
    assert "Li Zhou" in marcus.first("covers").text
    assert any("Because of send_message" in one.why for one in messages_on(li))
    assert "the nearest are" in await get(client, "/people/markus", 404)


@pytest.mark.parametrize("settled", [-9, 9])
def test_the_index_follows_whatever_happens_to_the_files(tmp_path, monkeypatch, settled):
    monkeypatch.setattr("relay.engine.log_index.SETTLED_SECONDS", settled)
    workspace = Workspace(tmp_path)
    workspace.log.mkdir()
    first, second = (workspace.log / f"2026-03-0{day}.jsonl" for day in (1, 2))
    index = LogIndex(workspace.log, workspace.log_index)

    def row(seq, who, turn="aa"):
        line = {"seq": seq, "at": "2026-03-01T09:00:00+00:00", "kind": "route", "event": f"e{seq}", "turn": turn}
        return orjson.dumps(line | {"surface": "s:dm:1", "who": who, "text": "words"}) + b"\n"

    def said_by(who):
        return [one.line["seq"] for one in index.read(lambda log: log.messages(Wanted(parties=[who]), 0, 9))]

    first.write_bytes(row(1, "li", "e1") + b'damaged\n[]\n{"seq": 9, "kind": "post"}\n')
    second.write_bytes(row(2, "al", "e1") + row(3, "li")[:20])
    assert said_by("li") == [1] and not workspace.state.exists()
    workspace.state.mkdir()
    assert [line["seq"] for line in index.read(lambda log: log.turns(["e2"]))["e1"]] == [1, 2]
    with second.open("ab") as file:
        file.write(row(3, "li")[20:])
    assert said_by("li") == [3, 1]

    # In place and longer, as if it had only grown; then at the same size, with its time put back.
    second.write_bytes(row(2, "li") + row(3, "al") + row(4, "al"))
    assert said_by("li") == [2, 1]
    before = second.stat()
    while second.stat().st_ctime_ns == before.st_ctime_ns:
        second.write_bytes(row(2, "al") + row(3, "al") + row(4, "li"))
        os.utime(second, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert said_by("li") == [4, 1]
    os.truncate(second, len(row(2, "al")))
    first.unlink()
    assert (said_by("li"), said_by("al")) == ([], [2])

    workspace.log_index.write_bytes(b"no database" * 99)
    second.write_bytes(row(2, "hunter2"))
    assert said_by("hunter2") == [2] and b"words" not in workspace.log_index.read_bytes()
    monkeypatch.setattr("relay.policy.purge.find_text", lambda root, text: [])
    purge(workspace, "hunter2", dry_run=False)
    assert not any(b"hunter2" in path.read_bytes() for path in workspace.state.iterdir())
    assert said_by("[purged]") == [2]
