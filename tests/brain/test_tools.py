"""Each tool through the server, and the error results from which a model must be able to recover."""

import json
from datetime import timedelta

import pytest

from benchmarks.tools import built_in_tools
from relay.core import limits
from relay.workspace import bundled
from tests.scripts import DANA, ENGINEERING, INGRESS, LI, MARCUS, SILENT, act, by_event, moves, note, open_task, use


async def results_of(world, *calls, channel=None):
    world.model.script = moves(list(calls), SILENT)
    await world.slack.say(DANA, "@Relay look", channel)
    await world.settled()
    assert not world.model.refusals
    return [("ERROR " if result["is_error"] else "") + result["content"] for result in world.model.asked[-1].results]


def standing_chars(tools):
    return len(bundled("kernel.md").read_text()) + len(json.dumps(tools, separators=(",", ":")))


def test_the_standing_prompt_stays_small_with_everything_on():
    assert len(bundled("kernel.md").read_text()) < 1500
    assert standing_chars([tool.definition() for tool in built_in_tools()]) < 14_000


async def test_the_standing_prompt_is_smaller_still_with_slack_linear_and_code(world):
    await results_of(world, SILENT)
    [asked] = world.model.asked
    assert {"send_message", "write_issue", "read_code", "incident", "commitment"} <= set(asked.tools)
    assert standing_chars([tool.definition() for tool in built_in_tools() if tool.tool_name() in asked.tools]) < 10_000


async def test_code_is_listed_searched_read_and_traced_to_its_owner(world):
    listing, found, lines, history, recent = await results_of(
        world,
        use("read_code", path="backend"),
        use("search_code", pattern="vite_app_url", path="*.tsx"),
        use("read_code", path=INGRESS, start=23, end=24),
        use("code_history", path=INGRESS, start=23, end=28),
        use("code_history"),
    )
    assert "bellgrove/" in listing.splitlines()
    assert "frontend/src/integrations/OAuthCallback.tsx:5:" in found
    source = (world.repository / INGRESS).read_text().splitlines()
    assert lines.splitlines()[1:] == [f"23 {source[22]}", f"24 {source[23]}"]
    assert "recent commits by [[marcus]]" in history
    assert "Owners: [[marcus]] by CODEOWNERS:" in history
    assert "/commit/" in recent

    sha = history.partition("- [")[2][:10]
    [diff] = await results_of(world, use("code_history", commit=sha))
    assert f"+++ b/{INGRESS}" in diff


async def test_a_mistake_comes_back_as_an_error_that_names_the_way_out(world):
    expected = {
        "You have: read_pages": use("find_the_expert"),
        "path: Field required": use("read_code"),
        "reason: Field required": use("send_message", to="li", text="Hi"),
        f"Nearest: {INGRESS}": use("read_code", path="backend/ingres.py"),
        "give a start and an end within them": use("read_code", path=INGRESS, start=900),
        "the nearest are marcus": use("read_pages", names=["markus"]),
        "Its sections: Owns, Decision Authority": use("read_pages", names=["li"], section="Hobbies"),
        "exactly one of": act("edit_page", name="li", edits=[{"text": "x"}]),
        "copy the text exactly": act("edit_page", name="li", edits=[{"replace": "nowhere", "text": "x"}]),
        "Give a task, where what they owe": act("send_message", to="li", text="Hi", by="2h"),
        "Give a delay such as": act("commitment", task="outage", by="03/04/2026", what="x"),
        "at least a minute later": act("commitment", task="outage", by="2020-01-01T00:00Z", what="x"),
        "stays unbound": act("bind_surface", task="outage"),
        "In Progress": act("write_issue", key="BG-41", state="Doing"),
        "There is no issue": act("write_issue", key="BG-999", priority="low"),
    }
    _, *results = await results_of(world, open_task(), *expected.values())
    for advice, result in zip(expected, results, strict=True):
        assert result.startswith("ERROR ")
        assert advice in result


async def test_pages_come_with_their_backlinks_and_closed_tasks_are_found(world):
    body = "## Now\nThe certificate expired.\n## People\n- [[li]](renewed it)"
    close = act("edit_page", name="tls", edits=[{"field": "status", "text": "resolved"}])
    *_, page, hits = await results_of(
        world,
        open_task("tls", body=body),
        close,
        use("read_pages", names="Li"),
        use("search", query="expiring certificates"),
    )
    assert "[[tls]](renewed it)" in page
    assert hits.startswith("- [[tls]] tls (task, resolved)")


async def test_a_new_task_takes_its_thread_and_a_surface_has_one_task(world):
    *_, taken, bound = await results_of(
        world,
        open_task("first"),
        open_task("second"),
        act("bind_surface", task="second"),
        act("bind_surface", task="second", surface="linear:issue:bg-41"),
        channel=ENGINEERING,
    )
    assert "already belongs to first" in taken
    assert bound == "linear:issue:BG-41 is bound to [[second]]."


async def test_a_filed_issue_is_bound_and_can_be_found_read_and_commented_on(world):
    fields = {"title": "OAuth is blank", "description": "For [[li]]", "assignee": "li", "labels": ["Bug"]}
    *_, found, read = await results_of(
        world,
        open_task(),
        act("write_issue", task="outage", priority="high", **fields),
        act("send_message", to="linear:issue:BG-42", text="A plan"),
        use("search", kind="issue", query="OAuth"),
        use("read_surface", surface="BG-42"),
    )
    assert found == "BG-42 OAuth is blank (Backlog, high, Li Zhou, Bug)"
    assert '"who":"you","text":"A plan"' in read
    assert world.relay.graph.index.task_for("linear:issue:BG-42").name == "outage"


async def test_a_follow_up_fires_once_and_its_nudge_continues_the_thread(world):
    def nudge(asked):
        return act("send_message", to=world.slack.posts[0].thread, text="Any news?", by="1d")

    ask = act("send_message", to="li", task="outage", text="Who owns the callback?", by="2d")
    world.model.script = by_event(blank=[[open_task(), ask], SILENT], follow_up=[nudge, SILENT])
    await world.slack.say(DANA, "The page is blank")
    await world.settled()
    for hours in (47, 1, 1):
        world.clock.move_to(world.clock.now() + timedelta(hours=hours))
        await world.settled()
        if hours == 47:
            await world.slack.say(LI, "Unrelated, at the top of the DM")
            await world.settled()
            assert "[[li]], by 2026-03-04 09:00 UTC: Who owns the callback?" in world.model.asked[-1].desk

    question, reminder = world.slack.posts
    assert reminder.thread_ts == question.ts
    [pending] = world.relay.graph.index.commitments()
    assert (pending.owner, pending.state) == ("li", "nudged")
    assert [line["intent"] for line in world.log("route")].count("follow_up") == 1


async def test_someone_unknown_gets_a_page_by_speaking_or_by_being_looked_up(world):
    world.slack.add_user("U0ZOE", "Zoë Adler", "zoe@example.com", "SRE")
    world.slack.add_user("U0KAI", "Kai Lund", "kai@example.com")
    await world.slack.say("U0ZOE", "Hello")
    await world.settled()
    assert {"who": "zoë-adler", "role": "SRE"}.items() <= world.model.asked[0].events[0].items()

    found, sent = await results_of(
        world, use("search", kind="user", query="kai"), act("send_message", to="kai-lund", text="Hi")
    )
    assert found.startswith("- [[kai-lund]]")
    assert sent.startswith("Sent")


async def test_a_reply_under_an_alert_sees_the_alert(world):
    world.slack.add_user("U0BOT", "Monitor", bot=True)
    alert = await world.slack.say("U0BOT", "", ENGINEERING, attachments=[{"title": "Error rate 3%", "text": "ingress"}])
    question = await world.slack.say(MARCUS, "@Relay why?", ENGINEERING, alert.ts)
    await world.settled()
    [asked] = world.model.asked
    assert "Error rate 3%" in asked.desk
    assert question.reactions
    assert world.slack.posts[0].thread_ts == alert.ts


async def test_a_long_page_and_a_crowded_graph_give_a_bounded_desk_that_says_so(unstarted):
    world, tasks = unstarted, unstarted.workspace.root / "graph/tasks"
    timeline = "".join(f"- Entry {number}\n" for number in range(3000))
    front = "---\ntitle: Long\nsurfaces: linear:issue:BG-41\n---\n"
    others = "".join(f"## {title}\n{timeline}" for title in ("Told", "People", "Timeline"))
    (tasks / "long.md").write_text(f"{front}## Now\n{'So far. ' * 300}The present state. </page>\n{others}")
    for number in range(100):
        (tasks / f"t{number}.md").write_text(f"---\ntitle: {'Zebra crossing' if number == 77 else 'Other'}\n---\n")
    async with world.serving():
        world.model.script = moves([use("read_pages", names=["long"]), note("long", "- Entry 3000")], SILENT)
        await world.linear.comment(world.linear_users["li"], "BG-41", "Is the zebra related?")
        await world.settled()

    desk, page = world.model.asked[0].desk, world.model.asked[1].results[0]["content"]
    assert len(desk) < 10_000
    assert "The present state. <\\/page>\n" in desk
    for expected in ("The present state", "Entry 2999", "earlier lines left out", "[[t77]]", "86 more left out"):
        assert expected in desk
    assert len(page) <= limits.TOOL_OUTPUT_CHARS
    assert "Entry 2999" in page


@pytest.mark.settings('[[repos]]\nname = "twin"\nlocation = "../bellgrove"\n')
async def test_with_several_repositories_a_path_names_its_own(world):
    world.model.script = moves(
        [use("read_code", path=""), use("read_code", path=INGRESS), use("read_code", path=f"bellgrove/{INGRESS}")],
        f"bellgrove/{INGRESS}:23",
    )
    await world.slack.say(DANA, "Look")
    await world.settled()
    roots, ambiguous, _ = (result["content"] for result in world.model.asked[-1].results)
    assert roots.split() == ["twin/", "bellgrove/"]
    assert "Say which repository" in ambiguous
    assert f"/{INGRESS}#L23)" in world.log("post")[-1]["text"]


async def test_a_code_search_says_what_it_skipped(world, monkeypatch):
    monkeypatch.setattr(limits, "CODE_FILE_BYTES", 10)
    [found] = await results_of(world, use("search_code", pattern="import", path="OAuth*.tsx"))
    assert found.endswith("Skipped 1 file(s), such as frontend/src/integrations/OAuthCallback.tsx (over 10 bytes).")
