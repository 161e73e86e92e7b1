"""A strict stand-in for the part of PagerDuty's REST API that Relay uses."""

from datetime import datetime

from aiohttp import web

from relay.sandbox.standin import Call, Json, StandIn

_FILTERS = {"oncalls": {"include[]"}, "users": {"query"}, "services": {"query"}, "incidents": {"incident_key"}}


class PagerDutyStandIn(StandIn):
    """Its operations are `GET oncalls`, `GET users`, `GET services`, `GET incidents` and `POST incidents`."""

    def __init__(self, api_key: str = "pagerduty-sandbox-key") -> None:
        super().__init__()
        self.api_key = api_key
        self.read_only = False
        self.users: list[Json] = []
        self.services: list[Json] = [{"id": "PSERVICE", "name": "Relay"}]
        self.incidents: list[Json] = []
        self._shifts: list[Json] = []
        self._app.router.add_get("/{kind:oncalls|users|services|incidents}", self._handle)
        self._app.router.add_post("/{kind:incidents}", self._handle)

    def add_user(self, name: str, email: str, *, policy: str = "", level: int = 1) -> str:
        """With a policy, they are on call for it. Returns their id."""
        user = {"id": f"PUSER{len(self.users)}", "type": "user", "summary": name, "name": name, "email": email}
        self.users.append(user)
        if policy:
            self._shifts.append(_shift(user, policy, level))
        return user["id"]

    def put_on_call(self, policy: str, emails: list[str]) -> None:
        """In place of whoever was, the first responder first."""
        users = {user["email"]: user for user in self.users}
        self._shifts = [shift for shift in self._shifts if shift["escalation_policy"]["summary"] != policy]
        self._shifts += [_shift(users[email], policy, level) for level, email in enumerate(emails, 1)]

    def acknowledge(self, incident: Json, email: str, at: datetime) -> Json:
        """Returns the body of the webhook that tells of it."""
        [agent] = [{key: user[key] for key in ("id", "summary")} for user in self.users if user["email"] == email]
        incident |= {"status": "acknowledged", "acknowledgements": [{"at": at.isoformat(), "acknowledger": agent}]}
        data = {key: incident[key] for key in ("id", "type", "title", "status", "urgency", "incident_key", "html_url")}
        event = {"id": f"{incident['id']}-acknowledged", "event_type": "incident.acknowledged", "agent": agent}
        return {"event": event | {"resource_type": "incident", "occurred_at": at.isoformat(), "data": data}}

    def environment(self) -> dict[str, str]:
        return {"PAGERDUTY_API_KEY": self.api_key, "PAGERDUTY_API_URL": self.url}

    def _rate_limited(self, seconds: float) -> web.Response:
        response = _error(429, 2020, "Rate Limit Exceeded")
        response.headers["ratelimit-reset"] = str(round(seconds))
        return response

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        kind, writing = request.match_info["kind"], request.method == "POST"
        arguments: Json = await request.json() if writing else dict(request.query)

        async def operate() -> web.Response:
            if request.headers.get("Authorization") != f"Token token={self.api_key}":
                return web.Response(status=401)
            if request.headers.get("Accept") != "application/vnd.pagerduty+json;version=2":
                return _invalid("The Accept header must name version 2.")
            if writing:
                return self._create(arguments.get("incident", {}), request.headers.get("From", ""))
            return self._list(kind, arguments)

        return await self._perform(request, Call(f"{request.method} {kind}", arguments), operate)

    def _list(self, kind: str, query: dict[str, str]) -> web.Response:
        if unknown := query.keys() - _FILTERS[kind] - {"limit", "offset"}:
            return _invalid(f"Unknown parameters: {', '.join(unknown)}.")
        if kind == "oncalls":
            shown = ("id", "summary", "name", "email") if query.get("include[]") == "users" else ("id", "summary")
            items = [shift | {"user": {key: shift["user"][key] for key in shown}} for shift in self._shifts]
        elif kind == "incidents":
            items = [item for item in self.incidents if query.get("incident_key") in (None, item["incident_key"])]
        else:
            named = self.users if kind == "users" else self.services
            items = [item for item in named if query.get("query", "").lower() in item["name"].lower()]
        offset, limit = int(query.get("offset", 0)), min(int(query.get("limit", 25)), 100)
        more = offset + limit < len(items)
        return web.json_response({kind: items[offset : offset + limit], "limit": limit, "offset": offset, "more": more})

    def _create(self, incident: Json, author: str) -> web.Response:
        if self.read_only:
            return _error(403, 2010, "Access Denied")
        key, users = incident.get("incident_key"), {user["id"] for user in self.users}
        open_keys = {item["incident_key"] for item in self.incidents if item["status"] != "resolved"}
        rules = {
            "Requester User Not Found": any(user["email"] == author for user in self.users),
            "Type must be incident.": incident.get("type") == "incident",
            "Title cannot be empty.": incident.get("title"),
            "Service not found.": incident.get("service", {}).get("id") in {each["id"] for each in self.services},
            "Assignee not found.": all(each["assignee"]["id"] in users for each in incident.get("assignments", ())),
            "Open incident with matching dedup key already exists on this service": not key or key not in open_keys,
        }
        if broken := next((rule for rule, holds in rules.items() if not holds), None):
            return _invalid(broken)
        number = len(self.incidents) + 1
        made = {"incident_number": number, "html_url": f"{self.url}/incidents/Q{number}", "status": "triggered"}
        self.incidents.append(incident | made | {"id": f"Q{number}", "incident_key": key, "from": author})
        return web.json_response({"incident": self.incidents[-1]}, status=201)


def _shift(user: Json, policy: str, level: int) -> Json:
    return {"user": user, "escalation_policy": {"summary": policy}, "escalation_level": level}


def _invalid(reason: str) -> web.Response:
    return _error(400, 2001, "Invalid Input Provided", reason)


def _error(status: int, code: int, message: str, *errors: str) -> web.Response:
    return web.json_response({"error": {"message": message, "code": code, "errors": errors}}, status=status)
