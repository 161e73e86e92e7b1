"""Calling Linear's GraphQL API, and telling its passing failures from its lasting ones."""

import hashlib
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias

from gql import GraphQLRequest
from gql.transport.exceptions import TransportError, TransportServerError
from gql.transport.httpx import HTTPXAsyncTransport
from graphql import parse

from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.platforms.downloads import tls
from relay.platforms.linear.credentials import ApiKey, AppToken

API_URL = "https://api.linear.app/graphql"

Node: TypeAlias = dict[str, Any]

_PASSING = {"internal error", "network error", "lock timeout"}
_parse = cache(parse)


class NotFound(RelayError):
    """The entity does not exist, or Relay may not see it."""


class _Unauthenticated(RelayError):
    pass


class _Request(GraphQLRequest):
    """Sends the query as written: gql would print it again from its syntax tree on every call."""

    def __init__(self, query: str, variables: Node) -> None:
        super().__init__(_parse(query), variable_values=variables)
        self._query = query

    @property
    def payload(self) -> Node:
        return {"query": self._query, "variables": self.variable_values}


def client_id(key: str) -> str:
    """The id of what an act creates. Linear takes only version 4 UUIDs, and each of them once."""
    return str(uuid.UUID(bytes=hashlib.sha256(key.encode()).digest()[:16], version=4))


def id_of(node: Node | None) -> str:
    return node["id"] if node else ""


class Api:
    def __init__(self, url: str, credentials: ApiKey | AppToken) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise RelayError(f"LINEAR_API_URL is not a URL: unset it, or write it like {API_URL}.")
        self._credentials = credentials
        self._transport = HTTPXAsyncTransport(url, timeout=limits.SERVICE_SECONDS, verify=tls())

    async def close(self) -> None:
        await self._transport.close()  # type: ignore[no-untyped-call]

    async def call(self, query: str, **variables: object) -> Node:
        """The value of the query's one root field."""
        request = _Request(query, variables)
        header = await self._credentials.header()
        try:
            return await self._send(request, header)
        except _Unauthenticated:
            if not self._credentials.renew(header):
                raise
        try:
            return await self._send(request, await self._credentials.header())
        except _Unauthenticated:  # The credentials have just got a token, so they are good.
            raise Transient("Linear refused a token that it had just given. A newer one may have revoked it.") from None

    async def find(self, query: str, entity_id: str) -> Node | None:
        try:
            return await self.call(query, id=entity_id)
        except NotFound:
            return None

    async def pages(self, query: str, field: str = "", **variables: object) -> AsyncGenerator[Node, None]:
        """The nodes of a connection: the root field, or `field` in it."""
        after = None
        while True:
            root = await self.call(query, after=after, **variables)
            connection = root[field] if field else root
            for node in connection["nodes"]:
                yield node
            if not connection["pageInfo"]["hasNextPage"]:
                return
            after = connection["pageInfo"]["endCursor"]

    async def create(self, mutation: str, field: str, lookup: str, values: Node) -> Node:
        """Create the entity with the id in `values`, or return the one that an earlier try created."""
        try:
            created: Node = (await self.call(mutation, input=values))[field]
        except RelayError:
            # The wording of a repeat's error is undocumented, so look instead of reading it.
            with suppress(RelayError):
                return await self.call(lookup, id=values["id"])
            raise
        return created

    async def _send(self, request: _Request, header: str) -> Node:
        if not self._transport.client:
            await self._transport.connect()  # type: ignore[no-untyped-call]
        try:
            result = await self._transport.execute(request, extra_args={"headers": {"Authorization": header}})
        except TransportServerError as error:
            raise self._http_failure(error.code or 500) from error
        except TransportError as error:
            raise Transient(f"Linear gave no answer ({type(error.__cause__ or error).__name__}).") from error
        errors: Any = result.errors  # The transport leaves them as JSON.
        if errors:
            raise self._failure(errors[0])
        root: Node | None = next(iter((result.data or {}).values()), None)
        if root is None:
            raise NotFound("Linear has no such item, or does not show it to Relay.")
        if root.get("success") is False:
            raise RelayError("Linear declined the change without a reason: check Relay's access to the team.")
        return root

    def _http_failure(self, status: int) -> Exception:
        if status == 401:
            return _Unauthenticated(self._credentials.refused)
        if status == 429:
            return self._rate_limited()
        if status == 408 or status >= 500:
            return Transient(f"Linear answered HTTP {status}.")
        return RelayError(f"Linear answered HTTP {status}: check LINEAR_API_URL, which ends in /graphql.")

    def _failure(self, error: Node) -> Exception:
        """Classify by the body: a rate limit comes as HTTP 400, and a missing entity as 200."""
        extensions = error.get("extensions") or {}
        kind, code, message = extensions.get("type"), extensions.get("code"), error.get("message", "")
        if kind == "ratelimited" or code == "RATELIMITED":
            return self._rate_limited()
        if kind == "authentication error" or code == "AUTHENTICATION_ERROR":
            return _Unauthenticated(self._credentials.refused)
        if message.startswith("Entity not found"):
            return NotFound(f"Linear has no such item, or does not show it to Relay ({message}).")
        broke = kind in _PASSING or code == "INTERNAL_SERVER_ERROR" or (extensions.get("statusCode") or 0) >= 500
        if broke and not extensions.get("userError"):
            return Transient(f"Linear failed: {message}")
        return RelayError(f"Linear refused: {extensions.get('userPresentableMessage') or message}")

    def _rate_limited(self) -> Transient:
        # Nothing was awaited since the response came, so these are its headers.
        return Transient("Linear is rate limiting Relay.", retry_after=_wait(self._transport.response_headers or {}))


def _wait(headers: Mapping[str, str]) -> float | None:
    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return float(seconds)
    spent, others = list[float](), list[float]()
    for limit in ("Requests", "Complexity", "Endpoint-Requests"):
        if (reset := headers.get(f"X-RateLimit-{limit}-Reset", "")).isdecimal():
            resets = spent if headers.get(f"X-RateLimit-{limit}-Remaining") == "0" else others
            resets.append(max(0, int(reset) / 1000 - time.time()))
    return max(spent) if spent else min(others, default=None)
