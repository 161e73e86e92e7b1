import asyncio
import time

import pytest

from relay.core.errors import RelayError, Transient
from relay.core.events import Sender
from relay.core.issues import IssueChange
from relay.core.messages import ActKey, Mention, Outgoing
from relay.platforms.linear import LinearPlatform
from relay.sandbox.linear.entities import Label
from relay.sandbox.standin import Fault

SURFACE = "linear:issue:BG-42"


async def test_a_reply_goes_under_the_threads_root(world):
    first = await world.platform.post(SURFACE, Outgoing("Status?"), ActKey("first"))
    await world.linear.comment(world.nora, "BG-42", "@relay fine", parent=world.linear.posts[0].comment)
    event = await world.event()
    reply = await world.answer(event)
    assert first.thread == event.thread == reply.thread == world.linear.posts[1].comment.parent_id


async def test_the_answer_to_a_deleted_comment_goes_to_the_issue(world):
    await world.linear.delete_comment(await world.linear.comment(world.nora, "BG-42", "@relay why?"))
    await world.run_turns()
    assert [post.comment.parent for post in world.linear.posts] == [None, None]


async def test_acknowledging_reacts_once(world):
    comment = await world.linear.comment(world.nora, "BG-42", "@relay why?")
    event = await world.event()
    for _ in range(2):
        await world.platform.acknowledge(event)
    assert [(reaction.emoji, reaction.target) for reaction in world.linear.reactions] == [("eyes", comment)]


async def test_only_a_linked_person_is_pinged(world):
    people = {"marcus": Mention("Marcus", {"linear": world.marcus.id}), "gone": Mention("Gone", {"linear": "x"})}
    message = Outgoing(f"[[marcus]], not @nora or {world.nora.url} or [[gone]]", people.get)
    posted = await world.platform.post(SURFACE, message, ActKey("post"))
    [post] = world.linear.posts
    assert (post.pinged, post.readable) == ((world.marcus,), "@marcus, not @nora or nora or Gone")
    await world.platform.edit(posted.id, Outgoing("Never mind."), ActKey("edit"))
    assert post.comment.body == "Never mind."


async def test_writes_whose_answers_were_lost_are_not_doubled(world):
    async def write():
        await world.platform.post(SURFACE, Outgoing("Once"), ActKey("post"))
        await world.platform.update_issue("BG-42", IssueChange(remove_labels=["Bug"], add_labels=["Incident"]))
        return await world.platform.create_issue("BG", "Once", Outgoing(""), IssueChange(), ActKey("create"))

    await world.linear.update(world.nora, "BG-42", labels=["Bug"])
    world.linear.faults += [Fault("drop_answer", name) for name in ("commentCreate", "issueUpdate", "issueCreate")]
    for _ in range(3):
        with pytest.raises(Transient):
            await write()
    assert (await write()).key == "BG-43"
    assert (len(world.linear.posts), list(world.linear.issues)) == (1, ["BG-42", "BG-43"])
    assert [label.name for label in world.issue.labels] == ["Incident"]


async def test_reading_gives_the_issue_then_the_latest_comments(world):
    await world.linear.update(world.nora, "BG-42", priority="high", assignee=world.marcus, labels=["Bug"])
    for text in ("One", "Two", "Three"):
        await world.linear.comment(world.marcus, "BG-42", text)
    last = (await world.events())[-1]
    await world.answer(last, "Four")
    opening, *comments = await world.platform.read(SURFACE, 2)
    facts = "State: Backlog. Priority: high. Assignee: Marcus Webb. Labels: Bug."
    assert opening.text == f"BG-42: Webhooks fail\n{facts}\n\nAbout 3% at peak."
    assert [(each.name, each.text, each.own) for each in comments] == [
        ("Marcus Webb", "Three", False),
        ("Relay", "Four", True),
    ]
    assert comments[0].event_key == last.key


async def test_users_are_found_by_id_email_or_name(world):
    for query in (world.marcus.id, "MARCUS@example.com", "webb", "@marcus"):
        assert [user.id for user in await world.platform.find_users(query)] == [world.marcus.id]
    assert (await world.platform.profile(world.linear.add_user("Gil", guest=True).id)).sender == Sender.GUEST
    assert await world.platform.profile("nobody") is None


async def test_issues_are_created_changed_and_found_by_names(world):
    world.linear.workspace.add(Label, name="Customer", team=None)
    change = IssueChange(state="started", priority="Urgent", assignee=world.marcus.id, add_labels=["bug", "customer"])
    issue = await world.platform.create_issue(None, "Queue is slow", Outgoing("Very."), change, ActKey("create"))
    assert (issue.state, issue.priority, issue.assignee) == ("In Progress", "urgent", "Marcus Webb")
    assert set(issue.labels) == {"Bug", "Customer"}
    issue = await world.platform.update_issue("bg-43", IssueChange(state="cancelled", assignee=""))
    assert (issue.closed, issue.assignee) == (True, "")
    assert await world.platform.search_issues("slow queue", 5) == [issue] == [await world.platform.issue("BG-43")]
    assert await world.platform.issue("BG-999") is None
    assert [await world.platform.closes("BG", state) for state in ("done", "In Review")] == [True, False]


async def test_a_wrong_name_is_answered_with_the_choices(world):
    for change, choices in (
        (IssueChange(state="Doing"), r"Backlog \(backlog\), Todo"),
        (IssueChange(add_labels=["Fire"]), "Bug, Incident"),
        (IssueChange(priority="P1"), "none, urgent, high"),
        (IssueChange(assignee="marcus"), "look the person up"),
    ):
        with pytest.raises(RelayError, match=choices):
            await world.platform.update_issue("BG-42", change)
    with pytest.raises(RelayError, match="no issue BG-9"):
        await world.platform.read("linear:issue:BG-9", 5)
    with pytest.raises(RelayError, match="write it like"):
        await world.platform.place("#incidents")


async def test_with_several_teams_one_must_be_named_or_the_default(world):
    world.linear.add_team("OPS", "Operations")
    arguments = ("Title", Outgoing(""), IssueChange(), ActKey("create"))
    for team in (None, "Sales"):
        with pytest.raises(RelayError, match="BG, OPS"):
            await world.platform.create_issue(team, *arguments)
    await world.restart(default_team="ops")
    assert (await world.platform.create_issue(None, *arguments)).key == "OPS-1"
    assert await world.platform.team_keys() == ["BG", "OPS"]


async def test_a_persons_override_is_reported_until_relay_sets_the_field_again(agent):
    await agent.platform.update_issue("BG-42", IssueChange(state="started", priority="urgent", add_labels=["Bug"]))
    await agent.linear.update(agent.marcus, "BG-42", priority="none", labels=[], assignee=agent.marcus)
    await agent.linear.update(None, "BG-42", state="In Review")
    assert await agent.platform.changed_by_people("BG-42") == {"priority": "Marcus Webb", "label:Bug": "Marcus Webb"}
    await agent.platform.update_issue("BG-42", IssueChange(priority="high"))
    assert await agent.platform.changed_by_people("BG-42") == {"label:Bug": "Marcus Webb"}


async def test_a_change_to_an_issue_that_relay_filed_is_an_override(world):
    await world.platform.create_issue("BG", "Mine", Outgoing(""), IssueChange(priority="urgent"), ActKey("create"))
    await world.linear.update(world.nora, "BG-43", priority="low")
    assert await world.platform.changed_by_people("BG-43") == {"priority": "Nora Quist"}


@pytest.mark.parametrize("key", ["lin_api_wrong", "lin_api_\nwrong", "lin_api_é"])
async def test_a_wrong_key_names_its_variable(world, key):
    await world.restart(api_key=key)
    with pytest.raises(RelayError, match="LINEAR_API_KEY"):
        await world.platform.start()


async def test_other_wrong_settings_name_their_variable(agent):
    await agent.restart(client_secret="wrong")
    with pytest.raises(RelayError, match="LINEAR_CLIENT_SECRET"):
        await agent.platform.start()
    await agent.restart(api_url=agent.linear.url)
    with pytest.raises(RelayError, match="LINEAR_API_URL"):
        await agent.platform.start()
    with pytest.raises(RelayError, match="LINEAR_CLIENT_SECRET"):
        LinearPlatform(agent, **agent.settings | {"client_secret": None})


@pytest.mark.parametrize("operation", ["token", "viewer"])
@pytest.mark.parametrize("kind", ["down", "drop_answer", "rate_limit"])
async def test_an_outage_at_the_start_is_transient_and_tried_once(agent, kind, operation):
    agent.linear.faults.append(Fault(kind, operation))
    with pytest.raises(Transient):
        await agent.platform.start()
    assert len(agent.linear.calls_to(operation)) == 1
    await agent.linear.comment(agent.nora, "BG-42", "@relay hi")
    assert (await agent.event()).text == "hi"


async def test_a_rate_limit_says_when_it_resets(world):
    world.linear.faults.append(Fault("rate_limit", seconds=90))
    with pytest.raises(Transient) as failure:
        await world.platform.issue("BG-42")
    assert failure.value.retry_after == pytest.approx(90, abs=5)


async def test_a_revoked_token_is_replaced_once_for_all_requests(agent):
    await agent.platform.start()
    agent.linear.revoke_tokens()
    assert all(await asyncio.gather(*(agent.platform.issue("BG-42") for _ in range(5))))
    assert len(agent.linear.calls_to("token")) == 2


async def test_a_new_token_that_another_replica_revokes_at_once_is_a_passing_failure(agent):
    await agent.platform.start()
    agent.linear.revoke_tokens()
    agent.linear.observer = lambda moment, call: agent.linear.revoke_tokens()
    with pytest.raises(Transient):
        await agent.platform.issue("BG-42")
    agent.linear.observer = lambda moment, call: None
    assert await agent.platform.issue("BG-42")


async def test_an_expired_token_is_replaced(agent, monkeypatch):
    await agent.platform.start()
    later = time.time() + agent.linear.token_seconds + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert await agent.platform.issue("BG-42")
    assert len(agent.linear.calls_to("token")) == 2
