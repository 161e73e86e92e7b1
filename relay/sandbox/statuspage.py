"""A strict stand-in for the part of Statuspage's REST API that Relay uses."""

from aiohttp import web

from relay.core.clock import Clock
from relay.sandbox.standin import Call, Json, StandIn

_STATUSES = ("investigating", "identified", "monitoring", "resolved")
_IMPACTS = ("none", "maintenance", "minor", "major", "critical")
_FIELDS = {"name", "status", "body", "impact_override", "metadata", "deliver_notifications"}


class StatuspageStandIn(StandIn):
    """Its operations are `GET page`, `GET incidents`, `POST incidents`, `GET incident` and `PATCH incident`."""

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock = clock
        self.api_key, self.page_id, self.name = "statuspage-sandbox-key", "sandboxpage1", "Sandbox status"
        self.incidents: list[Json] = []
        self.notified: list[Json] = []
        """Each update that subscribers were sent, oldest first."""
        for methods, path in (("GET", ""), ("GET POST", "/incidents"), ("GET PATCH", "/incidents/{incident}")):
            for method in methods.split():
                self._app.router.add_route(method, "/v1/pages/{page}" + path, self._handle)

    def environment(self) -> dict[str, str]:
        return {
            "STATUSPAGE_API_KEY": self.api_key,
            "STATUSPAGE_PAGE_ID": self.page_id,
            "STATUSPAGE_API_URL": f"{self.url}/v1",
        }

    def post(self, fields: Json, incident: Json | None = None) -> Json:
        """As a person would in Statuspage itself. Like the real one, it takes the same update any number of times."""
        if not incident:
            code = f"incident{len(self.incidents) + 1}"
            incident = {"id": code, "shortlink": f"{self.url}/{code}", "status": _STATUSES[0], "metadata": {}}
            self.incidents.append(incident)
        incident |= {name: fields[name] for name in ("name", "status", "impact_override", "metadata") if name in fields}
        at = self._clock.now().isoformat(timespec="milliseconds")
        update = {"status": incident["status"], "body": fields.get("body", ""), "created_at": at}
        incident.setdefault("incident_updates", []).insert(0, update)
        if fields.get("deliver_notifications", True):
            self.notified.append(update)
        return incident

    def _rate_limited(self, seconds: float) -> web.Response:
        response = _error(420, "Too many requests, enhance your calm")
        response.headers["Retry-After"] = str(round(seconds))
        return response

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        wanted, writing = request.match_info.get("incident"), request.method != "GET"
        kind = "incident" if wanted else "incidents" if request.path.endswith("/incidents") else "page"
        arguments: Json = await request.json() if writing else dict(request.query)

        async def operate() -> web.Response:
            incident = next((one for one in self.incidents if one["id"] == wanted), None)
            if request.headers.get("Authorization") != f"OAuth {self.api_key}":
                return _error(401, "Could not authenticate")
            if request.match_info["page"] != self.page_id or (wanted and not incident):
                return _error(404, "The requested resource could not be found.")
            if writing:
                return self._write(arguments.get("incident"), incident)
            if kind != "incidents":
                return web.json_response(incident or {"id": self.page_id, "name": self.name})
            size, page = int(arguments.get("limit", 100)), int(arguments.get("page", 1))
            if arguments.keys() - {"limit", "page"} or size > 100 or page < 1:
                return _error(400, "Bad request")
            return web.json_response(self.incidents[::-1][(page - 1) * size : page * size])

        return await self._perform(request, Call(f"{request.method} {kind}", arguments), operate)

    def _write(self, fields: Json | None, incident: Json | None) -> web.Response:
        if not fields:
            return _error(400, "incident is missing")
        name: str = ({"name": ""} | (incident or {}) | fields)["name"]
        rules = {
            "Unknown field": fields.keys() <= _FIELDS,
            "Name is blank or too long": name.strip() and len(name) <= 255,
            "Body is too long": len(fields.get("body", "")) <= 25_000,
            "Status is not included in the list": fields.get("status", _STATUSES[0]) in _STATUSES,
            "Impact is not included in the list": fields.get("impact_override", "none") in _IMPACTS,
            "Metadata must hold objects": all(isinstance(one, dict) for one in fields.get("metadata", {}).values()),
        }
        if broken := next((rule for rule, holds in rules.items() if not holds), None):
            return _error(422, broken)
        return web.json_response(self.post(fields, incident), status=200 if incident else 201)


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
