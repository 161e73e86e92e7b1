from datetime import timedelta

import pytest

from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey, Outgoing
from relay.sandbox.standin import Fault


async def test_a_thread_is_read_as_its_root_and_latest_replies(slack, platform, inbox):
    slack.api.page_size = 2
    alert = await slack.say("U0PAGER", "", "C0OPS", attachments=[{"text": "Disk full"}])
    for number in range(5):
        await slack.say("U0ANA", f"{number} <@U0BEN>", "C0OPS", alert.ts)
    key = inbox.last.key
    await platform.post(alert.thread, Outgoing("**On** it"), ActKey("k"))
    messages = await platform.read(alert.thread, 2)
    assert [(message.name, message.text, message.own) for message in messages] == [
        ("Pager", "Disk full", False),
        ("Ana Ruiz", "4 @Ben Okafor", False),
        ("Relay", "**On** it", True),
    ]
    assert messages[1].event_key == key
    assert len(await platform.read(alert.thread, 0)) == 1
    assert len(await platform.read(alert.thread, 50)) == 7


async def test_a_dm_is_read_oldest_first_across_pages(slack, platform):
    slack.api.page_size = 2
    for number in range(9):
        await slack.say("U0ANA", str(number))
    assert [message.text for message in await platform.read("slack:dm:U0ANA", 5)] == list("45678")
    assert len(slack.calls_to("conversations.history")) == 3


async def test_catching_up_gives_the_events_that_webhooks_gave(slack, platform, inbox, clock):
    slack.api.page_size = 2
    bound = await slack.say("U0ANA", "an old incident", "C0OPS")
    clock.move_to(clock.now() + timedelta(days=30))
    outreach = await slack.say("U0BEN", "earlier this week")
    clock.move_to(clock.now() + timedelta(days=3))
    recent = await slack.say("U0ANA", "an hour ago", "C0OPS")
    clock.move_to(clock.now() + timedelta(hours=1))
    inbox.events.clear()
    await slack.say("U0ANA", "a DM")
    await slack.say("U0BEN", "in a DM thread", thread_ts=outreach.ts)
    await slack.say("U0BEN", "in a bound thread", "C0OPS", bound.ts)
    await slack.say("U0BEN", "@Relay in a recent thread", "C0OPS", recent.ts, broadcast=True)
    await slack.say("U0PAGER", "an alert", "C0OPS")
    delivered = list({event.key: event for event in inbox.events}.values())
    await platform.post(bound.thread, Outgoing("Relay's own"), ActKey("k"))
    surfaces = [bound.thread, "slack:thread:C0OPS:1.000001", "slack:thread:C0GONE:1.0", "linear:issue:BG-1"]
    assert await platform.missed(clock.now(), surfaces) == delivered
    assert len(delivered) == 5


async def test_a_mistyped_binding_does_not_stop_the_catch_up(slack, platform, clock):
    await slack.say("U0ANA", "hi")
    assert len(await platform.missed(clock.now(), ["slack:thread:C0OPS", "slack:thread:C0OPS:soon"])) == 1


async def test_a_rate_limited_catch_up_goes_on_where_it_stopped(slack, platform, clock):
    for user in ("U0ANA", "U0BEN", "U0GUEST"):
        await slack.say(user, "hi")
    slack.faults += [Fault("slow", "conversations.history", 2, 0), Fault("rate_limit", "conversations.history")]
    with pytest.raises(Transient):
        await platform.missed(clock.now() - timedelta(minutes=1), [])
    assert len(await platform.missed(clock.now(), [])) == 3
    assert len(slack.calls_to("conversations.history")) == 5
    await slack.say("U0ANA", "more")
    assert len(await platform.missed(clock.now(), [])) == 4


async def test_one_channel_s_long_history_is_not_started_over_either(slack, platform, clock):
    slack.api.page_size = 1
    for number in range(4):
        await slack.say("U0ANA", str(number), "C0OPS")
    slack.faults += [Fault("slow", "conversations.history", 3, 0), Fault("rate_limit", "conversations.history")]
    with pytest.raises(Transient):
        await platform.missed(clock.now(), [])
    assert [event.text for event in await platform.missed(clock.now(), [])] == list("0123")
    assert len(slack.calls_to("conversations.history")) == 5


async def test_a_channel_that_refuses_holds_up_no_other_and_is_caught_up_later(slack, platform, clock, caplog):
    slack.add_channel("C0SECRET", "secret", private=True)
    await slack.say("U0ANA", "in private", "C0SECRET")
    await slack.say("U0ANA", "a DM")
    slack.scopes.remove("groups:history")
    assert [event.text for event in await platform.missed(clock.now(), [])] == ["a DM"]
    assert "C0SECRET: Slack refused conversations.history (missing_scope)" in caplog.text
    clock.move_to(clock.now() + timedelta(hours=1))
    slack.scopes.add("groups:history")
    assert [event.text for event in await platform.missed(clock.now(), [])] == ["in private"]
    assert await platform.missed(clock.now(), []) == []
    slack.scopes -= {"groups:history", "channels:history", "im:history"}
    with pytest.raises(RelayError, match="missing_scope"):
        await platform.missed(clock.now(), [])
