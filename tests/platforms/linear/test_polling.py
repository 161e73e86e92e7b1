import hmac
from datetime import timedelta

import aiohttp
import pytest

from relay.core.errors import RelayError
from relay.core.events import Intent
from relay.core.issues import IssueChange
from relay.workspace.environment import Environment

BOUND = ["linear:issue:bg-42"]


@pytest.fixture
async def polling(world):
    world.linear.webhooks.held = True
    await world.restart(webhook_secret=None)
    await world.platform.start()
    return world


def test_credentials_alone_turn_linear_on():
    assert Environment({"LINEAR_API_KEY": "key"}).linear
    assert not Environment({}).linear
    with pytest.raises(RelayError, match="also set LINEAR_API_KEY"):
        assert Environment({"LINEAR_WEBHOOK_SECRET": "secret"}).linear


async def test_no_delivery_is_taken_without_a_secret(polling):
    assert polling.platform.polling
    headers = {"Linear-Signature": hmac.new(b"", b"{}", "sha256").hexdigest()}
    async with aiohttp.request("POST", polling.linear.webhook_url, data=b"{}", headers=headers) as response:
        assert response.status == 401


async def test_changes_to_bound_issues_arrive_once_in_the_words_of_a_webhook(polling):
    linear, nora, since = polling.linear, polling.nora, polling.clock.now()
    linear.add_issue("BG", "Unbound")
    await linear.update(nora, "BG-43", state="Done")
    await linear.update(nora, "BG-42", state="In Progress", priority="urgent", labels=["Bug"])
    await linear.update(nora, "BG-42", assignee=polling.marcus, title="Webhooks are lost")
    await linear.update(nora, "BG-42", priority="urgent")
    await polling.platform.update_issue("BG-42", IssueChange(priority="low"))
    await linear.update(nora, "BG-42", description="All of them.")
    await linear.assign_to_relay(nora, "BG-42")
    for _ in range(2):
        await polling.catch_up(since, BOUND)
    events = await polling.events()
    assert [event.text for event in events[:3]] == [
        "State changed from Backlog to In Progress.\nPriority changed from none to urgent.\nLabel Bug added.",
        'Assignee changed from nobody to Marcus Webb.\nTitle changed from "Webhooks fail" to "Webhooks are lost".',
        "Description changed from:\n> (not known)\n\nto:\n> All of them.\n",
    ]
    assert [(event.intent, event.actor) for event in events] == [
        *[(Intent.CHANGE, nora.id)] * 3,
        (Intent.ASSIGNMENT, nora.id),
    ]


async def test_a_long_run_of_changes_and_a_move_are_all_found(polling):
    linear, since = polling.linear, polling.clock.now()
    for number in range(22):
        await linear.update(polling.nora, "BG-42", title=f"Title {number}")
    await linear.move(polling.nora, "BG-42", linear.add_team("OPS", "Operations"))
    events = await polling.platform.missed(since, BOUND)
    assert len(events) == 23
    assert "Moved from BG-42 to OPS-1." in events[-1].text


async def test_a_poll_costs_two_requests_and_one_more_for_ten_changed_issues(polling):
    linear = polling.linear
    keys = [linear.add_issue("BG", "Busy").key for _ in range(10)]
    bound = [f"linear:issue:{key}" for key in keys]
    polling.clock.move_to(since := polling.clock.now() + timedelta(hours=1))
    linear.calls.clear()
    assert await polling.platform.missed(since, bound) == []
    assert len(linear.calls) == 2
    for key in keys:
        await linear.update(polling.nora, key, state="Done")
    assert len(await polling.platform.missed(since, bound)) == 10
    assert len(linear.calls) == 2 + 3


async def test_only_members_are_listed_with_their_time_zones(world):
    world.linear.add_user("Gil Guest", guest=True)
    world.nora.timezone = "Europe/Oslo"
    users = await world.platform.users()
    assert {user.name: user.timezone for user in users} == {"Nora Quist": "Europe/Oslo", "Marcus Webb": ""}
