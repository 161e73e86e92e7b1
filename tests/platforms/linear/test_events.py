from datetime import timedelta

import pytest

from relay.core.events import Audience, Intent, Sender
from relay.core.issues import IssueChange
from relay.core.messages import ActKey, Outgoing


async def test_an_assignment_carries_the_issue(world):
    await world.linear.assign_to_relay(world.nora, "BG-42")
    event = await world.event()
    assert (event.intent, event.text) == (Intent.ASSIGNMENT, "Webhooks fail\n\nAbout 3% at peak.")
    assert (event.surface, event.queue) == ("linear:issue:BG-42", f"linear:issue:{world.issue.id}")
    assert (event.actor, event.sender, event.audience) == (world.nora.id, Sender.MEMBER, Audience.TEAM)
    assert event.url == world.issue.url
    assert await world.platform.inspect(event) == event


async def test_a_new_issue_counts_only_if_it_is_for_relay(world):
    await world.linear.create_issue(world.nora, "BG", "Theirs", assignee=world.marcus)
    await world.linear.create_issue(world.nora, "BG", "Yours", assignee=world.linear.relay)
    await world.linear.create_issue(world.nora, "BG", "Asked", "@relay why?")
    events = [(event.intent, event.text) for event in await world.events()]
    assert events == [(Intent.ASSIGNMENT, "Yours"), (Intent.MENTION, "Asked\n\nwhy?")]


async def test_the_ways_to_write_a_mention(world):
    url = world.linear.relay.url
    mentions = ["@relay", "@Relay,", "@RELAY:", url, f"[Relay]({url})", f"<{url}>"]
    others = ["@relay-ops", "ops@relay.io", "`@relay`", "```\n@relay\n```", "@relay/core", f"{url}2", "@relay.smith"]
    for start in mentions + others:
        await world.linear.comment(world.nora, "BG-42", f"{start} approve 3f2a")
    assert [(event.intent, event.text) for event in await world.events()] == [
        *((Intent.MENTION, "approve 3f2a") for _ in mentions),
        *((Intent.MESSAGE, f"{start} approve 3f2a") for start in others),
    ]


async def test_edits_and_deletions_are_events_of_their_own(world):
    comment = await world.linear.comment(world.nora, "BG-42", "One")
    await world.linear.edit_comment(comment, "Two")
    await world.linear.edit_comment(comment, "Three")
    await world.linear.delete_comment(comment)
    events = await world.events()
    assert [event.intent for event in events] == [Intent.MESSAGE, Intent.EDIT, Intent.EDIT, Intent.DELETION]
    assert [event.text for event in events[:3]] == ["One", "Two", "Three"]


async def test_a_change_is_told_in_names(world):
    await world.linear.update(world.nora, "BG-42", assignee=world.nora, labels=["Bug"])
    await world.events()
    changes = {"state": "Done", "priority": "urgent", "assignee": world.marcus, "labels": ["Incident"], "title": "New"}
    await world.linear.update(world.nora, "BG-42", description="Fixed.", **changes)
    event = await world.event()
    assert event.intent == Intent.CHANGE
    assert event.text.splitlines() == [
        "State changed from Backlog to Done.",
        "Assignee changed from Nora Quist to Marcus Webb.",
        "Priority changed from none to urgent.",
        "Label Incident added.",
        "Label Bug removed.",
        'Title changed from "Webhooks fail" to "New".',
        *["Description changed from:", "> About 3% at peak.", "", "to:", "> Fixed."],
    ]


async def test_an_update_that_changes_nothing_is_ignored(world):
    await world.linear.update(world.nora, "BG-42", title="Webhooks fail")
    assert (world.accepted, len(world.ignored)) == ({}, 1)


async def test_a_moved_issue_keeps_its_queue_and_names_its_former_keys(world):
    world.linear.add_team("OPS", "Operations")
    await world.linear.comment(world.nora, "BG-42", "Before")
    before = await world.event()
    await world.linear.move(world.nora, "BG-42", "OPS")
    assert (await world.event()).text.endswith("Moved from BG-42 to OPS-1.")
    await world.restart()
    await world.linear.comment(world.nora, "OPS-1", "After")
    after = await world.event()
    assert (after.surface, after.former, after.queue) == ("linear:issue:OPS-1", (before.surface,), before.queue)
    assert (await world.platform.place("Linear:Issue:bg-42")).surface == after.surface
    assert (await world.answer(before)).thread == before.thread


async def test_chatter_costs_no_requests_once_the_issue_and_speaker_are_known(world):
    await world.linear.comment(world.nora, "BG-42", "First")
    await world.events()
    world.linear.calls.clear()
    await world.linear.comment(world.nora, "BG-42", "Second")
    assert (await world.event()).audience == Audience.TEAM
    assert world.linear.calls == []


async def own_acts_give_no_events(world):
    await world.platform.post("linear:issue:BG-42", Outgoing("Hello"), ActKey("post"))
    await world.platform.update_issue("BG-42", IssueChange(state="started", assignee=world.linear.relay.id))
    await world.platform.create_issue(None, "Mine", Outgoing(""), IssueChange(), ActKey("create"))
    await world.linear.settled()
    await world.restart()
    return len(world.accepted) == 3 and await world.events() == []


async def test_echoes_are_dropped_with_a_key(world):
    assert await own_acts_give_no_events(world)


async def test_echoes_are_dropped_as_an_app(agent):
    assert await own_acts_give_no_events(agent)


async def test_senders(world):
    guest, customer = world.linear.add_user("Gil", guest=True), world.linear.add_user("Cy", external=True)
    other_app = world.linear.add_user("Bot")
    other_app.app = True
    for author in (guest, customer, None, other_app):
        await world.linear.comment(author, "BG-42", "@relay hi")
    await world.linear.update(None, "BG-42", priority="high")
    marks = [(event.sender, event.audience) for event in await world.events()]
    assert marks == [(Sender.GUEST, Audience.OUTSIDERS)] * 2 + [(Sender.MACHINE, Audience.TEAM)] * 3


@pytest.mark.parametrize("text", ["@relay why?", "Odd."])
@pytest.mark.parametrize("categories", [{"Comment"}, {"Comment", "AgentSessionEvent"}])
async def test_outsiders_read_a_synced_thread_and_their_own(agent, text, categories):
    agent.linear.webhooks.categories = categories
    synced = await agent.linear.comment(agent.marcus, "BG-42", "Linked.", synced=True)
    theirs = await agent.linear.comment(agent.linear.add_user("Cy", external=True), "BG-42", "Help!")
    for root in (synced, theirs):
        await agent.linear.comment(agent.nora, "BG-42", text, parent=root)
    assert [event.audience for event in await agent.events()] == [Audience.OUTSIDERS] * 4


async def test_an_external_users_session_is_a_guests(agent):
    agent.linear.webhooks.categories = {"AgentSessionEvent"}
    await agent.linear.comment(agent.linear.add_user("Cy", external=True), "BG-42", "@relay show me the code")
    event = await agent.event()
    assert (event.sender, event.audience) == (Sender.GUEST, Audience.OUTSIDERS)


async def test_an_issues_audience_follows_who_can_see_it(world):
    linear, guest = world.linear, world.linear.add_user("Gil", guest=True)
    linear.add_issue(linear.add_team("SEC", "Security", private=True), "Private")
    linear.add_issue(linear.add_team("EXT", "Agency", members=[guest, world.nora]), "With a guest")
    linear.add_issue("BG", "Shared").shared_with_users.append(guest)
    expected = {"SEC-1": Audience.CONFIDENTIAL, "EXT-1": Audience.OUTSIDERS, "BG-43": Audience.OUTSIDERS}
    for key, audience in expected.items():
        await linear.comment(world.nora, key, "@relay hi")
        assert (await world.event()).audience == audience
        assert (await world.platform.place(f"linear:issue:{key}")).audience == audience


async def test_only_a_guest_who_is_not_trusted_makes_readers_outsiders(world):
    linear, gil, hal = world.linear, *(world.linear.add_user(name, guest=True) for name in ("Gil", "Hal"))
    await world.restart(trusted_guests=[gil.email.upper()])
    linear.add_issue(linear.add_team("ONE", "Gil's", members=[gil]), "Trusted").shared_with_users.append(gil)
    linear.add_issue(linear.add_team("TWO", "Both", members=[gil, hal]), "Not all trusted")
    for author, key in ((world.nora, "ONE-1"), (world.nora, "TWO-1"), (gil, "ONE-1")):
        await linear.comment(author, key, "@relay hi")
    assert [event.audience for event in await world.events()] == [Audience.TEAM, *[Audience.OUTSIDERS] * 2]


async def test_catching_up_finds_what_webhooks_would_have_brought(world):
    linear = world.linear
    for title in ("Chatter", "Handed over", "Had before"):
        linear.add_issue("BG", title)
    await linear.assign_to_relay(world.nora, "BG-45")
    await world.platform.post("linear:issue:BG-43", Outgoing("Hello"), ActKey("post"))
    await world.events()
    world.clock.move_to(since := world.clock.now() + timedelta(hours=1))
    linear.webhooks.held = True
    for number in range(101):
        await linear.comment(world.nora, "BG-42", f"Followed {number}")
    await linear.comment(world.nora, "BG-43", "Not for Relay")
    await linear.comment(world.nora, "BG-43", "@relay why?")
    await linear.comment(world.nora, "BG-43", "Thanks", parent=linear.posts[0].comment)
    await linear.assign_to_relay(world.nora, "BG-44")
    world.clock.move_to(since + timedelta(hours=1))
    await linear.update(world.nora, "BG-44", priority="low")
    await linear.update(world.nora, "BG-45", priority="low")
    await linear.create_issue(world.nora, "BG", "New", assignee=linear.relay)

    await world.catch_up(since, ["linear:issue:BG-42"])
    caught = await world.events()
    assert [event.text for event in caught[100:]] == ["Followed 100", "why?", "Thanks", "Handed over", "New"]
    await linear.redeliver()
    assert [event.text[:8] for event in await world.events()] == ["Not for ", "Priority", "Priority"]
