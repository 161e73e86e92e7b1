"""PagerDuty's REST API: who is on call, and paging one of them. One try per call, as with a `Platform`."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import httpx

from relay.core import limits
from relay.core.errors import RelayError, Transient, Unanswered
from relay.core.messages import ActKey
from relay.core.platforms import OnCall, Paged
from relay.core.text import clipped

API_URL = "https://api.pagerduty.com"
SERVICE = "Relay"
"""A page is an incident, and an incident needs a service."""
PAGE_KEY_PREFIX = "relay-page-"
TITLE_CHARS = 250
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class PagerDuty:
    def __init__(self, api_key: str, api_url: str | None = None) -> None:
        headers = {"Authorization": f"Token token={api_key}", "Accept": "application/vnd.pagerduty+json;version=2"}
        self._client = httpx.AsyncClient(base_url=api_url or API_URL, headers=headers, timeout=limits.SERVICE_SECONDS)

    async def close(self) -> None:
        await self._client.aclose()

    async def on_call(self) -> list[OnCall]:
        """By policy, the first responder first."""
        with _expected_shape():
            shifts = {
                OnCall(
                    policy=shift["escalation_policy"]["summary"],
                    level=shift["escalation_level"],
                    name=shift["user"]["summary"],
                    email=shift["user"].get("email") or "",
                )
                async for shift in self._list("oncalls", {"include[]": "users"})
            }
        return sorted(shifts)

    async def page(self, email: str, title: str, details: str, act: ActKey, *, requester: str = "") -> Paged:
        """Open an urgent incident assigned to that user, in the requester's name if PagerDuty knows that address."""
        key = PAGE_KEY_PREFIX + hashlib.sha256(act.key.encode()).hexdigest()[:32]
        with _expected_shape():
            # PagerDuty refuses a used key only while its incident is open.
            if earlier := await self._paged(key):
                return earlier
            if not (user := await self._user(email)):
                raise RelayError(f"PagerDuty has no user with the address {email}. Use an address that it knows.")
            if not (service := await self._find("services", "name", SERVICE, {"query": SERVICE})):
                raise RelayError(f"PagerDuty has no service named {SERVICE}. An admin must create it to hold pages.")
            author = (await self._user(requester) if requester else None) or user
            incident = {
                "type": "incident",
                "title": " ".join(title.split())[:TITLE_CHARS],
                "service": {"id": service["id"], "type": "service_reference"},
                "urgency": "high",
                "incident_key": key,
                "body": {"type": "incident_body", "details": clipped(details, limits.TOOL_OUTPUT_CHARS)},
                "assignments": [{"assignee": {"id": user["id"], "type": "user_reference"}}],
            }
            headers = {"From": author["email"].encode()}
            wait = httpx.Timeout(limits.SERVICE_SECONDS, read=limits.WRITE_SECONDS)
            try:
                async with act.writing("incident"):
                    answer = await self._call(
                        "POST", "incidents", json={"incident": incident}, headers=headers, timeout=wait
                    )
            except RelayError:
                # A slow earlier try may have landed since the look-up.
                if earlier := await self._paged(key):
                    return earlier
                raise
            return _paged(answer["incident"], key)

    async def answered(self, key: str) -> datetime | None:
        with _expected_shape():
            incident = await self._find("incidents", "incident_key", key, {"incident_key": key})
            if not incident or incident["status"] == "triggered":
                return None
            # Resolving empties the acknowledgements, and a service can resolve by a time-out.
            if (incident.get("last_status_change_by") or {}).get("type", "").startswith("service"):
                return None
            times = [one["at"] for one in incident.get("acknowledgements") or ()] or [incident["last_status_change_at"]]
            return min(datetime.fromisoformat(at).astimezone(UTC) for at in times)

    async def _paged(self, key: str) -> Paged | None:
        incident = await self._find("incidents", "incident_key", key, {"incident_key": key})
        return _paged(incident, key) if incident else None

    async def _user(self, email: str) -> dict[str, Any] | None:
        # The reference promises only that `query` matches names.
        queried = await self._find("users", "email", email, {"query": email.strip()})
        return queried or await self._find("users", "email", email, {})

    async def _find(self, kind: str, field: str, value: str, query: dict[str, str]) -> dict[str, Any] | None:
        wanted = value.strip().lower()
        found = [item async for item in self._list(kind, query) if (item.get(field) or "").lower() == wanted]
        return found[0] if found else None

    async def _list(self, kind: str, query: dict[str, str]) -> AsyncIterator[dict[str, Any]]:
        offset = 0
        while True:
            answer = await self._call("GET", kind, params={**query, "limit": 100, "offset": offset})
            for item in answer[kind]:
                yield item
            if not (answer.get("more") and answer[kind]):
                return
            offset += len(answer[kind])

    async def _call(self, method: str, path: str, **request: Any) -> Any:
        try:
            response = await self._client.request(method, path, **request)
        except httpx.HTTPError as error:
            failure = Transient if isinstance(error, _NEVER_SENT) else Unanswered
            raise failure(f"PagerDuty cannot be reached ({type(error).__name__}).") from None
        status = response.status_code
        if status == 429:
            seconds = response.headers.get("ratelimit-reset", "")
            raise Transient("PagerDuty is rate limiting.", retry_after=int(seconds) if seconds.isdecimal() else None)
        if status >= 500 or status == 408:
            raise (Unanswered if status == 504 else Transient)(f"PagerDuty answered {status}.")
        if status == 401:
            raise RelayError("PagerDuty refused the key: set PAGERDUTY_API_KEY to a REST API key.")
        if status == 403:
            raise RelayError("PagerDuty forbids that: paging needs a PAGERDUTY_API_KEY that is not read-only.")
        if not response.is_success:
            raise RelayError(f"PagerDuty refused the request ({status}): {clipped(response.text, 300)}")
        return response.json()


def _paged(incident: dict[str, Any], key: str) -> Paged:
    number = incident["incident_number"]
    return Paged(f"pagerduty:incident:{number}", number, incident["html_url"], key)


@contextmanager
def _expected_shape() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError):
        raise RelayError("The answer is not one of PagerDuty's REST API: check PAGERDUTY_API_URL.") from None
