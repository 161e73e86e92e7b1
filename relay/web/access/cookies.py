"""Values that a browser keeps for Relay. It can read them, but not make or change one."""

import hmac
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import TypeVar

import orjson

from relay.core.codec import from_json, to_json

T = TypeVar("T")


class Seal:
    def __init__(self, *secrets: str) -> None:
        self._key = orjson.dumps(secrets)

    def close(self, value: object, seconds: int) -> str:
        content = urlsafe_b64encode(orjson.dumps(to_json(value))).decode().rstrip("=")
        text = f"{int(time.time()) + seconds}.{content}"
        return f"{text}.{self._signature(text)}"

    def open(self, shape: type[T], cookie: str) -> T | None:
        text, _, signature = cookie.rpartition(".")
        if not (cookie.isascii() and hmac.compare_digest(signature, self._signature(text))):
            return None
        expiry, _, content = text.partition(".")
        return from_json(shape, orjson.loads(urlsafe_b64decode(f"{content}=="))) if int(expiry) > time.time() else None

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()
