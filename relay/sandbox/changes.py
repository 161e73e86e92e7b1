"""Sends changes as a deploy script, LaunchDarkly and Unleash do."""

from datetime import datetime

import aiohttp
import orjson

from relay.sandbox.standin import Json, signature


class ChangeSender:
    def __init__(self, relay_url: str, secret: str) -> None:
        self._url = relay_url
        self._secret = secret

    async def send(self, source: str, body: Json) -> str:
        """Relay's answer. Raises unless it takes the delivery."""
        status, answer = await self.post(source, orjson.dumps(body))
        if status != 200:
            raise RuntimeError(f"Relay answered {status} to a change from {source}: {answer}")
        return answer

    async def deploy(self, service: str, revision: str, summary: str = "Deployed", **more: object) -> str:
        body = {"kind": "deploy", "service": service, "revision": revision, "summary": summary}
        return await self.send("generic", body | more)

    async def post(self, source: str, raw: bytes) -> tuple[int, str]:
        """Any body, with the source's own proof."""
        proof = {
            "launchdarkly": {"X-LD-Signature": signature(self._secret, raw)},
            "unleash": {"Authorization": self._secret},
        }.get(source, {"Authorization": f"Bearer {self._secret}"})
        headers = {"Content-Type": "application/json"} | proof
        async with aiohttp.request("POST", f"{self._url}/changes/{source}", data=raw, headers=headers) as response:
            return response.status, await response.text()


def launchdarkly_toggle(flag: str, at: datetime, environment: str = "production", *, on: bool = True) -> Json:
    milliseconds = round(at.timestamp() * 1000)
    return {
        "_id": f"{milliseconds:024x}",
        "date": milliseconds,
        "kind": "flag",
        "name": flag.replace("-", " ").capitalize(),
        "titleVerb": f"turned {'on' if on else 'off'} the flag",
        "member": {"email": "ana@example.com", "firstName": "Ana", "lastName": "Reis"},
        "accesses": [{"action": "updateOn", "resource": f"proj/default:env/{environment};critical:flag/{flag};web"}],
    }


def unleash_toggle(flag: str, at: datetime, environment: str = "production", *, on: bool = True) -> Json:
    return {
        "id": round(at.timestamp()),
        "type": f"feature-environment-{'enabled' if on else 'disabled'}",
        "createdAt": at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "createdBy": "ana@example.com",
        "featureName": flag,
        "project": "default",
        "environment": environment,
        "data": None,
        "preData": None,
    }
