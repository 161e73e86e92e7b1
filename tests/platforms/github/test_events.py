import hashlib
import hmac
from datetime import UTC, datetime

import aiohttp
import orjson
import pytest

from relay.core.events import Audience, Ignored, Intent, Sender
from relay.core.messages import ActKey, Outgoing
from relay.sandbox.github.entities import Spot
from relay.sandbox.github.hub import WEBHOOK_SECRET


async def send(github, body, event="pull_request", secret=WEBHOOK_SECRET):
    signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {"X-GitHub-Event": event} | ({"X-Hub-Signature-256": signature} if secret else {})
    async with aiohttp.request("POST", github.webhook_url, data=body, headers=headers) as response:
        return response.status


async def test_a_pull_requests_life_is_told_in_changes(github, repo, pull, heard):
    github.edit("marcus", pull, "Now for BG-44.")
    await github.push("marcus", repo, pull.branch, {"new.py": "x\n"})
    github.mark_ready("marcus", pull)
    await github.merge("marcus", pull)
    events = await heard()
    assert [event.detail.action for event in events] == ["opened", "edited", "pushed", "ready", "merged"]
    assert {(e.surface, e.intent, e.sender, e.audience) for e in events} == {
        ("github:pr:acme/shop#1", Intent.CHANGE, Sender.MEMBER, Audience.TEAM)
    }
    assert events[0].detail.issues == ("BG-42", "BG-7", "BG-43")
    assert events[1].detail.head != events[2].detail.head == pull.head
    assert events[4].text.startswith('Merged pull request #1 "BG-42: retry more"')
    assert events[4].detail.merge_commit == await repo.storage.tip("main")


async def test_closing_is_not_merging_and_a_redelivery_is_the_same_event(github, pull, heard):
    github.close_pull("marcus", pull)
    assert (await heard())[-1].detail.action == "closed"
    for delivery in github.deliveries:
        await github.deliver(delivery)
    assert await heard() == []


async def test_the_webhook_answers_by_what_became_of_the_delivery(github, pull, inbox, heard):
    await heard()
    payload = github.deliveries[0].payload
    body = orjson.dumps(payload)
    assert [await send(github, body, secret=secret) for secret in ("wrong", "")] == [401, 401]
    malformed = (b"{", b"[]", b"payload=%7B%7D", orjson.dumps(payload | {"pull_request": {"number": "x"}}))
    assert [await send(github, each) for each in malformed] == [400] * 4
    elsewhere = payload | {"repository": payload["repository"] | {"full_name": "acme/other"}}
    assert await send(github, orjson.dumps(elsewhere)) == 200
    assert await send(github, b'{"zen": "Hello"}', "ping") == 200
    assert await send(github, orjson.dumps(payload | {"action": ["labeled"]})) == 200
    assert (len({event.key for event in inbox.events}), len(inbox.ignored)) == (1, 3)
    inbox.failures = 1
    assert await send(github, body) == 503


async def test_only_a_persons_own_words_mention_relay(github, pull, heard):
    await heard()
    for text in ("@Relay-Bot, why?\r\nTell me", "`@relay-bot`", "> @relay-bot why?", "@relay-bot-2 hi", "a@relay-bot"):
        github.comment("marcus", pull, text)
    first, *others = await heard()
    assert (first.intent, first.text) == (Intent.MENTION, "why?\nTell me")
    assert [event.intent for event in others] == [Intent.MESSAGE] * 4


async def test_senders_and_audience_are_looked_up(github, repo, pull, platform, heard):
    await heard()
    repo.private = False
    for login in ("marcus", "stranger", "ci[bot]"):
        github.comment(login, pull, "Hello")
    await platform.post(pull.surface, Outgoing("Hello"), ActKey("a"))
    *events, echo = await heard()
    assert [event.sender for event in events] == [Sender.MEMBER, Sender.GUEST, Sender.MACHINE]
    assert (await platform.place(pull.surface)).audience is Audience.OUTSIDERS
    assert {event.audience for event in events} == {Audience.OUTSIDERS}
    assert isinstance(echo, Ignored)


async def test_a_question_in_a_review_thread_is_answered_there(github, pull, platform, heard):
    await heard()
    github.review("marcus", pull, state="APPROVED", comments=[(Spot("app.py", 10), "Odd.")])
    asked = github.reply("marcus", pull.comments[0], "@relay-bot is it?")
    review, first, question = await heard()
    assert (review.text, first.text) == ("Approved the pull request.", "Odd.\n\n(On app.py, line 10.)")
    await platform.acknowledge(question)
    posted = await platform.post(pull.surface, Outgoing("No."), ActKey("a"), question)
    assert await platform.post(pull.surface, Outgoing("No."), ActKey("a", repeat=True), question) == posted
    assert (asked.reactions, posted.thread) == ({"eyes"}, question.thread)
    assert [comment.reply_to for comment in pull.comments] == [None, *[pull.comments[0].id] * 2]


@pytest.mark.parametrize("year, count", [(2026, 3), (2027, 0)])
async def test_catching_up_gives_the_keys_that_webhooks_give(github, pull, platform, inbox, heard, year, count):
    github.comment("marcus", pull, "Hello")
    github.review("marcus", pull, "Fine", "APPROVED")
    github.mark_ready("marcus", pull)
    await github.merge("marcus", pull)
    await heard()
    missed = await platform.missed(datetime(year, 1, 1, tzinfo=UTC), ["github:pr:acme/shop#99", pull.surface])
    assert len(missed) == count
    delivered = {event.key: event for event in inbox.events}
    assert missed == [delivered[event.key] for event in missed]
