"""What runs later than it was asked for: after an outage, an approval, or a rehearsal."""

from datetime import timedelta

import pytest

from tests.people import command, posted_to, results, say, wait
from tests.scripts import (
    DANA,
    ENGINEERING,
    LI,
    MARCUS,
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


async def test_a_held_turn_goes_by_the_time_at_which_it_runs(world):
    page = world.workspace.root / "graph/team/marcus.md"
    fields = [line for line in page.read_text().splitlines()[1:] if not line.startswith(("timezone", "hours", "days"))]
    page.write_text("\n".join(["---", "timezone: UTC", "days: Mon-Sun", "hours: 08:00-09:01", *fields, ""]))
    await world.relay.graph.refresh()
    check = act("commitment", task="outage", by="30m", what="Check")
    gate = Gate([open_task(), act("send_message", to="marcus", task="outage", text="Look."), check])
    world.model.script = by_event(down=[gate, SILENT])
    await world.slack.say(DANA, "It is down")
    await until(gate.reached.is_set)
    world.clock.move_to(world.clock.now() + timedelta(hours=3))
    gate.opened.set()
    await world.settled()
    assert not posted_to(world, MARCUS)
    assert [f"{one.due:%d %H:%M}" for one in world.relay.graph.index.commitments()] == ["02 12:30", "03 08:00"]
    assert world.model.asked[-1].text.count("It is now Mon 2026-03-02T12:00Z") == 1
    assert not world.model.refusals


async def ask(world, *steps):
    world.model.script = moves(*steps)
    lines = [line async for line in world.relay.converse("What would you do?", "dana", command=False)]
    await world.settled()
    return "\n".join(line["text"] for line in lines if line["kind"] == "post")


async def test_relay_ask_leaves_no_timer_however_it_is_written(world):
    line = "- [ ] 2026-03-02 09:05 UTC: Write to Marcus"
    shown = await ask(
        world,
        open_task(),
        act("commitment", task="outage", by="1m", what="Write to Marcus"),
        act("bind_surface", task="outage", surface="#engineering"),
        [note("outage", line, "Follow-ups"), open_task("other", body=f"## Follow-ups\n{line}")],
        "Done.",
    )
    assert "Would open a commitment on outage" in shown
    assert ["this is a rehearsal" in result for result in results(world)] == [False, True, True, True, True]
    assert not world.relay.graph.index.commitments()
    assert not world.relay.graph.index.require("outage").surfaces


@pytest.mark.settings("[turns]\nsteps = 3\n[budget]\nturn = 0.000001\n")
async def test_relay_ask_sends_the_admins_nothing_when_it_goes_wrong(world):
    await ask(world, use("search", query="x"))
    assert world.log("parked")
    assert not world.slack.posts


@pytest.mark.settings('[approvals.rules]\nedit_page = "deny"\n')
async def test_looking_someone_up_writes_no_page_where_writes_are_denied(world):
    world.slack.add_user("U0KIT", "Kit Rowe", "kit@example.com")
    head = world.git("rev-parse", "HEAD")
    await ask(world, use("search", kind="user", query="Kit"), "Found.")
    assert "Kit Rowe" in results(world)[0]
    assert world.git("rev-parse", "HEAD") == head


async def test_a_hand_over_that_is_approved_late_keeps_the_newer_status(world):
    def status(impact, commander):
        return act("incident", task="outage", customers=impact, commander=commander)

    bind = act("bind_surface", task="outage", surface="#engineering")
    close = act("write_issue", key="BG-41", state="canceled")
    world.model.script = by_event(
        down=[open_task(), [bind, status("Everyone", "nora"), close], SILENT],
        takes=[status("Everyone", "li"), SILENT],
        better=[status("Only Acme", "nora"), SILENT],
    )
    for text in ("It is down", "Li takes over", "It is better"):
        await say(world, DANA, text)
        await wait(world, minutes=5)
    handing = next(one for one in world.relay.approvals.pending() if "hand over" in one.act)
    await command(world, f"approve {handing.id}", "nora")
    [message] = [post.readable for post in world.slack.posts if post.channel == ENGINEERING]
    assert "Only Acme" in message and "Li Zhou" in message and "Everyone" not in message
    assert "Only Acme" in posted_to(world, LI)[-1]
    assert (await world.relay.graph.read("outage")).fields["commander"] == "li"
