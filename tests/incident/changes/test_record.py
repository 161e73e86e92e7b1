"""The record of changes: what counts as the same change, as production's, and as the latest."""

import asyncio
import time
from datetime import timedelta

import pytest

from relay.core.changes import Change, ChangeKind
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.incident.changes import record
from relay.incident.changes.record import KEPT, Changes
from relay.incident.changes.wording import change_line
from relay.policy.redaction import Redactor
from tests.conftest import MONDAY

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
SECRET = "sesame-0123456789-open"


def deploy(revision="a", at=MONDAY, **changed):
    given = {"kind": ChangeKind.DEPLOY, "service": "api", "summary": "Deployed", "revision": revision, "at": at}
    return Change(**given | changed)


def revisions(changes):
    return "".join(change.revision for change in changes)


def everything(changes, **options):
    return changes.between(MONDAY - 2 * KEPT, MONDAY + 2 * KEPT, **options)


@pytest.fixture
async def journal(tmp_path, clock):
    journal = Journal(tmp_path / "journal.sqlite", tmp_path / "log", clock, lambda value: value)
    yield journal
    await journal.close()


@pytest.fixture
def changes(journal):
    return Changes(journal, Redactor([SECRET]).text)


async def test_order_of_arrival_does_not_matter_and_the_future_waits(changes, clock):
    for revision, hours in (("c", -1), ("e", 30), ("a", -900), ("d", 2), ("b", -2)):
        await changes.add(deploy(revision, MONDAY + hours * HOUR))
    assert (revisions(everything(changes)), revisions(changes.last_deploys())) == ("abc", "c")
    assert revisions(changes.between(MONDAY - 2 * HOUR, MONDAY - HOUR)) == "bc"
    assert revisions(changes.last_deploys(MONDAY - 3 * HOUR)) == "a"
    assert revisions(changes.last_deploys(MONDAY + DAY)) == "c"
    clock.move_to(MONDAY + 3 * HOUR)
    assert (revisions(everything(changes)), revisions(changes.last_deploys())) == ("abcd", "d")


async def test_a_clock_that_runs_a_little_fast_hides_nothing(changes, clock):
    early = deploy(at=MONDAY + timedelta(seconds=40))
    await changes.add(early)
    assert [change.at for change in changes.last_deploys()] == [MONDAY]
    clock.move_to(MONDAY + HOUR)
    assert "already" in await changes.add(early)


async def test_a_repeat_is_known_by_its_id_or_else_its_content(changes):
    sent = [deploy("a", id="7"), deploy("x", MONDAY - DAY, id="7"), deploy("b", id="7", service="web")]
    sent += [deploy("c"), deploy("c"), deploy("c", MONDAY - HOUR)]
    await asyncio.gather(*map(changes.add, sent))
    assert revisions(everything(changes)) == "cabc"


@pytest.mark.parametrize("seconds", [0, 20])
async def test_an_undated_retry_is_one_deploy_and_a_rollback_is_another(changes, clock, seconds):
    for revision in "aabbaa":
        clock.move_to(clock.now() + timedelta(seconds=seconds))
        await changes.add(deploy(revision, clock.now()), dated=False)
    assert (revisions(everything(changes)), revisions(changes.last_deploys())) == ("aba", "a")
    clock.move_to(MONDAY + HOUR)
    assert not await changes.add(deploy("a", clock.now()), dated=False)


@pytest.mark.parametrize("name", ["", "production", "PROD", "prod-eu1", "eu_prod2", "Production \N{EN DASH} web"])
def test_these_are_production(changes, name):
    assert changes.is_production(name)


@pytest.mark.parametrize("name", ["staging", "pre-prod", "preprod", "non_prod", "prod-preview", "product", "eu-1"])
def test_these_are_not(changes, name):
    assert not changes.is_production(name)


async def test_staging_is_kept_apart_and_a_setting_names_production(changes, journal):
    await changes.add(deploy("a", MONDAY - DAY, environment="prod"))
    await changes.add(deploy("b", environment="Blue-1"))
    await changes.add(deploy("c", environment="staging"))
    assert (revisions(everything(changes)), revisions(changes.last_deploys())) == ("a", "a")
    assert revisions(everything(changes, everywhere=True)) == "abc"
    assert revisions(Changes(journal, str, ["blue-*"]).last_deploys()) == "b"


async def test_a_service_is_asked_for_however_it_is_spelt_with_the_flags_that_name_none(changes):
    await changes.add(deploy("a", service="Checkout API"))
    await changes.add(deploy("b", service="checkout"))
    await changes.add(deploy("c", service="", kind=ChangeKind.FLAG))
    assert revisions(everything(changes, service="checkout_api")) == "ac"


async def test_what_is_stored_and_logged_is_redacted_bounded_and_stays_text(changes, tmp_path):
    summary = f"<!channel> [x](y)\n- {SECRET} " + "z" * 10**6
    await changes.add(deploy(summary=summary, actor=SECRET, id=SECRET, url=f"https://ci.example/a) b?x={SECRET}"))
    await changes.add(deploy("b", url="javascript:alert(1)"))
    first, second = everything(changes)
    assert (len(first.summary), second.url) == (record.SUMMARY_CHARS, "")
    assert SECRET not in f"{first} {list(read_log(tmp_path / 'log'))}"
    assert [line["service"] for line in read_log(tmp_path / "log") if line["kind"] == "change"] == ["api", "api"]
    assert change_line(first).startswith("2026-03-02 09:00 UTC [deploy](https://ci.example/a%29%20b?x=")
    assert r": \<!channel> \[x\](y) - " in change_line(first)


async def test_changes_are_kept_for_the_stated_time(changes, clock):
    assert "400 days" in await changes.add(deploy("x", MONDAY - KEPT - DAY))
    assert "400 days" in await changes.add(deploy("x", MONDAY + KEPT + DAY))
    await changes.add(deploy())
    clock.move_to(MONDAY + KEPT)
    assert revisions(changes.last_deploys()) == "a"
    clock.move_to(MONDAY + KEPT + DAY)
    assert not everything(changes) + changes.last_deploys()


async def test_a_flood_of_flags_pushes_out_only_the_earliest_flags(changes, monkeypatch):
    monkeypatch.setattr(record, "MOST_IN_A_DAY", 20)
    await changes.add(deploy("a", MONDAY - 2 * HOUR))
    for number in range(50):
        await changes.add(deploy(str(number), MONDAY - HOUR + timedelta(seconds=number), kind=ChangeKind.FLAG))
    assert [change.revision for change in everything(changes)] == ["a", *map(str, range(30, 50))]


async def test_a_question_does_not_read_the_whole_year(changes):
    for day in range(365):
        await changes.add(deploy(str(day), MONDAY - day * DAY))

    def seconds(ask):
        began = time.thread_time()
        for _ in range(10):
            ask()
        return time.thread_time() - began

    year = seconds(lambda: everything(changes))
    assert seconds(lambda: changes.between(MONDAY - DAY, MONDAY)) < year / 3
    assert seconds(changes.last_deploys) < year / 2
