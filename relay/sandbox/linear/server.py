"""Linear's HTTP side: who may call, how often, and the shape of each answer."""

import secrets
import time
import uuid

import orjson
from aiohttp import web
from graphql import GraphQLError, execute_sync

from relay.core.clock import Clock
from relay.platforms.bodies import MalformedBody, parse_body
from relay.sandbox.linear import errors, execution
from relay.sandbox.linear.operations import Operations
from relay.sandbox.linear.webhooks import Webhooks
from relay.sandbox.linear.workspace import Workspace
from relay.sandbox.standin import Call, Json, StandIn

_QUERY_COMPLEXITY = 10_000
_HOUR = 3600


class LinearServer(StandIn):
    api_key = "lin_api_sandbox"
    client_id = "sandbox-client"
    client_secret = "sandbox-client-secret"

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.webhook_url: str | None = None
        self.webhooks = Webhooks("lin_wh_sandbox", lambda: self.webhook_url)
        self.workspace = Workspace(clock, self.webhooks)
        self.token_seconds: float = 30 * 24 * _HOUR
        self.requests_per_hour: int | None = None
        """Off unless set, since a simulated week passes within one real hour."""
        self._token: tuple[str, float] | None = None  # The stricter reading: a new token revokes the one before.
        self._window = (time.time() + _HOUR, 0)
        self._operations = Operations(self.workspace)
        self._uploads: dict[str, bytes] = {}
        self._app.router.add_get("/uploads/{id}", self._serve_upload)
        self._app.router.add_post("/graphql", self._graphql)
        self._app.router.add_post("/oauth/token", self._mint)

    async def __aexit__(self, *exception: object) -> None:
        await self.webhooks.sending.close()
        await super().__aexit__(*exception)

    def revoke_tokens(self) -> None:
        self._token = None

    def upload(self, content: bytes) -> str:
        """The address to link to in a comment or a description."""
        self._uploads[id := str(uuid.uuid4())] = content
        return f"{self.url}/uploads/{id}"

    async def _serve_upload(self, request: web.Request) -> web.StreamResponse:
        async def operate() -> web.Response:
            content = self._uploads.get(request.match_info["id"])
            found = web.Response(status=404) if content is None else web.Response(body=content)
            refusal = self._refusal(request.headers.get("Authorization", ""))
            return found if refusal is None else refusal

        return await self._perform(request, Call("download", dict(request.match_info)), operate)

    async def _mint(self, request: web.Request) -> web.StreamResponse:
        form = dict(await request.post())

        async def operate() -> web.Response:
            if form.get("grant_type") != "client_credentials" or not form.get("scope") or " " in str(form["scope"]):
                return web.json_response({"error": "invalid_request"}, status=400)
            if (form.get("client_id"), form.get("client_secret")) != (self.client_id, self.client_secret):
                return web.json_response({"error": "invalid_client"}, status=401)
            self._token = (f"lin_oauth_{secrets.token_hex(16)}", time.time() + self.token_seconds)
            grant = {"access_token": self._token[0], "token_type": "Bearer", "expires_in": self.token_seconds}
            return web.json_response(grant | {"scope": str(form["scope"]).replace(",", " ")})

        return await self._perform(request, Call("token", {"scope": form.get("scope")}), operate)

    async def _graphql(self, request: web.Request) -> web.StreamResponse:
        if refusal := self._refusal(request.headers.get("Authorization", "")):
            return refusal
        try:
            body = parse_body(await request.read())
            document, fields = execution.checked(str(body.get("query")))
        except MalformedBody as error:
            return _failure(400, GraphQLError(str(error)))
        except GraphQLError as error:
            return _failure(400, error)
        variables = body.get("variables") or {}

        async def operate() -> web.Response:
            reset, used = self._window if time.time() < self._window[0] else (time.time() + _HOUR, 0)
            if self.requests_per_hour is not None and used >= self.requests_per_hour:
                return self._rate_limited(reset - time.time())
            self._window = (reset, used + 1)
            cost = round(sum(execution.complexity(field, variables) for field in fields))
            if cost > _QUERY_COMPLEXITY:
                return _failure(400, errors.input_error("Query too complex", f"The query's complexity is {cost}."))
            result = execute_sync(
                execution.schema(), document, self._operations, None, variables, field_resolver=execution.resolve
            )
            remaining = None if self.requests_per_hour is None else self.requests_per_hour - used - 1
            return _answer(200, dict(result.formatted), self._limits(remaining, reset) | {"X-Complexity": str(cost)})

        call = Call(fields[0].name.value, execution.arguments_of(fields[0], variables))
        return await self._perform(request, call, operate)

    def _refusal(self, authorization: str) -> web.Response | None:
        if authorization == f"Bearer {self.api_key}":
            return _failure(400, errors.invalid("An API key is sent without the Bearer prefix."))
        token_holds = self._token and authorization == f"Bearer {self._token[0]}" and time.time() < self._token[1]
        return None if token_holds or authorization == self.api_key else _failure(401, errors.unauthenticated())

    def _rate_limited(self, seconds: float) -> web.Response:
        return _failure(400, errors.rate_limited(), self._limits(0, time.time() + seconds))

    def _limits(self, remaining: int | None, reset: float) -> dict[str, str]:
        limit = self.requests_per_hour or 2500
        return {
            "X-RateLimit-Requests-Limit": str(limit),
            "X-RateLimit-Requests-Remaining": str(limit if remaining is None else remaining),
            "X-RateLimit-Requests-Reset": str(int(reset * 1000)),
            "X-RateLimit-Complexity-Limit": "3000000",
            "X-RateLimit-Complexity-Remaining": "3000000",
            "X-RateLimit-Complexity-Reset": str(int((time.time() + _HOUR) * 1000)),
        }


def _failure(status: int, error: GraphQLError, headers: dict[str, str] | None = None) -> web.Response:
    return _answer(status, {"errors": [error.formatted]}, headers)


def _answer(status: int, body: Json, headers: dict[str, str] | None) -> web.Response:
    return web.Response(status=status, body=orjson.dumps(body), content_type="application/json", headers=headers)
