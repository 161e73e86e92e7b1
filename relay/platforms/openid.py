"""OpenID Connect's code flow, as a client with a secret."""

import asyncio
import hashlib
import re
from base64 import b64encode, urlsafe_b64encode
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import orjson
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel, ValidationError
from yarl import URL

from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.sign_in import EMAIL, Attempt, Identity
from relay.core.text import clipped
from relay.platforms.cache import Cache
from relay.workspace.environment import is_protected

Shape = TypeVar("Shape", bound=BaseModel)

CLOCK_SKEW_SECONDS = 120
_ANSWER_BYTES = 1_000_000
_ALGORITHMS = [*(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)), "EdDSA", "Ed25519"]
_ADDRESS = re.compile(r"[!-?A-~]{1,64}@[!-?A-~]{1,255}")
"""ASCII only: folding the case of other letters can turn one person's address into another's."""


class Discovery(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]
    code_challenge_methods_supported: list[str] = []


class Tokens(BaseModel):
    id_token: str
    access_token: str = ""


class Refused(RelayError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class OpenIdProvider:
    name = "oidc"
    issuer_setting = "RELAY_OIDC_ISSUER_URL"
    client_settings = "RELAY_OIDC_CLIENT_ID and RELAY_OIDC_CLIENT_SECRET"
    bad_client: tuple[str, ...] = ("invalid_client", "unauthorized_client")

    def __init__(self, issuer: str, client_id: str, client_secret: str) -> None:
        if not is_protected(issuer):
            raise RelayError(f"{self.issuer_setting} must be an https:// address, unless it is on this machine.")
        self.title = URL(issuer).host or issuer
        self._issuer = issuer.rstrip("/")
        self._client_id = client_id
        self._client_secret = client_secret
        # Only briefly, so that a browser is told of an outage, and not sent into it.
        self._discovery = Cache(self._discover, seconds=5)
        self._client = httpx.AsyncClient(headers={"Accept": "application/json"}, timeout=None)

    @property
    def registration(self) -> str:
        return f"{self._issuer} {self._client_id} {self._client_secret}"

    async def close(self) -> None:
        await self._client.aclose()

    async def address(self, attempt: Attempt) -> str:
        found = await self._discovery.get()
        query = {
            "response_type": "code",
            "scope": "openid email profile",
            "client_id": self._client_id,
            "redirect_uri": attempt.redirect_uri,
            "state": attempt.state,
            "nonce": attempt.nonce,
        }
        if self._takes_pkce(found):
            challenge = urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest())
            query |= {"code_challenge": challenge.decode().rstrip("="), "code_challenge_method": "S256"}
        return str(URL(found.authorization_endpoint).update_query(query))

    async def identify(self, code: str, attempt: Attempt) -> Identity:
        found = await self._discovery.get()
        tokens = self._as(Tokens, await self._redeem(found, code, attempt), "ID token")
        return await self._identity(await self._claims(found, tokens.id_token, attempt), tokens, found)

    async def check(self, redirect_uri: str) -> None:
        found = await self._discovery.get()
        await self._keys(found)
        try:
            await self._redeem(found, "relay-doctor", Attempt(redirect_uri, "", "", "x" * 43))
        except Refused as refusal:  # Of the made-up code, if the client was accepted.
            if refusal.code in self.bad_client:
                raise

    def _takes_pkce(self, found: Discovery) -> bool:
        """Not every provider that has it says so, and OAuth has the others ignore it."""
        return True

    def _takes_basic(self, found: Discovery) -> bool:
        return "client_secret_basic" in found.token_endpoint_auth_methods_supported

    async def _identity(self, claims: dict[str, Any], tokens: Tokens, found: Discovery) -> Identity:
        # The standard lets a provider keep the address out of the ID token.
        if not {"email", "email_verified"} <= claims.keys() and found.userinfo_endpoint and tokens.access_token:
            more = await self._fetch(found.userinfo_endpoint, authorization=f"Bearer {tokens.access_token}")
            if more.get("sub") != claims["sub"]:
                raise RelayError(f"{self.title} described someone other than who signed in.")
            claims = more if "email" in more else claims
        if not (isinstance(email := claims.get("email"), str) and _ADDRESS.fullmatch(email)):
            raise RelayError(f"{self.title} gave no e-mail address that Relay can use. It must allow the scope email.")
        if not (claims.get("email_verified") is True or claims.get("email_verified") == "true"):
            raise RelayError(f"{self.title} does not say that {email} is verified. Verify it there, and try again.")
        return Identity(EMAIL, email.lower())

    async def _discover(self, _: str) -> Discovery:
        try:
            answer = await self._fetch(f"{self._issuer}/.well-known/openid-configuration")
        except Refused as refusal:
            why = f"{self.title} has no OpenID configuration ({refusal.code})"
            raise RelayError(f"{why}: check {self.issuer_setting}.") from None
        found = self._as(Discovery, answer, "OpenID configuration")
        if found.issuer.rstrip("/") != self._issuer:
            raise RelayError(f"{self.title} calls itself {clipped(found.issuer, 200)}: check {self.issuer_setting}.")
        endpoints = (found.authorization_endpoint, found.token_endpoint, found.jwks_uri, found.userinfo_endpoint)
        if not all(is_protected(url) for url in endpoints if url is not None):
            raise RelayError(f"{self.title} names an endpoint that is not https://, which Relay will not use.")
        return found

    async def _redeem(self, found: Discovery, code: str, attempt: Attempt) -> dict[str, Any]:
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": attempt.redirect_uri}
        form |= {"code_verifier": attempt.verifier} if self._takes_pkce(found) else {}
        if not self._takes_basic(found):
            form |= {"client_id": self._client_id, "client_secret": self._client_secret}
            return await self._fetch(found.token_endpoint, form)
        pair = f"{quote(self._client_id, safe='')}:{quote(self._client_secret, safe='')}"
        return await self._fetch(found.token_endpoint, form, f"Basic {b64encode(pair.encode()).decode()}")

    async def _keys(self, found: Discovery) -> KeySet:
        """Read at each sign-in, so a new key works at once, and a withdrawn one no longer does."""
        try:
            return KeySet.import_key_set({"keys": (await self._fetch(found.jwks_uri))["keys"]})
        except (JoseError, KeyError, TypeError, ValueError):
            raise RelayError(f"{self.title} publishes no signing key that Relay can read.") from None

    async def _claims(self, found: Discovery, id_token: str, attempt: Attempt) -> dict[str, Any]:
        keys = await self._keys(found)
        expected = jwt.JWTClaimsRegistry(
            leeway=CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": found.issuer},
            aud={"essential": True, "value": self._client_id},
            azp={"value": self._client_id},
            nonce={"essential": True, "value": attempt.nonce},
            sub={"essential": True},
            exp={"essential": True},
            iat={"essential": True},
        )
        try:
            # Providers add headers of their own.
            registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
            expected.validate(claims := jwt.decode(id_token, keys, registry=registry).claims)
        except (JoseError, TypeError, ValueError) as error:
            why = clipped(str(error).rstrip(": "), 200)
            raise RelayError(f"The ID token from {self.title} is not valid ({why}).") from None
        return claims

    async def _fetch(self, url: str, form: dict[str, str] | None = None, authorization: str = "") -> dict[str, Any]:
        headers, body = {"Authorization": authorization} if authorization else {}, bytearray()
        try:
            async with (
                asyncio.timeout(limits.SERVICE_SECONDS),
                self._client.stream("POST" if form else "GET", url, data=form, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _ANSWER_BYTES:
                        raise RelayError(f"The answer of {self.title} is too large: check {self.issuer_setting}.")
        except (TimeoutError, httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Transient(f"{self.title} cannot be reached ({type(error).__name__}).") from None
        if response.status_code == 429 or response.status_code >= 500:
            raise Transient(f"{self.title} is down or busy: it answered {response.status_code}.")
        answer = _object(body)
        # Slack refuses with a 200.
        if response.status_code != 200 or answer.get("error"):
            code = str(answer.get("error") or response.status_code).replace(self._client_secret, "…")
            fix = f": check {self.client_settings}" if code in self.bad_client else ""
            raise Refused(f"{self.title} refused Relay's request ({clipped(code, 80)}){fix}.", clipped(code, 80))
        return answer

    def _as(self, shape: type[Shape], answer: dict[str, Any], what: str) -> Shape:
        try:
            return shape.model_validate(answer)
        except ValidationError:
            raise RelayError(f"{self.title} sent no {what}: check {self.issuer_setting}.") from None


def _object(body: bytearray) -> dict[str, Any]:
    try:
        return found if isinstance(found := orjson.loads(body), dict) else {}
    except orjson.JSONDecodeError:
        return {}
