from datetime import UTC, datetime

import pytest

from relay.core.errors import RelayError
from relay.core.telemetry import Frame, Raised
from relay.incident.telemetry import stack_trace
from relay.platforms.sentry import Sentry
from relay.sandbox.telemetry import SentryStandIn

AT = datetime(2026, 3, 2, 9, tzinfo=UTC)
LIBRARY = Frame(path="flask/app.py", line=9, function="dispatch", code="view()", in_app=False)
OWN = Frame(path="shop/tax.py", line=42, function="rate", code="RATES[country]", in_app=True)


@pytest.fixture
async def server():
    async with SentryStandIn() as server:
        chain = [Raised("KeyError", "'NO'", [*[LIBRARY] * 30, OWN]), Raised("CheckoutError", "no tax", [])]
        server.add("77", AT, chain, {"release": "4f2a9c1"})
        yield server


@pytest.fixture
async def sentry(server):
    yield (sentry := Sentry(server.token, server.organization, server.url))
    await sentry.close()


@pytest.mark.parametrize("issue", ["77", " #77\n", "{url}/organizations/acme/issues/77/?project=1", "{url}/issues/77"])
async def test_the_latest_stack_trace_has_no_personal_data(server, sentry, issue):
    event = await sentry.latest(issue.format(url=server.url))
    assert "private" not in repr(event)
    assert stack_trace(event).splitlines() == [
        "CheckoutError: no tax",
        "latest event 2026-03-02T09:00:00+00:00, release 4f2a9c1",
        "CheckoutError: no tax",
        "Caused by KeyError: 'NO'",
        "  at shop/tax.py:42 in rate: RATES[country]",
        "  at flask/app.py:9 in dispatch (library)",
        "  (29 more frames)",
    ]


async def test_an_event_with_no_stack_says_so(server, sentry):
    server.events["77"]["entries"] = [{"type": "exception", "data": {"values": [{"type": "E", "stacktrace": None}]}}]
    assert stack_trace(await sentry.latest("77")).endswith("The event has no stack trace.")


async def test_a_url_supplies_only_the_id(server, sentry):
    async with SentryStandIn() as other:
        await sentry.latest(f"{other.url}/issues/77/")
        with pytest.raises(RelayError, match="not on this team's Sentry"):
            await sentry.latest(f"{other.url.replace('127.0.0.1', 'localhost')}/issues/77/")
    assert (len(other.calls), len(server.calls)) == (0, 1)


@pytest.mark.parametrize(("issue", "cause"), [("78", "no issue 78"), ("checkout is down", "issue's number")])
async def test_a_wrong_issue_is_refused_with_the_cause(sentry, issue, cause):
    with pytest.raises(RelayError, match=cause):
        await sentry.latest(issue)


async def test_a_wrong_token_names_its_variable(server, sentry):
    server.token = "rotated"
    with pytest.raises(RelayError, match=r"Invalid token.*SENTRY_AUTH_TOKEN"):
        await sentry.latest("77")
