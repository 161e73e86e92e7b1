"""A pull request as a surface, and its review against what the team decided."""

import re

import pytest

from relay.core.errors import RelayError
from tests.github import on_github
from tests.scripts import DANA, ENGINEERING, MARCUS, SILENT, act, by_event, note, use

SURFACE = "github:pr:bellgrove/bellgrove#1"
DIFF = use("code_history", commit=SURFACE)
TELL_DANA = act("send_message", to="dana", task="webhooks", text="We are on it.", urgent=True)


def review(**changed):
    def move(asked):
        comment = {"path": "retry.py", "line": 2, "text": "This sets 5.", "source": "retries stay at 3"} | changed
        return act("review_pull", surface=SURFACE, head=re.search(r"head (\w+)", asked.text)[1], comments=[comment])

    return move


async def say(site, text, by=MARCUS, **where):
    message = await site.world.slack.say(by, text, **where)
    await site.settled()
    return message


async def test_a_pull_request_is_bound_reviewed_against_a_decision_and_merged(unstarted):
    world = unstarted
    world.model.script = by_event(
        decide=[[note("webhooks", "- Retries stay at 3", "Decisions"), TELL_DANA], "Noted."],
        Opened=[DIFF, review(source="we agreed on 3"), review(line=9), review(), SILENT],
        Merged=[act("send_message", to="dana", task="webhooks", text="It is merged.", urgent=True), SILENT],
    )
    async with on_github(world, 'review = "always"') as site, site.serving():
        await say(site, "decide: retries stay at 3")
        link = world.model.asked[0].events[0]["url"]
        assert f"- Retries stay at 3 (from [[marcus]], 2026-03-02, {link})" in site.task

        pull = await site.open_pull(title="UTF-8 retries, for bg-41", files={"retry.py": "A = 1\nB = 5\n", "b": "\0"})
        assert SURFACE in site.task
        assert "reviewed unasked" in world.model.asked[-1].desk
        _, invented, misplaced, posted = world.model.asked[-1].results
        assert "is in 0 of the task's sources" in invented["content"]
        assert "no new line 9" in misplaced["content"]
        assert not posted["is_error"]
        [comment], [summary] = pull.comments, pull.reviews
        assert (comment.spot.path, comment.spot.line, summary.state) == ("retry.py", 2, "COMMENTED")
        assert "Retries stay at 3 (from Marcus Webb, 2026-03-02" in comment.body
        assert link in comment.body
        assert "Not read: b (added)" in summary.body
        assert SURFACE in [line["surface"] for line in world.log("post")]

        await site.github.merge("mwebb", pull)
        await site.settled()
        assert "status: monitoring" in site.task
        assert "[[dana]] in slack:thread:" in world.model.asked[-1].events[0]["notes"][0]
        assert world.slack.posts[-1].channel == world.slack.dm_channel(DANA)


async def test_a_guest_binds_nothing_a_link_does_and_nothing_to_say_or_quiet_posts_nothing(unstarted):
    world = unstarted
    world.model.script = by_event(
        start=[act("bind_surface", task="webhooks"), "Bound."],
        check=[DIFF, review(path="long.txt", source="too small"), "I could not."],
        look=[
            [DIFF, use("code_history", commit=SURFACE, start=1500)],
            act("review_pull", surface=SURFACE, head="", comments=[]),
            "Nothing goes against the task.",
        ],
    )
    async with on_github(world) as site, site.serving():
        pull = await site.open_pull(by="stranger", files={"long.txt": "line\n" * 2000})
        site.github.comment("stranger", pull, "@relay-bot look")
        await site.settled()
        assert not world.model.calls
        assert "only help members" in pull.comments[-1].body

        root = await say(site, "@Relay start", channel=ENGINEERING)
        thread = {"channel": ENGINEERING, "thread_ts": root.ts}
        await say(site, f"Not ours: <{pull.url.replace('github.', 'other.')}>", **thread)
        assert SURFACE not in site.task
        await say(site, f"PR is up: <{pull.url}/files>", **thread)
        assert SURFACE in site.task
        assert "unasked" not in world.model.asked[-1].desk

        site.github.comment("mwebb", pull, "@relay-bot look")
        await site.settled()
        first, last, _ = (result["content"] for result in world.model.asked[-1].results)
        assert "more rows: call again with start" in first
        assert last.endswith("2000 +line")
        assert world.log("route")[-1]["task"] == "webhooks"
        assert pull.comments[-1].body.startswith("Nothing goes against")

        site.github.comment("mwebb", pull, "@relay-bot quiet")
        await site.settled()
        await say(site, "check it")
        assert "keep quiet" in world.model.asked[-1].results[-1]["content"]
        assert not pull.reviews


async def test_a_public_pull_request_gets_nothing_from_the_graph_yet_its_merge_is_told(unstarted):
    world = unstarted
    world.model.script = by_event(
        check=[DIFF, review(source="too small"), "I could not."],
        mention=[lambda asked: asked.desk],
        merged=[TELL_DANA, "Acme's fix is in."],
    )
    async with on_github(world, 'review = "always"', private=False) as site, site.serving():
        pull = await site.open_pull()
        await say(site, "check it")
        assert "is public" in world.model.asked[-1].results[-1]["content"]
        site.github.comment("mwebb", pull, "@relay-bot tell all")
        await site.settled()
        await site.github.merge("mwebb", pull)
        await site.settled()
        assert "status: monitoring" in site.task
        assert world.slack.posts[-1].channel == world.slack.dm_channel(DANA)
        [_, answer] = pull.comments
        assert "Acme" not in answer.body
        assert not pull.reviews


async def test_a_token_alone_adds_nothing_and_half_a_set_up_is_named(unstarted):
    world, token = unstarted, {"GITHUB_TOKEN": "sandbox-github-token"}
    for variables, lacking in (({}, "set GITHUB_TOKEN"), (token, "list `github.repositories`")):
        with pytest.raises(RelayError, match=f"half set up: also {lacking}"):
            async with world.serving(world.environment() | variables | {"GITHUB_WEBHOOK_SECRET": "a-secret"}):
                pass
    async with world.serving(world.environment() | token):
        await world.slack.say(MARCUS, "See https://github.com/acme/shop/pull/1")
        await world.settled()
    [asked] = world.model.asked
    assert {"review_pull", "write_fix", "second_opinion"}.isdisjoint(asked.tools)
    assert "notes" not in asked.events[0]


async def test_a_review_is_noted_on_its_task_only_where_pages_may_be_changed(unstarted):
    world = unstarted
    world.model.script = by_event(check=[DIFF, review(source="too small"), SILENT])
    async with on_github(world, '[approvals.rules]\nedit_page = "deny"') as site, site.serving():
        pull = await site.open_pull()
        await say(site, "check it")
        assert pull.reviews
        assert "reviewed" not in site.task
