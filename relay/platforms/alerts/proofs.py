"""How each source proves that a delivery is its own."""

import base64
import hashlib
import hmac
from collections.abc import Mapping


def token(headers: Mapping[str, str], raw: bytes, secret: str) -> bool:
    scheme, _, credentials = headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return _same(credentials, secret)
    try:
        password = base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return False
    return scheme.lower() == "basic" and hmac.compare_digest(password, secret.encode())


def grafana(headers: Mapping[str, str], raw: bytes, secret: str) -> bool:
    # The header's default name differs between Grafana's versions.
    signature = headers.get("X-Grafana-Alerting-Signature") or headers.get("X-Grafana-Alert-Signature", "")
    timestamp = headers.get("X-Grafana-Alerting-Timestamp")
    signed = _bytes(f"{timestamp}:") + raw if timestamp else raw
    return token(headers, raw, secret) or _same(signature, _signature(signed, secret))


def pagerduty(headers: Mapping[str, str], raw: bytes, secret: str) -> bool:
    expected = f"v1={_signature(raw, secret)}"
    return any(_same(each, expected) for each in headers.get("X-PagerDuty-Signature", "").split(","))


def sentry(headers: Mapping[str, str], raw: bytes, secret: str) -> bool:
    return _same(headers.get("Sentry-Hook-Signature", ""), _signature(raw, secret))


def _signature(signed: bytes, secret: str) -> str:
    return hmac.new(secret.encode(), signed, hashlib.sha256).hexdigest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given.strip()), expected.encode())


def _bytes(header: str) -> bytes:
    return header.encode(errors="surrogateescape")
