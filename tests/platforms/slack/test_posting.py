from contextlib import suppress
from datetime import timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from relay.core import limits
from relay.core.errors import RelayError, Transient, Unanswered
from relay.core.events import Intent, Sender
from relay.core.messages import ActKey, ApprovalRequest, Mention, Outgoing
from relay.sandbox.standin import Fault

LONG = Outgoing("\n\n".join(f"Paragraph {number}: " + "word " * 400 + "end" for number in range(3)))
OPS = "slack:channel:C0OPS"


@pytest.mark.parametrize(("surface", "channel"), [("slack:dm:U0ANA", None), (OPS, "C0OPS")])
async def test_replies_to_a_post_arrive_on_its_surface(slack, platform, heard, surface, channel):
    message = Outgoing("[[ben]] **look** <!here>", lambda target: Mention("Ben", {"slack": "U0BEN"}))
    posted = await platform.post(surface, message, ActKey("k"))
    [post] = slack.posts
    assert (post.readable, slack.pinged(post)) == ("@Ben Okafor *look* <!here>", {"U0BEN"})
    assert post.text == "<@U0BEN> *look* &lt;!here&gt;"
    reply = await heard("U0ANA", "ok", channel, post.ts)
    assert (reply.surface, reply.thread) == (posted.surface, posted.thread)
    assert (await platform.post(reply.surface, Outgoing("thanks"), ActKey("l"))).surface == posted.surface
    assert slack.posts[1].thread_ts == post.ts


async def test_a_long_post_continues_in_its_own_thread(slack, platform):
    posted = await platform.post(OPS, LONG, ActKey("k"))
    assert [post.thread for post in slack.posts] == [posted.surface] * 3
    assert "\n\n".join(post.readable for post in slack.posts) == LONG.markdown


async def test_a_long_answer_in_a_dm_stays_in_view(slack, platform, heard):
    event = await heard("U0ANA", "why?")
    await platform.post(event.surface, LONG, ActKey("k"), event)
    assert [post.thread_ts for post in slack.posts] == [None] * 3


@pytest.mark.parametrize("fault", ["drop_answer", "down"])
@pytest.mark.parametrize("failing_part", [0, 1, 2])
@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_second_try_posts_only_what_is_missing(slack, platform, fault, failing_part, in_thread):
    root = await slack.say("U0ANA", "why?", "C0OPS")
    surface = root.thread if in_thread else OPS
    slack.api.page_size = 2
    slack.faults += [Fault("slow", "chat.postMessage", failing_part, seconds=0), Fault(fault, "chat.postMessage")]
    with pytest.raises(Transient):
        await platform.post(surface, LONG, ActKey("k"))
    for _ in range(5):
        await slack.say("U0BEN", "chatter", "C0OPS", root.ts if in_thread else None)
    posted = await platform.post(surface, LONG, ActKey("k", repeat=True))
    assert await platform.post(surface, LONG, ActKey("k", repeat=True)) == posted
    assert "\n\n".join(post.readable for post in slack.posts) == LONG.markdown


async def test_only_relays_own_post_with_that_key_counts_as_sent(slack, platform):
    await platform.post(OPS, Outgoing("same"), ActKey("k"))
    await platform.post(OPS, Outgoing("same"), ActKey("l", repeat=True))
    (await slack.say("U0PAGER", "copy", "C0OPS")).metadata = slack.posts[0].metadata
    await slack.delete(slack.posts[0])
    await platform.post(OPS, Outgoing("same"), ActKey("k", repeat=True))
    assert len(slack.posts) == 3


async def test_the_search_for_an_earlier_try_stops_after_a_day_of_history(slack, platform, clock):
    slack.api.page_size = 2
    for _ in range(20):
        await slack.say("U0BEN", "old", "C0OPS")
    clock.move_to(clock.now() + timedelta(days=2))
    await slack.say("U0BEN", "new", "C0OPS")
    await platform.post(OPS, Outgoing("hi"), ActKey("k", repeat=True))
    assert len(slack.calls_to("conversations.history")) == 1


@pytest.mark.parametrize("in_thread", [False, True])
@pytest.mark.parametrize("lands", ["before the days of chatter", "during the search"])
async def test_an_earlier_try_is_found_after_days_of_chatter_however_often_the_search_is_cut_short(
    slack, platform, clock, in_thread, lands
):
    root, since = await slack.say("U0ANA", "why?", "C0OPS"), clock.now()
    surface, search = (root.thread, "conversations.replies") if in_thread else (OPS, "conversations.history")
    slack.api.page_size = 2
    if lands == "before the days of chatter":
        await platform.post(surface, Outgoing("hi"), ActKey("k"))
    for _ in range(12):
        clock.move_to(clock.now() + timedelta(hours=6))
        await slack.say("U0BEN", "chatter", "C0OPS", root.ts if in_thread else None)
    for _ in range(8):
        slack.faults[:] = [Fault("slow", search, times=2, seconds=0), Fault("rate_limit", search)]
        with suppress(Transient):
            posted = await platform.post(surface, Outgoing("hi"), ActKey("k", repeat=True, since=since))
            break
        if not slack.posts:
            await platform.post(surface, Outgoing("hi"), ActKey("k"))
    [post] = slack.posts
    assert posted.id.endswith(post.ts)


async def test_a_refused_connection_is_told_from_a_lost_one(slack, platform, connect, unused_tcp_port):
    slack.faults.append(Fault("drop_request", "chat.postMessage"))
    with pytest.raises(Unanswered):
        await platform.post(OPS, Outgoing("hi"), ActKey("k"))
    with pytest.raises(Transient) as failure:
        await (await connect(SLACK_API_URL=f"http://127.0.0.1:{unused_tcp_port}/api/")).start()
    assert not isinstance(failure.value, Unanswered)


async def test_rate_limits_carry_slacks_wait_and_are_not_retried(slack, platform):
    slack.faults.append(Fault("rate_limit", seconds=7))
    with pytest.raises(Transient) as failure:
        await platform.post(OPS, Outgoing("hi"), ActKey("k"))
    assert (failure.value.retry_after, len(slack.calls_to("chat.postMessage"))) == (7, 1)


async def test_a_slow_slack_is_transient(slack, connect, monkeypatch):
    monkeypatch.setattr(limits, "SERVICE_SECONDS", 0.05)
    slack.faults.append(Fault("slow", seconds=0.3))
    with pytest.raises(Transient):
        await (await connect()).start()


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('{"ok": false, "error": "fatal_error"}', "application/json"),
        ('{"ok": false, "error": "rate_limited"}', "application/json"),
        ('{"ok": tr', "application/json"),
        ("[1]", "application/json"),
        ("<html>Hello</html>", "text/html"),
        ("upstream reset", "text/plain"),
    ],
)
async def test_a_passing_or_garbled_answer_is_transient(connect, body, kind):
    async def answer(request):
        return web.Response(text=body, content_type=kind)

    app = web.Application()
    app.router.add_post("/api/auth.test", answer)
    async with TestServer(app) as server:
        platform = await connect(SLACK_API_URL=str(server.make_url("/api/")))
        with pytest.raises(Transient):
            await platform.start()


async def test_permanent_refusals_say_what_to_do(slack, platform):
    slack.add_channel("C0OUT", "out", with_relay=False)
    slack.add_channel("C0OLD", "old").archived = True
    for surface, text, advice in [
        ("slack:channel:C0OUT", "hi", "/invite"),
        ("slack:channel:C0OLD", "hi", "archived"),
        ("slack:dm:U0PAGER", "hi", "bots take no DMs"),
        (OPS, " \n", "empty"),
    ]:
        with pytest.raises(RelayError, match=advice):
            await platform.post(surface, Outgoing(text), ActKey("k"))


async def test_a_click_is_a_command_from_the_clicker(slack, platform, inbox):
    posted = await platform.post(
        OPS, Outgoing("May I?", approval=ApprovalRequest(id="3f2a", act="close *BG-1*")), ActKey("k")
    )
    [post] = slack.posts
    assert post.readable == "May I?\nclose *BG-1*\n[Approve] [Deny]"
    await slack.settled()
    inbox.events.clear()
    await slack.redeliver(await slack.click("U0ANA", post, "Approve"))
    await slack.click("U0ANA", post, "Approve")
    await slack.click("U0GUEST", post, "Deny")
    first, again, second, denial = [await platform.inspect(event) for event in inbox.events]
    assert (first.intent, first.text, first.actor) == (Intent.COMMAND, "approve 3f2a", "U0ANA")
    assert (first.surface, first.sender) == (posted.surface, Sender.MEMBER)
    assert first.key == again.key != second.key
    assert (denial.text, denial.sender) == ("deny 3f2a", Sender.GUEST)
    await platform.edit(posted.id, Outgoing("Approved."), ActKey("edit"))
    assert post.readable == "Approved."


@pytest.mark.parametrize("act", ["send", "send <@U0BEN> ``` & " * 1_000], ids=["short", "long"])
async def test_a_draft_goes_through_the_form_verbatim(slack, platform, inbox, act):
    draft = "  *Hi* <!here> &amp; [[ana]]\n```\n🔥 " * 80
    approval = ApprovalRequest(id="3f2a", act=act, draft=draft)
    posted = await platform.post("slack:dm:U0ANA", Outgoing("May I?", approval=approval), ActKey("k"))
    assert act in "".join(post.readable for post in slack.posts)
    await slack.settled()
    modal = await slack.open_modal("U0ANA", slack.posts[-1])
    assert modal.text == draft
    await slack.redeliver(await slack.submit(modal, "<@U0RELAY> a+b &amp; %41\n *c* "))
    event = await platform.inspect(inbox.last)
    assert (event.text, event.surface) == ("edit 3f2a <@U0RELAY> a+b &amp; %41\n *c* ", posted.surface)
    assert inbox.events[-2].key == event.key
    await platform.edit(posted.id, Outgoing("Sent."), ActKey("edit"))
    assert not any("[Approve]" in post.readable for post in slack.posts)


async def test_a_draft_too_long_for_the_form_is_shown_whole_without_edit(slack, platform):
    await platform.post(
        OPS, Outgoing("May I?", approval=ApprovalRequest(id="1", act="send", draft="x" * 9_000)), ActKey("k")
    )
    assert "x" * 9_000 in "".join(post.readable for post in slack.posts)
    assert slack.posts[-1].readable.endswith("[Approve] [Deny]")


async def test_a_long_replacement_continues_in_the_thread_once(slack, platform):
    posted = await platform.post(OPS, Outgoing("short"), ActKey("k"))
    await platform.edit(posted.id, LONG, ActKey("edit"))
    await platform.edit(posted.id, LONG, ActKey("edit"))
    assert "\n\n".join(post.readable for post in slack.posts) == LONG.markdown


@pytest.mark.parametrize(
    "words", ["障害" * 700, "🔥" * 1400, "障&" * 200 + "障" * 1200, f"[{'障' * 1400}](https://x.example)"]
)
async def test_an_edit_fits_slack_s_bytes_and_loses_nothing(slack, platform, words):
    posted = await platform.post("slack:channel:C0OPS", Outgoing("Looking"), ActKey("k"))
    await platform.edit(posted.id, Outgoing(f"**Impact: {words} so far**"), ActKey("edit"))
    [post] = slack.posts
    assert 0 < len(post.text.encode()) <= 4_000
    assert "so far" in post.readable
    [read] = await platform.read(posted.surface, 5)
    assert read.text.count("Impact") == 1
