from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.core.events import Ignored, Intent, Sender
from relay.core.messages import ActKey, Outgoing
from relay.platforms.slack.inbound import event_of
from relay.platforms.slack.text import Text
from relay.platforms.slack.wire import Message, MessageEvent
from relay.sandbox.slack.delivery import Delivery


def markdown(**fields):
    return Text(Message.model_validate({"ts": "1.0"} | fields)).markdown


async def test_a_dm_is_an_open_conversation_and_its_threads_are_not(slack, heard, clock):
    event = await heard("U0ANA", "webhooks fail")
    assert (event.surface, event.intent, event.room, event.thread) == (
        "slack:dm:U0ANA",
        Intent.DM,
        "slack:channel:D0ANA",
        "",
    )
    assert (event.actor, event.text, event.at) == ("U0ANA", "webhooks fail", clock.now())
    assert event.url == "https://sandbox.slack.com/archives/D0ANA/p1772442000000000"
    root = slack.messages[0]
    reply = await heard("U0ANA", "@Relay still", thread_ts=root.ts)
    assert (reply.surface, reply.thread, reply.intent, reply.text) == (root.thread, root.thread, Intent.DM, "still")
    assert reply.url.endswith(f"?thread_ts={root.ts}&cid=D0ANA")


async def test_a_channel_message_is_on_the_thread_it_roots_or_sits_in(slack, heard):
    first = await heard("U0ANA", "lunch?", "C0OPS")
    root = slack.messages[0]
    assert (first.surface, first.intent, first.thread) == (root.thread, Intent.MESSAGE, "")
    second = await heard("U0BEN", "@Relay, ask <@U0ANA> in <#C0OPS|>", "C0OPS", root.ts, broadcast=True)
    assert (second.surface, second.intent, second.thread) == (root.thread, Intent.MENTION, root.thread)
    assert second.text == "ask @Ana Ruiz in #ops"


async def test_every_delivery_of_a_mention_gives_the_same_event(slack, platform, inbox, clock):
    await slack.redeliver(await slack.say("U0ANA", "@Relay look", "C0OPS", files=["log.txt"]))
    events = inbox.events + await platform.missed(clock.now(), [])
    assert events == [events[0]] * 5
    assert (await platform.inspect(events[0])).text == "look"


async def test_a_mention_is_found_when_the_payload_does_not_name_the_bot(slack, platform, inbox):
    message = await slack.say("U0ANA", "@Relay look", "C0OPS")
    await slack.redeliver(Delivery(slack.deliveries(message)[0].payload | {"authorizations": []}))
    assert inbox.last.intent is Intent.MENTION


async def test_a_typed_look_alike_is_no_mention(slack, platform, inbox):
    payload = slack.deliveries(await slack.say("U0ANA", "x", "C0OPS"))[0].payload
    payload["event"]["text"] = "&lt;@U0RELAY&gt; and &lt;@U0ANA&gt; <@U0BEN>"
    await slack.redeliver(Delivery(payload))
    event = await platform.inspect(inbox.last)
    assert (event.intent, event.text) == (Intent.MESSAGE, "<@U0RELAY> and <@U0ANA> @Ben Okafor")


async def test_own_posts_edits_and_deletions_are_dropped(slack, platform, inbox):
    posted = await platform.post("slack:dm:U0ANA", Outgoing("one"), ActKey("k"))
    await platform.edit(posted.id, Outgoing("two"), ActKey("edit"))
    await slack.settled()
    await slack.delete(slack.posts[0])
    assert [event.intent for event in inbox.events] == [Intent.DM, Intent.EDIT, Intent.DELETION]
    for event in [*inbox.events, replace(inbox.last, actor="B0RELAY")]:
        assert isinstance(await platform.inspect(event), Ignored)


async def test_an_edit_gives_before_and_after(slack, platform, inbox):
    message = await slack.say("U0ANA", "ask <@U0BEN>")
    await slack.edit(message, "never mind")
    event = await platform.inspect(inbox.last)
    assert (event.intent, event.surface) == (Intent.EDIT, "slack:dm:U0ANA")
    assert event.text == "Edited a message.\n\nBefore:\n> ask @Ben Okafor\n\nAfter:\n> never mind"
    await slack.edit(message, "or do")
    await slack.redeliver(message)
    assert len({event.key for event in inbox.events}) == 3


async def test_only_the_edit_that_adds_the_mention_is_a_mention(slack, platform, inbox):
    message = await slack.say("U0ANA", "why?", "C0OPS")
    await slack.edit(message, "@Relay why?")
    await slack.edit(message, "@Relay why not?")
    assert [event.intent for event in inbox.events] == [Intent.MESSAGE, Intent.MENTION, Intent.EDIT]


async def test_previews_and_reply_counts_are_not_edits(slack, platform, inbox):
    message = await slack.say("U0ANA", "see <https://example.com>", "C0OPS")
    await slack.unfurl(message, "https://example.com", "Example")
    await slack.say("U0BEN", "seen", "C0OPS", message.ts)
    assert [event.intent for event in inbox.events] == [Intent.MESSAGE, Intent.MESSAGE]
    assert len(inbox.ignored) == 2


@pytest.mark.parametrize("has_replies", [False, True])
async def test_a_deletion_does_not_repeat_the_words(slack, platform, inbox, has_replies):
    message = await slack.say("U0ANA", "@Relay hunter2", "C0OPS")
    if has_replies:
        await slack.say("U0BEN", "oops", "C0OPS", message.ts)
    await slack.delete(message)
    event = await platform.inspect(inbox.last)
    assert (event.intent, event.actor, event.surface) == (Intent.DELETION, "U0ANA", message.thread)
    assert "hunter2" not in repr(event)


async def test_an_alert_is_read_from_its_blocks_and_attachments(heard):
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "FIRING"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Owner* <@U0BEN>"}]},
        {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Mute"}}]},
    ]
    attachment = {"title": "5xx", "title_link": "https://g.example/1", "fields": [{"title": "Rate", "value": 0}]}
    event = await heard("U0PAGER", "", "C0OPS", blocks=blocks, attachments=[attachment, {"fallback": "p99 &gt; 2s"}])
    assert event.text == "FIRING\n**Owner** @Ben Okafor\n[5xx](https://g.example/1)\nRate: 0\np99 > 2s"
    assert event.sender is Sender.MACHINE


async def test_acknowledging_twice_leaves_one_reaction(slack, platform, heard):
    event = await heard("U0ANA", "hi")
    await platform.acknowledge(event)
    await platform.acknowledge(event)
    assert slack.messages[0].reactions == ["eyes"]


@pytest.mark.parametrize(
    ("mrkdwn", "expected"),
    [
        ("*bold* _it_ ~gone~ 2*3*4 a_b_c", "**bold** _it_ ~~gone~~ 2*3*4 a_b_c"),
        ("*see <https://a.example?x=1&amp;y=2|this>*", "**see [this](https://a.example?x=1&y=2)**"),
        ("<http://worker.py|worker.py> <mailto:a@b.example|a@b.example>", "worker.py a@b.example"),
        ("&amp;lt; &lt;b&gt;", "&lt; <b>"),
        ("<!here> <!subteam^S1|@oncall> <#C1|ops> <!date^1^{date}|today>", "@here @oncall #ops today"),
        ("run ```a *b* &amp;&amp; <http://x.py|x.py>``` now", "run \n```\na *b* && x.py\n```\n now"),
        ("`*args*`\n• one\n&gt; said", "`*args*`\n- one\n> said"),
    ],
)
def test_mrkdwn_becomes_markdown(mrkdwn, expected):
    assert markdown(text=mrkdwn) == expected


def test_a_bots_rich_text_and_a_forwarded_message_are_read():
    def section(*elements, kind="section"):
        return {"type": f"rich_text_{kind}", "elements": list(elements)}

    bold = {"type": "text", "text": "down ", "style": {"bold": True}}
    parts = [section(section(bold, {"type": "emoji", "name": "fire"}), kind="list")]
    parts += [section({"type": "text", "text": "Traceback"}, kind="preformatted")]
    blocks = [{"type": "rich_text", "elements": parts}]
    assert markdown(bot_id="B1", text="Alert", blocks=blocks) == "Alert\n- **down** :fire:\n```\nTraceback\n```"
    forwarded = {"is_share": True, "from_url": "https://x.example", "text": "db is down"}
    assert markdown(text="fyi", attachments=[forwarded]) == "fyi\nForwarded from someone:\n> db is down"


KEYS = st.sampled_from(["type", "text", "elements", "fields", "url", "rows", "style", "title", "blocks", "user_id"])
WORDS = st.sampled_from(["mrkdwn", "rich_text_list", "rich_text_section", "table", "link", "button", "<@", "\0`<|>`"])
LEAVES = WORDS | st.none() | st.integers()
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=6
)


@given(st.lists(st.dictionaries(KEYS, JSON, max_size=3), max_size=2))
def test_odd_blocks_never_lose_the_text(blocks):
    assert "disk full" in markdown(text="disk full", blocks=blocks, attachments=blocks)


@pytest.mark.parametrize("absent", [[], {}, None])
async def test_an_empty_field_counts_as_absent(slack, platform, inbox, absent):
    payload = slack.deliveries(await slack.say("U0ANA", "x"))[0].payload
    after = {"ts": "1.0", "user": "U0ANA", "text": "new", "edited": {"ts": "2.0"}, "bot_profile": absent}
    inbox.events.clear()
    for fields in (
        {"subtype": "message_deleted", "deleted_ts": "1.0"},
        {"subtype": "message_changed", "message": after},
        {"user": "U0ANA", "text": "plain", "metadata": absent, "edited": absent},
    ):
        event = {"type": "message", "channel": "D0ANA", "ts": "2.0", "previous_message": absent} | fields
        await slack.redeliver(delivery := Delivery(payload | {"event": event}))
        assert delivery.outcomes == ["ok"]
    assert [event.text for event in inbox.events] == ["Edited a message.\n\nAfter:\n> new", "plain"]


async def test_forwarded_words_are_their_author_s_at_any_depth_and_call_nobody(heard):
    trace, log = (
        {"id": name, "name": name, "url_private": f"https://files.example/{name}"} for name in ("trace.txt", "a.log")
    )
    alert = {"is_share": True, "author_subname": "Pager", "attachments": [{"title": "Disk full"}], "files": [log, 7]}
    copy = {"blocks": [{"type": "section", "text": "see below"}], "attachments": [alert]}
    linked = {"is_msg_unfurl": True, "author_id": "U0BEN", "from_url": "x", "message_blocks": [{"message": copy}]}
    outer = {
        "is_share": True,
        "author_name": "Ilsa",
        "text": "<@U0RELAY>\nstop",
        "files": [trace],
        "attachments": [linked],
    }
    event = await heard("U0ANA", "see this", "C0OPS", attachments=[outer])
    assert event.intent is Intent.MESSAGE
    assert [file.name for file in event.files] == ["trace.txt", "a.log"]
    assert event.text.split("\n") == [
        "see this",
        "Forwarded from Ilsa:",
        "> @Relay",
        "> stop",
        "> A linked message from @Ben Okafor:",
        "> > see below",
        "> > Forwarded from Pager:",
        "> > > Disk full",
        "> > > (Attached: a.log)",
        "> (Attached: trace.txt)",
    ]
    assert (await heard("U0PAGER", "made up", "C0OPS", attachments=[outer])).files == ()


def test_the_preview_of_a_linked_message_is_no_edit():
    before = {"ts": "1.0", "user": "U0ANA", "text": "see this"}
    after = before | {"attachments": [{"is_msg_unfurl": True, "text": "db is down"}]}
    fields = {"type": "message", "subtype": "message_changed", "channel": "C0OPS", "ts": "2.0"}
    changed = MessageEvent.model_validate(fields | {"previous_message": before, "message": after})
    assert isinstance(event_of(changed), Ignored)
