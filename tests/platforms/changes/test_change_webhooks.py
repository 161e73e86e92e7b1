"""Changes as they arrive at the real server."""

from datetime import timedelta

import orjson
import pytest

from relay.core import limits
from relay.core.errors import Transient
from relay.incident.changes.wording import change_line
from relay.platforms.bodies import MalformedBody
from relay.platforms.changes import generic
from relay.sandbox.changes import ChangeSender, launchdarkly_toggle, unleash_toggle
from tests.conftest import MONDAY
from tests.github import on_github

TOKEN, FLAGS_SECRET = "a-token-for-changes", "a-secret-for-flags"
BODY = {"kind": "deploy", "service": "api", "summary": "Faster totals"}
SHA, BUILT = "3f2a9c1d0e" * 4, "b7" * 20


def recorded(relay, **options):
    return relay.changes.between(MONDAY - timedelta(days=1), MONDAY, **options)


async def test_each_source_is_recorded_once_with_its_own_proof_and_no_model_call(unstarted):
    secrets = {"RELAY_ALERT_TOKEN": TOKEN, "LAUNCHDARKLY_WEBHOOK_SECRET": FLAGS_SECRET}
    deliveries = [
        ("generic", TOKEN, BODY | {"revision": SHA, "environment": "prod", "actor": "li", "url": None, "id": 12}),
        ("generic", TOKEN, BODY | {"kind": "Config", "summary": "Pool of 5"}),
        ("launchdarkly", FLAGS_SECRET, launchdarkly_toggle("new-cart", MONDAY - timedelta(minutes=2))),
        ("launchdarkly", FLAGS_SECRET, launchdarkly_toggle("new-cart", MONDAY, "test")),
        ("launchdarkly", FLAGS_SECRET, {"kind": "member", "name": "Ana"}),
        ("unleash", TOKEN, unleash_toggle("old-cart", MONDAY - timedelta(minutes=1), on=False)),
        ("unleash", TOKEN, unleash_toggle("old-cart", MONDAY) | {"type": "feature-tagged"}),
    ]
    async with unstarted.serving(unstarted.environment() | secrets) as relay:
        for source, secret, body in deliveries * 2:
            wrong = ChangeSender(relay.url, FLAGS_SECRET if secret == TOKEN else TOKEN)
            assert (await wrong.post(source, orjson.dumps(body)))[0] == 401
            await ChangeSender(relay.url, secret).send(source, body)
        await unstarted.settled()
    async with unstarted.serving() as relay:
        assert list(map(change_line, recorded(relay))) == [
            "2026-03-02 08:58 UTC flag change in production by Ana Reis: turned on the flag New cart (new-cart)",
            "2026-03-02 08:59 UTC flag change in production by ana@example.com: turned off the flag old-cart",
            "2026-03-02 09:00 UTC deploy of api at 3f2a9c1d0e to prod by li: Faster totals",
            "2026-03-02 09:00 UTC config change of api: Pool of 5",
        ]
    assert (len(unstarted.log("change")), len(unstarted.log("ignored")), unstarted.model.calls) == (5, 9, [])


async def test_what_cannot_be_taken_gets_the_promised_status_and_names_the_cause(unstarted, monkeypatch):
    async with unstarted.serving(unstarted.environment() | {"RELAY_ALERT_TOKEN": TOKEN}) as relay:
        sender = ChangeSender(relay.url, TOKEN)
        for key, value in [("kind", "party"), ("service", " "), ("summary", {}), ("at", "soon"), ("at", True)]:
            status, answer = await sender.post("generic", orjson.dumps(BODY | {key: value}))
            assert (status, answer.partition(":")[0]) == (400, key)
        for source in ("generic", "launchdarkly", "unleash"):
            assert [(await sender.post(source, raw))[0] for raw in (b"", b"[]", b"{}", b"\xff")] == [400] * 4
        assert (await sender.post("jenkins", b"{}"))[0] == 404
        assert (await sender.post("generic", b" " * (limits.BODY_BYTES + 1)))[0] == 413

        async def full_disk(batch):
            raise Transient("The disk is full.")

        with monkeypatch.context() as patch:
            patch.setattr(relay.journal, "commit", full_disk)
            assert (await sender.post("generic", orjson.dumps(BODY)))[0] == 503
        assert not recorded(relay)
        assert await sender.send("generic", BODY) == "ok"


@pytest.mark.parametrize(
    "at",
    [
        *("2026-03-02T09:00:00Z", "2026-03-02t09:00:00z", "2026-03-02T09:00:00.000000000Z", " 2026-03-02 09:00 "),
        *("2026-03-02T10:00:00+01:00", "2026-03-02T09:00:00.000+0000", "2026-03-02 04:00:00 -0500", "20260302T090000Z"),
        *("2026-03-02 10:00:00 +0100 CET", "2026-03-02 09:00 UTC", "2 March 2026 10:00 Europe/Paris"),
        *("Mon, 02 Mar 2026 09:00:00 GMT", "Mon Mar  2 09:00:00 UTC 2026", "Mon Mar 2 10:00:00 2026 +0100"),
        *(1772442000, "1772442000", 1772442000.0, 1772442000000, 1772442000000000000),
    ],
)
def test_times_are_read_as_they_are_really_spelt(at):
    assert generic.read(BODY | {"at": at}, MONDAY + timedelta(days=9)).at == MONDAY


@pytest.mark.parametrize(
    "at", ["02/03/2026 09:00", "2026-02-30", "Mon Mar  2 09:00:00 IST 2026", "0001-01-01T00:00+01:00", -1, 1e300, []]
)
def test_a_time_that_is_unsure_is_refused(at):
    with pytest.raises(MalformedBody, match=r"^at: "):
        generic.read(BODY | {"at": at}, MONDAY)


async def test_github_reports_only_what_shipped_and_says_where(unstarted):
    async with on_github(unstarted) as site, site.serving():
        github, repository = site.github, site.repository
        for environment, state in (("production", "success"), ("staging", "success"), ("production", "failure")):
            github.deploy("mwebb", repository, SHA, environment, state)
        github.release("mwebb", repository, "v2")
        github.release("mwebb", repository, "v3-rc", prerelease=True)
        for name in ("Deploy", "Tests", "Deploy to staging", "pages build and deployment"):
            github.run_workflow("mwebb", repository, name, BUILT)
        github.run_workflow("mwebb", repository, "Deploy", SHA)
        for changed in ({"conclusion": "failure"}, {"event": "pull_request"}, {"head_branch": "fix-prod-login"}):
            github.run_workflow("mwebb", repository, "Deploy", BUILT, **changed)
        await site.settled()
        for delivery in github.deliveries:
            await github.deliver(delivery)
        assert {status for delivery in github.deliveries for status in delivery.statuses} == {200}
        assert [(each.service, each.revision, each.implied) for each in recorded(unstarted.relay)] == [
            ("bellgrove", SHA, False),
            ("bellgrove", "v2", True),
            ("bellgrove", BUILT, True),
        ]
        elsewhere = [each.environment for each in recorded(unstarted.relay, everywhere=True) if each.environment]
        assert elsewhere == ["production", "staging", "prerelease", "staging", "pages", "branch"]
        assert not unstarted.model.calls
