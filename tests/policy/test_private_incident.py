"""A private incident through the real server. A canary word is looked for in all that the rest of the team sees."""

import asyncio
import re
import shutil
import subprocess
from contextlib import asynccontextmanager

import aiohttp
import pytest

from relay.core.errors import Transient
from relay.core.viewpoint import inside
from relay.graph import SetField, check
from relay.policy.privacy import JournalShelf
from relay.policy.purge import purge
from tests.graph.workspace import by
from tests.people import approval_requests, click, posted_to, results, say, wait
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SILENT, act, by_event, moves, note, open_task, until, use
from tests.web.support import TOKEN, VIEWS, get

CANARY = re.compile("quokka", re.IGNORECASE)
NAME = re.compile(r"incident-[0-9a-f]{8}")


class Incident:
    """Li declared it, and Marcus is in its channel too. Nora, the admin, is not."""

    def __init__(self, world):
        self.world = world

    async def declare(self, severity="sev3"):
        world = self.world
        world.model.script = moves(SILENT)
        await self.command(f"declare private {severity} Quokka keys were stolen", ENGINEERING)
        [(self.name, incident)] = world.relay.graph.private.all.items()
        self.channel = incident.home.split(":")[2]
        if ":channel:" in incident.home:
            await world.slack.join(MARCUS, self.channel)
        await world.settled()
        return self

    async def command(self, text, channel=None, user=LI):
        await self.world.slack.command(user, channel or self.channel, text)
        await self.world.settled()
        return [message.readable for _, message in self.world.slack.ephemerals][-1]

    async def ask(self, *steps):
        """Gives the results of the turn's last calls."""
        self.world.model.script = by_event(mention=[*steps, "The quokka matter is in hand."])
        await say(self.world, LI, "@Relay about the quokka", self.channel)
        return results(self.world)

    async def text(self, name=""):
        with inside(self.name):
            return (await self.world.relay.graph.read(name or self.name)).text

    def said(self):
        return [post.readable for post in self.world.slack.posts if post.channel == self.channel]


@asynccontextmanager
async def serving(world):
    async with world.serving(world.environment() | {"RELAY_API_TOKEN": TOKEN}):
        yield


@pytest.fixture
async def incident(unstarted):
    async with serving(unstarted):
        yield await Incident(unstarted).declare()


def in_git(world):
    objects = subprocess.run(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=world.workspace.root, capture_output=True, check=True
    )
    return objects.stdout.decode(errors="replace")


def in_files(world):
    """All but the journal and git's own."""
    files = (path for path in world.workspace.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {f"{path}": path.read_text(errors="replace") for path in files if not path.name.startswith("journal.db")}


async def seen_outside(incident):
    """By where it was seen."""
    world, name = incident.world, incident.name
    seen = await asyncio.to_thread(in_files, world) | {"git": in_git(world), "check": str(check(world.workspace.root))}

    # A model that looks for it: in a public channel, and in the DM of one of its members.
    since = len(world.model.asked)
    looking = [
        use("read_pages", names=[name, f"postmortem-{name}", "findings", "marcus", "li"]),
        use("search", query="keys stolen rotate findings"),
        use("read_surface", surface=f"slack:channel:{incident.channel}"),
        use("overview"),
        note(name, "Who is there?"),
        open_task("keys-stolen", title="Keys were stolen"),
    ]
    world.model.script = moves(looking, f"I found [[{name}]].")
    await say(world, DANA, "@Relay were any keys stolen?", ENGINEERING)
    await say(world, MARCUS, "What do I owe?")
    seen["the model"] = str([asked.body for asked in world.model.asked[since:]])
    assert f"There is no page called '{name}'" in seen["the model"]
    assert not [result for result in results(world) if "There is no tool" in result]

    turns = [f"/turns/{line['event']}" for line in world.log("route")]
    api = ("/v1/tasks", "/v1/pages", "/v1/decisions?limit=200", "/v1/report", "/pages?q=stolen", "/metrics")
    async with aiohttp.ClientSession(world.relay.url, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        seen |= {path: str(await get(client, path)) for path in (*VIEWS, *api, *turns)}
        for path in (f"/pages/{name}", f"/incidents/{name}", f"/v1/pages/{name}", "/v1/pages/findings"):
            seen[f"{path} (absent)"] = str(await get(client, path, 404))
    assert not [path for path in ("/", "/pages", "/spend", "/graph", *api[:2], api[3]) if NAME.search(seen[path])]

    for user in (NORA, MARCUS):
        world.slack.workspace.homes.pop(user, None)
        await world.slack.open_home(user)
        seen[f"home of {user}"] = await until(lambda user=user: world.slack.home(user))
        for text in ("list", "status", f"status {name}"):
            seen[f"/relay {text} by {user}"] = await incident.command(text, ENGINEERING, user)
    members = (incident.channel, world.slack.dm_channel(LI), world.slack.dm_channel(MARCUS))
    seen["Slack"] = str([post.readable for post in world.slack.posts if post.channel not in members])
    seen["Linear"] = str(world.linear.calls)
    return seen


def leaks(seen):
    return {
        where: text[max(found.start() - 150, 0) :][:300]
        for where, text in seen.items()
        if (found := CANARY.search(text))
    }


async def test_it_is_worked_to_its_end_across_a_restart_and_shows_nowhere_until_it_is_made_public(unstarted):
    world = unstarted
    async with serving(world):
        incident = await Incident(world).declare("sev1")
        name = incident.name
        await wait(world, hours=1)  # The ladder is climbed, and an update falls due.
        assert any("Nobody has acknowledged" in text for text in incident.said())
        assert world.model.asked[-1].events[0]["intent"] == "update" and "Quokka" in world.model.asked[-1].desk
        done = await incident.ask(
            [
                note(name, "The quokka keys left through a log. [[marcus]] knows more.", "Now"),
                act("create_page", kind="note", name="findings", title="Quokka findings", body="See [[quokka-gone]]."),
                act("send_message", to="marcus", task=name, text="Are the quokka keys rotated?", by="4h"),
                use("search", query="quokka"),
            ]
        )
        assert not approval_requests(world), done
        assert "[[findings]]" in done[-1] and f"[[{name}]]" in done[-1]
        assert "Quokka keys were stolen" in await incident.command("commander me")

    async with serving(world):
        world.model.script = by_event(
            follow_up=[
                use("read_surface", surface=f"slack:channel:{incident.channel}"),
                lambda asked: act("send_message", to="marcus", task=name, text=asked.results[0]["content"][-200:]),
                SILENT,
            ]
        )
        await wait(world, hours=5)
        asked, nudged = [post for post in world.slack.posts if post.channel == world.slack.dm_channel(MARCUS)]
        assert "private incident" in asked.readable and nudged.thread_ts == asked.ts
        assert "about the quokka" in nudged.readable

        world.model.script = moves(note(name, "Marcus rotated the quokka keys."), "Thanks for the quokka news.")
        await say(world, MARCUS, "The quokka keys are rotated", thread_ts=asked.ts)
        assert "left through a log" in world.model.asked[-1].desk
        assert "Quokka keys were stolen" in (await incident.ask(use("overview")))[0]
        await incident.ask(act("edit_page", name=name, edits=[{"field": "status", "text": "resolved"}]))
        assert "Resolved" in world.slack.workspace.channels[incident.channel].pins[0].readable
        assert "Marcus rotated the quokka keys." in await incident.text()
        assert "Quokka keys were stolen" in await incident.text(f"postmortem-{name}")
        assert not approval_requests(world)

        assert leaks(await seen_outside(incident)) == {}

        await say(world, DANA, "@Relay make public", ENGINEERING)
        assert "nothing to make public" in world.slack.posts[-1].readable
        await say(world, MARCUS, "@Relay make public", incident.channel)
        assert "now in the graph" in incident.said()[-1]
        committed = world.git("show", "--name-only", "--format=", ":/^Make").split()
        assert committed == ["graph/notes/findings.md", f"graph/notes/postmortem-{name}.md", f"graph/tasks/{name}.md"]
        assert not world.relay.journal.records("private page")
        assert [owed.audience for owed in world.relay.graph.index.task(name).commitments] == ["team"]
        assert {"git", "the model", "/pages"} <= leaks(await seen_outside_once_public(incident)).keys()


async def seen_outside_once_public(incident):
    world = incident.world
    world.model.script = moves(use("read_pages", names=[incident.name]), SILENT)
    await say(world, DANA, "What happened?")
    async with aiohttp.ClientSession(world.relay.url, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        return {"git": in_git(world), "the model": results(world)[0], "/pages": await get(client, "/pages")}


async def test_what_would_leave_it_waits_for_a_member_in_its_channel(incident):
    world, name = incident.world, incident.name
    world.model.script = moves(open_task("outage"), SILENT)
    await say(world, DANA, "Something else is down")
    outward = [
        act("send_message", to="nora", text=f"Please help with [[{name}]]"),
        act("send_message", to="#engineering", text="The quokka keys are gone"),
        note("outage", "Caused by the quokka"),
    ]
    done = await incident.ask(
        [
            *outward,
            act("send_message", to="marcus", task="outage", text="It is the quokka"),
            act("bind_surface", task=name, surface=f"slack:channel:{ENGINEERING}"),
            act("send_message", to="marcus", task=name, text="Are the quokka keys rotated?", by="4h"),
        ]
    )
    assert all("needs the approval of Li" in result for result in done[:3]), done
    assert "could not be recorded" in done[3] and "has one channel" in done[4]

    world.model.script = by_event(follow_up=[outward[1], SILENT])
    await wait(world, hours=5)
    requests = approval_requests(world)
    assert [request.channel for request in requests] == [incident.channel] * 4
    await click(world, LI, requests[0])
    assert posted_to(world, NORA)[0].startswith(f"Please help with {name}")
    assert leaks(await seen_outside(incident)) == {}


async def test_a_message_to_a_member_waits_for_their_morning(incident):
    world = incident.world
    await world.relay.graph.write("marcus", [SetField("hours", "13:00-17:00"), SetField("timezone", "UTC")], by())
    [result] = await incident.ask(act("send_message", to="marcus", task=incident.name, text="Any quokka news?"))
    assert result.startswith("Not sent") and not posted_to(world, MARCUS)
    assert "Any quokka news?" in await incident.text()


async def test_who_has_left_its_channel_is_no_longer_inside_it(incident):
    world, asking = incident.world, act("send_message", to="marcus", task=incident.name, text="Any quokka news?")
    await incident.ask(asking)
    thread = next(post.ts for post in world.slack.posts if post.channel == world.slack.dm_channel(MARCUS))
    await world.slack.leave(MARCUS, incident.channel)
    await world.settled()
    turns = len(world.model.asked)
    await say(world, MARCUS, "What is the latest?", thread_ts=thread)
    assert len(world.model.asked) == turns
    assert "needs the approval of Li" in (await incident.ask(asking))[0]


async def test_a_task_that_borrows_its_name_sets_off_no_turn_inside_it(incident):
    world, name = incident.world, incident.name
    asking = act("send_message", to="sam", task=name, text="Any news?", by="4h")
    world.model.script = by_event(dm=[open_task(name), asking, SILENT])
    await say(world, DANA, "Open a task")
    assert world.relay.graph.index.task(name).commitments
    turns = len(world.model.asked)
    await wait(world, hours=5)
    assert not CANARY.search(str([asked.body for asked in world.model.asked[turns:]]))
    await say(world, LI, "@Relay make public", incident.channel)
    assert "rename that one first" in incident.said()[-1] and not CANARY.search(in_git(world))


@pytest.mark.parametrize("guest", [True, False], ids=["a guest joins", "it becomes a public channel"])
async def test_a_channel_that_others_can_read_gets_nothing_from_its_page(incident, guest):
    world = incident.world
    await incident.ask(note(incident.name, "The wombat did it.", "Decisions"))
    world.slack.add_user("U0NEW", "A Newcomer", guest=guest)
    world.slack.workspace.channels[incident.channel].kind = "groups" if guest else "channels"
    await world.slack.join("U0NEW", incident.channel)
    await incident.ask(use("read_pages", names=[incident.name]))
    assert "wombat" not in str(world.model.asked[-1].body)


async def test_where_no_channel_can_be_made_it_lives_in_a_thread_of_the_reporter_s_dm(unstarted):
    world = unstarted
    world.slack.scopes.discard("groups:write")
    async with serving(world):
        incident = await Incident(world).declare()
        home = world.relay.graph.private.all[incident.name].home
        world.model.script = moves(note(incident.name, "The quokka is found."), "Noted.")
        await say(world, LI, "I found it", thread_ts=home.rpartition(":")[2])
        assert "The quokka is found." in await incident.text()
        world.model.script = moves("Hello.")
        await say(world, LI, "Something else")
        assert leaks(in_files(world) | {"git": in_git(world), "desk": world.model.asked[-1].desk}) == {}


async def test_a_crash_as_it_is_made_public_leaves_one_commit_and_no_private_copy(unstarted, monkeypatch):
    world, failed = unstarted, asyncio.Event()

    async def failing(shelf, values):
        failed.set()
        raise Transient("The disk is full.")

    async with serving(world):
        incident = await Incident(world).declare()
        monkeypatch.setattr(JournalShelf, "save", failing)
        await world.slack.say(LI, "@Relay make public", incident.channel)
        await failed.wait()
    monkeypatch.undo()
    async with serving(world):
        assert not world.relay.graph.private.all and not world.relay.journal.records("private page")
        await world.settled()
        assert sum("now in the graph" in text for text in incident.said()) == 1
        assert world.git("log", "--format=%s").splitlines().count(f"Make {incident.name} public") == 1


async def test_a_purge_reaches_its_pages_and_a_lost_journal_names_them(unstarted):
    world = unstarted
    async with serving(world):
        incident = await Incident(world).declare()
        await incident.ask(act("create_page", kind="note", name="quokka-keys", title="Findings", body="Few."))
    assert "The journal holds it" in purge(world.workspace, "quokka keys", dry_run=False)[-1]
    async with serving(world):
        assert "[purged] were stolen" in await incident.text() and "Few." in await incident.text("purged")
        assert not re.search("quokka.keys", str(world.relay.journal.records("private page")), re.IGNORECASE)
    shutil.rmtree(world.workspace.journal.parent)
    async with serving(world):
        await world.settled()
        await until(lambda: any("pages of private incidents may be lost" in text for text in posted_to(world, NORA)))
