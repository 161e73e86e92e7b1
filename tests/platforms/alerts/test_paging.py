import pytest

from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey
from relay.core.platforms import OnCall
from relay.platforms.pagerduty import PagerDuty
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.standin import Fault


@pytest.fixture
async def service():
    async with PagerDutyStandIn() as service:
        service.add_user("Nora Diaz", "nora@example.com", policy="Platform", level=2)
        service.add_user("Marcus Webb", "marcus@example.com", policy="Platform")
        yield service


@pytest.fixture
async def client(service):
    client = PagerDuty(service.api_key, service.url)
    yield client
    await client.close()


def page(client, email="Marcus@Example.com", key="act-1", **more):
    return client.page(email, "Checkout\nis down", "Since 03:00.", ActKey(key), **more)


async def test_everyone_on_call_is_listed_by_policy_and_level(service, client):
    for n in range(120):
        service.add_user(f"Person {n}", f"p{n}@example.com", policy=f"Team {n}")
    shifts = await client.on_call()
    assert len(shifts) == 122
    assert shifts[0] == OnCall(policy="Platform", level=1, name="Marcus Webb", email="marcus@example.com")


@pytest.mark.parametrize(("requester", "author"), [("nora", "nora"), ("stranger", "marcus")])
async def test_a_page_is_an_urgent_incident_for_that_user(service, client, requester, author):
    paged = await page(client, requester=f"{requester}@example.com")
    (incident,) = service.incidents
    assert (incident["title"], incident["urgency"]) == ("Checkout is down", "high")
    assert incident["assignments"][0]["assignee"]["id"] == service.users[1]["id"]
    assert (incident["from"], incident["html_url"]) == (f"{author}@example.com", paged.url)


async def test_a_lost_answer_does_not_page_twice_even_once_resolved(service, client):
    service.faults.append(Fault("drop_answer", "POST incidents"))
    with pytest.raises(Transient):
        await page(client)
    service.incidents[0]["status"] = "resolved"
    assert (await page(client)).number == 1
    assert (await page(client, key="act-2")).number == 2


async def test_an_earlier_try_that_lands_late_is_found(service, client):
    await page(client)
    late = service.incidents.pop()
    service.observer = lambda *seen: seen[1].operation == "GET services" and service.incidents.append(late)
    assert (await page(client)).number == 1
    assert len(service.calls_to("POST incidents")) == 2


async def test_outages_are_transient(service, client):
    service.faults += [Fault("down"), Fault("rate_limit", seconds=7)]
    for retry_after in (None, 7):
        with pytest.raises(Transient) as failure:
            await client.on_call()
        assert failure.value.retry_after == retry_after


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("api_key", "another", "refused the key"),
        ("read_only", True, "read-only"),
        ("services", [{"id": "P1", "name": "Relay staging"}], "no service named Relay"),
        ("users", [], "no user with the address"),
    ],
)
async def test_a_refusal_says_what_to_fix(service, client, name, value, said):
    setattr(service, name, value)
    with pytest.raises(RelayError, match=said):
        await page(client)
    assert not service.incidents
