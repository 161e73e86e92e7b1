"""Atlassian Statuspage's REST API. It has no idempotency key, so a repeat first looks for the earlier try."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias
from urllib.parse import quote

import httpx

from relay.core import limits
from relay.core.errors import RelayError, Transient, Unanswered
from relay.core.messages import ActKey
from relay.core.status_page import PublicIncident, PublicUpdate
from relay.core.text import clipped

API_URL = "https://api.statuspage.io/v1"
RATE_WINDOW_SECONDS = 60
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

Json: TypeAlias = dict[str, Any]


class Statuspage:
    def __init__(self, api_key: str, page_id: str, api_url: str | None = None) -> None:
        self._page = f"{(api_url or API_URL).rstrip('/')}/pages/{quote(page_id, safe='')}"
        self._client = httpx.AsyncClient(headers={"Authorization": f"OAuth {api_key}"}, timeout=limits.SERVICE_SECONDS)

    async def close(self) -> None:
        await self._client.aclose()

    async def page_name(self) -> str:
        with _expected_shape():
            return str((await self._call("GET", ""))["name"])

    async def public_incident(self, subject: str, incident_id: str = "") -> PublicIncident | None:
        with _expected_shape():
            found = await self._find(subject, incident_id)
            return _incident(found) if found else None

    async def post_update(self, update: PublicUpdate, act: ActKey) -> PublicIncident:
        incident_id = update.follows.id if update.follows else ""
        fields = {
            "name": update.title,
            "status": update.stage,
            "body": update.text,
            "deliver_notifications": True,
            "metadata": {"relay": {"subject": _mark(update.subject), "act": _mark(act.key)}},
        } | ({"impact_override": update.impact} if update.impact else {})
        wait = httpx.Timeout(limits.SERVICE_SECONDS, read=limits.WRITE_SECONDS)
        with _expected_shape():
            if act.repeat and (found := await self._find(update.subject, incident_id)):
                if _has(found, update, act):
                    return _incident(found)
                if len(found["incident_updates"]) != (update.follows.updates if update.follows else 0):
                    raise RelayError("Not posted: another update reached Statuspage while this one waited.")
            async with act.writing("update"):
                method = "PATCH" if incident_id else "POST"
                answer = await self._call(method, _path(incident_id), json={"incident": fields}, timeout=wait)
            return _incident(answer)

    async def _find(self, subject: str, incident_id: str) -> Json | None:
        if incident_id:
            return dict(await self._call("GET", _path(incident_id)))
        # Not only the unresolved: a first update may already say that it is over.
        recent = await self._call("GET", _path(""), params={"limit": 100, "page": 1})
        return next((one for one in recent if _marks(one).get("subject") == _mark(subject)), None)

    async def _call(self, method: str, path: str, **request: Any) -> Any:
        try:
            response = await self._client.request(method, self._page + path, **request)
        except httpx.HTTPError as error:
            failure = Transient if isinstance(error, _NEVER_SENT) else Unanswered
            raise failure(f"Statuspage cannot be reached ({type(error).__name__}).") from None
        status = response.status_code
        if status in (420, 429):
            seconds = response.headers.get("Retry-After", "")
            wait = int(seconds) if seconds.isdecimal() else RATE_WINDOW_SECONDS
            raise Transient("Statuspage is rate limiting.", retry_after=wait)
        if status >= 500 or status == 408:
            raise (Unanswered if status == 504 else Transient)(f"Statuspage answered {status}.")
        if status in (401, 403):
            raise RelayError("Statuspage refused the key: check STATUSPAGE_API_KEY, and that it may manage this page.")
        if status == 404:
            incident = ", and the task's `statuspage` line" * path.startswith("/incidents/")
            raise RelayError(f"Statuspage has no such page or incident: check STATUSPAGE_PAGE_ID{incident}.")
        if not response.is_success:
            raise RelayError(f"Statuspage refused the request ({status}): {clipped(response.text, 300)}")
        return response.json()


def _path(incident_id: str) -> str:
    if incident_id and not (incident_id.isascii() and incident_id.isalnum()):
        raise RelayError("The task's `statuspage` line must hold only the incident's id, which ends its address.")
    return f"/incidents/{incident_id}".rstrip("/")


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _marks(incident: Json) -> Json:
    return dict((incident.get("metadata") or {}).get("relay") or {})


def _updates(incident: Json) -> list[Json]:
    """Oldest first."""
    # They come newest first, which decides between two of the same moment.
    return sorted(incident["incident_updates"], key=lambda update: update["created_at"], reverse=True)[::-1]


def _has(incident: Json, update: PublicUpdate, act: ActKey) -> bool:
    """The mark outlasts a person's edit of the words, and the words outlast a later update's mark."""
    since = _updates(incident)[update.follows.updates if update.follows else 0 :]
    said = [(one["status"], (one["body"] or "").split()) for one in since]
    return _marks(incident).get("act") == _mark(act.key) or (update.stage, update.text.split()) in said


def _incident(incident: Json) -> PublicIncident:
    updates = _updates(incident)
    return PublicIncident(
        id=incident["id"],
        url=incident["shortlink"],
        title=incident["name"],
        stage=incident["status"],
        text=(updates[-1]["body"] or "") if updates else "",
        updates=len(updates),
    )


@contextmanager
def _expected_shape() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError):
        raise RelayError("The answer is not one of Statuspage's API: check STATUSPAGE_API_URL.") from None
