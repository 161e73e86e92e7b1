"""A strict stand-in for the two calls of Sentry's API that Relay makes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from aiohttp import web

from relay.core.telemetry import Frame, Raised
from relay.sandbox.standin import Call, StandIn


class SentryStandIn(StandIn):
    """Its operations are `latest` and `issues`. Its events carry personal data, all marked `private`."""

    def __init__(self, token: str = "sentry-sandbox-token", organization: str = "acme") -> None:
        super().__init__()
        self.token = token
        self.organization = organization
        self.events: dict[str, dict[str, Any]] = {}
        self._app.router.add_get("/api/0/organizations/{organization}/issues/{issue}/events/latest/", self._handle)
        self._app.router.add_get("/api/0/organizations/{organization}/issues/", self._handle)

    def environment(self) -> dict[str, str]:
        return {"SENTRY_URL": self.url, "SENTRY_ORG": self.organization, "SENTRY_AUTH_TOKEN": self.token}

    def add(self, issue: str, at: datetime, chain: Sequence[Raised], tags: Mapping[str, str] | None = None) -> str:
        """Returns the issue's URL."""
        values = [
            {"type": raised.type, "value": raised.message, "stacktrace": {"frames": list(map(_frame, raised.frames))}}
            for raised in chain
        ]
        tagged = {"user": "email:private@example.com", "url": "https://example.com/?private", **(tags or {})}
        self.events[issue] = {
            "groupID": issue,
            "title": f"{chain[-1].type}: {chain[-1].message}",
            "dateCreated": at.isoformat().replace("+00:00", "Z"),
            "user": {"email": "private@example.com"},
            "tags": [{"key": key, "value": value} for key, value in tagged.items()],
            "entries": [
                {"type": "exception", "data": {"values": values}},
                {"type": "breadcrumbs", "data": {"values": [{"type": "default", "message": "private"}]}},
                {"type": "request", "data": {"cookies": [["session", "private"]]}},
            ],
        }
        return f"{self.url}/organizations/{self.organization}/issues/{issue}/"

    def _rate_limited(self, seconds: float) -> web.Response:
        return web.json_response({"detail": "You are attempting to use this endpoint too frequently."}, status=429)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        issue = request.match_info.get("issue")

        async def operate() -> web.Response:
            if request.headers.get("Authorization") != f"Bearer {self.token}":
                return web.json_response({"detail": "Invalid token"}, status=401)
            found = self.events.get(issue) if issue else [{"id": each} for each in self.events]
            if found is None or request.match_info["organization"] != self.organization:
                return web.json_response({"detail": "The requested resource does not exist"}, status=404)
            return web.json_response(found)

        return await self._perform(request, Call("latest" if issue else "issues", dict(request.match_info)), operate)


def _frame(frame: Frame) -> dict[str, Any]:
    return {
        "filename": frame.path,
        "absPath": f"/app/{frame.path}",
        "module": None,
        "function": frame.function,
        "lineNo": frame.line,
        "inApp": frame.in_app,
        "context": [[frame.line, f"    {frame.code}"]] if frame.line else [],
        "vars": {"card": "private"},
    }
