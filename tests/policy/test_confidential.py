"""Marking a conversation, and every way by which its text might still show."""

import shutil
from datetime import timedelta

import pytest

from relay.cli.lines import shared_view
from relay.core.errors import RelayError
from relay.policy.marks import has_marker
from relay.web.reader import TOKEN
from tests.people import command, posted_to, say, wait
from tests.scripts import (
    DANA,
    ENGINEERING,
    MARCUS,
    NORA,
    SAM,
    SILENT,
    Gate,
    act,
    by_event,
    moves,
    note,
    open_task,
    until,
    use,
)

VENDOR = "we are dropping the vendor"
MARKERS = [
    *("confidential:", "**Confidential:**", "*Confidential*:", "_confidential_", "**confidential**", "`confidential`"),
    *("[confidential]", r"\[Confidential\]", "(confidential)", "<confidential>", "{confidential}", "#confidential:"),
    *("#confidential", "Private/Confidential:", "Confidential/internal:", "Confidential-we", "CONFIDENTIAL-we"),
    *("CONFIDENTIAL -", "CONFIDENTIAL", "Confidential :", "Confidential —", "confidential–", "Confidential,"),
    *("Confidential.", "Confidential!", "Confidential\n", "> Confidential:", "Confidential：", ":lock: confidential:"),
    *("🔒 Confidential 🔒", "Strictly confidential:", "This is confidential:", "Confidentially,", r"\_confidential\_"),
]
ORDINARY = [
    "Confidential data is in the logs",
    "confidential-api is down",
    "confidential_key is unset",
    "CONFIDENTIAL_API_URL is wrong",
    "confidential.pdf will not open",
    "confidentiality matters",
    "not confidential: go ahead",
]


def test_every_usual_spelling_is_a_marker_and_the_adjective_is_not():
    assert [marker for marker in MARKERS if not has_marker(f"{marker} {VENDOR}")] == []
    assert list(filter(has_marker, ORDINARY)) == []


async def shown(world):
    """All that the board, the API and `relay log` can show of the log."""
    decisions = world.relay.sources.decisions
    turns = [await decisions.turn(TOKEN, line["event"]) for line in world.log("route")]
    by_kind = [await decisions.latest(TOKEN, 1, line["seq"] + 1, line["kind"]) for line in world.log()]
    listed = await decisions.messages(TOKEN, triggers=True)
    return str([await decisions.latest(TOKEN, 500), turns, by_kind, listed, shared_view(world.log())])


@pytest.mark.parametrize("marker", ["*Confidential:*", "[confidential]", "CONFIDENTIAL -", "Confidential :"])
async def test_a_marker_marks_and_relay_says_so_once(world, marker):
    world.model.script = moves(open_task(body=VENDOR), "Noted.")
    await say(world, DANA, f"{marker} {VENDOR}")
    await say(world, DANA, f"{marker} again")
    assert sum("This is now confidential" in text for text in posted_to(world, DANA)) == 1
    assert VENDOR not in str(world.log())
    assert not world.relay.graph.index.get("outage")


async def test_a_marker_in_a_followed_thread_needs_no_mention(world):
    world.model.script = by_event(down=[open_task(), "On it."], vendor=[note("outage", VENDOR), SILENT])
    root = await say(world, DANA, "@Relay it is down", ENGINEERING)
    await say(world, MARCUS, f"Confidential: {VENDOR}", ENGINEERING, root.ts)
    assert "This is now confidential" in world.slack.posts[1].readable
    assert VENDOR not in (await world.relay.graph.read("outage")).text


async def test_taking_the_mark_off_discloses_nothing_that_was_said(world):
    world.model.script = by_event(vendor=[f"So {VENDOR}."], lunch=["Pizza."])
    await say(world, DANA, f"Between us, {VENDOR}")
    await say(world, DANA, "confidential")
    await say(world, DANA, f"Again, {VENDOR}")
    await wait(world, minutes=1)
    await say(world, DANA, "not confidential")
    await wait(world, minutes=1)
    await say(world, DANA, "What is for lunch?")
    assert VENDOR not in world.model.asked[-1].desk
    assert VENDOR not in (everything := await shown(world))
    assert "Pizza." in everything


async def test_a_later_mark_hides_the_turns_that_read_the_thread(world):
    root = await say(world, MARCUS, f"FYI {VENDOR}", ENGINEERING)
    thread = f"slack:thread:{ENGINEERING}:{root.ts}"
    channel = [open_task(), act("bind_surface", task="outage", surface="#engineering"), SILENT]
    quote = f"I read that {VENDOR}."
    world.model.script = by_event(
        read=[use("read_surface", surface=thread), quote], bind=channel, news=[quote], hi=["Hello."]
    )
    await say(world, DANA, "Please read it")
    await say(world, NORA, "bind it")
    await say(world, SAM, "@Relay any news?", ENGINEERING)
    await say(world, NORA, "hi")
    assert VENDOR in await shown(world)
    await say(world, MARCUS, "@Relay confidential", ENGINEERING, root.ts)
    assert VENDOR not in (everything := await shown(world))
    assert "Hello." in everything


async def test_a_mark_on_a_thread_that_joined_a_turn_covers_that_turn(world):
    gate = Gate(use("search", query="x"))
    later = Gate(note("outage", VENDOR))
    bind = [open_task(), act("bind_surface", task="outage", surface="#engineering"), SILENT]
    world.model.script = by_event(bind=bind, slow=[gate, later, SILENT])
    await say(world, NORA, "bind it")
    await world.slack.say(SAM, "@Relay why is it slow?", ENGINEERING)
    await until(gate.reached.is_set)
    aside = await world.slack.say(MARCUS, f"Because {VENDOR}", ENGINEERING)
    gate.opened.set()
    await until(later.reached.is_set)
    await world.slack.say(MARCUS, "@Relay confidential", ENGINEERING, aside.ts)
    await until(lambda: world.log("marked"))
    later.opened.set()
    await world.settled()
    assert VENDOR in world.model.asked[-1].text
    assert VENDOR not in (await world.relay.graph.read("outage")).text
    assert VENDOR not in await shown(world)


@pytest.mark.parametrize("deleted", [[".relay"], [".relay", "log"]])
async def test_a_deleted_journal_pauses_relay_and_the_logged_marks_come_back(unstarted, deleted):
    world = unstarted
    world.model.script = moves("Noted.")
    async with world.serving():
        await say(world, DANA, "confidential")
    for folder in deleted:
        shutil.rmtree(world.workspace.root / folder)
    for _ in range(2):  # A restart does not end it.
        async with world.serving():
            await say(world, DANA, VENDOR)
            await until(lambda: any("journal" in text for text in posted_to(world, NORA)))
            assert "was deleted" in await command(world, "backlog")
            assert not world.model.calls
    async with world.serving():
        await command(world, "resume")
        assert posted_to(world, DANA)[-1] == "Noted."
    assert "log" in deleted or VENDOR not in str(world.log())
    async with world.serving() as relay:
        assert not relay.dispatcher.paused


async def test_deleting_the_journal_under_a_running_relay_frees_no_lock_and_takes_no_event(world):
    world.workspace.state.rename(world.workspace.root.with_name("trash"))  # At once: the mirrors are being written.
    with pytest.raises(RelayError, match="Another Relay process"), world.workspace.held():
        pass
    assert "deleted" in world.relay.health()["journal"]
    await world.slack.say(DANA, "Hello")
    assert not world.log("accepted")


async def test_what_was_said_while_the_journal_was_gone_is_caught_up(unstarted):
    world = unstarted
    async with world.serving():
        await say(world, NORA, "Hello")
    shutil.rmtree(world.workspace.state)
    world.clock.move_to(world.clock.now() + timedelta(minutes=1))
    await world.slack.say(SAM, "Checkout is down")
    world.clock.move_to(world.clock.now() + timedelta(minutes=20))
    async with world.serving():
        await command(world, "resume")
        await until(lambda: posted_to(world, SAM), 30)


async def test_an_edit_neither_discloses_a_confidence_nor_misses_a_marker(world):
    await say(world, DANA, "confidential")
    secret = await say(world, DANA, VENDOR)
    await wait(world, minutes=1)
    await say(world, DANA, "not confidential")
    await wait(world, minutes=1)
    await world.slack.edit(secret, "never mind")
    later = await say(world, SAM, "A word")
    await world.slack.edit(later, f"Confidential: {VENDOR}")
    await world.settled()
    assert VENDOR not in str(world.log())
    assert any("This is now confidential" in text for text in posted_to(world, SAM))


async def test_a_marker_counts_in_an_issue_s_description_and_before_relay_is_asked(world):
    nora = world.linear_users["nora"]
    issue = world.linear.add_issue("BG", "A contract", f"Confidential: {VENDOR}", nora)
    await world.linear.assign_to_relay(nora, issue.identifier)
    root = await say(world, MARCUS, "Confidential: news", ENGINEERING)
    assert not world.slack.posts
    await say(world, MARCUS, f"@Relay {VENDOR}", ENGINEERING, root.ts)
    assert "This is now confidential" in world.slack.posts[0].readable
    assert [line["audience"] for line in world.log("route")] == ["confidential"] * 2


async def test_a_mark_reaches_a_turn_that_has_just_read_the_thread(world):
    root = await say(world, MARCUS, f"FYI {VENDOR}", ENGINEERING)
    gate = Gate(open_task(body=VENDOR))
    world.model.script = by_event(
        read=[use("read_surface", surface=f"slack:thread:{ENGINEERING}:{root.ts}"), gate, VENDOR]
    )
    await world.slack.say(DANA, "Please read it")
    await until(gate.reached.is_set)
    await world.slack.say(MARCUS, "@Relay confidential", ENGINEERING, root.ts)
    await until(lambda: world.log("marked"))
    gate.opened.set()
    await world.settled()
    assert not world.relay.graph.index.get("outage")
    assert "marked confidential" in posted_to(world, DANA)[-1]


async def test_a_later_mark_hides_a_search_that_found_the_issue(world):
    nora = world.linear_users["nora"]
    issue = world.linear.add_issue("BG", VENDOR, "", nora)
    world.model.script = by_event(find=[use("search", kind="issue", query="dropping"), "Found."])
    await say(world, DANA, "find it")
    assert VENDOR in await shown(world)
    await world.linear.comment(nora, issue.identifier, "@Relay confidential")
    await world.settled()
    assert VENDOR not in await shown(world)
