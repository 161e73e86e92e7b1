"""A reply's claims about Relay's own acts: the false ones are challenged, and honest ones go out as they are."""

from time import process_time
from types import SimpleNamespace

from relay.brain.checks.claims import unbacked
from relay.brain.work import Effects
from tests.people import posted_to, say, turn
from tests.scripts import DANA, act, moves, note, open_task

FALSE = [
    "I told Marcus.",
    "I've also pinged [[li]] about it.",
    "Found it. Asked Marcus Webb to look.",
    "I have let Marcus know.",
    "I told Dana and Li about it.",
    "I'll check back at 3.",
    "I\u2019ll check again at 15:30 UTC.",
    "I will update you in 20 minutes.",
    "I'll look again in half an hour",
    "I'll follow up with Li.",
    "I'll post the numbers tomorrow.",
    "I'll tell support once the rollback is done.",
    "I'll let you know as soon as it is back.",
]
HONEST = [
    "Let Marcus know when it is done.",
    "I let Marcus decide.",
    "Nora told Marcus.",
    "I haven't told Marcus.",
    "Once I have told Marcus, he can roll back.",
    "I asked Marcus's bot.",
    "I told Dana and Li is next.",
    "I told Dana, Marcus owns the fix.",
    'Li wrote "I told Marcus".',
    "> I'll check back at 3",
    "I'll look at 3 things.",
    "I'll look at 500 errors first.",
    "I'll post in a thread.",
    "I'll check in 2 places.",
    "I'll look at tomorrow's release notes.",
    "I'll tell Sam when you say that it is safe.",
    "If you like, I'll chase Li.",
]


async def objections(world, text, task=""):
    work = SimpleNamespace(turn=SimpleNamespace(task=task), effects=Effects(), asker="dana")
    return await unbacked(world.relay.graph, work, text)


async def test_only_claims_that_nothing_backs_are_objected_to(world):
    assert [text for text in FALSE + HONEST if await objections(world, text)] == FALSE
    for odd in ("\n" * 50_000, "I told " + "Li, " * 3000, "I'll look " * 5000, ". " * 25_000):
        started = process_time()
        await objections(world, odd)
        assert process_time() - started < 2


async def test_the_task_backs_what_earlier_turns_did_but_not_a_chase_that_has_ended(world):
    await turn(world, open_task(), act("send_message", to="li", task="outage", text="Logs", asks=["Logs"]))
    assert not await objections(world, "I asked Li, and I'll chase her.", "outage")
    assert not await objections(world, "I'll let you know when she answers.", "outage")
    assert await objections(world, "I'll check back at 3.", "outage")
    assert await objections(world, "I'll tell support once she answers.", "outage")
    await turn(world, act("edit_page", name="outage", edits=[{"replace": "UTC: Logs", "text": "UTC, escalated: Logs"}]))
    assert await objections(world, "I'll chase her.", "outage")


async def test_a_false_claim_is_sent_back_once_and_then_marked(world):
    claim = "I told Marcus. I'll check back at 3."
    world.model.script = moves(claim)
    await say(world, DANA, "Well?")
    assert posted_to(world, DANA) == ["I told Marcus (unverified). I'll check back at 3 (unverified)."]
    assert len(world.model.calls) == 2

    tell, timer = act("send_message", to="marcus", text="Hi"), act("commitment", task="outage", what="Look", by="6h")
    world.model.script = moves(claim, [tell, open_task(), timer], f"{claim} See [[outage]].")
    await say(world, DANA, "Well?")
    assert posted_to(world, DANA)[1] == f"{claim} See outage."


async def test_a_rehearsal_may_speak_as_if_its_acts_were_done(world):
    world.model.script = moves(act("send_message", to="marcus", text="Hi"), "I told Marcus.")
    lines = [line async for line in world.relay.converse("Tell him", "dana", command=False)]
    assert [line["text"] for line in lines if line["kind"] == "post"][-1] == "I told Marcus."


async def test_an_edit_shows_what_it_changed(world):
    rewrite = act("edit_page", name="outage", edits=[{"rewrite": "Now", "text": "Rolling back."}])
    _, changed, long = await turn(world, open_task(), rewrite, note("outage", "- A fact\n" * 2000))
    assert changed == "Changed [[outage]]:\n-Looking.\n+Rolling back."
    assert len(long) < 1400
