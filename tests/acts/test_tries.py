"""A write that got no answer is not sent again while it may still land."""

import asyncio
import time
from datetime import timedelta
from unittest.mock import AsyncMock

import pytest

from relay.acts import code, messages, operations
from relay.acts.tries import Tries
from relay.core import limits
from relay.core.errors import Transient, Unanswered
from relay.core.messages import ActKey
from relay.engine.journal import Journal
from relay.engine.store.protocol import Deposed
from relay.engine.turn import Step
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.standin import Fault
from tests.github import on_github
from tests.scripts import ENGINEERING, NORA, until

FIRST, AGAIN = ActKey("k"), ActKey("k", repeat=True)


@pytest.fixture
async def journal(tmp_path, clock):
    journal = Journal(tmp_path / "journal.db", tmp_path / "log", clock, lambda value: value)
    yield journal
    await journal.close()


@pytest.fixture
def uptime(monkeypatch):
    """Moves the monotonic clock, as `Tries` sees it."""

    class Uptime:
        seconds = 5000.0

        def monotonic(self):
            return self.seconds

    monkeypatch.setattr("relay.acts.tries.time", uptime := Uptime())
    return uptime


async def fail(tries, error, during=lambda: None):
    async def write():
        async with tries.guard(FIRST).writing("post"):
            during()
            raise error

    with pytest.raises(type(error)):
        await write()


async def wait_asked_for(act, part="post"):
    try:
        async with act.writing(part):
            return 0
    except Transient as error:
        return error.retry_within


@pytest.mark.parametrize(
    ("by_the_clock", "by_uptime", "wait"),
    [
        pytest.param(5, 5, 40, id="a quick restart"),
        pytest.param(600, 600, 0, id="a long outage"),
        pytest.param(30 * 86400, 5, 40, id="the clock leapt ahead"),
        pytest.param(-86400, 5, 45, id="the clock was set back"),
        pytest.param(600, -4000, 45, id="a reboot"),
        pytest.param(5, 10**6, 40, id="another machine"),
    ],
)
async def test_a_new_process_waits_out_the_rest_whatever_the_clocks_did(
    journal, clock, uptime, monkeypatch, by_the_clock, by_uptime, wait
):
    await fail(Tries(journal), asyncio.CancelledError())
    later, restarted = clock.now() + timedelta(seconds=by_the_clock), Tries(journal)
    monkeypatch.setattr(clock, "now", lambda: later)
    uptime.seconds += by_uptime
    assert await wait_asked_for(restarted.guard(AGAIN)) == wait
    uptime.seconds += limits.WRITE_SECONDS
    assert await wait_asked_for(restarted.guard(AGAIN)) == 0


@pytest.mark.parametrize(
    ("error", "took", "wait"),
    [
        (Transient("429", retry_after=1), 20, 0),
        (Transient("Connection refused"), 0, 0),
        (Transient("502, from a gateway that gave up"), 10, 35),
        (Unanswered("Connection lost"), 0, 45),
    ],
)
async def test_only_a_refusal_is_tried_again_at_once(journal, clock, uptime, error, took, wait):
    def take_time():
        uptime.seconds += took
        clock.move_to(clock.now() + timedelta(seconds=took))

    await fail(Tries(journal), error, take_time)
    assert await wait_asked_for(Tries(journal).guard(AGAIN)) == wait


async def test_a_leader_that_froze_while_its_try_was_stored_sends_only_if_it_still_leads(journal, uptime, monkeypatch):
    commit = journal.commit

    async def commit_and_freeze(batch):
        await commit(batch)
        uptime.seconds += 60

    monkeypatch.setattr(journal, "commit", commit_and_freeze)
    assert not await wait_asked_for(Tries(journal).guard(FIRST))
    monkeypatch.setattr(journal, "confirm_lead", AsyncMock(side_effect=Deposed))
    with pytest.raises(Deposed):
        async with Tries(journal).guard(FIRST).writing("post"):
            pytest.fail("It was sent.")


async def test_a_look_up_that_began_too_early_permits_nothing(journal, uptime):
    await fail(tries := Tries(journal), Unanswered(""))
    act = tries.guard(AGAIN)
    uptime.seconds += 100
    assert await wait_asked_for(act)
    assert not await wait_asked_for(act, "its next part")


@pytest.mark.parametrize("operation", ["chat.postMessage", "create_comment", "create_review", "POST incidents"])
async def test_a_write_that_lands_after_its_sender_has_gone_is_found_and_not_repeated(unstarted, operation):
    world = unstarted
    async with on_github(world) as site, PagerDutyStandIn() as pagerduty:
        pagerduty.add_user("Marcus Webb", "marcus@example.com", policy="Backend")
        await site.github.push("mwebb", site.repository, "retries", {"retry.py": "RETRIES = 5\n"})
        pull = await site.github.open_pull("mwebb", site.repository, "retries", "Retry more")
        keys = site.environment() | {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
        async with world.serving(keys) as relay:
            platforms, host, pager = relay.connections.platforms, relay.connections.code_host, relay.connections.pager()
            service, act, via = {
                "chat.postMessage": (
                    world.slack,
                    messages.Post(surface=f"slack:channel:{ENGINEERING}", markdown="Hi"),
                    platforms,
                ),
                "create_comment": (site.github, messages.Post(surface=pull.surface, markdown="Hi"), platforms),
                "create_review": (
                    site.github,
                    code.Review(surface=pull.surface, head=pull.head, summary="Hi", remarks=[]),
                    host,
                ),
                "POST incidents": (
                    pagerduty,
                    operations.PagePerson(email="marcus@example.com", text="Hi", requester=""),
                    pager,
                ),
            }[operation]

            def attempt(key):
                return relay.outbox.do(Step(key, relay.journal.batch()), act, via, None)

            service.faults = [slow := Fault("slow", operation, until=asyncio.Event())]
            first = asyncio.create_task(attempt(FIRST))
            await until(lambda: service.calls_to(operation))
            first.cancel()
            with pytest.raises(Transient, match="may still arrive"):
                await attempt(AGAIN)
            landed = []
            service.observer = lambda moment, call: landed.append((moment, call.operation))
            slow.until.set()
            await until(lambda: ("after", operation) in landed)
            assert (await attempt(AGAIN)).url
            assert len(service.calls_to(operation)) == 1


async def test_a_post_is_waited_for_longer_than_any_other_call(world, monkeypatch):
    monkeypatch.setattr(limits, "SERVICE_SECONDS", 0.5)
    world.slack.faults = [Fault("slow", "chat.postMessage", seconds=1.5)]
    await world.slack.say(NORA, "status?")
    await until(lambda: world.log("outcome"), 60)
    assert len(world.slack.calls_to("chat.postMessage")) == len(world.slack.posts) == 1
    assert not any("chat.postMessage" in line["why"] for line in world.log("waiting"))


async def test_a_post_that_never_arrived_is_sent_again_once_it_no_longer_can(world, monkeypatch):
    monkeypatch.setattr(limits, "WRITE_SECONDS", 2)
    await world.slack.say(NORA, "status?")
    await world.settled()
    world.slack.faults, started = [Fault("drop_request", "chat.postMessage")], time.monotonic()
    await world.slack.say(NORA, "And now?")
    await until(lambda: len(world.log("outcome")) == 2, 60)
    assert time.monotonic() - started >= 2
    assert len(world.slack.posts) == 2
